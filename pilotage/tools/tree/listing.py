"""The names in each folder of the working tree, at a moment. It reads no file and starts no git."""

import os
import time
from collections import Counter, deque
from dataclasses import dataclass
from typing import NamedTuple

from pilotage.tools.tree import ignored
from pilotage.tools.tree.contents import UNSETTLED_NANOSECONDS
from pilotage.tools.tree.workspace import MAX_FILES, Workspace


class Folder(NamedTuple):
    """One folder. `files` has the inode of each name, and `folders` the paths below it that are worth reading."""

    stamp: tuple[int, int]
    mode: int
    files: dict[str, int]
    folders: list[str]


@dataclass(frozen=True)
class Listing:
    """The tree's folders by path, the root's being empty. Dependencies and caches are left out."""

    folders: dict[str, Folder]

    def has_file(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return folder in self.folders and name in self.folders[folder].files

    def hard_links(self) -> list[list[str]]:
        """The names of each file that has several."""
        counts = Counter(inode for folder in self.folders.values() for inode in folder.files.values())
        names: dict[int, list[str]] = {inode: [] for inode, count in counts.items() if count > 1}
        for path, folder in self.folders.items() if names else ():
            for name in (name for name, inode in folder.files.items() if inode in names):
                names[folder.files[name]].append(f"{path}/{name}".removeprefix("/"))
        return list(names.values())


class Lister:
    """Lists the tree. It reads a folder again only if its time has changed, as when a name in it comes or goes."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[str, Folder] = {}

    def now(self) -> Listing:
        found: dict[str, Folder] = {}
        waiting, count = deque([] if self._workspace.private else [""]), 0  # a home folder is not walked
        while waiting and count < MAX_FILES:
            if folder := self._folder(path := waiting.popleft()):
                found[path] = folder
                waiting += folder.folders
                count += len(folder.files)
        return Listing(found)

    def _folder(self, path: str) -> Folder | None:
        files, folders = {}, []
        try:
            status = os.lstat(real := f"{self._workspace.root}/{path}")
            stamp = status.st_ctime_ns, status.st_ino
            if (known := self._known.get(path)) and known.stamp == stamp:
                return known
            with os.scandir(real) as entries:
                for entry in entries:
                    if not entry.is_dir(follow_symlinks=False):
                        files[entry.name] = entry.inode()
                    elif entry.name != ".git" and not ignored.is_unmistakable_name(entry.name):
                        folders.append(f"{path}/{entry.name}".removeprefix("/"))
        except OSError:
            return None
        if path and ignored.MARKS.intersection(files):
            return None
        folder = Folder(stamp, status.st_mode, files, list(filter(self._workspace.may_hold, folders)))
        if time.time_ns() - status.st_ctime_ns > UNSETTLED_NANOSECONDS:
            self._known[path] = folder
        return folder
