"""Keeps every test on this machine."""

import os
import socket
import sys

import pytest

HOSTS = ("localhost", "127.0.0.1", "::1")
_PLACE_OF_ADDRESS = {"socket.connect": 1, "socket.sendto": 1, "socket.getaddrinfo": 0, "socket.gethostbyname": 0}
_refused = []


def _refuse_other_hosts(event, arguments):
    if event not in _PLACE_OF_ADDRESS:
        return
    address = arguments[_PLACE_OF_ADDRESS[event]]
    if isinstance(arguments[0], socket.socket):
        address = address[0] if arguments[0].family in (socket.AF_INET, socket.AF_INET6) else None
    if address and os.fsdecode(address) not in HOSTS:
        _refused.append(address)
        raise PermissionError(f"Tests reach only the loopback, not {address}.")


@pytest.fixture(scope="session")
def dead_proxy():
    """Guards this process from now on, and gives the address of a port where nothing will ever listen."""
    sys.addaudithook(_refuse_other_hosts)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unheard.getsockname()[1]}"


@pytest.fixture(autouse=True)
def loopback_only(dead_proxy, monkeypatch):
    """A test fails if it tries another host. The programs that it starts find no provider, forge or registry."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("https_proxy", dead_proxy)
    monkeypatch.setenv("no_proxy", ",".join(HOSTS[:2]))
    _refused.clear()
    yield
    assert not _refused, "the test tried to reach another host"
