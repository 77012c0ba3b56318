"""What a new run takes over from the conversation that it continues."""

import re
from dataclasses import replace
from pathlib import Path

from pilotage.engine.core import messages
from pilotage.engine.core.fold import fold
from pilotage.engine.core.state import State
from pilotage.engine.core.typed import EDITED_PLAN_HEADING
from pilotage.engine.session.services import Services
from pilotage.planner import prose_plans
from pilotage.records.commands import Start
from pilotage.records.errors import UsageError
from pilotage.records.events import RunStarted
from pilotage.records.fragments import Entry

_MOST_ENTRIES = 8


def conversation_of(services: Services, run: str) -> list[State]:
    """All runs of that run's conversation, oldest first."""
    database = services.database
    if not (events := database.events(run)):
        raise UsageError(f"There is no run {run} to follow. It may have been pruned. Start a new conversation.")
    return [fold(database.events(each)) for each in database.conversation(fold(events[:1]).conversation)]


def continuing(start: RunStarted, earlier: list[State]) -> RunStarted:
    """The same start in that conversation, and in its worktree if it has one."""
    last = earlier[-1].start
    if start.root not in (last.root, last.origin):
        raise UsageError(f"That conversation is about {last.root}. Go there, or start a new one.")
    if not Path(last.root).is_dir():
        raise UsageError(f"That conversation's worktree, {last.root}, is gone. Start a new conversation.")
    return replace(start, conversation=earlier[-1].conversation, root=last.root, origin=last.origin, branch=last.branch)


def accepted(command: Start, earlier: list[State]) -> tuple[str, list[str]]:
    """The task and the TODOs of a run that carries out the plan under discussion."""
    if not (planned := messages.plan_to_accept(earlier)):
        raise UsageError("There is no plan to accept. Ask for one first, and let that run finish.")
    plan = command.accepts or planned.summary
    if not (steps := prose_plans.steps(plan)):
        raise UsageError("The plan has no list of steps. Number them, or ask for a plan that has them.")
    is_edited = plan.strip() != planned.summary.strip()
    task = EDITED_PLAN_HEADING + plan.strip() if is_edited else "Carry out the plan."
    return "\n".join(filter(None, [task, command.task])), steps


def memento(earlier: list[State]) -> list[Entry]:
    """The pins, and the code that was last looked at. Of a message that made changes, only that in its files."""
    if not (last := messages.last_worked_on(earlier)):
        return []
    looked_at = [
        replace(entry, fragments=tuple(each for each in entry.fragments if each.path in last.files or not last.files))
        for entry in last.memento.values()
        if not entry.pinned
    ]
    latest = [replace(entry, found=True) for entry in looked_at if entry.fragments][-_MOST_ENTRIES:]
    # Tags that were made from a step's number would be made again, and the new entry would take the old one's place.
    latest = [
        replace(entry, tag=f"earlier {number}")
        if re.fullmatch(r"\d+\.\d+|\w+ in step \d+|earlier \d+", entry.tag)
        else entry
        for number, entry in enumerate(latest, 1)
    ]
    return [replace(entry, step=0) for entry in (*(each for each in last.memento.values() if each.pinned), *latest)]
