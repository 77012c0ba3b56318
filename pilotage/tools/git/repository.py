"""What GitPython answers about the user's repository: its commits, merge bases, branches and worktrees."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pilotage.tools.git.command import GitError, gitpython

if TYPE_CHECKING:
    from git import Repo


@contextmanager
def opened(root: Path) -> Iterator["Repo"]:
    git = gitpython()
    try:
        with git.Repo(root, expand_vars=False) as repo:
            repo.git.set_persistent_git_options(no_optional_locks=True, c="core.fsmonitor=false")
            yield repo
    except (git.GitError, ValueError) as error:
        raise GitError(f"git failed in {root}: {getattr(error, 'stderr', error)}") from None


def head(root: Path) -> str:
    """Empty before the first commit. git itself is asked, as `Repo.head` cannot read references in a reftable."""
    with suppress(GitError), opened(root) as repo:
        return str(repo.git.rev_parse("HEAD", verify=True))
    return ""


def merge_base(root: Path, revision: str) -> str:
    """Empty if the revision is unknown, or shares no history with HEAD."""
    with suppress(GitError), opened(root) as repo:
        return next((commit.hexsha for commit in repo.merge_base("--end-of-options", revision, "HEAD")), "")
    return ""


def subjects_since(root: Path, base: str) -> list[str]:
    """Those of the latest 20 commits, oldest first."""
    with opened(root) as repo:
        return [str(commit.summary) for commit in repo.iter_commits(f"{base}..HEAD", max_count=20, reverse=True)]


def is_dirty(root: Path) -> bool:
    """`Repo.is_dirty` runs `git diff`, which would rewrite the user's index."""
    with opened(root) as repo:
        return bool(repo.git.status(porcelain=True, untracked_files="normal"))
