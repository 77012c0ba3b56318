"""A patch as something to review."""

from dataclasses import replace

from pilotage.records.errors import UsageError
from pilotage.records.patches import Patched
from pilotage.records.reviews import Scope
from pilotage.reviewer import scope
from pilotage.tools.git import applying, trees
from pilotage.tools.git.command import GitError
from pilotage.tools.tree.workspace import Workspace


def scope_of(workspace: Workspace, wanted: Scope, data: bytes) -> Scope:
    """The patch is laid over the working tree, or over the revision `base`."""
    if wanted.staged:
        raise UsageError("--patch and --staged each name what to review. Give one of them.")
    scope.base_of(workspace.root, "")
    with trees.opened(workspace.root, keeps_objects=False) as git:
        diffs, working = applying.diffs_in(git, data), git.of_working_tree()
        try:
            old = git.of_commit(wanted.base) if wanted.base else working
        except GitError:
            raise UsageError(f"{wanted.base!r} is no revision. Check its name, or fetch more history.") from None
        new = applying.applied(git, old, diffs)
        change, skipped = scope.copied(workspace, git, old, new)
        overlay, _ = scope.copied(workspace, git, working, new)
    unread = {each.path: each.reason for each in skipped} | dict.fromkeys(applying.without_content(diffs), "binary")
    subjects = tuple(diff.subject for diff in diffs if diff.subject)
    return replace(wanted, base="", patch=Patched(change, overlay, unread, subjects))
