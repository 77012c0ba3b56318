"""The upper layer of an overlay, read as what a command wrote and removed."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pilotage.tools.tree.folders import parents_of
from pilotage.tools.tree.workspace import Workspace

_MOST_LINKED_FILES = 200
_MOST_LINKED_BYTES = 20_000_000


class Layer:
    """What a command left on an overlay. `written` has files and links, and `folders` the modes of those touched."""

    def __init__(self, workspace: Workspace, upper: Path) -> None:
        self._workspace, self._upper = workspace, upper
        self.written: dict[str, os.stat_result] = {}
        self.folders: dict[str, int] = {}
        self.removed: set[str] = set()
        self.removed_folders: set[str] = set()
        self._read("", is_opaque=False)

    def is_copied_up(self, path: str) -> bool:
        """Whether a file began as one of the tree's, and was opened for writing or renamed, rather than made anew."""
        return _attribute(self._upper / path, "origin") is not None

    def _read(self, prefix: str, is_opaque: bool) -> None:
        """Read one folder. An opaque one was removed and made again, so all that the real one holds is gone."""
        entries, real = list(os.scandir(self._upper / prefix)), self._workspace.root / prefix
        if is_opaque and _is_folder(real) and not self._workspace.is_behind_link(f"{prefix}file"):
            for name in set(os.listdir(real)) - {entry.name for entry in entries}:  # noqa: PTH208
                self._remove(prefix + name)
        for entry in entries:
            path, status = prefix + entry.name, entry.stat(follow_symlinks=False)
            if stat.S_ISDIR(status.st_mode):
                self.folders[path] = status.st_mode
                Path(entry).chmod(status.st_mode | stat.S_IRWXU)
                if not _is_folder(real / entry.name):
                    self._remove(path)
                self._read(f"{path}/", is_opaque or _attribute(Path(entry), "opaque") == b"y")
            elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                self.written[path] = status
                if _is_folder(real / entry.name):
                    self._remove(path)
            else:  # the mark of a removal; or a socket or pipe, which nothing is left to serve
                self._remove(path)

    def _remove(self, path: str) -> None:
        if not self._workspace.is_behind_link(path):
            for each, is_folder in below(self._workspace.root, path):
                (self.removed_folders if is_folder else self.removed).add(each)


def copy_hard_links(root: Path, upper: Path, groups: list[list[str]]) -> dict[str, int]:
    """Put files that have several names on a layer ahead, with all of them. An overlay would part them at a write.

    This gives the inode of each name there.
    """
    inodes, room = dict[str, int](), _MOST_LINKED_BYTES
    for first, *others in groups[:_MOST_LINKED_FILES]:
        try:
            status = (root / first).lstat()
            is_one = all(os.path.samestat(status, (root / name).lstat()) for name in others)
        except OSError:
            continue
        if is_one and stat.S_ISREG(status.st_mode) and status.st_size <= room and os.access(root / first, os.R_OK):
            room -= status.st_size
            for name in (first, *others):
                (upper / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(root / first, upper / first)
            for name in others:
                os.link(upper / first, upper / name)
            inodes |= dict.fromkeys((first, *others), (upper / first).stat().st_ino)
    for folder in parents_of(inodes):
        with suppress(OSError):
            shutil.copystat(root / folder, upper / folder)
    return inodes


def below(root: Path, path: str) -> Iterator[tuple[str, bool]]:
    """A path and all in it, each with whether it is a folder."""
    if _is_folder(file := root / path):
        yield path, True
        for child in file.iterdir():
            yield from below(root, f"{path}/{child.name}")
    elif file.is_symlink() or file.is_file():
        yield path, False


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _attribute(path: Path, name: str) -> bytes | None:
    try:
        return os.getxattr(path, f"user.overlay.{name}", follow_symlinks=False)
    except OSError:
        return None
