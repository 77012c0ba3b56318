"""The tools for background processes, such as a development server."""

from __future__ import annotations

import json
from typing import Any

from pilotage.engine.actions import shell
from pilotage.engine.actions.background import running_as
from pilotage.engine.plan_tools.tool import ToolContext, tool
from pilotage.engine.plan_tools.values import Data
from pilotage.engine.session import Log, Tree
from pilotage.records.errors import ToolError
from pilotage.records.events import ToolCalled, Warned
from pilotage.tools.shell import background

_SHOWN_CHARS = 2000


@tool(acts=True, cue=r"localhost|127\.0\.0\.1")
def start_process(session: ToolContext, command: str) -> dict[str, Any]:
    """a server or watcher, until Pilotage ends; waits till it is up; gives id, urls, output"""
    log, tree = session.log, session.tree
    if not log.step.pending.began and (process := running_as(tree, command)):
        session.remarks.append("it was started before")
    else:
        code, output = shell.run_command(log, tree, session.policies, command, 0, in_background=True)
        if not (process := running_as(tree, log.step.pending.began[-1].command)):
            printed = log.texts.get(output).strip()[-_SHOWN_CHARS:]
            advice = "" if code else " The command must stay in the foreground: no `&`, no daemon."
            raise ToolError(f"The process is not running. It ended with exit code {code}.{advice}\n{printed}".strip())
    told = process.describe()
    session.remarks.append(f"process {told.id} is {told.status}")
    facts = {"id": told.id, "command": told.command, "urls": told.urls, "sandboxed": bool(process.launch.jail)}
    facts["output"] = process.output()[-_SHOWN_CHARS:]
    return Data(log.texts.put(json.dumps(facts)))  # type: ignore[return-value]  # a plan gets the stored dict itself


@tool(acts=False)
def process_output(session: ToolContext, id: int) -> str:
    process = background.numbered(id, session.tree.root)
    session.remarks.append(process.describe().status)
    text = json.dumps(process.output(), ensure_ascii=False)
    return Data(session.log.texts.put(text))  # type: ignore[return-value]  # a plan gets the text


@tool(acts=True)
def stop_process(session: ToolContext, id: int) -> int:
    background.numbered(id, session.tree.root).stop()
    return id


def revive(log: Log, tree: Tree, call: ToolCalled) -> None:
    """Start a process again that a paused plan had started, if it ended with the program that paused."""
    facts = json.loads(log.texts.get(call.result["output"]))
    later = log.step.calls[log.step.calls.index(call) :]
    is_stopped = any(each.tool == "stop_process" and each.result == facts["id"] for each in later)
    is_known = any(each.describe().command == facts["command"] for each in background.started(tree.root))
    if not (is_stopped or is_known):
        log.emit(Warned(f"`{facts['command']}` ended when the run paused, and is started again."))
        shell.restart(log, tree, facts["command"], facts["sandboxed"], facts["id"])
