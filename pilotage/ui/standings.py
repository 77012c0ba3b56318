"""Where a run stands, for a report that has only its state."""

from contextlib import closing

from pilotage.engine.core.state import State
from pilotage.engine.reader import Reader
from pilotage.records.standing import Standing


def of(state: State) -> Standing:
    """Only for an open run does it depend on whether a process is at work on it."""
    if state.status != "open":
        return state.standing(is_at_work=False)
    with closing(Reader()) as reader:
        return reader.standing(state.run)
