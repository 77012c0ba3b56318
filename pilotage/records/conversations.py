"""The commands that concern a whole conversation: the runs that follow one another by `Start.after`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Attachment:
    """An image that comes with a message, as the bytes of its file."""

    name: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Commit:
    """Commit all that the conversation of a run has changed since its last commit, and nothing else."""

    run: str
    message: str


@dataclass(frozen=True)
class Share:
    """Run a command of the person's own, as their shell would, and add it with its output to a conversation.

    It needs no approval and has no sandbox. What it writes is the person's work, which undo leaves alone.
    """

    folder: Path
    command: str
    after: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    group: str = ""
