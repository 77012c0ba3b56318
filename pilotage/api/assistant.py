"""Runs from Python: a translation of calls into the engine's commands, and of gates into an adapter's requests."""

import keyword
import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from pilotage.api.adapters import Adapter, Reply, Request
from pilotage.engine.approvals.kinds import QuestionGate, offer
from pilotage.engine.commands import custom
from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.engine.plan_tools.registry import TOOLS
from pilotage.engine.session.services import Extensions
from pilotage.llm.images import attachment
from pilotage.records import codec
from pilotage.records.commands import Answer, Resume, Retry, Settle, Start, Steer, Undo
from pilotage.records.errors import UsageError
from pilotage.records.events import Progress, Stored
from pilotage.records.policies import Policy, Tool
from pilotage.ui import jsonl, leftovers

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class RunStatus:
    """`status` and `exit_code` are as on the command line. `usd` is None if a price is unknown.

    `evidence` is the latest, `leftovers` are the open ones and `unread` the files not yet accepted, all as in JSON.
    """

    id: str
    status: str
    exit_code: int
    summary: str
    files: tuple[str, ...]
    usd: float | None
    request: Request | None
    evidence: dict[str, Any] | None = None
    leftovers: tuple[dict[str, Any], ...] = ()
    unread: tuple[str, ...] = ()


class Assistant:
    """Runs in the repository around `folder`. `on_event` hears each event as `--json` would print it."""

    def __init__(
        self,
        folder: str | os.PathLike[str] = ".",
        *,
        tools: Iterable[Tool | Callable[..., Any]] = (),
        policies: Iterable[Policy] = (),
        adapter: Adapter | None = None,
        on_event: Callable[[dict[str, Any]], None] | None = None,
    ) -> None:
        added = tuple(tool if isinstance(tool, Tool) else Tool(tool) for tool in tools)
        names = [tool.name for tool in added]
        for name in names:
            if not name.isidentifier() or keyword.iskeyword(name) or name in TOOLS or names.count(name) > 1:
                raise UsageError(f"A tool cannot be called {name}: the name is taken, or is none. Rename the function.")

        def hear(news: Stored | Progress) -> None:
            if on_event and isinstance(news, Stored):
                on_event(jsonl.as_dict(news))

        self._folder, self._adapter = Path(folder).absolute(), adapter
        self._engine = Engine(hear, extensions=Extensions(added, tuple(policies)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the language servers, and close the store."""
        self._engine.close()

    def start(
        self,
        task: str,
        *,
        plan: str | None = None,
        after: str = "",
        plan_first: bool = False,
        images: Iterable[str | os.PathLike[str]] = (),
        **settings: Any,
    ) -> RunStatus:
        """Work until the run ends, stops or waits for an answer. With a `plan`, as `pilotage exec` does.

        It goes on with the conversation of the run named by `after`.
        """
        start = Start(self._folder, custom.expand(self._folder, task) or task, plan, settings)
        attached = tuple(attachment(self._folder / path) for path in images)
        start = replace(start, after=after and self._id(after), explores=plan_first or None, images=attached)
        return self._converse(start)

    def accept(self, run: str, edited: str = "", **settings: Any) -> RunStatus:
        """Carry out the plan in prose that the run's conversation has come to, or an `edited` one."""
        return self._converse(Start(self._folder, "", options=settings, after=self._id(run), accepts=edited))

    def conversation(self, run: str) -> list[RunStatus]:
        """All runs of the run's conversation, oldest first."""
        return [_status(state) for state in self._engine.conversation(self._id(run))]

    def resume(self, run: str, **settings: Any) -> RunStatus:
        return self._converse(Resume(self._id(run), settings))

    def answer(self, request_id: str, reply: Reply | str) -> None:
        """Record the answer to a request, unless it was answered before. `resume` then goes on."""
        waiting = self.status(request_id.partition("-")[0]).request
        if not waiting or waiting.id != request_id:
            raise UsageError(f"The request {request_id} is not open, so this answer was not recorded.")
        self._engine.submit(_answer(waiting, reply))

    def settle(
        self, run: str, *, take: Iterable[int] = (), leave: Iterable[int] = (), accept_unread: bool = False
    ) -> None:
        """Decide on leftovers by their numbers, at a gate or after the run has ended. `resume` then goes on."""
        self._engine.submit(Settle(self._id(run), tuple(take), tuple(leave), accept_unread=accept_unread))

    def steer(self, run: str, note: str = "", *, todo: str = "", mode: str | None = None) -> None:
        self._engine.submit(Steer(self._id(run), note, todo, {"mode": mode} if mode else {}))

    def undo(self, run: str, step: int | None = None, *, unsure: bool = False) -> RunStatus:
        return _status(self._engine.submit(Undo(self._id(run), step, unsure=unsure)))

    def retry(self, run: str, step: int | None = None, *, note: str = "", plan: str | None = None) -> RunStatus:
        return _status(self._engine.submit(Retry(self._id(run), step, note=note, plan=plan)))

    def status(self, run: str) -> RunStatus:
        return _status(self._engine.state(self._id(run)))

    def diff(self, run: str) -> str:
        return self._engine.diff(self._id(run))

    def follow(self, run: str, after: int = 0) -> Iterator[dict[str, Any]]:
        """The events whose `seq` is above `after`, and new ones for as long as any process is at work on the run."""
        run, at_work = self._id(run), True
        while at_work:
            at_work = self._engine.is_at_work(run)
            for stored in self._engine.events(run, after):
                after = stored.seq
                yield jsonl.as_dict(stored)
            time.sleep(_POLL_SECONDS if at_work else 0)

    def _id(self, run: str) -> str:
        return self._engine.find_run(self._folder, run)

    def _converse(self, command: Start | Resume) -> RunStatus:
        asked: list[Request] = []

        def ask(state: State) -> Answer | None:
            if not (self._adapter and state.gate and (request := _status(state).request)):
                return None
            asked.append(request)
            if state.delivered != state.gate.gate:
                self._adapter.deliver(request)
                self._engine.mark_delivered(state.run, state.gate.gate)
            try:
                reply = self._adapter.fetch(request.id)
            except LookupError:
                self._adapter.deliver(request)
                reply = self._adapter.fetch(request.id)
            return None if reply is None else _answer(request, reply)

        def refused(error: UsageError) -> None:
            """It is no fault if an answer from elsewhere came first."""
            if self.status(asked[-1].id.partition("-")[0]).request == asked[-1]:
                raise error

        return _status(self._engine.converse(command, ask, refused))


def _answer(request: Request, given: Reply | str) -> Answer:
    run, _, gate = request.id.partition("-")
    reply = Reply(given) if isinstance(given, str) else given
    if request.kind == QuestionGate.kind:
        return Answer(run, True, gate, reply.note, reply.answer)
    if reply.answer not in request.choices:
        raise UsageError(f"{reply.answer!r} does not answer {request.id}. Use one of: {', '.join(request.choices)}.")
    return Answer(run, reply.answer != "reject", gate, reply.note, hunks=reply.hunks, always=reply.answer == "always")


def _status(state: State) -> RunStatus:
    request = None
    if (gate := state.gate) and state.status == "waiting":
        is_question = gate.kind == QuestionGate.kind
        title = "" if is_question else offer(gate).title
        listed = leftovers.as_text(state) if leftovers.are_at_gate(state) else ""
        prompt = "\n".join(filter(None, [title, gate.content.rstrip(), gate.warning, listed]))
        choices = gate.choices if is_question else ("approve", "reject", *(["always"] if gate.always else []))
        request = Request(f"{state.run}-{gate.gate}", prompt, choices, gate.kind, is_question and not gate.only_choices)
    evidence = codec.dump(state.evidence) if state.evidence else None
    sites = tuple(leftovers.as_data(state)["leftovers"])
    return RunStatus(
        state.run,
        state.status,
        state.exit_code,
        state.summary,
        state.files,
        state.spend.usd,
        request,
        evidence,
        sites,
        state.unread,
    )
