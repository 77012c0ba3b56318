"""A git worktree and a branch for one run."""

import os
import re
import secrets
import shlex
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pilotage.records.errors import PilotageError, UsageError
from pilotage.tools.git import repository
from pilotage.tools.git.command import GitError, git, names
from pilotage.tools.shell import running


@dataclass(frozen=True)
class Worktree:
    root: Path
    branch: str
    warnings: tuple[str, ...] = ()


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
    return replace(made, warnings=tuple(_add_submodules(origin, made.root)))


def _add_submodules(origin: Path, root: Path) -> list[str]:
    """Check out those that the origin has checked out, from there. Gives a warning for each that fails."""
    warnings = []
    for name, path in _submodules(root).items():
        if not (origin / path / ".git").exists():
            continue
        try:
            _add_submodule(origin / path, root, name, path)
        except GitError as error:
            warnings.append(f"The submodule {path} is missing. Run `git submodule update --init` in {root}. {error}")
        else:
            warnings += _add_submodules(origin / path, root / path)
    return warnings


def _submodules(root: Path) -> dict[str, str]:
    """The path of each, by its name."""
    if not (root / ".gitmodules").is_file():
        return {}
    try:
        listed = names(git(root, "config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"))
    except GitError:  # exit code 1: there is none
        return {}
    entries = (entry.split("\t", 1) for entry in names(git(root, "ls-files", "-sz")))
    links = {path for about, path in entries if about.startswith("160000")}
    settings = (entry.partition("\n") for entry in listed)
    return {key[len("submodule.") : -len(".path")]: path for key, _, path in settings if path in links}


def _add_submodule(source: Path, root: Path, name: str, path: str) -> None:
    """The address is given for this one command, as a worktree shares its settings with the origin."""
    settings = {f"submodule.{name}.url": str(source), f"submodule.{name}.active": "true"}
    env = {"GIT_ALLOW_PROTOCOL": "file", "GIT_LITERAL_PATHSPECS": "1", "GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    git(root, "submodule", "update", "--quiet", "--checkout", "--", path, env=env)
    with suppress(GitError):  # it may have no remote
        address = os.fsdecode(git(source, "config", "remote.origin.url")).removesuffix("\n")
        git(root / path, "config", "--", "remote.origin.url", address)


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
        repo.git.branch("-D", worktree.branch)
    shutil.rmtree(worktree.root.parent, ignore_errors=True)
