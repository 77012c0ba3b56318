"""What a person can do about a failure, as data, so that each front end can offer it in its own way."""

from dataclasses import dataclass
from typing import Literal

Action = Literal[
    "answer", "as_is", "commit", "name_model", "raise_budget", "raise_daily_budget", "raise_batch_budget", "redo",
    "resume", "retry", "settle", "show", "skip_conflicts", "undo", "undo_unsure", "other",
]  # fmt: skip
# Why a run stopped. Runs that were stored without one have "".
Cause = Literal[
    "", "paused", "interrupted", "error", "budget", "daily_budget", "batch_budget", "max_steps", "max_failures",
    "repetition", "own_work_failed",
]  # fmt: skip


@dataclass(frozen=True)
class Remedy:
    """`in_flags` words it for the command line. A front end with controls of its own goes by the `action`."""

    action: Action
    in_flags: str


@dataclass(frozen=True)
class Conflict:
    """A file that an undo or a retry cannot restore. `diff` has what someone did to the very `lines` in question."""

    path: str
    why: Literal["lines", "in_use", "lost"]
    diff: str = ""


def without_remedy(message: str, remedy: Remedy | None) -> str:
    return message.removesuffix(remedy.in_flags).rstrip() if remedy else message
