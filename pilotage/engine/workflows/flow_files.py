"""Reading a workflow from TOML. Every fault is found, with its line, before anything runs."""

import difflib
import re
import tomllib
from importlib.resources import files
from typing import Any, NoReturn

from pilotage.engine.workflows import placeholders
from pilotage.records.errors import ToolError, UsageError
from pilotage.records.flows import END, Flow, Stage

MAX_STAGES = 200
_SHIPPED = files(__package__).joinpath("shipped")
_KEYS: dict[str, dict[str, type]] = {
    "prompt": {"prompt": str, "system": str, "context": bool},
    "task": {"prompt": str},
    "shell": {"command": str, "may_fail": bool},
    "ask": {"prompt": str, "choices": list, "free_text": bool, "goto": dict},
    "review": {"prompt": str, "system": str, "context": bool, "changes": str, "base": str, "criteria": list},
}
_TYPE_NAMES = {str: "a text", bool: "true or false", list: "a list of texts", dict: "a table of texts"}


def shipped() -> dict[str, str]:
    """The text of each workflow that comes with Pilotage."""
    return {file.name.removesuffix(".toml"): file.read_text("utf-8") for file in sorted(_SHIPPED.iterdir(), key=str)}


def parse(origin: str, text: str) -> Flow:
    try:
        data = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{origin} is not valid TOML: {error}. Mend the file.") from None
    return _File(origin, text).flow(data)


class _File:
    def __init__(self, origin: str, text: str) -> None:
        self._origin, self._text = origin, text
        self._starts = [0, *(match.start() for match in re.finditer(r"^[ \t]*\[\[ *steps *\]\]", text, re.MULTILINE))]
        self._number = 0

    def flow(self, data: dict[str, Any]) -> Flow:
        self._check_keys(data, {"name": str, "description": str, "steps": object}, "A workflow")
        steps = data.get("steps")
        if not (isinstance(steps, list) and 0 < len(steps) <= MAX_STAGES and all(isinstance(s, dict) for s in steps)):
            self._refuse("steps", f"A workflow needs 1 to {MAX_STAGES} steps, each under a line [[steps]].")
        labels, stages = [str(step.get("label", "")) for step in steps], []
        for self._number, step in enumerate(steps, 1):
            stages.append(stage := self._stage(step, labels[: self._number - 1]))
            self._check_references(stage, labels)
        return Flow(data.get("name") or self._origin.rpartition("/")[2].removesuffix(".toml"), tuple(stages))

    def _stage(self, step: dict[str, Any], earlier: list[str]) -> Stage:
        kind, label = str(step.get("type")), step.get("label")
        known = _KEYS.get(kind) or {key: wanted for keys in _KEYS.values() for key, wanted in keys.items()}
        self._check_keys(step, {"label": str, "type": str} | known, f"A {kind} step" if kind in _KEYS else "A step")
        if kind not in _KEYS:
            self._refuse("type", f"`type` must be one of: {', '.join(_KEYS)}.")
        if label and not (label.isprintable() and re.fullmatch(r"(?![\d ])[^.{}]{1,60}(?<! )", label)):
            self._refuse(
                "label",
                "`label` takes up to 60 characters, with no dot or brace, no digit first and no space at an end.",
            )
        if not label or label in (*earlier, END):
            self._refuse("label", f"`label` must be a name that no other step has, and not {END!r}.")
        if not step.get(main := "command" if kind == "shell" else "prompt", "").strip():
            self._refuse(main, f"A {kind} step needs a `{main}`.")
        if step.get("changes", "none") not in ("none", "run", "tree"):
            self._refuse("changes", '`changes` must be "none", "run" or "tree".')
        options: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in step.items()
        }
        return Stage(options.pop("label"), options.pop("type"), options.pop(main).strip(), **options)

    def _check_references(self, stage: Stage, labels: list[str]) -> None:
        earlier, later = labels[: self._number - 1], labels[self._number - 1 :]
        for name in placeholders.names(stage.text):
            if fault := placeholders.fault(name, earlier, later):
                self._refuse(name, fault)
        for name in placeholders.names(stage.system):
            self._refuse(name, "`system` takes no placeholders. Move this one to `prompt`.")
        for answer, label in stage.goto.items():
            if stage.choices and not stage.free_text and answer not in stage.choices:
                self._refuse("goto", f"`goto` names {answer!r}, which is none of the choices.")
            if label not in (*labels, END):
                self._refuse("goto", placeholders.no_such_label(label, [*labels, END]))
        try:
            placeholders.filled_command(stage.text if stage.kind == "shell" else "", str)
        except ToolError as error:
            self._refuse("command", str(error))

    def _check_keys(self, table: dict[str, Any], known: dict[str, type], what: str) -> None:
        for key, value in table.items():
            if key not in known:
                close = difflib.get_close_matches(key, known, 1)
                remedy = f"Did you mean `{close[0]}`?" if close else f"It takes: {', '.join(known)}."
                self._refuse(key, f"{what} has no key `{key}`. {remedy}")
            items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
            if known[key] is not object and not (
                isinstance(value, known[key]) and all(isinstance(item, str) for item in items)
            ):
                self._refuse(key, f"`{key}` must be {_TYPE_NAMES[known[key]]}.")

    def _refuse(self, near: str, message: str) -> NoReturn:
        start, end = [*self._starts[self._number : self._number + 2], len(self._text), len(self._text)][:2]
        start = 0 if start == len(self._text) else start
        word = re.escape(near)
        found = re.search(rf"^[ \t\[\"]*{word}\b|\{{\{{\s*{word}", self._text[start:end], re.MULTILINE)
        line = self._text.count("\n", 0, start + (found.start() if found else 0)) + 1
        step = f"in step {self._number}: " if self._number else ""
        raise UsageError(f"{self._origin}:{line}: {step}{message}")
