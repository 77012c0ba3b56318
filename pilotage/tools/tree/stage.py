"""A stage: an overlay on the working tree that catches all that one command writes.

The real tree stays as it is while the command runs, so its writes are known exactly and nobody else's are among them.
They become one Change, but for dependencies and build output, which are moved into place unsaved.
"""

import contextlib
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pilotage.records.changes import Change, FileChange
from pilotage.records.errors import ToolError
from pilotage.tools import ignored
from pilotage.tools.changes import effective
from pilotage.tools.other_tree import scratch_folder
from pilotage.tools.workspace import Workspace

_PREFIX = "stage-"


@dataclass(frozen=True)
class Writes:
    """`unsaved` has, for each file that is to be written through, the folder or file that it is recognised by."""

    change: Change
    unsaved: dict[str, str]


class Stage:
    """`mount` has bubblewrap's options for it. The caller holds the tree's lock."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, scratch = workspace, scratch_folder(workspace)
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
        self._written: dict[str, os.stat_result] = {}
        self._folders: dict[str, int] = {}
        self._removed: set[str] = set()
        self._removed_folders: set[str] = set()

    def close(self) -> None:
        self._folder.cleanup()

    def collect(self) -> Writes:
        """Raises ToolError if someone else has saved a file that the command wrote too."""
        workspace = self._workspace
        self._read("", is_opaque=False)
        # What someone has put into a folder since the command removed it is theirs.
        self._removed = {path for path in self._removed if not self._is_newer(path)}
        unsaved = ignored.remakeable(workspace, [*self._written, *self._removed], self._upper)
        unsaved |= {path: path for path in self._written if ".git" in path.split("/") or workspace.excludes(path)}
        change = []
        for path in sorted({*self._written, *self._removed} - unsaved.keys()):
            before = workspace.present(path)
            after = workspace.objects.keep(self._upper / path) if path in self._written else None
            if before != after and self._is_newer(path):
                raise ToolError(
                    f"Conflict: {path} was saved by someone else while the command ran, and the command wrote it too. "
                    "None of the command's changes were written."
                )
            change.append(FileChange(path, before, after))
        return Writes(effective(change), unsaved)

    def write_through(self, writes: Writes) -> None:
        root = self._workspace.root
        for path in self._removed & writes.unsaved.keys():
            (root / path).unlink(missing_ok=True)
        self._remove_empty_folders()
        for path in self._written.keys() & writes.unsaved.keys():
            for folder in reversed(Path(path).parents):
                if (root / folder).is_symlink():  # the command has put a folder in its place
                    (root / folder).unlink()
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).unlink(missing_ok=True)
            shutil.move(self._upper / path, root / path)

    def finish(self, writes: Writes) -> None:
        """Once the Change is written: folders and times, which a Change does not hold, as the command left them."""
        root = self._workspace.root
        self._remove_empty_folders()
        for path, mode in sorted(self._folders.items()):
            with contextlib.suppress(OSError):
                (root / path).mkdir(exist_ok=True)
                if (root / path).lstat().st_mode != mode and not (root / path).is_symlink():
                    (root / path).chmod(stat.S_IMODE(mode))
        for path, status in self._written.items():
            if path not in writes.unsaved:
                with contextlib.suppress(OSError):
                    os.utime(root / path, ns=(status.st_atime_ns, status.st_mtime_ns), follow_symlinks=False)

    def _remove_empty_folders(self) -> None:
        for path in sorted(self._removed_folders, reverse=True):
            with contextlib.suppress(OSError):
                (self._workspace.root / path).rmdir()

    def _read(self, prefix: str, is_opaque: bool) -> None:
        """An opaque folder was removed and made again, so all that the real one holds is gone."""
        entries, real = list(os.scandir(self._upper / prefix)), self._workspace.root / prefix
        if is_opaque and _is_folder(real) and not self._workspace.is_behind_link(f"{prefix}file"):
            for name in set(os.listdir(real)) - {entry.name for entry in entries}:  # noqa: PTH208
                self._remove(prefix + name)
        for entry in entries:
            path, status = prefix + entry.name, entry.stat(follow_symlinks=False)
            if stat.S_ISDIR(status.st_mode):
                self._folders[path] = status.st_mode
                Path(entry).chmod(status.st_mode | stat.S_IRWXU)
                if not _is_folder(real / entry.name):
                    self._remove(path)
                self._read(f"{path}/", is_opaque or _is_opaque(entry.path))
            elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                self._written[path] = status
                if _is_folder(real / entry.name):
                    self._remove(path)
            else:  # the mark of a removal; or a socket or pipe, which nothing is left to serve
                self._remove(path)

    def _remove(self, path: str) -> None:
        if not self._workspace.is_behind_link(path):
            for each, is_folder in _below(self._workspace.root, path):
                (self._removed_folders if is_folder else self._removed).add(each)

    def _is_newer(self, path: str) -> bool:
        try:
            status = (self._workspace.root / path).lstat()
        except OSError:
            return False
        return status.st_ctime_ns > self._began and not stat.S_ISDIR(status.st_mode)


def _below(root: Path, path: str) -> Iterator[tuple[str, bool]]:
    """A path and all in it, each with whether it is a folder."""
    if _is_folder(file := root / path):
        yield path, True
        for child in file.iterdir():
            yield from _below(root, f"{path}/{child.name}")
    elif file.is_symlink() or file.is_file():
        yield path, False


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _is_opaque(folder: str) -> bool:
    try:
        return os.getxattr(folder, "user.overlay.opaque") == b"y"
    except OSError:
        return False
