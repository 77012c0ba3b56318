"""The part of the fold that follows leftovers. It sees the state from before an event's change is counted."""

from dataclasses import replace

from pilotage.engine.core.leftover_state import MOST_TRIES, Leftovers
from pilotage.engine.core.state import Pending, State, Step
from pilotage.records import events as e
from pilotage.records.leftovers import (
    BatchAnswered,
    BatchBegan,
    LeftoversChecked,
    LeftoversDecided,
    LeftoversListed,
    RunReopened,
)


def leftovers(state: State, event: e.Event) -> State:
    known = _known(state, event)
    if isinstance(event, RunReopened):
        state = replace(state, ended=None)
    return state if known is state.leftovers else replace(state, leftovers=known)


def _known(state: State, event: e.Event) -> Leftovers:
    known, pending, place = state.leftovers, state.step.pending, len(state.changes)
    match event:
        case e.Refactored(numbers=numbers):
            return replace(known, count=max([known.count, *numbers]))
        case LeftoversListed(sites):
            return replace(known, sites=sites)
        case LeftoversDecided(taken, left, accepted):
            stay = {number: why for number, why in known.left.items() if number not in taken}
            return replace(
                known,
                taken=known.taken.union(taken).difference(left),
                left=stay | dict.fromkeys(left, "the user leaves it"),
                accepted=known.accepted.union(accepted),
            )
        case BatchBegan(sites, "person"):
            return replace(known, taken=known.taken - {site.number for site in sites})
        case BatchBegan(sites, "coder"):
            tries = {site.number: known.tries.get(site.number, 0) + 1 for site in sites}
            return replace(known, tries={**known.tries, **tries}, batches=known.batches + 1)
        case BatchAnswered(change=(), left=left):
            return replace(known, left={**{each.number: f"the Coder: {each.why}" for each in left}, **known.left})
        case e.ChangeApplied(change) if change:
            return _after_write(known, pending, place)
        case e.ChecksWrote(change) if change:
            return replace(known, mechanical={**known.mechanical, place: frozenset()})
        case e.GateAnswered(by="person") if pending.batch and (event.rejected or not event.approved):
            refused = {site.number: MOST_TRIES for site in pending.batch.sites}
            return replace(known, tries={**known.tries, **refused}) if state.step.is_in_batch else known
        case e.RunStopped() | RunReopened():
            return replace(known, batches=0)
        case e.RunResumed(options) if options.get("finish"):
            return replace(known, tries={})
    return known


def _after_write(known: Leftovers, pending: Pending, place: int) -> Leftovers:
    if refactored := pending.refactored:
        written = {place: refactored} if refactored.numbers or refactored.report.unread else {}
        return replace(known, written={**known.written, **written}, mechanical={**known.mechanical, place: frozenset()})
    if pending.batch and pending.batch.by == "person":
        mended = frozenset(site.number for site in pending.batch.sites)
        return replace(known, mechanical={**known.mechanical, place: mended})
    if pending.batch_answer:  # what the Coder leaves counts only once its edits are accepted
        left = {each.number: f"the Coder: {each.why}" for each in pending.batch_answer.left}
        return replace(known, left={**left, **known.left})
    return known


def step(step: Step, event: e.Event) -> Step:
    match event:
        case BatchBegan():
            return replace(step.unchecked(), pending=Pending(batch=event))
        case BatchAnswered() if step.pending.batch:
            batches = (*step.batches, (step.pending.batch, event))
            return replace(step, pending=replace(step.pending, batch_answer=event), batches=batches)
        case LeftoversChecked():
            return replace(step, leftovers_checked=True)
        case LeftoversDecided() | e.ChecksEnded() | e.RunStopped() | e.RunResumed() | e.EvidenceLapsed():
            return replace(step, leftovers_checked=False)
        case RunReopened():
            return replace(
                step.unchecked(), ended=None, pending=Pending(applied=()), leftovers_checked=False, batches=()
            )
    return step
