"""The routes. docs/web.md names them, and they are a contract."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from pilotage.engine.commands import processes
from pilotage.engine.queries import Queries
from pilotage.llm import images
from pilotage.records import codec
from pilotage.records.errors import PilotageError, UsageError
from pilotage.web import diffs, messages, orders, review_views, run_lists, stream, views
from pilotage.web.access import Token
from pilotage.web.workers import StaleError, Workers

MAX_BODY_BYTES = 2_000_000
_MAX_MESSAGE_BYTES = MAX_BODY_BYTES + images.MOST_IMAGES * images.MOST_BYTES * 4 // 3
_MAX_QUERY_CHARS = 200
_STATIC = Path(__file__).with_name("static")


class Site:
    """The runs of one repository. Streams end once `is_up` says no."""

    def __init__(self, root: Path, queries: Queries, workers: Workers, token: Token, is_up: Callable[[], bool]) -> None:
        self._root, self._queries, self._workers, self._token, self._is_up = root, queries, workers, token, is_up

    def app(self) -> Starlette:
        routes = [
            Route("/", lambda _: FileResponse(_STATIC / "index.html")),
            Mount("/static", StaticFiles(directory=_STATIC)),
            Route("/api/commands", self._command, methods=["POST"]),
            Route("/api/view/messages", self._message, methods=["POST"]),
            Route("/api/view/calls", lambda _: _json(run_lists.calls(self._queries, self._root))),
            Route("/api/view/slash-commands", lambda _: _json(messages.slash_commands(self._root))),
            Route("/api/view/processes", self._processes),
            Route("/api/view/processes/{id}", self._process, methods=["GET", "DELETE"]),
            Route("/api/runs", self._runs),
            Route("/api/runs/{run}", self._run),
            Route("/api/runs/{run}/events", self._events),
            Route("/api/runs/{run}/view/commit-message", self._commit_message, methods=["POST"]),
            Route("/api/runs/{run}/view/{part}", self._view),
        ]
        expected = (PilotageError, OSError, HTTPException, ClientDisconnect)
        return Starlette(routes=routes, exception_handlers=dict.fromkeys(expected, _complaint))

    async def _command(self, request: Request) -> Response:
        body = await _body(request, MAX_BODY_BYTES, "Put it in a file and name the file.")
        order = await run_in_threadpool(orders.read, body, self._queries, self._root)
        return _json({"run": await run_in_threadpool(self._workers.carry_out, order)})

    async def _message(self, request: Request) -> Response:
        body = await _body(request, _MAX_MESSAGE_BYTES, "Send fewer images, or smaller ones.")
        order = await run_in_threadpool(orders.read_message, body, self._queries, self._root)
        return _json({"run": await run_in_threadpool(self._workers.carry_out, order)})

    def _commit_message(self, request: Request) -> Response:
        return _json({"message": self._workers.commit_message(self._named(request))})

    def _processes(self, _: Request) -> Response:
        return _json(
            [codec.dump(each) | {"running": each.running, "status": each.status} for each in processes.listed()]
        )

    def _process(self, request: Request) -> Response:
        number = _number("A process's id", request.path_params["id"])
        if request.method == "DELETE":
            processes.stop(number)
        return _json({"output": processes.output(number)})

    def _runs(self, request: Request) -> Response:
        limit = _number("limit", request.query_params.get("limit", "50"))
        return _json(run_lists.overview(self._queries, self._workers, self._root, limit))

    def _run(self, request: Request) -> Response:
        return _json(views.run(self._queries, self._workers, self._named(request)))

    def _events(self, request: Request) -> Response:
        def goes_on() -> bool:
            return self._is_up() and self._token.admits(request.headers)

        after = _number("Last-Event-ID", request.headers.get("last-event-id", "0"))
        events = stream.events(self._queries, self._workers, self._named(request), after, goes_on)
        return StreamingResponse(events, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})

    def _view(self, request: Request) -> Response:
        run, queries = self._named(request), self._queries
        match part := request.path_params["part"]:
            case "diff":
                return _json(diffs.files(queries.diff(run)))
            case "conversation-diff":
                return _json(diffs.files(queries.conversation_diff(run)))
            case "messages":
                return _json(run_lists.messages(queries, self._workers, run))
            case "hunks":
                return _json(queries.hunk_texts(run))
            case "memento":
                return _json(views.memento(queries, run))
            case "reviews":
                return _json(review_views.reviews(queries, run))
            case "symbols":
                if len(words := request.query_params.get("q", "")) > _MAX_QUERY_CHARS:
                    raise UsageError(f"That is over {_MAX_QUERY_CHARS} characters. Search for a part of the name.")
                return _json(queries.search(self._root, words))
        seq = _number("A view that has no name", part)
        if not seq or not (stored := queries.event(run, seq)):
            raise HTTPException(404, f"Run {run} has no event {seq}. Reload the page.")
        return _json(views.event(queries, stored))

    def _named(self, request: Request) -> str:
        if (run := str(request.path_params["run"])) not in self._queries.runs(self._root):
            raise HTTPException(404, f"There is no run {run[:40]} in {self._root}. Choose one from the list of runs.")
        return run


async def _body(request: Request, most: int, remedy: str) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise HTTPException(413, f"That is over {most:,} bytes. {remedy}")
    return bytes(body)


def _number(name: str, text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise UsageError(f"{name} must be a whole number of at most nine digits.")
    return int(text)


def _json(data: Any, status: int = 200) -> Response:
    """Escaped to ASCII, as a path may hold bytes that are no text."""
    return Response(json.dumps(data, separators=(",", ":")), status, media_type="application/json")


def _complaint(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    return _json(views.failure(error), 409 if isinstance(error, StaleError) else 400)
