"""What a front end can ask of the engine."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pilotage.records.checks import Comparison
from pilotage.records.flows import Flow
from pilotage.records.reviews import Judge as Judge, Scope
from pilotage.records.steering import (
    Answer as Answer,
    Curate as Curate,
    Pause as Pause,
    Retry as Retry,
    Settle as Settle,
    Skip as Skip,
    Steer as Steer,
    Undo as Undo,
)


@dataclass(frozen=True)
class Start:
    """Begin a run in the repository around `folder`. `options` are settings that outrank every file.

    It is the main loop, unless it has a `plan` of the user's, a `flow`, or something to `review` or to `check`.
    Its memento begins with that of the run that it comes `after`, and with `pins` as for Curate.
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


@dataclass(frozen=True)
class Resume:
    run: str
    options: dict[str, Any] = field(default_factory=dict)


Command = Start | Resume | Answer | Settle | Curate | Steer | Pause | Skip | Undo | Retry | Judge
