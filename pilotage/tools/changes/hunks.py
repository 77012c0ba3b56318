"""A Change as numbered hunks, of which a person may take some and rewrite others."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from pilotage.records.changes import LINK, Change, FileChange
from pilotage.tools.changes import diffs
from pilotage.tools.changes.arithmetic import effective, has_unshown_part, sides
from pilotage.tools.text import notebooks, patches
from pilotage.tools.text.align import Block, align
from pilotage.tools.text.source import Source, body, readable, split_lines
from pilotage.tools.tree.workspace import Workspace


@dataclass(frozen=True)
class Hunk:
    """`line` is where it begins in the Change's diff. `old` and `new` index the lines of its file, context included.

    A file that is made, deleted, moved or not text is one hunk, taken `whole`. So is a notebook that changes in
    more than the text of its cells.
    """

    origin: FileChange
    file: FileChange
    line: int
    old: range
    new: range
    whole: bool


def split(workspace: Workspace, change: Change) -> list[Hunk]:
    hunks, shown = [], patches.parse(diffs.unified(workspace, change))
    for (origin, file), patch in zip(diffs.paired(workspace, change), shown, strict=True):
        old, new = sides(workspace, FileChange(file.path, origin.before, file.after))
        is_edit = patch.hunks and file.before and file.after and file.before.mode == file.after.mode != LINK
        groups = list(diffs.grouped(align(old.lines, new.lines), diffs.CONTEXT)) if is_edit else []
        if groups and (not notebooks.is_notebook(file.path) or _are_independent(workspace, file, groups)):
            for line, blocks in zip(patch.hunks, groups, strict=True):
                first, last = blocks[0], blocks[-1]
                spans = range(first.old.start, last.old.stop), range(first.new.start, last.new.stop)
                hunks.append(Hunk(origin, file, line, *spans, whole=False))
        else:
            hunks.append(
                Hunk(origin, file, patch.lines.start, range(len(old.lines)), range(len(new.lines)), whole=True)
            )
    return hunks


def _are_independent(workspace: Workspace, file: FileChange, groups: list[list[Block]]) -> bool:
    """Whether each hunk of a notebook can be taken alone. One that changes the kind of the next one's cell cannot."""
    old, new = sides(workspace, file)
    return not has_unshown_part(workspace, file) and all(
        notebooks.ends_in_code(old.text(1, blocks[-1].old.stop))
        == notebooks.ends_in_code(new.text(1, blocks[-1].new.stop))
        for blocks in groups[:-1]
    )


def new_text(workspace: Workspace, hunk: Hunk) -> str | None:
    """The lines that a hunk would leave, if they can be edited."""
    new = sides(workspace, hunk.file)[1]
    return new.text(hunk.new.start + 1, hunk.new.stop) if hunk.file.after and not new.is_binary else None


def select(workspace: Workspace, hunks: list[Hunk], numbers: Collection[int], texts: Mapping[int, str]) -> Change:
    """The Change of some hunks, counted from 1, with other `texts` for the new lines of some."""
    files: list[FileChange] = []
    taken = [(number, hunk) for number, hunk in enumerate(hunks, 1) if number in numbers]
    for file, group in groupby(taken, lambda each: each[1].file):
        own = list(group)
        number, first = own[0]
        if not first.whole:
            files.append(workspace.changed_to(file.path, file.before, _patched(workspace, own, texts).data))
            continue
        written = file
        if number in texts:
            new = sides(workspace, file)[1]
            written = workspace.amended(file, new.rewritten(with_lone_returns(new.lines, texts[number])).data)
        files += [written] if first.origin.path == file.path else [written, first.origin]
    return effective(files)


def with_lone_returns(lines: Sequence[str], typed: str) -> str:
    """Browsers and editors make a line end of every CR. This gives it back to the `lines` that were not touched."""
    bodies = [readable(body(line)) for line in lines]
    if "\r" in typed or not any("\r" in each for each in bodies):
        return typed
    parts = [(at, part) for at, each in enumerate(bodies) for part in each.removesuffix("\r").split("\r")]
    edited, result = [body(line) for line in split_lines(typed)], []
    for same, old, new in align([part for _, part in parts], edited):
        if not same:
            result += [f"{line}\n" for line in edited[new.start : new.stop]]
            continue
        for at, group in groupby(parts[old.start : old.stop], lambda each: each[0]):
            kept = [part for _, part in group]
            is_whole = "\r".join(kept) == bodies[at].removesuffix("\r")
            result += [readable(lines[at].removesuffix("\n")) + "\n"] if is_whole else [f"{part}\n" for part in kept]
    text = "".join(result)
    return text if typed.endswith("\n") else body(text)


def _patched(workspace: Workspace, numbered: list[tuple[int, Hunk]], texts: Mapping[int, str]) -> Source:
    """The old version of a file, with some of its hunks applied."""
    old, new = sides(workspace, numbered[0][1].file)
    lines: list[str] = []
    done = 0
    for number, hunk in numbered:
        lines += old.lines[done : hunk.old.start]
        if number in texts:
            text = with_lone_returns(new.lines[hunk.new.start : hunk.new.stop], texts[number])
            lines += new.retyped(hunk.new.start + 1, hunk.new.stop, [body(line) for line in split_lines(text)])
        else:
            lines += new.lines[hunk.new.start : hunk.new.stop]
        done = hunk.old.stop
    return Source((*lines, *old.lines[done:]), old.bom)
