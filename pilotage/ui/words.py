"""A person's words, as the prompt and editors list, edit and withdraw them."""

from pilotage.engine.core.state import State
from pilotage.engine.reader import Reader
from pilotage.records.errors import UsageError
from pilotage.records.words import Word
from pilotage.ui import conversation

USAGE = "[#MESSAGE] [edit ID [TEXT] | withdraw ID]"
PATTERN = r"(?:#(\d{1,9})(?:\s+|\Z))?(?:edit\s+(\d{1,12})(?:\s+(.+))?|withdraw\s+(\d{1,12}))?"


def run_of(reader: Reader, run: str, message: str) -> State:
    """The run of a message, by default the latest."""
    return conversation.message(reader, run, int(message)) if message else reader.state(run)


def find(state: State, number: str) -> Word:
    if word := next((each for each in state.words if each.id == int(number)), None):
        return word
    raise UsageError(f"There is no word {number}. It may have been withdrawn or used up. /words lists those that hold.")


def listed(reader: Reader, state: State) -> str:
    """Those of one run, and which other messages have some."""
    rows = [_row(word) for word in state.words] or ["You have said nothing to this run beyond its task."]
    others = [
        f"#{number}"
        for number, each in enumerate(reader.conversation(state.run), 1)
        if each.run != state.run and each.notes
    ]
    if others:
        rows.append(f"Notes also hold from {', '.join(others)}. /words {others[0]} lists that message's.")
    return "\n".join(rows)


def _row(word: Word) -> str:
    head = f"{word.id}. {word.label}{' (done)' if word.is_done else ''}"
    if "\n" in word.text:
        return "\n    ".join([f"{head}:", *word.text.rstrip("\n").split("\n")])
    return f"{head}: {word.text}" if word.text else head
