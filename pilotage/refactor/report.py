"""Turning a finished Draft into a Change and its Report."""

from collections import defaultdict
from dataclasses import dataclass, replace

from pilotage.records.changes import Change
from pilotage.records.errors import ToolError
from pilotage.records.reports import Leftover, Report
from pilotage.refactor import formatting
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.findings import Mark, Rank
from pilotage.tools.symbols.by_name import is_test
from pilotage.tools.tree.unread import unread

MOST_CODE_LEFTOVERS = 5000
MOST_TEXT_LEFTOVERS = 500
_MOST_NOTES = 12


@dataclass(frozen=True)
class Refactoring:
    change: Change
    report: Report


def finish(draft: Draft, what: str, words: list[str], suffixes: tuple[str, ...]) -> Refactoring:
    """The Change and Report, headed by `what`. It names unread files that have these `suffixes` and `words`."""
    _refuse_unparsable(draft)
    formatting.format_touched(draft)
    if not (change := draft.change()):
        raise ToolError("Nothing would change.")
    for file in (each for word in words for each in draft.original.holders(word, suffixes)):
        if file.grammar and any(map(file.offsets, words)) and file.root.has_error:
            draft.note(f"{file.path} has a syntax error, so it may hold uses that were missed.")
    leftovers = _leftovers(draft)
    code, text = ([each for each in leftovers if each.kind == kind] for kind in ("code", "text"))
    if len(code) > MOST_CODE_LEFTOVERS:
        raise ToolError(
            f"{len(code):,} lines may use {words[0]} with no type to prove it, and the limit is "
            f"{MOST_CODE_LEFTOVERS:,}. Nothing was changed. Add type annotations first, or use `rewrite`."
        )
    if len(text) > MOST_TEXT_LEFTOVERS:
        draft.note(f"Only {MOST_TEXT_LEFTOVERS} of {len(text):,} mentions in comments and docs are listed.")
    files = len({draft.origins.get(file.path) or file.path for file in change})
    lines = [f"{what}: {files} {'file' if files == 1 else 'files'}, by {draft.findings.server or 'tree-sitter'}."]
    lines += draft.findings.notes[:_MOST_NOTES]
    if more := draft.findings.notes[_MOST_NOTES:]:
        lines.append(f"And {len(more)} more such notes.")
    listed = (*code, *text[:MOST_TEXT_LEFTOVERS])
    missed = (*unread(draft.workspace, words, suffixes), *draft.findings.unread)
    return Refactoring(change, Report("\n".join(lines), tuple(draft.findings.broken), listed, missed))


def _refuse_unparsable(draft: Draft) -> None:
    """A file that parsed, or is made of files that did, must still parse."""
    had_errors = {path for path in draft.touched if (old := draft.original.file(path)).grammar and old.root.has_error}
    for file in (draft.file(path) for path in sorted(draft.touched) if path in draft):
        origin = draft.origins[file.path]
        was_whole = origin not in had_errors if origin else not had_errors
        if file.grammar and was_whole and draft.original.file(origin or file.path).grammar and file.root.has_error:
            remedy = "Code with JSX needs a .tsx file." if file.path.endswith(".ts") else "Set a coding goal instead."
            raise ToolError(f"{file.path} would have a syntax error, so nothing was changed. {remedy}")


def _leftovers(draft: Draft) -> list[Leftover]:
    """One for each line with marks, the most likely first."""
    lines: dict[tuple[File, int], list[Mark]] = defaultdict(list)
    for mark in draft.findings.marks:
        file, offset = mark.file.latest(mark.offset)
        if file.path in draft and file.data:
            start = file.line_start(min(offset, len(file.data) - 1))
            lines[file, start].append(replace(mark, file=file, offset=offset))
    versions = {path: draft.workspace.keep(path, draft.content(path)) for path in {file.path for file, _ in lines}}
    ranked = []
    for (file, start), marks in lines.items():
        first, number = min(marks, key=lambda mark: mark.rank), file.line_number(start)
        is_text = first.rank == Rank.TEXT
        suggestion = _suggestion(file, start, [mark for mark in marks if is_text or mark.rank != Rank.TEXT])
        leftover = Leftover(file.path, number, number, versions[file.path], reason=first.reason, suggestion=suggestion)
        order = first.rank, is_test(file.path), file.path, number
        ranked.append((order, replace(leftover, kind="text" if is_text else "code")))
    return [leftover for _, leftover in sorted(ranked, key=lambda each: each[0])]


def _suggestion(file: File, start: int, marks: list[Mark]) -> str:
    """The line with what its marks propose. Of two proposals that overlap, the one that starts first counts."""
    parts, done = [], start
    for mark in sorted(marks, key=lambda mark: (mark.offset, mark.rank)):
        old = mark.old.encode("utf-8", "surrogateescape")
        is_one_line = "\n" not in mark.old + mark.new
        if mark.new and is_one_line and mark.offset >= done and file.data.startswith(old, mark.offset):
            parts += [file.between(done, mark.offset), mark.new]
            done = mark.offset + len(old)
    return "".join([*parts, file.between(done, file.line_end(start))]).removesuffix("\n") if parts else ""
