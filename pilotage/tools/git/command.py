"""Running git: in our private repository, and in the user's, which only commits and worktrees write to."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from pilotage.records.errors import PilotageError, UsageError

# Set inside git hooks, where they would point our commands at the wrong repository or index.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
_inherited: dict[str, str] = {}


class GitError(PilotageError):
    pass


def gitpython() -> ModuleType:
    """It is slow to import, and fails to if there is no git."""
    try:
        import git
    except ImportError:
        raise UsageError("Pilotage needs git. Install it, or put it on the PATH.") from None
    for name in _INHERITED:
        if value := os.environ.pop(name, None):
            _inherited[name] = os.path.abspath(value)  # noqa: PTH100
    return git


def git(folder: Path, *arguments: str, env: dict[str, str] | None = None, stdin: bytes = b"") -> bytes:
    """For plumbing commands, whose input and output are bytes."""
    with tempfile.TemporaryFile() as feed:
        feed.write(stdin)
        feed.seek(0)
        status, out, errors = (
            gitpython()
            .Git(folder)
            .execute(
                ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments],
                istream=feed,
                env=env,
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
            )
        )
    if status:
        raise GitError(f"git {arguments[0]} failed in {folder}: {errors or out[-500:].decode('utf-8', 'replace')}")
    return bytes(out)


def index_of_hook(root: Path) -> dict[str, str]:
    """The environment that shows what is being committed: `git commit -a` gives its hooks an index of their own."""
    folder = Path(os.fsdecode(git(root, "rev-parse", "--absolute-git-dir")).removesuffix("\n"))
    index = _inherited.get("GIT_INDEX_FILE")
    return {"GIT_INDEX_FILE": index} if index and Path(index).parent.resolve() == folder.resolve() else {}


def names(output: bytes) -> list[str]:
    """The fields of a git command's `-z` output."""
    return os.fsdecode(output).split("\0")[:-1]


def tracked(root: Path) -> set[str]:
    try:
        return set(names(git(root, "ls-files", "-z"))) if (root / ".git").exists() else set()
    except GitError:
        return set()


def tracked_by_state(root: Path) -> dict[str, bool]:
    """For each tracked file, whether it differs from what git holds of it."""
    try:
        entries = names(git(root, "ls-files", "-z", "-t", "--cached", "--modified")) if (root / ".git").exists() else []
    except GitError:
        return {}
    edited = {entry[2:] for entry in entries if entry.startswith("C ")}
    return {entry[2:]: entry[2:] in edited for entry in entries}


def ignored_among(root: Path, paths: Sequence[str]) -> list[str]:
    """A tracked file is not ignored, whatever the rules say."""
    if not (paths and (root / ".git").exists()):
        return []
    try:
        return names(git(root, "check-ignore", "-z", "--stdin", stdin=os.fsencode("\0".join(paths))))
    except GitError:  # exit code 1: none is
        return []


def find_root(folder: Path) -> Path:
    """The top of the working tree around a folder; the folder itself if git has none, or ignores it."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Name the repository with -C DIR.")
    folder = folder.resolve()
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    if root == folder:
        return root
    try:
        ignored = git(root, "check-ignore", "--stdin", "-z", "-nv", stdin=bytes(folder) + b"\0")
    except GitError:  # exit code 1: not ignored
        return root
    return root if names(ignored)[2].startswith("!") else folder
