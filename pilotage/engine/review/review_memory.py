"""What a repository's reviews remember, all by content: accepted parts, findings, and discarded ones."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pilotage.engine.run import Run
from pilotage.records import codec
from pilotage.records.reviews import Finding, Unit
from pilotage.reviewer.opinions import as_text
from pilotage.reviewer.pieces import digest
from pilotage.reviewer.units import Memory

_SAME_CLAIM = 0.3
_MOST_DISMISSED = 20


def accepted(run: Run) -> Memory:
    return lambda part: run.services.database.fact(run.root, "accepted", part)


def accept(run: Run, units: Iterable[Unit]) -> None:
    with run.services.database.transaction():
        for unit in units:
            for part in unit.parts:
                run.services.database.remember(run.root, "accepted", part, value=unit.callees)


def findings(run: Run, unit: Unit, basis: str) -> tuple[Finding, ...] | None:
    """Those of a unit that the model has seen before just so, at the lines where they stand now."""
    if (kept := run.services.database.fact(run.root, "findings", _key(run, unit, basis))) is None:
        return None
    places = _places(unit)
    return tuple(replace(codec.load(Finding, data), line=places[at][1], unit=unit.id) for at, data in kept)


def keep_findings(run: Run, units: Iterable[Unit], basis: str, found: Sequence[Finding]) -> None:
    with run.services.database.transaction():
        for unit in units:
            places = _places(unit)
            own = [(places.index((each.path, each.line)), codec.dump(each)) for each in found if each.unit == unit.id]
            run.services.database.remember(run.root, "findings", _key(run, unit, basis), value=own)


def note_discarded(run: Run, finding: Finding) -> None:
    """Remember that a finding is discarded, or that it no longer is."""
    entry = [finding.quote.strip(), finding.claim]
    kept = [each for each in _discarded(run, finding.path) if each != entry] + [entry] * (finding.status == "discarded")
    run.services.database.remember(run.root, "discarded", finding.path, value=kept)


def dismissed(run: Run, paths: Iterable[str]) -> str:
    claims = [f"- {path}: {claim}" for path in sorted(paths) for _, claim in _discarded(run, path)]
    return "\n".join(claims[-_MOST_DISMISSED:])


def undiscarded(run: Run, found: Iterable[Finding]) -> list[Finding]:
    """A finding is one that was discarded if it says the same, or much the same of the same line."""
    return [
        each
        for each in found
        if not any(
            claim == each.claim or (quote == each.quote.strip() and _likeness(claim, each.claim) >= _SAME_CLAIM)
            for quote, claim in _discarded(run, each.path)
        )
    ]


def _discarded(run: Run, path: str) -> list[list[str]]:
    return run.services.database.fact(run.root, "discarded", path) or []


def _likeness(one: str, other: str) -> float:
    first, second = (set(re.findall(r"\w{4,}", text.lower())) for text in (one, other))
    return len(first & second) / max(min(len(first), len(second)), 1)


def _key(run: Run, unit: Unit, basis: str) -> str:
    unnumbered = re.sub(r"^([-+ ])\d+\|", r"\1|", as_text(replace(unit, returned="")), flags=re.MULTILINE)
    model = run.state.models and run.state.models.models["reviewer"]
    return digest(unit.parts, unnumbered, sorted(unit.callees.items()), basis, run.state.task, model)


def _places(unit: Unit) -> list[tuple[str, int]]:
    return [(each.path, line) for each in (*unit.changes, *unit.callers) for line in each.lines]
