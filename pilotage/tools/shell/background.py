"""Background processes. They belong to this program rather than to a run or an engine, and end with it."""

import atexit
import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Lock, Thread

from pilotage.records.errors import ToolError
from pilotage.records.processes import Process
from pilotage.tools.shell import listeners, running
from pilotage.tools.shell.guardian import Guardian
from pilotage.tools.shell.port_bridge import PortBridge
from pilotage.tools.shell.sandbox import Jail
from pilotage.tools.shell.symptoms import local_ports_in

MOST_RUNNING = 10
KEPT_BYTES = 200_000
_MOST_ENDED = 5
_TICK_SECONDS = 0.1
_SECONDS_TO_END = 3


@dataclass(frozen=True)
class Launch:
    """`command` is run, and all that is shown goes through `mask`. `clean_up` is called once the process has ended."""

    command: str
    root: Path
    run: str
    jail: Jail | None
    mask: Callable[[str], str]
    clean_up: Callable[[], None]


class Background:
    """A thread of its own starts it and stays with it: bubblewrap ends with the thread that started it."""

    def __init__(self, number: int, launch: Launch) -> None:
        self.number, self.root, self.launch = number, launch.root, launch
        self._shown = launch.mask(launch.command)
        has_own_network = launch.jail and not launch.jail.network and sys.platform != "darwin"
        self._bridge = PortBridge() if has_own_network else None
        self._process: subprocess.Popen[bytes] | None = None
        self._exit_code: int | None = None
        self._printed, self._is_cut = b"", False
        self.last_printed = time.monotonic()
        self._stopping, self._ended = Event(), Event()
        Thread(target=self._attend, name=f"process {number}", daemon=True).start()

    @property
    def exit_code(self) -> int | None:
        """The system is asked, so that a process that has died is never said to run."""
        if self._process and self._process.poll() is not None:
            self._ended.wait(_SECONDS_TO_END)  # for its last words
            code = self._process.returncode
            return code if code >= 0 else 128 - code
        return self._exit_code

    @property
    def ports(self) -> dict[int, int]:
        """For each port that it listens at, the one that leads there from the real loopback."""
        if self._bridge:
            return self._bridge.ports
        if not self._process or self._process.returncode is not None:
            return {}
        if sys.platform == "darwin":
            return {port: port for port in local_ports_in(self._printed.decode("utf-8", "replace"))}
        return {port: port for port in sorted(listeners.ports_below(self._process.pid))}

    def describe(self) -> Process:
        if (code := self.exit_code) is not None:
            return Process(self.number, self._shown, self.launch.run, (), code, self._stopping.is_set())
        ports = self._bridge.open_ports if self._bridge else self.ports
        return Process(
            self.number, self._shown, self.launch.run, tuple(f"http://localhost:{n}" for n in ports.values())
        )

    def output(self) -> str:
        text = running.as_text(self._printed)
        # Half a line could hold half a secret.
        return self.launch.mask("[Earlier output is dropped.]\n" + text.partition("\n")[2] if self._is_cut else text)

    def stop(self, wait: bool = True) -> None:
        if self.exit_code is None:
            self._stopping.set()
        if wait:
            self._ended.wait()

    def _attend(self) -> None:
        try:
            with contextlib.closing(Guardian()) as guardian, self._spawn(guardian) as process:
                guardian.watch(process.pid)
                self._process = process
                (reader := Thread(target=self._read, args=[os.dup(_output_of(process))], daemon=True)).start()
                try:
                    self._serve(process)
                finally:
                    self._end(process)
            reader.join(1)
        except (OSError, ValueError) as error:
            self._printed += f"Cannot run the command: {error}".encode()
        finally:
            self._exit_code = 127
            if self._bridge:
                self._bridge.close()
            try:
                self.launch.clean_up()
            finally:
                self._ended.set()

    def _spawn(self, guardian: Guardian) -> subprocess.Popen[bytes]:
        jail, words = self.launch.jail, running.in_bash(self.launch.command)
        environment = (jail.environment() if jail else dict(os.environ)) | running.UNATTENDED | guardian.mark
        del environment["CI"]  # under it, some servers neither watch nor reload
        if jail:
            words = jail.wrap_alone(self._bridge.wrap(words) if self._bridge else words, self.root)
        return subprocess.Popen(
            words,
            cwd=self.root,
            env=environment | {"BROWSER": "none"},
            stdin=subprocess.PIPE,  # kept open, as many watchers end with their input
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            pass_fds=[self._bridge.far_end.fileno()] if self._bridge else [],
        )

    def _serve(self, process: subprocess.Popen[bytes]) -> None:
        if self._bridge:
            self._bridge.start(self._reachable())
        while process.poll() is None and not self._stopping.is_set():
            if self._bridge:
                self._bridge.serve(self._reachable(), _TICK_SECONDS)
            else:
                self._stopping.wait(_TICK_SECONDS)

    def _reachable(self) -> dict[int, int]:
        assert self.launch.jail
        return routes(self.root, self) | self.launch.jail.own_routes()

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        """A server gets a moment to close its files. bubblewrap would not pass the signal on, so it is left out."""
        if process.poll() is None:
            inner = listeners.descendants(process.pid) if self.launch.jail and sys.platform != "darwin" else []
            for target in inner or [-process.pid]:
                with contextlib.suppress(OSError):
                    os.kill(target, signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_END)
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)

    def _read(self, pipe: int) -> None:
        with os.fdopen(pipe, "rb", buffering=0) as output:
            while data := output.read(65536):
                self._is_cut |= len(self._printed) + len(data) > KEPT_BYTES
                self._printed, self.last_printed = (self._printed + data)[-KEPT_BYTES:], time.monotonic()


def _output_of(process: subprocess.Popen[bytes]) -> int:
    assert process.stdout
    return process.stdout.fileno()


_started: dict[int, Background] = {}
_lock = Lock()


def start(launch: Launch, number: int = 0) -> Background:
    """It takes the place and number of an ended one with the same command. Otherwise it gets `number`, if free."""
    with _lock:
        ended = [each for each in started(launch.root) if each.exit_code is not None]
        unused = number if number and number not in _started else max(_started, default=0) + 1
        number = next((each.number for each in ended if each.launch.command == launch.command), unused)
        for each in ended[:-_MOST_ENDED]:
            del _started[each.number]
        atexit.unregister(stop_all)
        atexit.register(stop_all)
        _started[number] = Background(number, launch)
        return _started[number]


def refuse_if_full(root: Path) -> None:
    if sum(each.exit_code is None for each in started(root)) >= MOST_RUNNING:
        raise ToolError(f"{MOST_RUNNING} background processes are running, the limit. Stop one first.")


def started(root: Path | None = None) -> list[Background]:
    """Those that run, and the last few that have ended."""
    return [each for _, each in sorted(_started.copy().items()) if root in (None, each.root)]


def numbered(number: int, root: Path | None = None) -> Background:
    known = {each.number: each for each in started(root)}
    if number not in known:
        others = f"There are: {', '.join(map(str, known))}." if known else "They end when Pilotage does."
        raise ToolError(f"There is no background process {number}. {others}")
    return known[number]


def routes(root: Path, without: Background | None = None) -> dict[int, int]:
    """The ports to open in a tree's other sandboxes, each with the real one that it leads to."""
    pairs = [pair for each in started(root) if each is not without for pair in each.ports.items()]
    return dict(pairs) | {outer: outer for _, outer in pairs}


def stop_all() -> None:
    """And forget them."""
    for wait in (False, True):
        for each in started():
            each.stop(wait)
    _started.clear()
