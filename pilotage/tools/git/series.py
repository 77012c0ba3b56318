"""Committing a series of trees on top of HEAD, with the user's hooks and signing. No file is written to."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pilotage.records.errors import PilotageError, UsageError
from pilotage.tools.git import commits, repository
from pilotage.tools.git.command import GitError, git, names
from pilotage.tools.git.trees import Trees


def require_ready(root: Path) -> None:
    """Refuse at once what would fail, or go wrong, after all the checks have run."""
    if not (root / ".git").exists():
        raise UsageError(f"{root} is not a git repository, so it can have no commit. Run `git init`.")
    if repository.is_amid_merge(root) or git(root, "ls-files", "--unmerged"):
        raise UsageError("A merge, rebase, revert or cherry-pick is under way. Finish or abort it, then split.")
    if not repository.is_dirty(root):
        raise UsageError("Nothing differs from HEAD, so there is nothing to split. Commits are never rewritten.")
    untracked = names(git(root, "ls-files", "-z", "--others", "--exclude-standard"))
    if nested := [path for path in untracked if path.endswith("/")]:
        raise UsageError(f"{nested[0]} is a repository of its own. Make it a submodule, or let git ignore it.")
    try:
        git(root, "var", "GIT_COMMITTER_IDENT")
    except GitError:
        raise UsageError("git does not know who you are. Set user.name and user.email with `git config`.") from None


def made_so_far(root: Path, parent: str, trees: Sequence[str]) -> int | None:
    """How many of a series' trees are committed. None if HEAD is neither its parent nor one of its commits."""
    if (head := repository.head(root)) == parent:
        return 0
    with suppress(GitError):
        listed = git(root, "rev-list", f"--max-count={len(trees)}", "--format=%T %P", head).decode()
        rows = [line.split() for line in listed.splitlines()[1::2]]
        for count, (_, *parents) in enumerate(rows, 1):
            if "".join(parents) == parent:
                return count if [row[0] for row in reversed(rows[:count])] == list(trees[:count]) else None
    return None


def commit(trees: Trees, series: Sequence[tuple[str, str]], made: int) -> None:
    """Commit each tree with its message, after the first `made`. Those that were made stay, whatever happens next."""
    root, first = trees.root, repository.head(trees.root)
    try:
        for number, (tree, message) in enumerate(series[made:], made + 1):
            state = f"Commit {number} of {len(series)}"
            trees.load(tree)
            try:
                commits.commit_index(root, trees.env, message)
            except GitError as error:
                raise PilotageError(f"{state} was refused, so its work and the rest are uncommitted. {error}") from None
            if trees.of_commit(repository.head(root)) != tree:
                raise PilotageError(f"{state} was changed by a git hook, so the series ends there. Look at HEAD.")
    finally:
        if made or repository.head(root) != first:  # left as it was, the index would seem to take the commits back
            git(root, "reset", "--quiet", "--", ":/")


def latest(root: Path, count: int) -> list[str]:
    """The short id and subject of the newest commits, oldest first."""
    listed = git(root, "rev-list", f"--max-count={count}", "--reverse", "--format=%h %s", "HEAD", "--")
    return listed.decode("utf-8", "replace").split("\n")[1::2]
