"""Finding a tree's credential files after each command, without listing the whole tree each time."""

import os
import time
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from pilotage.tools.secrets import credentials
from pilotage.tools.tree.contents import UNSETTLED_NANOSECONDS
from pilotage.tools.tree.workspace import Workspace


class _Listing(NamedTuple):
    stamp: tuple[int, int]
    credential_files: list[str]
    folders: list[str]


class Finder:
    """Finds credential files. A folder is read again only if its time has changed, as when a file comes or goes."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._listings: dict[str, _Listing] = {}

    def find(self) -> list[str]:
        if self._workspace.private:  # a home folder, which is not walked
            return credentials.listed_by_git(self._workspace)
        found, waiting = [], [""]
        while waiting:
            if listing := self._listing(waiting.pop()):
                found += listing.credential_files
                waiting += listing.folders
        return found

    def _listing(self, folder: str) -> _Listing | None:
        path = f"{self._workspace.root}/{folder}"
        try:
            status = os.lstat(path)
            stamp = status.st_ctime_ns, status.st_ino
            if (known := self._listings.get(folder)) and known.stamp == stamp:
                return known
            with os.scandir(path) as entries:
                kinds = [(folder + entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries]
        except OSError:
            return None
        listing = _Listing(
            stamp,
            [each for each, is_folder in kinds if not is_folder and credentials.is_credential_file(each)],
            [f"{each}/" for each, is_folder in kinds if is_folder and self._is_entered(each)],
        )
        if time.time_ns() - status.st_ctime_ns > UNSETTLED_NANOSECONDS:
            self._listings[folder] = listing
        return listing

    def _is_entered(self, folder: str) -> bool:
        """Whether a folder is searched. Ignored folders may be vast, so only their top two levels are."""
        if credentials.is_bulky(f"{folder}/"):
            return any(path.startswith(f"{folder}/") for path in self._listed_in_bulky_folders)
        grandparent = folder.rpartition("/")[0].rpartition("/")[0]
        return f"{grandparent}/" not in self._ignored and not self._workspace.is_store(folder)

    @cached_property
    def _ignored(self) -> set[str]:
        """The ignored paths, without each folder that git lists only because all in it happens to be ignored."""
        listed = self._workspace.ignored()
        return set(listed) - {f"{folder}/" for path in listed for folder in PurePosixPath(path).parents}

    @cached_property
    def _listed_in_bulky_folders(self) -> list[str]:
        """The project's own folders that are named like bulky ones, as a package called `target` or `venv` is."""
        folders = {f"{path.rpartition('/')[0]}/" for path in self._workspace.files()}
        return [folder for folder in folders if any(credentials.is_bulky(f"{name}/") for name in folder.split("/"))]
