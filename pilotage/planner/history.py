"""The Planner's memory of its own steps: each plan whole, what its calls gave, and how it ended.

Providers bill a repeated prefix at a fraction. So each step is appended to the last prompt while that is cheaper than
a prompt that is rebuilt, in which old output has shrunk to a line.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pilotage.llm.tokens import clip, estimate, estimate_up_to, share

OUTPUT_TOKENS = 4000
OUTCOME_TOKENS = 3000
_SHORT_OUTPUT_TOKENS = 100
_SHORT_OUTCOME_TOKENS = 150
_LINE_CHARS = 160


@dataclass(frozen=True)
class Output:
    """What a command wrote, or the plan printed. One that the plan has `read` itself is only glanced at."""

    heading: str
    text: str
    read: bool = False


@dataclass(frozen=True)
class Past:
    """One earlier step. `line` tells all of it in a line, for when there is no room for more."""

    number: int
    plan: str
    calls: tuple[str, ...]
    outputs: tuple[Output, ...]
    outcome: str
    changed_files: bool
    line: str


def in_full(step: Past) -> str:
    """With nothing cut."""
    return f"{fenced(step)}\n{_told(step, [each.text for each in step.outputs], step.outcome)}".strip()


def fenced(step: Past) -> str:
    return f"```python\n{step.plan.rstrip()}\n```" if step.plan else ""


def recent(step: Past, room: int) -> str:
    """What came of the step's plan."""
    budget, where = min(OUTPUT_TOKENS, room // 8), _where(step)
    wants = [_SHORT_OUTPUT_TOKENS if each.read else estimate_up_to(each.text, budget) for each in step.outputs]
    outputs = [clip(each.text, most, where) for each, most in zip(step.outputs, share(wants, budget), strict=True)]
    return _told(step, outputs, clip(step.outcome, min(OUTCOME_TOKENS, room // 6), where))


def old(steps: Sequence[Past], budget: int) -> str:
    """Plans stay whole. Those that the budget cannot hold, the oldest, are a line each; and at last those go too."""
    told: list[str] = []
    for step in reversed(steps):
        outputs = [_shrunk(each.text, step) for each in step.outputs]
        results = _told(step, outputs, clip(step.outcome, _SHORT_OUTCOME_TOKENS, _where(step)))
        whole = "\n".join(filter(None, [f"Step {step.number}:", fenced(step), results]))
        text = whole if estimate_up_to(whole, budget) <= budget * 2 // 3 else step.line
        if (budget := budget - estimate(text)) < 0:
            told.append(f"[steps up to {step.number} are left out; reopen(N) has each]")
            break
        told.append(text)
    return "\n".join(reversed(told))


def first_recent(steps: Sequence[Past], code_tokens: Sequence[int], cached_share: float, room: int) -> int:
    """The place of the first step whose output is shown. It moves only when the prompt is rebuilt.

    `code_tokens` is what each step added to the memento. `cached_share` is the price of a cached token over that of
    a new one. The choice is made again for each earlier step, so it needs no record of earlier prompts.
    """
    sizes = [estimate(fenced(step) + recent(step, room)) for step in steps]
    old_sizes = [estimate(old([step], room)) for step in steps]

    def size(first: int, end: int) -> int:
        return sum(old_sizes[:first]) + sum(sizes[first:end]) + sum(code_tokens[:end])

    first = 0
    for last, step in enumerate(steps):
        rebuilt = last
        while rebuilt > first and sum(sizes[rebuilt - 1 : last + 1]) <= min(OUTPUT_TOKENS, room // 8):
            rebuilt -= 1
        # The code that a prompt shows is never stale, so a write leaves little of the last prompt to be read again.
        appending = size(first, last) * (1 if step.changed_files else cached_share)
        appending += sizes[last] + code_tokens[last]
        if size(rebuilt, last + 1) < appending or sum(sizes[first : last + 1]) > room // 4:
            first = rebuilt
    return first


def _told(step: Past, outputs: Sequence[str], outcome: str) -> str:
    parts = list(step.calls)
    for each, text in zip(step.outputs, outputs, strict=True):
        parts.append(f"{each.heading}\n{text}".rstrip())
    return "\n".join(filter(None, [*parts, outcome]))


def _shrunk(text: str, step: Past) -> str:
    if estimate_up_to(text, _SHORT_OUTPUT_TOKENS) <= _SHORT_OUTPUT_TOKENS:
        return text
    lines = text.strip().split("\n")
    return f"[{len(lines)} lines, in {_where(step)}; the last:] {lines[-1][:_LINE_CHARS]}"


def _where(step: Past) -> str:
    return f"reopen({step.number})"
