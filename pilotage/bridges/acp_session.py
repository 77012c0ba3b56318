"""A conversation in an editor. Its methods block, so they are called in a thread of their own."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from acp import schema as acp

from pilotage.bridges import acp_updates
from pilotage.engine.approvals.kinds import offer
from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.engine.session.services import Extensions
from pilotage.records import events as e
from pilotage.records.commands import Answer, Pause, Resume, Start, Steer
from pilotage.records.errors import PilotageError, UsageError
from pilotage.ui import follower
from pilotage.ui.choosing import Overtaken

_PLAN_EVENTS = (
    *(e.RunStarted, e.IntentSet, e.TodoAdded, e.TodoClosed, e.StepEnded, e.RunEnded),
    *(e.WordEdited, e.WordWithdrawn),
)


class Line(Protocol):
    """The connection to the editor."""

    def send(self, *updates: Any) -> None: ...

    def choose(
        self, call: acp.ToolCallUpdate, options: list[acp.PermissionOption], why_gone: Callable[[], str]
    ) -> str | None:
        """The id of the option that the person takes. Raises Overtaken as soon as `why_gone` gives a reason."""


class Session:
    """`run` is the conversation's latest task. `explores` is as for the next Start."""

    def __init__(self, name: str, folder: Path, options: dict[str, Any], line: Line, extensions: Extensions) -> None:
        self.id, self.folder, self.options, self.line = name, folder, options, line
        self.run, self.cancelled = "", False
        self.explores: bool | None = None
        self.engine = Engine(self._hear, extensions=extensions)
        self._in_order = follower.InOrder(self.engine, self._show)
        self._updates = acp_updates.Updates(self.engine)

    def task(self) -> State:
        if not self.run:
            raise UsageError("There is no task yet. Write one first.")
        return self.engine.state(self.run)

    def say(self, words: str) -> None:
        self.line.send(acp_updates.message(words))

    def start(self, message: Start) -> None:
        explores = self.explores if message.explores is None else message.explores
        self.converse(replace(message, options=dict(self.options), after=self.run, group=self.id, explores=explores))

    def converse(self, command: Start | Resume) -> None:
        """Until the run rests, wherever its gates are answered."""
        while True:
            try:
                state = self.engine.converse(command, self._ask, lambda error: self.say(error.problem))
                break
            except Overtaken as news:
                self.say(str(news))
            state = follower.follow(self.engine, self.run, self._in_order, self._in_order.head(self.run))
            if state.status != "waiting":
                break
            command = Resume(self.run)
        self.line.send(self._updates.outcome(state))

    def cancel(self) -> None:
        self.cancelled = True
        self.from_outside(Pause(self.run))

    def from_outside(self, command: Steer | Pause) -> None:
        """To a run that may be at work, or over already."""
        with closing(Engine()) as engine, suppress(PilotageError):
            if command.run:
                engine.submit(command)

    def _ask(self, state: State) -> Answer | None:
        """A question that takes free text is answered by the next message instead."""
        gate = state.gate
        assert gate
        is_question = offer(gate).form == "question"
        if self.cancelled or (is_question and not gate.only_choices):
            return None
        call, options = acp_updates.permission(self.engine, state)
        chosen = self.line.choose(call, options, lambda: follower.why_closed(self.engine, state.run, gate))
        if self.cancelled or chosen is None:
            self.cancelled = True
            return None
        if is_question and chosen != "reject":
            return Answer(state.run, True, gate.gate, choice=int(chosen))
        return Answer(state.run, chosen != "reject", gate.gate, always=chosen == "always")

    def _hear(self, news: e.Stored | e.Progress) -> None:
        self._in_order(news)

    def _show(self, news: e.Stored | e.Progress) -> None:
        self.line.send(*self._updates.of(news))
        if isinstance(news, e.Progress):
            return
        if isinstance(event := news.event, e.RunStarted) and not (event.shared and self.run):
            self.run, self.explores = news.run, None
        if self.cancelled and isinstance(event, e.RunStarted | e.StepStarted):
            self.from_outside(Pause(news.run))
        if isinstance(event, _PLAN_EVENTS) and news.run == self.run and not self.task().start.shared:
            self.line.send(acp_updates.plan(self.task()))
