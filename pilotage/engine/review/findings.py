"""What a person does with a review: keep, discard, edit or recreate findings, and accept units."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pilotage.engine.core.review_state import Review
from pilotage.engine.core.state import State
from pilotage.engine.review import review_memory, reviewing
from pilotage.engine.session import Log, Models, Tree
from pilotage.records.commands import Judge
from pilotage.records.errors import UsageError
from pilotage.records.reviews import SEVERITIES, Finding, FindingsChanged, UnitsAccepted
from pilotage.reviewer.opinions import is_worth_asking

MAX_TEXT_CHARS = 5000
_FIELDS = ("severity", "claim", "evidence", "fix")
_BY_TASK = "Set the usual criteria aside. Judge only whether this does what the task asks: all of it, and no more."


def judge(log: Log, tree: Tree, models: Models, command: Judge) -> None:
    review = _review(log.state)
    if max(map(len, [command.hint, *command.fields.values()])) > MAX_TEXT_CHARS:
        raise UsageError(f"That is over {MAX_TEXT_CHARS:,} characters. Shorten it.")
    if command.action == "accept":
        _require(command.ids, [unit.id for unit in review.found.units], "unit")
        units = [unit for unit in review.found.units if unit.id in command.ids or not command.ids]
        review_memory.accept(tree, units)
        log.emit(UnitsAccepted(tuple(unit.id for unit in units)))
        return
    chosen = _chosen(review, command.ids)
    if command.action in ("recreate", "restart"):
        _recreate(log, tree, models, review, chosen, command)
    else:
        fields = _fields(command) if command.action == "edit" else {}
        status: Any = "discarded" if command.action == "discard" else "kept"
        _replace(log, tree, [replace(each, status=status, **fields) for each in chosen], [])


def fixing_task(state: State, ids: Sequence[str]) -> str:
    """The task of a run that mends these findings, or else all that were kept."""
    review = _review(state)
    if not (found := _chosen(review, ids) if ids else [each for each in review.findings if each.status == "kept"]):
        raise UsageError("No finding was kept. Name one by its id, or keep some first.")
    return f"Mend what a review found:\n{reviewing.listed(found)}"


def _review(state: State) -> Review:
    if not (state.review and state.review.ready):
        raise UsageError(f"Run {state.run} holds no finished review. Start one with `pilotage review`.")
    return state.review


def _chosen(review: Review, ids: Sequence[str]) -> list[Finding]:
    _require(ids, [each.id for each in review.findings], "finding")
    return [each for each in review.findings if each.id in ids] if ids else list(review.standing)


def _require(ids: Sequence[str], known: list[str], what: str) -> None:
    if unknown := [each for each in ids if each not in known]:
        raise UsageError(f"There is no {what} {unknown[0]}. This review has: {', '.join(known[:30]) or 'none'}.")


def _fields(command: Judge) -> dict[str, Any]:
    fields = {name: text.strip() for name, text in command.fields.items()}
    if len(command.ids) != 1 or not fields or not fields.keys() <= set(_FIELDS) or fields.get("claim") == "":
        raise UsageError(f"Name one finding, and new texts for some of: {', '.join(_FIELDS)}. It needs a claim.")
    if fields.get("severity", "low") not in SEVERITIES:
        raise UsageError(f"The severity must be one of: {', '.join(SEVERITIES)}.")
    return fields


def _recreate(log: Log, tree: Tree, models: Models, review: Review, chosen: list[Finding], command: Judge) -> None:
    """The model is asked first, so that a failed call loses no finding."""
    sections = {"The user's hint": command.hint}
    units = [unit for unit in review.found.units if is_worth_asking(unit) and unit.id not in review.accepted]
    if command.ids:
        units = [unit for unit in review.found.units if any(each.unit == unit.id for each in chosen)]
        sections["Look again at only these; rewrite or withdraw them"] = reviewing.listed(chosen)
    elif command.action == "restart":
        sections |= {"Criteria": _BY_TASK, "Discarded just now; do not report again": reviewing.listed(chosen)}
    if not units and not log.state.start.flow:
        raise UsageError("No unit is open, so there is nothing to review again.")
    fresh = reviewing.ask_again(log, tree, models, units, sections)
    if command.action == "restart":
        _replace(log, tree, [replace(each, status="discarded") for each in chosen], [])
    _replace(log, tree, [], review_memory.undiscarded(tree, fresh), gone=chosen if command.action == "recreate" else [])


def _replace(log: Log, tree: Tree, changed: list[Finding], added: list[Finding], gone: Sequence[Finding] = ()) -> None:
    def event(state: State) -> tuple[FindingsChanged]:
        before, by_id = _review(state).findings, {each.id: each for each in changed}
        kept = [by_id.get(each.id, each) for each in before if all(each.id != other.id for other in gone)]
        return (FindingsChanged((*kept, *reviewing.numbered(added, before))),)

    log.emit_from(event)
    review = _review(log.state)
    for finding in changed:
        review_memory.note_discarded(tree, finding)
    if log.state.start.review and log.state.models:
        units = filter(is_worth_asking, review.found.units)
        review_memory.keep_findings(log, tree, units, reviewing.criteria_of(log), review.standing)
