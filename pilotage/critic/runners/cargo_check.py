"""`cargo check`, `cargo clippy` and `cargo build`, which `hooks/bin/cargo` runs with `--message-format=json`."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePath
from typing import Any

from pilotage.critic.runners.launch import Runner, Words, has_program
from pilotage.critic.runners.recorded import Recording, json_objects, read_recorded, some_of
from pilotage.records.evidence import Diagnostic, RunnerReport

Message = dict[str, Any]
# The kinds of target that are built only on request, with the start of the options that ask for them.
_OPTIONAL = {"test": "--test", "bench": "--bench", "example": "--example"}


def calls_cargo(words: Words, *subcommands: str) -> bool:
    plain = [word for word in words if not word.startswith(("-", "+"))]
    return any(has_program([word], "cargo") and after in subcommands for word, after in pairwise(plain))


def compiler_errors(messages: list[Message]) -> Iterator[Message]:
    for each in messages:
        is_error = each.get("reason") == "compiler-message" and each["message"]["level"].startswith("error")
        if is_error and not each["message"]["message"].startswith("aborting due to"):
            yield each


def own_error(recording: Recording) -> str:
    """The first error that cargo itself gave, other than that the compiler gave some."""
    found = re.search(r"^error: (?!could not compile)(.{1,300})", recording.text("out"), re.MULTILINE)
    return found[1] if found else ""


def _report(recording: Recording) -> RunnerReport:
    messages = list(json_objects(recording.lines("out")))
    errors = list(compiler_errors(messages))
    workspace = json.loads(recording.text("metadata") or "{}")
    # A file is compiled both with its tests and without.
    found = dict.fromkeys(_diagnostic(recording, workspace, error) for error in errors)
    diagnostics = tuple(diagnostic for diagnostic, _ in found)
    problem = ""
    if recording.failed and (error := own_error(recording)):
        problem = f"could not check everything: {error}"
    elif broken := [each.file for each in diagnostics if re.fullmatch(r"(E\d+)?", each.rule)]:
        # Unlike a lint, such an error ends the compiler before its later passes.
        problem = f"could not compile {broken[0]}, which may hide other errors"
    elif left_out := _left_out(recording, workspace, messages):
        problem = f"did not get to {some_of(left_out)}"
    return RunnerReport("cargo check", diagnostics=diagnostics, problem=problem)


def _diagnostic(recording: Recording, workspace: Message, error: Message) -> tuple[Diagnostic, int]:
    """A diagnostic and its column."""
    message = error["message"]
    whole_target = {"file_name": error["target"]["src_path"], "line_start": 0, "column_start": 0}
    span = next((each for each in message["spans"] if each["is_primary"]), whole_target)
    while span.get("expansion"):  # from inside a macro to its use
        span = span["expansion"]["span"]
    file = recording.relative(str(PurePath(workspace.get("workspace_root", ""), span["file_name"])))
    rule = message["code"]["code"] if message["code"] else ""
    return Diagnostic(file, rule, message["message"], span["line_start"]), span["column_start"]


def _left_out(recording: Recording, workspace: Message, messages: list[Message]) -> list[str]:
    """The targets that were not checked, and need a library or a build script that has errors."""
    targets = (error["target"] for error in compiler_errors(messages))
    failed = {each["src_path"] for each in targets if each["kind"][0] not in ("bin", *_OPTIONAL)}
    reached = {each["target"]["src_path"] for each in messages if "target" in each}
    packages = workspace.get("packages", [])
    blocking = {each["name"] for each in packages if any(target["src_path"] in failed for target in each["targets"])}
    arguments = recording.lines("arguments")
    return [
        recording.relative(target["src_path"])
        for package in packages
        if blocking & {package["name"], *(each["name"] for each in package["dependencies"])}
        for target in package["targets"]
        if target["src_path"] not in reached and _is_asked_for(target["kind"][0], arguments)
    ]


def _is_asked_for(kind: str, arguments: list[str]) -> bool:
    return kind not in _OPTIONAL or any(word.startswith(("--all-targets", _OPTIONAL[kind])) for word in arguments)


CARGO_CHECK = Runner(
    "cargo check",
    lambda words: calls_cargo(words, "check", "c", "clippy", "build", "b"),
    lambda launch: launch.intercept("cargo"),
    lambda launch: read_recorded(launch, "cargo check", _report),
    runs_tests=False,
    language="rust",
)
