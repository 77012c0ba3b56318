"""The events of a run: its only state.

Each is stored, and printed by `--json`, under its class name in snake case. Stores outlive releases,
so a field may be added with a default, but not renamed or removed without a migration.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from pilotage.records.changes import Change, Folders, Snapshot
from pilotage.records.checks import Check, CheckResult, Comparison
from pilotage.records.evidence import Evidence
from pilotage.records.flows import Flow, StageBegan, StageEnded
from pilotage.records.fragments import Entry
from pilotage.records.interventions import (
    AnswerReused as AnswerReused,
    GateAnswered as GateAnswered,
    GateDelivered as GateDelivered,
    GateOpened as GateOpened,
    GateReferred as GateReferred,
    Piece as Piece,
    ReplyAmended as ReplyAmended,
    Retried as Retried,
    SectionSet as SectionSet,
    Steered as Steered,
    WordEdited as WordEdited,
    WordWithdrawn as WordWithdrawn,
)
from pilotage.records.leftovers import (
    BatchAnswered,
    BatchBegan,
    LeftoversChecked,
    LeftoversDecided,
    LeftoversListed,
    RunReopened,
)
from pilotage.records.prompts import Image, Role, Usage
from pilotage.records.remedies import Cause, Remedy, without_remedy
from pilotage.records.reports import Report
from pilotage.records.reviews import FindingsChanged, ReviewReady, Scope, UnitsAccepted, UnitsFound
from pilotage.records.series import SeriesChecked, SeriesDrafted, Splitting

StepResult = Literal["gathered", "continued", "rejected", "failed", "unfinished", "given_up", "done", "unverified"]
ResultType = Literal["plain", "fragment", "fragments", "report", "command", "data"]
Audience = Literal["everyone", "planner", "nobody"]
Outcome = Literal["done", "unverified", "failed"]


@dataclass(frozen=True)
class RunStarted:
    """`plan` is the user's own plan, if there is one. `folder` is where they stood, relative to `root`.

    `extensions` names the tools and policies that a program added, without which the run must not go on.
    If `root` is a worktree made for the run, `origin` is the repository. A `group` is a batch or an editor's session.
    A run without `keyed_masks` was stored with names in the masks of its secrets.

    `conversation` is the id of the run that began it, if that is another. A run that `explores` changes nothing and
    answers with a plan in prose; a `stepwise` one has such a plan's steps as its TODOs. A `shared` one holds only a
    command that the person ran, and its output. `default_mode` holds where no option or setting names a mode.
    """

    task: str
    root: str
    folder: str = "."
    plan: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    extensions: tuple[str, ...] = ()
    flow: Flow | None = None
    review: Scope | None = None
    origin: str = ""
    branch: str = ""
    group: str = ""
    check: Comparison | None = None
    keyed_masks: bool = False
    conversation: str = ""
    explores: bool = False
    stepwise: bool = False
    shared: bool = False
    images: tuple[Image, ...] = ()
    default_mode: str = "manual"
    split: Splitting | None = None

    @property
    def only_looks(self) -> bool:
        """Reviews, checks and splits change no file, so commands that steer pass over them."""
        return bool(self.review or self.check or self.split)

    @property
    def needs_model(self) -> bool:
        if self.flow:
            return any(stage.kind not in ("shell", "ask") for stage in self.flow.stages)
        wanted = self.review or self.split
        return wanted.with_model if wanted else self.plan is None and not self.check


@dataclass(frozen=True)
class RunResumed:
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class RunStopped:
    """The run cannot go on for now. Resuming tries again. If the `cause` is a budget, `usd` is all of that budget."""

    reason: str
    out_of_budget: bool = False
    cause: Cause = ""
    remedy: Remedy | None = None
    usd: float = 0.0

    @property
    def problem(self) -> str:
        """The reason, without the command line's wording of the remedy."""
        return without_remedy(self.reason, self.remedy)


@dataclass(frozen=True)
class RunEnded:
    outcome: Outcome
    summary: str


@dataclass(frozen=True)
class Committed:
    commit: str


@dataclass(frozen=True)
class Warned:
    """The `text` ends with the command line's wording of the `remedy`, if there is one."""

    text: str
    remedy: Remedy | None = None

    @property
    def problem(self) -> str:
        return without_remedy(self.text, self.remedy)


@dataclass(frozen=True)
class ModelsChosen:
    """`source` says why, such as the key that is set."""

    models: dict[Role, str]
    source: str


@dataclass(frozen=True)
class ModelAsked:
    """Stored before a prompt is sent. `reserved` is the most that it can cost; `usd` is for its `tokens` of input."""

    role: Role
    model: str
    prompt: str
    tokens: int
    usd: float | None
    reserved: float


@dataclass(frozen=True)
class ModelCalled:
    """One attempt. `prompt` is the id of a stored text; `usd` is None when the price is unknown.

    `released` is how much of its reservation is free again. An `amended` reply is a person's, and nothing was sent.
    `thinking` is what the model wrote ahead of its `reply`. No role sees it. `reasoning` is the id of a stored text
    with the provider's own sealed form of it, which a later call may hand back.
    """

    role: Role
    model: str
    prompt: str
    reply: str
    usage: Usage
    usd: float | None
    seconds: float
    cut_off: bool = False
    error: str = ""
    released: float = 0.0
    amended: bool = False
    thinking: str = ""
    reasoning: str = ""
    effort: str = ""


@dataclass(frozen=True)
class Briefed:
    """What was looked up for the names and paths in the task."""

    entries: tuple[Entry, ...]


@dataclass(frozen=True)
class StepStarted:
    step: int


@dataclass(frozen=True)
class StepEnded:
    result: StepResult
    reason: str = ""


@dataclass(frozen=True)
class PlanProposed:
    """`seen` holds the version of each file whose lines the plan's author was shown, and `steers` counts the
    notes and TODOs from the person that they had read. A plan that is the person's `own` needs no approval.
    """

    plan: str
    reads_only: bool = False
    seen: dict[str, str] = field(default_factory=dict)
    steers: int = 0
    own: bool = False


@dataclass(frozen=True)
class ToolCalled:
    """A finished call, kept for replay. `digest` stands for the tool and all of its arguments.

    `told` says who is shown the call: everyone, only the Planner among its earlier steps, or nobody.
    """

    tool: str
    line: int
    call: str
    digest: str
    result: Any = None
    brief: str = ""
    result_type: ResultType = "plain"
    told: Audience = "everyone"


@dataclass(frozen=True)
class PlanPrinted:
    text: str


@dataclass(frozen=True)
class PlanEnded:
    """The plan ran to its last line."""


@dataclass(frozen=True)
class EntryAdded:
    entry: Entry


@dataclass(frozen=True)
class EntryPinned:
    tag: str
    pinned: bool = True


@dataclass(frozen=True)
class EntryDropped:
    tag: str
    by_person: bool = False


@dataclass(frozen=True)
class TodoAdded:
    todo: int
    text: str


@dataclass(frozen=True)
class TodoClosed:
    todo: int


@dataclass(frozen=True)
class IntentSet:
    """What a plan wants once it has ended: a goal for the Coder, another step, or to end with a word."""

    intent: Literal["goal", "keep_going", "answer", "give_up"]
    text: str


@dataclass(frozen=True)
class ChangeHeld:
    """An edit that waits for the plan's next ones, to go through one gate with them.

    A policy may `request` that gate, with a reason, or say that the edit `is_allowed` without one.
    """

    change: Change
    request: str | None = None
    is_allowed: bool = False


@dataclass(frozen=True)
class ChangeProposed:
    change: Change


@dataclass(frozen=True)
class Refactored:
    """A refactoring that is about to be proposed. Its `change` holds for as long as the files hash to its `basis`.

    `numbers` are those of the report's `code` leftovers.
    """

    report: Report
    change: Change = ()
    basis: str = ""
    call: str = ""
    numbers: tuple[int, ...] = ()


@dataclass(frozen=True)
class Undone:
    """`edits` are the places, among the run's changes, of those taken back; with `redo`, of those put back.

    `pieces` are the parts of them that it reached: all but the files that it `skipped`. `untouched` are files that
    were already as they should be.
    """

    change: Change
    diff: str
    edits: tuple[int, ...]
    redo: bool = False
    skipped: tuple[str, ...] = ()
    pieces: tuple[Piece, ...] | None = None
    untouched: Change = ()


@dataclass(frozen=True)
class CommandBegan:
    """A shell command, or a call of a tool that a program added. One on a stage needs no snapshot `before`."""

    command: str
    before: Snapshot | None = None
    sandboxed: bool = False


@dataclass(frozen=True)
class CommandEnded:
    """`exit_code` is None if the command was interrupted. `blocked` is what the sandbox seems to have kept it from.

    `change` is what it wrote, or with no stage what the snapshots around it differ by. The `unsure` paths in that may
    be someone else's work, and `lost` are files that it removed and no snapshot holds. `unsaved` are the dependencies,
    build output and shared logs that it wrote. `refused` says why nothing that it wrote has reached the tree.
    One that `keeps_running` is a background process, of which only the start has ended.
    """

    exit_code: int | None
    output: str = ""
    change: Change = ()
    diff: str = ""
    lost: tuple[str, ...] = ()
    blocked: str = ""
    unsure: tuple[str, ...] = ()
    unsaved: tuple[str, ...] = ()
    refused: str = ""
    folders: Folders = ()
    keeps_running: bool = False


@dataclass(frozen=True)
class WriteBegan:
    """The writer's journal: stored before the first byte is written. An undo or a command carries its ending."""

    change: Change
    undo: Undone | None = None
    command: CommandEnded | None = None
    folders: Folders = ()


@dataclass(frozen=True)
class WriteReversed:
    reason: str


@dataclass(frozen=True)
class ChangeApplied:
    """`report` is what a refactoring said about it, as text."""

    change: Change
    diff: str
    report: str = ""
    folders: Folders = ()


@dataclass(frozen=True)
class CheckBegan:
    """A trial of a check is running. `purpose` says on which tests or tree, if not on all of the new one."""

    check: Check
    purpose: str = ""


@dataclass(frozen=True)
class CheckTried:
    """The end of a trial. `key` stands for all that its result depends on. `reading` and `output` are stored texts.

    In a `clean` trial nothing failed. A `baseline` was taken before the run's first write.
    """

    check: Check
    key: str
    purpose: str
    reading: str
    output: str
    seconds: float
    clean: bool
    baseline: bool = False


@dataclass(frozen=True)
class CheckSkipped:
    """The person ended the trial that was running."""


@dataclass(frozen=True)
class CheckRan:
    """What a check's trials come to. Only stores of format 1 hold ones that are a `baseline`, or `cached`."""

    result: CheckResult
    baseline: bool = False
    cached: bool = False


@dataclass(frozen=True)
class ChecksWrote:
    """`change` is what checks, such as a formatter, did to the run's files. `litter` are others that they write."""

    change: Change
    diff: str
    litter: tuple[str, ...] = ()


@dataclass(frozen=True)
class BackupTaken:
    """Checks are about to run. `manifest` is the blob that lists the copies of files that git could not restore."""

    manifest: str


@dataclass(frozen=True)
class BackupCompared:
    """`change` has the files of the backup that were changed or removed while the checks ran, by them or a person."""

    change: Change = ()


@dataclass(frozen=True)
class OverwritesAdopted:
    """The person wants those changes undone too. From here on they count among the run's own, as unsure."""

    changes: tuple[Change, ...]


@dataclass(frozen=True)
class ChecksEnded:
    """All of a step's checks that are due have run."""

    evidence: Evidence | None = None


@dataclass(frozen=True)
class EvidenceLapsed:
    """The tree has changed since the checks ran, so they run again."""


@dataclass(frozen=True)
class Contested:
    """The Planner holds that these failures or lost tests should not block the run. The person may have `agreed`."""

    names: tuple[str, ...]
    reason: str
    agreed: bool


@dataclass(frozen=True)
class Summarized:
    """`loss_was_asked` says that the task asks for the tests that are now skipped or gone to be so."""

    summary: str
    solved: bool
    acceptable: bool
    loss_was_asked: bool = False


Event = (
    RunStarted | RunResumed | RunStopped | RunEnded | Committed | Warned
    | ModelsChosen | ModelAsked | ModelCalled
    | Steered | Retried | SectionSet | ReplyAmended | Undone | WordEdited | WordWithdrawn | AnswerReused
    | Briefed | StepStarted | StepEnded | PlanProposed | ToolCalled | PlanPrinted | PlanEnded
    | GateOpened | GateDelivered | GateReferred | GateAnswered
    | EntryAdded | EntryPinned | EntryDropped | TodoAdded | TodoClosed | IntentSet
    | Refactored | ChangeHeld | ChangeProposed | WriteBegan | WriteReversed | ChangeApplied
    | CommandBegan | CommandEnded
    | CheckBegan | CheckTried | CheckSkipped | CheckRan | ChecksWrote | ChecksEnded | EvidenceLapsed
    | BackupTaken | BackupCompared | OverwritesAdopted | Contested | Summarized
    | LeftoversListed | LeftoversChecked | LeftoversDecided | BatchBegan | BatchAnswered | RunReopened
    | SeriesDrafted | SeriesChecked
    | StageBegan | StageEnded | UnitsFound | ReviewReady | FindingsChanged | UnitsAccepted
)  # fmt: skip


@dataclass(frozen=True)
class Stored:
    """An event in its run's tree. `time` is in seconds since the epoch."""

    run: str
    seq: int
    parent: int | None
    time: float
    event: Event


@dataclass(frozen=True)
class Progress:
    """What is going on right now. Front ends may show it; it is never stored."""

    activity: str
    streamed: str = ""
