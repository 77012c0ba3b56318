"""Pilotage as an editor's agent: the requests of the Agent Client Protocol. A session is a conversation."""

import asyncio
import re
import secrets
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

from acp import PROTOCOL_VERSION, Agent, Client, RequestError, run_agent, schema as acp

from pilotage import __version__, config
from pilotage.bridges import acp_commands, acp_messages, acp_updates
from pilotage.bridges.acp_session import Session
from pilotage.engine.core.fold import branch_to
from pilotage.engine.reader import Reader
from pilotage.engine.session.services import Extensions
from pilotage.records.commands import Steer
from pilotage.records.errors import PilotageError
from pilotage.records.options import MODES
from pilotage.tools.git.command import find_root
from pilotage.tools.mcp_client import McpServers
from pilotage.ui import conversation, remedies
from pilotage.ui.choosing import POLL_SECONDS, Overtaken

_LISTED = 50
# An editor drops updates for a session until it has read the reply that names it.
_AFTER_REPLY_SECONDS = 0.1


class _Line:
    """One session's way to the editor, for any thread. Updates arrive in the order in which they were sent."""

    def __init__(self, client: Client, session: str) -> None:
        self._client, self._session, self._loop = client, session, asyncio.get_running_loop()
        self._sending = asyncio.Lock()
        self.turn = asyncio.Lock()

    def send(self, *updates: Any) -> None:
        if updates:
            asyncio.run_coroutine_threadsafe(self.deliver(*updates), self._loop)

    async def deliver(self, *updates: Any) -> None:
        """It returns once all earlier updates have gone too."""
        async with self._sending:
            for update in updates:
                await self._client.session_update(session_id=self._session, update=update)

    def choose(
        self, call: acp.ToolCallUpdate, options: list[acp.PermissionOption], why_gone: Callable[[], str]
    ) -> str | None:
        async def ask() -> acp.RequestPermissionResponse:
            await self.deliver()
            return await self._client.request_permission(session_id=self._session, tool_call=call, options=options)

        reply = asyncio.run_coroutine_threadsafe(ask(), self._loop)
        while not wait([reply], POLL_SECONDS).done and not reply.cancelled():
            if why := why_gone():
                reply.cancel()
                raise Overtaken(why)
        chosen = None if reply.cancelled() else getattr(reply.result().outcome, "option_id", None)
        return chosen if chosen in [option.option_id for option in options] else None


class Editor:
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._sessions: dict[str, Session] = {}
        self._lines: dict[str, _Line] = {}

    def on_connect(self, conn: Client) -> None:
        self._client = conn

    async def initialize(self, protocol_version: int, **_: Any) -> acp.InitializeResponse:
        capabilities = acp.AgentCapabilities(
            load_session=True,
            mcp_capabilities=acp.McpCapabilities(http=True),
            prompt_capabilities=acp.PromptCapabilities(embedded_context=True, image=True),
            session_capabilities=acp.SessionCapabilities.model_validate({"list": {}}),
        )
        about = acp.Implementation(name="pilotage", title="Pilotage", version=__version__)
        return acp.InitializeResponse(
            protocol_version=PROTOCOL_VERSION, agent_capabilities=capabilities, agent_info=about
        )

    async def new_session(self, cwd: str, mcp_servers: list[Any] | None = None, **_: Any) -> acp.NewSessionResponse:
        session = self._open(f"session-{secrets.token_hex(8)}", cwd, mcp_servers)
        self._advertise_soon(session)
        return acp.NewSessionResponse(session_id=session.id, modes=_modes(session))

    async def list_sessions(
        self, cwd: str | None = None, cursor: str | None = None, **_: Any
    ) -> acp.ListSessionsResponse:
        """Conversations from a terminal or the page are listed too. Each comes at the place of its latest run."""
        first, sessions = int(cursor) if cursor and cursor.isdecimal() else 0, []
        with closing(Reader()) as reader:
            runs = reader.runs(Path(cwd) if cwd else None)
            for run in runs[first : first + _LISTED]:
                state, opening = reader.state(run), reader.conversation(run)[0]
                name = opening.start.group if opening.start.group.startswith("session-") else opening.run
                if (members := _runs_of(reader, name, runs))[-1:] == [run]:
                    when = datetime.fromtimestamp(reader.events(run, state.head - 1)[-1].time, UTC).isoformat()
                    folder, title = state.start.origin or state.start.root, reader.state(members[0]).title[:100]
                    sessions.append(acp.SessionInfo(session_id=name, cwd=folder, title=title, updated_at=when))
        following = str(first + _LISTED) if len(runs) > first + _LISTED else None
        return acp.ListSessionsResponse(sessions=sessions, next_cursor=following)

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: list[Any] | None = None, **_: Any
    ) -> acp.LoadSessionResponse:
        session = self._open(session_id, cwd, mcp_servers)
        engine, line = session.engine, self._lines[session_id]
        runs = _runs_of(engine, session_id, engine.runs(session.folder))
        if not runs and not re.fullmatch(r"session-[0-9a-f]{16}", session_id):  # one with no message yet
            self._sessions.pop(session_id).engine.close()
            raise RequestError(-32002, f"There is no session or run {session_id} in {cwd}.")
        for run in runs:
            state, updates = engine.state(run), acp_updates.Updates(engine)
            await line.deliver(acp.UserMessageChunk(content=acp.TextContentBlock(text=state.title)))
            for stored in branch_to(engine.events(run)):
                await line.deliver(*updates.of(stored))
            await line.deliver(*([] if state.start.shared else [acp_updates.plan(state)]), updates.outcome(state))
            session.options["mode"] = state.options.get("mode", session.options["mode"])
        session.run = conversation.latest_task(engine, runs[-1]) if runs else ""
        self._advertise_soon(session)
        return acp.LoadSessionResponse(modes=_modes(session))

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> acp.SetSessionModeResponse:
        session = self._session(session_id)
        if mode_id not in MODES:
            raise RequestError(-32602, f"There is no mode {mode_id}. Use one of: {', '.join(MODES)}.")
        session.options["mode"] = mode_id
        await asyncio.to_thread(session.from_outside, Steer(session.run, options={"mode": mode_id}))
        return acp.SetSessionModeResponse()

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self._sessions.get(session_id):
            session.cancelled = True  # at once, as the turn may end before the thread begins
            await asyncio.to_thread(session.cancel)

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> acp.PromptResponse:
        session, line = self._session(session_id), self._lines[session_id]
        async with line.turn:
            session.cancelled = False
            turn = asyncio.create_task(asyncio.to_thread(_turn, session, prompt))
            try:
                await asyncio.shield(turn)
            except asyncio.CancelledError:  # the request itself was withdrawn
                await self.cancel(session_id)
                await asyncio.wait([turn])
                raise
            except (PilotageError, OSError, RequestError) as error:
                await line.deliver(*acp_updates.conflicts(error))
                if not session.cancelled:
                    raise RequestError(-32603, remedies.explained(error, remedies.IN_AN_EDITOR)) from None
            await line.deliver()
            return acp.PromptResponse(stop_reason="cancelled" if session.cancelled else "end_turn")

    async def leave(self) -> None:
        """The editor has gone, so runs at work pause."""
        for session in self._sessions.values():
            await self.cancel(session.id)

    def close(self) -> None:
        for session in self._sessions.values():
            session.engine.close()

    def _open(self, name: str, cwd: str, servers: list[Any] | None) -> Session:
        try:
            mode = config.load(find_root(Path(cwd)), self._options).settings.mode
        except PilotageError as error:
            raise RequestError(-32602, str(error)) from None
        own = {
            each.name: config.McpSettings(command=(each.command, *each.args), env={v.name: v.value for v in each.env})
            for each in servers or ()
            if isinstance(each, acp.McpServerStdio)
        }
        for each in servers or ():
            if isinstance(each, acp.McpServerHttp):
                headers = {header.name: header.value.replace("$", "$$") for header in each.headers}
                own[each.name] = config.McpSettings(url=each.url, headers=headers)
        line = self._lines[name] = _Line(self._client, name)
        session = Session(name, Path(cwd), self._options | {"mode": mode}, line, Extensions(mcp=McpServers(own)))
        self._sessions[name] = session
        return session

    def _advertise_soon(self, session: Session) -> None:
        asyncio.get_running_loop().call_later(_AFTER_REPLY_SECONDS, session.line.send, acp_commands.advertised(session))

    def _session(self, name: str) -> Session:
        if name not in self._sessions:
            raise RequestError(-32002, f"There is no open session {name}. Start or load one first.")
        return self._sessions[name]


def serve(options: dict[str, Any]) -> None:
    async def listen() -> None:
        try:
            await run_agent(cast(Agent, editor))
        finally:
            await editor.leave()

    with closing(Editor(options)) as editor:
        asyncio.run(listen())


def _turn(session: Session, blocks: list[Any]) -> None:
    acp_commands.carry_out(session, acp_messages.read(blocks, find_root(session.folder)))
    session.line.send(acp_commands.advertised(session))  # the files of custom commands may have changed


def _runs_of(reader: Reader, session: str, known: list[str]) -> list[str]:
    """Oldest first. A session is named by the group of its runs, or by one of the `known` runs."""
    members = ([session] if session in known else []) + reader.runs_in(session)
    openings = dict.fromkeys(reader.state(run).conversation for run in members)
    return [state.run for opening in openings for state in reader.conversation(opening)]


def _modes(session: Session) -> acp.SessionModeState:
    modes = [acp.SessionMode(id=name, name=name.title(), description=words) for name, words in MODES.items()]
    return acp.SessionModeState(current_mode_id=session.options["mode"], available_modes=modes)
