"""The tools that run commands and tests."""

from __future__ import annotations

import re

from pilotage.engine.actions import chosen_tests
from pilotage.engine.actions.shell import run_command
from pilotage.engine.plan_tools.tool import ToolContext, tool
from pilotage.engine.plan_tools.values import Data, Result
from pilotage.records.errors import ToolError
from pilotage.tools.shell.running import TIMED_OUT

# Such a command returns at once, and so its last job would be ended at once.
_ENDS_IN_BACKGROUND = re.compile(r"(?<![&\\])&\s*(?:disown\s*|echo [^;&|\n]*)?$")


@tool(acts=True, judged="by_effects", told="planner")
def shell(session: ToolContext, command: str, timeout: float = 0) -> Result:
    if _ENDS_IN_BACKGROUND.search(command) and not session.log.state.own_plan:
        raise ToolError("What `&` starts ends with its command, so this was not run. Use start_process(command).")
    seconds = timeout if timeout > 0 else session.log.settings.shell_timeout
    result = Result(*run_command(session.log, session.tree, session.policies, command, seconds))
    if result.exit_code == TIMED_OUT:
        session.remarks.append("if it is meant to keep running, use start_process")
    return result


@tool(acts=False)
def try_tests(session: ToolContext, tests: list[str]) -> list[dict[str, str]]:
    """files or ids; gives id, outcome, detail"""
    records, counts = chosen_tests.try_tests(session.log, session.tree, session.policies, tests)
    session.remarks.append(counts)
    return Data(records)  # type: ignore[return-value]  # a plan gets the stored list itself


@tool(acts=False, told="planner")
def contest(session: ToolContext, failure: str, reason: str) -> None:
    """a blocking test is not this change's fault"""
    chosen_tests.contest(session.log, failure, reason)
