"""A finding as a repository remembers it from one review to the next. It is plain data, and holds all that it needs."""

from dataclasses import dataclass

from pilotage.records.reviews import Finding


@dataclass(frozen=True)
class Anchor:
    """What the code at a finding was like when the fault was last known to be in it.

    `line` is a hash of its line, and `around` of those near it. `symbol` is the definition that holds it. For a
    finding in a caller, `cause` is the path and the name of what changed. `seal` is a hash of both definitions.
    """

    line: str
    around: tuple[str, ...] = ()
    symbol: str = ""
    cause: tuple[str, ...] = ()
    seal: str = ""


@dataclass(frozen=True)
class Remembered:
    """`claims` are the finding's earlier wordings, and `branches` those on which it was seen.

    One that is `set_aside` was discarded only to ask anew, so it comes back if it is found again. `fixed_at` is how
    much like its anchor the code was when it was fixed: should it grow more like it, the fault is back.
    """

    finding: Finding
    anchor: Anchor
    claims: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()
    set_aside: bool = False
    fixed_at: int = 0


@dataclass(frozen=True)
class Memory:
    """All that a repository's reviews remember. `accepted`, `shown`, `purposes` and `asked` go by hashes of content.

    `accepted` has the seals of each part's callees. `purposes` has each unit's group. `asked` are the units that the
    model has seen.
    """

    findings: tuple[Remembered, ...]
    accepted: dict[str, dict[str, str]]
    shown: tuple[str, ...]
    purposes: dict[str, tuple[str, ...]]
    asked: tuple[str, ...]
