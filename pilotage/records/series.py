"""Splitting the uncommitted change into a series of commits, and the events that hold the series."""

from dataclasses import dataclass

from pilotage.records.evidence import Remark


@dataclass(frozen=True)
class Splitting:
    """What `pilotage split` is asked for. With `fast`, the slow checks are left out."""

    with_model: bool = True
    fast: bool = False


@dataclass(frozen=True)
class Draft:
    """One commit to be: its message, and the ids of its units."""

    subject: str
    body: str
    units: tuple[str, ...]


@dataclass(frozen=True)
class CheckedCommit:
    """A draft with the git `tree` that it leads to. `passed` names checks, and `gaps` say what is not known.

    `failing` is what fails on that tree and did not before the series. `moved` says why units came from later commits.
    """

    draft: Draft
    tree: str
    passed: tuple[str, ...] = ()
    failing: tuple[Remark, ...] = ()
    gaps: tuple[str, ...] = ()
    moved: tuple[str, ...] = ()


@dataclass(frozen=True)
class SeriesDrafted:
    """The way from the commit `head`, empty in a new repository, to the working tree as the git tree `target`."""

    head: str
    target: str
    drafts: tuple[Draft, ...]
    by_person: bool = False


@dataclass(frozen=True)
class SeriesChecked:
    """The latest drafts, mended and checked. `text` is the series as a person reads and edits it."""

    commits: tuple[CheckedCommit, ...]
    text: str
    warning: str = ""
