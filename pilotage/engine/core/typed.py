"""What the person typed in a run, apart from all text that a model or a repository had a hand in."""

from collections.abc import Iterable, Iterator

from pilotage.records import events as e
from pilotage.tools.guidance.commands import typed_part

# Tasks that begin so are put together from a model's text: a review's findings, or a plan in prose.
_COMPOSED = ("Mend what a review found", "Carry out the plan, as I have edited it")
_ANOTHER_ASSISTANT = "mcp"


def typed(events: Iterable[e.Event]) -> Iterator[str]:
    """The task, their own plan, their notes, and their answers to questions unless a model offered those."""
    opened: dict[str, e.GateOpened] = {}
    for event in events:
        match event:
            case e.RunStarted() if event.group != _ANOTHER_ASSISTANT and not event.review:
                yield "" if event.task.startswith(_COMPOSED) else typed_part(event.task)
                yield event.plan or ""
            case e.Steered():
                yield from (typed_part(event.note), typed_part(event.todo))
            case e.GateOpened():
                opened[event.gate] = event
            case e.GateAnswered(by="person"):
                yield typed_part(event.note)
                gate = opened.get(event.gate)
                if gate and gate.kind == "question" and event.text and event.text not in gate.choices:
                    yield typed_part(event.text)
