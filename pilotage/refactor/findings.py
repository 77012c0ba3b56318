"""What a refactoring has to tell, gathered while it works."""

from dataclasses import dataclass, field
from enum import IntEnum

from pilotage.refactor.files import File, Site


class Rank(IntEnum):
    """How likely it is that the program is broken at a place. TEXT is for comments and docs, which break nothing."""

    LIKELY = 0
    POSSIBLE = 1
    UNLIKELY = 2
    TEXT = 3


@dataclass(frozen=True)
class Mark:
    """A place that becomes a leftover. If the refactoring applies there, the text `old` should become `new`."""

    file: File
    offset: int
    reason: str
    rank: Rank
    old: str = ""
    new: str = ""


@dataclass(frozen=True)
class Doubt:
    """A name that may mean the symbol, though nothing proves it."""

    site: Site
    reason: str
    rank: Rank


@dataclass
class Uses:
    """The names that mean a symbol, its definitions among them, and those that may."""

    proven: list[Site] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)


@dataclass
class Findings:
    """What a refactoring has to tell: `broken` are public names now lost, and `server` the one that answered."""

    marks: list[Mark] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    server: str = ""
