"""A run's events and gates in the Agent Client Protocol's terms."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from acp import schema as acp

from pilotage.critic import wording
from pilotage.engine.approvals.kinds import offer
from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.records import events as e
from pilotage.records.changes import Change
from pilotage.records.evidence import Evidence
from pilotage.records.flows import StageEnded
from pilotage.ui import leftovers, text

_OUTPUT_CHARS = 4000
_OUTCOMES = {"done": "Done.", "unverified": "Changed but unverified.", "failed": "Not done.", "undone": "Undone."}


def message(words: str) -> acp.AgentMessageChunk:
    return acp.AgentMessageChunk(content=acp.TextContentBlock(text=f"{_inert(words)}\n\n"))


def outcome(state: State) -> acp.AgentMessageChunk:
    if gate := state.gate:
        choices = "".join(f"\n{number}. {choice}" for number, choice in enumerate(gate.choices, 1))
        return message(
            f"{gate.content}{choices}" if offer(gate).form == "question" else "Paused. Write anything to go on."
        )
    word = _OUTCOMES.get(state.status, "Stopped. What you write next is a note, and goes on.")
    parts = [f"{word} {state.summary}", f"Run {state.run}: {text.totals(state.spend)}"]
    if state.ended and state.has_loose_ends:
        parts.insert(1, _fenced(f"{leftovers.as_text(state)}\n\n{leftovers.advice(state)}"))
    return message("\n\n".join(parts))


def permission(engine: Engine, state: State) -> tuple[acp.ToolCallUpdate, list[acp.PermissionOption]]:
    gate = state.gate
    assert gate
    how = offer(gate)
    shown = (
        _diffs(engine, state.run, state.step.pending.proposal or ()) if how.form == "hunks" else [_code(gate.content)]
    )
    remarks = [gate.warning, leftovers.as_text(state) if leftovers.are_at_gate(state) else ""]
    call = acp.ToolCallUpdate(
        tool_call_id=f"{state.run}-{gate.gate}",
        title=how.title,
        kind=how.activity,
        status="pending",
        content=[*shown, *(_code(remark) for remark in remarks if remark)],
    )
    options: list[tuple[str, str, Any]] = [("approve", "Yes", "allow_once")]
    options += [("always", "Always allow this", "allow_always")] if gate.always else []
    if how.form == "question":
        options = [(str(number), choice, "allow_once") for number, choice in enumerate(gate.choices, 1)]
    options.append(("reject", "No", "reject_once"))
    return call, [acp.PermissionOption(option_id=key, name=name, kind=kind) for key, name, kind in options]


class Updates:
    """Translates the events of one run, in order."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._command = engine, ""

    def of(self, stored: e.Stored) -> Iterator[Any]:
        run, name = stored.run, f"{stored.run}-{stored.seq}"
        match event := stored.event:
            case e.Warned(words) | e.PlanPrinted(words) | StageEnded(output=words) if words:
                yield message(words)
            case e.ModelsChosen(models, source):
                yield message(f"Model: {models['planner']} ({source})")
            case e.PlanProposed(plan):
                yield _done(name, "Plan", "think", [_code(plan, "python")])
            case e.GateAnswered(gate, approved, "person"):
                yield acp.ToolCallProgress(tool_call_id=f"{run}-{gate}", status="completed" if approved else "failed")
            case e.ChangeApplied(change) | e.Undone(change) | e.ChecksWrote(change) if change:
                title = f"{'Undo' if isinstance(event, e.Undone) else 'Edit'} {text.count(len(change), 'file')}"
                yield _done(name, title, "edit", _diffs(self._engine, run, change))
            case e.CommandBegan(command):
                self._command = name
                yield acp.ToolCallStart(
                    tool_call_id=name, title=text.safe(command), kind="execute", status="in_progress"
                )
            case e.CommandEnded(code, output, change):
                content = [_code(self._engine.text(output)[-_OUTPUT_CHARS:]), *_diffs(self._engine, run, change)]
                status: Any = "completed" if code == 0 else "failed"
                yield acp.ToolCallProgress(tool_call_id=self._command or name, status=status, content=content)
            case e.CheckRan(result, baseline=False):
                title = text.safe(f"{result.check.label}: {result.status}")
                yield _done(
                    name, title, "execute", [_code(result.detail)] if result.detail else [], result.status != "failed"
                )
            case e.CheckBegan(check, purpose):
                self._command, title = name, text.safe(f"{check.label}{f' ({purpose})' if purpose else ''}")
                yield acp.ToolCallStart(tool_call_id=name, title=title, kind="execute", status="in_progress")
            case e.CheckTried() if self._command:
                yield acp.ToolCallProgress(tool_call_id=self._command, status="completed")
                self._command = ""
            case e.ChecksEnded(Evidence() as evidence) if said := wording.as_text(evidence):
                yield _done(name, "Evidence", "other", [_code(said)], not (evidence.failing or evidence.lost))
            case e.GateOpened(gate, reviewer="person"):
                how = offer(event)
                yield acp.ToolCallStart(
                    tool_call_id=f"{run}-{gate}", title=how.title, kind=how.activity, status="pending"
                )


def plan(state: State) -> acp.AgentPlanUpdate:
    """The task, each goal for the Coder, and the open TODOs."""
    goals = [(step.intents["goal"], bool(step.ended)) for step in state.steps if "goal" in step.intents]
    entries = [
        acp.PlanEntry(content=text.safe(words), priority="high", status="completed" if done else "in_progress")
        for words, done in [(state.title, state.status in ("done", "unverified")), *goals]
    ]
    todos = [
        acp.PlanEntry(content=text.safe(todo), priority="medium", status="pending") for todo in state.todos.values()
    ]
    return acp.AgentPlanUpdate(entries=[*entries, *todos])


def _done(name: str, title: str, kind: Any, content: list[Any], well: bool = True) -> acp.ToolCallStart:
    status: Any = "completed" if well else "failed"
    return acp.ToolCallStart(tool_call_id=name, title=title, kind=kind, status=status, content=content)


def _diffs(engine: Engine, run: str, change: Change) -> list[Any]:
    root = Path(engine.state(run).start.root)
    return [
        acp.FileEditToolCallContent(path=text.safe(str(root / path)), old_text=before, new_text=after or "")
        for path, before, after in engine.file_texts(run, change)
    ]


def _code(source: str, language: str = "") -> acp.ContentToolCallContent:
    return acp.ContentToolCallContent(content=acp.TextContentBlock(text=_fenced(source, language)))


def _fenced(source: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
    return f"{fence}{language}\n{text.safe(source).rstrip()}\n{fence}"


def _inert(words: str) -> str:
    """Editors show messages as Markdown, in which a model's words must not load an image or hold HTML."""
    return re.sub(r"!(?=\[)|<(?=[A-Za-z/!?])", "\\g<0>\u200b", text.safe(words))
