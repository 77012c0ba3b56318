"""A run's events and gates in the Agent Client Protocol's terms."""

import re
import time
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
from pilotage.records.errors import ConflictError
from pilotage.records.evidence import Evidence
from pilotage.records.flows import StageEnded
from pilotage.ui import leftovers, narration, plan_text, questions, remedies, text
from pilotage.ui.answers import Arriving

_OUTPUT_CHARS = 4000
_CHUNK_SECONDS = 0.05


def message(words: str) -> acp.AgentMessageChunk:
    return acp.AgentMessageChunk(content=acp.TextContentBlock(text=f"{_inert(words)}\n\n"))


def conflicts(error: Exception) -> list[acp.AgentMessageChunk]:
    """The lines that clash, for which an error has no room."""
    found = error.conflicts if isinstance(error, ConflictError) else ()
    return [message(f"{each.path}\n\n{fenced(each.diff, 'diff')}") for each in found if each.diff]


def commit_permission(state: State, words: str) -> tuple[acp.ToolCallUpdate, list[acp.PermissionOption]]:
    name = f"{state.run}-commit-{state.head}"
    call = acp.ToolCallUpdate(tool_call_id=name, title="Commit with this message?", content=[_code(words)])
    return call, [
        acp.PermissionOption(option_id="approve", name="Yes", kind="allow_once"),
        acp.PermissionOption(option_id="reject", name="No", kind="reject_once"),
    ]


def permission(engine: Engine, state: State) -> tuple[acp.ToolCallUpdate, list[acp.PermissionOption]]:
    gate = state.gate
    assert gate
    how = offer(gate)
    if how.form == "hunks":
        shown = _diffs(engine, state.run, state.step.pending.proposal or ())
    else:
        shown = _plan(gate.content) if how.language == "python" else [_code(gate.content)]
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
        self._arriving, self._answer, self._sent_at = Arriving(), "", 0.0

    def of(self, news: e.Stored | e.Progress) -> Iterator[Any]:
        self._arriving.hear(news)
        if isinstance(news, e.Stored):
            yield from self._of_stored(news)
        elif news.streamed and self._arriving.reply[0] and time.monotonic() - self._sent_at > _CHUNK_SECONDS:
            yield from self._more_answer(self._arriving.reply[1], is_whole=False)

    def outcome(self, state: State) -> acp.AgentMessageChunk:
        """An answer that has been sent is not repeated."""
        if state.start.shared:
            return message(fenced(state.summary or "(no output)"))
        if (gate := state.gate) and offer(gate).form == "question":
            return message("\n\n".join([gate.content, *questions.listed(gate)]))
        if gate:
            return message("Waiting. The gate stays open, and /resume asks again.")
        head, summary = narration.outcome(state, remedies.IN_AN_EDITOR)
        before, answer, after = narration.around_answer(state, summary)
        if answer == self._answer.strip():
            summary = f"{before} {after}".strip()
        parts = [head.plain.strip() + ("\n\n" if "\n" in summary else " ") + summary]
        if not state.ended:
            parts.append("What you write next is a note, and goes on.")
        elif state.has_loose_ends:
            parts.append(fenced(f"{leftovers.as_text(state)}\n\n{leftovers.advice(state)}"))
        elif state.start.explores and self._engine.proposed_plan(state.run):
            parts.append("/accept carries this plan out. A message discusses it.")
        return message("\n\n".join([*parts, f"Run {state.run}: {text.totals(state.spend)}"]))

    def _more_answer(self, reply: str, is_whole: bool) -> Iterator[acp.AgentMessageChunk]:
        """A last character waits if only the next tells what it means."""
        answer, self._sent_at = plan_text.answer_so_far(reply), time.monotonic()
        answer = answer if is_whole else answer.rstrip("!<\r")
        more, self._answer = answer.removeprefix(self._answer), answer
        if answer and is_whole:
            yield message(more)
        elif more:
            yield acp.AgentMessageChunk(content=acp.TextContentBlock(text=_inert(more)))

    def _of_stored(self, stored: e.Stored) -> Iterator[Any]:
        run, name = stored.run, f"{stored.run}-{stored.seq}"
        match event := stored.event:
            case e.Warned():
                yield message(remedies.worded(event.problem, event.remedy, remedies.IN_AN_EDITOR))
            case e.PlanPrinted(words) | StageEnded(output=words) if words:
                yield message(words)
            case e.StepStarted() | e.ModelAsked(role="planner"):
                self._answer = ""
            case e.ModelCalled(role="planner", reply=reply):
                yield from self._more_answer(reply, is_whole=True)
            case e.ModelsChosen(models, source) if not self._engine.state(run).start.conversation:
                yield message(f"Model: {models['planner']} ({source})")
            case e.PlanProposed(plan) if not (self._answer and plan_text.only_answer(plan)):
                yield _done(name, text.safe(plan_text.purpose(plan)) or "Plan", "think", _plan(plan))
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
    """The task, each goal for the Coder, and the TODOs."""
    goals = [(step.intents["goal"], bool(step.ended)) for step in state.steps if "goal" in step.intents]
    entries = [
        acp.PlanEntry(content=text.safe(words), priority="high", status="completed" if done else "in_progress")
        for words, done in [(state.title, state.status in ("done", "unverified")), *goals]
    ]
    todos = [
        acp.PlanEntry(
            content=text.safe(word.text), priority="medium", status="completed" if word.is_done else "pending"
        )
        for word in state.words
        if word.kind == "todo"
    ]
    return acp.AgentPlanUpdate(entries=[*entries, *todos])


def _done(name: str, title: str, kind: Any, content: list[Any], well: bool = True) -> acp.ToolCallStart:
    status: Any = "completed" if well else "failed"
    return acp.ToolCallStart(tool_call_id=name, title=title, kind=kind, status=status, content=content)


def _plan(plan: str) -> list[Any]:
    """Its code, and then each long string as text."""
    rows = plan_text.rows(plan)
    texts = [f"{label}\n\n{fenced(words)}" for row in rows for label, words in row.texts]
    return [
        _code("\n".join(row.code for row in rows), "python"),
        *(acp.ContentToolCallContent(content=acp.TextContentBlock(text=each)) for each in texts),
    ]


def _diffs(engine: Engine, run: str, change: Change) -> list[Any]:
    root = Path(engine.state(run).start.root)
    return [
        acp.FileEditToolCallContent(path=text.safe(str(root / path)), old_text=before, new_text=after or "")
        for path, before, after in engine.file_texts(run, change)
    ]


def _code(source: str, language: str = "") -> acp.ContentToolCallContent:
    return acp.ContentToolCallContent(content=acp.TextContentBlock(text=fenced(source, language)))


def fenced(source: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
    return f"{fence}{language}\n{text.safe(source).rstrip()}\n{fence}"


def _inert(words: str) -> str:
    """Editors show messages as Markdown, in which a model's words must not load an image or hold HTML."""
    return re.sub(r"!(?=\[)|<(?=[A-Za-z/!?])", "\\g<0>\u200b", text.safe(words))
