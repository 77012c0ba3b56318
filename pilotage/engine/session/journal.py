"""Effects between two events, and what to do when a crash leaves only the first."""

import os
from dataclasses import replace
from pathlib import Path

from pilotage.engine.session.log import Log
from pilotage.engine.session.tree import Tree
from pilotage.records import events as e
from pilotage.records.changes import Change, Folders
from pilotage.records.prompts import Usage
from pilotage.records.remedies import Remedy
from pilotage.store.database import Database
from pilotage.tools.changes import diffs, writer
from pilotage.tools.changes.stale_mentions import describe
from pilotage.tools.git.command import GitError
from pilotage.tools.tree import authorship, backup, folders, snapshots, stage
from pilotage.tools.tree.listing import Listing
from pilotage.tools.tree.objects import LostContent

_SECONDS_AFTER_LAST_PULSE = 1.0


def write(log: Log, tree: Tree, began: e.WriteBegan) -> None:
    """Write all of a Change, or none of it."""
    writer.secure(tree.workspace, began.change)
    if not (is_exact := bool(began.undo or began.command)):
        began = replace(began, folders=folders.around(tree.root, began.change))
    ending = _ending(log, tree, began)
    log.emit(began)
    try:
        folders.unlock(tree.root, began.folders if is_exact else ())
        writer.write(tree.workspace, began.change, exact_modes=is_exact)
        folders.settle(tree.root, began.folders)
    except BaseException as error:
        _reverse(log, tree, began, str(error) or "The write was interrupted.")
        raise
    log.emit(ending)


def report(log: Log, tree: Tree) -> str:
    refactored = log.step.pending.refactored
    return describe(tree.workspace, refactored.report) if refactored else ""


def pulse(log: Log, tree: Tree) -> None:
    """Leave a mark of being alive, by which a crash is dated."""
    _pulse_file(tree).touch()
    log.raise_if_paused()


def keep_unwritten(log: Log, tree: Tree) -> None:
    """A command that can reach beyond the tree may have moved into it the only copy of something."""
    settings = log.settings
    reaches_out = settings.network or settings.sandbox_ports or settings.sandbox_sockets or settings.sandbox_write
    if reaches_out and (folder := stage.set_aside(tree.workspace)):
        log.emit(e.Warned(f"What the command wrote has not reached the tree. It is kept in {folder}"))


def end_command(
    log: Log,
    tree: Tree,
    exit_code: int | None,
    output: str = "",
    blocked: str = "",
    listing: Listing | None = None,
    keeps_running: bool = False,
) -> None:
    """Record what the snapshots around a command differ by. One that was on a stage has left the tree as it was.

    The `listing` from before the command is gone after a crash. Files written since the crash are someone else's.
    """
    began, ended = log.step.pending.began[-1], e.CommandEnded(exit_code, log.texts.put(output), blocked=blocked)
    ended = replace(ended, keeps_running=keeps_running)
    if not began.before:
        keep_unwritten(log, tree)
        log.emit(ended)
        return
    died = listing is None
    try:
        change = snapshots.changes_since(tree.workspace, began.before)
        change = backup.with_taken_away(tree.workspace, began.command, began.before.manifest, change)
        if died:
            change = _before_death(tree, change)
        tree.secrets.scan()
        diff, lost = diffs.unified(tree.workspace, change), snapshots.lost_since(tree.workspace, began.before)
    except (LostContent, GitError):
        if not died:
            raise
        log.emit(ended, e.Warned("The store has lost the snapshot from before this command, so it cannot be undone."))
        return
    unsure = authorship.unsure(tree.root, began.command, change)
    if died:  # a removal bears no time, so one that the command does not spell out may have come later
        targets = authorship.Targets(tree.root, began.command)
        gone = {file.path for file in change if not (file.after or targets.takes_away(file.path))}
        unsure = tuple(sorted(gone.union(unsure)))
    changed_folders = _folders_since(tree, listing, began.command, change) if listing else ()
    log.emit(replace(ended, change=change, diff=diff, lost=lost, unsure=unsure, folders=changed_folders))


def _folders_since(tree: Tree, listing: Listing, command: str, change: Change) -> Folders:
    """What became of the folders that a command names, or in which files came or went."""
    targets = authorship.Targets(tree.root, command)
    touched = folders.parents_of(file.path for file in change if not (file.before and file.after))
    changed = folders.worth_keeping(folders.between(listing, tree.lister.now()), change)
    own = tuple(each for each in changed if each.path in touched or targets.covers_folder(each.path))
    return (*own, *backup.folders_of_git(tree.root, change))


def compare_backup(log: Log, tree: Tree, died: bool = False) -> None:
    """Record which files of the backup have changed while checks ran."""
    try:
        change = backup.overwritten(tree.workspace, log.state.backup)
    except LostContent:
        change = ()
    if died:
        change = _before_death(tree, change)
    paths = {file.path for file in change} - set(log.state.overwritten_paths)
    log.emit(e.BackupCompared(change))
    if paths:
        problem = f"Changed or removed while the checks ran, by them or by you: {', '.join(sorted(paths)[:10])}."
        remedy = Remedy("undo_unsure", f"Copies are kept, which `pilotage undo {log.state.run} --unsure` brings back.")
        log.emit(e.Warned(f"{problem} {remedy.in_flags}", remedy))


def unsettled(database: Database, root: Path) -> set[str]:
    return {
        *database.runs_with_unmatched(root, e.WriteBegan, e.ChangeApplied, e.Undone, e.CommandEnded, e.WriteReversed),
        *database.runs_with_unmatched(root, e.CommandBegan, e.CommandEnded),
        *database.runs_with_unmatched(root, e.BackupTaken, e.BackupCompared),
        *database.runs_with_more(root, e.ModelAsked, e.ModelCalled),
    }


def settle_write(log: Log, tree: Tree) -> None:
    """Record a write that was cut short if it is whole, and otherwise take it back."""
    if began := log.state.writing:
        try:
            if writer.is_written(tree.workspace, began.change):
                folders.settle(tree.root, began.folders)
                log.emit(_ending(log, tree, began))
            else:
                _reverse(log, tree, began, "An earlier process died while writing.")
        except LostContent as loss:
            log.emit(e.WriteReversed(f"An earlier process died while writing, and its change may be half made. {loss}"))


def recover(log: Log, tree: Tree) -> None:
    """A write is whole or is taken back. A command's outcome is unknown. A prompt that was sent is paid for."""
    settle_write(log, tree)
    if log.step.pending.began and not log.step.pending.finished:
        end_command(log, tree, None)
    if log.state.backup:
        compare_backup(log, tree, died=True)
    for asked in log.state.asking:
        # How long the reply was is unknown, so the rest of the reservation stays held.
        usage, error = Usage(asked.tokens, estimated=True), "The process died before the reply was recorded."
        released = min(asked.usd or 0.0, asked.reserved)
        log.emit(
            e.ModelCalled(asked.role, asked.model, asked.prompt, "", usage, asked.usd, 0.0, False, error, released)
        )


def _before_death(tree: Tree, change: Change) -> Change:
    """A change without the files that were written after the last mark of being alive."""
    if not _pulse_file(tree).exists():
        return change
    end = _pulse_file(tree).stat().st_mtime + _SECONDS_AFTER_LAST_PULSE
    return tuple(file for file in change if not file.after or os.lstat(tree.root / file.path).st_ctime <= end)


def _ending(log: Log, tree: Tree, began: e.WriteBegan) -> e.Event:
    if ending := began.undo or began.command:
        return ending
    return e.ChangeApplied(began.change, diffs.unified(tree.workspace, began.change), report(log, tree), began.folders)


def _reverse(log: Log, tree: Tree, began: e.WriteBegan, reason: str) -> None:
    writer.reverse(tree.workspace, began.change)
    folders.settle(tree.root, *folders.inverse([began.folders]))
    log.emit(e.WriteReversed(reason))


def _pulse_file(tree: Tree) -> Path:
    return tree.workspace.objects.folder.with_name("pulse")
