"""Copies of the files that neither git nor a build could bring back, taken before checks run in the real tree."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from pilotage.records.changes import Change, FileChange, Version
from pilotage.tools import ignored, snapshots
from pilotage.tools.changes import effective
from pilotage.tools.git import tracked_by_state
from pilotage.tools.workspace import Workspace


@dataclass(frozen=True)
class Backup:
    """`manifest` is the blob that lists the copies; empty if there are none. `unsaved` is what had no room."""

    manifest: str
    unsaved: list[str]


def take(workspace: Workspace, without: Collection[str]) -> Backup:
    paths = {path for path in _at_risk(workspace) if path not in without and not path.endswith(".log")}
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
    try:
        status = os.lstat(f"{workspace.root}/{path}")
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
