"""Taking a run's changes back, and putting them back again."""

from collections.abc import Sequence
from dataclasses import replace

from pilotage.engine.commands.restoring import Writes, restore
from pilotage.engine.core.state import State
from pilotage.engine.session import Log, Tree
from pilotage.records import events as e
from pilotage.records.commands import Undo
from pilotage.records.errors import PilotageError
from pilotage.records.remedies import Remedy
from pilotage.tools.changes.arithmetic import inverse


def undo(log: Log, tree: Tree, command: Undo) -> None:
    if command.unsure and command.step is None and log.state.overwritten and not command.redo:
        for change in log.state.overwritten:
            tree.secrets.learn(change)
        log.emit(e.OverwritesAdopted(log.state.overwritten))
    state, what = log.state, f"Run {command.run}" if command.step is None else f"Step {command.step}"
    overwritten = state.overwritten_paths if command.step is None else []
    scope = state.pieces(place for place, step in state.edits.items() if command.step in (None, step))
    if not (scope or overwritten):
        steps = ", ".join(map(str, sorted(set(state.edits.values()))))
        raise PilotageError(
            f"{what} changed no file, so there is nothing to undo." + (f" These steps did: {steps}." if steps else "")
        )
    undone = [piece for piece in scope if piece in state.taken_back]
    standing = [piece for piece in scope if piece not in state.taken_back]
    live = [piece for piece in standing if command.unsure or piece.place not in state.unsure]
    left = sorted({*(piece.path for piece in standing if piece not in live), *overwritten})
    problem, remedy = _left_alone(state, left)
    if command.redo and not undone:
        raise PilotageError(f"{what} has nothing that is undone, so there is nothing to put back.")
    if command.redo or (undone and not live):
        _put_back(log, tree, undone, command)
        return
    if not live:
        raise PilotageError(f"Nothing was undone. {problem}", remedy)
    restore(log, tree, Writes.of(state, live).inverse(), live, command.skip_conflicts)
    if left:
        log.emit(e.Warned(f"{problem} {remedy.in_flags}", remedy))
    ended = (stored.event for stored in log.branch())
    if lost := [path for event in ended if isinstance(event, e.CommandEnded) for path in event.lost]:
        advice = "If one was only renamed, undo again to get it back under its new name."
        log.emit(e.Warned(f"No snapshot held {', '.join(lost[:10])}, which a command removed. {advice}"))


def _put_back(log: Log, tree: Tree, undone: list[e.Piece], command: Undo) -> None:
    """Those pieces that the latest undo took back."""
    state, wanted = log.state, set(undone)
    undos = (each for each in reversed(state.undos) if not each.redo)
    reached = ((each, set(each.pieces or state.pieces(each.edits))) for each in undos)
    latest, taken = next(((each, taken) for each, taken in reached if taken & wanted), (None, wanted))
    pieces = sorted(taken & wanted)
    writes = Writes.of(state, pieces)
    if latest and taken <= wanted and {file.path for file in latest.change} == {piece.path for piece in pieces}:
        writes = replace(writes, changes=inverse([latest.change]))  # it has the person's edits merged in already
    restore(log, tree, writes, pieces, command.skip_conflicts, redo=True)


def _left_alone(state: State, paths: Sequence[str]) -> tuple[str, Remedy]:
    problem = "These changed while a command or a check ran, and are left as they are in case that was you"
    remedy = Remedy("undo_unsure", f"To take them back too: pilotage undo {state.run} --unsure")
    return f"{problem}: {', '.join(paths[:20])}.", remedy
