"""Units as the reviewer is shown them: their changes, and as much of the code around them as is worth its tokens."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pilotage.llm.tokens import estimate
from pilotage.records.reviews import Excerpt, Unit

BATCH_TOKENS = 12_000
# Callers and callees may add this share of the changes' size, and always this many tokens.
_CONTEXT_SHARE, _LEAST_CONTEXT = 0.4, 400
_CALLERS_UNASKED = 2
# A changed row that may alter what callers pass or get.
_INTERFACE = re.compile(r"^[-+]\d*\|.*\b(def|fn|func|function|class|return|yield|raise|throw)\b", re.MULTILINE)


def is_worth_asking(unit: Unit) -> bool:
    return bool(unit.callers or (unit.changes and unit.kind not in ("rename", "formatting")))


def as_text(units: Sequence[Unit]) -> str:
    """A caller that is not shown is named, so that it can be looked up."""
    left, parts = _context(units), []
    for unit in units:
        lines = [_changes(unit)]
        caller = "Still uses the old name" if unit.kind == "rename" else "Caller"
        for role, each in (*((caller, each) for each in unit.callers), *(("Uses", each) for each in unit.uses)):
            if each in left:
                lines += [f"{role}: {each.path} {each.name}".strip(), each.text]
                left.remove(each)
        named = [f"{each.path}:{each.line}" for each in unit.callers if each.text not in lines]
        named += [f"{unit.more_callers} more"] if unit.more_callers else []
        parts.append("\n".join([*lines, f"Other callers: {', '.join(named)}"] if named else lines))
    return "\n\n".join(parts)


def batches(units: Sequence[Unit], room: int) -> list[list[Unit]]:
    found: list[list[Unit]] = []
    used, most = 0, min(BATCH_TOKENS, room // 2)
    for unit in (part for whole in units for part in _parts(whole, most)):
        size = estimate(_changes(unit))
        if not found or used + size > most:
            found, used = [*found, []], 0
        found[-1].append(unit)
        used += size
    return found


def _changes(unit: Unit) -> str:
    parts = [f"## {unit.id} {unit.title}", unit.returned]
    for each in unit.changes if unit.kind != "rename" else ():
        parts += [f"In {each.path}:" if unit.kind == "move" else "", each.text]
    return "\n".join(filter(None, parts))


def _context(units: Sequence[Unit]) -> set[Excerpt]:
    """The most telling first, and one for each unit before a second."""
    room = max(_LEAST_CONTEXT, _CONTEXT_SHARE * sum(estimate(_changes(unit)) for unit in units))
    chosen: set[Excerpt] = set()
    for _, each in sorted((each for unit in units for each in _ranked(unit)), key=lambda each: each[0]):
        if each not in chosen and (size := estimate(each.text) + 15) <= room:
            chosen.add(each)
            room -= size
    return chosen


def _ranked(unit: Unit) -> Iterator[tuple[int, Excerpt]]:
    """With a rank each; the lower, the sooner."""
    is_gone = unit.kind in ("removed", "rename")
    if is_gone or any(_INTERFACE.search(each.text) for each in unit.changes):
        yield from enumerate(unit.callers)
    else:
        yield from enumerate(unit.callers[:_CALLERS_UNASKED], 2)
    yield from enumerate(unit.uses)


def _parts(unit: Unit, most: int) -> list[Unit]:
    """A unit that no batch can hold, as several with its id. A long row goes on under the same number."""
    if estimate(_changes(unit)) <= most:
        return [unit]
    excerpts: list[Excerpt] = []
    used = width = max(most // 2, 100)
    for excerpt in unit.changes:
        for head, _, text in (row.partition("|") for row in excerpt.text.split("\n")):
            for row in (f"{head}|{text[at : at + width]}" for at in range(0, len(text) + 1, width)):
                if (used := used + estimate(row) + 1) > most or not excerpts or excerpts[-1].path != excerpt.path:
                    excerpts, used = [*excerpts, replace(excerpt, text="")], estimate(row)
                excerpts[-1] = replace(excerpts[-1], text=f"{excerpts[-1].text}{row}\n")
    return [replace(unit, title=f"{unit.title} (in part)", changes=(each,)) for each in excerpts]
