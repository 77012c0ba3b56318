"""A word to a run from outside: a note, a skipped check, or a change to its memento."""

from pilotage.engine.core.state import State
from pilotage.engine.session import Log, Tree
from pilotage.memento import entries
from pilotage.records import events as e
from pilotage.records.commands import Curate, Steer
from pilotage.records.errors import UsageError
from pilotage.records.fragments import Entry

MAX_NOTE_CHARS = 10_000


def steer(log: Log, command: Steer) -> None:
    event = steered(command.note, command.todo, command.options)
    if event == e.Steered():
        raise UsageError("Nothing to say. Give a note, a --todo, or a mode such as --auto.")
    log.sources.config(command.options)

    def unless_ended(state: State) -> tuple[e.Event, ...]:
        if state.ended:
            raise UsageError(f"Run {state.run} has ended. Go back into it with `pilotage retry {state.run} --note N`.")
        return (event,)

    log.emit_from(unless_ended)


def skip(log: Log, is_at_work: bool) -> None:
    def if_checking(state: State) -> tuple[e.Event, ...]:
        if not (is_at_work and state.step.checking):
            raise UsageError("No check is running, so there is nothing to skip.")
        return (e.CheckSkipped(),)

    log.emit_from(if_checking)


def steered(note: str, todo: str = "", options: dict[str, object] | None = None) -> e.Steered:
    if max(len(note), len(todo)) > MAX_NOTE_CHARS:
        raise UsageError(f"That is over {MAX_NOTE_CHARS:,} characters. Put it in a file and name the file.")
    return e.Steered(note.strip(), todo.strip(), options or {})


def curated(log: Log, tree: Tree, command: Curate) -> e.Event:
    target = command.target
    if command.action == "add":
        return e.EntryAdded(Entry(target, entries.named(tree.workspace, target), step=log.step.number, pinned=True))
    if target not in log.state.memento:
        raise UsageError(
            f"The memento has no entry {target!r}. Its tags are: {', '.join(log.state.memento) or 'none'}."
        )
    return e.EntryDropped(target) if command.action == "drop" else e.EntryPinned(target, command.action == "pin")
