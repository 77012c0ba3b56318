"""Running a sandboxed command on a stage, and landing what it wrote as one Change."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pilotage.engine.approvals.policies import Policies
from pilotage.engine.session import Log, Tree, journal
from pilotage.records.errors import ToolError
from pilotage.records.events import ChangeProposed, CommandBegan, CommandEnded, WriteBegan
from pilotage.records.policies import ToolCall
from pilotage.tools.changes import diffs
from pilotage.tools.shell import running
from pilotage.tools.shell.sandbox import Jail
from pilotage.tools.tree import ignored
from pilotage.tools.tree.open_files import OpenFiles
from pilotage.tools.tree.renames import Renames
from pilotage.tools.tree.stage import Stage

# Where `Renames` cannot help, an overlay refuses to rename a folder. `mv` copies it instead, and most programs give up.
_RENAME_REFUSED = "cross-device link"
_USE_MV = "[A folder cannot be renamed by a program here. Move it with `mv`, or with move_file().]"


def run_staged(
    log: Log, tree: Tree, policies: Policies, command: str, timeout: float, jail: Jail, can_repeat: bool
) -> bool:
    """False if the command cannot work on a stage. It has then had no effect, and may be run in another way."""
    with closing(Stage(tree.workspace, tree.lister.now())) as stage:
        log.emit(CommandBegan(command, sandboxed=True))
        log.progress(command)
        try:
            staged = replace(jail, mounted={tree.root: stage.mount}).sparing(tree.root, _databases(tree))
            with closing(Renames(tree.root, (*staged.fixed, *staged.writable))) as renames:
                words = tree.secrets.unmask(command)
                finished = running.run(words, tree.root, timeout, staged, log.raise_if_paused, start=renames.start)
            is_refused = not renames.is_active and _RENAME_REFUSED in finished.output
            if is_refused and can_repeat:
                return False
            hint = f"\n{_USE_MV}" if is_refused else ""
            stranded = renames.in_the_way or stage.stranded(staged.fixed)
            refusal = _half_moved(tree, staged, stranded) if stranded else ""
            _write_staged(
                log, tree, policies, command, stage, replace(finished, output=finished.output + hint), refusal
            )
        except (KeyboardInterrupt, OSError):
            # The signal may have come between the last file and its record, or while that was being stored.
            log.catch_up()
            journal.settle_write(log, tree)
            if not log.step.pending.finished:
                journal.end_command(log, tree, None)
            raise
    return True


def edit_call(command: str) -> ToolCall:
    """What policies are shown of a command's writes, with their paths and diff still to be added."""
    return ToolCall("shell_writes", {"command": command})


def _databases(tree: Tree) -> list[str]:
    """Those that another program has open. On the overlay a command would work on a copy, blind to their locks."""
    paths = OpenFiles(tree.root).databases
    return sorted(paths - ignored.remakeable(tree.workspace, paths, tree.root).keys())


def _write_staged(
    log: Log, tree: Tree, policies: Policies, command: str, stage: Stage, finished: running.Finished, refusal: str
) -> None:
    tree.secrets.scan()
    try:
        if refusal:
            raise ToolError(refusal)
        writes = stage.collect()
        tree.secrets.learn(change := writes.change)
        diff, paths = diffs.unified(tree.workspace, change), tuple(file.path for file in change)
        unsaved = tuple(sorted({*writes.unsaved.values(), *writes.logs}))
        call = replace(edit_call(command), paths=(*paths, *unsaved), diff=log.mask(diff) or "\n".join(unsaved))
        is_asked = bool(call.paths) and policies.enforce(call).verdict == "request"
        ended = CommandEnded(
            finished.exit_code, log.texts.put(finished.output), blocked=finished.blocked, unsaved=unsaved
        )
        stage.write_through(writes)
        if is_asked and change:
            log.emit(ended, ChangeProposed(change))
            return
        if change or writes.folders:
            ended = replace(ended, change=change, diff=diff, folders=writes.folders)
            journal.write(log, tree, WriteBegan(change, command=ended, folders=writes.folders))
        stage.finish(writes)
        if not (change or writes.folders):
            log.emit(ended)
    except ToolError as error:
        journal.keep_unwritten(log, tree)
        log.emit(CommandEnded(finished.exit_code, log.texts.put(finished.output), refused=str(error)))


def _half_moved(tree: Tree, jail: Jail, path: Path) -> str:
    cause = f"It tried to move or remove the folder that holds {path.relative_to(tree.root)}, which must stay in place."
    if path in jail.in_use:
        return f"{cause} Another program has it open, and must be stopped first."
    if ".git" in path.relative_to(tree.root).parts:
        return f"{cause} Give the folder's path from the root to `mv` or `rm -r`, which may take a repository along."
    return f"{cause} The settings name it, so leave that to the user."
