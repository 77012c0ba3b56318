"""A run's state."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pilotage.engine.core.leftover_state import Leftovers
from pilotage.engine.core.review_state import Review
from pilotage.records import events as e
from pilotage.records.changes import Change, Folders
from pilotage.records.checks import Check, CheckResult
from pilotage.records.evidence import Evidence
from pilotage.records.flows import StageBegan, StageEnded
from pilotage.records.fragments import Entry
from pilotage.records.leftovers import BatchAnswered, BatchBegan, Site
from pilotage.records.prompts import Role
from pilotage.records.reports import Report
from pilotage.records.spend import Spend

Status = Literal["done", "unverified", "failed", "undone", "waiting", "stopped", "open"]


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


@dataclass(frozen=True)
class Step:
    """`seen` holds the version of each file that the plan last saw or made: its line numbers refer to these."""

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
    closed_todo: bool = False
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


@dataclass(frozen=True)
class State:
    """`earlier` holds the steps before `step`. The limits count steps after number `counted_from`.

    `changes` are all writes, those of undos too. `edits` gives the step of each that is no undo, by its place there.
    `folders` has what an edit did to folders; one that did nothing else has an empty change.
    `exact` are the places of those that a refactoring made, with no edit by hand. `unsure` are those of what
    changed while a command ran, and may be someone else's work. `overwritten` are other files that changed while checks
    ran, and are no part of the run. `backup` is the manifest of their copies while checks are running.
    `held` is the money reserved for calls that have not ended, on any branch. In a workflow, `task` is the open
    stage's, and `laps` counts the jumps back. `trials` are those that need not run again, by their keys, and
    `contested` says for each failure that the Planner contests whether the person agreed. `commit` holds the first
    `committed` changes.
    """

    run: str
    start: e.RunStarted
    started_at: float
    options: Mapping[str, Any]
    head: int
    task: str
    models: e.ModelsChosen | None = None
    spend: Spend = field(default_factory=Spend)
    held: float = 0.0
    asking: tuple[e.ModelAsked, ...] = ()
    sections: Mapping[Role, Mapping[str, str]] = field(default_factory=dict)
    amended: e.ReplyAmended | None = None
    earlier: tuple[Step, ...] = ()
    step: Step = Step()
    counted_from: int = 0
    gate: e.GateOpened | None = None
    gates_opened: int = 0
    delivered: str = ""
    briefing: tuple[Entry, ...] | None = None
    memento: Mapping[str, Entry] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    steers: tuple[e.Steered, ...] = ()
    todos: Mapping[int, str] = field(default_factory=dict)
    todos_added: int = 0
    changes: tuple[Change, ...] = ()
    edits: Mapping[int, int] = field(default_factory=dict)
    folders: Mapping[int, Folders] = field(default_factory=dict)
    undone: frozenset[int] = frozenset()
    undos: tuple[e.Undone, ...] = ()
    writing: e.WriteBegan | None = None
    reports: tuple[Report, ...] = ()
    leftovers: Leftovers = field(default_factory=Leftovers)
    exact: frozenset[int] = frozenset()
    unsure: frozenset[int] = frozenset()
    changed_by_commands: frozenset[str] = frozenset()
    commands: int = 0
    trials: Mapping[str, e.CheckTried] = field(default_factory=dict)
    baselines: Mapping[Check, e.CheckTried] = field(default_factory=dict)
    litter: frozenset[str] = frozenset()
    backup: str = ""
    overwritten: tuple[Change, ...] = ()
    skips: int = 0
    contested: Mapping[str, bool] = field(default_factory=dict)
    declined_checks: frozenset[str] = frozenset()
    stages: Stages = Stages()
    review: Review | None = None
    laps: int = 0
    retries: int = 0
    stopped: e.RunStopped | None = None
    ended: e.RunEnded | None = None
    commit: str = ""
    committed: int = 0

    @property
    def conversation(self) -> str:
        """The id of the run that began it."""
        return self.start.conversation or self.run

    @property
    def own_plan(self) -> bool:
        return self.start.plan is not None

    @property
    def has_planner(self) -> bool:
        return not (self.own_plan or self.start.only_looks)

    @property
    def kind(self) -> str:
        if self.start.only_looks:
            return "review" if self.start.review else "check"
        return "flow" if self.start.flow else "plan" if self.own_plan else "task"

    @property
    def evidence(self) -> Evidence | None:
        """The latest."""
        return next((step.evidence for step in reversed(self.steps) if step.evidence), None)

    @property
    def title(self) -> str:
        flow = self.start.flow
        return f"{flow.name}: {self.start.task}".removesuffix(": ") if flow else self.task or self.kind

    @property
    def all_notes(self) -> str:
        return "\n".join(self.notes)

    @property
    def iterations(self) -> int:
        return 1 + self.laps + self.retries

    @property
    def task_steps(self) -> tuple[Step, ...]:
        """The earlier steps of the task at hand."""
        return self.earlier[self.stages.first_step - 1 :]

    @property
    def task_changes(self) -> list[int]:
        return [at for at in range(self.stages.first_change, len(self.changes)) if self.changes[at]]

    @property
    def steps(self) -> tuple[Step, ...]:
        return (*self.earlier, self.step) if self.step.number else ()

    @property
    def summary(self) -> str:
        return self.ended.summary if self.ended else self.stopped.reason if self.stopped else ""

    @property
    def files(self) -> tuple[str, ...]:
        """Those that the run changed, apart from changes that are undone."""
        return tuple(self.paths_of(self.edits.keys() - self.undone))

    @property
    def refactorings(self) -> list[e.Refactored]:
        """Those with something to see to: written and not undone, or about to be written."""
        found = [each for place, each in self.leftovers.written.items() if place not in self.undone]
        pending = self.step.pending
        return (
            [*found, pending.refactored]
            if pending.refactored and pending.applied is None and not self.step.ended
            else found
        )

    @property
    def sites(self) -> list[Site]:
        """Their `code` leftovers that nobody has edited, as last listed."""
        numbers = {number for each in self.refactorings for number in each.numbers}
        return [site for site in self.leftovers.sites if site.number in numbers]

    @property
    def open_leftovers(self) -> list[Site]:
        known = self.leftovers
        return [site for site in self.sites if site.number not in known.left and site.number not in known.taken]

    @property
    def unread(self) -> tuple[str, ...]:
        """The files that refactorings could not read, and that the person has not accepted."""
        named = dict.fromkeys(file for each in self.refactorings for file in each.report.unread)
        return tuple(file for file in named if file not in self.leftovers.accepted)

    @property
    def has_loose_ends(self) -> bool:
        return bool(self.open_leftovers or self.unread)

    @property
    def is_concluded(self) -> bool:
        """Whether the run has ended, or is about to for want of proof."""
        return bool(self.ended or (self.step.ended and self.step.ended.result == "unverified" and not self.start.flow))

    @property
    def can_reopen(self) -> bool:
        """Only a step whose plan and goal were carried out can go on to another verdict."""
        return bool(self.step.evidence or self.step.pending.batch) and not self.start.flow

    @property
    def overwritten_paths(self) -> list[str]:
        return sorted({file.path for change in self.overwritten for file in change})

    def paths_of(self, places: Iterable[int]) -> list[str]:
        return sorted({file.path for at in places for file in self.changes[at]})

    @property
    def exit_code(self) -> int:
        if self.status == "stopped" and self.stopped and self.stopped.out_of_budget:
            return 4
        return {"done": 0, "waiting": 3, "unverified": 5}.get(self.status, 1)

    @property
    def status(self) -> Status:
        """`open` is a run at work, or one that is ready to be resumed."""
        if self.ended:
            return "undone" if self.undone and self.undone == self.edits.keys() else self.ended.outcome
        if self.gate and self.gate.reviewer == "person":
            return "waiting"
        return "stopped" if self.stopped else "open"
