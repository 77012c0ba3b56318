"""A choice by its first letter, and the watch that ends any question whose subject is gone."""

import os
import select
import shutil
import sys
import termios
import textwrap
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

POLL_SECONDS = 0.1
_LONGEST_SLIP = 5
_watch: ContextVar[Callable[[], str]] = ContextVar("watch", default=str)


class Overtaken(Exception):
    """Raised in a question that needs no answer any more. `typed` is what the person had written by then."""

    def __init__(self, why: str, typed: str = "") -> None:
        super().__init__(why)
        self.typed = typed


@contextmanager
def watching(why_gone: Callable[[], str]) -> Iterator[None]:
    """Within this, whatever waits for the person raises Overtaken as soon as `why_gone` gives a reason."""
    token = _watch.set(why_gone)
    try:
        yield
    finally:
        _watch.reset(token)


def why_overtaken() -> str:
    return _watch.get()()


def drop_typeahead() -> None:
    """What was typed before a question was in sight is no answer to it."""
    with suppress(termios.error):
        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def has_input(seconds: float = 0) -> bool:
    return bool(select.select([sys.stdin], [], [], seconds)[0])


def choose(*words: str, lead: str = "", keep: Callable[[str], None] | None = None) -> str:
    """`keep` is given any prose that is typed or pasted instead of a choice."""
    # No-break spaces keep each choice on one line of a narrow window.
    offer = lead + ", ".join(f"[{word[0]}]{word[1:]}".replace(" ", "\xa0") for word in words) + ":"
    offer = textwrap.fill(offer, max(shutil.get_terminal_size().columns - 3, 10)).replace("\xa0", " ")
    while True:
        typed = _line(f"{offer} ")
        letters = typed.strip().lower()
        if has_input():
            # Each line of a paste would be taken for a choice, here or at the next gate.
            while has_input(POLL_SECONDS) and (more := os.read(sys.stdin.fileno(), 65536)):
                typed += more.decode("utf-8", "replace")
            typed += _unfinished_line()
            sys.stdout.write("\nSeveral lines are no choice. Type one letter.\n")
        elif letters and (chosen := next((word for word in words if word.startswith(letters)), None)):
            return chosen
        if keep and len(typed.strip()) > _LONGEST_SLIP:
            keep(typed.strip())


def _unfinished_line() -> str:
    """The end of a paste, which the terminal holds back until Enter."""
    descriptor = sys.stdin.fileno()
    before = termios.tcgetattr(descriptor)
    try:
        tty.setcbreak(descriptor, termios.TCSANOW)
        return os.read(descriptor, 65536).decode("utf-8", "replace") if has_input() else ""
    finally:
        termios.tcsetattr(descriptor, termios.TCSAFLUSH, before)


def _line(offer: str) -> str:
    sys.stdout.write(offer)
    sys.stdout.flush()
    while not has_input(POLL_SECONDS):
        if why := why_overtaken():
            drop_typeahead()
            raise Overtaken(why)
    if not (typed := os.read(sys.stdin.fileno(), 65536)):
        raise EOFError
    return typed.decode("utf-8", "replace")
