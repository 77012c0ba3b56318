"""A conversation as the prompt and editors present it: numbered messages, and what /undo and /redo mean in it."""

from dataclasses import replace

from pilotage.engine.core import messages, overview
from pilotage.engine.core.state import State
from pilotage.engine.reader import Reader
from pilotage.records.commands import Undo
from pilotage.records.errors import UsageError
from pilotage.records.events import Undone
from pilotage.ui import text

UNDO_USAGE = "[STEP | #MESSAGE]"
SKIP_CONFLICTS, UNSURE = "--skip-conflicts", "--unsure"
RULE_PATTERN = r"(?:(--user)\s+)?((?!--).+)"
UNDO_PATTERN = rf"(?:(#?\d{{1,9}})(?:\s+|\Z))?((?:(?:{SKIP_CONFLICTS}|{UNSURE})(?:\s+|\Z))*)"


def is_image(target: str) -> bool:
    return target.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".webp"))


def message(reader: Reader, run: str, number: int) -> State:
    states = reader.conversation(run)
    if not 0 < number <= len(states):
        raise UsageError(f"There is no message {number}: the conversation has {len(states)}. /history lists them.")
    return states[number - 1]


def named(reader: Reader, run: str) -> str:
    """As in `#3 (mend the total)`."""
    states = reader.conversation(run)
    at = [state.run for state in states].index(run)
    return f"#{at + 1} ({title(states[at], 50)})"


def title(state: State, most_chars: int) -> str:
    words = text.one_line(state.title.strip().partition("\n")[0])
    return words if len(words) <= most_chars else f"{words[: most_chars - 1]}…"


def latest_task(reader: Reader, run: str) -> str:
    """The conversation's latest run, passing over the person's own commands where it has any other."""
    states = reader.conversation(run)
    return (messages.last_worked_on(states) or states[-1]).run


def undoing(reader: Reader, run: str, target: str, flags: str, redo: bool) -> Undo:
    """`target` is a step of the latest task, a message, or nothing: then each undo goes one message further back."""
    command = Undo(run, None, SKIP_CONFLICTS in flags, UNSURE in flags, redo)
    if target.startswith("#"):
        return replace(command, run=message(reader, run, int(target[1:])).run)
    if target:
        return replace(command, step=int(target))
    if not redo and (found := _next_to_undo(reader, run, command.unsure)):
        return replace(command, run=found)
    if found := _last_undone(reader, run):
        return replace(command, run=found, redo=True)
    if not redo and (found := reader.next_to_undo(run)):  # the engine says why it leaves these alone
        return replace(command, run=found)
    raise UsageError(
        "Nothing is undone, so there is nothing to put back."
        if redo
        else "This conversation has changed no file, so there is nothing to undo."
    )


def after_undo(reader: Reader, command: Undo) -> str:
    """What happened, and what the next /undo would do."""
    state = reader.state(command.run)
    subject = named(reader, state.run) if command.step is None else f"Step {command.step}"
    last, step = state.undos[-1], "" if command.step is None else f" {command.step}"
    if last.redo:
        return f"{subject} is {'partly ' if last.skipped else ''}put back."
    stays = sorted({each.path for each in state.standing_pieces if command.step in (None, state.edits[each.place])})
    said = f"{subject} is partly undone: its changes to {', '.join(stays)} stand." if stays else f"{subject} is undone."
    if state.commit:
        said += f" The commit {state.commit[:8]} stays."
    further = None if step else _next_to_undo(reader, state.run, unsure=False)
    if stays and (step or further in (None, state.run)):
        return f"{said} /redo{step} puts the rest back."
    if further:
        return f"{said} /redo puts it back, and another /undo takes back {named(reader, further)}."
    return f"{said} /undo{step} again puts it back."


def _next_to_undo(reader: Reader, run: str, unsure: bool) -> str | None:
    wanted = {"undo", "undo_unsure"} if unsure else {"undo"}
    states = reversed(reader.conversation(run))
    return next((state.run for state in states if wanted & overview.actions(state, at_work="")), None)


def _last_undone(reader: Reader, run: str) -> str | None:
    times = {
        state.run: stored.time
        for state in reader.conversation(run)
        if state.taken_back
        for stored in reader.events(state.run)
        if isinstance(stored.event, Undone) and not stored.event.redo
    }
    return max(times, key=times.__getitem__, default=None)
