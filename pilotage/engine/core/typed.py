"""What the person typed in a run, apart from all text that a model or a repository had a hand in."""

from collections.abc import Iterable, Iterator

from pilotage.records import events as e
from pilotage.tools.guidance.commands import typed_part

# A task that is put together from a model's text must begin with one of these.
FINDINGS_HEADING = "Mend what a review found:\n"
EDITED_PLAN_HEADING = "Carry out the plan, as I have edited it:\n"
_ANOTHER_ASSISTANT = "mcp"


def typed(events: Iterable[e.Event]) -> list[str]:
    """The task, their own plan, their notes, and their answers to questions unless a model offered those."""
    return [typed_part(text) for text in _sent(events) if not text.startswith((FINDINGS_HEADING, EDITED_PLAN_HEADING))]


def _sent(events: Iterable[e.Event]) -> Iterator[str]:
    opened: dict[str, e.GateOpened] = {}
    for event in events:
        match event:
            case e.RunStarted() if event.group != _ANOTHER_ASSISTANT and not event.review:
                yield from (event.task, event.plan or "")
            case e.Steered():
                yield from (event.note, event.todo)
            case e.GateOpened():
                opened[event.gate] = event
            case e.GateAnswered(by="person"):
                yield event.note
                gate = opened.get(event.gate)
                if gate and gate.kind == "question" and event.text and event.text not in gate.choices:
                    yield event.text
