"""Effects between two events, and what to do when a crash leaves only the first."""

import os
from dataclasses import replace
from pathlib import Path

from pilotage.engine.run import Run
from pilotage.records import events as e
from pilotage.records.changes import Change, Folders
from pilotage.records.prompts import Usage
from pilotage.store.database import Database
from pilotage.tools.changes import diffs
from pilotage.tools.tree import snapshots
from pilotage.tools.changes import writer
from pilotage.tools.git.command import GitError
from pilotage.tools.changes.stale_mentions import describe
from pilotage.tools.tree.objects import LostContent
from pilotage.tools.tree import authorship, backup, folders, stage
from pilotage.tools.tree.listing import Listing

_LAST_BREATH = 1.0


def write(run: Run, began: e.WriteBegan) -> None:
    """Write all of a Change, or none of it."""
    writer.secure(run.workspace, began.change)
    if not (is_exact := bool(began.undo or began.command)):
        began = replace(began, folders=folders.around(run.root, began.change))
    ending = _ending(run, began)
    run.emit(began)
    try:
        folders.unlock(run.root, began.folders if is_exact else ())
        writer.write(run.workspace, began.change, exact_modes=is_exact)
        folders.settle(run.root, began.folders)
    except BaseException as error:
        _reverse(run, began, str(error) or "The write was interrupted.")
        raise
    run.emit(ending)


def report(run: Run) -> str:
    refactored = run.step.pending.refactored
    return describe(run.workspace, refactored.report) if refactored else ""


def pulse(run: Run) -> None:
    """Leave a mark of being alive, by which a crash is dated."""
    _pulse_file(run).touch()
    run.heed()


def keep_unwritten(run: Run) -> None:
    """A command that can reach beyond the tree may have moved into it the only copy of something."""
    settings = run.settings
    reaches_out = settings.network or settings.sandbox_ports or settings.sandbox_sockets or settings.sandbox_write
    if reaches_out and (folder := stage.set_aside(run.workspace)):
        run.emit(e.Warned(f"What the command wrote has not reached the tree. It is kept in {folder}"))


def end_command(
    run: Run, exit_code: int | None, output: str = "", blocked: str = "", listing: Listing | None = None
) -> None:
    """Record what the snapshots around a command differ by. One that was on a stage has left the tree as it was.

    The `listing` from before the command is gone after a crash. Files written since the crash are someone else's.
    """
    began, ended = run.step.pending.began[-1], e.CommandEnded(exit_code, run.texts.put(output), blocked=blocked)
    if not began.before:
        keep_unwritten(run)
        run.emit(ended)
        return
    died = listing is None
    try:
        change = snapshots.changes_since(run.workspace, began.before)
        change = backup.with_taken_away(run.workspace, began.command, began.before.manifest, change)
        if died:
            change = _before_death(run, change)
        run.secrets.scan()
        diff, lost = diffs.unified(run.workspace, change), snapshots.lost_since(run.workspace, began.before)
    except (LostContent, GitError):
        if not died:
            raise
        run.emit(ended, e.Warned("The store has lost the snapshot from before this command, so it cannot be undone."))
        return
    unsure = authorship.unsure(run.root, began.command, change)
    if died:  # a removal bears no time, so one that the command does not spell out may have come later
        targets = authorship.Targets(run.root, began.command)
        gone = {file.path for file in change if not (file.after or targets.takes_away(file.path))}
        unsure = tuple(sorted(gone.union(unsure)))
    changed_folders = _folders_since(run, listing, began.command, change) if listing else ()
    run.emit(replace(ended, change=change, diff=diff, lost=lost, unsure=unsure, folders=changed_folders))


def _folders_since(run: Run, listing: Listing, command: str, change: Change) -> Folders:
    """What became of the folders that a command names, or in which files came or went."""
    targets = authorship.Targets(run.root, command)
    touched = folders.parents_of(file.path for file in change if not (file.before and file.after))
    changed = folders.worth_keeping(folders.between(listing, run.lister.now()), change)
    own = tuple(each for each in changed if each.path in touched or targets.covers_folder(each.path))
    return (*own, *backup.folders_of_git(run.root, change))


def compare_backup(run: Run, died: bool = False) -> None:
    """Record which files of the backup have changed while checks ran."""
    try:
        change = backup.overwritten(run.workspace, run.state.backup)
    except LostContent:
        change = ()
    if died:
        change = _before_death(run, change)
    paths = {file.path for file in change} - set(run.state.overwritten_paths)
    run.emit(e.BackupCompared(change))
    if paths:
        run.emit(
            e.Warned(
                f"Changed or removed while the checks ran, by them or by you: {', '.join(sorted(paths)[:10])}. "
                f"Copies are kept, which `pilotage undo {run.state.run} --unsure` brings back."
            )
        )


def unsettled(database: Database, root: Path) -> set[str]:
    return {
        *database.runs_with_unmatched(root, e.WriteBegan, e.ChangeApplied, e.Undone, e.CommandEnded, e.WriteReversed),
        *database.runs_with_unmatched(root, e.CommandBegan, e.CommandEnded),
        *database.runs_with_unmatched(root, e.BackupTaken, e.BackupCompared),
        *database.runs_with_more(root, e.ModelAsked, e.ModelCalled),
    }


def settle_write(run: Run) -> None:
    """Record a write that was cut short if it is whole, and otherwise take it back."""
    if began := run.state.writing:
        try:
            if writer.is_written(run.workspace, began.change):
                folders.settle(run.root, began.folders)
                run.emit(_ending(run, began))
            else:
                _reverse(run, began, "An earlier process died while writing.")
        except LostContent as loss:
            run.emit(e.WriteReversed(f"An earlier process died while writing, and its change may be half made. {loss}"))


def recover(run: Run) -> None:
    """A write is whole or is taken back. A command's outcome is unknown. A prompt that was sent is paid for."""
    settle_write(run)
    if run.step.pending.began and not run.step.pending.finished:
        end_command(run, None)
    if run.state.backup:
        compare_backup(run, died=True)
    for asked in run.state.asking:
        # How long the reply was is unknown, so the rest of the reservation stays held.
        usage, error = Usage(asked.tokens, estimated=True), "The process died before the reply was recorded."
        released = min(asked.usd or 0.0, asked.reserved)
        run.emit(
            e.ModelCalled(asked.role, asked.model, asked.prompt, "", usage, asked.usd, 0.0, False, error, released)
        )


def _before_death(run: Run, change: Change) -> Change:
    """A change without the files that were written after the last mark of being alive."""
    if not _pulse_file(run).exists():
        return change
    end = _pulse_file(run).stat().st_mtime + _LAST_BREATH
    return tuple(file for file in change if not file.after or os.lstat(run.root / file.path).st_ctime <= end)


def _ending(run: Run, began: e.WriteBegan) -> e.Event:
    if ending := began.undo or began.command:
        return ending
    return e.ChangeApplied(began.change, diffs.unified(run.workspace, began.change), report(run), began.folders)


def _reverse(run: Run, began: e.WriteBegan, reason: str) -> None:
    writer.reverse(run.workspace, began.change)
    folders.settle(run.root, *folders.inverse([began.folders]))
    run.emit(e.WriteReversed(reason))


def _pulse_file(run: Run) -> Path:
    return run.workspace.objects.folder.with_name("pulse")
