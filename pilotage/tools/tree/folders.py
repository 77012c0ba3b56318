"""Folders and their modes, which a Change does not hold."""

import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pilotage.records.changes import Change, FolderChange, Folders
from pilotage.tools.tree.listing import Listing
from pilotage.tools.tree.workspace import status_of


def mode_of(root: Path, path: str) -> int | None:
    """A folder's mode; None if there is no folder at the path, or only behind a link."""
    status, folder = status_of(root, path), root / path
    return status.st_mode if status and stat.S_ISDIR(status.st_mode) and folder.resolve() == folder else None


def parents_of(paths: Iterable[str]) -> set[str]:
    nearest = {path.rpartition("/")[0] for path in paths} - {""}
    return nearest | parents_of(nearest) if nearest else nearest


def around(root: Path, change: Change) -> Folders:
    """The folders of the files that are about to come or go. One that is left empty goes too."""
    filled = parents_of(file.path for file in change if not file.before)
    emptied = parents_of(file.path for file in change if not file.after)
    modes = ((path, mode_of(root, path)) for path in sorted(filled | emptied))
    return tuple(FolderChange(path, mode, mode if path in filled else None) for path, mode in modes if mode)


def between(before: Listing, after: Listing) -> Folders:
    """Each folder of either listing, changed or not."""
    was, now = ({path: folder.mode for path, folder in each.folders.items() if path} for each in (before, after))
    return tuple(FolderChange(path, was.get(path), now.get(path)) for path in sorted(was | now))


def worth_keeping(folders: Iterable[FolderChange], change: Change) -> Folders:
    """The folders that differ, and those that writing or undoing the Change might leave empty."""
    touched = parents_of(file.path for file in change if not (file.before and file.after))
    return tuple(each for each in folders if each.before != each.after or each.path in touched)


def inverse(series: Iterable[Folders]) -> list[Folders]:
    return [tuple(FolderChange(each.path, each.after, each.before) for each in folders) for folders in series][::-1]


def carry(root: Path, series: Iterable[Folders]) -> Folders:
    """A series as one, to the tree as it is now. What someone else has done to a folder since then stays."""
    total: dict[str, FolderChange] = {}
    for each in (each for folders in series for each in folders):
        now = mode_of(root, each.path)
        so_far = total.get(each.path, FolderChange(each.path, now, now))
        follows = so_far.after == each.before or each.after is None
        total[each.path] = FolderChange(each.path, now, each.after) if follows else so_far
    return tuple(total[path] for path in sorted(total))


def unlock(root: Path, folders: Folders) -> None:
    """Make read-only folders writable, until `settle` gives them their modes."""
    for each in folders:
        if (mode := mode_of(root, each.path)) and mode & stat.S_IRWXU != stat.S_IRWXU:
            with suppress(OSError):
                (root / each.path).chmod(stat.S_IMODE(mode) | stat.S_IRWXU)


def settle(root: Path, folders: Folders) -> None:
    """Make each folder as it is to be `after`. One that still holds something is not removed."""
    ordered = sorted(folders, key=lambda each: each.path)
    for each in ordered:
        if each.after and (parent := (root / each.path).parent).resolve() == parent:
            with suppress(OSError):
                (root / each.path).mkdir()
    for each in reversed(ordered):
        with suppress(OSError):
            if (mode := mode_of(root, each.path)) and each.after and mode != each.after:
                (root / each.path).chmod(stat.S_IMODE(each.after))
            elif mode and not each.after and root / each.path != Path.cwd():
                (root / each.path).rmdir()
