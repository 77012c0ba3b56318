"""A word to a run from outside: a note, a skipped check, or a change to its memento."""

from pilotage.engine.commands.start import MAX_TASK_CHARS
from pilotage.engine.core.state import State
from pilotage.engine.session import Log, Tree
from pilotage.engine.workflows import placeholders
from pilotage.memento import entries
from pilotage.records import events as e
from pilotage.records.commands import Curate, Steer
from pilotage.records.errors import TypedTextError, UsageError
from pilotage.records.fragments import Entry
from pilotage.records.remedies import Remedy

MAX_NOTE_CHARS = 10_000


def steer(log: Log, command: Steer) -> None:
    event = steered(command.note, command.todo, command.options)
    if event == e.Steered():
        raise UsageError("Nothing to say.", Remedy("other", "Give a note, a --todo, or a mode such as --auto."))
    log.sources.config(command.options)

    def unless_ended(state: State) -> tuple[e.Event, ...]:
        if state.ended:
            remedy = Remedy("retry", f"Go back into it with `pilotage retry {state.run} --note N`.")
            raise TypedTextError(f"Run {state.run} has ended.", remedy)
        return (event,)

    log.emit_from(unless_ended)


def skip(log: Log, is_at_work: bool) -> None:
    def if_checking(state: State) -> tuple[e.Event, ...]:
        if not (is_at_work and state.step.checking):
            raise UsageError("No check is running, so there is nothing to skip.")
        return (e.CheckSkipped(),)

    log.emit_from(if_checking)


def steered(note: str, todo: str = "", options: dict[str, object] | None = None) -> e.Steered:
    check_length(note)
    check_length(todo)
    return e.Steered(note.strip(), todo.strip(), options or {})


def check_length(text: str, most: int = MAX_NOTE_CHARS) -> None:
    if len(text) > most:
        raise TypedTextError(f"That is over {most:,} characters. Put it in a file and name the file.")


def check_task(state: State, text: str, label: str) -> None:
    """Refuse a new wording of the task, or of the workflow's stage of that `label`, that could not be used."""
    if not text:
        raise TypedTextError("The task is empty. Say what you want done.")
    check_length(text, MAX_TASK_CHARS)
    if not (flow := state.start.flow) or (state.stages.open and state.stages.open.label == label):
        return
    at = flow.labels.index(label)
    for name in placeholders.names(text):
        if fault := placeholders.fault(name, flow.labels[:at], flow.labels[at:]):
            raise TypedTextError(fault)
    placeholders.filled_command(text if flow.stages[at].kind == "shell" else "", str)


def curated(log: Log, tree: Tree, command: Curate) -> e.Event:
    target = command.target
    if command.action == "add":
        return e.EntryAdded(Entry(target, entries.named(tree.workspace, target), step=log.step.number, pinned=True))
    if target not in log.state.memento:
        raise UsageError(
            f"The memento has no entry {target!r}. Its tags are: {', '.join(log.state.memento) or 'none'}."
        )
    if command.action == "drop":
        return e.EntryDropped(target, by_person=True)
    return e.EntryPinned(target, command.action == "pin")
