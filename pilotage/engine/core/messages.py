"""What the roles are told of a conversation's earlier runs. Each is one message, numbered from 1.

The person's words are the last to be cut. Answers shrink to a line as they age, and `recall` opens them again.
"""

from collections.abc import Sequence
from typing import Any

from pilotage.engine.core.state import State
from pilotage.llm.tokens import clip, estimate, estimate_up_to, share

MOST_WORDS_TOKENS = 16_000
MOST_REPLIES_TOKENS = 4000
_WHOLE_REPLIES = 2
_DIGEST_CHARS = 200
_MOST_FILES = 12
_LEAST_TOKENS_A_MESSAGE = 60


def told(earlier: Sequence[State], room: int) -> str:
    """The conversation so far, in at most two fifths of the room."""
    words = _words(earlier, min(MOST_WORDS_TOKENS, room * 3 // 10))
    replies = _replies(earlier, min(MOST_REPLIES_TOKENS, room // 10))
    lines = []
    for number, said in words.items():
        if number > 1 and number - 1 not in words:
            lines.append("[messages are left out here; recall() opens them]")
        lines.append(f"[{number}] User: {said}")
        if number in replies:
            lines.append(replies[number])
    return "\n".join(lines)


def said(state: State) -> str:
    """All that the person said in one run."""
    images = "".join(f" [with the image {image.name}]" for image in state.start.images)
    return "\n".join(filter(None, [state.title + images, state.all_notes]))


def reply(state: State, brief: bool = False) -> str:
    """How a run answered, and what it changed."""
    text = " ".join(state.summary.split()) if brief and not state.start.shared else state.summary
    if brief and len(text) > _DIGEST_CHARS:
        text = f"{text[:_DIGEST_CHARS]}..."
    if state.start.shared:
        return f"Output: {text}"
    files = ", ".join(state.files[:_MOST_FILES]) + (", ..." if len(state.files) > _MOST_FILES else "")
    remarks: list[str] = [] if state.status == "done" else [state.status]
    if files:
        remarks.append(f"changed {files}")
    if state.commit:
        remarks.append(f"committed as {state.commit[:8]}")
    return f"Assistant ({'; '.join(remarks)}): {text}" if remarks else f"Assistant: {text}"


def last_worked_on(earlier: Sequence[State]) -> State | None:
    """The latest run that is more than a command of the person's own."""
    return next((state for state in reversed(earlier) if not state.start.shared), None)


def options(earlier: Sequence[State]) -> dict[str, Any]:
    """Those that the next message takes over, such as the model and the mode. A commit is asked for each time."""
    latest = last_worked_on(earlier)
    return {name: value for name, value in latest.options.items() if name != "commit"} if latest else {}


def plan_under_discussion(earlier: Sequence[State]) -> State | None:
    """The latest task, if it was only to be planned."""
    tasks = [state for state in earlier if state.kind == "task"]
    return tasks[-1] if tasks and tasks[-1].start.explores else None


def plan_to_accept(earlier: Sequence[State]) -> State | None:
    """The plan under discussion, once its run has finished."""
    planned = plan_under_discussion(earlier)
    return planned if planned and planned.status == "done" else None


def _words(earlier: Sequence[State], budget: int) -> dict[int, str]:
    """By number. Over the budget the longest are cut first, such as a pasted log; and only then the middle goes."""
    texts = {number: said(state) for number, state in enumerate(earlier, 1)}
    wants = {number: estimate_up_to(text, budget) for number, text in texts.items()}
    kept, left = [], budget
    for number in sorted(texts, key=lambda number: min(number, len(texts) + 1 - number)):
        left -= min(wants[number], _LEAST_TOKENS_A_MESSAGE) + estimate(f"[{number}] User: \n")
        if left < 0:
            break
        kept.append(number)
    kept.sort()
    labels = sum(estimate(f"[{number}] User: \n") for number in kept)
    shares = share([wants[number] for number in kept], budget - labels)
    return {number: clip(texts[number], most, f"recall({number})") for number, most in zip(kept, shares, strict=True)}


def _replies(earlier: Sequence[State], budget: int) -> dict[int, str]:
    """By number: the latest whole, and a line for as many of the others as fit."""
    found, left = {}, budget
    for age, state in enumerate(reversed(earlier)):
        number = len(earlier) - age
        text = clip(reply(state, brief=age >= _WHOLE_REPLIES), max(left * 2 // 3, 100), f"recall({number})")
        if (left := left - estimate(text)) < 0:
            break
        found[number] = text
    return found
