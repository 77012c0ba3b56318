"""Intervention adapters: how a gate reaches a person, and how their answer comes back."""

import json
import sys
import urllib.error
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Protocol

from pilotage.records.errors import PilotageError, UsageError
from pilotage.ui.text import safe

_MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class Request:
    """An open gate. `id` is unique, and the same in every process. `kind` is the gate's."""

    id: str
    prompt: str
    choices: tuple[str, ...]
    kind: str
    free_text: bool = False


@dataclass(frozen=True)
class Reply:
    """One of the request's choices, or free text where that is taken. `hunks` approves only those of a change."""

    answer: str
    note: str = ""
    hunks: tuple[int, ...] | None = None


class Adapter(Protocol):
    def deliver(self, request: Request) -> None:
        """Pass a request on. It is called once for each, unless the process dies just then."""

    def fetch(self, id: str) -> Reply | str | None:
        """The answer, or None if there is none yet. Raise LookupError to have the request delivered again."""


class TerminalAdapter:
    """Asks on standard output and reads standard input. An empty line leaves the request open."""

    def __init__(self) -> None:
        self._shown: dict[str, Request] = {}

    def deliver(self, request: Request) -> None:
        self._shown[request.id] = request
        choices = "".join(f"  {number}. {choice}\n" for number, choice in enumerate(request.choices, 1))
        sys.stdout.write(safe(f"\n{request.prompt}\n{choices}"))

    def fetch(self, id: str) -> Reply | None:
        request = self._shown.pop(id)
        numbered = {str(number): choice for number, choice in enumerate(request.choices, 1)}
        with suppress(EOFError):
            while typed := input("Your answer (nothing to pause): ").strip():
                answer = typed if typed in request.choices else numbered.get(typed, typed)
                if request.free_text or answer in request.choices:
                    return Reply(answer, input("A note: ").strip() if answer == "reject" else "")
        return None


class WebhookAdapter:
    """POSTs each request as JSON to `url`, and GETs `url/ID` for `{"answer": ..., "note": ..., "hunks": [...]}`.

    Status 202, 204 or 404, or a null answer, means that there is none yet. Redirects are not followed.
    """

    def __init__(self, url: str, headers: Mapping[str, str] | None = None, timeout: float = 30) -> None:
        if not url.startswith(("http://", "https://")):
            raise UsageError(f"{url!r} is no address for a webhook. It must start with https:// or http://.")
        self._url, self._headers, self._timeout = url, dict(headers or {}), timeout

    def deliver(self, request: Request) -> None:
        self._call(self._url, json.dumps(asdict(request)).encode())

    def fetch(self, id: str) -> Reply | None:
        path, mark, query = self._url.partition("?")
        if not (body := self._call(f"{path.rstrip('/')}/{id}{mark}{query}", None)):
            return None
        try:
            data = json.loads(body)
            if data["answer"] is None:
                return None
            hunks = None if data.get("hunks") is None else tuple(map(int, data["hunks"]))
            return Reply(str(data["answer"]), str(data.get("note") or ""), hunks)
        except (ValueError, TypeError, KeyError, RecursionError):
            raise PilotageError(
                f'The webhook sent {body[:100]!r} for {id}. It must send {{"answer": "..."}}.'
            ) from None

    def _call(self, url: str, data: bytes | None) -> bytes:
        request = urllib.request.Request(url, data, {"Content-Type": "application/json", **self._headers})
        try:
            with urllib.request.build_opener(_NoRedirects).open(request, timeout=self._timeout) as response:
                return b"" if response.status == 202 else bytes(response.read(_MOST_BYTES))
        except OSError as error:
            if data is None and isinstance(error, urllib.error.HTTPError) and error.code == 404:
                return b""
            raise PilotageError(f"The webhook failed: {error}. The run still waits; resume it to try again.") from None


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the headers, and so a token, to another host."""

    def redirect_request(self, *_: object) -> None:
        return None
