"""Reviews: the units of a change, what a model finds in them, and the events that hold both."""

import re
from dataclasses import dataclass, field
from typing import Literal, get_args

from pilotage.records.errors import UsageError
from pilotage.records.evidence import Evidence
from pilotage.records.patches import Patched

Severity = Literal["high", "medium", "low"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
UnitKind = Literal["changed", "added", "removed", "rename", "move", "formatting", "mode"]
Status = Literal["open", "kept", "deferred", "discarded", "fixed"]
Action = Literal[
    "keep", "defer", "discard", "resolve", "restore", "edit", "keep_probe", "recreate", "restart", "accept", "unaccept"
]
LOOKUP_TOKENS = 4000
_ROW = re.compile(r"^([-+ ])(\d*)\|(.*)", re.MULTILINE)


class OtherBranchError(UsageError):
    """Findings are to be fixed while another branch is checked out than the one that was reviewed."""


@dataclass(frozen=True)
class Scope:
    """The working tree, or what is `staged`, against HEAD or against where it branched from `base`.

    Or else a `patch`, which is applied to no file.
    The reviewer may read `lookups` tokens more than it is shown. With `verify` findings are
    probed, and the `checks` are run. With `accepted`, units that were accepted earlier are shown too.
    """

    base: str = ""
    staged: bool = False
    with_model: bool = True
    criteria: tuple[str, ...] = ()
    patch: Patched | None = None
    lookups: int = LOOKUP_TOKENS
    verify: bool = False
    checks: bool = True
    accepted: bool = False

    @property
    def is_working_tree(self) -> bool:
        return not (self.staged or self.patch)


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

    @property
    def changed_lines(self) -> list[int]:
        """Those that are added, and those next to one that is removed."""
        rows = [("", "", ""), *_ROW.findall(self.text), ("", "", "")]
        around = zip(rows, rows[1:], rows[2:], strict=False)
        return [
            int(row[1]) for above, row, below in around if row[1] and (row[0] == "+" or "-" in (above[0], below[0]))
        ]


@dataclass(frozen=True)
class Unit:
    """What is accepted at once. `parts` are hashes of its content, and `callees` of what it calls, by symbol.

    `returned` says why it is open again though it was accepted. `needs` are the ids of the units that it uses.
    `uses` are unchanged definitions that its changed lines name. `origin` is a hash of its place and its old code.
    `mark` compares it with what earlier reviews showed.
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
    needs: tuple[str, ...] = ()
    mark: Literal["new", "changed", "seen"] = "new"
    uses: tuple[Excerpt, ...] = ()
    origin: str = ""

    @property
    def is_mechanical(self) -> bool:
        return self.kind in ("rename", "move", "formatting")


@dataclass(frozen=True)
class Group:
    """Units with one purpose, by id and in reading order. `risk` says what could go wrong, if it is a risky one."""

    title: str
    what: str
    why: str
    units: tuple[str, ...]
    risk: str = ""
    mechanical: bool = False


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class Probe:
    """A test that fails while a fault is there: a new file, and the command that runs it from the root."""

    path: str
    code: str
    command: str


@dataclass(frozen=True)
class Verification:
    """`old` and `new` are what the probe printed on each tree."""

    result: Literal["reproduced", "refuted", "unchecked"]
    reason: str = ""
    probe: Probe | None = None
    old: str = ""
    new: str = ""


@dataclass(frozen=True)
class Finding:
    """`id` is short, for a person to type. `key` names the finding in every review, wherever its code goes.

    `quote` is the text of its line. `fix` says in words what to do, and `suggestion` is code to put in that line's
    place. `note` tells what has become of the finding, and `fix_run` is the run that set out to mend it.
    `code` has the lines around it, as in an Excerpt. One that is `known` was in an earlier review.
    """

    path: str
    line: int
    severity: Severity
    claim: str
    evidence: str = ""
    fix: str = ""
    quote: str = ""
    unit: str = ""
    id: str = ""
    status: Status = "open"
    key: str = ""
    suggestion: str = ""
    verification: Verification | None = None
    note: str = ""
    fix_run: str = ""
    code: str = ""
    known: bool = False

    @property
    def stands(self) -> bool:
        return self.status not in ("discarded", "fixed")

    @property
    def is_suppressed(self) -> bool:
        return self.status == "discarded"

    @property
    def is_refuted(self) -> bool:
        """Whether it was dropped for what its probe showed."""
        return bool(self.verification and self.verification.result == "refuted") and self.is_suppressed

    @property
    def proof(self) -> Probe | None:
        """The probe that reproduced it."""
        return self.verification.probe if self.verification and self.verification.result == "reproduced" else None


@dataclass(frozen=True)
class UnitsFound:
    """The open units. `accepted` counts the parts that were accepted earlier, and are left out.

    `branch` is the one that was checked out. `notice` says why there is nothing to review, and `better_base` is a
    revision from which there would be something.
    """

    units: tuple[Unit, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    accepted: int = 0
    branch: str = ""
    notice: str = ""
    better_base: str = ""


@dataclass(frozen=True)
class ReviewReady:
    """`label` is the workflow step's. `dropped` counts findings that pointed at no real line.

    `elsewhere` counts those that still stand, in code that is not under review, as on another branch.
    """

    label: str = ""
    analysis: str = ""
    digest: str = ""
    findings: tuple[Finding, ...] = ()
    dropped: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = 0.0
    error: str = ""
    groups: tuple[Group, ...] = ()
    elsewhere: int = 0
    evidence: Evidence | None = None


@dataclass(frozen=True)
class FindingsChanged:
    """All of the review's findings, after a person's action."""

    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class UnitsAccepted:
    units: tuple[str, ...]
    undone: bool = False


@dataclass(frozen=True)
class Judge:
    """Act on the findings of a run's latest review, or `accept` or `unaccept` its units. With no `ids`, on all.

    `edit` takes new `fields`. `resolve` marks a finding as fixed, and `restore` opens a closed one again.
    `keep_probe` writes its probe into the tree. `recreate` asks the model again, with a `hint`. `restart` sets the
    open findings aside, and asks again by the task instead of the criteria.
    """

    run: str
    action: Action
    ids: tuple[str, ...] = ()
    hint: str = ""
    fields: dict[str, str] = field(default_factory=dict)
