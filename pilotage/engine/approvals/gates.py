"""Gates. A pause is a stored question with no answer yet, so the process may exit and another go on.

An action that needs an answer opens a gate and gives up. It is performed again once there is one, and then finds it.
"""

from dataclasses import asdict

from pilotage.engine.approvals.kinds import AnyGate, ChangeGate, kind_of
from pilotage.engine.session import Log
from pilotage.records.events import GateAnswered, GateOpened


class Paused(Exception):
    """A gate was opened."""


class Rejected(Exception):
    """A gate was answered with no. The message is for the Planner."""


def answer_to(log: Log, kind: type[AnyGate], key: str) -> GateAnswered | None:
    wanted = kind.kind, log.mask(key)
    # Masked again, since more secrets may be known by now.
    answers = log.step.pending.answers
    return next((answer for gate, answer in answers if (gate.kind, log.mask(gate.key)) == wanted), None)


def honour_rejection(log: Log) -> None:
    """A no ends the step, even if the tree or the mode has changed since. So does a yes to only part of a change."""
    pending = log.step.pending
    for gate, answer in pending.answers:
        who, note = "The user" if answer.by == "person" else "The critic", _note(log, answer)
        if not answer.approved and (refusal := kind_of(gate).refusal):
            raise Rejected(f"{who} {refusal}{note}")
    last = next((answer for gate, answer in reversed(pending.answers) if gate.kind == ChangeGate.kind), None)
    if last and last.rejected and pending.applied is not None:
        note = _note(log, last)
        raise Rejected(f"The user took only part of the change{note}\nThese hunks were not written:\n{last.rejected}")


def _note(log: Log, answer: GateAnswered) -> str:
    """The Planner reads a person's note among their words, where they can still edit or withdraw it."""
    is_a_word = answer.by == "person" and log.state.has_planner and not log.state.start.flow
    return f": {answer.note}" if answer.note and not is_a_word else "."


def require(log: Log, gate: AnyGate) -> GateAnswered:
    """The answer, if there is one yet. Otherwise the gate is opened, and Paused is raised."""
    if answer := answer_to(log, type(gate), gate.key):
        return answer
    fields = asdict(gate)
    by_critic = not fields.pop("for_person") and gate.critic_may_answer and log.settings.mode == "critic"
    name = f"g{log.state.gates_opened + 1}"
    log.emit(GateOpened(name, gate.kind, reviewer="critic" if by_critic else "person", **fields))
    raise Paused
