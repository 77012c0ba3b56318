"""Carrying a model's sealed reasoning from one of its calls to the next.

A section that quotes an earlier reply travels as that reply itself, with the thinking behind it. Anthropic takes
thinking back only behind the very prompt that led to it. OpenAI's Responses API has no such rule.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from pilotage.llm.catalog import Model
from pilotage.llm.tokens import prompt_size
from pilotage.llm.transport import Ending, Sealed
from pilotage.records import codec
from pilotage.records.events import ModelCalled
from pilotage.records.prompts import Prompt, Section

# A plan is quoted in a fence, with the imports that it took for granted.
_AROUND_A_QUOTE = re.compile(r"\A`{3,}\w*\n(import \w+\n)*|\n`{3,}\Z")


class Texts(Protocol):
    """Where prompts, images and reasoning are stored."""

    def put(self, text: str) -> str: ...

    def get(self, name: str) -> str: ...


def keep(texts: Texts, ending: Ending) -> str:
    """The id of a reply's stored reasoning. There is none if masking a secret in it has broken its seal."""
    if not ending.sealed or not ending.usage or ending.cut_off:
        return ""
    text = json.dumps({"items": ending.sealed, "tokens": ending.usage.output})
    name = texts.put(text)
    return name if texts.get(name) == text else ""


def load(texts: Texts, prompt: Prompt) -> dict[str, Sealed]:
    names = (section.reasoning for section in prompt.sections if section.reasoning)
    return {name: Sealed(**json.loads(texts.get(name))) for name in names}


def attach(prompt: Prompt, model: Model, calls: Sequence[ModelCalled], texts: Texts, room: int) -> Prompt:
    """The prompt with the reasoning of `calls` on the sections that quote them, as far as it fits and is valid."""
    waiting = [call for call in calls if call.reasoning and call.model == model.name]
    sections: list[Section] = []
    room -= prompt_size(prompt)
    for at, section in enumerate(prompt.sections):
        # Turns alternate, and the user has the first and the last.
        is_between = bool(sections) and not sections[-1].reasoning and at < len(prompt.sections) - 1
        before = replace(prompt, sections=tuple(sections))
        quote = _AROUND_A_QUOTE.sub("", section.text).strip()
        quoted = (each for each in waiting if quote in each.reply and each.usage.output <= room)
        valid = (each for each in quoted if _may_follow(each, before, model, texts))
        call = next(valid, None) if section.is_reply and is_between else None
        sections.append(replace(section, reasoning=call.reasoning) if call else section)
        if call:
            waiting, room = waiting[waiting.index(call) + 1 :], room - call.usage.output
    return replace(prompt, sections=tuple(sections))


def without(prompt: Prompt) -> Prompt:
    return replace(prompt, sections=tuple(replace(each, reasoning="") for each in prompt.sections))


def _may_follow(call: ModelCalled, before: Prompt, model: Model, texts: Texts) -> bool:
    return model.provider != "anthropic" or codec.load(Prompt, json.loads(texts.get(call.prompt))) == before
