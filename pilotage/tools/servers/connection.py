"""One server process, spoken to through pygls. Every request has a timeout, and closing ends the process group.

The event loop runs only while we wait, so there is no thread.
"""

import asyncio
import contextlib
import logging
import os
import signal
import threading
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from cattrs import Converter
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.io_ import run_async
from pygls.lsp.client import LanguageClient
from pygls.protocol import LanguageServerProtocol, default_converter

from pilotage import __version__
from pilotage.records.errors import ToolError
from pilotage.tools.servers.catalog import Spec

P = TypeVar("P")
T = TypeVar("T")
_AT_ONCE = 50  # ty refuses requests once too many wait
_TRY_AGAIN = lsp.LSPErrorCodes.ContentModified, lsp.LSPErrorCodes.ServerCancelled
_ANSWERED_WITH_NOTHING = (
    *(lsp.CLIENT_REGISTER_CAPABILITY, lsp.CLIENT_UNREGISTER_CAPABILITY, lsp.WINDOW_WORK_DONE_PROGRESS_CREATE),
    *(lsp.WINDOW_SHOW_MESSAGE_REQUEST, lsp.WORKSPACE_DIAGNOSTIC_REFRESH),
)
_CAPABILITIES = lsp.ClientCapabilities(
    # Only the protocol's default encoding is offered, so positions mean the same with every server.
    general=lsp.GeneralClientCapabilities(position_encodings=["utf-16"]),
    workspace=lsp.WorkspaceClientCapabilities(
        configuration=True,
        workspace_folders=True,
        workspace_edit=lsp.WorkspaceEditClientCapabilities(True, [lsp.ResourceOperationKind.Rename]),
        did_change_watched_files=lsp.DidChangeWatchedFilesClientCapabilities(dynamic_registration=True),
        file_operations=lsp.FileOperationClientCapabilities(will_rename=True),
    ),
    text_document=lsp.TextDocumentClientCapabilities(
        publish_diagnostics=lsp.PublishDiagnosticsClientCapabilities(version_support=True),
        diagnostic=lsp.DiagnosticClientCapabilities(),
        rename=lsp.RenameClientCapabilities(),
    ),
    experimental={"serverStatusNotification": True},
)


class ServerError(ToolError):
    """The server hung or died. It is of no further use."""


class Refusal(ToolError):
    """The server answered with an error."""


class Connection:
    """A server process. Notifications go straight to the `client`, and requests through `request`, which waits."""

    def __init__(self, spec: Spec, root: Path, timeout: float) -> None:
        logging.getLogger("pygls").setLevel(logging.CRITICAL)
        self.spec, self._root, self._timeout = spec, root, timeout
        self.client = LanguageClient("pilotage", __version__, _Protocol, _converter)
        self.capabilities = lsp.ServerCapabilities()
        self.published: dict[str, lsp.PublishDiagnosticsParams] = {}
        self._is_busy, self._complaint = False, b""
        self._process: asyncio.subprocess.Process | None = None
        self._loop = asyncio.new_event_loop()
        self._failure: asyncio.Future[str] = self._loop.create_future()
        self._listen(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, lambda found: self.published.update({found.uri: found}))
        self._listen("experimental/serverStatus", lambda status: setattr(self, "_is_busy", not status.quiescent))
        self._listen(lsp.WORKSPACE_CONFIGURATION, lambda asked: [dict(spec.options) for _ in asked.items])
        for method in _ANSWERED_WITH_NOTHING:
            self._listen(method, lambda _: None)

    def start(self) -> None:
        self._wait("start", self._spawn())
        parameters = lsp.InitializeParams(
            _CAPABILITIES,
            process_id=os.getpid(),
            root_uri=self._root.as_uri(),
            workspace_folders=[lsp.WorkspaceFolder(self._root.as_uri(), self._root.name)],
            initialization_options=dict(self.spec.options),
        )
        try:
            self.capabilities = self.request(self.client.initialize_async, parameters).capabilities
        except Refusal as refusal:
            raise ServerError(f"{refusal} It did not start, and nothing was changed.") from None
        self._is_busy = self.spec.name == "rust-analyzer"
        self.client.initialized(lsp.InitializedParams())

    def request(self, send: Callable[[P], Awaitable[T]], parameters: P) -> T:
        return self.requests(send, [parameters])[0]

    def requests(self, send: Callable[[P], Awaitable[T]], each: Sequence[P]) -> list[T]:
        async def together(batch: Sequence[P]) -> list[T]:
            await _until(lambda: not self._is_busy)
            return await asyncio.gather(*(self._ask(send, parameters) for parameters in batch))

        method = getattr(lsp, send.__name__.removesuffix("_async").upper())
        batches = (each[start : start + _AT_ONCE] for start in range(0, len(each), _AT_ONCE))
        return [reply for batch in batches for reply in self._wait(f"answer {method}", together(batch))]

    def wait_until(self, what: str, condition: Callable[[], bool]) -> None:
        self._wait(what, _until(condition))

    def close(self, politely: bool = True) -> None:
        if self._process and politely:
            self._timeout, self._is_busy = 1.0, False
            with contextlib.suppress(ToolError):
                self.request(self.client.shutdown_async, None)
                self.client.exit(None)
                self._wait("exit", self._process.wait())
        if self._process:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            with contextlib.suppress(TimeoutError):
                self._loop.run_until_complete(asyncio.wait_for(self._process.wait(), 2))
        for task in (tasks := asyncio.all_tasks(self._loop)):
            task.cancel()
        if tasks:
            self._loop.run_until_complete(asyncio.wait(tasks))
        self._loop.close()

    def _listen(self, method: str, handler: Callable[[Any], Any]) -> None:
        self.client.feature(method)(lambda parameters=None: handler(parameters))

    async def _spawn(self) -> None:
        """Start the process. pygls could too, but would keep it to itself and never read its error stream."""
        # Go would otherwise fetch and run whatever toolchain the repository names.
        env, pipe = os.environ | {"GOTOOLCHAIN": "local"}, asyncio.subprocess.PIPE
        self._process = process = await asyncio.create_subprocess_exec(
            *self.spec.command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=self._root, env=env, start_new_session=True
        )
        assert process.stdin and process.stdout and process.stderr
        self.client.protocol.set_writer(process.stdin)
        self._reading = asyncio.create_task(self._read(process.stdout, process.stderr))

    async def _read(self, messages: asyncio.StreamReader, errors: asyncio.StreamReader) -> None:
        async def drain() -> None:
            while data := await errors.read(65536):
                self._complaint = (self._complaint + data)[-300:]

        draining = asyncio.create_task(drain())
        with contextlib.suppress(EOFError, OSError, ValueError):
            await run_async(threading.Event(), messages, self.client.protocol)
        await asyncio.wait([draining], timeout=1)
        self._failure.set_result(" ".join(self._complaint.decode("utf-8", "replace").split()) or "it has exited")

    async def _ask(self, send: Callable[[P], Awaitable[T]], parameters: P) -> T:
        while True:
            try:
                return await send(parameters)
            except JsonRpcException as error:
                if error.code not in _TRY_AGAIN:
                    raise Refusal(f"{self.spec.name} says: {error.message}") from None
            await asyncio.sleep(0.1)

    def _wait(self, what: str, work: Awaitable[T]) -> T:
        name, task = self.spec.name, asyncio.ensure_future(work, loop=self._loop)
        remedy = f"Nothing was changed. Try again, or turn it off with `servers.{name}.command = []` in your settings."
        either: list[asyncio.Future[Any]] = [task, self._failure]
        self._loop.run_until_complete(asyncio.wait(either, timeout=self._timeout, return_when=asyncio.FIRST_COMPLETED))
        if task.done() and not isinstance(task.exception(), OSError):
            return task.result()
        if task.done() or self._failure.done():
            cause = task.exception() if task.done() else self._failure.result()
            raise ServerError(f"The language server {name} died: {cause}. {remedy}")
        late = f"did not {what} in {self._timeout:g} s (the setting server_timeout)"
        raise ServerError(f"The language server {name} {late}. {remedy}")


async def _until(condition: Callable[[], bool]) -> None:
    while not condition():
        await asyncio.sleep(0.01)


class _Protocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        """Make an unreadable reply an error. pygls would drop it, and wait for another."""
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "method" in data:
                raise
            error = lsp.ResponseError(lsp.ErrorCodes.ParseError, "something that does not follow the protocol.")
            return lsp.ResponseErrorMessage(data["id"], error)


def _converter() -> Converter:
    """A reader of only what we use. lsprotocol rejects some of ty's capabilities, and gopls's empty `kind`."""
    converter: Converter = default_converter()  # type: ignore[no-untyped-call]

    def capabilities(given: dict[str, Any], _: object) -> lsp.ServerCapabilities:
        workspace = converter.structure(given.get("workspace") or {}, lsp.WorkspaceOptions)
        pulls = lsp.DiagnosticOptions(False, False) if given.get("diagnosticProvider") else None
        return lsp.ServerCapabilities(workspace=workspace, diagnostic_provider=pulls)

    def report(given: dict[str, Any], _: object) -> lsp.DocumentDiagnosticResponse:
        items = converter.structure((given.get("result") or {}).get("items") or [], list[lsp.Diagnostic])
        return lsp.DocumentDiagnosticResponse(given["id"], lsp.RelatedFullDocumentDiagnosticReport(items))

    converter.register_structure_hook(lsp.ServerCapabilities, capabilities)
    converter.register_structure_hook(lsp.DocumentDiagnosticResponse, report)
    return converter
