"""Reading for a front end that stays up and asks again and again. Nothing here changes a run."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

from pilotage import config
from pilotage.engine.core import messages
from pilotage.engine.engine import Engine
from pilotage.records import events as e
from pilotage.records.spend import Spend
from pilotage.store.tree_lock import lock_holder
from pilotage.tools.symbols import by_name, syntax
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree.workspace import Workspace, open_workspace

_LOOKED_AT = 500


class Queries(Engine):
    def __init__(self) -> None:
        super().__init__()
        self._days: dict[str, tuple[int, list[tuple[date, e.ModelCalled]]]] = {}

    def event(self, run: str, seq: int) -> e.Stored | None:
        return next(iter(self.events(run, seq - 1)), None)

    def run_at_work(self, root: Path) -> str:
        """The run that holds a working tree, if any. No other can go on or be undone meanwhile."""
        return lock_holder(self._home, root)

    def conversation_options(self, run: str) -> dict[str, Any]:
        return messages.options(self.conversation(run))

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
