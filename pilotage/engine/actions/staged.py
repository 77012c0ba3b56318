"""Running a sandboxed command on a stage, and landing what it wrote as one Change."""

from contextlib import closing
from dataclasses import replace

from pilotage.engine import journal, policies
from pilotage.engine.run import Run
from pilotage.records.errors import ToolError
from pilotage.records.events import ChangeProposed, CommandBegan, CommandEnded, WriteBegan
from pilotage.records.policies import ToolCall
from pilotage.tools import diffs, shell
from pilotage.tools.jail import Jail
from pilotage.tools.tree.stage import Stage

# An overlay refuses to rename a folder that was there before. `mv` copies it instead, and most programs give up.
_RENAME_REFUSED = "cross-device link"
_USE_MV = "[A folder cannot be renamed by a program here. Move it with `mv`, or with move_file().]"


def run_staged(run: Run, command: str, timeout: float, jail: Jail, can_repeat: bool) -> bool:
    """False if the command cannot work on a stage. It has then had no effect, and may be run in another way."""
    with closing(Stage(run.workspace)) as stage:
        run.emit(CommandBegan(command, sandboxed=True))
        run.progress(command)
        try:
            staged = replace(jail, mounted={run.root: stage.mount})
            finished = shell.run(run.secrets.unmask(command), run.root, timeout, staged, run.heed)
            if _RENAME_REFUSED in finished.output and can_repeat:
                return False
            hint = f"\n{_USE_MV}" if _RENAME_REFUSED in finished.output else ""
            _land(run, command, stage, replace(finished, output=finished.output + hint))
        except (KeyboardInterrupt, OSError):
            if not run.step.pending.finished:
                run.emit(CommandEnded(None))
            raise
    return True


def edit_call(command: str) -> ToolCall:
    """What policies are shown of a command's writes, with their paths and diff still to be added."""
    return ToolCall("shell_writes", {"command": command})


def _land(run: Run, command: str, stage: Stage, finished: shell.Finished) -> None:
    run.secrets.scan()
    try:
        writes = stage.collect()
        run.secrets.learn(change := writes.change)
        diff, paths = diffs.unified(run.workspace, change), tuple(file.path for file in change)
        unsaved = tuple(sorted(set(writes.unsaved.values())))
        call = replace(edit_call(command), paths=(*paths, *unsaved), diff=run.mask(diff) or "\n".join(unsaved))
        is_asked = bool(call.paths) and policies.enforce(run, call).verdict == "request"
        ended = CommandEnded(
            finished.exit_code, run.texts.put(finished.output), blocked=finished.blocked, unsaved=unsaved
        )
        stage.write_through(writes)
        if is_asked and change:
            run.emit(ended, ChangeProposed(change))
            return
        if change:
            journal.write(run, WriteBegan(change, command=replace(ended, change=change, diff=diff)))
        stage.finish(writes)
        if not change:
            run.emit(ended)
    except ToolError as error:
        run.emit(CommandEnded(finished.exit_code, run.texts.put(finished.output), refused=str(error)))
