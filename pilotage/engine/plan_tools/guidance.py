"""The tools for what people write for assistants: opening a skill, and adding a rule to their instructions."""

from __future__ import annotations

from pilotage.engine.approvals import gates
from pilotage.engine.approvals.kinds import RuleGate
from pilotage.engine.plan_tools.tool import ToolContext, tool
from pilotage.records.changes import Change
from pilotage.records.errors import ToolError
from pilotage.records.events import EntryAdded, IntentSet
from pilotage.records.fragments import Entry
from pilotage.tools.guidance import folders, rules, skills


@tool(acts=False, judged="by_effects")
def skill(session: ToolContext, name: str, file: str = "") -> str:
    """puts a skill's instructions, or a file of it, in the memento"""
    log, found = session.log, skills.named(session.workspace, name)
    if not (file or found.is_for_models or log.state.own_plan):
        raise ToolError(f"Only the user starts this skill, with /{name}.")
    place = found.folder / (file or "SKILL.md")
    session.policies.admit(session.call, (session.workspace.resolve(str(place)),) if place.workspace else ())
    text = log.mask(found.file(file) if file else found.text())
    log.emit(EntryAdded(Entry(f"skill {name} {file}".strip(), (), log.texts.put(text), log.step.number)))
    return text


@tool(acts=True, judged="by_effects")
def remember(session: ToolContext, rule: str, everywhere: bool = False) -> str:
    """only if asked to keep it for later conversations"""
    if session.tree.secrets.mask_pattern.search(rule):
        raise ToolError("The rule holds a secret, which does not belong in instructions. Name its variable instead.")
    line = rules.as_item(rule)
    outcome = _for_the_user(session, line) if everywhere else _for_the_repository(session, line)
    if session.log.state.own_plan:
        session.log.emit(IntentSet("answer", outcome))
    return outcome


def _for_the_repository(session: ToolContext, line: str) -> str:
    path = rules.repository_file(session.workspace)

    def addition() -> Change:
        return rules.added_to_repository(session.workspace, path, line)

    if session.log.step.pending.applied is None and not addition():
        return f"{path} has this rule already."
    session.write(addition, recompute=True)
    return f"Added to {path}."


def _for_the_user(session: ToolContext, line: str) -> str:
    """That file speaks in every repository, and is outside undo. So no mode or policy can say yes for the person."""
    session.policies.enforce(session.call)
    file = folders.own_instructions()
    if rules.user_has(line):
        return f"{file} has this rule already."
    gates.require(session.log, RuleGate(line, line, f"It goes into {file}. To take it back, edit that file."))
    rules.add_for_user(line)
    return f"Added to {file}."
