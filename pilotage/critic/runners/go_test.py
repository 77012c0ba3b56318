"""`go test`, which `hooks/bin/go` runs with `-json`. A subtest's id is `FILE::TestA::sub`."""

import re
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from pilotage.critic.runners.launch import Launch, Runner, Words, has_program
from pilotage.critic.runners.recorded import Recording, first_line, json_objects, read_recorded, shortened, some_of
from pilotage.records.evidence import Outcome, RunnerReport, Test
from pilotage.tools.tree.folders import parents_of

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_DECLARED = re.compile(r"(.*?_test\.go):func +((?:Test|Fuzz|Example)(?![a-z])\w*) *\((?!\w+ \*testing\.M\))")
_LISTED = re.compile(r"^(?:Test|Fuzz|Example)\w*$", re.MULTILINE)
_FRAMING = re.compile(r"=== [A-Z]+ | *--- (?:PASS|FAIL|SKIP): ")
_UNBUILT = re.compile(r"^FAIL\t(\S+) \[(?:build|setup) failed\]$", re.MULTILINE)


@dataclass
class _Package:
    """A package, and what its test binary has said. Tests go by Go's names, and the name "" is the package's own."""

    folder: str
    files: list[str] = field(default_factory=list)
    declared: dict[str, str] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    output: dict[str, list[str]] = field(default_factory=dict)
    running: set[str] = field(default_factory=set)
    failures: list[str] = field(default_factory=list)
    ending: str = ""
    build_error: str = ""

    def note(self, event: dict[str, Any]) -> None:
        action, name = event["Action"], event.get("Test", "")
        if action == "output":
            if not _FRAMING.match(event["Output"]):
                self.output.setdefault(name, []).append(event["Output"])
        elif not name:
            self.ending = action if action in _OUTCOMES else ""
        elif name.startswith("Benchmark") and action != "fail":  # one that passes gets no result
            return
        elif action in ("run", "cont"):
            self.outcomes.setdefault(name, "listed")
            self.running.add(name)
        elif action == "pause":
            self.running.discard(name)
        elif action in _OUTCOMES:
            self.running.discard(name)
            if self.outcomes.get(name) != "failed":  # with -count, one failure decides
                self.outcomes[name] = _OUTCOMES[action]
            if action == "fail":
                self.failures.append(name)

    def said(self, name: str) -> str:
        return "".join(self.output.get(name, []))

    @property
    def died(self) -> bool:
        """Whether the binary failed without the last word that the `testing` package prints."""
        return self.ending == "fail" and not {"PASS\n", "FAIL\n"} & set(self.output.get("", []))

    def test(self, name: str, outcome: Outcome, detail: str = "") -> Test:
        file = self.declared.get(name.partition("/")[0], self.folder)
        return Test(f"{file}::{name.replace('/', '::')}", file, outcome, shortened(detail))

    def unloaded(self, detail: str) -> list[Test]:
        return [Test(file, file, "unloaded", shortened(detail)) for file in self.files or [self.folder]]


def calls_go(words: Words, subcommand: str) -> bool:
    return any(has_program([word], "go") and subcommand in words[at + 1 : at + 4] for at, word in enumerate(words))


def _prepare(launch: Launch) -> None:
    launch.intercept("go")
    wanted = launch.selection
    parts = [each.split("::") for each in wanted.ids]
    only = [each[0] for each in parts] or wanted.only
    launch.write_list("go-only", (launch.root / path for path in only))
    launch.write_list("go-skip", (launch.root / path for path in wanted.skip))
    # An id without a test's name stands for a whole file or package.
    ours = [each for each in parts if each[0].endswith("_test.go") or not PurePath(each[0]).suffix]
    if ours and all(len(each) > 1 and each[0].endswith("_test.go") for each in ours):
        names = sorted({re.escape(each[1].partition(" #")[0]) for each in ours})
        launch.write_list("go-run", [f"^({'|'.join(names)})$"])
    if wanted.listing:
        (launch.hooks / "go-listing").touch()


def _report(recording: Recording) -> RunnerReport:
    tests: list[Test] = []
    problems: list[str] = []
    for package in _packages(recording):
        if package.build_error:
            tests += package.unloaded(package.build_error)
        elif recording.has("listing") and package.ending != "fail":
            tests += [package.test(name, "listed") for name in _LISTED.findall(package.said(""))]
        elif package.died and not package.outcomes:
            tests += package.unloaded(package.said(""))
            problems.append(f"ended in the package {package.folder} before any of its tests")
        else:
            if package.died:
                problems.append(_settle_death(package, recording.text("narrowed").strip()))
            tests += _results(package)
    if recording.failed and all(test.outcome == "unloaded" for test in tests):
        said = tests[0].detail if tests else recording.text("err")
        problems.append(f"could run no test: {first_line(re.sub(r'(?m)^# .*', '', said))}")
    return RunnerReport("go test", tuple(tests), problem=next(filter(None, problems), ""))


def _packages(recording: Recording) -> list[_Package]:
    packages = _described(recording)
    builds: dict[str, str] = {}
    for event in json_objects(recording.lines("out")):
        if "Package" in event:
            package = packages.setdefault(event["Package"], _Package(event["Package"]))
            package.note(event)
            if "FailedBuild" in event:
                package.build_error = builds.get(event["FailedBuild"]) or "It does not build."
        elif "ImportPath" in event:
            builds[event["ImportPath"]] = builds.get(event["ImportPath"], "") + event.get("Output", "")
    # Before Go 1.24, a failed build is told in prose.
    for path in _UNBUILT.findall("".join([recording.text("out"), *(each.said("") for each in packages.values())])):
        package = packages.setdefault(path, _Package(path))
        package.build_error = package.build_error or recording.text("err") or "It does not build."
    return list(packages.values())


def _described(recording: Recording) -> dict[str, _Package]:
    packages = {}
    for path, folder, *names in (line.split("\t") for line in recording.lines("packages")):
        files = [recording.relative(f"{folder}/{name}") for name in names]
        packages[path] = _Package(recording.relative(folder or path), files)
    owners = {file: package for package in packages.values() for file in package.files}
    for match in filter(None, map(_DECLARED.match, recording.lines("tests"))):
        file = recording.relative(match[1])
        owners[file].declared.setdefault(match[2], file)
    return packages


def _settle_death(package: _Package, chosen: str) -> str:
    """Blame the test that ended the binary, and list those that it kept from running. Gives the problem, if any."""
    innermost = sorted(package.running - parents_of(package.running))
    suspects = _settle_panic(package) or innermost
    if len(suspects) == 1:
        package.outcomes[suspects[0]] = "failed"
        package.output.setdefault(suspects[0], []).append(f"The test binary ended here.\n{package.said('')}")
    for name in package.declared:
        if re.match(chosen, name):
            package.outcomes.setdefault(name, "listed")
    # A test with subtests may have had more of them to come.
    has_subtests = any(name.partition("/")[0] in suspects for name in package.outcomes if "/" in name)
    if len(suspects) == 1 and not has_subtests and "listed" not in package.outcomes.values():
        return ""
    place = some_of([package.test(name, "failed").id for name in suspects]) or f"the package {package.folder}"
    return f"ended in {place}, before the rest of its package had run"


def _settle_panic(package: _Package) -> list[str]:
    """The test that panicked, if one did. A subtest's panic fails its parents too, and is printed under the last."""
    last = package.failures[-1] if package.failures else ""
    if not last or not re.search("^panic: ", package.said(last), re.MULTILINE):
        return []
    culprit = last
    if f".{last}(" not in package.said(last):  # its own function is not on the stack
        for name in reversed(package.failures[:-1]):
            if not name.startswith(f"{culprit}/"):
                break
            package.outcomes[culprit], culprit = "listed", name
    if culprit != last:
        package.output.setdefault(culprit, []).append(package.said(last))
    return [culprit]


def _results(package: _Package) -> list[Test]:
    failed = [name for name, outcome in package.outcomes.items() if outcome == "failed"]
    above_failures = parents_of(failed)
    tests = []
    for name, outcome in package.outcomes.items():
        detail = package.said(name) if outcome in ("failed", "skipped") else ""
        if outcome == "failed" and not detail and name in above_failures:
            tests.append(package.test(name, "passed"))  # the failure is its subtest's alone
        else:
            tests.append(package.test(name, outcome, detail))
    if package.ending == "fail" and not failed and not package.died:  # as when TestMain looks for leaks
        tests.append(package.test("TestMain", "failed", package.said("")))
    return tests


GO_TEST = Runner(
    "go test",
    lambda words: calls_go(words, "test") or has_program(words, "gotestsum"),
    _prepare,
    lambda launch: read_recorded(launch, "go test", _report),
    narrows=True,
    lists=True,
    language="go",
)
