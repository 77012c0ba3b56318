"""The tools that edit files, directly or through the Coder."""

from __future__ import annotations

from pilotage.coder.interpreter import interpret
from pilotage.coder.script import parse
from pilotage.engine.plan_tools.tool import Fragments, ToolContext, tool
from pilotage.engine.plan_tools.values import fragments_in
from pilotage.records.errors import ToolError
from pilotage.records.events import IntentSet
from pilotage.tools.changes import edits


@tool(acts=True, told="planner")
def set_coding_goal(session: ToolContext, goal: str) -> None:
    if not goal.strip():
        raise ToolError("The goal is empty. Say what the Coder should do.")
    earlier = session.log.step.intents.get("goal", "")
    session.log.emit(IntentSet("goal", earlier if earlier.endswith(goal) else f"{earlier}\n{goal}".lstrip("\n")))


@tool(acts=True, judged="by_effects", told="planner")
def replace(session: ToolContext, fragments: Fragments, old: str, new: str) -> None:
    """literal; fails if nowhere"""
    within = list(fragments_in(fragments))
    session.write(
        lambda: edits.replace(session.workspace, within, session.tree.secrets.unmask(old), new), recompute=True
    )


@tool(acts=True, judged="by_effects", told="planner")
def edit(session: ToolContext, script: str) -> None:
    r"""ex commands, numbers never shift: ":e a.py\n:3,4c\ntext\n.\n:9a\ntext\n.\n:12d" """
    session.write(
        lambda: interpret(session.workspace, parse(script, session.tree.secrets.unmask), session.log.step.seen)
    )


@tool(acts=True, judged="by_effects", told="planner")
def write(session: ToolContext, path: str, text: str) -> None:
    session.write(lambda: edits.write(session.workspace, path, text, session.log.step.seen))


@tool(acts=True, judged="by_effects", told="planner")
def delete(session: ToolContext, path: str) -> None:
    session.write(lambda: edits.delete(session.workspace, path), recompute=True)
