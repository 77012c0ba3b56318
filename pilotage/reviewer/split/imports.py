"""An import comes with the first unit that uses it, and goes with the last, so that no commit has a stray one."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from pilotage.reviewer.pieces import Piece
from pilotage.reviewer.sides import Side
from pilotage.reviewer.split.partial_file import Mark, Switch

_SOURCE = re.compile(r"\bfrom\s+\S+")
_KEYWORDS = {"import", "as", "type", "use", "pub", "static", "using", "include"}


@dataclass
class ImportEdit:
    """The numbers of the lines that it removes and adds."""

    before: list[int] = field(default_factory=list)
    after: list[int] = field(default_factory=list)


def divided(piece: Piece) -> tuple[Piece, Piece]:
    """A hunk's imports, and its other lines, such as a new file's docstring."""
    if piece.name or not piece.new.grammar:
        return replace(piece, before=(), after=()), piece
    old, new = ({number for lines in side.outline.imports for number in lines} for side in (piece.old, piece.new))

    def part(of_imports: bool) -> Piece:
        before = tuple(number for number in piece.before if (number in old) == of_imports)
        return replace(piece, before=before, after=tuple(n for n in piece.after if (n in new) == of_imports))

    return part(of_imports=True), part(of_imports=False)


def edits_of(piece: Piece) -> list[ImportEdit]:
    """One for each statement, or for those that import the same name. A part of a statement is not divided."""
    before, after = _statements(piece.old, piece.before), _statements(piece.new, piece.after)
    if before is None or after is None:
        return [ImportEdit(list(piece.before), list(piece.after))]
    edits = [ImportEdit(before=lines) for lines in before]
    for lines in after:
        joined, named = ImportEdit(after=list(lines)), _names(piece.new, lines)
        for other in [each for each in edits if named & _names(piece.old, each.before)]:
            edits.remove(other)
            joined.before += other.before
            joined.after += other.after
        edits.append(joined)
    return edits


def switch_of(piece: Piece, edit: ImportEdit, removed: Mapping[int, Mark], added: Mapping[int, Mark]) -> Switch | None:
    """None if no changed code uses what it imports. `removed` and `added` mark that code."""
    gained = _names(piece.new, edit.after) - _imported(piece.old)
    lost = _names(piece.old, edit.before) - _imported(piece.new)
    if users := _users(piece.new, added, gained):
        return Switch(users)
    if users := _users(piece.old, removed, lost):
        return Switch(users, needs_all=True)
    return None


def _statements(side: Side, numbers: Iterable[int]) -> list[list[int]] | None:
    wanted = set(numbers)
    found = sorted({tuple(lines) for lines in side.outline.imports if wanted.intersection(lines)})
    covered = [number for lines in found for number in lines]
    return [list(lines) for lines in found] if sorted(covered) == sorted(wanted) else None


def _names(side: Side, numbers: Iterable[int]) -> set[str]:
    return set(re.findall(r"[\w$]+", _SOURCE.sub("", " ".join(side.texts(numbers))))) - _KEYWORDS


def _imported(side: Side) -> set[str]:
    return _names(side, (number for lines in side.outline.imports for number in lines))


def _users(side: Side, marks: Mapping[int, Mark], names: set[str]) -> frozenset[str]:
    using = (number for number in marks if names & side.names([number]))
    return frozenset(unit for number in using for unit in marks[number].switch.units)
