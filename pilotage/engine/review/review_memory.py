"""What a repository's reviews remember of units, all by content; and all of that memory as one record."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pilotage.engine.review import ledger
from pilotage.engine.session.facts import Facts
from pilotage.records import codec
from pilotage.records.ledger import Memory
from pilotage.records.reviews import Group, Unit
from pilotage.reviewer import units as cutting

_MOST_SHOWN = 50


def accepted(facts: Facts) -> cutting.Memory:
    return lambda part: facts.get("accepted", part)


def accept(facts: Facts, units: Iterable[Unit], undo: bool = False) -> None:
    with facts.transaction():
        for unit in units:
            for part in unit.parts:
                facts.remember("accepted", part, value=None if undo else unit.callees)


def marked(facts: Facts, unit: Unit) -> Unit:
    earlier = facts.get("shown", unit.origin)
    is_seen = earlier and set(unit.parts) <= set(earlier) and not unit.returned
    return replace(unit, mark="seen" if is_seen else "changed" if earlier or unit.returned else "new")


def note_shown(facts: Facts, units: Iterable[Unit]) -> None:
    with facts.transaction():
        for unit in units:
            earlier = [part for part in facts.get("shown", unit.origin) or () if part not in unit.parts]
            facts.remember("shown", unit.origin, value=[*earlier[-_MOST_SHOWN:], *unit.parts])


def was_asked(facts: Facts, unit: Unit, basis: str) -> bool:
    """Whether the model has seen a unit just so. `basis` stands for the model, the criteria and the task."""
    return facts.get("findings", _key(unit, basis)) is not None


def note_asked(facts: Facts, units: Iterable[Unit], basis: str, undo: bool = False) -> None:
    with facts.transaction():
        for unit in units:
            facts.remember("findings", _key(unit, basis), value=None if undo else [])


def purposes(facts: Facts, units: Sequence[Unit]) -> list[Group]:
    """The groups that a model once put these units in, in its order."""
    found: dict[tuple[str, ...], list[str]] = {}
    for unit in units:
        if purpose := facts.get("purpose", unit.origin):
            found.setdefault(tuple(purpose), []).append(unit.id)
    return [Group(title, what, why, tuple(ids), risk) for (_, title, what, why, risk), ids in sorted(found.items())]


def note_purposes(facts: Facts, groups: Iterable[Group], units: Sequence[Unit]) -> None:
    origins = {unit.id: unit.origin for unit in units}
    with facts.transaction():
        for at, group in enumerate(groups):
            for name in group.units:
                value = [f"{at:05}", group.title, group.what, group.why, group.risk]
                facts.remember("purpose", origins[name], value=value)


def export(facts: Facts) -> Memory:
    ledger.adopt_older_memory(facts)
    findings = tuple(ledger.entries(facts))
    accepted_parts, shown, purposes_by_origin, asked = (
        {key: value for (key,), value in facts.all(topic).items() if value is not None}
        for topic in ("accepted", "shown", "purpose", "findings")
    )
    return Memory(findings, accepted_parts, shown, purposes_by_origin, tuple(asked))


def restore(facts: Facts, memory: Memory) -> None:
    """Add memory from elsewhere. What the person has said of a finding here stays. Probes are code, and stay out."""
    ledger.adopt_older_memory(facts)
    with facts.transaction():
        own = {entry.finding.key: entry for entry in ledger.entries(facts)}
        for entry in memory.findings:
            if entry.finding.key in own and own[entry.finding.key].finding.status != "open":
                continue
            verification = entry.finding.verification and replace(entry.finding.verification, probe=None)
            foreign = ledger.amended(entry, verification=verification, fix_run="")
            facts.remember("ledger", entry.finding.key, value=codec.dump(foreign))
        for part, callees in memory.accepted.items():
            facts.remember("accepted", part, value=callees)
        for origin, parts in memory.shown.items():
            facts.remember("shown", origin, value=list(dict.fromkeys([*(facts.get("shown", origin) or ()), *parts])))
        for origin, purpose in memory.purposes.items():
            if len(purpose) == 5:
                facts.remember("purpose", origin, value=purpose)
        for key in memory.asked:
            facts.remember("findings", key, value=[])


def _key(unit: Unit, basis: str) -> str:
    excerpts = (*unit.changes, *unit.callers)
    texts = [(each.path, re.sub(r"^([-+ ])\d+\|", r"\1|", each.text, flags=re.MULTILINE)) for each in excerpts]
    return codec.digest(unit.parts, texts, sorted(unit.callees.items()), basis)
