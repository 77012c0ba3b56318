"""The earlier runs of a run's conversation."""

from functools import cached_property

from pilotage.engine.core import messages
from pilotage.engine.core.fold import fold
from pilotage.engine.core.state import State
from pilotage.engine.core.typed import typed
from pilotage.engine.session.log import Log
from pilotage.engine.session.services import Services
from pilotage.engine.session.tree import Tree
from pilotage.llm.tokens import clip
from pilotage.records.errors import ToolError
from pilotage.records.prompts import Image
from pilotage.tools.changes import diffs
from pilotage.tools.changes.arithmetic import total

_HEADING = "The task follows these messages. What the user asked for or ruled in them still holds."
_DIFF_TOKENS = 1200


class Conversation:
    def __init__(self, services: Services, log: Log, tree: Tree) -> None:
        self._database, self._log, self._tree = services.database, log, tree

    @cached_property
    def earlier(self) -> list[State]:
        """Oldest first."""
        state = self._log.state
        runs = self._database.conversation(state.start.conversation) if state.start.conversation else [state.run]
        return [fold(self._database.events(run)) for run in runs[: runs.index(state.run)]]

    @property
    def words(self) -> list[str]:
        """All that the person has said, in this run too."""
        return [messages.said(state) for state in (*self.earlier, self._log.state)]

    @property
    def typed(self) -> list[str]:
        """Only those words that no model or repository had a hand in. Rights may rest on these."""
        logs = [self._database.events(state.run) for state in (*self.earlier, self._log.state)]
        return [text for events in logs for text in typed(stored.event for stored in events)]

    @property
    def images(self) -> tuple[Image, ...]:
        """This message's; or else those of the one before, which it may well be about."""
        return self._log.state.start.images or (self.earlier[-1].start.images if self.earlier else ())

    def message(self, number: int) -> State:
        if not 0 < number <= len(self.earlier):
            raise ToolError(f"There is no message {number}. The conversation has {len(self.earlier)} before the task.")
        return self.earlier[number - 1]

    def diff(self, state: State) -> str:
        return diffs.unified(self._tree.workspace, total(self._tree.workspace, state.changes), context=3)

    def told(self, room: int) -> str:
        """The text for a prompt, the same for every role."""
        return f"{_HEADING}\n{messages.told(self.earlier, room)}" if self.earlier else ""

    def last_diff(self, room: int) -> str:
        """What the latest message changed, which a follow-up is most often about; but not in files that it shows."""
        if not (self.earlier and self.earlier[-1].files):
            return ""
        carried = {each.path for entry in self.earlier[-1].memento.values() for each in entry.fragments}
        made = total(self._tree.workspace, self.earlier[-1].changes)
        others = tuple(file for file in made if file.path not in carried)
        diff = diffs.unified(self._tree.workspace, others, context=1).rstrip("\n")
        return clip(diff, min(_DIFF_TOKENS, room // 20), f"recall({len(self.earlier)})")
