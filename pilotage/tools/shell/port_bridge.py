"""The ports of a background process whose sandbox has a network of its own.

Each port that it opens is published on the real loopback: under the same number if that is free, or else another.
The ports that it may reach are opened inside, also those of processes that start after it.
"""

import contextlib
import os
import select
import socket
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Thread

from pilotage.tools.shell import forwarding, listeners, socket_source

SOURCE = Path(socket_source.__file__).resolve()
_LOOPBACK = {b"4": "127.0.0.1", b"6": "::1"}
_MOST_PORTS = 50
_SECONDS_TO_ANSWER = 30
# A server that reloads closes its port for a moment, and must get the same one back.
_SECONDS_TO_KEEP_A_PORT = 30


@dataclass
class _Published:
    number: int
    sockets: list[socket.socket]
    last_seen: float = 0.0


class PortBridge:
    """One thread drives it. Others may read `ports` and `open_ports`, which give the outer number for each inner one.

    `ports` also has those that were closed a moment ago.
    """

    def __init__(self) -> None:
        self._channel, self.far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._channel.settimeout(_SECONDS_TO_ANSWER)
        self._published: dict[int, _Published] = {}
        self._let_in: dict[int, int] = {}
        self._handlers: dict[socket.socket, Callable[[socket.socket], None]] = {}
        self.ports: dict[int, int] = {}
        self.open_ports: dict[int, int] = {}

    def wrap(self, words: list[str]) -> list[str]:
        """What the sandbox is to run. It must inherit `far_end`."""
        return [os.path.realpath(sys.executable), "-I", "-S", str(SOURCE), str(self.far_end.fileno()), *words]

    def start(self, reachable: Mapping[int, int]) -> None:
        self.far_end.close()
        self._open_inside(reachable)
        with contextlib.suppress(OSError):  # the sandbox did not start, and its output says why
            self._channel.send(socket_source.START)

    def serve(self, reachable: Mapping[int, int], seconds: float) -> None:
        """Follow the process's ports, and then take connections for a while."""
        self._follow()
        self._open_inside(reachable)
        deadline, waiting = time.monotonic() + seconds, select.poll()
        by_number = {each.fileno(): each for each in self._handlers}
        for number in by_number:
            waiting.register(number, select.POLLIN)
        while (left := deadline - time.monotonic()) > 0:
            for number, _ in waiting.poll(left * 1000):
                with contextlib.suppress(OSError):
                    self._handlers[by_number[number]](by_number[number].accept()[0])

    def close(self) -> None:
        self.ports, self.open_ports = {}, {}
        for each in (self._channel, self.far_end, *self._handlers):
            each.close()

    def _follow(self) -> None:
        tables = []
        for number in self._ask(socket_source.TABLES):
            with os.fdopen(number) as table:
                tables.append(table.read())
        inner, now = sorted(listeners.loopback_ports(tables) - self._let_in.keys())[:_MOST_PORTS], time.monotonic()
        for port in inner:
            with contextlib.suppress(OSError):
                self._published[port] = self._published.get(port) or self._publish(port)
                self._published[port].last_seen = now
        for port in [port for port, each in self._published.items() if now - each.last_seen > _SECONDS_TO_KEEP_A_PORT]:
            for each in self._published.pop(port).sockets:
                del self._handlers[each]
                each.close()
        self.ports = {port: each.number for port, each in self._published.items()}
        self.open_ports = {port: number for port, number in self.ports.items() if port in inner}

    def _publish(self, port: int) -> _Published:
        """A port that another program has at either address of localhost is left to it."""
        try:
            first = socket.create_server(("127.0.0.1", 0 if port in listeners.loopback_ports() else port))
        except OSError:
            first = socket.create_server(("127.0.0.1", 0))
        published = _Published(first.getsockname()[1], [first])
        with contextlib.suppress(OSError):
            published.sockets.append(socket.create_server(("::1", published.number), family=socket.AF_INET6))
        for each in published.sockets:
            self._listen(each, partial(self._lead_in, port))
        return published

    def _open_inside(self, reachable: Mapping[int, int]) -> None:
        for port in reachable.keys() - self._published.keys():
            is_new, self._let_in[port] = port not in self._let_in, reachable[port]
            for family, host in _LOOPBACK.items() if is_new else ():
                for inner in self._inner_socket(family):
                    try:
                        inner.bind((host, port))
                        self._listen(inner, self._lead_out)
                    except OSError:
                        inner.close()

    def _listen(self, listener: socket.socket, handler: Callable[[socket.socket], None]) -> None:
        listener.listen(socket.SOMAXCONN)
        listener.setblocking(False)
        self._handlers[listener] = handler

    def _lead_in(self, port: int, outer: socket.socket) -> None:
        for family, host in _LOOPBACK.items():
            for inner in self._inner_socket(family):
                inner.settimeout(1)  # a server that takes no more connections must not hold up the others
                if not inner.connect_ex((host, port)):
                    inner.settimeout(None)
                    Thread(target=forwarding.splice, args=(outer, inner), daemon=True).start()
                    return
                inner.close()
        outer.close()

    def _lead_out(self, inner: socket.socket) -> None:
        Thread(target=forwarding.join, args=(inner, self._let_in), daemon=True).start()

    def _inner_socket(self, family: bytes) -> list[socket.socket]:
        return [socket.socket(fileno=number) for number in self._ask(family)]

    def _ask(self, request: bytes) -> list[int]:
        try:
            self._channel.send(request)
            return socket.recv_fds(self._channel, 1, 2)[1]
        except OSError:
            self._channel.close()  # a late answer would be taken for the next one's
            return []
