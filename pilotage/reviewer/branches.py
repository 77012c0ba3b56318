"""Which branch is under review, and where it began."""

from contextlib import suppress
from pathlib import Path

from pilotage.tools.git import repository
from pilotage.tools.git.command import GitError

_USUAL_BASES = ("origin/HEAD", "main", "master", "trunk", "develop", "@{upstream}")


def current(root: Path) -> str:
    """Empty on a detached HEAD, and where there is no repository."""
    with suppress(GitError), repository.opened(root) as repo:
        return str(repo.git.branch(show_current=True))
    return ""


def existing(root: Path) -> set[str]:
    with suppress(GitError), repository.opened(root) as repo:
        return set(str(repo.git.for_each_ref("refs/heads", format="%(refname:lstrip=2)")).splitlines())
    return set()


def likely_base(root: Path) -> str:
    """The first of the usual bases that lacks some of HEAD's commits, by its short name. Empty if there is none."""
    head = repository.head(root)
    for revision in _USUAL_BASES if head else ():
        if repository.merge_base(root, revision) not in ("", head):
            with repository.opened(root) as repo:
                return str(repo.git.rev_parse(revision, abbrev_ref=True)) or revision
    return ""
