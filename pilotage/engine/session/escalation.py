"""When a run goes up to `escalate_model` or `escalate_effort`. It follows from the state, so a resumed run stays up."""

from pilotage.engine.core.state import State, Step
from pilotage.records.prompts import Role

ROLES: tuple[Role, ...] = ("planner", "coder")
# One plan that fails is most often a misspelt name, which the next plan mends.
_FAILED_PLANS = 2


def reason(state: State) -> str:
    """Why the run has gone up, or nothing. A person's no and an open TODO are no failure of the model."""
    failed = 0
    for step in state.steps:
        result = step.ended.result if step.ended else None
        failed = failed + 1 if result == "failed" else 0
        if failed == _FAILED_PLANS:
            return f"Steps {step.number - 1} and {step.number} failed"
        if result == "unfinished" and _is_contradicted(step):
            return f"Step {step.number} did not hold up"
    return ""


def _is_contradicted(step: Step) -> bool:
    evidence, opinion = step.evidence, step.opinion
    if evidence and (evidence.failing or (evidence.lost and not (opinion and opinion.loss_was_asked))):
        return True
    return bool(opinion and not (opinion.solved and opinion.acceptable))
