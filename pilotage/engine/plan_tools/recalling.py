"""The tools that reach back into the run and the conversation."""

# ruff: noqa: B006  (no tool changes its arguments, and these defaults read best in a prompt)
from __future__ import annotations

from pilotage.engine.core import messages
from pilotage.engine.core.past_steps import past
from pilotage.engine.plan_tools.tool import ToolContext, tool
from pilotage.planner import history
from pilotage.records.changes import Change
from pilotage.records.errors import ToolError
from pilotage.tools.changes.arithmetic import carry, inverse, total


@tool(acts=False, told="planner")
def reopen(session: ToolContext, step: int) -> str:
    """an earlier step, with all that its commands printed"""
    earlier = session.log.state.earlier
    if not 0 < step <= len(earlier):
        raise ToolError(f"There is no earlier step {step}. This is step {session.log.step.number}.")
    return history.in_full(past(earlier[step - 1], session.log.texts.get))


@tool(acts=False)
def recall(session: ToolContext, message: int) -> str:
    """an earlier message whole, with its answer and diff"""
    state = session.conversation.message(message)
    return f"User: {messages.said(state)}\n{messages.reply(state)}\n{session.conversation.diff(state)}".rstrip()


@tool(acts=True, judged="by_effects", told="planner")
def revert(session: ToolContext, message: int, paths: list[str] = []) -> None:
    """take back what message [N] changed, in all files or these"""
    workspace = session.workspace
    made = total(workspace, session.conversation.message(message).changes)
    changed = [file.path for file in made]
    if not made or set(paths) - set(changed):
        raise ToolError(f"Message {message} changed {', '.join(changed) or 'no file'}, and nothing else.")

    def reversal() -> Change:
        change, conflicts = carry(workspace, inverse([tuple(f for f in made if not paths or f.path in paths)]))
        if conflicts:
            raise ToolError(
                f"The same lines of {', '.join(file.path for file in conflicts)} were changed again since, "
                f"so nothing was written. See recall({message}), and edit them."
            )
        return change

    session.write(reversal, recompute=True)
