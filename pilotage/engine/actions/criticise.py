"""Putting the open gate to the auto-critic."""

from pilotage.critic import auto_critic
from pilotage.engine.core import recap
from pilotage.engine.session import Log, Models
from pilotage.records.events import GateReferred


def criticise(log: Log, models: Models) -> None:
    state, gate = log.state, log.state.gate
    assert gate
    if log.settings.mode != "critic":
        log.emit_from(lambda latest: (GateReferred(gate.gate, gate.warning),) if latest.gate == gate else ())
        return
    sections = {
        "Task": state.task,
        "Notes": log.state.all_notes,
        "Steps so far": recap.lines(state.task_steps),
        "Goal of this step": state.step.intents.get("goal", ""),
    }
    opinion = auto_critic.review(gate, sections, models.ask("critic"))
    # A person may have answered meanwhile, and the first answer wins.
    log.emit_from(lambda latest: (opinion,) if latest.gate == gate else ())
