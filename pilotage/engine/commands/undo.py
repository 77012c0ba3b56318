"""Taking a run's changes back, and putting them back again."""

from collections.abc import Sequence

from pilotage.engine.core.state import State
from pilotage.engine.session import Log, Tree, journal
from pilotage.records import events as e
from pilotage.records.changes import Change, FileChange, Folders
from pilotage.records.commands import Undo
from pilotage.records.errors import PilotageError
from pilotage.tools.changes import diffs
from pilotage.tools.changes.arithmetic import carry, inverse
from pilotage.tools.git.command import ignored_among
from pilotage.tools.tree import folders, ignored
from pilotage.tools.tree.open_files import OpenFiles


def undo(log: Log, tree: Tree, command: Undo) -> None:
    if command.unsure and command.step is None and log.state.overwritten:
        for change in log.state.overwritten:
            tree.secrets.learn(change)
        log.emit(e.OverwritesAdopted(log.state.overwritten))
    state, what = log.state, f"Run {command.run}" if command.step is None else f"Step {command.step}"
    overwritten = state.overwritten_paths if command.step is None else []
    scope = [place for place, step in state.edits.items() if command.step in (None, step)]
    if not (scope or overwritten):
        steps = ", ".join(map(str, sorted(set(state.edits.values()))))
        raise PilotageError(
            f"{what} changed no file, so there is nothing to undo." + (f" These steps did: {steps}." if steps else "")
        )
    doubtful = [place for place in scope if place in state.unsure - state.undone and not command.unsure]
    left = sorted({*state.paths_of(doubtful), *overwritten})
    if not (scope := [place for place in scope if place not in doubtful]):
        raise PilotageError(f"Nothing was undone. {_left_alone(state, left)}")
    if live := [place for place in scope if place not in state.undone]:
        changes, edits = inverse([state.changes[place] for place in live]), live
    else:
        latest = next(each for each in reversed(state.undos) if not each.redo and set(each.edits) & set(scope))
        edits = [place for place in latest.edits if place in scope]
        changes = (
            inverse([latest.change]) if len(edits) == len(latest.edits) else [state.changes[each] for each in edits]
        )
    series = [state.folders.get(place, ()) for place in edits]
    restore(
        log,
        tree,
        changes,
        folders.inverse(series) if live else series,
        edits,
        redo=not live,
        skip_conflicts=command.skip_conflicts,
    )
    if live and left:
        log.emit(e.Warned(_left_alone(state, left)))
    ended = (stored.event for stored in log.branch())
    if live and (lost := [path for event in ended if isinstance(event, e.CommandEnded) for path in event.lost]):
        remedy = "If one was only renamed, undo again to get it back under its new name."
        log.emit(e.Warned(f"No snapshot held {', '.join(lost[:10])}, which a command removed. {remedy}"))


def _left_alone(state: State, paths: Sequence[str]) -> str:
    return (
        "These changed while a command or a check ran, and are left as they are in case that was you: "
        f"{', '.join(paths[:20])}. To take them back too: pilotage undo {state.run} --unsure"
    )


def restore(
    log: Log,
    tree: Tree,
    changes: Sequence[Change],
    series: list[Folders],
    edits: list[int],
    redo: bool,
    skip_conflicts: bool,
) -> None:
    files = (file for change in changes for file in change)
    has = tree.workspace.objects.has
    if lost := sorted({file.path for file in files if file.after and not has(file.after.blob)}):
        if not skip_conflicts:
            raise PilotageError(
                f"The store has lost the earlier contents of {', '.join(lost[:20])}, so nothing was written. "
                "Get them from git or a backup. --skip-conflicts leaves these files as they are."
            )
        changes = [tuple(file for file in change if file.path not in lost) for change in changes]
    change, conflicts = carry(tree.workspace, changes)
    open_files = OpenFiles(tree.root)
    in_use = [file.path for file in change if file.path in open_files]
    skipped = [*(file.path for file in conflicts), *in_use]
    if not skip_conflicts:
        # A log that has grown since is no reason to keep all the rest.
        logs = ignored_among(tree.root, [path for path in skipped if ignored.is_log(path) or path in open_files.logs])
        _refuse(log, tree, [file for file in conflicts if file.path not in logs], sorted(set(in_use) - set(logs)))
    change = tuple(file for file in change if file.path not in in_use)
    undone = e.Undone(change, diffs.unified(tree.workspace, change), tuple(edits), redo, (*skipped, *lost))
    journal.write(log, tree, e.WriteBegan(change, undone, folders=folders.carry(tree.root, series)))


def _refuse(log: Log, tree: Tree, conflicts: list[FileChange], in_use: list[str]) -> None:
    if conflicts:
        paths = ", ".join(file.path for file in conflicts)
        raise PilotageError(
            f"Conflict: since the run wrote {paths}, the same lines were changed again.\n"
            f"{log.mask(diffs.unified(tree.workspace, tuple(conflicts)))}"
            "Nothing was written. Take those edits out, or leave these files as they are with --skip-conflicts."
        )
    if in_use:
        raise PilotageError(
            f"Another program has {', '.join(in_use[:20])} open, and would lose what it writes from now on. "
            "Nothing was written. Stop that program, or leave these files as they are with --skip-conflicts."
        )
