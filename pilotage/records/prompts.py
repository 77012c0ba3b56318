"""Prompts as named sections, and what comes back."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

Role = Literal["planner", "coder", "summarizer", "critic", "locate", "reviewer", "analyst"]
ROLES: tuple[Role, ...] = get_args(Role)
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)
SYSTEM = "System"


@dataclass(frozen=True)
class Section:
    """A part of a prompt. Its marks say how it may travel, and change nothing that it says.

    A `shared` section opens the prompts of several roles alike. One that `ends_prefix` will be sent again with all
    that precedes it. One that `is_reply` quotes an earlier reply of the same role, and `reasoning` is then the id of
    the stored text with which the provider takes up the thinking behind that reply.
    """

    name: str
    text: str
    shared: bool = field(default=False, compare=False)
    ends_prefix: bool = field(default=False, compare=False)
    is_reply: bool = field(default=False, compare=False)
    reasoning: str = ""

    @property
    def headed(self) -> str:
        return f"# {self.name}\n{self.text}"


@dataclass(frozen=True)
class Image:
    """`text` is the id of the stored text that holds the image, as a data URL."""

    name: str
    text: str


@dataclass(frozen=True)
class Prompt:
    """All that one call is told. Sections that rarely change come first, so that providers can cache them."""

    system: str
    sections: tuple[Section, ...]
    images: tuple[Image, ...] = ()

    @classmethod
    def of(cls, system: str, sections: dict[str, str]) -> "Prompt":
        return cls(system, tuple(Section(name, text) for name, text in sections.items() if text))

    def marked(
        self, shared: Collection[str] = (), ends: Collection[str] = (), replies: Collection[str] = ()
    ) -> "Prompt":
        """The prompt with the marks of `Section` on the sections of these names."""
        sections = (
            replace(each, shared=each.name in shared, ends_prefix=each.name in ends, is_reply=each.name in replies)
            for each in self.sections
        )
        return replace(self, sections=tuple(sections))

    def named(self) -> dict[str, str]:
        """Every text by its name. The system message goes by SYSTEM."""
        return {SYSTEM: self.system} | {section.name: section.text for section in self.sections}

    def edited(self, texts: Mapping[str, str]) -> "Prompt":
        known = self.named()
        kept = [replace(each, text=texts.get(each.name, each.text)) for each in self.sections]
        added = [Section(name, text) for name, text in texts.items() if name not in known]
        sections = tuple(each for each in kept + added if each.text)
        return replace(self, system=texts.get(SYSTEM, self.system), sections=sections)

    def with_section(self, section: Section, before: str) -> "Prompt":
        """The section goes first if there is none of that name, and nowhere if it is empty."""
        at = next((at for at, each in enumerate(self.sections) if each.name == before), 0)
        return replace(self, sections=(*self.sections[:at], section, *self.sections[at:])) if section.text else self

    @property
    def user(self) -> str:
        return "\n\n".join(section.headed for section in self.sections)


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
