"""The real prompt, on a real pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import termios

import pytest

from tests.conftest import wait_for


class Seat:
    def __init__(self, repo, arguments, columns, env):
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (40, columns))
        inherited = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS", "LINES")}
        self.process = repo.spawn(
            *arguments,
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
            env=inherited | {"TERM": "xterm", "PYTHONUTF8": "1"} | env,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(theirs)
        self.raw, self._seen = b"", 0

    @property
    def text(self):
        return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|\r", "", self.raw.decode("utf-8", "replace"))

    def type(self, keys):
        if keys.startswith(("\x04", "\x15")):  # between two prompts, the terminal itself would take these
            wait_for(lambda: not termios.tcgetattr(self._ours)[3] & termios.ICANON)
        os.write(self._ours, keys.encode())

    def sees(self, expected):
        """Wait for some text, and give all that came since the last text waited for."""
        while (at := self.text.find(expected, self._seen)) < 0:
            assert self._read(), f"{expected!r} never came:\n{self.text[-3000:]}"
        start, self._seen = self._seen, at + len(expected)
        return self.text[start : self._seen]

    def says(self, line, expected):
        self.type(f"{line}\r")
        return self.sees(expected)

    def ends(self):
        while self._read():
            pass
        assert "Traceback" not in self.text, self.text[-3000:]
        return self.process.wait(60)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)

    def _read(self):
        try:
            data = os.read(self._ours, 65536) if select.select([self._ours], [], [], 60)[0] else b""
        except OSError:  # the other side has closed
            return False
        self.raw += data
        assert len(self.raw) < 400_000, self.text[-3000:]
        return bool(data)


@pytest.fixture
def sit(repo):
    seats = []

    def at_the_prompt(*arguments, first="a task; @ pins", columns=200, **env):
        seats.append(seat := Seat(repo, arguments, columns, env))
        seat.sees(first)
        return seat

    yield at_the_prompt
    for seat in seats:
        seat.close()
