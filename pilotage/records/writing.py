"""The events in which files change: edits, commands and undos."""

from dataclasses import dataclass

from pilotage.records.changes import Change, Folders, Snapshot
from pilotage.records.interventions import Piece
from pilotage.records.reports import Report


@dataclass(frozen=True)
class ChangeHeld:
    """An edit that waits for the plan's next ones, to go through one gate with them.

    A policy may `request` that gate, with a reason, or say that the edit `is_allowed` without one.
    """

    change: Change
    request: str | None = None
    is_allowed: bool = False


@dataclass(frozen=True)
class ChangeProposed:
    change: Change


@dataclass(frozen=True)
class Refactored:
    """A refactoring that is about to be proposed. Its `change` holds for as long as the files hash to its `basis`.

    `numbers` are those of the report's `code` leftovers.
    """

    report: Report
    change: Change = ()
    basis: str = ""
    call: str = ""
    numbers: tuple[int, ...] = ()


@dataclass(frozen=True)
class Undone:
    """`edits` are the places, among the run's changes, of those taken back; with `redo`, of those put back.

    `pieces` are the parts of them that it reached: all but the files that it `skipped`. `untouched` are files that
    were already as they should be.
    """

    change: Change
    diff: str
    edits: tuple[int, ...]
    redo: bool = False
    skipped: tuple[str, ...] = ()
    pieces: tuple[Piece, ...] | None = None
    untouched: Change = ()


@dataclass(frozen=True)
class CommandBegan:
    """A shell command, or a call of a tool that a program added. One on a stage needs no snapshot `before`."""

    command: str
    before: Snapshot | None = None
    sandboxed: bool = False


@dataclass(frozen=True)
class CommandEnded:
    """`exit_code` is None if the command was interrupted. `blocked` is what the sandbox seems to have kept it from.

    `change` is what it wrote, or with no stage what the snapshots around it differ by. The `unsure` paths in that may
    be someone else's work, and `lost` are files that it removed and no snapshot holds. `unsaved` are the dependencies,
    build output and shared logs that it wrote. `refused` says why nothing that it wrote has reached the tree.
    One that `keeps_running` is a background process, of which only the start has ended.
    """

    exit_code: int | None
    output: str = ""
    change: Change = ()
    diff: str = ""
    lost: tuple[str, ...] = ()
    blocked: str = ""
    unsure: tuple[str, ...] = ()
    unsaved: tuple[str, ...] = ()
    refused: str = ""
    folders: Folders = ()
    keeps_running: bool = False


@dataclass(frozen=True)
class WriteBegan:
    """The writer's journal: stored before the first byte is written. An undo or a command carries its ending."""

    change: Change
    undo: Undone | None = None
    command: CommandEnded | None = None
    folders: Folders = ()


@dataclass(frozen=True)
class WriteReversed:
    reason: str


@dataclass(frozen=True)
class ChangeApplied:
    """`report` is what a refactoring said about it, as text."""

    change: Change
    diff: str
    report: str = ""
    folders: Folders = ()
