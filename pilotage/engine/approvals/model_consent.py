"""Asking before a local model is downloaded, or loaded from a file that the repository chose."""

from pilotage.engine.approvals import gates
from pilotage.engine.approvals.kinds import QuestionGate
from pilotage.engine.core.hearing import ABOUT_A_MODEL
from pilotage.engine.session import Log
from pilotage.records.errors import UsageError
from pilotage.records.events import GateAnswered, GateOpened, RunStopped
from pilotage.records.remedies import Remedy


def require(log: Log, subject: str, question: str) -> None:
    """A yes holds for the whole run. A no stops it, and resuming asks again."""
    asked, consent, shown = set[str](), None, log.mask(question)
    for stored in log.events():
        match stored.event:
            case GateOpened(gate, "question", _, content) if content == shown:
                asked.add(gate)
            case GateAnswered(gate, approved, text=text) if gate in asked:
                consent = approved and text == "yes"
            case RunStopped() if not consent:
                consent = None
    if consent is None and not log.state.ended and log.state.status != "waiting":
        key = f"{ABOUT_A_MODEL} {len(asked)} {subject}"
        gates.require(log, QuestionGate(key, question, choices=("yes", "no"), only_choices=True))
    if not consent:
        remedy = Remedy("name_model", "Name another with --model, or resume to be asked again.")
        raise UsageError(f"The model {subject} was not approved.", remedy)
