"""Gates. A pause is a stored question with no answer yet, so the process may exit and another go on.

An action that needs an answer opens a gate and gives up. It is performed again once there is one, and then finds it.
"""

from typing import Any

from pilotage.engine.run import Run
from pilotage.records.events import GateAnswered, GateKind, GateOpened

_REFUSALS = {
    "question": "declined to answer",
    "interrupted": "chose not to repeat the interrupted call",
    "change": "rejected the change, so it was not written",
    "tool": "rejected the call",
    "review": "stopped the workflow",
    "contest": "does not agree to set that failure aside",
}


class Paused(Exception):
    """A gate was opened."""


class Rejected(Exception):
    """A gate was answered with no. The message is for the Planner."""


def answer_to(run: Run, kind: GateKind, key: str) -> GateAnswered | None:
    wanted = kind, run.mask(key)
    # Masked again, since more secrets may be known by now.
    answers = run.step.pending.answers
    return next((answer for gate, answer in answers if (gate.kind, run.mask(gate.key)) == wanted), None)


def honour_rejection(run: Run) -> None:
    """A no ends the step, even if the tree or the mode has changed since. So does a yes to only part of a change.

    What is declined at two kinds of gate is just not run.
    """
    pending = run.step.pending
    for gate, answer in pending.answers:
        who, note = "The user" if answer.by == "person" else "The critic", f": {answer.note}" if answer.note else "."
        if not answer.approved and gate.kind not in ("checks", "unsandboxed"):
            raise Rejected(f"{who} {_REFUSALS.get(gate.kind, f'rejected the {gate.kind}')}{note}")
    last = next((answer for gate, answer in reversed(pending.answers) if gate.kind == "change"), None)
    if last and last.rejected and pending.applied is not None:
        note = f": {last.note}" if last.note else "."
        raise Rejected(f"The user took only part of the change{note}\nThese hunks were not written:\n{last.rejected}")


def require(run: Run, kind: GateKind, key: str, content: str, for_person: bool = False, **details: Any) -> GateAnswered:
    """The answer, if there is one yet. `details` are further fields of GateOpened."""
    if answer := answer_to(run, kind, key):
        return answer
    by_critic = run.settings.mode == "critic" and kind in ("plan", "change", "command", "tool") and not for_person
    number = run.state.gates_opened + 1
    run.emit(GateOpened(f"g{number}", kind, key, content, "critic" if by_critic else "person", **details))
    raise Paused
