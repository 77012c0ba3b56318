"""Running a command so that it always comes back: no input, no editor, no pager, and no process left behind."""

import contextlib
import operator
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from pilotage.tools.shell.guardian import Guardian

MAX_OUTPUT_BYTES = 50_000_000
TIMED_OUT = 124
UNATTENDED = {
    "GIT_EDITOR": "true",
    "EDITOR": "true",
    "VISUAL": "true",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
    "CI": "1",
    "NO_COLOR": "1",
    "COLUMNS": "200",  # keeps test runners from shortening their lists of failures
    # Bytecode would litter the repository, and goes stale unseen when an edit keeps a file's size and second.
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
}
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Enclosure(Protocol):
    """What a command runs in: the sandbox, or a view of another tree."""

    def wrap(self, words: list[str], folder: Path) -> list[str]: ...

    def environment(self) -> dict[str, str]: ...

    def blame(self, output: str) -> str: ...


@dataclass(frozen=True)
class Finished:
    """`stopped` says why we ended the command, if we did. `blocked` is what the sandbox seems to have refused.

    Of one that `keeps_running` in the background, only the start has finished.
    """

    exit_code: int
    output: str
    seconds: float
    stopped: str = ""
    blocked: str = ""
    keeps_running: bool = False


def run(
    command: str,
    folder: Path,
    timeout: float,
    jail: Enclosure | None = None,
    pulse: Callable[[], str | None] = lambda: None,
    environment: dict[str, str] | None = None,
    start: Callable[[Callable[[], subprocess.Popen[bytes]]], subprocess.Popen[bytes]] = operator.call,
) -> Finished:
    """`pulse` is called many times a second while the command runs. If it gives a reason, the command is stopped.

    `start` is given the function that starts the process, and may call it from another thread.
    """
    environment = environment or (jail.environment() if jail else dict(os.environ))
    words = in_bash(command)
    began = time.monotonic()
    # A file, not a pipe: a child left in the background would hold a pipe open.
    with tempfile.TemporaryFile() as output, contextlib.closing(Guardian()) as guardian:

        def popen() -> subprocess.Popen[bytes]:
            return subprocess.Popen(
                jail.wrap(words, folder) if jail else words,
                cwd=folder,
                env=environment | UNATTENDED | guardian.mark,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

        try:
            process = start(popen)
        except (OSError, ValueError) as error:
            return Finished(127, f"Cannot start the command: {error}", 0.0)
        try:
            guardian.watch(process.pid)
            stopped = _wait(process, output.fileno(), timeout, pulse)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(0)
        text = as_text(output.read(MAX_OUTPUT_BYTES))
    seconds = round(time.monotonic() - began, 3)
    if stopped:
        return Finished(TIMED_OUT, f"{text}\n[The command {stopped}.]", seconds, stopped)
    blocked = jail.blame(text) if jail and process.returncode else ""
    return Finished(process.returncode, text, seconds, blocked=blocked)


def in_bash(command: str) -> list[str]:
    return [shutil.which("bash") or "sh", "-c", command]


def as_text(output: bytes) -> str:
    return _COLOUR.sub("", output.decode("utf-8", "replace"))


def _wait(process: subprocess.Popen[bytes], output: int, timeout: float, pulse: Callable[[], str | None]) -> str:
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.05)
        if (reason := pulse()) and process.returncode is None:
            return reason
        if os.fstat(output).st_size > MAX_OUTPUT_BYTES:
            return f"was stopped after {MAX_OUTPUT_BYTES:,} bytes of output"
        if process.returncode is not None:
            return ""
    return f"timed out after {timeout:g} s"
