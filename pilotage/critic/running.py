"""Running a check once, on one tree, and reading what its runners reported."""

import json
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pilotage.critic.runners.junit import JUNIT
from pilotage.critic.runners.launch import Launch, Runner, Words
from pilotage.critic.runners.registry import RUNNERS
from pilotage.critic.script_commands import Read, unfold
from pilotage.records.checks import Check
from pilotage.records.evidence import EVERYTHING, Reading, RunnerReport, Selection
from pilotage.tools.shell import running

NO_TEST = "it ran no test"
_HOOKS = Path(__file__).with_name("runners") / "hooks"
# After these, nothing of a check is left that could have failed.
_IDLE = ("echo", "printf", "true", ":", "exit", "rm", "touch")


@dataclass(frozen=True)
class Site:
    """Where a check runs. `enclose` is given a folder that the command must be able to write to.

    `variables` are added to its environment.
    """

    root: Path
    read: Read
    enclose: Callable[[Path], running.Enclosure | None] = lambda _: None
    variables: Mapping[str, str] = field(default_factory=dict)


def run_check(
    check: Check,
    site: Site,
    selection: Selection = EVERYTHING,
    timeout: float = 900,
    pulse: Callable[[int], str | None] = lambda _: None,
) -> Reading:
    """Run a check and read its reports. `pulse` is told how many tests are done, and may give a reason to stop."""
    steps = unfold(check.command, check.folder, site.read)
    with tempfile.TemporaryDirectory(prefix="pilotage-", ignore_cleanup_errors=True) as name:
        scratch, folder = Path(name).resolve(), site.root / check.folder
        enclosure = site.enclose(scratch)
        launch = Launch(check.command, site.root, folder, scratch, selection, steps, check.junit)
        _fill_scratch(launch)
        # No run sees the temporary files of an earlier one.
        launch.environment = enclosure.environment() if enclosure else {**os.environ, "TMPDIR": str(scratch / "tmp")}
        launch.environment |= site.variables
        for runner in RUNNERS:
            runner.prepare(launch)
        counter = _ResultCounter(launch.reports)
        finished = running.run(
            launch.command, folder, timeout, enclosure, lambda: pulse(counter.count()), launch.environment
        )
        found = [report for runner in RUNNERS for report in runner.read(launch)]
    if any(report.tests for report in found if report.runner != JUNIT.name):  # the file only repeats them
        found = [report for report in found if report.runner != JUNIT.name]
    reports = tuple(_with_unique_ids(found, site.root))
    reading = Reading(finished.exit_code, finished.output, finished.seconds, reports)
    return replace(
        reading, unexplained=_unexplained(reading, steps), stopped=finished.stopped, blocked=finished.blocked
    )


def runners_of(steps: Iterable[Words]) -> list[Runner]:
    """The runner that each step starts, for the steps that start one."""
    return [runner for words in steps if (runner := _runner_of(words))]


def _runner_of(words: Words) -> Runner | None:
    return next((runner for runner in RUNNERS if runner.is_called(words)), None)


def _fill_scratch(launch: Launch) -> None:
    shutil.copytree(_HOOKS, launch.hooks, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile)
    launch.reports.mkdir()
    (launch.scratch / "tmp").mkdir(exist_ok=True)
    wanted, root = launch.selection, launch.root
    files = {"only": [str(root / path) for path in wanted.only], "skip": [str(root / path) for path in wanted.skip]}
    (launch.hooks / "selection.json").write_text(
        json.dumps({"root": str(root), "ids": wanted.ids, "listing": wanted.listing, **files})
    )


def _with_unique_ids(reports: list[RunnerReport], root: Path) -> Iterator[RunnerReport]:
    """The reports with tests of one name numbered, and with paths in tracebacks starting at the root."""
    seen = Counter[str]()
    for report in reports:
        tests = []
        for test in report.tests:
            seen[test.id] += 1
            name = test.id if seen[test.id] == 1 else f"{test.id} #{seen[test.id]}"
            tests.append(replace(test, id=name, detail=test.detail.replace(f"{root}/", "")))
        yield replace(report, tests=tuple(tests))


def _unexplained(reading: Reading, steps: Sequence[Words]) -> str:
    if troubled := next((report for report in reading.reports if report.problem), None):
        return f"{troubled.runner} {troubled.problem}"
    if not reading.exit_code:
        return ""
    if reading.exit_code in (126, 127):
        return "it could not start"
    failed = {report.runner for report in reading.reports if report.diagnostics or any(t.fails for t in report.tests)}
    if not failed:
        is_empty = reading.reports and not reading.tests and all(map(is_of_tests, reading.reports))
        return NO_TEST if is_empty else f"it exited with {reading.exit_code}"
    # A failure accounts for the exit code only if nothing was to come after it.
    steps = [words for words in steps if words[0] not in _IDLE]
    expected = Counter(runner.name for runner in runners_of(steps))
    if waiting := expected - Counter(report.runner for report in reading.reports):
        return f"it stopped before {next(iter(waiting))}"
    last = _runner_of(steps[-1]) if steps else None
    if (last and last.name in failed) or (len(steps) == 1 and JUNIT.name in failed):
        return ""
    return f"it may have stopped before the end of `{' '.join(steps[-1] if steps else ())}`"


def is_of_tests(report: RunnerReport) -> bool:
    return any(runner.runs_tests for runner in RUNNERS if runner.name == report.runner)


class _ResultCounter:
    """Counts results in the reports as they grow, reading each byte once."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._read, self._count = folder, Counter[Path](), 0

    def count(self) -> int:
        for file in self._folder.glob("*.jsonl"):
            if file.is_file():
                with file.open("rb") as stream:
                    stream.seek(self._read[file])
                    news = stream.read(1_000_000).rpartition(b"\n")[0]
                self._read[file] += len(news)
                self._count += news.count(b'"outcome"') - news.count(b'"listed"')
        return self._count
