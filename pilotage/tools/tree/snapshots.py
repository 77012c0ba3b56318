"""Byte-exact snapshots of the working tree, kept in the private git directory. The caller holds the tree's lock."""

import json
import os
import stat

from pilotage.records.changes import REGULAR, Change, FileChange, Snapshot, Version
from pilotage.tools.git.command import GitError, names, tracked
from pilotage.tools.tree import ignored
from pilotage.tools.tree.folders import parents_of
from pilotage.tools.tree.workspace import MAX_FILE_BYTES, Workspace, status_of

_INDEX = "snapshot"
_READABLE = 0o444
MAX_UNTRACKED_BYTES = 50_000_000
# What a file takes in the store, however small it is.
_LEAST_BYTES = 2000
_MOST_NAMED = 100
# bubblewrap takes 9,000 arguments, and each mount slows the start of a command.
_MOST_MOUNTED = 500


def take(workspace: Workspace) -> Snapshot:
    """A snapshot of the tracked files and, as room allows, the smallest others that cannot be made again."""
    workspace.refresh()
    listed = set(workspace.files())
    others = (listed - tracked(workspace.root)) | set(ignored.irreplaceable(workspace))
    too_large = beyond_room(workspace, others)
    return _snapshot(workspace, (listed | others) - too_large, too_large)


def beyond_room(workspace: Workspace, paths: set[str]) -> set[str]:
    """The files that are left when the store has taken its share of them, the smallest first."""
    sizes, room = sorted((_size(workspace, path), path) for path in paths), MAX_UNTRACKED_BYTES
    return {path for size, path in sizes if (room := room - max(size, _LEAST_BYTES)) < 0}


def unsaved(workspace: Workspace, snapshot: Snapshot) -> list[str]:
    """What a snapshot had no room for. Many files are named by their folders."""
    paths = {path for path in names(workspace.objects.get(snapshot.left_out)) if not path.endswith("/")}
    paths = {path for path in paths if _size(workspace, path) and not ignored.is_remakeable(workspace.root, path)}
    return by_folder(workspace, paths)


def by_folder(workspace: Workspace, paths: set[str]) -> list[str]:
    """Fewer names for many files. A folder with other files in it is named only if the sandbox could not take more."""
    if len(paths) > _MOST_NAMED:
        others = {*workspace.files(), *ignored.irreplaceable(workspace)} - paths
        paths = _folded(paths, _MOST_NAMED, parents_of(others))
        paths = _folded(paths, _MOST_MOUNTED, parents_of(tracked(workspace.root) & others))
    return sorted(_folded(paths, _MOST_MOUNTED, set()))


def _folded(paths: set[str], most: int, spared: set[str]) -> set[str]:
    """Folders take the place of what they hold, the deepest first, until there are few enough."""
    for depth in range(max((path.count("/") for path in paths), default=0), 0, -1):
        if len(paths) <= most:
            break
        folders = {path.rpartition("/")[0] for path in paths if path.count("/") == depth} - spared
        paths = folders | {path for path in paths if path.rpartition("/")[0] not in folders}
    return paths


def changes_since(workspace: Workspace, before: Snapshot) -> Change:
    """What differs now. A file does not count as new or gone just because the ignore rules changed."""
    workspace.refresh()
    left_out = tuple(names(workspace.objects.get(before.left_out)))
    folders, files = tuple(path for path in left_out if path.endswith("/")), set(left_out)
    present = (*workspace.files(), *ignored.irreplaceable(workspace))
    paths = {path for path in present if path not in files and not path.startswith(folders)}
    known = set(names(_git(workspace, "ls-tree", "-r", "-z", "--name-only", before.tree)))
    paths |= {path for path in known - paths if not workspace.is_behind_link(path)}
    after = _snapshot(workspace, paths, set())
    grown = set(names(workspace.objects.get(after.left_out)))
    fields = names(_git(workspace, "diff-tree", "-r", "-z", "--no-renames", before.tree, after.tree))
    was, now = (json.loads(workspace.objects.get(each.modes)) for each in (before, after))
    change = {}
    for record, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old, new, _ = record[1:].split()
        if int(new_mode, 8) or path not in grown:
            sides = _version(old, old_mode, was.get(path)), _version(new, new_mode, now.get(path))
            change[path] = FileChange(path, *sides)
    for path in {path for path, _ in was.items() ^ now.items()} - change.keys() - grown:
        if (version := workspace.version(path)) and path in known:
            usual = REGULAR | (0o111 if version.mode & stat.S_IXUSR else 0)
            change[path] = FileChange(path, Version(version.blob, was.get(path, usual)), version)
    return tuple(change[path] for path in sorted(change))


def lost_since(workspace: Workspace, before: Snapshot) -> tuple[str, ...]:
    """What the snapshot left out and is now gone for good."""
    left_out = names(workspace.objects.get(before.left_out))
    gone = (path for path in left_out if not os.path.lexists(workspace.root / path))
    return tuple(path for path in gone if not ignored.is_remakeable(workspace.root, path))


def _snapshot(workspace: Workspace, paths: set[str], too_large: set[str]) -> Snapshot:
    # git trusts its index, and takes an empty object for a whole one. Both can be made again from the tree.
    index = workspace.objects.folder / _INDEX
    if damaged := workspace.objects.damaged():
        for file in (*damaged, index):
            file.unlink(missing_ok=True)
    try:
        tree, left_out, modes = _store(workspace, paths)
    except GitError:
        index.unlink(missing_ok=True)
        tree, left_out, modes = _store(workspace, paths)
    remakeable = (path for path in workspace.ignored() if ignored.is_remakeable(workspace.root, path))
    unstored = workspace.objects.put(_joined({*left_out, *too_large, *remakeable}))
    return Snapshot(tree, unstored, workspace.objects.put(json.dumps(modes, sort_keys=True).encode()))


def _size(workspace: Workspace, path: str) -> int:
    return status.st_size if (status := status_of(workspace.root, path)) else 0


def _store(workspace: Workspace, paths: set[str]) -> tuple[str, list[str], dict[str, int]]:
    """The tree, the files that cannot be kept, and the modes that git does not record."""
    kept, left_out, modes = set(), [], {}
    for path in paths:
        if not (status := status_of(workspace.root, path)):
            continue
        readable = status.st_mode & _READABLE == _READABLE or os.access(workspace.root / path, os.R_OK)
        fits = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES and readable
        if fits or stat.S_ISLNK(status.st_mode):
            kept.add(path)
            if fits and status.st_mode not in (REGULAR, REGULAR | 0o111):
                modes[path] = status.st_mode
        elif not stat.S_ISDIR(status.st_mode):
            left_out.append(path)
    # Under the tree's lock, an index lock can only be left from a process that was killed.
    (workspace.objects.folder / f"{_INDEX}.lock").unlink(missing_ok=True)
    if gone := set(names(_git(workspace, "ls-files", "-z"))) - kept:
        _git(workspace, "update-index", "--force-remove", "-z", "--stdin", stdin=_joined(gone))
    _git(workspace, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=_joined(kept))
    return _git(workspace, "write-tree").decode().strip(), left_out, modes


def _version(blob: str, git_mode: str, real_mode: int | None) -> Version | None:
    return Version(blob, real_mode or int(git_mode, 8)) if int(git_mode, 8) else None


def _joined(paths: set[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in sorted(paths)))


def _git(workspace: Workspace, *arguments: str, stdin: bytes = b"") -> bytes:
    return workspace.objects.git(workspace.root, *arguments, index=_INDEX, stdin=stdin)
