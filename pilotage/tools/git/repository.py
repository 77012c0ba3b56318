"""What GitPython answers about the user's repository: its commits, merge bases, branches and worktrees.

Its commands are used, and not its object classes, which know only SHA-1.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pilotage.tools.git.command import GitError, git, gitpython

if TYPE_CHECKING:
    from git import Repo

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


@contextmanager
def opened(root: Path) -> Iterator["Repo"]:
    library = gitpython()
    try:
        with library.Repo(root, expand_vars=False) as repo:
            repo.git.set_persistent_git_options(no_optional_locks=True, c="core.fsmonitor=false")
            yield repo
    except (library.GitError, ValueError) as error:
        raise GitError(f"git failed in {root}: {getattr(error, 'stderr', error)}") from None


def head(root: Path) -> str:
    """Empty before the first commit. git itself is asked, as `Repo.head` cannot read references in a reftable."""
    with suppress(GitError), opened(root) as repo:
        return str(repo.git.rev_parse("HEAD", verify=True))
    return ""


def empty_tree(root: Path) -> str:
    return git(root, "hash-object", "-t", "tree", "--stdin").decode().strip()


def merge_base(root: Path, revision: str) -> str:
    """Empty if the revision is unknown, or shares no history with HEAD."""
    with suppress(GitError), opened(root) as repo:
        return str(repo.git.merge_base("--end-of-options", revision, "HEAD"))
    return ""


def subjects_since(root: Path, base: str) -> list[str]:
    """Those of the latest 20 commits, oldest first."""
    with opened(root) as repo:
        listed = repo.git.rev_list(f"{base}..HEAD", "--", max_count=20, reverse=True, format="subject %s")
    return [line.removeprefix("subject ") for line in str(listed).split("\n")[1::2]]


def is_amid_merge(root: Path) -> bool:
    """Or a rebase, revert or cherry-pick."""
    folder = os.fsdecode(git(root, "rev-parse", "--absolute-git-dir")).removesuffix("\n")
    return any(Path(folder, name).exists() for name in _UNDER_WAY)


def is_dirty(root: Path) -> bool:
    """`Repo.is_dirty` runs `git diff`, which would rewrite the user's index."""
    with opened(root) as repo:
        return bool(repo.git.status(porcelain=True, untracked_files="normal"))
