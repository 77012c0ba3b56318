"""`ruff check`, which two variables make write its report as JSON."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from pilotage.critic.runners.launch import Launch, Runner, Words, has_program, read_or_explain, report_text
from pilotage.records.evidence import Diagnostic, RunnerReport

_FORMAT = re.compile(r" --output-format[= ][\w-]+")


def _is_called(words: Words) -> bool:
    return has_program(words, "ruff") and "check" in words


def _prepare(launch: Launch) -> None:
    # The variables name one file, which a second call would overwrite.
    if sum(map(_is_called, launch.steps)) != 1:
        return
    if sum(has_program(words, "ruff") for words in launch.steps) > 1:
        launch.intercept("ruff")
    if len(launch.steps) == 1:
        launch.command = _FORMAT.sub("", launch.command)
    elif any(word.startswith("--output-f") for words in filter(_is_called, launch.steps) for word in words):
        return
    launch.environment |= {"RUFF_OUTPUT_FORMAT": "json", "RUFF_OUTPUT_FILE": str(launch.reports / "ruff.json")}


def _read(launch: Launch) -> Iterator[RunnerReport]:
    if (file := launch.reports / "ruff.json").exists():
        yield read_or_explain("ruff", lambda: _report(launch, file))


def _report(launch: Launch, file: Path) -> RunnerReport:
    found = tuple(
        Diagnostic(launch.relative(each["filename"]), each["code"] or "", each["message"], each["location"]["row"])
        for each in json.loads(report_text(file))
    )
    return RunnerReport("ruff", diagnostics=found)


RUFF = Runner("ruff", _is_called, _prepare, _read, runs_tests=False, language="python")
