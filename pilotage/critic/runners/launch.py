"""What an adapter is, and what it is given to work with.

A check is any shell command, and a runner may stand behind `npm test` or `make`. So an adapter does not call its
runner. It prepares the command's environment such that the runner, wherever it starts, leaves a report in a folder.
"""

import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pilotage.records.evidence import RunnerReport, Selection

MAX_REPORT_BYTES = 100_000_000
Words = Sequence[str]


class UnreadableReport(Exception):
    """The message says what is wrong with a report, in words that follow the runner's name."""


@dataclass
class Launch:
    """One run of a check. Adapters may change `command`, and add to `environment`, which starts as the caller's.

    `steps` are the simple commands that it comes to, with package scripts and make targets unfolded. `junit` is the
    glob of report files that the settings name for it. `scratch` is a new folder that the command may write to. It
    holds a copy of `hooks/`, with `selection.json` in it, and the folder `reports/`.
    """

    command: str
    root: Path
    folder: Path
    scratch: Path
    selection: Selection
    steps: Sequence[Words]
    junit: str = ""
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def hooks(self) -> Path:
        return self.scratch / "hooks"

    @property
    def reports(self) -> Path:
        return self.scratch / "reports"

    def relative(self, path: str, folder: str | Path = "") -> str:
        """A runner's path from the root. If it is relative, it starts at `folder`, by default the check's own."""
        return os.path.relpath(os.path.normpath(Path(folder or self.folder, path)), self.root)

    def prepend(self, variable: str, value: str, separator: str = os.pathsep) -> None:
        """Put a value at the head of a list in the environment, unless it is in it."""
        if value not in (present := self.environment.get(variable, "")):
            self.environment[variable] = f"{value}{separator}{present}" if present else value

    def write_list(self, name: str, items: Iterable[object]) -> None:
        """Write a file into `hooks` for a stand-in to read, one item a line."""
        (self.hooks / name).write_text("".join(f"{item}\n" for item in items), "utf-8", "surrogateescape")

    def intercept(self, program: str, script: str = "") -> None:
        """Have a script of `hooks/bin`, by default its namesake, stand in for a program on the PATH."""
        if shutil.which(program, path=self.environment.get("PATH")):
            (folder := self.scratch / "bin").mkdir(exist_ok=True)
            shutil.copyfile(self.hooks / "bin" / (script or program), folder / program)
            (folder / program).chmod(0o755)
            self.prepend("PATH", str(folder))


@dataclass(frozen=True)
class Runner:
    """An adapter. `is_called` says whether a simple command starts this runner.

    `prepare` and `read` are called for every check, as a script may start a runner unseen. `read` gives a report for
    each start, and none if there was none. One that `narrows` can run chosen files alone, and one that `lists` can
    name its tests much faster than it runs them. It bears only on source files of its `language`, if it has one.
    """

    name: str
    is_called: Callable[[Words], bool]
    prepare: Callable[[Launch], None]
    read: Callable[[Launch], Iterable[RunnerReport]]
    runs_tests: bool = True
    narrows: bool = False
    lists: bool = False
    language: str = ""


def has_program(words: Words, *names: str) -> bool:
    """Whether one of the words is such a program, in any folder, or a variable named for it."""
    return any(word.rpartition("/")[2].strip("$(){}").lower() in names for word in words)


def report_text(file: Path) -> str:
    if file.is_symlink() or not file.is_file():
        raise UnreadableReport("left no report")
    if file.stat().st_size > MAX_REPORT_BYTES:
        raise UnreadableReport(f"wrote a report of over {MAX_REPORT_BYTES:,} bytes, the limit")
    return file.read_text("utf-8-sig", "replace")


def read_or_explain(runner: str, read: Callable[[], RunnerReport]) -> RunnerReport:
    """The report that `read` gives, or else one whose `problem` says why it could not."""
    try:
        return read()
    except UnreadableReport as error:
        return RunnerReport(runner, problem=str(error))
    except (LookupError, TypeError, ValueError, AttributeError):
        return RunnerReport(runner, problem="wrote a report that cannot be read")
