"""Editing and withdrawing what a person has said to a run."""

from collections.abc import Callable

from pilotage.engine.commands import steer
from pilotage.engine.commands.retry import check_reply
from pilotage.engine.core.state import State
from pilotage.engine.session import Log, Tree
from pilotage.records import events as e
from pilotage.records.commands import Curate, Reword, Withdraw
from pilotage.records.errors import TypedTextError, UsageError
from pilotage.records.remedies import Remedy
from pilotage.records.words import Word


def withdraw(log: Log, command: Withdraw) -> None:
    log.emit_from(lambda state: (e.WordWithdrawn(_word(state, command.word).id),))


def reword(log: Log, tree: Tree, command: Reword, check_plan: Callable[[str], None]) -> None:
    word, text = _word(log.state, command.word), command.text.strip()
    if not word.can_be_edited:
        raise UsageError(f"{word.text!r} was dropped, and has no text to edit. Withdraw that to bring it back.")
    if not text and word.kind != "override":
        raise TypedTextError("The new text is empty. Write one, or withdraw the old one.")
    events: tuple[e.Event, ...] = (e.WordEdited(word.id, text),)
    match word.kind:
        case "pin":
            events = e.WordWithdrawn(word.id), steer.curated(log, tree, Curate(command.run, "add", text))
        case "task":
            steer.check_task(log.state, text, word.about)
        case "reply" if word.role:
            check_reply(word.role, text, check_plan)
        case "note" | "todo" | "answer" | "edit" | "left_out":
            steer.check_length(text)

    def if_it_still_holds(state: State) -> tuple[e.Event, ...]:
        _word(state, word.id)
        return events

    log.emit_from(if_it_still_holds)


def _word(state: State, number: int) -> Word:
    if word := next((each for each in state.words if each.id == number), None):
        return word
    problem = f"Run {state.run} has no word {number}. It may have been withdrawn or used up."
    raise UsageError(problem, Remedy("show", f"See `pilotage words {state.run}`."))
