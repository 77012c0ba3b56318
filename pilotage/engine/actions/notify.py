"""Calling the person to a run, by the command or the webhook in their settings.

A call leaves the machine, so it holds a link and fixed words: no code, no task, and not the page's token.
"""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from pilotage import places
from pilotage.engine.approvals.kinds import offer
from pilotage.engine.core.state import State
from pilotage.engine.session import Log
from pilotage.records.errors import PilotageError
from pilotage.records.events import Warned
from pilotage.tools.shell import running

TIMEOUT_SECONDS = 10.0
# The gate is put to the person only after this, so a slower call goes on by itself.
PATIENCE_SECONDS = 2.0
_USUAL_PAGE = "http://127.0.0.1:8765"


def call_person(log: Log, before: State) -> None:
    """Once a run has come to rest. `before` is its state when it was taken up. A call that fails is a warning."""
    state, settings = log.state, log.settings
    if not (settings.notify_command or settings.notify_url) or occasion(state) not in settings.notify_on:
        return
    if (before.status, before.gate) == (state.status, state.gate):
        return
    message = _message(state)
    ways = (("notify_command", settings.notify_command, _run), ("notify_url", settings.notify_url, _post))
    calls = {setting: _begin(partial(send, target, message)) for setting, target, send in ways if target}
    wait(calls.values(), PATIENCE_SECONDS)
    for setting, call in calls.items():
        if trouble := call.result() if call.done() else f"is slow, and is given up after {TIMEOUT_SECONDS:g} s":
            with suppress(PilotageError):
                log.emit(Warned(f"The call to you (the setting {setting}) {trouble}."))


def occasion(state: State) -> str:
    """As the setting notify_on names it. A run that the person paused has none of those."""
    return "ended" if state.ended else state.standing(is_at_work=False)


def remember_page(root: Path, address: str) -> None:
    """Links lead to where a repository's page was last served."""
    parts = urlsplit(address)
    with suppress(OSError):
        _page_file(root).write_text(f"{parts.scheme}://{parts.netloc}", "utf-8")


def _page_file(root: Path) -> Path:
    return places.private_folder(places.home(), root) / "page-address"


def _message(state: State) -> dict[str, str]:
    root, page = Path(state.start.origin or state.start.root), _USUAL_PAGE
    with suppress(OSError, UnicodeError):
        page = _page_file(root).read_text("utf-8") or page
    link, name = f"{page}/#/runs/{state.run}", root.name.encode("utf-8", "replace").decode()
    if state.gate and state.status == "waiting":
        news = f"waits for you. {offer(state.gate).title}"
    else:
        news = f"has ended: {state.status}." if state.ended else "has stopped."
    text = f"Pilotage: run {state.run} in {name} {news} {link}"
    return {"run": state.run, "repository": name, "status": state.status, "link": link, "text": text}


def _begin(send: Callable[[], str]) -> Future[str]:
    """The result is what went wrong, if anything. The process does not exit before it is there."""
    result = Future[str]()

    def call() -> None:
        try:
            result.set_result(send())
        except Exception as error:  # its words could hold the address, which is often a secret
            result.set_result(f"failed with {type(error).__name__}")

    threading.Thread(target=call, daemon=False).start()
    return result


def _run(command: str, message: dict[str, str]) -> str:
    """It runs outside the sandbox, and so not in the repository, whose scripts a model can write."""
    variables = {f"PILOTAGE_{name.upper()}": value for name, value in message.items()}
    ended = running.run(command, places.home(), TIMEOUT_SECONDS, environment=dict(os.environ) | variables)
    said = " ".join(ended.output.split())[-200:]
    return f"exited with {ended.exit_code}{f': {said}' if said else ''}" if ended.exit_code else ""


def _post(url: str, message: dict[str, str]) -> str:
    import httpx

    async def status() -> int:
        # httpx bounds each read, and not their sum.
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            httpx.AsyncClient(timeout=None) as client,
            client.stream("POST", url, json=message) as response,
        ):
            return response.status_code

    code = asyncio.run(status())
    return "" if httpx.codes.is_success(code) else f"got the status {code}"
