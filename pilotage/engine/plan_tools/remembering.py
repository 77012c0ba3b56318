"""The tools that keep things for later plans: the memento and TODOs."""

from __future__ import annotations

from pilotage.engine.core.state import State
from pilotage.engine.plan_tools.tool import ToolContext, tool
from pilotage.engine.plan_tools.values import fragments_in, text_of
from pilotage.records.errors import ToolError
from pilotage.records.events import EntryAdded, EntryDropped, TodoAdded, TodoClosed
from pilotage.records.fragments import Entry


@tool(acts=False, told="nobody")
def memento(session: ToolContext, value: object, tag: str = "") -> None:
    step = session.log.step
    fragments, text = tuple(dict.fromkeys(fragments_in(value))), session.log.texts.put(text_of(value))
    tag = " ".join(tag.split())[:100] or f"{step.number}.{len(step.calls) + 1}"
    if (kept := session.log.state.memento.get(tag)) and kept.pinned:
        tag = f"{tag} (new)"
    session.log.emit(EntryAdded(Entry(tag, fragments, text, step.number)))


@tool(acts=False, told="nobody")
def forget(session: ToolContext, tag: str) -> None:
    if (kept := session.log.state.memento.get(tag)) and not kept.pinned:
        session.log.emit(EntryDropped(tag))


@tool(acts=False, told="nobody")
def todo(session: ToolContext, text: str) -> int:
    """for a later plan"""

    def add(state: State) -> tuple[TodoAdded, ...]:
        return () if kept in state.todos.values() else (TodoAdded(state.todos_added + 1, text),)

    kept = session.log.mask(text)
    session.log.emit_from(add)
    return next(number for number, todo in session.log.state.todos.items() if todo == kept)


@tool(acts=False, told="nobody")
def close_todo(session: ToolContext, id: int) -> None:
    if not 0 < id <= session.log.state.todos_added:
        raise ToolError(f"There is no TODO {id}. The open ones are {list(session.log.state.todos)}.")
    state = session.log.state
    steps = {state.todo_numbers[word.id] for word in state.words if word.kind == "todo" and not word.step}
    acts = state.step.plan and not state.step.plan.reads_only
    if state.start.stepwise and acts and id in steps & state.todos.keys():
        due = min(steps & {*state.todos, *state.step.closed})
        if id != due:
            raise ToolError(f"The user approves the plan's steps one at a time. In this plan, do only TODO {due}.")
    session.log.emit(TodoClosed(id))
