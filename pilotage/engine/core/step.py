"""The parts of a run's state that follow one step, and a workflow's stages."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from pilotage.records import events as e
from pilotage.records.changes import Change
from pilotage.records.checks import CheckResult
from pilotage.records.evidence import Evidence
from pilotage.records.flows import StageBegan, StageEnded
from pilotage.records.leftovers import BatchAnswered, BatchBegan


@dataclass(frozen=True)
class Pending:
    """How far the tool call under way has come; after the plan has ended, the Coder's work or a batch of leftovers."""

    answers: tuple[tuple[e.GateOpened, e.GateAnswered], ...] = ()
    refactored: e.Refactored | None = None
    batch: BatchBegan | None = None
    batch_answer: BatchAnswered | None = None
    proposal: Change | None = None
    applied: Change | None = None
    began: tuple[e.CommandBegan, ...] = ()
    finished: e.CommandEnded | None = None
    is_held: bool = False


@dataclass(frozen=True)
class Step:
    """`seen` holds the version of each file that the plan last saw or made: its line numbers refer to these.

    `held` are edits that wait for one gate. `closed` are the TODOs that it closed. `own_text` is a plan or a reply
    that the person wrote, until it has done its work.
    """

    number: int = 0
    plan: e.PlanProposed | None = None
    approved: bool = False
    seen: Mapping[str, str] = field(default_factory=dict)
    calls: tuple[e.ToolCalled, ...] = ()
    pending: Pending = Pending()
    printed: str = ""
    plan_ended: bool = False
    intents: Mapping[str, str] = field(default_factory=dict)
    changed: frozenset[str] = frozenset()
    held: tuple[e.ChangeHeld, ...] = ()
    closed: frozenset[int] = frozenset()
    own_text: str = ""
    checks: tuple[CheckResult, ...] = ()
    checking: e.CheckBegan | None = None
    evidence: Evidence | None = None
    contests: bool = False
    opinion: e.Summarized | None = None
    batches: tuple[tuple[BatchBegan, BatchAnswered], ...] = ()
    leftovers_checked: bool = False
    ended: e.StepEnded | None = None

    @property
    def is_in_batch(self) -> bool:
        pending = self.pending
        is_over = pending.applied is not None or (pending.batch_answer and not pending.batch_answer.change)
        return bool(pending.batch) and not is_over

    @property
    def closed_todo(self) -> bool:
        return bool(self.closed)

    @property
    def has_unwritten_work(self) -> bool:
        return bool(self.held) or ("goal" in self.intents and self.pending.applied is None and not self.pending.batch)

    def unchecked(self) -> "Step":
        return replace(self, checks=(), checking=None, evidence=None, opinion=None)


@dataclass(frozen=True)
class Stages:
    """Where a workflow stands. `reworded` replaces the next one's prompt.

    The `open` stage began with step `first_step`, when the run had made `first_change` changes.
    """

    open: StageBegan | None = None
    ended: Mapping[str, StageEnded] = field(default_factory=dict)
    last: StageEnded | None = None
    reworded: str = ""
    first_step: int = 1
    first_change: int = 0
