"""Reading what our hooks write from inside a runner: `reports/RUNNER-*.jsonl`, an object a line.

    {"narrowed": true}                                    first, as the runner starts
    {"file": "/abs/a.py", "name": "A::test_b", "outcome": "failed", "detail": "..."}
    {"file": "/abs/a.py", "rule": "F401", "message": "...", "line": 3}
    {"ended": true, "problem": ""}                        last; without it, the runner died on the way

Each line is written as soon as it is known, so that a run that is cut short keeps what had finished. A test may be
`listed` first, and get its result later. A file that is `unloaded` has no name.
"""

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import get_args

from pilotage.critic.runners.launch import Launch, read_or_explain, report_text
from pilotage.records.evidence import Diagnostic, Outcome, RunnerReport, Test


def read_hooked(launch: Launch, runner: str, stem: str = "") -> Iterator[RunnerReport]:
    """A report for each start of a runner. `stem` begins the files' names, if the runner's name does not."""
    for file in sorted(launch.reports.glob(f"{stem or runner}-*.jsonl")):
        yield read_or_explain(runner, partial(_report, launch, runner, file))


def _report(launch: Launch, runner: str, report: Path) -> RunnerReport:
    # What follows the last line feed was cut off.
    lines = [json.loads(line) for line in report_text(report).split("\n")[:-1]]
    relative = {path: launch.relative(path) if path else "" for path in {line.get("file", "") for line in lines}}
    results: list[Test] = []
    listed: list[Test] = []
    for line in (line for line in lines if line.get("outcome") in get_args(Outcome)):
        file = relative[line.get("file", "")]
        name = "::".join(filter(None, [file, line.get("name", "")]))
        test = Test(name, file, line["outcome"], str(line.get("detail", "")))
        (listed if test.outcome == "listed" else results).append(test)
    awaited = Counter(test.id for test in listed) - Counter(test.id for test in results)
    by_id = {test.id: test for test in listed}
    diagnostics = tuple(
        Diagnostic(relative[line["file"]], str(line["rule"]), str(line["message"]), int(line.get("line") or 0))
        for line in lines
        if "rule" in line
    )
    ending = next((line for line in lines if line.get("ended")), None)
    problem = str(ending.get("problem", "")) if ending else "died before the end of its report"
    tests = (*results, *(by_id[name] for name in awaited.elements()))
    return RunnerReport(runner, tests, diagnostics, problem, any(line.get("narrowed") for line in lines[:1]))
