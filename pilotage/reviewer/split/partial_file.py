"""A file with only some of its changes made: each stretch of its lines comes or goes with a unit."""

import heapq
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import NamedTuple

from pilotage.reviewer.sides import Side
from pilotage.tools.text.align import align
from pilotage.tools.text.source import Source


@dataclass(frozen=True)
class Switch:
    """When an edit is made: once the first of its `units` is taken, or with `needs_all` the last."""

    units: frozenset[str]
    needs_all: bool = False

    def is_on(self, taken: Set[str]) -> bool:
        return self.units <= taken if self.needs_all else not self.units.isdisjoint(taken)


class Mark(NamedTuple):
    """What a changed line belongs to. Its `edit` has the same name on both sides."""

    edit: Hashable
    switch: Switch


class _Stretch(NamedTuple):
    key: Hashable
    text: str
    switch: Switch | None

    @property
    def place(self) -> tuple[int, str]:
        """Where a removed stretch meets an added one, the deeper comes first: it ends what stands above them."""
        first = self.text.lstrip("\r\n")
        return len(first.lstrip()) - len(first), first


class _Choice(NamedTuple):
    old: str
    new: str
    switch: Switch


class PartialFile:
    """`removed` and `added` mark lines by their numbers. What differs and has no mark goes with the `rest`."""

    def __init__(self, old: Side, new: Side, removed: Mapping[int, Mark], added: Mapping[int, Mark], rest: Switch):
        self._bom = new.source.bom or old.source.bom
        self._ending = "\r\n" if b"\r\n" in old.source.data + new.source.data else "\n"
        self._choices = list(_choices(_stretches(old, removed), _stretches(new, added), rest))

    def data(self, taken: Set[str]) -> bytes:
        texts, gap = list[str](), ""
        for choice in self._choices:
            text = choice.new if choice.switch.is_on(taken) else choice.old
            if not text:
                gap = gap or _gap_above(choice.old + choice.new)
                continue
            # In a run of new lines, such as imports, the first that is there takes the empty lines above the run.
            is_in_run = not ((choice.old and choice.new) or _gap_above(text))
            texts.append(gap + text if is_in_run and texts else text)
            gap = ""
        ended = [text if text.endswith("\n") else text + self._ending for text in texts[:-1]]
        return Source((*ended, *texts[-1:]), self._bom).data


def _gap_above(text: str) -> str:
    return text[: len(text) - len(text.lstrip("\r\n"))]


def _stretches(side: Side, marks: Mapping[int, Mark]) -> list[_Stretch]:
    """The lines of one edit are a stretch, and so is each other line. Empty lines go with what follows them."""
    found: list[_Stretch] = []
    empty = ""
    for number, (line, owner) in enumerate(zip(side.source.lines, side.owners, strict=True), 1):
        mark = marks.get(number)
        if not line.strip() and (side.grammar or not mark):
            empty += line
            continue
        if mark and found and found[-1].key == mark.edit:
            found[-1] = found[-1]._replace(text=found[-1].text + empty + line)
        elif mark:
            found.append(_Stretch(mark.edit, empty + line, mark.switch))
        else:
            found.append(_Stretch((owner, line.strip()), empty + line, None))
        empty = ""
    return [*found, _Stretch(None, empty, None)]


def _choices(old: list[_Stretch], new: list[_Stretch], rest: Switch) -> Iterator[_Choice]:
    latest = rest
    for same, a, b in align([each.key for each in old], [each.key for each in new]):
        before, after = old[a.start : a.stop], new[b.start : b.stop]
        if same:
            for was, now in zip(before, after, strict=True):
                # The empty lines above an unchanged line come and go with the edit above them.
                yield _Choice(was.text, now.text, now.switch or latest)
                latest = now.switch or rest
            continue
        for stretch, is_new in _interleaved(before, after):
            latest = stretch.switch or rest
            yield _Choice("", stretch.text, latest) if is_new else _Choice(stretch.text, "", latest)


def _interleaved(removed: list[_Stretch], added: list[_Stretch]) -> Iterable[tuple[_Stretch, bool]]:
    sides = [(each, False) for each in removed], [(each, True) for each in added]
    return heapq.merge(*sides, key=lambda pair: pair[0].place)
