"""The commands with which a person steers a run."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Answer:
    """Answer the open gate; with `gate`, only if that is the one.

    A question is answered by picking a `choice`, counted from 1, or with a `text`. A text that is a choice's number
    stands for that choice, unless it is `verbatim`.
    `edited` replaces a plan or a command, and `files` the contents a change would write.
    `hunks` are the numbers, from 1, of the only hunks to write; `hunk_texts` holds new lines for some of them.
    Edited lines that bring in a syntax error are refused, unless they are wanted `as_is`.
    `always` allows the command, as edited, in this repository from now on.
    """

    run: str
    approved: bool
    gate: str = ""
    note: str = ""
    text: str | None = None
    edited: str | None = None
    files: dict[str, bytes] | None = None
    hunks: tuple[int, ...] | None = None
    hunk_texts: dict[int, str] = field(default_factory=dict)
    always: bool = False
    choice: int | None = None
    verbatim: bool = False
    as_is: bool = False


@dataclass(frozen=True)
class Settle:
    """Decide on leftovers by their numbers: `take` a suggestion, or `leave` a line as it is.

    It may come at any time. A run that has ended with them open can then be resumed. With `gate`, it is refused
    unless that one is open.
    """

    run: str
    take: tuple[int, ...] = ()
    leave: tuple[int, ...] = ()
    leave_rest: bool = False
    accept_unread: bool = False
    gate: str = ""


@dataclass(frozen=True)
class Steer:
    run: str
    note: str = ""
    todo: str = ""
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Reword:
    """Give one of the person's words, by its id, another text. That of a pin is what to pin instead, as for Curate."""

    run: str
    word: int
    text: str


@dataclass(frozen=True)
class Withdraw:
    """Take back one of the person's words, by its id. Files stay as they are."""

    run: str
    word: int


@dataclass(frozen=True)
class Pause:
    """Stop a run that any process is at work on, as Ctrl-C would there. It returns at once."""

    run: str


@dataclass(frozen=True)
class Skip:
    """End the check that is running. What it had finished counts, and the rest is listed as not run."""

    run: str


@dataclass(frozen=True)
class Undo:
    """Take back a run's changes, or one step's. If all of them are undone already, or with `redo`, put them back.

    With `unsure`, also what changed while a command or a check ran and may be someone else's work.
    """

    run: str
    step: int | None = None
    skip_conflicts: bool = False
    unsure: bool = False
    redo: bool = False


@dataclass(frozen=True)
class Retry:
    """Go back to the start of a `step` (a number or a label; by default the latest), or to before a model `call`.

    `sections` are new texts for the sections of that call's prompt, or of the Planner's. They hold for all later calls
    of that role, or just `once`. Either way a new Task or Notes lasts, and a new Goal is that of its own step.
    `plan` stands in for the step's plan, and `reply` for the call's reply.
    """

    run: str
    step: int | str | None = None
    call: int | None = None
    note: str = ""
    sections: dict[str, str] = field(default_factory=dict)
    plan: str | None = None
    reply: str | None = None
    skip_conflicts: bool = False
    once: bool = False


@dataclass(frozen=True)
class Curate:
    """Change the memento. `target` is a tag, or for `add` a path, `path:10-20` or a symbol."""

    run: str
    action: Literal["add", "pin", "unpin", "drop"]
    target: str
