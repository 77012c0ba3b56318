"""The part of the fold that follows a person's words, and the memento, TODOs and task that they act on.

Every change to the words goes through `_with`, which lifts those that are gone and puts the new ones in force.
So an edit, a withdrawal and a retry need no rules of their own.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from pilotage.engine.core import hearing
from pilotage.engine.core.state import State
from pilotage.records import events as e
from pilotage.records.flows import StageEnded
from pilotage.records.fragments import Entry
from pilotage.records.leftovers import BatchAnswered
from pilotage.records.reviews import ReviewReady
from pilotage.records.words import Word

# These roles may take several calls over one piece of work. A word for "one call" holds for all of them.
_WORKING_IN_TURNS = ("coder", "reviewer", "analyst")


def words(state: State, event: e.Event, before: State) -> State:
    state = _todos(_memento(_amended(state, event), event), event)
    said = list(hearing.words_in(event, before))
    # Older stores repeat a branch's notes after a retry.
    is_repeated = said and all(any(old.is_left_behind and _is_same(old, new) for old in before.words) for new in said)
    if hearing.needs_a_plan(event, before) and not is_repeated:
        state = replace(state, steers=(*state.steers, event))
    return _adding(state, said)


def carried_over(then: State, latest: State) -> State:
    """An earlier state with the words as they stand now. Those for a branch or a call are the ones it had."""
    on_branch = {word.id for word in then.words if not word.is_left_behind}
    own = {word.id: word for word in then.words if word.span != "run" and word.id not in latest.withdrawn}
    lasting = {w.id: replace(w, is_left_behind=w.id not in on_branch) for w in latest.words if w.span == "run"}
    state = replace(then, words_said=latest.words_said, withdrawn=latest.withdrawn, steers=latest.steers)
    return _with(state, (word for _, word in sorted((own | lasting).items())))


def _amended(state: State, event: e.Event) -> State:
    """Words that are edited, withdrawn, or used up."""
    match event:
        case e.WordEdited(number, text):
            return _changing(state, number, lambda word: _edited(word, text))
        case e.AnswerReused(number):
            return _changing(state, number, lambda word: replace(word, is_left_behind=False))
        case e.WordWithdrawn(number):
            return _without(replace(state, withdrawn=state.withdrawn | {number}), lambda word: word.id == number)
        case e.SectionSet(_, "Notes", span="branch"):  # in older stores, it took the place of all notes so far
            return _without(state, lambda word: bool(word.as_note) and not word.is_left_behind)
        case e.ModelCalled(role, error=""):
            state = _without(state, lambda word: event.amended and word.kind == "reply")
            return state if role in _WORKING_IN_TURNS else _used_up(state, (role,))
        case e.ChangeProposed() if state.step.plan_ended:
            return _used_up(state, ("coder",))
        case BatchAnswered() | ReviewReady() | e.StepEnded():
            return _used_up(state, _WORKING_IN_TURNS)
        case StageEnded():
            return _with_task(state)
    return state


def _edited(word: Word, text: str) -> Word:
    """A TODO of the Planner's becomes the person's own."""
    return replace(word, text=text, span="run" if word.span == "branch" else word.span)


def _used_up(state: State, roles: tuple[str, ...]) -> State:
    used = [word for word in state.words if word.kind == "override" and word.span == "call" and word.role in roles]
    traces = [trace for word in used for trace in hearing.once_used(word, state)]
    return _adding(_without(state, used.__contains__), traces)


def _memento(state: State, event: e.Event) -> State:
    match event:
        case e.EntryAdded(entry) if not entry.pinned:
            if any(word.kind == "drop" and word.entry and _has_same_content(word.entry, entry) for word in state.words):
                return state
            is_pinned = entry.tag in state.memento and state.memento[entry.tag].pinned
            return _keeping(state, replace(entry, pinned=is_pinned))
        case e.EntryPinned(tag, False) if kept := state.memento.get(tag):
            state = _without(state, lambda word: word.kind == "pin" and word.text == tag)
            return _keeping(state, replace(kept, pinned=False))
        case e.EntryDropped(tag, by_person=False):
            return _forgetting(_without(state, lambda word: word.kind == "pin" and word.text == tag), tag)
    return state


def _has_same_content(one: Entry, other: Entry) -> bool:
    def content(entry: Entry) -> tuple[str, set[tuple[str, str]]]:
        return entry.text, {(each.path, each.name or each.place) for each in entry.fragments}

    return content(one) == content(other)


def _todos(state: State, event: e.Event) -> State:
    step = state.step
    match event:
        case e.TodoAdded(number, text):
            # Those from before the first step are the steps of a plan that the person accepted.
            word = Word(state.words_said + 1, "todo", text, step=step.number, span="branch" if step.number else "run")
            state = replace(state, words_said=word.id, todo_numbers={**state.todo_numbers, word.id: number})
            return _with(replace(state, todos_added=number), (*state.words, word))
        case e.TodoClosed(number):
            todos = {key: text for key, text in state.todos.items() if key != number}
            return _marked(replace(state, todos=todos, step=replace(step, closed=step.closed | {number})))
        case e.StepEnded(result) if result == "rejected" or (result == "failed" and step.has_unwritten_work):
            return _reopened(state)
        case e.Undone() if step.has_unwritten_work and not step.ended:
            return _reopened(state)
    return state


def _reopened(state: State) -> State:
    """The TODOs that a step closed are open again, since its edits were not written."""
    numbered = ((state.todo_numbers.get(word.id, 0), word.text) for word in state.words)
    reopened = {number: text for number, text in numbered if number in state.step.closed}
    return _marked(replace(state, todos=dict(sorted({**state.todos, **reopened}.items()))))


def _adding(state: State, said: Iterable[Word]) -> State:
    for each in said:
        word = replace(each, id=state.words_said + 1, step=state.step.number)
        kept = [old for old in state.words if not _is_replaced(old, word)]
        withdrawn = state.withdrawn | ({old.id for old in state.words} - {old.id for old in kept})
        state = _with(replace(state, words_said=word.id, withdrawn=withdrawn), (*kept, word))
    return state


def _is_same(one: Word, other: Word) -> bool:
    return (one.kind, one.about, one.text) == (other.kind, other.about, other.text)


def _is_replaced(old: Word, new: Word) -> bool:
    if new.kind in ("pin", "drop"):
        return old.kind in ("pin", "drop") and old.text == new.text
    if new.kind in ("task", "override", "reply"):
        return replace(old, id=new.id, text=new.text, step=new.step, is_left_behind=False) == new
    return old.is_left_behind and _is_same(old, new)


def _without(state: State, is_gone: Callable[[Word], bool]) -> State:
    kept = [word for word in state.words if not is_gone(word)]
    return state if len(kept) == len(state.words) else _with(state, kept)


def _changing(state: State, number: int, change: Callable[[Word], Word]) -> State:
    return _with(state, (change(word) if word.id == number else word for word in state.words))


def _with(state: State, words: Iterable[Word]) -> State:
    earlier = {word.id: word for word in state.words}
    state = replace(state, words=tuple(words))
    for number in earlier.keys() - {word.id for word in state.words}:
        state = _lifted(state, earlier[number])
    for word in state.words:
        if word.id not in earlier or earlier[word.id].text != word.text:
            state = _in_force(state, word)
    return _marked(state)


def _in_force(state: State, word: Word) -> State:
    match word.kind:
        case "pin" if word.entry:
            return _keeping(state, replace(word.entry, pinned=True))
        case "drop":
            return _forgetting(state, word.text)
        case "todo":
            number = state.todo_numbers.get(word.id, state.todos_added + 1)
            state = replace(state, todo_numbers={**state.todo_numbers, word.id: number})
            todos = dict(sorted({**state.todos, number: word.text}.items()))
            return replace(state, todos=todos, todos_added=max(number, state.todos_added))
        case "task":
            return _with_task(state)
    return state


def _lifted(state: State, word: Word) -> State:
    match word.kind:
        case "pin" if word.entry and word.entry.pinned:  # the person brought it in
            return _forgetting(state, word.text)
        case "pin" | "drop" if word.entry:
            return _keeping(state, replace(word.entry, pinned=False))
        case "todo":
            number = state.todo_numbers.get(word.id)
            return replace(state, todos={key: text for key, text in state.todos.items() if key != number})
        case "task":
            return _with_task(state)
    return state


def _marked(state: State) -> State:
    def marked(word: Word) -> Word:
        return replace(word, is_done=state.todo_numbers.get(word.id) not in state.todos)

    return replace(state, words=tuple(marked(word) if word.kind == "todo" else word for word in state.words))


def _with_task(state: State) -> State:
    """The task in the person's latest wording. A stage that has yet to begin fills in its placeholders then."""
    stages, label = state.stages, state.stage_label
    text = next((word.text for word in state.words if word.kind == "task" and word.about == label), "")
    if state.start.flow and not stages.open:
        return replace(state, stages=replace(stages, reworded=text))
    if stages.open and (not text or "{{" in text):
        text = stages.open.text
    return replace(state, task=text or state.start.task, briefing=None)


def _keeping(state: State, entry: Entry) -> State:
    return replace(state, memento={**state.memento, entry.tag: entry})


def _forgetting(state: State, tag: str) -> State:
    return replace(state, memento={key: entry for key, entry in state.memento.items() if key != tag})
