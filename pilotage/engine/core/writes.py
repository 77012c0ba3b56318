"""The order in which several runs wrote to one tree."""

from collections.abc import Iterable, Iterator
from functools import partial

from pilotage.engine.core.fold import caught_up, fold
from pilotage.records.events import Stored


def writes_in_order(logs: Iterable[list[Stored]]) -> list[tuple[str, int]]:
    """Each change by its run and its place there. An undo of an early run comes after the runs that followed it."""
    return [(run, place) for _, run, place in sorted(write for events in logs for write in _timed(events))]


def _timed(events: list[Stored]) -> Iterator[tuple[float, str, int]]:
    state, times = fold(events[:1]), list[float]()
    for stored in events[1:]:
        state = caught_up(state, [stored], partial(list, events))
        times = times[: len(state.changes)] + [stored.time] * (len(state.changes) - len(times))
    return ((time, state.run, place) for place, time in enumerate(times))
