"""What runners report, and the evidence that comes of comparing the old tree with the new."""

from dataclasses import dataclass
from typing import Literal

# `skipped` includes a test that is expected to fail. `unloaded` is a whole file or package that could not be loaded.
# `listed` is a test that exists and has no result: the run only listed tests, or ended before this one.
Outcome = Literal["passed", "failed", "skipped", "unloaded", "listed"]


@dataclass(frozen=True)
class Test:
    """`id` is `FILE::NAME`, with `::` between the parts of a name, and stays the same when lines shift.

    `file` is relative to the root. It is empty for a demand on the suite as a whole, such as its coverage.
    `detail` is the traceback of a failure, or the reason for a skip.
    """

    id: str
    file: str
    outcome: Outcome
    detail: str = ""

    @property
    def fails(self) -> bool:
        return self.outcome in ("failed", "unloaded")


@dataclass(frozen=True)
class Diagnostic:
    """An error from a linter or a compiler. `file` is relative to the root."""

    file: str
    rule: str
    message: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {f'{self.rule} ' if self.rule else ''}{self.message}"


@dataclass(frozen=True)
class RunnerReport:
    """What one start of one runner reported.

    `problem` says why that is not all that it should have reported, in words that follow the runner's name.
    A `narrowed` report covers only the Selection that was asked for.
    """

    runner: str
    tests: tuple[Test, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    problem: str = ""
    narrowed: bool = False


@dataclass(frozen=True)
class Selection:
    """Which tests are wanted; by default all. A runner may run more than these, but none that it would not run anyway.

    They are those in the `only` files, if any are given, and of those the `ids`, if any are given. The `skip` files
    are not wanted. With `listing`, tests are wanted by name alone, and none need run.
    """

    only: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    listing: bool = False


EVERYTHING = Selection()
LISTING = Selection(listing=True)
# Why a check was stopped, if the person did it.
SKIPPED = "was skipped by the user"


@dataclass(frozen=True)
class Reading:
    """One run of a check. `stopped` says why it was cut short, and `blocked` what the sandbox seems to have refused.

    `unexplained` says why the reports are not the whole story, as when a chain of commands ends early.
    """

    exit_code: int
    output: str = ""
    seconds: float = 0.0
    reports: tuple[RunnerReport, ...] = ()
    unexplained: str = ""
    stopped: str = ""
    blocked: str = ""

    @property
    def tests(self) -> dict[str, Test]:
        return {test.id: test for report in self.reports for test in report.tests}

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [each for report in self.reports for each in report.diagnostics]

    @property
    def narrowed(self) -> bool:
        return any(report.narrowed for report in self.reports)


@dataclass(frozen=True)
class Remark:
    """What there is to say about a test or a check. `name` is the test's id, or the check's label."""

    name: str
    detail: str = ""


@dataclass(frozen=True)
class Evidence:
    """What the checks show about the tree whose hash is `tree`. All that is not a Remark is a test's id.

    `failing` is what newly fails, or is named by the task and does not pass. `lost` are tests that passed, and are
    now skipped or gone. `proven` tests are new or changed, fail on the old code and pass now; `proven_by_loading`
    ones cannot even be loaded there; `unproven` ones are new and pass there too. With `doubted`, the Planner is yet
    to hear of those. `gaps` are the reasons why the change is unverified even if nothing fails. `unnoticed` are hunks
    that can be taken back with no test failing, and `noticed` counts the others that were tried.
    """

    tree: str = ""
    passed: int = 0
    passed_checks: tuple[str, ...] = ()
    mended: tuple[str, ...] = ()
    failing: tuple[Remark, ...] = ()
    lost: tuple[Remark, ...] = ()
    old: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    not_run: tuple[Remark, ...] = ()
    set_aside: tuple[Remark, ...] = ()
    proven: tuple[str, ...] = ()
    proven_by_loading: tuple[str, ...] = ()
    unproven: tuple[str, ...] = ()
    doubted: bool = False
    gaps: tuple[str, ...] = ()
    unnoticed: tuple[str, ...] = ()
    noticed: int = 0
