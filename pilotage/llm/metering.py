"""Counting the bytes of a model's HTTP response as they are read.

The client libraries show nothing of keep-alives, an unended line or an error's body, and would read any of them for
ever. litellm makes its own HTTP clients, by provider, so the count is taken in the one method that all read through.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_counter: ContextVar[Callable[[int], None] | None] = ContextVar("counter", default=None)


@contextmanager
def counted(count: Callable[[int], None]) -> Iterator[None]:
    """Tell `count` the size of each piece read from a response to this thread. If it raises, we hang up."""
    token = _counter.set(count)
    try:
        yield
    finally:
        _counter.reset(token)


def install(response_class: Any) -> None:
    """Make the `Response` of httpx or httpx2 report to `counted`. Any other response is left as it is."""
    construct = response_class.__init__
    if construct.__module__ == __name__:
        return

    def construct_counted(response: Any, *args: Any, **kwargs: Any) -> None:
        construct(response, *args, **kwargs)
        # The counter is chosen now, as litellm reads the body of an error in another thread.
        if count := _counter.get():
            read = response.iter_bytes
            response.iter_bytes = lambda chunk_size=None: _counting(response, read(chunk_size), count)

    response_class.__init__ = construct_counted


def _counting(response: Any, pieces: Iterator[bytes], count: Callable[[int], None]) -> Iterator[bytes]:
    try:
        for piece in pieces:
            count(len(piece))
            yield piece
    finally:
        response.close()
