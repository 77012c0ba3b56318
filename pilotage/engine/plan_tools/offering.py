"""Which tools the Planner reads about, and how much. Every tool can be called, however little is said of it.

A tool with a `cue` costs only its name and its required arguments, until the conversation touches on it.
"""

import re

from pilotage.engine.plan_tools.registry import TOOLS
from pilotage.engine.run import Run
from pilotage.planner import reference
from pilotage.tools.guidance import skills
from pilotage.tools.shell import background

MOST_ADDED_IN_FULL = 10


def tool_reference(run: Run, functions: reference.Tools) -> str:
    state = run.log.state
    # A call that worked needs no explaining, and a change to this text loses the prompt's cached prefix.
    failed = [step for step in state.steps if step.ended and not step.plan_ended]
    errors = "\n".join(step.ended.reason for step in failed if step.ended)
    words = "\n".join([*run.conversation.words, state.task])
    added = [name for name in functions if name not in TOOLS]
    cues = {name: each.cue for name, each in TOOLS.items() if each.cue}
    if len(added) > MOST_ADDED_IN_FULL:
        cues |= {name: _cue_of(name) for name in added}

    def is_asked_for(name: str) -> bool:
        return f"{name}(" in errors or bool(re.search(cues[name], words, re.IGNORECASE))

    brief = {name for name in cues if not is_asked_for(name)}
    # A cut in a step's output names `reopen` itself.
    useless = {"reopen"} if state.start.conversation else {"reopen", "recall", "revert"}
    if state.start.explores:
        useless |= {name for name, each in TOOLS.items() if each.acts}
    if not skills.find(run.tree.workspace):
        useless.add("skill")
    if "start_process" in brief and not background.started(run.tree.root):
        useless |= {"process_output", "stop_process"}
    return reference.reference({name: each for name, each in functions.items() if name not in useless}, brief)


def _cue_of(name: str) -> str:
    """Any longer word of a name such as `tracker_close_ticket`."""
    return "|".join([re.escape(name), *(rf"\b{word}" for word in re.findall(r"[A-Za-z]{4,}", name))])
