"""Copies of the files that could not be had again, taken before checks or a command run in the real tree."""

import glob
import json
import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pilotage.records.changes import Change, FileChange, FolderChange, Folders, Version
from pilotage.tools.changes.arithmetic import effective
from pilotage.tools.git.command import tracked_by_state
from pilotage.tools.tree import ignored, snapshots
from pilotage.tools.tree.authorship import Targets
from pilotage.tools.tree.layer import below
from pilotage.tools.tree.workspace import Workspace, status_of


@dataclass(frozen=True)
class Backup:
    """Saved copies. `manifest` is the blob that lists them, or empty with none. `unsaved` is what had no room."""

    manifest: str
    unsaved: list[str]


def take(workspace: Workspace, without: Collection[str]) -> Backup:
    return _take(workspace, {path for path in _at_risk(workspace) if path not in without and not path.endswith(".log")})


def take_doomed(workspace: Workspace, command: str) -> Backup:
    """What a command is to move or remove, and a snapshot passes over: nested repositories and seeming build output."""
    root, targets, paths = workspace.root, Targets(workspace.root, command), set()
    if not (targets.moves or targets.removes):
        return Backup("", [])
    places = [path.removesuffix("/") for path in workspace.ignored() if ignored.is_remakeable(root, path)]
    places = [place for place in places if not ignored.is_unmistakable(root, place)]

    def is_output(path: str) -> bool:
        return any(f"{path}/".startswith(f"{place}/") for place in places)

    for named in targets.moves | targets.removes:
        for top in _matches(workspace, named):
            if named in targets.moves or not is_output(top):
                paths |= {path for path in _files_in(workspace, top) if _is_in_git_folder(path) or is_output(path)}
    return _take(workspace, paths)


def with_taken_away(workspace: Workspace, command: str, manifest: str, change: Change) -> Change:
    """A command's change, with the files of `take_doomed` that are gone, and the repositories that it moved."""
    if not manifest:
        return change
    files = {file.path: file for file in overwritten(workspace, manifest) if not file.after}
    blobs = {file.before.blob for file in files.values() if file.before and _is_in_git_folder(file.path)}
    for source, target in Targets(workspace.root, command).copies if blobs else ():
        for top in _matches(workspace, f"{target}/{Path(source).name}") or _matches(workspace, target):
            arrived = ((path, workspace.present(path)) for path in _files_in(workspace, top) if _is_in_git_folder(path))
            files |= {path: FileChange(path, None, now) for path, now in arrived if now and now.blob in blobs}
    files |= {file.path: file for file in change}
    return tuple(files[path] for path in sorted(files))


def folders_of_git(root: Path, change: Change) -> Folders:
    """The folders that git needs in a repository that came or went, even if they are empty."""
    mode, found = stat.S_IFDIR | 0o755, []
    for file in (file for file in change if file.path.endswith("/.git/HEAD")):
        top = file.path.removesuffix("/HEAD")
        if file.after and not file.before:
            found += [FolderChange(path, None, mode) for path, is_folder in below(root, top) if is_folder]
        elif not file.after:
            found += [FolderChange(path, mode, None) for path in (top, f"{top}/objects", f"{top}/refs")]
    return tuple(found)


def _matches(workspace: Workspace, pattern: str) -> list[str]:
    if pattern.startswith("/") or {".", "..", ".git"}.intersection(pattern.split("/")):
        return []
    found = glob.glob(pattern, root_dir=workspace.root)  # noqa: PTH207
    return [path for path in found if not workspace.is_behind_link(path)]


def _files_in(workspace: Workspace, top: str) -> Iterator[str]:
    """The files at or below a path, but for those of dependencies and caches."""
    if (path := workspace.root / top).is_symlink() or path.is_file():
        yield from filter(workspace.may_hold, [top])
    elif os.access(path, os.R_OK) and path.is_dir() and not ignored.is_unmistakable(workspace.root, top):
        for child in path.iterdir():
            yield from _files_in(workspace, f"{top}/{child.name}")


def _is_in_git_folder(path: str) -> bool:
    return "/.git/" in f"{path}/"


def _take(workspace: Workspace, paths: set[str]) -> Backup:
    too_large = snapshots.beyond_room(workspace, paths)
    copies = {}
    for path in paths - too_large:
        with suppress(FileNotFoundError, PermissionError):
            stamp = _stamp(workspace, path)
            if version := workspace.present(path):
                copies[path] = version.blob, version.mode, stamp
    manifest = workspace.objects.put(json.dumps(copies, sort_keys=True).encode()) if copies else ""
    return Backup(manifest, snapshots.by_folder(workspace, too_large))


def overwritten(workspace: Workspace, manifest: str) -> Change:
    """The files of a backup that have since been changed or removed."""
    change = []
    for path, (blob, mode, stamp) in json.loads(workspace.objects.get(manifest)).items():
        if _stamp(workspace, path) != stamp:
            with suppress(FileNotFoundError, PermissionError):
                change.append(FileChange(path, Version(blob, mode), workspace.present(path)))
    return effective(change)


def _at_risk(workspace: Workspace) -> Iterator[str]:
    """Ignored, untracked and edited files, but for caches and dependencies."""

    @cache
    def is_generated(path: str) -> bool:
        is_itself = ignored.is_cache(path) or ignored.is_dependencies(workspace.root, path)
        return is_itself or ("/" in path and is_generated(path.rpartition("/")[0]))

    is_edited: dict[str, bool] = {}
    for top in workspace.repositories():
        prefix = f"{top}/".removeprefix(f"{workspace.root}/")
        is_edited |= {prefix + path: edited for path, edited in tracked_by_state(top).items()}
    for path in workspace.files():
        if is_edited[path] if path in is_edited else not is_generated(path):
            yield path
    yield from ignored.irreplaceable(workspace)


def _stamp(workspace: Workspace, path: str) -> list[int]:
    status = status_of(workspace.root, path)
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino] if status else []
