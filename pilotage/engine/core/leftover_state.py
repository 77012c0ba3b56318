"""The part of a run's state that says how the leftovers of its refactorings stand."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pilotage.records.events import Refactored
from pilotage.records.leftovers import Site

# How often the Coder is given one leftover. After that it is for the person.
MOST_TRIES = 2


@dataclass(frozen=True)
class Leftovers:
    """`written` holds each refactoring that has `code` leftovers or unread files, by its place among the changes.

    `sites` is the latest list, and `count` the highest number given out. `taken` are yet to be written, and `left`
    says who leaves each and why. `tries` counts how often the Coder was given each, and `batches` how many it was
    given since the run last stopped. `mechanical` are the places of changes that reword lines without judging them,
    each with the leftovers that it does mend.
    """

    written: Mapping[int, Refactored] = field(default_factory=dict)
    sites: tuple[Site, ...] = ()
    count: int = 0
    taken: frozenset[int] = frozenset()
    left: Mapping[int, str] = field(default_factory=dict)
    accepted: frozenset[str] = frozenset()
    tries: Mapping[int, int] = field(default_factory=dict)
    batches: int = 0
    mechanical: Mapping[int, frozenset[int]] = field(default_factory=dict)

    def is_for_coder(self, site: Site) -> bool:
        return self.tries.get(site.number, 0) < MOST_TRIES
