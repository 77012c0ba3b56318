"""Reading for a front end that stays up and asks again and again. Nothing here changes a run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from pathlib import Path

from pilotage import config
from pilotage.engine.core.fold import apply, branch_to, fold
from pilotage.engine.core.review_state import Review
from pilotage.engine.engine import Engine
from pilotage.records import events as e
from pilotage.records.flows import StageBegan
from pilotage.records.reviews import FindingsChanged, ReviewReady, UnitsAccepted, UnitsFound
from pilotage.records.spend import Spend
from pilotage.tools.symbols import by_name, syntax
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree.workspace import Workspace, open_workspace

_LOOKED_AT = 500


@dataclass(frozen=True)
class Reviewed:
    """A review, with what it was asked and what the person said to it."""

    review: Review
    prompt: str
    answer: e.GateAnswered | None = None


class Queries(Engine):
    def __init__(self) -> None:
        super().__init__()
        self._days: dict[str, tuple[int, list[tuple[date, e.ModelCalled]]]] = {}

    def event(self, run: str, seq: int) -> e.Stored | None:
        return next(iter(self.events(run, seq - 1)), None)

    def spend_by_day(self, folder: Path) -> dict[date, Spend]:
        days: dict[date, Spend] = {}
        for run in self.runs(folder):
            head, calls = self._days.get(run, (0, []))
            if news := self.events(run, head):
                calls = calls + [
                    (date.fromtimestamp(stored.time), replace(stored.event, reply="", thinking=""))
                    for stored in news
                    if isinstance(stored.event, e.ModelCalled)
                ]
                self._days[run] = news[-1].seq, calls
            for day, call in calls:
                days[day] = days.get(day, Spend()).plus(call)
        return days

    def reviews(self, run: str) -> list[Reviewed]:
        """Those on the newest branch, oldest first."""
        first, *branch = branch_to(self.events(run))
        state, prompt, gate = fold([first]), "", ""
        found: list[Reviewed] = []
        for stored in branch:
            if isinstance(stored.event, UnitsFound | ReviewReady | FindingsChanged | UnitsAccepted):
                state = apply(state, stored)
            match stored.event:
                case StageBegan(text=text):
                    prompt = text
                case e.ModelCalled(role="reviewer") as call if state.start.review and not found:
                    prompt = f"{prompt}\n\n{self.prompt(call).user}".lstrip()
                case ReviewReady() if state.review:
                    found.append(Reviewed(state.review, prompt))
                case FindingsChanged() | UnitsAccepted() if state.review and found:
                    found[-1] = replace(found[-1], review=state.review)
                case e.GateOpened(kind="review", gate=opened):
                    gate = opened
                case e.GateAnswered() as answer if answer.gate == gate and found:
                    found[-1] = replace(found[-1], answer=answer)
        return found

    def search(self, root: Path, words: str, most: int = 20) -> list[str]:
        """Symbols and paths whose names hold these letters, as Curate takes them. The closest come first."""
        workspace = open_workspace(self._home, root, config.load(root, {}).settings.exclude)
        wanted = words.strip().lower()

        def distance(target: str) -> tuple[bool, bool, int]:
            name = re.split(r"[:/]", target)[-1].lower()
            return wanted not in (name, name.rpartition(".")[2]), by_name.is_test(target.partition(":")[0]), len(name)

        paths = [path for path in workspace.files() if wanted in path.lower()]
        named = dict.fromkeys(islice(_definitions(workspace, wanted), _LOOKED_AT))
        return sorted([*named, *paths], key=distance)[:most] if wanted else []


def _definitions(workspace: Workspace, wanted: str) -> Iterator[str]:
    last = re.escape(wanted.rpartition(".")[2].encode("utf-8", "replace"))
    pattern = re.compile(last, re.IGNORECASE)
    for path, data in workspace.scan(filter(grammar_for, workspace.files())):
        if (grammar := grammar_for(path)) and pattern.search(data):
            names = (definition.name for definition in syntax.outline(grammar, data).definitions)
            yield from (f"{path}:{name}" for name in names if wanted in name.lower())
