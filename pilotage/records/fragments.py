"""Places in the repository, and the memento entries that hold them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fragment:
    """Lines `start` to `end`, counted from 1, of the content of `path` whose hash is `version`.

    `name` is the qualified name of the symbol that these lines define, if they define one.
    """

    path: str
    start: int
    end: int
    version: str
    name: str = ""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.start}" + (f"-{self.end}" if self.end > self.start else "")


@dataclass(frozen=True)
class Entry:
    """What the memento holds under one tag. `text` is the id of a stored text. A low `priority` is cut first.

    What was only `found`, by a lookup or in an earlier message, was chosen by nobody for the work at hand.
    """

    tag: str
    fragments: tuple[Fragment, ...] = ()
    text: str = ""
    step: int = 0
    pinned: bool = False
    priority: int = 0
    found: bool = False


@dataclass(frozen=True)
class Shown:
    """The lines of one version of a file that a prompt showed whole."""

    version: str
    lines: frozenset[int]
