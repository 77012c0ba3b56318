"""Handing a step's goal to the Coder, and writing its edits."""

from pilotage.coder.coder import Assignment, code
from pilotage.engine.actions import context
from pilotage.engine.actions.write import write_change
from pilotage.engine.approvals.policies import Policies
from pilotage.engine.session import Log, Models, Tree
from pilotage.records.changes import Change
from pilotage.records.policies import ToolCall


def code_goal(log: Log, tree: Tree, models: Models, policies: Policies) -> None:
    call = ToolCall("coder", {"goal": log.step.intents["goal"]})
    write_change(log, tree, policies, call, lambda: _edits(log, tree, models, policies))


def _edits(log: Log, tree: Tree, models: Models, policies: Policies) -> Change:
    entries = context.memento(log, tree)
    if any(each.fragments and each.entry.step == log.step.number and not each.entry.found for each in entries):
        # The plan has chosen the code for its goal.
        entries = [
            each for each in entries if not each.entry.found or each.entry.pinned or each.entry.step == log.step.number
        ]
    if not any(each.fragments for each in entries):
        entries += context.briefing(log, tree)
    task = "" if log.state.own_plan else log.state.task
    # One Coder who sees all of a goal does better than several who see parts, so it may see more than the Planner.
    budget = min(log.settings.memento_tokens * 3, models.room("coder") * 3 // 4)
    assignment = Assignment(task, log.state.all_notes, log.step.intents["goal"], entries, budget, policies.readable)
    return code(tree.workspace, assignment, models.ask("coder"), tree.secrets.unmask)
