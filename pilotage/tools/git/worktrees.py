"""A git worktree and a branch for one run."""

import re
import secrets
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from pilotage.records.errors import PilotageError, UsageError
from pilotage.tools.git import repository
from pilotage.tools.git.command import GitError
from pilotage.tools.shell import running


@dataclass(frozen=True)
class Worktree:
    root: Path
    branch: str


def create(origin: Path, folder: Path, task: str) -> Worktree:
    name = secrets.token_hex(4)
    if not repository.head(origin):
        raise UsageError(f"A worktree starts from a commit, and {origin} has none. Commit first.")
    words = "-".join(re.findall(r"[a-z0-9]+", task.lower()[:200])[:4])[:30].strip("-")
    made = Worktree(folder.resolve() / name / origin.name, f"pilotage/{words or 'run'}-{name}")
    made.root.parent.mkdir(parents=True, exist_ok=True)
    try:
        with repository.opened(origin) as repo:
            repo.git.worktree("add", "-q", "-b", made.branch, made.root, "HEAD")
    except GitError:
        if (made.root / ".git").exists():  # only its hook failed
            remove(origin, made)
        raise
    return made


def set_up(origin: Path, worktree: Worktree, command: str, timeout: float) -> None:
    finished = running.run(f"export ORIGIN={shlex.quote(str(origin))}\n{command}", worktree.root, timeout)
    if finished.exit_code:
        raise PilotageError(
            f"The command of the setting worktree_setup exited with {finished.exit_code}, so no run was started.\n"
            f"{finished.output.strip()[-1000:]}"
        )


def remove(origin: Path, worktree: Worktree) -> None:
    """Only for one in which no run has worked."""
    with repository.opened(origin) as repo:
        repo.git.worktree("remove", "-ff", worktree.root)
        repo.delete_head(worktree.branch, force=True)
    shutil.rmtree(worktree.root.parent, ignore_errors=True)
