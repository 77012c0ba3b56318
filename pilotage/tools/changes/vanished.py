"""Noticing that edits are no longer in the working tree."""

from pilotage.records.changes import Change, FileChange
from pilotage.tools.changes.arithmetic import carry, inverse, sides
from pilotage.tools.git.command import GitError, git
from pilotage.tools.tree.workspace import Workspace


def edits(workspace: Workspace, change: Change) -> list[str]:
    """The files that hold nothing of a Change any more. One in which a person has reworked it is not among them."""
    workspace.refresh()
    reversal, conflicts = carry(workspace, inverse([change]))
    present = {file.path for file in reversal}
    clashing = {file.path: file for file in conflicts}
    return [
        file.path
        for file in change
        if file.path not in present and (file.path not in clashing or _is_another(workspace, file, clashing[file.path]))
    ]


def _is_another(workspace: Workspace, file: FileChange, since: FileChange) -> bool:
    """Whether the file is that of another commit: as git has it, and with none of the lines that were added."""
    (old, new), now = sides(workspace, file), sides(workspace, since)[1]
    if (set(new.lines) - set(old.lines)) & set(now.lines) or not (workspace.root / ".git").exists():
        return False
    try:
        return not git(workspace.root, "status", "--porcelain", "--ignored", "--", f":(literal){file.path}")
    except GitError:
        return False
