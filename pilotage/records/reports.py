"""What a refactoring says about itself."""

from dataclasses import dataclass
from typing import Literal

from pilotage.records.fragments import Fragment


@dataclass(frozen=True)
class Leftover(Fragment):
    """A line, after the change, that the refactoring could not prove right.

    At one of the kind `code` the program may now be broken. One of the kind `text` is a comment or a doc.
    `suggestion` is the line, without its end, as it would be if the refactoring did apply there; it may be empty.
    """

    kind: Literal["code", "text"] = "text"
    reason: str = ""
    suggestion: str = ""


@dataclass(frozen=True)
class Report:
    """`summary` is a line on what changed, then a line for each thing that is worth knowing.

    `broken` are public names that outside code can no longer use as before.
    `leftovers` has those of the kind `code` first, the most likely in front.
    `unread` names each file that may use the symbol and could not be read, as `path: why`.
    A rewrite does not promise that it `keeps_behaviour`, so its diff is judged like any other edit.
    """

    summary: str
    broken: tuple[str, ...] = ()
    leftovers: tuple[Leftover, ...] = ()
    unread: tuple[str, ...] = ()
    keeps_behaviour: bool = True

    @property
    def code_leftovers(self) -> list[Leftover]:
        return [each for each in self.leftovers if each.kind == "code"]
