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
def other_hosts_closed():
    """This process is refused any other host. The programs that it starts get a proxy where nothing listens."""
    sys.addaudithook(_refuse_other_hosts)
    with socket.socket() as unheard, pytest.MonkeyPatch.context() as patch:
        unheard.bind(("127.0.0.1", 0))
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            patch.delenv(name)
        for name in ("http_proxy", "https_proxy"):
            patch.setenv(name, f"http://127.0.0.1:{unheard.getsockname()[1]}")
        patch.setenv("no_proxy", "localhost,127.0.0.1")
        yield


@pytest.fixture(autouse=True)
def loopback_only(other_hosts_closed):
    """A test fails if it tried another host, even where the product made light of the refusal."""
    _refused.clear()
    yield
    assert not _refused, "the test tried to reach another host"
