"""What a front end can ask of the engine."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pilotage.records.checks import Comparison
from pilotage.records.conversations import Attachment as Attachment, Commit as Commit, Share as Share
from pilotage.records.flows import Flow
from pilotage.records.reviews import Judge as Judge, Scope
from pilotage.records.series import Splitting
from pilotage.records.steering import (
    Answer as Answer,
    Curate as Curate,
    Pause as Pause,
    Retry as Retry,
    Reword as Reword,
    Settle as Settle,
    Skip as Skip,
    Steer as Steer,
    Undo as Undo,
    Withdraw as Withdraw,
)


@dataclass(frozen=True)
class Start:
    """Begin a run in the repository around `folder`. `options` are settings that outrank every file.

    It is the main loop, unless it has a `plan` of the user's, a `flow`, or something to `review`, `check` or `split`.
    A review is of a `patch`, if it has one: a diff or a mailed series.
    It joins the conversation of the run that it comes `after`. Its memento begins with `pins`, as for Curate.

    With `explores` it changes nothing, and answers with a plan in prose. By default it does so while such a plan is
    under discussion. With `accepts` it carries that plan out: as it stands if that is empty, or else in this wording.
    """

    folder: Path
    task: str
    plan: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    flow: Flow | None = None
    review: Scope | None = None
    pins: tuple[str, ...] = ()
    after: str = ""
    worktree: bool = False
    group: str = ""
    check: Comparison | None = None
    explores: bool | None = None
    accepts: str | None = None
    images: tuple[Attachment, ...] = ()
    split: Splitting | None = None
    patch: bytes | None = None


def remembering(start: Start, everywhere: bool = False) -> Start:
    """The run that adds the task, as a rule, to the repository's instructions; or to the user's own."""
    plan = f"remember({start.task!r}{', everywhere=True' if everywhere else ''})\n"
    return replace(start, task=f"Remember: {start.task}", plan=plan)


@dataclass(frozen=True)
class Resume:
    run: str
    options: dict[str, Any] = field(default_factory=dict)


Command = (
    Start | Share | Commit | Resume | Answer | Settle | Curate | Steer | Reword | Withdraw
    | Pause | Skip | Undo | Retry | Judge
)  # fmt: skip
