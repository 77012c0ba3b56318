"""Listening, and the address at which a browser finds the page."""

import fcntl
import ipaddress
import socket
import struct
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn

from pilotage import places
from pilotage.engine.actions import notify
from pilotage.engine.queries import Queries
from pilotage.records.errors import UsageError
from pilotage.web.access import Guard, Names, Token
from pilotage.web.routes import Site
from pilotage.web.workers import Workers

_SIOCGIFADDR = 0x8915 if sys.platform == "linux" else 0xC0206921


def serve(root: Path, host: str, port: int, url: str, new_token: bool, announce: Callable[[str], None]) -> None:
    """Until it is interrupted. `announce` hears the address, with its token, once connections are taken."""
    names = Names(host, _origin(url) if url else "")
    with closing(Queries()) as queries, ExitStack() as stack:
        token = Token(places.home())
        # Before listening, as the port is most likely taken by the very server whose token got out.
        secret = (not new_token and token.read()) or token.renew()
        try:
            listener = stack.enter_context(_listen(host, port))
        except UsageError as error:
            if not new_token:
                raise
            address = f"{names.public or _own_origin(host, port)}/#token={secret}"
            fate = f"The old token is dead all the same. If `pilotage serve` has that port, it is now at {address}"
            raise UsageError(f"{error}\n{fate}") from None
        workers = stack.enter_context(closing(Workers(queries)))
        site = Site(root, queries, workers, token, lambda: not server.should_exit)
        server: uvicorn.Server = uvicorn.Server(
            uvicorn.Config(
                Guard(site.app(), token, names),
                log_level="error",
                access_log=False,
                lifespan="off",
                ws="none",
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=5,
            )
        )
        origin = names.public or _own_origin(host, listener.getsockname()[1])
        notify.remember_page(root, origin)
        announce(f"{origin}/#token={secret}")
        server.run([listener])


def _origin(url: str) -> str:
    """As a browser would write it."""
    with suppress(ValueError):
        parts = urlsplit(url.lower())
        is_bare = parts.path in ("", "/") and not (parts.query or parts.fragment or parts.username)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_bare and url.isascii():
            return f"{parts.scheme}://{parts.netloc.removesuffix(':443' if parts.scheme == 'https' else ':80')}"
    raise UsageError(f"--url takes an address with no path, such as https://pilotage.example.org, and not {url!r}.")


def _listen(host: str, port: int) -> socket.socket:
    if not host or not 0 <= port <= 65535:
        raise UsageError("--host must not be empty, and --port must be from 0 to 65535. Leave them out for the usual.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port, or a --host of this machine."
        ) from None


def _own_origin(host: str, port: int) -> str:
    with suppress(ValueError):  # a name
        if (address := ipaddress.ip_address(host)).is_unspecified:
            host = (address.version == 4 and _network_address()) or "localhost"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _network_address() -> str:
    """That of the first interface that a phone might reach."""
    for _, name in socket.if_nameindex():
        with suppress(OSError), socket.socket() as handle:
            address = ipaddress.ip_address(fcntl.ioctl(handle, _SIOCGIFADDR, struct.pack("64s", name.encode()))[20:24])
            if not (address.is_loopback or address.is_link_local):
                return str(address)
    return ""
