"""Gives Pilotage sockets of a sandbox's own network, through which it joins that network to the real loopback.

This file runs as a script inside the sandbox, and so it imports only the standard library:

    socket_source.py CHANNEL COMMAND

It answers requests on the Unix socket CHANNEL. Told to start, it becomes the command, and a child goes on answering.
"""

import os
import signal
import socket
import sys

START, TABLES = b"start", b"tables"
FAMILIES = {b"4": socket.AF_INET, b"6": socket.AF_INET6}


def _answer(channel: socket.socket) -> bool:
    """True when it is told to start, and False when nobody is left to ask."""
    while (request := channel.recv(16)) not in (START, b""):
        try:
            if request == TABLES:
                paths = filter(os.path.exists, ("/proc/net/tcp", "/proc/net/tcp6"))
                opened = [os.open(path, os.O_RDONLY) for path in paths]
            else:
                opened = [socket.socket(FAMILIES[request]).detach()]
        except OSError:  # a machine may well lack IPv6
            opened = []
        socket.send_fds(channel, [b"."], opened)
        for each in opened:
            os.close(each)
    return request == START


def _main(number: int, command: list[str]) -> None:
    with socket.socket(fileno=number) as channel:
        if not _answer(channel):
            return
        if not (child := os.fork()):
            try:
                if not os.fork():  # twice, so that the command has no child that it did not start
                    _answer(channel)
            finally:
                os._exit(0)
        os.waitpid(child, 0)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(command[0], command)


if __name__ == "__main__":
    _main(int(sys.argv[1]), sys.argv[2:])
