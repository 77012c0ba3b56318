"""Errors where the person types slash commands, which stand in for the flags that a remedy names."""

from collections.abc import Mapping

from rich.text import Text

from pilotage.records.errors import ConflictError, PilotageError
from pilotage.records.remedies import Action, Remedy
from pilotage.ui import text
from pilotage.ui.text import plain

Wording = Mapping[Action, str]
AT_THE_PROMPT: Wording = {
    "name_model": "/model NAME names another model.",
    "raise_budget": "Raise it with /budget USD, then /resume.",
    "raise_daily_budget": "Raise it with /budget daily USD, then /resume.",
    "redo": "/redo puts it back.",
    "resume": "/resume goes on.",
    "retry": "/retry goes back into it, and /retry --edit lets you mend its plan first.",
    "settle": "/leftovers puts them to you.",
    "undo": "Bring it back and /resume, or drop it with /undo or /retry STEP.",
    "undo_unsure": "/undo --unsure takes those changes back too.",
}
IN_AN_EDITOR: Wording = {
    **{action: words for action, words in AT_THE_PROMPT.items() if action not in ("name_model", "settle")},
    "retry": "/retry goes back into it.",
}
_WHY = {"lines": "changed since", "in_use": "open in another program", "lost": "its earlier contents are lost"}


def worded(problem: str, remedy: Remedy | None, wording: Wording) -> str:
    if not remedy:
        return problem
    gap = " " if problem.endswith(".") and "\n" not in problem else "\n"
    return f"{problem.rstrip()}{gap}{wording.get(remedy.action, remedy.in_flags)}".rstrip()


def explained(error: Exception, wording: Wording) -> str:
    return worded(error.problem, error.remedy, wording) if isinstance(error, PilotageError) else str(error)


def lines(error: Exception, wording: Wording) -> list[Text]:
    """A conflict shows the lines that clash."""
    clashes = []
    for conflict in error.conflicts if isinstance(error, ConflictError) else ():
        clashes.append(plain(f"{conflict.path}: {_WHY[conflict.why]}", "bold"))
        clashes += [text.diff(conflict.diff)] if conflict.diff else []
    return [*clashes, plain(explained(error, wording), "yellow")]
