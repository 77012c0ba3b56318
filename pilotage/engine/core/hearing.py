"""The words that a person says with an event. They get their ids when they are folded in."""

from collections.abc import Iterator

from pilotage.engine.core.state import State
from pilotage.records import events as e
from pilotage.records.leftovers import LeftoversDecided
from pilotage.records.words import Word

# Starts the key of a question that is no part of the task.
ABOUT_A_MODEL = "model:"
_MOST_PLACES = 30
_MOST_CHARS = 4000


def words_in(event: e.Event, state: State) -> Iterator[Word]:
    """`state` is the one from before the event."""
    match event:
        case e.Steered(note, todo):
            yield from [Word(0, "note", note)] if note else []
            yield from [Word(0, "todo", todo)] if todo else []
        case e.GateAnswered(by="person") if state.gate:
            yield from _at_gate(state, state.gate, event)
        case e.EntryAdded(entry) if entry.pinned:
            yield Word(0, "pin", entry.tag, entry=entry)
        case e.EntryPinned(tag, True) if tag in state.memento and not state.memento[tag].pinned:
            yield Word(0, "pin", tag, entry=state.memento[tag])
        case e.EntryDropped(tag, by_person=True) if tag in state.memento:
            yield Word(0, "drop", tag, entry=state.memento[tag])
        case e.SectionSet(_, "Task", text) if text:
            yield Word(0, "task", text, state.stage_label)
        case e.SectionSet(role, "Notes", text):
            yield from [Word(0, "note", text, role=role)] if text else []
        case e.SectionSet(role, name, text, span, share):
            yield Word(0, "override", text, name, span=span, role=role, share=share)
        case e.ReplyAmended(role, text, share):
            yield Word(0, "reply", text, span="call", role=role, share=share)
        case e.PlanProposed(plan, own=True):
            yield Word(0, "edit", _clipped(plan), f"wrote the plan of {_step(state)}")
        case e.ModelCalled(role, amended=True):
            yield Word(0, "edit", _clipped(event.reply), f"wrote the {role.title()}'s reply in {_step(state)}")
        case LeftoversDecided(left=left) if left:
            places = [site.place for site in state.leftovers.sites if site.number in left]
            more = f" and {len(places) - _MOST_PLACES} more" if len(places) > _MOST_PLACES else ""
            text = f"The user leaves these lines as they are: {', '.join(places[:_MOST_PLACES])}{more}."
            yield Word(0, "note", text, role="planner")


def once_used(word: Word, state: State) -> Iterator[Word]:
    """What stays of a word that was for one call: the Planner must know that its goal was not the one carried out."""
    if word.kind == "override" and word.about == "Goal":
        yield Word(0, "edit", word.text, f"gave the Coder another goal in {_step(state)}")


def needs_a_plan(event: e.Event, state: State) -> bool:
    """Whether the Planner has to read this before the run may end."""
    match event:
        case e.Steered(note, todo):
            return bool(note or todo)
        case e.GateAnswered(by="person") if state.gate:
            # After an edited command, the rest of the plan rests on one that never ran.
            return bool(event.note) or (state.gate.kind == "command" and event.text is not None)
        case e.WordEdited(word):
            return any(each.id == word and (each.as_note or each.kind in ("todo", "task")) for each in state.words)
        case e.WordWithdrawn(word):
            return any(each.id == word and each.kind in ("note", "answer", "task") for each in state.words)
    return False


def _at_gate(state: State, gate: e.GateOpened, answer: e.GateAnswered) -> Iterator[Word]:
    what = f"the {gate.kind} of {_step(state)}"
    if gate.kind == "question" and answer.approved and not gate.key.startswith(ABOUT_A_MODEL):
        yield Word(0, "answer", answer.text or "", gate.content)
    if gate.kind == "command" and answer.approved and answer.text is not None:
        yield Word(0, "edit", answer.text, f"kept `{gate.content}` from running in {_step(state)}, and ran instead")
    if answer.edited or answer.edits:
        yield Word(0, "edit", _clipped(answer.edits), f"edited {what} by hand")
    if answer.rejected:
        yield Word(0, "left_out", _clipped(answer.rejected), f"left these hunks out of {what}")
    if answer.note:
        how = "rejecting part of" if answer.rejected else "approving" if answer.approved else "rejecting"
        yield Word(0, "note", answer.note, f"{how} {what}")


def _step(state: State) -> str:
    return f"step {state.stages.open.label if state.stages.open else state.step.number}"


def _clipped(text: str) -> str:
    """For edits, which are whole in the files or the log. Notes and answers are never cut."""
    text = text.strip("\n")
    return text if len(text) <= _MOST_CHARS else f"{text[:_MOST_CHARS]}\n[{len(text) - _MOST_CHARS} characters more]"
