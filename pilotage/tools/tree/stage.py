"""A stage: an overlay on the working tree that catches all that one command writes.

The real tree stays as it is while the command runs, so its writes are known exactly and nobody else's are among them.
They become one Change, but for dependencies and build output, which are moved into place unsaved.
"""

import contextlib
import filecmp
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pilotage.records.changes import Change, FileChange, FolderChange, Folders
from pilotage.records.errors import ToolError
from pilotage.tools.changes.arithmetic import effective
from pilotage.tools.git.command import tracked
from pilotage.tools.tree import folders, ignored
from pilotage.tools.tree.layer import Layer, copy_hard_links
from pilotage.tools.tree.listing import Listing
from pilotage.tools.tree.open_files import OpenFiles
from pilotage.tools.tree.other_tree import scratch_folder
from pilotage.tools.tree.workspace import Workspace, status_of

_PREFIX = "stage-"


@dataclass(frozen=True)
class Writes:
    """What a command wrote. `unsaved` maps each file to write through to the folder or file that it is known by.

    `logs` are written by another program too, and get the command's lines added.
    """

    change: Change
    folders: Folders
    unsaved: dict[str, str]
    logs: list[str]


class Stage:
    """One command's overlay. `mount` has bubblewrap's options for it. The caller holds the tree's lock."""

    def __init__(self, workspace: Workspace, listing: Listing) -> None:
        self._workspace, self._root, self._listing = workspace, workspace.root, listing
        scratch = scratch_folder(workspace)
        for stale in scratch.glob(f"{_PREFIX}*"):  # a killed process left it
            with contextlib.suppress(OSError):
                (stale / "work/work").chmod(0o700)
            shutil.rmtree(stale, ignore_errors=True)
        self._folder = tempfile.TemporaryDirectory(prefix=_PREFIX, dir=scratch, ignore_cleanup_errors=True)
        self._upper, work = Path(self._folder.name, "upper"), Path(self._folder.name, "work")
        work.mkdir()
        self._upper.mkdir()
        shutil.copymode(workspace.root, self._upper)
        self.mount = "--overlay-src", str(workspace.root), "--overlay", str(self._upper), str(work)
        self._began = time.time_ns()
        groups = listing.hard_links()
        unsaved = ignored.remakeable(workspace, [name for names in groups for name in names], self._root)
        groups = [names for names in groups if unsaved.keys().isdisjoint(names)]
        self._linked = copy_hard_links(self._root, self._upper, groups)

    def close(self) -> None:
        self._folder.cleanup()

    def collect(self) -> Writes:
        """What the ended command wrote. Raises ToolError if someone else has touched one of those files too."""
        layer, workspace = self._layer, self._workspace
        unsaved, change, logs = self._unsaved(), [], []
        for path in sorted({*layer.written, *layer.removed} - unsaved.keys()):
            if path not in layer.written:
                if self._open.is_database(path):
                    raise _conflict(path, "is open in another program")
            elif self._is_same(path) or self._was_only_opened(path):
                continue
            elif clash := self._clash(path):
                if not self._is_log(path):
                    raise _conflict(path, clash)
                logs.append(path)
                continue
            after = workspace.objects.keep(self._upper / path) if path in layer.written else None
            change.append(FileChange(path, workspace.present(path), after))
        whole = effective(change)
        return Writes(whole, folders.worth_keeping(self._saved_folders(unsaved), whole), unsaved, logs)

    def stranded(self, mounts: Iterable[Path]) -> Path | None:
        """A read-only path that stayed behind when the command moved or removed all around it."""
        gone = self._layer.removed | self._layer.removed_folders
        kept = {str(path.relative_to(self._root)) for path in mounts if self._root in path.parent.parents}
        for path in sorted(kept):
            folder = path.rpartition("/")[0]
            others = {f"{folder}/{each.name}" for each in (self._root / folder).glob("*")} - kept
            if others and others <= gone:
                return self._root / path
        return None

    def write_through(self, writes: Writes) -> None:
        root, layer = self._root, self._layer
        for path in layer.removed & writes.unsaved.keys():
            (root / path).unlink(missing_ok=True)
        saved = {each.path for each in writes.folders}
        folders.settle(root, tuple(FolderChange(path, None, None) for path in layer.removed_folders - saved))
        for path in layer.written.keys() & writes.unsaved.keys():
            for folder in reversed(Path(path).parents):
                if (root / folder).is_symlink():  # the command has put a folder in its place
                    (root / folder).unlink()
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).unlink(missing_ok=True)
            shutil.move(self._upper / path, root / path)
        for path in writes.logs:
            _add_new_lines(self._upper / path, root / path)

    def finish(self, writes: Writes) -> None:
        """Once the Change is written, make hard links, times and the other folders as the command left them."""
        root, layer = self._root, self._layer
        made = (FolderChange(path, None, mode) for path, mode in layer.folders.items() if not self._has_left(path))
        folders.settle(root, tuple(made))
        changed, first_names = {file.path for file in writes.change}, dict[int, str]()
        touched = [path for path in layer.written if path not in changed and path not in writes.unsaved]
        for path in [*(path for path in touched if not self._is_newer(path)), *sorted(changed & layer.written.keys())]:
            status = layer.written[path]
            with contextlib.suppress(OSError):
                if (first := first_names.setdefault(status.st_ino, path)) != path and path in changed:
                    (link := self._upper.with_name("link")).unlink(missing_ok=True)
                    os.link(root / first, link, follow_symlinks=False)
                    link.replace(root / path)
                if (root / path).lstat().st_mtime_ns != status.st_mtime_ns:
                    os.utime(root / path, ns=(status.st_atime_ns, status.st_mtime_ns), follow_symlinks=False)

    @cached_property
    def _layer(self) -> Layer:
        layer = Layer(self._workspace, self._upper)
        # What someone has put into a folder since the command removed it is theirs.
        layer.removed = {path for path in layer.removed if not self._is_newer(path)}
        return layer

    @cached_property
    def _open(self) -> OpenFiles:
        return OpenFiles(self._root)

    @cached_property
    def _removed_stamps(self) -> dict[str, tuple[int, int]]:
        return {path: _stamp(status) for path in self._layer.removed if (status := self._real(path))}

    def _unsaved(self) -> dict[str, str]:
        """The files to write through. Build output is saved after all if it is moved, or goes with its folder."""
        layer, workspace = self._layer, self._workspace
        unsaved = ignored.remakeable(workspace, [*layer.written, *layer.removed], self._upper)
        arrived = [path for path in layer.written if path not in unsaved and not self._listing.has_file(path)]
        names = {Path(path).name for path in arrived}
        stamps = {_stamp(status) for path, status in layer.written.items() if path not in unsaved}
        around = {place for place in set(unsaved.values()) if place.rpartition("/")[0] in layer.removed_folders}
        around = {place for place in around if not ignored.is_unmistakable(self._root, place)}
        for path in layer.removed & unsaved.keys():
            is_moved = Path(path).name in names or self._removed_stamps.get(path) in stamps
            if is_moved or unsaved[path] in around:
                del unsaved[path]
        # A repository that is moved is undone like any folder. A new one is git's own business.
        is_moving = any("/.git/" in f"{path}/" for path in layer.removed - unsaved.keys())
        for path in layer.written.keys() - unsaved.keys():
            top, is_gits, _ = f"/{path}/".partition("/.git/")
            if is_gits and not (is_moving and top):
                unsaved[path] = f"{top}/.git".removeprefix("/")
            elif workspace.excludes(path):
                unsaved[path] = path
        return unsaved

    def _saved_folders(self, unsaved: dict[str, str]) -> Iterator[FolderChange]:
        layer, places = self._layer, set(unsaved.values())
        for path in sorted({*layer.folders, *layer.removed_folders}):
            if places.isdisjoint({path, *folders.parents_of([path])}) and not self._has_left(path):
                yield FolderChange(path, folders.mode_of(self._root, path), layer.folders.get(path))

    def _is_same(self, path: str) -> bool:
        real, written = self._real(path), self._layer.written[path]
        if not (real and stat.S_ISREG(real.st_mode) and real.st_mode == written.st_mode):
            return False
        return filecmp.cmp(self._root / path, self._upper / path, shallow=False)

    def _is_in_place(self, path: str) -> bool:
        """Whether the command opened the file that was at this path, rather than put another there."""
        is_moved = _stamp(self._layer.written[path]) in self._removed_stamps.values()
        is_linked = self._linked.get(path) == self._layer.written[path].st_ino
        return is_linked or (self._layer.is_copied_up(path) and not is_moved)

    def _was_only_opened(self, path: str) -> bool:
        """Whether the command wrote nothing to a file that it opened for writing, and that someone else has changed."""
        real, written = self._real(path), self._layer.written[path]
        if not (self._is_newer(path) or self._has_left(path)) or (real and real.st_mode != written.st_mode):
            return False
        return written.st_mtime_ns < min(self._began, written.st_ctime_ns) and self._is_in_place(path)

    def _clash(self, path: str) -> str:
        """What someone else has done to a file that the command wrote; empty if nothing."""
        if self._has_left(path) or self._has_left(path.rpartition("/")[0]):
            return "was moved or removed by someone else while the command ran"
        if self._is_newer(path):
            return "was saved by someone else while the command ran"
        return "is open in another program" if self._real(path) and path in self._open else ""

    def _is_log(self, path: str) -> bool:
        real, written = self._real(path), self._layer.written[path]
        if not (real and stat.S_ISREG(real.st_mode) and stat.S_ISREG(written.st_mode)):
            return False
        return (path in self._open.logs or ignored.is_log(path)) and path not in tracked(self._root)

    def _has_left(self, path: str) -> bool:
        """Whether a file or folder that was in the tree when the command began is there no more."""
        was_there = self._listing.has_file(path) or path in self._listing.folders
        return was_there and not os.path.lexists(self._root / path)

    def _is_newer(self, path: str) -> bool:
        return bool((status := self._real(path)) and status.st_ctime_ns > self._began)

    def _real(self, path: str) -> os.stat_result | None:
        """The status of the file or link in the real tree."""
        status = status_of(self._root, path)
        return status if status and not stat.S_ISDIR(status.st_mode) else None


def set_aside(workspace: Workspace) -> Path | None:
    """Keep the files of a stage that did not land, until the store is pruned. None if there are none."""
    for upper in scratch_folder(workspace).glob(f"{_PREFIX}*/upper"):
        if any(path.is_file() for path in upper.rglob("*")):
            return upper.rename(upper.parents[1] / upper.parent.name.replace(_PREFIX, "unwritten-", 1))
    return None


def _stamp(status: os.stat_result) -> tuple[int, int]:
    """What a file keeps when it is moved."""
    return status.st_size, status.st_mtime_ns


def _add_new_lines(copy: Path, log: Path) -> None:
    """Append the lines of the command's copy of a log, from the first in which the two differ."""
    with copy.open("rb") as ours, log.open("rb") as theirs, log.open("ab") as out:
        out.write(next((line for line in ours if line != theirs.readline()), b""))
        shutil.copyfileobj(ours, out)


def _conflict(path: str, what: str) -> ToolError:
    return ToolError(
        f"Conflict: {path} {what}, and the command wrote it too. None of the command's changes were written."
    )
