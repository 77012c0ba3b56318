"""The files of a run that hold what git was told to ignore, such as a backup of `.env`. They are not committed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from pilotage.records.changes import Change, Version
from pilotage.tools.git.command import GitError, git, ignored_among, names
from pilotage.tools.secrets.credentials import MOST_BYTES, is_credential_file
from pilotage.tools.tree import ignored
from pilotage.tools.tree.objects import blob_id, file_id
from pilotage.tools.tree.workspace import Workspace, status_of

_EMPTY = blob_id(b"")


def among(workspace: Workspace, changes: Sequence[Change], mask: Callable[[str], str]) -> list[str]:
    """New files that an ignored one was copied or moved to, and any file that has gained a line with its secret."""
    first: dict[str, Version | None] = {}
    versions: dict[str, list[Version | None]] = {}
    for file in (file for change in changes for file in change):
        first.setdefault(file.path, file.before)
        versions.setdefault(file.path, []).append(file.after)
    workspace.refresh()
    committed, hidden = _committed(workspace), set(ignored_among(workspace.root, list(first)))
    hidden |= {path for path in first if is_credential_file(path) and path not in committed and first[path]}
    originals = {path: version.blob for path in hidden if (version := first[path])}
    public = {path: after for path, each in versions.items() if (after := each[-1]) and path not in hidden}
    new = public.keys() - committed.keys()
    untouched = set(ignored.irreplaceable(workspace)) - first.keys()
    blobs = {*originals.values(), *_blobs_of_like_size(workspace, untouched, new)} - {*committed.values(), _EMPTY}
    moved = {PurePosixPath(path).name for path in originals if not versions[path][-1]}
    moved -= {PurePosixPath(path).name for path, each in versions.items() if path in committed and not each[-1]}
    copies = {path for path in new if PurePosixPath(path).name in moved}
    copies |= {path for path in new if any(each and each.blob in blobs for each in versions[path])}
    texts = [workspace.objects.get(blob) for path, blob in originals.items() if is_credential_file(path)]
    texts += [data for _, data in workspace.scan(filter(is_credential_file, untouched))]
    lines = {line for data in texts if len(data) <= MOST_BYTES for line in _lines(data) if mask(line) != line}
    known = {blob for path, version in first.items() if path in committed and version and (blob := version.blob)}
    for blob in known if lines else ():
        lines -= _lines(workspace.objects.get(blob))
    copies |= {path for path, after in public.items() if lines and lines & _lines(workspace.objects.get(after.blob))}
    return sorted(copies)


def _committed(workspace: Workspace) -> dict[str, str]:
    """The blob of each file of HEAD."""
    try:
        entries = [entry.split("\t", 1) for entry in names(git(workspace.root, "ls-tree", "-rz", "HEAD"))]
    except GitError:  # before the first commit
        return {}
    return {path: about.split()[2] for about, path in entries}


def _blobs_of_like_size(workspace: Workspace, paths: set[str], others: set[str]) -> Iterator[str]:
    sizes = {status.st_size for path in others if (status := status_of(workspace.root, path))}
    for path in paths if sizes else ():
        with suppress(OSError):
            if (file := workspace.root / path).is_file() and file.stat().st_size in sizes:
                yield file_id(file)


def _lines(data: bytes) -> set[str]:
    return set(data.decode("utf-8-sig", "replace").splitlines())
