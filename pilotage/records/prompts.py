"""Prompts as named sections, and what comes back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, get_args

Role = Literal["planner", "coder", "summarizer", "critic", "locate", "reviewer", "analyst"]
ROLES: tuple[Role, ...] = get_args(Role)
SYSTEM = "System"


@dataclass(frozen=True)
class Section:
    name: str
    text: str


@dataclass(frozen=True)
class Image:
    """`text` is the id of the stored text that holds the image, as a data URL."""

    name: str
    text: str


@dataclass(frozen=True)
class Prompt:
    """One single-turn prompt. Sections that rarely change come first, so that providers can cache them."""

    system: str
    sections: tuple[Section, ...]
    images: tuple[Image, ...] = ()

    @classmethod
    def of(cls, system: str, sections: dict[str, str]) -> "Prompt":
        return cls(system, tuple(Section(name, text) for name, text in sections.items() if text))

    def named(self) -> dict[str, str]:
        """Every text by its name. The system message goes by SYSTEM."""
        return {SYSTEM: self.system} | {section.name: section.text for section in self.sections}

    def edited(self, texts: Mapping[str, str]) -> "Prompt":
        named = self.named() | dict(texts)
        return replace(Prompt.of(named.pop(SYSTEM), named), images=self.images)

    def with_section(self, section: Section, before: str) -> "Prompt":
        """The section goes first if there is none of that name, and nowhere if it is empty."""
        at = next((at for at, each in enumerate(self.sections) if each.name == before), 0)
        return replace(self, sections=(*self.sections[:at], section, *self.sections[at:])) if section.text else self

    @property
    def user(self) -> str:
        return "\n\n".join(f"# {section.name}\n{section.text}" for section in self.sections)


@dataclass(frozen=True)
class Reply:
    text: str
    cut_off: bool = False


@dataclass(frozen=True)
class Usage:
    """`input` includes the tokens read from and written to the provider's cache."""

    input: int = 0
    cached: int = 0
    cache_written: int = 0
    output: int = 0
    estimated: bool = False


# Builds a prompt of at most so many tokens. It is called again with less if the model refuses the first.
PromptBuilder = Callable[[int], Prompt]
Ask = Callable[[PromptBuilder], Reply]
