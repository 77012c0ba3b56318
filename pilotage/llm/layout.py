"""A prompt as the turns that go on the wire, with the places where a provider is to cache what precedes.

A cache holds prefixes. So that the roles share one, the sections that they have in common go ahead of the role's
system text where the API allows that. They stay user text, and never gain the system's authority.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Literal

from pilotage.llm.tokens import estimate
from pilotage.llm.transport import Request, Sealed
from pilotage.records.prompts import Section

OPENING = "The next message holds background for your work. Your role follows it, in a system message."
# At Anthropic a later system message must be followed by an assistant's turn.
ACKNOWLEDGEMENT = "Understood."
CACHE_CONTROL = {"cache_control": {"type": "ephemeral"}}
OPENAI_BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
# Without this, OpenAI also bills the volatile end of each prompt as a write.
ONLY_OUR_BREAKPOINTS = {"prompt_cache_options": {"mode": "explicit"}}


@dataclass(frozen=True)
class Block:
    """A text, or the data URL of an image."""

    text: str
    is_image: bool = False
    breakpoint: bool = False


@dataclass(frozen=True)
class Turn:
    """An assistant's turn that is `sealed` has no blocks."""

    role: Literal["system", "user", "assistant"]
    blocks: tuple[Block, ...]
    sealed: Sealed | None = None


def turns(request: Request) -> list[Turn]:
    prompt, style = request.prompt, request.model.breakpoints
    if style == "none" and not request.reasoning:
        images = (Block(url, is_image=True) for url in request.images)
        return [Turn("system", (Block(prompt.system),)), Turn("user", (Block(prompt.user), *images))]
    shared = _shared_first(request)
    laid = [Turn("system", (Block(prompt.system, breakpoint=True),))]
    if shared:
        blocks = [Block(_text(section, at)) for at, section in enumerate(shared)]
        # The first section outlives the others: the repository's instructions, before the conversation.
        for at in {0, len(blocks) - 1}:
            blocks[at] = replace(blocks[at], breakpoint=True)
        laid = [Turn("system", (Block(OPENING),)), Turn("user", tuple(blocks)), *laid]
        if style == "anthropic":
            laid.append(Turn("assistant", (Block(ACKNOWLEDGEMENT),)))
    laid += _own_turns(request, prompt.sections[len(shared) :])
    return _thinned(laid, style)


def chat_messages(request: Request) -> list[dict[str, Any]]:
    """The turns in the format of chat completions. Some servers take only plain strings, so parts are a last resort."""
    mark = CACHE_CONTROL if request.model.breakpoints == "anthropic" else OPENAI_BREAKPOINT

    def part(block: Block) -> dict[str, Any]:
        if block.is_image:
            return {"type": "image_url", "image_url": {"url": block.text}}
        return {"type": "text", "text": block.text, **(mark if block.breakpoint else {})}

    def content(blocks: tuple[Block, ...]) -> Any:
        return blocks[0].text if len(blocks) == 1 and not blocks[0].breakpoint else [part(each) for each in blocks]

    return [{"role": turn.role, "content": content(turn.blocks)} for turn in turns(request)]


def _shared_first(request: Request) -> tuple[Section, ...]:
    """The shared sections, if they can go first and are long enough to be cached."""
    model, sections = request.model, request.prompt.sections
    shared = tuple(takewhile(lambda section: section.shared, sections))
    takes_later_system = model.breakpoints == "openai" or (
        model.provider == model.breakpoints == "anthropic" and model.supports("mid_conversation_system")
    )
    is_long = sum(estimate(section.text) for section in shared) >= model.least_cached
    return shared if takes_later_system and is_long and len(shared) < len(sections) else ()


def _own_turns(request: Request, sections: tuple[Section, ...]) -> Iterator[Turn]:
    """The images follow the task, where they keep their place as the prompt grows."""
    blocks: list[Block] = []
    images = [Block(url, is_image=True) for url in request.images]
    for section in sections:
        if sealed := request.reasoning.get(section.reasoning):
            yield from (Turn("user", tuple(blocks)), Turn("assistant", (), sealed))
            blocks = []
            continue
        blocks.append(Block(_text(section, len(blocks)), breakpoint=section.ends_prefix))
        if section.name == "Task":
            blocks, images = blocks + images, []
    yield Turn("user", (*blocks, *images))


def _text(section: Section, place: int) -> str:
    return f"\n\n{section.headed}" if place else section.headed


def _thinned(laid: list[Turn], style: str) -> list[Turn]:
    """Anthropic takes four breakpoints, and looks back from each for earlier writes. OpenAI reads only at its 80."""
    places = [(t, b) for t, turn in enumerate(laid) for b, block in enumerate(turn.blocks) if block.breakpoint]
    kept = {"anthropic": places[:3] + places[-1:], "openai": places[-80:], "none": []}[style]
    return [
        replace(turn, blocks=tuple(replace(block, breakpoint=(t, b) in kept) for b, block in enumerate(turn.blocks)))
        for t, turn in enumerate(laid)
    ]
