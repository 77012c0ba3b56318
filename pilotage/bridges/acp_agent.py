"""Pilotage as an editor's agent. A session is a series of runs, each with the memento of the one before."""

import asyncio
import re
import secrets
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote, urlparse

from acp import PROTOCOL_VERSION, Agent, Client, RequestError, run_agent, schema as acp

from pilotage import __version__, config
from pilotage.bridges import acp_updates
from pilotage.engine.approvals.kinds import offer
from pilotage.engine.core.fold import branch_to
from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.engine.reader import Reader
from pilotage.engine.session.services import Extensions
from pilotage.records import events as e
from pilotage.records.commands import Answer, Command, Pause, Resume, Start, Steer, Undo
from pilotage.records.errors import PilotageError
from pilotage.records.options import MODES
from pilotage.tools.git.command import find_root
from pilotage.tools.mcp_client import McpServers

_PLAN_EVENTS = (e.RunStarted, e.IntentSet, e.TodoAdded, e.TodoClosed, e.StepEnded, e.RunEnded)
_LISTED = 50


@dataclass
class _Session:
    id: str
    folder: Path
    mode: str
    engine: Engine
    run: str = ""
    cancelled: bool = False
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    sending: asyncio.Lock = field(default_factory=asyncio.Lock)


class Editor:
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._sessions: dict[str, _Session] = {}

    def on_connect(self, conn: Client) -> None:
        self._client = conn

    async def initialize(self, protocol_version: int, **_: Any) -> acp.InitializeResponse:
        capabilities = acp.AgentCapabilities(
            load_session=True,
            prompt_capabilities=acp.PromptCapabilities(embedded_context=True),
            session_capabilities=acp.SessionCapabilities.model_validate({"list": {}}),
        )
        about = acp.Implementation(name="pilotage", title="Pilotage", version=__version__)
        return acp.InitializeResponse(
            protocol_version=PROTOCOL_VERSION, agent_capabilities=capabilities, agent_info=about
        )

    async def new_session(self, cwd: str, mcp_servers: list[Any] | None = None, **_: Any) -> acp.NewSessionResponse:
        session = self._open(f"session-{secrets.token_hex(8)}", cwd, mcp_servers)
        return acp.NewSessionResponse(session_id=session.id, modes=_modes(session))

    async def list_sessions(
        self, cwd: str | None = None, cursor: str | None = None, **_: Any
    ) -> acp.ListSessionsResponse:
        """Runs from a terminal are listed too, each as a session."""
        first, sessions = int(cursor) if cursor and cursor.isdecimal() else 0, dict[str, acp.SessionInfo]()
        with closing(Reader()) as reader:
            runs = reader.runs(Path(cwd) if cwd else None)
            for run in runs[first : first + _LISTED]:
                start, updated = (state := reader.state(run)).start, reader.events(run, state.head - 1)[-1].time
                name = start.group if start.group.startswith("session-") else run
                if name == run or reader.runs_in(name)[-1] == run:
                    when = datetime.fromtimestamp(updated, UTC).isoformat()
                    folder, title = start.origin or start.root, state.title[:100]
                    sessions[name] = acp.SessionInfo(session_id=name, cwd=folder, title=title, updated_at=when)
        following = str(first + _LISTED) if len(runs) > first + _LISTED else None
        return acp.ListSessionsResponse(sessions=list(sessions.values()), next_cursor=following)

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: list[Any] | None = None, **_: Any
    ) -> acp.LoadSessionResponse:
        session = self._open(session_id, cwd, mcp_servers)
        engine = session.engine
        runs = ([session_id] if session_id in engine.runs(session.folder) else []) + engine.runs_in(session_id)
        if not runs and not re.fullmatch(r"session-[0-9a-f]{16}", session_id):  # one with no message yet
            self._sessions.pop(session_id).engine.close()
            raise RequestError(-32002, f"There is no session or run {session_id} in {cwd}.")
        for run in runs:
            session.run = run
            state, updates = engine.state(session.run), acp_updates.Updates(engine)
            await self._send(session, acp.UserMessageChunk(content=acp.TextContentBlock(text=state.title)))
            for stored in branch_to(engine.events(session.run)):
                await self._send(session, *updates.of(stored))
            await self._send(session, acp_updates.plan(state), acp_updates.outcome(state))
            session.mode = state.options.get("mode", session.mode)
        return acp.LoadSessionResponse(modes=_modes(session))

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> acp.SetSessionModeResponse:
        session = self._session(session_id)
        if mode_id not in MODES:
            raise RequestError(-32602, f"There is no mode {mode_id}. Use one of: {', '.join(MODES)}.")
        session.mode = mode_id
        await asyncio.to_thread(_from_outside, Steer(session.run, options={"mode": mode_id}))
        return acp.SetSessionModeResponse()

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self._sessions.get(session_id):
            session.cancelled = True
            await asyncio.to_thread(_from_outside, Pause(session.run))

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> acp.PromptResponse:
        session = self._session(session_id)
        async with session.turn:
            session.cancelled = False
            turn = asyncio.create_task(self._turn(session, prompt))
            try:
                await asyncio.shield(turn)
            except asyncio.CancelledError:  # the request itself was withdrawn
                await self.cancel(session_id)
                await asyncio.wait([turn])
                raise
            except (PilotageError, OSError, RequestError) as error:
                await self._send(session)
                if not session.cancelled:
                    raise RequestError(-32603, str(error)) from None
            return acp.PromptResponse(stop_reason="cancelled" if session.cancelled else "end_turn")

    async def _turn(self, session: _Session, prompt: list[Any]) -> None:
        engine, loop = session.engine, asyncio.get_running_loop()

        def ask(state: State) -> Answer | None:
            return asyncio.run_coroutine_threadsafe(self._permission(session, state), loop).result()

        for command in self._commands(session, prompt):
            if isinstance(command, Start | Resume):
                state = await asyncio.to_thread(engine.converse, command, ask)
            else:
                state = await asyncio.to_thread(engine.submit, command)
        await self._send(session, acp_updates.outcome(state))

    async def leave(self) -> None:
        """The editor has gone, so runs at work pause."""
        for session in self._sessions.values():
            await self.cancel(session.id)

    def close(self) -> None:
        for session in self._sessions.values():
            session.engine.close()

    def _commands(self, session: _Session, blocks: list[Any]) -> list[Command]:
        words, pins = _read(blocks, find_root(session.folder))
        run, options = session.run, self._options | {"mode": session.mode}
        state = session.engine.state(run) if run else None
        if state and words in ("/undo", "/undo --unsure"):
            return [Undo(run, unsure=words != "/undo")]
        if not state or state.ended:
            return [Start(session.folder, words, options=options, pins=pins, after=run, group=session.id)]
        if (gate := state.gate) and offer(gate).form == "question" and (not gate.only_choices or words in gate.choices):
            return [Answer(run, True, gate.gate, text=words), Resume(run)]
        return [*([Steer(run, words)] if words else []), Resume(run)]

    async def _permission(self, session: _Session, state: State) -> Answer | None:
        """A question that takes free text is answered by the next message instead."""
        gate = state.gate
        assert gate
        is_question = offer(gate).form == "question"
        if session.cancelled or (is_question and not gate.only_choices):
            return None
        call, options = acp_updates.permission(session.engine, state)
        await self._send(session)  # the updates before it go first
        reply = await self._client.request_permission(session_id=session.id, tool_call=call, options=options)
        chosen = getattr(reply.outcome, "option_id", None)
        if session.cancelled or chosen not in [option.option_id for option in options]:
            session.cancelled = True
            return None
        if is_question and chosen != "reject":
            return Answer(state.run, True, gate.gate, text=gate.choices[int(chosen) - 1])
        return Answer(state.run, chosen != "reject", gate.gate, always=chosen == "always")

    def _open(self, name: str, cwd: str, servers: list[Any] | None) -> _Session:
        loop = asyncio.get_running_loop()
        try:
            mode = config.load(find_root(Path(cwd)), self._options).settings.mode
        except PilotageError as error:
            raise RequestError(-32602, str(error)) from None

        def hear(news: e.Stored | e.Progress) -> None:
            if isinstance(news, e.Stored):
                session.run = news.run
                if session.cancelled and isinstance(news.event, e.RunStarted | e.StepStarted):
                    _from_outside(Pause(news.run))
                plans = [acp_updates.plan(engine.state(news.run))] if isinstance(news.event, _PLAN_EVENTS) else []
                asyncio.run_coroutine_threadsafe(self._send(session, *updates.of(news), *plans), loop)

        own = {
            each.name: config.McpSettings(command=(each.command, *each.args), env={v.name: v.value for v in each.env})
            for each in servers or ()
            if isinstance(each, acp.McpServerStdio)
        }
        engine = Engine(hear, extensions=Extensions(mcp=McpServers(own)))
        session, updates = _Session(name, Path(cwd), mode, engine), acp_updates.Updates(engine)
        self._sessions[name] = session
        return session

    def _session(self, name: str) -> _Session:
        if name not in self._sessions:
            raise RequestError(-32002, f"There is no open session {name}. Start or load one first.")
        return self._sessions[name]

    async def _send(self, session: _Session, *updates: Any) -> None:
        async with session.sending:
            for update in updates:
                await self._client.session_update(session_id=session.id, update=update)


def serve(options: dict[str, Any]) -> None:
    async def listen() -> None:
        try:
            await run_agent(cast(Agent, editor))
        finally:
            await editor.leave()

    with closing(Editor(options)) as editor:
        asyncio.run(listen())


def _from_outside(command: Steer | Pause) -> None:
    """To a run that may be at work, or over already."""
    with closing(Engine()) as engine, suppress(PilotageError):
        if command.run:
            engine.submit(command)


def _modes(session: _Session) -> acp.SessionModeState:
    modes = [acp.SessionMode(id=name, name=name.title(), description=words) for name, words in MODES.items()]
    return acp.SessionModeState(current_mode_id=session.mode, available_modes=modes)


def _read(blocks: list[Any], root: Path) -> tuple[str, tuple[str, ...]]:
    """The words, and the repository's files that are attached. Any other attached text joins the words."""
    words, pins = [], []
    for block in blocks:
        attached = getattr(block, "resource", block)
        file = Path(unquote(urlparse(getattr(attached, "uri", "")).path))
        if file.is_absolute() and file.is_file() and file.resolve().is_relative_to(root):
            pins.append(str(file.resolve().relative_to(root)))
            words.append(pins[-1])
        else:
            words.append(getattr(attached, "text", None) or getattr(attached, "uri", ""))
    return " ".join(words).strip(), tuple(pins)
