"""Runs from Python: a translation of calls into the engine's commands, and of gates into an adapter's requests."""

import keyword
import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pilotage.api.adapters import Adapter, Reply, Request
from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.engine.plan_tools.toolbox import Toolbox
from pilotage.engine.session.services import Extensions
from pilotage.records import codec
from pilotage.records.commands import Answer, Resume, Retry, Settle, Start, Steer, Undo
from pilotage.records.errors import UsageError
from pilotage.records.events import Progress, Stored
from pilotage.records.policies import Policy, Tool
from pilotage.ui import jsonl, leftovers
from pilotage.ui.text import GATE_TITLES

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
            if not name.isidentifier() or keyword.iskeyword(name) or name in vars(Toolbox) or names.count(name) > 1:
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

    def start(self, task: str, *, plan: str | None = None, **settings: Any) -> RunStatus:
        """Work until the run ends, stops or waits for an answer. With a `plan`, as `pilotage exec` does."""
        return self._converse(self._engine.submit(Start(self._folder, task, plan, settings)))

    def resume(self, run: str, **settings: Any) -> RunStatus:
        return self._converse(self._engine.submit(Resume(self._id(run), settings)))

    def answer(self, request_id: str, reply: Reply | str) -> None:
        """Record the answer to a request, unless it was answered before. `resume` then goes on."""
        run, _, gate = request_id.partition("-")
        reply, waiting = Reply(reply) if isinstance(reply, str) else reply, self.status(run).request
        if not waiting or waiting.id != request_id:
            raise UsageError(f"The request {request_id} is not open, so this answer was not recorded.")
        if waiting.kind == "question":
            self._engine.submit(Answer(run, True, gate, reply.note, reply.answer))
            return
        if reply.answer not in waiting.choices:
            raise UsageError(
                f"{reply.answer!r} does not answer {request_id}. Use one of: {', '.join(waiting.choices)}."
            )
        approved, always = reply.answer != "reject", reply.answer == "always"
        self._engine.submit(Answer(run, approved, gate, reply.note, hunks=reply.hunks, always=always))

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
            time.sleep(_POLL_SECONDS * at_work)

    def _id(self, run: str) -> str:
        return self._engine.find_run(self._folder, run)

    def _converse(self, state: State) -> RunStatus:
        while (adapter := self._adapter) and state.gate and (request := _status(state).request):
            if state.delivered != state.gate.gate:
                adapter.deliver(request)
                self._engine.mark_delivered(state.run, state.gate.gate)
            try:
                reply = adapter.fetch(request.id)
            except LookupError:
                adapter.deliver(request)
                reply = adapter.fetch(request.id)
            if reply is None:
                break
            # The first answer wins, and one may have come from elsewhere meanwhile.
            if self.status(state.run).request == request:
                self.answer(request.id, reply)
            state = self._engine.submit(Resume(state.run))
        return _status(state)


def _status(state: State) -> RunStatus:
    request = None
    if (gate := state.gate) and state.status == "waiting":
        is_question = gate.kind == "question"
        title = "" if is_question else GATE_TITLES[gate.kind]
        listed = leftovers.as_text(state) if leftovers.are_at_gate(state) else ""
        prompt = "\n".join(filter(None, [title, gate.content.rstrip(), gate.warning, listed]))
        choices = gate.choices if is_question else ("approve", "reject", *["always"] * gate.always)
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
