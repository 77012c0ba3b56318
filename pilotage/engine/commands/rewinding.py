"""Taking the files back to an earlier point of a run, and accounting for those that end up otherwise."""

from collections.abc import Iterator
from dataclasses import replace

from pilotage.engine.commands.restoring import Writes, restore
from pilotage.engine.core.state import State
from pilotage.engine.session import Log, Tree
from pilotage.records.changes import Change
from pilotage.records.events import Piece, Retried
from pilotage.records.interventions import Carried
from pilotage.tools.changes.arithmetic import inverse


def rewind(log: Log, tree: Tree, then: State, skip_conflicts: bool) -> Retried:
    """Gives the event that begins the new branch. What the person has undone or put back before that point stays so."""
    old, shared = log.state, _shared_changes(log.state, then)

    def is_due(piece: Piece) -> bool:
        is_from_a_later_try = piece.place in old.stayed and old.edits[piece.place] >= then.step.number
        return piece.place >= shared or is_from_a_later_try

    leaving = [piece for piece in old.standing_pieces if is_due(piece) and piece.place not in old.unsure]
    coming = [piece for piece in then.standing_pieces if piece.place >= shared]
    stayed: tuple[str, ...] = ()
    if leaving or coming:
        writes = Writes.of(old, leaving).inverse().then(Writes.of(then, coming))
        stayed = restore(log, tree, writes, leaving, skip_conflicts, may_reach_nothing=True)
    now = log.state
    taken_back = {piece for piece in now.taken_back if piece.place < shared}
    taken_back |= {piece for piece in then.taken_back if piece.place >= shared}
    taken_back |= {piece for piece in coming if piece.path in stayed}
    unlike = {*(taken_back ^ then.taken_back), *(piece for piece in now.standing_pieces if piece.place >= shared)}
    carried = _carried(then, now, shared, {piece.path for piece in unlike})
    return Retried(then.step.number, {}, tuple(sorted(taken_back)), tuple(carried), stayed)


def _shared_changes(one: State, other: State) -> int:
    """How many of their first changes two branches have in common."""
    for at, (a, b) in enumerate(zip(one.changes, other.changes, strict=False)):
        if a != b or one.edits.get(at) != other.edits.get(at):
            return at
    return min(len(one.changes), len(other.changes))


def _carried(then: State, now: State, shared: int, paths: set[str]) -> Iterator[Carried]:
    """The writes to these paths that lead from that point to the present: back to the fork, and up the old branch."""

    def within(change: Change) -> Change:
        return tuple(file for file in change if file.path in paths)

    yield from (Carried(part) for change in inverse(then.changes[shared:]) if (part := within(change)))
    for at in range(shared, len(now.changes)):
        write = Carried(within(now.changes[at]))
        stands = tuple(f for f in write.change if at in now.edits and Piece(at, f.path) not in now.taken_back)
        if stands:
            yield Carried(stands, max(min(now.edits[at], then.step.number), 1), at in now.unsure)
        if rest := tuple(file for file in write.change if file not in stands):
            yield replace(write, change=rest)
