"""Background processes, as front ends list and stop them. They belong to this program, not to an engine or a run."""

from pathlib import Path

from pilotage.records.errors import ToolError, UsageError
from pilotage.records.processes import Process
from pilotage.tools.git.command import find_root
from pilotage.tools.shell import background


def listed(folder: Path | None = None) -> list[Process]:
    """Oldest first: those of the repository around a folder, or all. It is cheap enough for a status line."""
    started = background.started()
    root = find_root(folder) if folder and started else None
    return [each.describe() for each in started if root in (None, each.root)]


def output(number: int) -> str:
    """The end of what a process has printed, masked."""
    return _numbered(number).output()


def stop(number: int) -> Process:
    """Returns when it has ended. To stop one that has ended already does nothing."""
    (process := _numbered(number)).stop()
    return process.describe()


def _numbered(number: int) -> background.Background:
    try:
        return background.numbered(number)
    except ToolError as error:
        raise UsageError(str(error)) from None
