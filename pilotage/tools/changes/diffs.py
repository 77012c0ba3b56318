"""A Change as a unified diff, for people and prompts to read."""

import stat
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from pilotage.records.changes import Change, FileChange
from pilotage.tools.changes.arithmetic import has_unshown_part, sides
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.symbols.syntax import Outline, outline
from pilotage.tools.text.align import Block, align
from pilotage.tools.text.source import Source, body
from pilotage.tools.tree.workspace import Workspace

CONTEXT = 3
# One change is shown at its gate, when it is written and at the end. Its diffs are kept as long as the workspace is.
_MADE = WeakKeyDictionary[Workspace, dict[tuple[FileChange, FileChange, int], str]]()
_KIND = stat.S_IXUSR | stat.S_IFLNK


def unified(workspace: Workspace, change: Change, context: int = CONTEXT) -> str:
    return "".join(by_file(workspace, change, context))


def by_file(workspace: Workspace, change: Change, context: int) -> list[str]:
    """One diff for each file. A file that was deleted and made again elsewhere, much the same, shows as moved."""
    made, keys = _MADE.setdefault(workspace, {}), [(*pair, context) for pair in paired(workspace, change)]
    made |= {key: _file_diff(workspace, *key) for key in keys if key not in made}
    return [made[key] for key in keys]


def paired(workspace: Workspace, change: Change) -> list[tuple[FileChange, FileChange]]:
    """Each file with its origin, which is the file itself unless it was moved. git's own files are left out."""
    change = tuple(file for file in change if "/.git/" not in file.path)
    origins = _moves(workspace, change)
    moved = {origin.path for origin in origins.values()}
    return [(origins.get(file.path, file), file) for file in change if file.path not in moved]


def _moves(workspace: Workspace, change: Change) -> dict[str, FileChange]:
    deleted = {file.path: file for file in change if not file.after}
    origins = {}
    for new in (file for file in change if not file.before):
        lines = set(sides(workspace, new)[1].lines)
        likeness = {
            path: len(lines & (old := set(sides(workspace, file)[0].lines))) / max(len(lines | old), 1)
            for path, file in deleted.items()
            if len(deleted) <= 20 or path.rpartition("/")[2] == new.path.rpartition("/")[2]
        }
        if likeness and max(likeness.values()) >= 0.5:
            origins[new.path] = deleted.pop(max(likeness, key=likeness.__getitem__))
    return origins


def _file_diff(workspace: Workspace, origin: FileChange, file: FileChange, context: int) -> str:
    before, after = origin.before, file.after
    old, new = sides(workspace, FileChange(file.path, before, after))
    lines = [f"--- {'a/' + _quoted(origin.path) if before else '/dev/null'}"]
    lines.append(f"+++ {'b/' + _quoted(file.path) if after else '/dev/null'}")
    if origin.path != file.path:
        lines.append("\\ Moved")
    if (
        before
        and after
        and before.mode != after.mode
        and (before.blob == after.blob or (before.mode ^ after.mode) & _KIND)
    ):
        lines.append(f"\\ Mode {before.mode:o} becomes {after.mode:o}")
    if has_unshown_part(workspace, FileChange(file.path, before, after)):
        lines.append("\\ The notebook also changes in what is not shown, such as outputs or metadata")
    if old.is_binary or new.is_binary:
        lines.append("\\ Binary content")
    else:
        hunks, grammar = list(grouped(align(old.lines, new.lines), context)), grammar_for(file.path)
        # A hunk at the very top needs no name, and parsing takes time.
        names = outline(grammar, old.data) if grammar and any(hunk[0].old.start for hunk in hunks) else None
        for hunk in hunks:
            lines += _hunk_lines(hunk, old, new, names)
    return "\n".join(lines) + "\n"


def grouped(blocks: list[Block], context: int) -> Iterator[list[Block]]:
    hunk: list[Block] = []
    for block in blocks:
        if not block.same or (hunk and block is not blocks[-1] and len(block.old) <= 2 * context):
            hunk.append(block)
            continue
        if hunk:
            yield [*hunk, Block(True, block.old[:context], block.new[:context])]
        skipped = max(len(block.old) - context, 0)
        hunk = [Block(True, block.old[skipped:], block.new[skipped:])]
    if not all(block.same for block in hunk):
        yield hunk


def _hunk_lines(hunk: list[Block], old: Source, new: Source, names: Outline | None) -> Iterator[str]:
    first = next(block for block in hunk if not block.same).old.start + 1
    around = names.around(first) if names and hunk[0].old.start else None
    inside = f" {around.name}" if around and around.line <= hunk[0].old.start else ""
    yield f"@@ -{_span(hunk[0].old, hunk[-1].old)} +{_span(hunk[0].new, hunk[-1].new)} @@{inside}"
    for same, a, b in hunk:
        for sign, source, indexes in [(" ", old, a)] if same else [("-", old, a), ("+", new, b)]:
            for index in indexes:
                yield sign + source.line(index + 1)
                if body(source.lines[index]) == source.lines[index]:
                    yield "\\ No newline at end of file"


def _span(first: range, last: range) -> str:
    count = last.stop - first.start
    return f"{first.start + bool(count)},{count}"


def _quoted(path: str) -> str:
    return path if path.isprintable() else ascii(path)[1:-1]
