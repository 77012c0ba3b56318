"""The events in which a person has their say: gates, and steering."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pilotage.records.changes import Change
from pilotage.records.prompts import Role
from pilotage.records.words import Span

Actor = Literal["person", "critic"]


@dataclass(frozen=True)
class GateOpened:
    """A question to a person or the auto-critic. An answer holds for as long as `kind` and `key` stay the same.

    `hunks` are the lines of a change's `content`, from 0, at which its hunks begin. With `only_choices` a question
    takes no free text. `always` says that "always allow this" is on offer.
    """

    gate: str
    kind: str
    key: str
    content: str
    reviewer: Actor = "person"
    warning: str = ""
    choices: tuple[str, ...] = ()
    only_choices: bool = False
    hunks: tuple[int, ...] = ()
    always: bool = False


@dataclass(frozen=True)
class GateDelivered:
    """An adapter has passed the gate on to someone."""

    gate: str


@dataclass(frozen=True)
class GateReferred:
    """The auto-critic handed the gate to the person."""

    gate: str
    reason: str


@dataclass(frozen=True)
class GateAnswered:
    """`text` answers a question or replaces a plan or command. `change` replaces the proposed change.

    `rejected` is the diff of the hunks that were left out of it. `edited` says that the person rewrote some, and
    `edits` is the diff from what was proposed to what they wrote.
    """

    gate: str
    approved: bool
    by: Actor = "person"
    note: str = ""
    text: str | None = None
    change: Change | None = None
    rejected: str = ""
    edited: bool = False
    edits: str = ""


@dataclass(frozen=True)
class Steered:
    """A person's word from outside the loop."""

    note: str = ""
    todo: str = ""
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class WordEdited:
    word: int
    text: str


@dataclass(frozen=True)
class WordWithdrawn:
    word: int


@dataclass(frozen=True)
class AnswerReused:
    """A question came again after a retry, and got the answer that the person had given."""

    word: int
    text: str


@dataclass(frozen=True, order=True)
class Piece:
    """What one of a run's edits did to one file. `place` is among its changes. An edit of folders alone has no path."""

    place: int
    path: str


@dataclass(frozen=True)
class Carried:
    """A write of the branch that is left, which the files still show. With a `step` it is an edit that stands."""

    change: Change
    step: int = 0
    unsure: bool = False


@dataclass(frozen=True)
class Retried:
    """The first event of a branch. `options` are those that the run had when it left the old one.

    The files may not be as they were at that point: some pieces are `taken_back`, since the person undid them later,
    and some files `stayed` for a conflict. The `carried` writes lead from that point to the files as they are.
    `note` is what the person said with it, which also follows as an event of its own.
    """

    step: int
    options: dict[str, Any] = field(default_factory=dict)
    taken_back: tuple[Piece, ...] | None = None
    carried: tuple[Carried, ...] = ()
    stayed: tuple[str, ...] = ()
    note: str = ""


@dataclass(frozen=True)
class SectionSet:
    """For that `span`, a role's prompts hold this text under that name; an empty text drops the section."""

    role: Role
    name: str
    text: str
    span: Span = "branch"
    share: str = ""


@dataclass(frozen=True)
class ReplyAmended:
    """The role's next reply. `share` tells apart Coders that work side by side."""

    role: Role
    text: str
    share: str = ""
