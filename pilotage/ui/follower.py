"""Staying with a run that the page or another terminal may answer and move on as well."""

import threading
import time

from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.engine.reader import Reader
from pilotage.engine.session.services import Listener
from pilotage.records import events as e
from pilotage.records.commands import Resume
from pilotage.records.errors import PilotageError

_POLL_SECONDS = 0.1
# Whoever answers a gate elsewhere is about to resume the run there, or else does not mean to.
_GRACE_SECONDS = 1.0


def why_closed(reader: Reader, run: str, gate: e.GateOpened) -> str:
    """Nothing for as long as the gate is open."""
    if (state := reader.state(run)).gate == gate and state.status == "waiting":
        return ""
    for stored in reversed(reader.events(run)):
        match stored.event:
            case e.GateAnswered(gate.gate, approved):
                word = "answered" if gate.kind == "question" else "approved" if approved else "rejected"
                return f"Gate {gate.gate} was {word} elsewhere."
            case e.GateOpened(gate.gate):
                break
    return f"Gate {gate.gate} was closed elsewhere."


def follow(engine: Engine, run: str, show: Listener = lambda _: None, after: int = 0) -> State:
    """Wait until a run rests, and resume it if nobody else does. `show` hears what others store `after` that event."""
    alone_since = time.monotonic()
    while True:
        is_held, state = engine.is_at_work(run), engine.state(run)
        for stored in engine.events(run, after):
            show(stored)
            after = stored.seq
        if is_held:
            alone_since = time.monotonic()
        elif state.status != "open":
            return state
        elif time.monotonic() - alone_since > _GRACE_SECONDS:
            try:
                return engine.submit(Resume(run))
            except PilotageError:
                if not engine.is_at_work(run):
                    raise
        time.sleep(_POLL_SECONDS)


class InOrder:
    """A listener that passes each event of a run on once, with those that other processes stored in between."""

    def __init__(self, reader: Reader, listener: Listener) -> None:
        self._reader, self._listener = reader, listener
        self._heads: dict[str, int] = {}
        self._lock = threading.RLock()

    def head(self, run: str) -> int:
        """The latest event that was passed on; for a run of which none was, its latest."""
        return self._heads.get(run) or self._reader.state(run).head

    def __call__(self, news: e.Stored | e.Progress) -> None:
        if isinstance(news, e.Progress):
            self._listener(news)
            return
        with self._lock:
            head = self._heads.get(news.run, news.seq - 1)
            missed = self._reader.events(news.run, head) if news.seq > head + 1 else [news]
            for stored in (each for each in missed if head < each.seq <= news.seq):
                self._heads[news.run] = stored.seq
                self._listener(stored)
