"""What a front end lists about a run: the actions that can work now, its steps to undo, and the branches left."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from pilotage.engine.core.fold import branch_to
from pilotage.engine.core.state import State, Step, Undoing
from pilotage.records import events as e

Action = Literal[
    "answer", "resume", "pause", "skip", "steer", "undo", "redo", "undo_unsure", "retry", "commit", "settle"
]
_MOST_FILES = 3


def actions(state: State, at_work: str) -> frozenset[Action]:
    """`at_work` is the run that holds the lock on the tree, if any does."""
    is_free, is_running = not at_work, at_work == state.run
    sure = [piece for piece in state.standing_pieces if piece.place not in state.unsure]
    reopens = state.has_loose_ends and state.can_reopen
    possible: dict[Action, object] = {
        "answer": state.status == "waiting",
        "resume": is_free and (reopens if state.ended else state.status != "waiting"),
        "pause": is_running and state.status == "open",
        "skip": is_running and state.step.checking,
        "steer": not state.ended,
        "undo": is_free and sure,
        "redo": is_free and state.taken_back,
        "undo_unsure": is_free and (len(sure) < len(state.standing_pieces) or state.overwritten),
        "retry": is_free and state.step.number,
        "commit": is_free and state.ended and sure and len(state.changes) > state.committed,
        "settle": state.has_loose_ends and (not state.ended or state.can_reopen),
    }
    return frozenset(action for action, can_work in possible.items() if can_work)


@dataclass(frozen=True)
class UndoRow:
    """A step that changed files. Its `files` still show that, and the `undone` ones no longer do."""

    step: int
    purpose: str
    files: tuple[str, ...]
    undone: tuple[str, ...]
    standing: Literal["stands"] | Undoing

    @property
    def label(self) -> str:
        paths = sorted({*self.files, *self.undone})
        more = f" and {len(paths) - _MOST_FILES} more" if len(paths) > _MOST_FILES else ""
        what = f"{', '.join(paths[:_MOST_FILES])}{more}" or "folders"
        return f"Step {self.step}: {self.purpose} ({what})" if self.purpose else f"Step {self.step}: {what}"


def undo_rows(state: State) -> list[UndoRow]:
    rows, purposes = [], {step.number: _purpose(step) for step in state.steps}
    for number in sorted(set(state.edits.values())):
        pieces = set(state.pieces(place for place, step in state.edits.items() if step == number))
        standing, undone = pieces - state.taken_back, pieces & state.taken_back
        files, gone = (tuple(sorted({piece.path for piece in each} - {""})) for each in (standing, undone))
        how: Literal["stands"] | Undoing = "stands" if not undone else "partly undone" if standing else "undone"
        rows.append(UndoRow(number, purposes.get(number, ""), files, gone, how))
    return rows


def _purpose(step: Step) -> str:
    """The comment that opens the plan, or else the goal."""
    lines = (line for line in step.plan.plan.splitlines() if not line.startswith("import ")) if step.plan else iter(())
    first = next(lines, "")
    return first.lstrip("# ") if first.startswith("#") else step.intents.get("goal", "").partition("\n")[0]


@dataclass(frozen=True)
class LeftBranch:
    """What a retry left behind: the events after `fork` up to `tip`, with their `steps` and model `calls`.

    The person went back to `step` at `time`, and said `note`.
    """

    tip: int
    fork: int
    step: int
    time: float
    note: str
    steps: tuple[int, ...]
    calls: tuple[int, ...]


def left_branches(events: list[e.Stored]) -> list[LeftBranch]:
    """Oldest first."""
    current, found = {stored.seq for stored in branch_to(events)}, []
    calls = [stored.seq for stored in events if isinstance(stored.event, e.ModelCalled)]
    for tip, stored in pairwise(events):
        if not isinstance(retried := stored.event, e.Retried) or tip.seq in current:
            continue
        branch = branch_to(events, tip.seq)
        left = {each.seq for each in branch} - current
        fork = max(each.seq for each in branch if each.seq in current)
        starts = [(each.seq, each.event.step) for each in branch if isinstance(each.event, e.StepStarted)]
        steps = [step for seq, step in starts if seq <= fork][-1:] + [step for seq, step in starts if seq > fork]
        numbers = tuple(number for number, seq in enumerate(calls, 1) if seq in left)
        found.append(LeftBranch(tip.seq, fork, retried.step, stored.time, retried.note, tuple(steps), numbers))
    return found
