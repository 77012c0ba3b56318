"""The runners for JavaScript. Each has a hook in `hooks/node`, which is loaded into every Node that a check starts.

The hooks add one thing to the format of `hooked.py`. A test's name ends in a NUL and a number, and a later line with
the same ending replaces the earlier one. So a result is written at once, though a failing `after` hook may undo it.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from pilotage.critic.runners.hooked import read_hooked
from pilotage.critic.runners.launch import Launch, Runner, Words
from pilotage.records.evidence import RunnerReport, Test

_SERIAL = re.compile(r"\x00(\d+)$")
_ALIASES = {"_mocha": "mocha", "vue-tsc": "tsc", "react-scripts": "jest"}
_PROGRAMS = ("jest", "vitest", "mocha", "eslint", "tsc", *_ALIASES)
# Words that come before the program that a command is about.
_WRAPPERS = (
    *("npx", "pnpx", "bunx", "npm", "pnpm", "yarn", "corepack", "exec", "dlx", "run", "node", "tsx"),
    *("env", "cross-env", "dotenv", "c8", "nyc", "time", "timeout", "xvfb-run"),
)
_NAMES_A_PACKAGE = ("-p", "--package", "-F", "--filter", "-w", "--workspace", "-C", "--dir", "--cwd", "--prefix")


def _install(launch: Launch) -> None:
    path = str(launch.hooks / "node" / "preload.cjs").replace("\\", "\\\\").replace('"', '\\"')
    option = f'--require "{path}"'
    if launch.environment.get("CHECK_NODE_PRELOAD") == option:
        return
    launch.environment["CHECK_NODE_OPTIONS"] = launch.environment.get("NODE_OPTIONS", "")
    launch.environment["CHECK_NODE_PRELOAD"] = option
    launch.prepend("NODE_OPTIONS", option, " ")
    # A script that sets the variable itself would shut the hooks out.
    launch.intercept("node")


def _read(launch: Launch, runner: str, stem: str) -> Iterator[RunnerReport]:
    for report in read_hooked(launch, runner, stem):
        # Tests of one name are numbered by their order, which must not depend on which finished first.
        latest = sorted({test.id: test for test in report.tests}.values(), key=_place)
        tests = tuple(replace(test, id=_SERIAL.sub("", test.id)) for test in latest)
        problem = report.problem
        if not problem and not launch.selection.listing and any(test.outcome == "listed" for test in tests):
            problem = "stopped before its last test"
        yield replace(report, tests=tests, problem=problem)


def _place(test: Test) -> tuple[str, int]:
    serial = _SERIAL.search(test.id)
    return test.file, int(serial[1]) if serial else 0


def _runner_of(words: Words) -> str:
    """The name of the runner that a command starts, even behind `npx` and the like; empty if it starts none."""
    for at, word in enumerate(words):
        previous = words[at - 1] if at else ""
        if word == "--test" and any(_name(each) in ("node", "tsx") for each in words[:at]):
            return "node --test"
        name = _name(word)
        if previous in _NAMES_A_PACKAGE or word.startswith("-") or "=" in word or word[:1].isdigit():
            continue
        if name in _PROGRAMS and (not at or re.search(r"^[^/]*$|bin/[^/]*$|node_modules/", word)):
            return "" if name == "react-scripts" and "test" not in words else _ALIASES.get(name, name)
        may_be_a_value = previous.startswith("-") and previous != "--" and "=" not in previous
        if name not in _WRAPPERS and not may_be_a_value:
            return ""
    return ""


def _name(word: str) -> str:
    """A program's plain name: `bin/jest.js`, `jest@29` and `$JEST` are all `jest`."""
    return re.sub(r"@.*|\.[cm]?js$", "", word.rpartition("/")[2].strip("$(){}").lower())


def _runner(name: str, *, runs_tests: bool, lists: bool = False, stem: str = "") -> Runner:
    """An adapter for one of these runners. All that run tests can be held to chosen files."""
    return Runner(
        name,
        lambda words: _runner_of(words) == name,
        _install,
        lambda launch: _read(launch, name, stem),
        runs_tests=runs_tests,
        narrows=runs_tests,
        lists=lists,
        language="javascript",
    )


JEST = _runner("jest", runs_tests=True)
VITEST = _runner("vitest", runs_tests=True)
MOCHA = _runner("mocha", runs_tests=True, lists=True)
NODE_TEST = _runner("node --test", runs_tests=True, stem="node_test")
ESLINT = _runner("eslint", runs_tests=False)
TSC = _runner("tsc", runs_tests=False)
