"""Asking the reviewer, who may look things up before it answers."""

import re
from collections.abc import Callable, Mapping
from typing import Protocol, TypeVar

from pilotage.llm.tokens import clip, estimate, prompt_size, share
from pilotage.records.prompts import Ask, Prompt, Reply
from pilotage.reviewer import replies

T = TypeVar("T")
ATTEMPTS = 2
_CALL = r"(?:find_definition|find_references|search|read|outline|files|old)\("
_REMINDER = "Your last reply could not be read, or was cut off. Be brief, and keep to the form."


class Lookups(Protocol):
    """Read-only plans on the tree under review, within a budget."""

    @property
    def lines_left(self) -> int:
        """About how many lines of code may still be looked up."""

    def run(self, plan: str) -> str:
        """What the plan's calls found, or why they failed."""

    def line(self, path: str, number: int) -> str | None:
        """The text of a line that a lookup has shown."""


class Inquiry:
    """Each prompt is the one before with more at its end, so that providers can cache it."""

    def __init__(self, system: str, sections: Mapping[str, str], ask: Ask, lookups: Lookups | None) -> None:
        self._sections, self._ask, self._lookups = dict(sections), ask, lookups
        lines = lookups.lines_left if lookups else 0
        offer = f"{replies.prompt_text('lookups.md')} You get {lines} lines in all." if lines else ""
        self._system = f"{system}\n\n{offer}".strip()

    def add(self, name: str, text: str) -> None:
        number = 1 + sum(each.startswith(f"{name} ") for each in self._sections)
        self._sections[f"{name} {number}"] = text

    def answer(self, read: Callable[[Reply], T | None]) -> T | None:
        """None if no reply could be read."""
        for _ in range(ATTEMPTS):
            reply = self._after_lookups()
            if not reply.cut_off and (found := read(reply)) is not None:
                return found
            self.add("Reminder", _REMINDER)
        return None

    def _after_lookups(self) -> Reply:
        while True:
            reply = self._ask(self._build)
            if reply.cut_off or not (self._lookups and self._lookups.lines_left and (plan := _plan_in(reply.text))):
                return reply
            found = self._lookups.run(plan)
            lines = self._lookups.lines_left
            end = f"You may look up {lines} lines more." if lines else "No lookups are left. Answer now."
            self.add("Your lookup", f"```lookup\n{clip(plan, 500)}\n```\n{found}\n\n{end}")

    def _build(self, room: int) -> Prompt:
        """If there is too little room, the longest sections are cut."""
        if prompt_size(whole := Prompt.of(self._system, self._sections)) <= room:
            return whole
        left = room - estimate(self._system) - sum(estimate(name) + 6 for name in self._sections)
        shares = share([estimate(text) for text in self._sections.values()], left)
        cut = {name: clip(text, most) for (name, text), most in zip(self._sections.items(), shares, strict=True)}
        return Prompt.of(self._system, cut)


def _plan_in(reply: str) -> str:
    """A block that is marked as a lookup; or, in a reply that holds no answer, any code that begins like one."""
    blocks = replies.blocks(reply)
    if marked := [text for language, text in blocks if language == "lookup"]:
        return "\n".join(marked).strip()
    if re.search(r'\{\s*"', reply):
        return ""
    texts = [text for _, text in blocks] or [reply]
    return next((text.strip() for text in texts if re.match(rf"\s*(?:#.*\s*)*(?:print\(|\w+ = )?{_CALL}", text)), "")
