"""Cutting a change into pieces: one for each symbol that differs, and one for each hunk outside all symbols."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pilotage.records.codec import digest
from pilotage.records.reviews import Excerpt
from pilotage.reviewer.sides import TOP, Side
from pilotage.tools.changes.diffs import grouped
from pilotage.tools.text.align import Block, align

WHOLE_UP_TO = 60
_CONTEXT = 8
_HUNK_CONTEXT = 3
_LONGEST_LINE = 300


@dataclass(frozen=True)
class Piece:
    """`before` and `after` are its lines on each side. `near` are unchanged lines, after the change, to show too."""

    old: Side
    new: Side
    name: str
    before: tuple[int, ...]
    after: tuple[int, ...]
    near: tuple[int, ...] = ()

    @property
    def path(self) -> str:
        return self.new.path

    @property
    def line(self) -> int:
        return (self.after or self.near or (1,))[0]

    @cached_property
    def id(self) -> str:
        """It stays the same when lines shift. A hunk is known by the lines next to it as well."""
        beside = () if self.name else self._beside()
        return digest(self.path, self.name, self.old.texts(self.before), self.new.texts(self.after), beside)

    @property
    def origin(self) -> str:
        """It stays the same when the new code is edited."""
        return digest(self.path, self.name, self.old.texts(self.before), () if self.name else self._beside())

    def changed_lines(self) -> tuple[list[int], list[int]]:
        """Those that are removed, and those that are added."""
        blocks = [block for block in align(self.old.texts(self.before), self.new.texts(self.after)) if not block[0]]
        return [self.before[at] for _, a, _ in blocks for at in a], [self.after[at] for _, _, b in blocks for at in b]

    @property
    def is_blank(self) -> bool:
        """Whether only empty lines differ."""
        old, new = (list(filter(str.strip, side.texts(lines))) for side, lines in self._sides())
        return old == new and self.old.tokens(self.before) == self.new.tokens(self.after)

    @property
    def is_prose(self) -> bool:
        old, new = ([token for token in side.tokens(lines) if not token.is_prose] for side, lines in self._sides())
        return old == new

    def excerpt(self, context: int = WHOLE_UP_TO) -> Excerpt:
        """A short symbol whole; else the changed lines with some around them, under its first line."""
        old, new = self.old.texts(self.before), self.new.texts(self.after)
        context = context if len(new) <= WHOLE_UP_TO else min(context, _CONTEXT)
        first, blocks = min(self.after, default=0), align(old, new)
        hunks = list(grouped(blocks, context)) or [blocks]
        rows: list[tuple[str, int]] = [(" ", n) for n in self.near if self.after and n < first]
        if context and self.after and hunks[0][0].new.start:
            rows.append((" ", first))
        if not self.after:
            rows += [(" ", number) for number in self.near[: (len(self.near) + 1) // 2]]
        for same, a, b in (block for hunk in hunks for block in hunk):
            rows += [("-", self.before[index]) for index in a if not same]
            rows += [(" " if same else "+", self.after[index]) for index in b]
        rows += [(" ", number) for number in self.near if (" ", number) not in rows]
        return Excerpt(self.path, self.name, self._text(rows))

    def _text(self, rows: list[tuple[str, int]]) -> str:
        out, last = [], 0
        for sign, number in rows:
            if sign == "-":
                out.append(row(sign, 0 if self.new.source.lines else number, self.old.source.line(number)))
                continue
            out += (["..."] if 0 < last < number - 1 else []) + [row(sign, number, self.new.source.line(number))]
            last = number
        return "\n".join(out)

    def _sides(self) -> tuple[tuple[Side, tuple[int, ...]], ...]:
        return (self.old, self.before), (self.new, self.after)

    def _beside(self) -> list[str]:
        middle = len(self.near) // 2
        numbers = (
            [n for n in (self.after[0] - 1, self.after[-1] + 1) if n in self.near]
            if self.after
            else self.near[max(middle - 1, 0) : middle + 1]
        )
        return self.new.texts(numbers)


def row(sign: str, number: int, text: str) -> str:
    is_cut = sign == " " and len(text) > _LONGEST_LINE
    return f"{sign}{number or ''}|{f'{text[:_LONGEST_LINE]} [rest of the line cut]' if is_cut else text}"


def renamed(text: str, renames: Mapping[str, str]) -> str:
    return re.sub(r"[\w$]+", lambda word: renames.get(word[0], word[0]), text) if renames else text


def cut(old: Side, new: Side, renames: Mapping[str, str]) -> list[Piece]:
    was = {name if name in new.owned else renamed(name, renames): lines for name, lines in old.owned.items()}
    if len(was) < len(old.owned):  # a rename onto a name that was there before
        was = dict(old.owned)
    pieces = [
        Piece(old, new, name, before, after, () if after else _around(new, _landing(old, new, before[0]), 1))
        for name in {**was, **new.owned}
        for before, after in [(was.get(name, ()), new.owned.get(name, ()))]
        if name != TOP and old.texts(before) != new.texts(after)
    ]
    return sorted([*pieces, *_hunks(old, new)], key=lambda piece: piece.line)


def is_reordered(old: Side, new: Side) -> bool:
    """Whether symbols, or the statements between them, have changed places."""

    def order(side: Side) -> list[str]:
        items = (owner or side.source.line(number).strip() for number, owner in enumerate(side.owners, 1))
        return [item for item in items if item]

    before, after = order(old), order(new)
    symbols = (old.owned.keys() & new.owned.keys()) - {TOP}
    counts = Counter(before), Counter(after)
    once = {item for item in counts[0].keys() - symbols if counts[0][item] == counts[1][item] == 1}
    tops = [[item for item in each if item in once] for each in (before, after)]
    common = symbols | (once if tops[0] == tops[1] else set())
    first, second = (list(dict.fromkeys(item for item in each if item in common)) for each in (before, after))
    return first != second


def _hunks(old: Side, new: Side) -> Iterator[Piece]:
    """Empty lines between symbols come and go with them, so in code only the others are lined up."""
    before, after = (_outside(side) for side in (old, new))
    for same, a, b in align(old.texts(before), new.texts(after)):
        if same:
            continue
        lines = after[b.start : b.stop]
        if lines:
            near = [n for n in (*_around(new, lines[0]), *_around(new, lines[-1] + 1)) if n not in lines]
        else:
            near = list(_around(new, _landing(old, new, before[a.start])))
        shown = [n for n in sorted(set(near)) if not lines or not lines[0] < n < lines[-1]]
        yield Piece(old, new, TOP, tuple(before[a.start : a.stop]), tuple(lines), tuple(shown))


def _outside(side: Side) -> Sequence[int]:
    return [number for number in side.owned.get(TOP, ()) if side.tokens([number])]


def _landing(old: Side, new: Side, line: int) -> int:
    """The line, after the change, that stands where an old one stood."""
    blocks = _aligned(old, new)
    same, a, b = blocks[bisect_left(blocks, line, key=lambda block: block.old.stop)]
    return b.start + (line - a.start if same else 1)


@lru_cache(1)
def _aligned(old: Side, new: Side) -> list[Block]:
    return align(old.texts(range(1, len(old.owners) + 1)), new.texts(range(1, len(new.owners) + 1)))


def _around(side: Side, line: int, reach: int = _HUNK_CONTEXT) -> tuple[int, ...]:
    return tuple(range(max(line - reach, 1), min(line + reach, len(side.owners) + 1)))
