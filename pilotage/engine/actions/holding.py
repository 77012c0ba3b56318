"""In guided mode a plan's edits are held, so that they reach the person as one change.

They are written when the plan ends, together with the Coder's, or ahead of the first call that needs them on disk.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from pilotage.engine.core.state import Pending
from pilotage.engine.session import Log, Tree
from pilotage.records.changes import LINK, Change
from pilotage.tools.changes.arithmetic import total
from pilotage.tools.changes.unwritten import Unwritten

_EDITS = frozenset({"write", "edit", "replace", "delete", "revert"})
# These know the tree through its Workspace alone, which can show them the held edits. Any other tool gets them written.
_LOOKUPS = frozenset({"read", "outline", "files", "search", "find_pattern", "find_definition", "locate"})
_NOTES = frozenset(
    {"memento", "forget", "todo", "close_todo", "set_coding_goal", "keep_going", "answer", "recall", "reopen"}
)


def can_hold(log: Log, tool: str) -> bool:
    step = log.step
    return tool in _EDITS and (bool(step.held) or (log.settings.mode == "guided" and step.pending == Pending()))


def must_write_before(log: Log, tool: str) -> bool:
    """Paths are resolved on disk, so the removal of a link cannot wait."""
    step = log.step
    has_link = any(file.before and file.before.mode == LINK for each in step.held for file in each.change)
    return bool(step.held) and not step.pending.is_held and (has_link or tool not in _EDITS | _LOOKUPS | _NOTES)


def held_change(log: Log, tree: Tree) -> Change:
    return total(tree.workspace, (each.change for each in log.step.held))


@contextmanager
def as_if_written(log: Log, tree: Tree) -> Iterator[None]:
    """Within this, the tree's workspace shows the held edits."""
    real = tree.workspace
    tree.workspace = Unwritten(real, held_change(log, tree)) if log.step.held else real
    try:
        yield
    finally:
        tree.workspace = real


def dropped(log: Log) -> str:
    """What the Planner is told when a step ends with edits still held."""
    paths = sorted({file.path for each in log.step.held for file in each.change})
    return f"\nNone of this plan's edits to {', '.join(paths[:20])} were written." if paths else ""
