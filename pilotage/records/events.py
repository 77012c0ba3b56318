"""The events of a run: its only state.

Each is stored, and printed by `--json`, under its class name in snake case. Stores outlive releases,
so a field may be added with a default, but not renamed or removed without a migration.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from pilotage.records.checking import (
    BackupCompared as BackupCompared,
    BackupTaken as BackupTaken,
    CheckBegan as CheckBegan,
    CheckRan as CheckRan,
    ChecksEnded as ChecksEnded,
    CheckSkipped as CheckSkipped,
    ChecksWrote as ChecksWrote,
    CheckTried as CheckTried,
    Contested as Contested,
    EvidenceLapsed as EvidenceLapsed,
    OverwritesAdopted as OverwritesAdopted,
    Summarized as Summarized,
)
from pilotage.records.checks import Comparison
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
from pilotage.records.reviews import FindingsChanged, ReviewReady, Scope, UnitsAccepted, UnitsFound
from pilotage.records.series import SeriesChecked, SeriesDrafted, Splitting
from pilotage.records.writing import (
    ChangeApplied as ChangeApplied,
    ChangeHeld as ChangeHeld,
    ChangeProposed as ChangeProposed,
    CommandBegan as CommandBegan,
    CommandEnded as CommandEnded,
    Refactored as Refactored,
    Undone as Undone,
    WriteBegan as WriteBegan,
    WriteReversed as WriteReversed,
)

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
