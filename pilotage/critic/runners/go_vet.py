"""`go vet`, which `hooks/bin/go` runs again with `-json` if it fails."""

import json
import re
from collections.abc import Iterator

from pilotage.critic.runners.go_test import calls_go
from pilotage.critic.runners.launch import Runner
from pilotage.critic.runners.recorded import Recording, first_line, read_recorded
from pilotage.records.evidence import Diagnostic, RunnerReport

_OBJECT = re.compile(r"^\{\}$|^\{$.*?^\}$", re.MULTILINE | re.DOTALL)
_PLACE = re.compile(r"^(.*?)(?::(\d+))?(?::\d+)?$")
_COMPILE_ERROR = re.compile(r"^(?:vet: )?(\S.*?\.go:\d+(?::\d+)?): (.*)", re.MULTILINE)
_HEADING = re.compile(r"^(?:# |go: (?:downloading|warning)).*", re.MULTILINE)


def _report(recording: Recording) -> RunnerReport:
    text = f"{recording.text('out')}\n{recording.text('err')}"  # which of them has the JSON depends on the version
    # All else is an error that kept a package, and those that import it, from being checked.
    errors = _HEADING.sub("", _OBJECT.sub("", text)).strip()
    found = [(place, "compile", message) for place, message in _COMPILE_ERROR.findall(errors)]
    for analyzer, findings in _analyses(text):
        if isinstance(findings, dict):
            errors += f"\n{analyzer}: {findings['error']}"
        else:
            found += [(each["posn"], analyzer, each["message"]) for each in findings]
    # A package is checked both with its tests and without.
    diagnostics = tuple(_diagnostic(recording, *each) for each in dict.fromkeys(found))
    problem = f"could not check everything: {first_line(errors)}" if errors else ""
    return RunnerReport("go vet", diagnostics=diagnostics, problem=problem)


def _analyses(text: str) -> Iterator[tuple[str, list[dict[str, str]] | dict[str, str]]]:
    for packages in map(json.loads, _OBJECT.findall(text)):
        for analyzers in packages.values():
            yield from analyzers.items()


def _diagnostic(recording: Recording, place: str, rule: str, message: str) -> Diagnostic:
    file, line = _PLACE.findall(place)[0]
    return Diagnostic(recording.relative(file), rule, message, int(line or 0))


GO_VET = Runner(
    "go vet",
    lambda words: calls_go(words, "vet"),
    lambda launch: launch.intercept("go"),
    lambda launch: read_recorded(launch, "go vet", _report),
    runs_tests=False,
    language="go",
)
