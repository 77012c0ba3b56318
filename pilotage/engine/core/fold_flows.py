"""The part of the fold that follows workflows and reviews."""

from dataclasses import replace

from pilotage.engine.core.review_state import Review
from pilotage.engine.core.state import State
from pilotage.records import events as e
from pilotage.records.flows import END, StageBegan, StageEnded
from pilotage.records.reviews import FindingsChanged, ReviewReady, UnitsAccepted, UnitsFound


def flows(state: State, event: e.Event) -> State:
    stages, flow = state.stages, state.start.flow
    match event:
        case StageBegan(_, kind, text):
            first = state.step.number
            return replace(
                state,
                stages=replace(stages, open=event, reworded="", first_step=first, first_change=len(state.changes)),
                review=None if kind == "review" else state.review,
                task=text,
                briefing=None,
                reports=(),
                counted_from=first - 1,
            )
        case StageEnded(label, following) if flow:
            goes_back = following != END and flow.labels.index(following) <= flow.labels.index(label)
            stages = replace(stages, open=None, ended={**stages.ended, label: event}, last=event)
            return replace(state, stages=stages, laps=state.laps + 1 if goes_back else state.laps)
        case e.SectionSet(_, "Task", text) if flow and not stages.open:
            return replace(state, stages=replace(stages, reworded=text))
    return state


def reviews(state: State, event: e.Event) -> State:
    match event, state.review:
        case UnitsFound() as found, _:
            return replace(state, review=Review(found))
        case ReviewReady() as ready, Review() as review:
            return replace(state, review=replace(review, ready=ready, findings=ready.findings))
        case FindingsChanged(findings), Review() as review:
            return replace(state, review=replace(review, findings=findings))
        case UnitsAccepted(units, undone), Review() as review:
            accepted = review.accepted.difference(units) if undone else review.accepted.union(units)
            return replace(state, review=replace(review, accepted=accepted))
    return state
