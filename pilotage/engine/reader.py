"""Reading runs. It loads no settings and no tools, so that commands that only report start quickly."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from pilotage import places
from pilotage.engine.core import messages, overview
from pilotage.engine.core.fold import caught_up, fold
from pilotage.engine.core.state import State
from pilotage.records import codec, events as e
from pilotage.records.errors import UsageError
from pilotage.records.prompts import Prompt
from pilotage.records.spend import Spend
from pilotage.records.standing import Standing
from pilotage.store.database import Database
from pilotage.store.texts import Texts
from pilotage.store.tree_lock import lock_holder
from pilotage.tools.git.command import find_root


class Reader:
    """It keeps what it has folded, and reads only the events that came since. Threads may share it."""

    def __init__(self) -> None:
        self._home = places.home()
        self._database, self._texts = Database(self._home), Texts(self._home)
        self._states: dict[str, State] = {}

    def close(self) -> None:
        self._database.close()

    def state(self, run: str) -> State:
        known = self._states.get(run)
        state = self.after(known, self.events(run, known.head)) if known else fold(self.events(run))
        self._states[run] = state
        return state

    def after(self, state: State, news: list[e.Stored]) -> State:
        """A state once the events that followed it are folded in."""
        return caught_up(state, news, lambda: self.events(state.run))

    def events(self, run: str, after: int = 0) -> list[e.Stored]:
        return self._database.events(run, after)

    def is_at_work(self, run: str) -> bool:
        """Whether some process is moving the run on."""
        return lock_holder(self._home, self._database.roots()[run]) == run

    def standing(self, run: str) -> Standing:
        is_at_work = self.is_at_work(run)  # first, so that a run which ends just now does not seem interrupted
        return self.state(run).standing(is_at_work)

    def actions(self, run: str) -> frozenset[overview.Action]:
        """Those that can work now."""
        at_work = lock_holder(self._home, self._database.roots()[run])
        return overview.actions(self.state(run), at_work)

    def undo_rows(self, run: str) -> list[overview.UndoRow]:
        return overview.undo_rows(self.state(run))

    def left_branches(self, run: str) -> list[overview.LeftBranch]:
        return overview.left_branches(self.events(run))

    def runs(self, folder: Path | None) -> list[str]:
        """Newest first: those of the repository around a folder, or all."""
        return self._database.runs(folder and find_root(folder))

    def runs_in(self, group: str) -> list[str]:
        """Oldest first."""
        return self._database.runs_in(group)

    def conversation(self, run: str) -> list[State]:
        """All runs of that run's conversation, oldest first."""
        return [self.state(each) for each in self._database.conversation(self.state(run).conversation)]

    def conversation_spend(self, run: str) -> Spend:
        return sum((state.spend for state in self.conversation(run)), Spend())

    def latest_conversation(self, folder: Path) -> str:
        """The run after which `--continue` goes on. Reviews and checks begin no conversation."""
        return self.find_run(folder, None, lambda state: not state.start.only_looks)

    def next_to_undo(self, run: str) -> str | None:
        """The conversation's latest run whose changes still stand."""
        return next((state.run for state in reversed(self.conversation(run)) if state.files), None)

    def proposed_plan(self, run: str) -> str:
        """The plan in prose that the conversation is discussing, if there is one to accept."""
        planned = messages.plan_to_accept(self.conversation(run))
        return planned.summary if planned else ""

    def find_run(self, folder: Path, prefix: str | None, fits: Callable[[State], object] | None = None) -> str:
        """The run whose id starts so, or else the repository's latest; if any `fits`, the latest that does."""
        if prefix:
            found = [run for run in self.runs(None) if run.startswith(prefix)]
        else:
            here = self.runs(folder)
            found = next(([run] for run in here if not fits or fits(self.state(run))), here[:1])
        if len(found) == 1:
            return found[0]
        if not prefix:
            raise UsageError(f"There is no run in {find_root(folder)} yet. {self._how_to_begin(find_root(folder))}")
        raise UsageError(
            f"{'Several runs start with' if found else 'There is no run'} {prefix}. See `pilotage runs --all`."
        )

    def _how_to_begin(self, root: Path) -> str:
        """Runs are kept under their repository's path, so a repository that was renamed seems to have none."""
        for run, former in reversed(self._database.roots().items()):
            if not former.exists() and any((root / path).exists() for path in self.state(run).files):
                return (
                    f"Run {run} was made in {former}, which is gone. If this is that folder, give it its old name "
                    "back to undo or resume its runs. `pilotage runs --all` lists them."
                )
        return "Start one with `pilotage run TASK`."

    def text(self, name: str) -> str:
        return self._texts.get(name)

    def prompt(self, call: e.ModelCalled) -> Prompt:
        return codec.load(Prompt, json.loads(self.text(call.prompt)))

    def kept_diff(self, state: State) -> str | None:
        """The run's whole diff, if it was worked out since its latest change."""
        if not state.changes:
            return ""
        kept = self._database.fact(Path(state.start.root), "diff", state.run)
        return str(kept["diff"]) if kept and kept["of"] == seal(state) else None


def seal(state: State) -> str:
    """Stands for a run's changes so far."""
    return hashlib.sha256(ascii(state.changes).encode()).hexdigest()
