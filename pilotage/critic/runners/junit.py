"""JUnit XML from any command: the files that the settings name, or the one that it writes to `$CHECK_JUNIT`."""

import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from pilotage.critic.runners.launch import Launch, Runner, UnreadableReport, Words, report_text
from pilotage.critic.runners.recorded import Recording, read_recorded, shortened
from pilotage.records.errors import ToolError
from pilotage.records.evidence import Outcome, RunnerReport, Test
from pilotage.tools.text import globs

# A Makefile's `$(CHECK_JUNIT)` comes to us in lower case.
_MENTION = re.compile(r"\bCHECK_JUNIT\b|(?<![\w/.-])check_junit(?![\w/.-])")
_WILDCARD = re.compile(r"[*?\[{]")
_ANY_DEPTH = 100


@dataclass(frozen=True)
class Case:
    """A `testcase` element. `file` is as the report has it, and mostly empty."""

    file: str
    classname: str
    name: str
    outcome: Outcome
    detail: str


def read_cases(file: Path) -> list[Case]:
    """The cases of one report. Raises UnreadableReport."""
    try:
        root = ElementTree.fromstring(report_text(file).lstrip())
    except ElementTree.ParseError as error:
        raise UnreadableReport(f"wrote a report that is cut off or malformed: {file.name}: {error}") from None
    if root.tag not in ("testsuites", "testsuite"):
        raise UnreadableReport(f"wrote a report that is not JUnit XML: {file.name}")
    cases = [_case(element) for element in root.iter("testcase")]
    for suite in root.iter("testsuite"):
        errors = [each for each in suite if each.tag in ("error", "failure")]
        cases += [Case("", suite.get("name", ""), "suite", "failed", _detail(each)) for each in errors]
    counts = (each.get(kind, "0") for each in (root, *root.iter("testsuite")) for kind in ("errors", "failures"))
    if any(count.strip("0") for count in counts) and not any(case.outcome == "failed" for case in cases):
        raise UnreadableReport(f"wrote a report that counts failures but names none: {file.name}")
    return cases


def _case(element: ElementTree.Element) -> Case:
    from junitparser import TestCase

    case = TestCase.fromelem(element)  # type: ignore[no-untyped-call]
    outcome: Outcome = "passed"
    if case.is_failure or case.is_error:
        outcome = "failed"
    elif case.is_skipped or element.get("status") in ("notrun", "disabled", "skipped"):
        outcome = "skipped"
    said = [_detail(each) for each in element if each.tag in ("failure", "error", "skipped")]
    if outcome == "failed":
        said += filter(None, [case.system_out, case.system_err])
    return Case(element.get("file", ""), case.classname or "", case.name or "", outcome, "\n".join(said))


def _detail(result: ElementTree.Element) -> str:
    message, text = result.get("message", ""), result.text or ""
    return text if message in text else f"{message}\n{text}"


def gathered(recording: Recording) -> dict[str, Path]:
    """The copies that `hooks/sh/gather.sh` made, by their paths from the folder that it searched."""
    top = recording.path / "files"
    return {file.relative_to(top).as_posix(): file for file in sorted(top.rglob("*")) if file.is_file()}


def _is_called(words: Words) -> bool:
    return any(map(_MENTION.search, words))


def _split(glob: str) -> tuple[str, tuple[str, ...]]:
    """The folder that a glob starts in, and the parts that follow."""
    parts = PurePosixPath(glob).parts
    fixed = list(takewhile(lambda part: not _WILDCARD.search(part), parts[:-1]))
    return str(PurePosixPath(*fixed)), parts[len(fixed) :] or ("*",)


def _prepare(launch: Launch) -> None:
    # Steps leave out assignments and redirections, so the command is looked at too.
    if _MENTION.search(launch.command) or any(map(_is_called, launch.steps)):
        launch.environment["CHECK_JUNIT"] = str(launch.reports / "junit.xml")
    elif launch.junit:
        folder, parts = _split(launch.junit)
        depth = _ANY_DEPTH if "**" in launch.junit else len(parts)
        name = re.sub(r"\{.*\}", "*", parts[-1])
        (script := launch.scratch / "wrappers" / "junit").parent.mkdir(exist_ok=True)
        shutil.copyfile(launch.hooks / "bin" / "junit", script)
        # The command gets a shell of its own, of the same kind, so it may end in any way that it likes.
        gather = shlex.join(["sh", str(script), folder, str(depth), name])
        launch.command = f'{gather} "$0" -c {shlex.quote(launch.command)}'


def _read(launch: Launch) -> Iterator[RunnerReport]:
    if launch.environment.get("CHECK_JUNIT") == str(file := launch.reports / "junit.xml"):
        yield _report(launch, [file])
    else:
        yield from read_recorded(launch, "junit", _from_glob)


def _from_glob(recording: Recording) -> RunnerReport:
    glob = recording.launch.junit
    try:
        pattern = globs.compiled("/".join(["", *_split(glob)[1]]))
    except ToolError as error:
        return RunnerReport("junit", problem=f"has no report to read: {error}")
    if files := [file for path, file in gathered(recording).items() if pattern.fullmatch(path)]:
        return _report(recording.launch, files)
    if any(pattern.fullmatch(path.removeprefix("./")) for path in recording.lines("present")):
        return RunnerReport("junit", problem=f"left no new report: what is at {glob} is from an earlier run")
    return RunnerReport("junit", problem=f"left no report at {glob}")


def _report(launch: Launch, files: list[Path]) -> RunnerReport:
    tests, problem = [], ""
    for file in files:
        try:
            tests += [_test(launch, case) for case in read_cases(file)]
        except UnreadableReport as error:
            problem = problem or str(error)
    return RunnerReport("junit", tuple(tests), problem=problem)


def _test(launch: Launch, case: Case) -> Test:
    file = launch.relative(case.file) if case.file else ""
    return Test("::".join(filter(None, [file, case.classname, case.name])), file, case.outcome, shortened(case.detail))


JUNIT = Runner("junit", _is_called, _prepare, _read)
