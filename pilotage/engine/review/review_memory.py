"""What a repository's reviews remember, all by content: accepted parts, findings, and discarded ones."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pilotage.engine.session import Log, Tree
from pilotage.records import codec
from pilotage.records.codec import digest
from pilotage.records.reviews import Finding, Unit
from pilotage.reviewer.opinions import as_text
from pilotage.reviewer.units import Memory

_SAME_CLAIM = 0.3
_MOST_DISMISSED = 20


def accepted(tree: Tree) -> Memory:
    return lambda part: tree.facts.get("accepted", part)


def accept(tree: Tree, units: Iterable[Unit]) -> None:
    with tree.facts.transaction():
        for unit in units:
            for part in unit.parts:
                tree.facts.remember("accepted", part, value=unit.callees)


def findings(log: Log, tree: Tree, unit: Unit, basis: str) -> tuple[Finding, ...] | None:
    """Those of a unit that the model has seen before just so, at the lines where they stand now."""
    if (kept := tree.facts.get("findings", _key(log, unit, basis))) is None:
        return None
    places = _places(unit)
    return tuple(replace(codec.load(Finding, data), line=places[at][1], unit=unit.id) for at, data in kept)


def keep_findings(log: Log, tree: Tree, units: Iterable[Unit], basis: str, found: Sequence[Finding]) -> None:
    with tree.facts.transaction():
        for unit in units:
            places = _places(unit)
            own = [(places.index((each.path, each.line)), codec.dump(each)) for each in found if each.unit == unit.id]
            tree.facts.remember("findings", _key(log, unit, basis), value=own)


def note_discarded(tree: Tree, finding: Finding) -> None:
    """Remember that a finding is discarded, or that it no longer is."""
    entry = [finding.quote.strip(), finding.claim]
    kept = [each for each in _discarded(tree, finding.path) if each != entry]
    if finding.status == "discarded":
        kept.append(entry)
    tree.facts.remember("discarded", finding.path, value=kept)


def dismissed(tree: Tree, paths: Iterable[str]) -> str:
    claims = [f"- {path}: {claim}" for path in sorted(paths) for _, claim in _discarded(tree, path)]
    return "\n".join(claims[-_MOST_DISMISSED:])


def undiscarded(tree: Tree, found: Iterable[Finding]) -> list[Finding]:
    """A finding is one that was discarded if it says the same, or much the same of the same line."""
    return [
        each
        for each in found
        if not any(
            claim == each.claim or (quote == each.quote.strip() and _likeness(claim, each.claim) >= _SAME_CLAIM)
            for quote, claim in _discarded(tree, each.path)
        )
    ]


def _discarded(tree: Tree, path: str) -> list[list[str]]:
    return tree.facts.get("discarded", path) or []


def _likeness(one: str, other: str) -> float:
    first, second = (set(re.findall(r"\w{4,}", text.lower())) for text in (one, other))
    return len(first & second) / max(min(len(first), len(second)), 1)


def _key(log: Log, unit: Unit, basis: str) -> str:
    unnumbered = re.sub(r"^([-+ ])\d+\|", r"\1|", as_text(replace(unit, returned="")), flags=re.MULTILINE)
    model = log.state.models and log.state.models.models["reviewer"]
    return digest(unit.parts, unnumbered, sorted(unit.callees.items()), basis, log.state.task, model)


def _places(unit: Unit) -> list[tuple[str, int]]:
    return [(each.path, line) for each in (*unit.changes, *unit.callers) for line in each.lines]
