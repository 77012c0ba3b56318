"""Forwarding of chosen loopback ports into a sandbox whose network stays closed.

This file runs as a script, twice, and so it imports only the standard library:

    forwarding.py relay ROUTES  bwrap ... --  forwarding.py listen PORTS  COMMAND

Inside, `listen` opens the ports, hands the sockets out over a Unix socket, and becomes the command. Outside, `relay`
joins each connection to them with one to the real loopback, until the command ends. ROUTES, such as `80:8080,81:81`,
says which real port each leads to.
"""

import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
import time
from threading import Thread

_CHANNEL = "PILOTAGE_FORWARDING_CHANNEL"
_LOOPBACK = {"127.0.0.1": socket.AF_INET, "::1": socket.AF_INET6}
_SECONDS_TO_DRAIN = 1


def listen(ports: list[int], command: list[str]) -> None:
    with socket.socket(fileno=int(os.environ.pop(_CHANNEL))) as channel:
        for port in ports:
            for host, family in _LOOPBACK.items():
                try:
                    with socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN) as listener:
                        socket.send_fds(channel, [b"."], [listener.fileno()])
                except OSError as error:
                    if family == socket.AF_INET:  # a machine may well lack IPv6
                        os.write(2, f"[The sandbox cannot forward port {port}: {error.strerror}.]\n".encode())
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execvp(command[0], command)


def relay(routes: dict[int, int], command: list[str]) -> int:
    """Runs the sandbox's command line, and gives its exit code."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        environment = {**os.environ, _CHANNEL: str(theirs.fileno())}
        process = subprocess.Popen(command, pass_fds=[theirs.fileno()], env=environment)
    listeners = []
    with ours:
        while received := socket.recv_fds(ours, 1, 1)[1]:
            listeners.append(socket.socket(fileno=received[0]))
    connections: list[Thread] = []
    while True:
        has_ended = process.poll() is not None
        waiting = select.select(listeners, [], [], 0 if has_ended else 0.02)[0]
        if has_ended and not waiting:
            break
        connections = [each for each in connections if each.is_alive()]
        for listener in waiting:
            with contextlib.suppress(OSError):
                connections.append(Thread(target=join, args=(listener.accept()[0], routes), daemon=True))
                connections[-1].start()
    # What the command sent just before it ended may still be on its way.
    deadline = time.monotonic() + _SECONDS_TO_DRAIN
    for connection in connections:
        connection.join(max(0, deadline - time.monotonic()))
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


def join(inside: socket.socket, routes: dict[int, int]) -> None:
    with inside, contextlib.suppress(OSError):
        host, port = inside.getsockname()[:2]
        splice(inside, _connect(host, routes[port]))


def splice(inside: socket.socket, outside: socket.socket) -> None:
    """Copies both ways until both have ended, and closes them."""
    with inside, outside, contextlib.suppress(OSError):
        for each in (inside, outside):
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        replies = Thread(target=_copy, args=(outside, inside), daemon=True)
        replies.start()
        _copy(inside, outside)
        replies.join()


def _connect(host: str, port: int) -> socket.socket:
    """A client that reached us by one address of localhost will not try the other, so we do."""
    try:
        return socket.create_connection((host, port))
    except OSError:
        return socket.create_connection((next(other for other in _LOOPBACK if other != host), port))


def _copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    if sys.argv[1] == "relay":
        pairs = (each.split(":") for each in sys.argv[2].split(","))
        sys.exit(relay({int(inner): int(outer) for inner, outer in pairs}, sys.argv[3:]))
    listen([int(port) for port in sys.argv[2].split(",")], sys.argv[3:])
