"""The reviews of a run, read back from its events."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from pilotage.engine.core.fold import apply, branch_to, fold
from pilotage.engine.core.review_state import Review
from pilotage.records import events as e
from pilotage.records.flows import StageBegan
from pilotage.records.prompts import Prompt
from pilotage.records.reviews import FindingsChanged, ReviewReady, UnitsAccepted, UnitsFound


@dataclass(frozen=True)
class Reviewed:
    """A review, with what it was asked and what the person said to it."""

    review: Review
    prompt: str
    answer: e.GateAnswered | None = None


def reviews_of(events: list[e.Stored], prompt_of: Callable[[e.ModelCalled], Prompt]) -> list[Reviewed]:
    """Those on the newest branch, oldest first."""
    first, *branch = branch_to(events)
    state, prompt, last, gate = fold([first]), "", "", ""
    found: list[Reviewed] = []
    for stored in branch:
        if isinstance(stored.event, UnitsFound | ReviewReady | FindingsChanged | UnitsAccepted):
            state = apply(state, stored)
        match stored.event:
            case StageBegan(text=text):
                prompt = text
            case e.ModelCalled(role="reviewer") as call if state.start.review and not found:
                # A prompt after a lookup repeats the one before it.
                text = prompt_of(call).user
                prompt = prompt.removesuffix(last) + text if text.startswith(last) else f"{prompt}\n\n{text}"
                last = text
            case ReviewReady() if state.review:
                found.append(Reviewed(state.review, prompt))
            case FindingsChanged() | UnitsAccepted() if state.review and found:
                found[-1] = replace(found[-1], review=state.review)
            case e.GateOpened(kind="review", gate=opened):
                gate = opened
            case e.GateAnswered() as answer if answer.gate == gate and found:
                found[-1] = replace(found[-1], answer=answer)
    return found
