"""Errors where the person types slash commands, which stand in for the flags that a remedy names."""

from collections.abc import Mapping

from rich.text import Text

from pilotage.records.errors import ConflictError, PilotageError
from pilotage.records.remedies import Action, Remedy
from pilotage.ui import text
from pilotage.ui.text import plain

Wording = Mapping[Action, str]
AT_THE_PROMPT: Wording = {
    "answer": "/resume asks you again.",
    "commit": "Then use /commit.",
    "name_model": "/model NAME names another model.",
    "raise_budget": "Raise it with /budget USD, then /resume.",
    "raise_daily_budget": "Raise it with /budget daily USD, then /resume.",
    "redo": "/redo puts it back.",
    "resume": "/resume goes on.",
    "retry": "/retry goes back and tries again.",
    "settle": "/leftovers puts them to you.",
    "show": "/diff shows what stands.",
    "skip_conflicts": "Or add --skip-conflicts to the command, which leaves those files as they are.",
    "undo": "/undo takes it back.",
    "undo_unsure": "/undo --unsure takes them back too.",
}
_WHY = {"lines": "changed since", "in_use": "open in another program", "lost": "its earlier contents are lost"}


def worded(problem: str, remedy: Remedy | None, wording: Wording) -> str:
    return f"{problem} {wording.get(remedy.action, remedy.in_flags)}" if remedy else problem


def lines(error: Exception, wording: Wording) -> list[Text]:
    """A conflict shows the lines that clash."""
    if not isinstance(error, PilotageError):
        return [plain(str(error), "yellow")]
    clashes = []
    for conflict in error.conflicts if isinstance(error, ConflictError) else ():
        clashes.append(plain(f"{conflict.path}: {_WHY[conflict.why]}", "bold"))
        clashes += [text.diff(conflict.diff)] if conflict.diff else []
    return [*clashes, plain(worded(error.problem, error.remedy, wording), "yellow")]
