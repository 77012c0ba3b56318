"""Posting a request and reading its server-sent events. The providers' SDKs take longer to import than we to start."""

import json
from collections.abc import Generator
from functools import cache
from typing import Any

from pilotage import __version__
from pilotage.llm import extras, metering
from pilotage.llm.failures import ProviderError, explained
from pilotage.llm.incoming import Incoming
from pilotage.llm.transport import Request, TransportError


def events(
    request: Request, incoming: Incoming, url: str, headers: dict[str, str], body: dict[str, Any]
) -> Generator[Any, None, None]:
    """The JSON of each event. Closing the generator hangs up. Every failure is a TransportError."""
    import httpx2

    model = request.model
    if not all(map(extras.is_sendable, headers.values())):
        raise TransportError("Its API key holds a line break or a character that is not ASCII. Copy it again.")
    sent = httpx2.Headers({"User-Agent": f"pilotage/{__version__}", **headers})
    sent.update(extras.headers(model))
    body = extras.merged(body | {"stream": True}, model.own.body)
    try:
        # A server that we started, or found on this machine, is reached through no proxy.
        client = _client(proxied=not model.api_key)
        incoming.start_clock()
        with client.stream("POST", url, headers=sent, json=body, timeout=request.timeout) as response:
            if response.has_redirect_location:  # following it could hand the key to another host
                raise TransportError(f"Its endpoint has moved to {response.headers['location']:.200}. Name that one.")
            if not response.is_success:
                raise ProviderError(response.read().decode(errors="replace"), response.status_code, response)
            response.headers["content-type"] = "text/event-stream"  # some servers call it otherwise
            yield from _parsed(httpx2.EventSource(response, max_event_size=None))
    except TransportError:
        raise
    except Exception as error:  # addresses, proxies and certificates each fail with errors of their own
        raise explained(error) from None


def _parsed(source: Any) -> Generator[Any, None, None]:
    for event in source:
        if event.data.startswith("[DONE]"):
            return
        if event.data:
            data = json.loads(event.data)
            if isinstance(data, dict) and (data.get("error") or data.get("type") == "error"):
                raise ProviderError(event.data)
            yield data


@cache
def _client(proxied: bool) -> Any:
    import httpx2

    metering.install(httpx2.Response)
    return httpx2.Client(trust_env=proxied)
