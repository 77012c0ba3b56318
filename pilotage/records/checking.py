"""The events in which a change is checked and judged."""

from dataclasses import dataclass

from pilotage.records.changes import Change
from pilotage.records.checks import Check, CheckResult
from pilotage.records.evidence import Evidence


@dataclass(frozen=True)
class CheckBegan:
    """A trial of a check is running. `purpose` says on which tests or tree, if not on all of the new one."""

    check: Check
    purpose: str = ""


@dataclass(frozen=True)
class CheckTried:
    """The end of a trial. `key` stands for all that its result depends on. `reading` and `output` are stored texts.

    In a `clean` trial nothing failed. A `baseline` was taken before the run's first write.
    """

    check: Check
    key: str
    purpose: str
    reading: str
    output: str
    seconds: float
    clean: bool
    baseline: bool = False


@dataclass(frozen=True)
class CheckSkipped:
    """The person ended the trial that was running."""


@dataclass(frozen=True)
class CheckRan:
    """What a check's trials come to. Only stores of format 1 hold ones that are a `baseline`, or `cached`."""

    result: CheckResult
    baseline: bool = False
    cached: bool = False


@dataclass(frozen=True)
class ChecksWrote:
    """`change` is what checks, such as a formatter, did to the run's files. `litter` are others that they write."""

    change: Change
    diff: str
    litter: tuple[str, ...] = ()


@dataclass(frozen=True)
class BackupTaken:
    """Checks are about to run. `manifest` is the blob that lists the copies of files that git could not restore."""

    manifest: str


@dataclass(frozen=True)
class BackupCompared:
    """`change` has the files of the backup that were changed or removed while the checks ran, by them or a person."""

    change: Change = ()


@dataclass(frozen=True)
class OverwritesAdopted:
    """The person wants those changes undone too. From here on they count among the run's own, as unsure."""

    changes: tuple[Change, ...]


@dataclass(frozen=True)
class ChecksEnded:
    """All of a step's checks that are due have run."""

    evidence: Evidence | None = None


@dataclass(frozen=True)
class EvidenceLapsed:
    """The tree has changed since the checks ran, so they run again."""


@dataclass(frozen=True)
class Contested:
    """The Planner holds that these failures or lost tests should not block the run. The person may have `agreed`."""

    names: tuple[str, ...]
    reason: str
    agreed: bool


@dataclass(frozen=True)
class Summarized:
    """`loss_was_asked` says that the task asks for the tests that are now skipped or gone to be so."""

    summary: str
    solved: bool
    acceptable: bool
    loss_was_asked: bool = False
