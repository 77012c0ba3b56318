"""The prompt's own slash commands, by topic. `interactive/slash.py` puts their tables together."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Slash:
    """`takes` is the pattern of its arguments, whose groups `act` is given. `words` are offered for completion.

    If a command that `takes_prose` fails, its line is offered again.
    """

    act: Callable[..., None]
    summary: str
    usage: str = ""
    takes: str = ""
    words: tuple[str, ...] = ()
    takes_prose: bool = False
