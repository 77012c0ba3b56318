"""Continuation lines that are aligned with an opening bracket follow it, when a new name moves it sideways."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import filterfalse

from tree_sitter import Node

from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.tools.symbols.syntax import walk

_VERBATIM = re.compile(r"(?<!concatenated_)string|comment|heredoc|jsx_text")


@dataclass
class _Bracket:
    """`lines` are the starts of the lines inside it. It `is_hung` if one lines up with the item on its own line."""

    line: int
    column: int
    first_item: int | None = None
    is_hung: bool = False
    lines: list[int] = field(default_factory=list)


def realign(draft: Draft) -> None:
    """Shift the lines that hang on a moved bracket. The change must have neither added nor reordered brackets."""
    for path in sorted(path for path in draft.touched if draft.file(path).grammar):
        file = draft.file(path)
        before = draft.original.file(path)
        if any(map(_leaves_item_open, set(file.data.splitlines()) - set(before.data.splitlines()))):
            old, new = _brackets(before), _brackets(file)
            draft.edit(path, _shifted(file, old, new) if len(old) == len(new) else ())


def _leaves_item_open(line: bytes) -> bool:
    """Whether a line may have a bracket that stays open, with an item after it. That spares reading most files."""
    unclosed = []
    for match in re.finditer(rb"[][(){}]", line):
        if match[0] in b"([{":
            unclosed.append(match.end())
        elif unclosed:
            unclosed.pop()
    return bool(unclosed and line[unclosed[0] :].strip())


def _shifted(file: File, old: list[_Bracket], new: list[_Bracket]) -> Iterator[Edit]:
    shifts: dict[int, int] = {}
    for was, now in zip(old, new, strict=True):  # outer ones first, so that an inner one has the last word
        if was.is_hung:
            shift = now.column - was.column + shifts.get(now.line, 0)
            shifts |= {line: shift for line in now.lines if file.indent(line).startswith(" " * was.column)}
    return ((line, line + max(-shift, 0), " " * shift) for line, shift in shifts.items() if shift)


def _brackets(file: File) -> list[_Bracket]:
    found: list[_Bracket] = []
    unclosed: list[_Bracket] = []
    for token, line, column, is_first in _placed_tokens(file):
        if unclosed and is_first:
            unclosed[-1].is_hung |= column == unclosed[-1].first_item
            for each in unclosed:
                each.lines.append(line)
        elif unclosed and unclosed[-1].line == line and not unclosed[-1].first_item and not token.is_extra:
            unclosed[-1].first_item = column
        if token.type in ("(", "[", "{"):
            found.append(_Bracket(line, column))
            unclosed.append(found[-1])
        elif token.type in (")", "]", "}") and unclosed:
            unclosed.pop()
    return found


def _placed_tokens(file: File) -> Iterator[tuple[Node, int, int, bool]]:
    """Each token, the start of its line, its column, and whether only blanks are before it there."""
    line, column, is_first, done = 0, 0, True, 0
    for token in filterfalse(_has_parts, walk(file.root, _has_parts)):
        # Only the text since the last token is read, as a line may be very long.
        if (newline := file.data.rfind(b"\n", done, token.start_byte)) >= 0:
            line, column, is_first, done = newline + 1, 0, True, newline + 1
        passed, done = file.between(done, token.start_byte), token.start_byte
        column, is_first = column + len(passed), is_first and not passed.strip()
        yield token, line, column, is_first


def _has_parts(node: Node) -> bool:
    """Whether a node is more than a token. A string is one token, so that the lines inside it stay as they are."""
    return bool(node.child_count) and not _VERBATIM.search(node.type)
