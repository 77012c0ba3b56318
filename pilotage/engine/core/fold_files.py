"""The part of the fold that follows what the run has written, and what of that was taken back."""

from dataclasses import replace
from functools import reduce

from pilotage.engine.core.state import State
from pilotage.records import events as e
from pilotage.records.changes import Change, Folders


def files(state: State, event: e.Event) -> State:
    match event:
        case e.WriteBegan():
            return replace(state, writing=event)
        case e.WriteReversed():
            return replace(state, writing=None)
        case e.ChangeApplied(change):
            pending = state.step.pending
            reports = (*state.reports, pending.refactored.report) if pending.refactored else state.reports
            is_refactoring = change and pending.refactored and pending.refactored.report.keeps_behaviour
            is_exact = is_refactoring and all(answer.change is None for _, answer in pending.answers)
            exact = state.exact | {len(state.changes)} if is_exact else state.exact
            return replace(_edited(state, change, event.folders), reports=reports, exact=exact, writing=None)
        case e.CommandEnded():
            return _after_command(state, event)
        case e.ChecksWrote(change, _, litter):
            return replace(_edited(state, change), litter=state.litter.union(litter))
        case e.OverwritesAdopted(changes):
            return reduce(_perhaps_edited, changes, state)
        case e.Undone():
            return _after_undo(state, event)
        case e.Retried():
            return _after_retry(state, event)
        case e.RunEnded():
            return replace(state, taken_back_at_end=state.taken_back)
    return state


def backups(state: State, event: e.Event) -> State:
    match event:
        case e.BackupTaken(manifest):
            return replace(state, backup=manifest)
        case e.BackupCompared(change):
            return replace(state, backup="", overwritten=(*state.overwritten, change) if change else state.overwritten)
        case e.OverwritesAdopted():
            return replace(state, overwritten=())
    return state


def _after_command(state: State, ended: e.CommandEnded) -> State:
    sure = tuple(file for file in ended.change if file.path not in ended.unsure)
    if sure or not ended.unsure:
        state = _edited(state, sure, ended.folders)
    state = _perhaps_edited(state, tuple(file for file in ended.change if file.path in ended.unsure), ended.folders)
    touched = state.changed_by_commands | {file.path for file in ended.change}
    return replace(state, changed_by_commands=touched, commands=state.commands + 1, writing=None)


def _perhaps_edited(state: State, change: Change, folders: Folders = ()) -> State:
    return replace(_edited(state, change, folders), unsure=state.unsure | {len(state.changes)}) if change else state


def _edited(state: State, change: Change, folders: Folders = ()) -> State:
    if not (change or folders):
        return state
    place = len(state.changes)
    state = replace(state, folders={**state.folders, place: folders}) if folders else state
    return replace(state, changes=(*state.changes, change), edits={**state.edits, place: state.step.number})


def _after_undo(state: State, undone: e.Undone) -> State:
    pieces = undone.pieces
    if pieces is None:
        pieces = tuple(piece for piece in state.pieces(undone.edits) if piece.path not in undone.skipped)
    return replace(
        state,
        changes=(*state.changes, (*undone.change, *undone.untouched)),
        taken_back=state.taken_back.difference(pieces) if undone.redo else state.taken_back.union(pieces),
        undos=(*state.undos, undone),
        reports=(),
        exact=frozenset(),
        writing=None,
        gate=None,
    )


def _after_retry(state: State, retried: e.Retried) -> State:
    if retried.taken_back is not None:
        state = replace(state, taken_back=frozenset(retried.taken_back))
    for write in retried.carried:
        place = len(state.changes)
        state = replace(state, changes=(*state.changes, write.change), reports=(), exact=frozenset())
        if write.step:
            state = replace(state, edits={**state.edits, place: write.step}, stayed=state.stayed | {place})
        if write.unsure:
            state = replace(state, unsure=state.unsure | {place})
    return state
