"""Arithmetic on Changes: carrying one over to a tree that moved on, and adding several up."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pilotage.records.changes import LINK, Change, FileChange, Version
from pilotage.records.errors import ToolError
from pilotage.tools.text import notebooks
from pilotage.tools.text.align import align, merge as merge_lines
from pilotage.tools.text.source import Source, body, is_binary
from pilotage.tools.tree.workspace import Workspace


def rebase(workspace: Workspace, change: Change) -> Change:
    """The same edits to the files as they are now. Raises ToolError if someone changed the same lines."""
    rebased = []
    for file in change:
        is_large = file.before and workspace.objects.large_file(file.before.blob)
        now = workspace.present(file.path) if is_large else workspace.version(file.path)
        if _blob(now) == _blob(file.before):
            after = replace(file.after, mode=now.mode) if now and file.after else file.after
            rebased.append(FileChange(file.path, now, after))
            continue
        merged, clean = merge(workspace, file.before, file.after, now)
        if not (clean and now):
            raise ToolError(
                f"Conflict: {file.path} changed after it was read, in the place of this edit, which is now stale. "
                "Nothing was written. Read the file again."
            )
        rebased.append(workspace.changed_to(file.path, now, merged))
    return effective(rebased)


def effective(files: Iterable[FileChange]) -> Change:
    return tuple(file for file in files if file.before != file.after)


def total(workspace: Workspace, changes: Iterable[Change]) -> Change:
    """What a series of Changes comes to. Edits that others made in between are put on both sides, and so drop out."""
    files: dict[str, FileChange] = {}
    for file in (file for change in changes for file in change):
        before = file.before
        if (earlier := files.get(file.path)) and earlier.before != earlier.after:
            if _blob(earlier.after) == _blob(file.before) or not earlier.before:
                before = earlier.before
            elif earlier.after and file.before:
                merged, _ = merge(workspace, earlier.after, earlier.before, file.before)
                before = Version(workspace.objects.put(merged), earlier.before.mode)
        files[file.path] = FileChange(file.path, before, file.after)
    return effective(files[path] for path in sorted(files))


def inverse(changes: Sequence[Change]) -> list[Change]:
    return [tuple(FileChange(file.path, file.after, file.before) for file in change) for change in reversed(changes)]


def carry(workspace: Workspace, changes: Iterable[Change]) -> tuple[Change, Change]:
    """A series of Changes as one to the tree as it is now, and the edits of others that stand in the way.

    A file with such an edit is left out of the first.
    """
    files: dict[str, FileChange] = {}
    conflicts: dict[str, FileChange] = {}
    for file in (file for change in changes for file in change if file.path not in conflicts):
        if file.path not in files:
            files[file.path] = FileChange(file.path, now := workspace.present(file.path), now)
        now, after = files[file.path].after, file.after
        if _blob(now) not in (_blob(file.before), _blob(after)):
            merged, clean = merge(workspace, file.before, after, now)
            if not (clean and after) or is_binary(merged):
                conflicts[file.path] = FileChange(file.path, file.before, now)
                continue
            after = Version(workspace.objects.put(merged), after.mode)
        if now and after and file.before and file.before.mode == after.mode and LINK not in (now.mode, after.mode):
            after = replace(after, mode=now.mode)
        files[file.path] = replace(files[file.path], after=after)
    return effective(file for path, file in sorted(files.items()) if path not in conflicts), tuple(conflicts.values())


def standing(workspace: Workspace, change: Change) -> Change:
    """A Change as it stands in the tree now: what others have edited since is on both sides, if it can be."""
    reversal, conflicts = carry(workspace, inverse([change]))
    before = {file.path: file.before for file in change}
    reworked = (FileChange(file.path, before[file.path], file.after) for file in conflicts)
    return tuple(sorted([*inverse([reversal])[0], *reworked], key=lambda file: file.path))


def fingerprint(workspace: Workspace, change: Change) -> str:
    """Equal for two Changes that remove and add the same lines in the same files, wherever those lines stand."""
    edits = []
    for file in change:
        old, new = sides(workspace, file)
        # The last line gains its end when someone appends to the file; that makes it no other line.
        lines = [
            ([body(line) for line in old.lines[a.start : a.stop]], [body(line) for line in new.lines[b.start : b.stop]])
            for same, a, b in align(old.lines, new.lines)
            if not same
        ]
        edits.append((file.path, bool(file.before), bool(file.after), lines))
    return hashlib.sha256(ascii(edits).encode()).hexdigest()[:16]


def sides(workspace: Workspace, file: FileChange) -> tuple[Source, Source]:
    """A file as it is read, before and after. Beside a notebook's cells, a side that has none counts as empty."""
    blobs = [_blob(file.before), _blob(file.after)]
    shown = [blob and workspace.shown(file.path, blob) for blob in blobs]
    if shown != blobs:
        shown = [None if cells == blob else cells for cells, blob in zip(shown, blobs, strict=True)]
    old, new = (workspace.source_of(blob) if blob else Source() for blob in shown)
    return old, new


def has_unshown_part(workspace: Workspace, file: FileChange) -> bool:
    """Whether a notebook changes in what its `sides` leave out, such as its outputs."""
    if not (file.before and file.after) or file.before.blob == file.after.blob:
        return False
    blobs = file.before.blob, file.after.blob
    has_cells = any(workspace.shown(file.path, blob) != blob for blob in blobs)
    return has_cells and notebooks.differs_beyond_text(*map(workspace.objects.get, blobs))


def merge(
    workspace: Workspace, base: Version | None, ours: Version | None, theirs: Version | None
) -> tuple[bytes, bool]:
    if not (base and ours and theirs) or LINK in (base.mode, ours.mode, theirs.mode):
        return (workspace.objects.get(ours.blob) if ours else b""), False
    sources = [workspace.source_of(version.blob) for version in (base, ours, theirs)]
    texts = [text for source in sources if (text := notebooks.as_text(source.data)) is not None]
    return _merge_notebooks(sources, texts) if len(texts) == len(sources) else _merge_sources(sources)


def _merge_notebooks(sources: list[Source], texts: list[bytes]) -> tuple[bytes, bool]:
    """An edit to the cells alone is merged as their text, so that a run of the notebook is not in its way."""
    base, ours, theirs = (source.data for source in sources)
    if beyond_text := notebooks.differs_beyond_text(base, ours):
        data, clean = _merge_sources(sources)
        if notebooks.as_text(data) is not None:
            return data, clean
    text, clean = _merge_sources([Source.of(text) for text in texts])
    try:
        return notebooks.with_text(theirs, text), clean and not beyond_text
    except ToolError:
        return ours, False


def _merge_sources(sources: list[Source]) -> tuple[bytes, bool]:
    lines, clean = merge_lines(*(source.with_lines(source.lines, last_newline=True).lines for source in sources))
    was, mine, other = (source.data.endswith(b"\n") for source in sources)
    return sources[2].with_lines(lines, last_newline=other if mine == was else mine).data, clean


def _blob(version: Version | None) -> str | None:
    return version.blob if version else None
