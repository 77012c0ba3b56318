"""Shell commands that can destroy uncommitted work or print an excluded file. These are the usual ways, not all."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from pilotage.tools.git.command import GitError, git, names, tracked
from pilotage.tools.shell.bash import Part
from pilotage.tools.tree.workspace import Workspace

_DESTRUCTIVE = re.compile(
    r"""git\ (?:
        checkout\b(?!\ -b\ \S+$) | restore\b(?!\ (?:--staged|-S)\ (?!.*(?:--worktree|-W)))
      | reset\b.*\ --(?:hard|merge) | clean\b(?!.*\ (?:-[a-z]*n|--dry-run)) | stash\b(?!\ (?:list|show))
      | (?:switch|rm|mv|worktree\ remove|submodule\ \w+)\b.*\ (?:-[a-z]*f|--force|--discard-changes)
      | (?:checkout-index|read-tree)\b | branch\b.*\ -D | (?:merge|rebase|cherry-pick|am)\ --abort
    ) | find\ .*-delete\b | (?:shred|truncate)\b | rsync\ .*--delete | (?:hg|svn)\ (?:revert|purge)""",
    re.VERBOSE,
)
# These print names, states or messages, and nothing of a file.
_DISCREET = re.compile(
    r"""git\ (?:
        (?:status|log|add|commit)\b
        (?!.*\ (?:-[a-zA-Z]*[puvULce]|--(?!oneline|short|porcelain|stat|format|pretty|name-|\ )))
      | (?:ls-files|ls-tree|rev-parse|rev-list|branch|tag|remote|describe|shortlog|config|mv|rm|switch|fetch|push)\b
    )""",
    re.VERBOSE,
)


def reveals_excluded(workspace: Workspace, part: Part) -> bool:
    """Whether this is a git command that prints contents, in a repository where git holds an excluded file."""
    prints = any(words[0] == "git" and not _DISCREET.match(" ".join(words)) for words in part.readings)
    if not (prints and workspace.exclude):
        return False
    if any(map(workspace.excludes, tracked(workspace.root))):
        return True
    try:
        ever = git(workspace.root, "log", "--all", "--format=", "--name-only", "--no-renames", "--diff-filter=A", "-z")
    except GitError:
        return False
    return any(map(workspace.excludes, names(ever)))


def destroys_work(workspace: Workspace, part: Part, ours: Collection[str], elsewhere: bool) -> bool:
    """`ours` are files that the run made. `elsewhere` says that the command may have left the root with `cd`."""
    for words in part.readings:
        if _DESTRUCTIVE.match(" ".join(words)):
            return True
        if words[0] in ("rm", "unlink"):
            paths = [word for word in words[1:] if not word.startswith("-")]
            # A wrapper such as xargs or find supplies paths of its own.
            if elsewhere or len(part.readings) > 1 or not all(_is_safe(workspace, path, ours) for path in paths):
                return True
    return False


def _is_safe(workspace: Workspace, word: str, ours: Collection[str]) -> bool:
    """Whether all that is at a path is committed, or the run's own."""
    if re.search(r"[*?\[{$`~]", word):
        return False
    if not os.path.lexists(target := workspace.root / word):
        return True
    path = os.path.relpath(Path(os.path.realpath(target.parent), target.name), workspace.root)
    if path in ours:
        return True
    if path.startswith("..") or ".git" in path.split("/") or (target / ".git").exists():
        return False
    try:
        status = git(workspace.root, "--literal-pathspecs", "status", "--porcelain", "-z", "-uall", "--ignored", path)
    except GitError:
        return False
    return all(entry[3:] in ours for entry in names(status))
