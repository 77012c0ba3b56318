"""A run's state."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pilotage.engine.core.leftover_state import Leftovers
from pilotage.engine.core.review_state import Review
from pilotage.engine.core.step import Pending as Pending, Stages, Step as Step
from pilotage.records import events as e
from pilotage.records.changes import Change, Folders
from pilotage.records.checks import Check
from pilotage.records.evidence import Evidence
from pilotage.records.fragments import Entry
from pilotage.records.leftovers import Site
from pilotage.records.prompts import Role
from pilotage.records.reports import Report
from pilotage.records.spend import Spend
from pilotage.records.standing import Standing
from pilotage.records.words import Word

Undoing = Literal["undone", "partly undone"]
Status = Literal["done", "unverified", "failed", "waiting", "stopped", "open"] | Undoing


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

    `words` are the person's, from any branch; `todo_numbers` gives the TODO of each that is one. `steers` are the
    events that the Planner must read. `taken_back` is what the person has undone, and `stayed` are the places of edits
    that a retry could not take back. `rest` is how the person left the run, if it has not worked since.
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
    earlier: tuple[Step, ...] = ()
    step: Step = field(default_factory=Step)
    counted_from: int = 0
    gate: e.GateOpened | None = None
    gates_opened: int = 0
    delivered: str = ""
    briefing: tuple[Entry, ...] | None = None
    memento: Mapping[str, Entry] = field(default_factory=dict)
    words: tuple[Word, ...] = ()
    words_said: int = 0
    withdrawn: frozenset[int] = frozenset()
    steers: tuple[e.Event, ...] = ()
    todo_numbers: Mapping[int, int] = field(default_factory=dict)
    todos: Mapping[int, str] = field(default_factory=dict)
    todos_added: int = 0
    changes: tuple[Change, ...] = ()
    edits: Mapping[int, int] = field(default_factory=dict)
    folders: Mapping[int, Folders] = field(default_factory=dict)
    taken_back: frozenset[e.Piece] = frozenset()
    taken_back_at_end: frozenset[e.Piece] = frozenset()
    stayed: frozenset[int] = frozenset()
    rest: Literal["paused"] | Undoing | None = None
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
    stages: Stages = field(default_factory=Stages)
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
    def only_remembers(self) -> bool:
        """It adds one rule to the instructions, of which no check can say anything."""
        return bool(re.fullmatch(r"remember\(.*\)\n", self.start.plan or "")) and self.task.startswith("Remember: ")

    @property
    def own_plan(self) -> bool:
        return self.start.plan is not None

    @property
    def has_planner(self) -> bool:
        return not (self.own_plan or self.start.only_looks)

    @property
    def kind(self) -> str:
        if self.start.only_looks:
            return "review" if self.start.review else "split" if self.start.split else "check"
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
    def stage_label(self) -> str:
        """That of the workflow's stage which is open, or comes next."""
        flow, stages = self.start.flow, self.stages
        if not flow:
            return ""
        return stages.open.label if stages.open else stages.last.next if stages.last else flow.labels[0]

    def overrides(self, role: Role, share: str = "") -> dict[str, str]:
        """The person's texts for the sections of a role's next prompt. One for that very call outranks the others."""
        words = (w for w in self.words if w.kind == "override" and w.role == role and w.share in ("", share))
        return {word.about: word.text for word in sorted(words, key=lambda word: word.span == "call")}

    @property
    def amended(self) -> e.ReplyAmended | None:
        """The person's reply for a call that is yet to come."""
        replies = (word for word in reversed(self.words) if word.kind == "reply")
        return next((e.ReplyAmended(word.role, word.text, word.share) for word in replies if word.role), None)

    @property
    def notes(self) -> tuple[str, ...]:
        """What every role is told of the person's words, and of what they took back."""
        notes = [word.as_note for word in self.words if word.as_note]
        for step in sorted({self.edits[piece.place] for piece in self.taken_back if piece.place not in self.stayed}):
            pieces = self.pieces(place for place, made_in in self.edits.items() if made_in == step)
            standing = ", ".join(sorted({piece.path for piece in pieces if piece not in self.taken_back}))
            notes.append(f"The user undid the changes of step {step}{f', except in {standing}' if standing else ''}.")
        if stayed := sorted({piece.path for piece in self.pieces(self.stayed) if piece not in self.taken_back}):
            notes.append(f"The user went back, but edits of the earlier try are still in {', '.join(stayed)}.")
        return tuple(notes)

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
        return tuple(sorted({piece.path for piece in self.standing_pieces if piece.path}))

    def pieces(self, places: Iterable[int]) -> list[e.Piece]:
        return [e.Piece(at, path) for at in sorted(places) for path in [file.path for file in self.changes[at]] or [""]]

    @property
    def standing_pieces(self) -> list[e.Piece]:
        return [piece for piece in self.pieces(self.edits) if piece not in self.taken_back]

    @property
    def undone(self) -> frozenset[int]:
        """The places of the edits that are wholly taken back."""
        touched = {piece.place for piece in self.taken_back}
        return frozenset(touched - {piece.place for piece in self.pieces(touched) if piece not in self.taken_back})

    @property
    def how_far_undone(self) -> Undoing | None:
        """An undo that the run then went on from is part of its work, and does not make it partly undone."""
        if self.taken_back and not self.standing_pieces:
            return "undone"
        return "partly undone" if self.taken_back - self.taken_back_at_end else None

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
            return self.how_far_undone or self.ended.outcome
        if self.gate and self.gate.reviewer == "person":
            return "waiting"
        return "stopped" if self.stopped else "open"

    def standing(self, is_at_work: bool) -> Standing:
        """The status for people. It also says why a run that has not ended is not going on."""
        status = self.status
        if status != "open" and status != "stopped":
            return status
        if is_at_work and not self.stopped:
            return "running"
        if not self.stopped or self.rest in ("undone", "partly undone"):
            return self.rest or "interrupted"
        # Runs that were stored with no cause have only the reason.
        cause = self.stopped.cause or self.stopped.reason.lower().removesuffix(".")
        return "paused" if cause == "paused" else "interrupted" if cause == "interrupted" else "stopped"
