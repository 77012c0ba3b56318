"""Reviews: the units of a change, what a model finds in them, and the events that hold both."""

import re
from dataclasses import dataclass, field
from typing import Literal, get_args

Severity = Literal["high", "medium", "low"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
UnitKind = Literal["changed", "added", "removed", "rename", "move", "formatting", "mode"]
_ROW = re.compile(r"^([-+ ])(\d*)\|(.*)", re.MULTILINE)


@dataclass(frozen=True)
class Scope:
    """The working tree, or what is `staged`, against HEAD or against where it branched from `base`."""

    base: str = ""
    staged: bool = False
    with_model: bool = True
    criteria: tuple[str, ...] = ()


@dataclass(frozen=True)
class Excerpt:
    """`text` has a row for each line: `+12|added`, `-|removed` or ` 12|unchanged`, with `...` for a gap.

    The numbers are those after the change. In a deleted file they are the old ones. A caller's `line` is its call.
    """

    path: str
    name: str
    text: str
    line: int = 0

    @property
    def lines(self) -> dict[int, str]:
        return {int(number): text for _, number, text in _ROW.findall(self.text) if number}


@dataclass(frozen=True)
class Unit:
    """What is accepted at once. `parts` are hashes of its content, and `callees` of what it calls, by symbol.

    `returned` says why it is open again though it was accepted.
    """

    id: str
    kind: UnitKind
    title: str
    path: str
    line: int
    name: str
    parts: tuple[str, ...]
    changes: tuple[Excerpt, ...]
    callers: tuple[Excerpt, ...] = ()
    more_callers: int = 0
    callees: dict[str, str] = field(default_factory=dict)
    returned: str = ""


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class Finding:
    """`quote` is the text of its line."""

    path: str
    line: int
    severity: Severity
    claim: str
    evidence: str = ""
    fix: str = ""
    quote: str = ""
    unit: str = ""
    id: str = ""
    status: Literal["open", "kept", "discarded"] = "open"


@dataclass(frozen=True)
class UnitsFound:
    """The open units. `accepted` counts the parts that were accepted earlier, and are left out."""

    units: tuple[Unit, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    accepted: int = 0


@dataclass(frozen=True)
class ReviewReady:
    """`label` is the workflow step's. `dropped` counts findings that pointed at no real line."""

    label: str = ""
    analysis: str = ""
    digest: str = ""
    findings: tuple[Finding, ...] = ()
    dropped: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = 0.0
    error: str = ""


@dataclass(frozen=True)
class FindingsChanged:
    """All of the review's findings, after a person's action."""

    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class UnitsAccepted:
    units: tuple[str, ...]


@dataclass(frozen=True)
class Judge:
    """Act on the findings of a run's latest review, or `accept` its units. With no `ids`, on all of them.

    `edit` takes new `fields`. `recreate` asks the model again, with a `hint`. `restart` discards every finding,
    and asks again by the task instead of the criteria.
    """

    run: str
    action: Literal["keep", "discard", "edit", "recreate", "restart", "accept"]
    ids: tuple[str, ...] = ()
    hint: str = ""
    fields: dict[str, str] = field(default_factory=dict)
