"""Who may use the page.

The token travels in the address's fragment, which no browser sends, and then in a header. There is no cookie, so
neither another site nor another port of this machine can act in the user's name.
"""

import ipaddress
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SHORTEST_TOKEN = 32
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Token:
    """It is read anew each time, so that a new one also holds for servers that are up already."""

    def __init__(self, home: Path) -> None:
        self._file = home / "web-token"

    def read(self) -> str:
        with suppress(FileNotFoundError, UnicodeError):
            if len(token := self._file.read_text("ascii").strip()) >= _SHORTEST_TOKEN:
                return token
        return ""

    def renew(self) -> str:
        handle, name = tempfile.mkstemp(dir=self._file.parent)
        with os.fdopen(handle, "w") as file:
            file.write(token := secrets.token_urlsafe(24))
        Path(name).replace(self._file)
        return token

    def admits(self, headers: Headers) -> bool:
        given, token = headers.get("authorization", ""), self.read()
        return bool(token) and secrets.compare_digest(given.encode(), f"Bearer {token}".encode())


@dataclass(frozen=True)
class Names:
    """What the server may be called: `host` is where it listens, and `public` its origin behind a proxy."""

    host: str
    public: str = ""

    def has_host(self, header: str) -> bool:
        try:
            name = urlsplit(f"//{header}").hostname or ""
            if name in (*_LOOPBACK, self.host.lower(), urlsplit(self.public).hostname):
                return True
            # Only a name can be made to point here by someone else, so on every interface any number will do.
            return bool(ipaddress.ip_address(name)) and ipaddress.ip_address(self.host).is_unspecified
        except ValueError:
            return False


class Guard:
    def __init__(self, app: ASGIApp, token: Token, names: Names) -> None:
        self._app, self._token, self._names = app, token, names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope["path"], Headers(scope=scope))
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, with_headers)

    def _refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._names.has_host(host):
            return 403, "This server does not go by that name. Start it with --url and the address that you use."
        if origin is not None and origin not in (f"http://{host}", self._names.public or None):
            return 403, "That request came from another site. Behind a proxy, start the server with --url."
        if path != "/" and not path.startswith("/static/") and not self._token.admits(headers):
            return 401, "The access token is missing or out of date. Open the address that `pilotage serve` printed."
        return None
