"""The events in which a run sees to the `code` leftovers of its refactorings."""

from dataclasses import dataclass
from typing import Literal

from pilotage.records.changes import Change


@dataclass(frozen=True)
class Site:
    """A `code` leftover where it stands now. Its `number` holds for the whole run, and `text` is the line.

    `version` is the hash of the content that holds the line.
    """

    number: int
    path: str
    line: int
    version: str
    text: str
    reason: str
    suggestion: str = ""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True)
class LeftoversListed:
    """All those whose lines nobody has edited, the most likely first."""

    sites: tuple[Site, ...]


@dataclass(frozen=True)
class LeftoversChecked:
    """The latest list is true of the tree, and there is nothing more to do about it for now."""


@dataclass(frozen=True)
class LeftoversDecided:
    """The person's word: the numbers of those to take and to leave, and the unread files that they accept."""

    taken: tuple[int, ...] = ()
    left: tuple[int, ...] = ()
    accepted: tuple[str, ...] = ()


@dataclass(frozen=True)
class BatchBegan:
    """Some leftovers are seen to in one change: by the suggestions that the person took, or by the Coder."""

    sites: tuple[Site, ...]
    by: Literal["person", "coder"]


@dataclass(frozen=True)
class Left:
    number: int
    why: str


@dataclass(frozen=True)
class BatchAnswered:
    """The edits for a batch, and those of it that the Coder leaves. `trouble` says why there is neither."""

    change: Change = ()
    left: tuple[Left, ...] = ()
    trouble: str = ""


@dataclass(frozen=True)
class RunReopened:
    """A run that had ended with leftovers open goes on in its last step."""
