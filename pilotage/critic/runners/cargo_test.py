"""`cargo test`, through `hooks/bin/cargo`.

Cargo's JSON says which source file each test binary comes from. Stable Rust gives the results only as lines of text,
so those are checked against the totals that each binary prints. A doc test's id is `src/lib.rs::ITEM (doc 1)`,
numbered among the examples of its item.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from pilotage.critic.runners.cargo_check import Message, calls_cargo, compiler_errors, own_error
from pilotage.critic.runners.launch import Launch, Runner
from pilotage.critic.runners.recorded import Recording, first_line, json_objects, read_recorded, shortened, some_of
from pilotage.records.evidence import Outcome, RunnerReport, Test

_HEADING = re.compile(r" +(?:Running .*?([\w-]+-[0-9a-f]{16})\b.*|Doc-tests (\S+))")
_START = re.compile(r"running \d+ tests?")
_TOTALS = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;")
# What a test's child prints is not captured, and may stand on either side.
_RESULT = re.compile(r"test (\S+|.+? \(line \d+\))(?: - (?:should panic|compile fail|compile))? \.\.\. (.*)")
_OUTPUT = re.compile(r"---- (.+) stdout ----")
_LISTED = re.compile(r"(.+): (?:test|bench|benchmark)")
_LIST_TOTALS = re.compile(r"\d+ tests?, \d+ benchmarks?")
_DOC_TEST = re.compile(r"(.+?) - (?:(.*) )?\(line (\d+)\)")
_WORDS: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


@dataclass
class _Target:
    """One test binary, or one library's doc tests, with the `lines` that it printed and what they come to.

    `depth` counts the runs that are under way: a test may start one of its own.
    """

    file: str
    is_doc: bool
    lines: list[str] = field(default_factory=list)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    output: dict[str, list[str]] = field(default_factory=dict)
    totals: Counter[Outcome] = field(default_factory=Counter)
    has_harness: bool = False
    depth: int = 0
    current: str = ""
    in_summary: bool = False

    def note(self, line: str) -> None:
        self.lines.append(line)
        if _START.fullmatch(line):
            self.has_harness, self.depth = True, self.depth + 1
        elif self.depth and (totals := _TOTALS.match(line)):
            self.depth -= 1
            if not self.depth:
                self.totals.update(dict(zip(_WORDS.values(), map(int, totals.groups()), strict=True)))
                self.current, self.in_summary = "", False
        elif self.depth == 1 and line in ("failures:", "successes:"):
            self.current, self.in_summary = "", True
        elif self.depth and self.in_summary:
            self._note_output(line)
        elif self.depth == 1:
            self._note_result(line)
        elif not self.depth and (listed := _LISTED.fullmatch(line)):
            self.outcomes.setdefault(listed[1], "listed")
        elif _LIST_TOTALS.fullmatch(line):
            self.has_harness = True

    def _note_result(self, line: str) -> None:
        if result := _RESULT.search(line):
            self.current, line = result[1], result[2]
            self.outcomes[self.current] = "listed"
        if self.outcomes.get(self.current) != "listed":
            return
        word, _, reason = line.partition(", ")
        ending = next((each for each in _WORDS if word.endswith(each) or (result and word.startswith(each))), "")
        if ending:
            self.outcomes[self.current] = _WORDS[ending]
        self.output.setdefault(self.current, []).append(reason if ending else line)

    def _note_output(self, line: str) -> None:
        if (heading := _OUTPUT.fullmatch(line)) and heading[1] in self.outcomes:
            self.current = heading[1]
        elif self.current:
            self.output.setdefault(self.current, []).append(line)


def _prepare(launch: Launch) -> None:
    launch.intercept("cargo")
    if launch.selection.listing:
        (launch.hooks / "cargo-listing").touch()


def _report(recording: Recording) -> RunnerReport:
    messages = list(json_objects(recording.lines("out")))
    if not any(each.get("reason") == "build-finished" and each["success"] for each in messages):
        return _unbuilt(recording, messages)
    listed = {(each.file, each.is_doc): each.outcomes for each in _targets(recording, "list", messages)}
    tests: list[Test] = []
    problems = []
    for target in _targets(recording, "out", messages):
        if target.depth:
            target.outcomes = listed.get((target.file, target.is_doc), {}) | target.outcomes
        found = list(_tests(target)) if target.has_harness else _whole(recording, target)
        tests += found
        problems.append(_problem(target, found))
    return RunnerReport("cargo test", tuple(tests), problem=next(filter(None, problems), ""))


def _unbuilt(recording: Recording, messages: list[Message]) -> RunnerReport:
    errors: dict[str, list[str]] = {}
    for error in compiler_errors(messages):
        errors.setdefault(recording.relative(error["target"]["src_path"]), []).append(error["message"]["rendered"])
    tests = [Test(file, file, "unloaded", shortened("".join(dict.fromkeys(said)))) for file, said in errors.items()]
    reason = first_line(tests[0].detail) if tests else own_error(recording)
    return RunnerReport("cargo test", tuple(tests), problem=f"could run no test: {reason}")


def _targets(recording: Recording, name: str, messages: list[Message]) -> list[_Target]:
    """Cut the output at cargo's headings. One that names nothing that was built is from a test's own run of cargo."""
    sources = {}
    for built in (each for each in messages if each.get("reason") == "compiler-artifact"):
        target = built["target"]
        if built["executable"]:
            sources[PurePath(built["executable"]).stem] = target["src_path"]
        elif target["doctest"] and ("path+" in built["package_id"] or target["name"] not in sources):
            sources[target["name"]] = sources[target["name"].replace("-", "_")] = target["src_path"]
    targets: list[_Target] = []
    for line in recording.lines(name):
        if (heading := _HEADING.fullmatch(line)) and (source := sources.get(heading[1] or heading[2])):
            targets.append(_Target(recording.relative(source), is_doc=bool(heading[2])))
        elif targets:
            targets[-1].note(line)
    return targets


def _tests(target: _Target) -> Iterator[Test]:
    names = _doc_names(list(target.outcomes))
    for name, outcome in target.outcomes.items():
        detail = "\n".join(target.output.get(name, [])) if outcome in ("failed", "skipped") else ""
        if outcome == "failed" and not detail:  # with --nocapture, no output is known to be one test's
            detail = "\n".join(target.lines)
        yield Test(f"{target.file}::{names.get(name, name)}", target.file, outcome, shortened(detail))


def _doc_names(names: list[str]) -> dict[str, str]:
    """Names for doc tests that have no line numbers in them."""
    seen, steady = Counter[str](), {}
    for match in sorted(filter(None, map(_DOC_TEST.fullmatch, names)), key=lambda each: (each[1], int(each[3]))):
        item = match[2] or "crate"
        seen[item] += 1
        steady[match[0]] = f"{item} (doc {seen[item]})"
    return steady


def _whole(recording: Recording, target: _Target) -> list[Test]:
    """A target that names no tests, as one with `harness = false`, is one test."""
    name = f"{target.file}::{'doc tests' if target.is_doc else 'main'}"
    if any(re.search(r"error: (?:doc)?test failed, to rerun", line) for line in target.lines):
        return [Test(name, target.file, "failed", shortened("\n".join(target.lines)))]
    if target.is_doc:
        return []
    has_run = recording.has("exit") and not recording.has("narrowed")
    return [Test(name, target.file, "passed" if has_run else "listed")]


def _problem(target: _Target, tests: list[Test]) -> str:
    if target.depth:
        unfinished = [test.id for test in tests if test.outcome == "listed"]
        return f"ended in {target.file} with no result for {some_of(unfinished) or 'some of its tests'}"
    if not target.has_harness:
        return f"failed in {target.file} without naming a test" if any(test.fails for test in tests) else ""
    if Counter(test.outcome for test in tests if test.outcome != "listed") != target.totals:
        return f"printed results for {target.file} that do not add up to its totals"
    return ""


CARGO_TEST = Runner(
    "cargo test",
    lambda words: calls_cargo(words, "test", "t"),
    _prepare,
    lambda launch: read_recorded(launch, "cargo test", _report),
    lists=True,
    language="rust",
)
