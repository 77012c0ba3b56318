"""Reading what the stand-ins built on `hooks/sh/common.sh` leave: a folder `reports/STEM.NUMBER` for each start.

    folder      where the runner started
    out         what it printed, as far as it got
    exit        its exit code; missing if it was killed
    narrowed    present if it was held to the Selection

The project's own files are never read here: the check may have run on another tree than the one that is there now.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from pilotage.critic.runners.launch import Launch, read_or_explain, report_text
from pilotage.records.evidence import RunnerReport

DETAIL_CHARS = 4000
_COLOUR = re.compile(r"\x1b(?:\[[0-9;]*m|\(B)")


@dataclass(frozen=True)
class Recording:
    """One start of a runner."""

    launch: Launch
    path: Path

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    def text(self, name: str) -> str:
        return _COLOUR.sub("", report_text(self.path / name)) if self.has(name) else ""

    def lines(self, name: str) -> list[str]:
        """The whole lines of a file. What follows the last line feed was cut off."""
        return self.text(name).split("\n")[:-1]

    def relative(self, path: str) -> str:
        return self.launch.relative(path, self.text("folder").removesuffix("\n"))

    @property
    def failed(self) -> bool:
        return self.text("exit").strip() != "0"


def read_recorded(launch: Launch, runner: str, read: Callable[[Recording], RunnerReport]) -> Iterator[RunnerReport]:
    """A report for each start of a runner. Its name, with dashes for spaces, is the STEM."""
    for path in sorted(launch.reports.glob(f"{runner.replace(' ', '-')}.[0-9]*")):
        recording = Recording(launch, path)
        report = read_or_explain(runner, partial(read, recording))
        problem = report.problem if recording.has("exit") else "died before the end of its report"
        yield replace(report, problem=problem, narrowed=recording.has("narrowed"))


def json_objects(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    """The lines that are JSON objects. Any others are a runner's prose."""
    for line in lines:
        if line.startswith('{"'):
            with suppress(ValueError):
                yield json.loads(line)


def shortened(detail: str) -> str:
    """A failure's output, without its middle if it is long."""
    detail = detail.strip("\n")
    if len(detail) <= DETAIL_CHARS:
        return detail
    return f"{detail[: DETAIL_CHARS // 2]}\n[...]\n{detail[-DETAIL_CHARS // 2 :]}"


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0][:300]


def some_of(names: list[str]) -> str:
    """The first few names, for a sentence."""
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
