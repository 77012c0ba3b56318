"""A finding as a repository remembers it from one review to the next. It is plain data, and holds all that it needs."""

from dataclasses import dataclass, field

from pilotage.records.reviews import Finding, Status


@dataclass(frozen=True)
class Anchor:
    """What the code at a finding was like when the fault was last known to be in it.

    `line` is a hash of its line, and is empty for a file that was deleted. `around` are hashes of the lines near it.
    `symbol` is the definition that holds it. For a finding in a caller, `cause` is the path and the name of what
    changed. `seal` is a hash of both definitions, and `tree` of all that was under review. A line that is `unique`
    stood only once in its file.
    """

    line: str
    around: tuple[str, ...] = ()
    symbol: str = ""
    cause: tuple[str, ...] = ()
    seal: str = ""
    tree: str = ""
    unique: bool = False


@dataclass(frozen=True)
class Closing:
    """How to tell that a fix is gone again, and the status that the finding then gets back.

    `likeness` is how much like its anchor the fixed code was. `seal` is that of the fixed code, if it may only have
    been older code, as after a stash or a checkout.
    """

    status: Status
    likeness: int | None = None
    seal: str = ""


@dataclass(frozen=True)
class Remembered:
    """`claims` are the finding's earlier wordings. It was seen on `branches`, last at `commit`.

    One that is `set_aside` was discarded only to ask anew, so it comes back if it is found again. One that is `due`
    is to be looked at again even if its code is the same. `probed` is the hash of the tree that was last probed.
    """

    finding: Finding
    anchor: Anchor
    claims: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()
    commit: str = ""
    set_aside: bool = False
    due: bool = False
    probed: str = ""
    closing: Closing | None = None


@dataclass(frozen=True)
class Memory:
    """All that a repository's reviews remember. Apart from `findings`, it goes by hashes of content.

    `accepted` has the seals of each part's callees. `shown` has the parts that were shown of each place, and
    `purposes` its group. `asked` are the units that the model has seen.
    """

    findings: tuple[Remembered, ...] = ()
    accepted: dict[str, dict[str, str]] = field(default_factory=dict)
    shown: dict[str, list[str]] = field(default_factory=dict)
    purposes: dict[str, list[str]] = field(default_factory=dict)
    asked: tuple[str, ...] = ()
