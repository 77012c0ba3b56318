"""The tasks in `tasks/*.toml`, and their judge.

A task has a `kind`, a `project` and the `ask` that a tool is given; a job also has `follow_ups`, each sent when the
one before is finished. The rest is hidden from the tool:

    test      a program in the project's language that must succeed
    gone      for each glob, a pattern that no file may match any more; "" if no such file may exist
    facts     for a question, patterns that the answer must match; the tree must then be unchanged
    solution  a shell script that makes a right change, or prints a right answer; it needs GNU sed and perl

A `project` is named in `cost_projects.py`, or is `pilotage@COMMIT`: this repository as it was then, with only the files
of `tests` that the task lists as `kept_tests`, so that its suite takes seconds. Its `test` is a file for pytest, and
may use the fixtures of that commit.

The release's own suite must also be no worse than before: no new failure, and no fewer tests that pass.
"""

import json
import os
import re
import signal
import subprocess
import tomllib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cost_projects import PROJECTS, Copy, Project, cached, fresh_copy, label, node_modules

SETS = ("tuning", "held-out")
GROUPS = {
    "Refactorings": ("rename", "move", "signature", "restructuring"),
    "Fixes and features": ("fix", "feature"),
    "Follow-up jobs": ("job",),
    "Questions": ("question",),
}
BUNDLER = "esbuild@0.28.2"
TIMEOUT = 600
WITH_FIXTURES = "cat > tests/test_hidden.py && pytest -q --tb=short --color=no -p no:cacheprovider tests/test_hidden.py"


@dataclass(frozen=True)
class Language:
    """`passed` and `failed` match lines of the suite's output. `hidden` reads a test from standard input."""

    suite: str
    passed: str
    failed: str
    hidden: str


LANGUAGES = {
    "python": Language(
        "pytest -q -rpfE --tb=line --color=no -p no:cacheprovider tests",
        r"^PASSED ",
        r"^(?:FAILED|ERROR) \S+",
        "python -",
    ),
    "typescript": Language(
        "node_modules/.bin/tsc --noEmit --pretty false",
        r"(?!)",
        r"error TS\d+.*",
        '"$BUNDLER" --bundle --platform=node --loader=ts --log-level=error | node -',
    ),
    "go": Language(
        "go test -count=1 -v ./...",
        r"^--- PASS",
        r"^--- FAIL: \S+|\[build failed\]",
        "cat > hidden_test.go && go test -count=1 -run Hidden .",
    ),
    "rust": Language(
        "cargo test --no-fail-fast",
        r"^test .* ok$",
        r"^test .* FAILED$|^error: could not compile",
        "cat > tests/hidden.rs && cargo test --test hidden",
    ),
}


@dataclass(frozen=True)
class Task:
    id: str
    set: str
    kind: str
    project: Project
    ask: str
    solution: str
    test: str = ""
    gone: dict[str, str] = field(default_factory=dict)
    facts: list[str] = field(default_factory=list)
    follow_ups: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Verdict:
    """Why the hidden test fails, and how the release's suite is worse. Both are empty if the task is solved."""

    unmet: str
    broken: str

    @property
    def passed(self) -> bool:
        return not (self.unmet or self.broken)


def load() -> list[Task]:
    """A file's name begins with its set, so that held-out tasks can stay unread."""
    return [
        _task(name, chosen, **entry)
        for chosen in SETS
        for file in sorted(Path(__file__).with_name("tasks").glob(f"{chosen}*.toml"))
        for name, entry in tomllib.loads(file.read_text("utf-8")).items()
    ]


def _task(name: str, chosen: str, project: str, ask: str, kept_tests: tuple[str, ...] = (), **rest) -> Task:
    own = Project("pilotage", "python", project, kept_tests=tuple(kept_tests))
    return Task(name, chosen, project=own if kept_tests else PROJECTS[project], ask=ask.strip(), **rest)


def execute(command: list, folder: Path, environment: dict[str, str], timeout: float, text: str = ""):
    """The exit code and the output. The command's children end with it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(
        command, cwd=folder, env=environment, text=True, errors="replace", start_new_session=True, **pipes
    ) as process:
        try:
            output = process.communicate(text, timeout)[0]
        except subprocess.TimeoutExpired as late:
            return 124, f"{(late.output or b'').decode(errors='replace')}\nTimed out after {timeout} s."
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        return process.returncode, output


def shell(copy: Copy, script: str, text: str = "", **variables: str) -> tuple[int, str]:
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    return execute(command, copy.folder, copy.environment | variables, TIMEOUT, text)


def _suite(copy: Copy) -> dict:
    language = LANGUAGES[copy.project.language]
    code, output = shell(copy, language.suite)
    passed, failed = (re.findall(each, output, re.MULTILINE) for each in (language.passed, language.failed))
    return {"code": code, "passed": len(passed), "failed": failed, "end": output[-500:]}


def baseline(project: Project) -> dict:
    def build(folder):
        with fresh_copy(project) as copy:
            result = _suite(copy)
        if result["code"] and not result["passed"]:
            raise SystemExit(f"The suite of {project.release} does not run here:\n{result['end']}")
        folder.mkdir()
        (folder / "suite.json").write_text(json.dumps(result))

    return json.loads((cached(f"{label(project)}-baseline", build) / "suite.json").read_text())


def _broken(copy: Copy) -> str:
    before, after = baseline(copy.project), _suite(copy)
    if new := [each for each in after["failed"] if each not in before["failed"]]:
        return f"{len(new)} new failures: {'; '.join(new[:5])}"
    if after["code"] and not before["code"]:
        return after["end"] or "the suite fails"
    if after["passed"] < before["passed"]:
        return f"{after['passed']} tests pass, of {before['passed']} before"
    return ""


def unmet(task: Task, copy: Copy, answer: str) -> str:
    if task.facts:
        if copy.diff():
            return "the tree was changed"
        lacking = [fact for fact in task.facts if not re.search(fact, answer, re.IGNORECASE | re.DOTALL)]
        return f"the answer lacks {lacking}" if lacking else ""
    for glob, pattern in task.gone.items():
        for file in copy.folder.glob(glob):
            if found := re.search(pattern, file.read_text("utf-8", "replace"), re.MULTILINE):
                return f"{file.relative_to(copy.folder)} " + (f"still has {found[0][:80]!r}" if pattern else "exists")
    typescript = task.project.language == "typescript"
    variables = {"BUNDLER": str(node_modules("bundler", BUNDLER) / ".bin/esbuild")} if typescript else {}
    hidden = WITH_FIXTURES if task.project.kept_tests else LANGUAGES[task.project.language].hidden
    code, output = shell(copy, hidden, task.test, **variables)
    return f"exit {code}: {output[-800:]}" if code else ""


def judge(task: Task, copy: Copy, answer: str) -> Verdict:
    broken = _broken(copy)  # first, since a hidden test may be written into the copy
    return Verdict(unmet(task, copy, answer), broken)


def verify(task: Task) -> str:
    """What is wrong with the task itself, if anything."""
    with fresh_copy(task.project) as copy:
        if not unmet(task, copy, ""):
            return "it passes with no change"
    with fresh_copy(task.project) as copy:
        code, output = shell(copy, task.solution)
        if code:
            return f"its solution stops: {output}"
        verdict = judge(task, copy, output)
    return "" if verdict.passed else f"its solution fails: {verdict.unmet} {verdict.broken}"
