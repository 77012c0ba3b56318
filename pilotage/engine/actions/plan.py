"""Getting a step's plan from the Planner, and running it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

from pilotage.engine.actions import context, outside_edits, surroundings
from pilotage.engine.actions.check_runner import has_overlay
from pilotage.engine.approvals import gates
from pilotage.engine.approvals.kinds import PlanGate
from pilotage.engine.approvals.policies import Policies, misspelt
from pilotage.engine.core.past_steps import past
from pilotage.engine.core.state import State
from pilotage.engine.session import Log, Models, Tree
from pilotage.llm.tokens import clip
from pilotage.memento.entries import Current
from pilotage.planner import plans, prompt, prose_plans, reference
from pilotage.planner.briefing import brief, names_a_file
from pilotage.planner.plans import PlanError
from pilotage.planner.sandbox import Call, Sandbox, at_line
from pilotage.records.errors import ToolError
from pilotage.records.events import Briefed, EntryAdded, PlanEnded, PlanPrinted, PlanProposed, Warned
from pilotage.records.fragments import Entry
from pilotage.records.prompts import Prompt
from pilotage.tools.changes import diffs
from pilotage.tools.secrets import MaskCharacters
from pilotage.tools.symbols.suffixes import PYTHON_CODE, SCRIPT
from pilotage.tools.tree import snapshots

_PRINTED = "printed"


class Toolbox(Protocol):
    """The tools that a plan can call. They use the other actions, and so are handed in."""

    functions: dict[str, Callable[..., Any]]
    acting: frozenset[str]

    def perform(self, masks: MaskCharacters, call: Call) -> Any: ...

    def reference(self) -> str: ...

    def keep_findings(self) -> None: ...


def propose(log: Log, tree: Tree, models: Models, policies: Policies, toolbox: Toolbox) -> None:
    if log.step.number == 1:
        log.emit(*map(Warned, misspelt(log.settings.policies, toolbox.functions)))
    if (own := log.state.start.plan) is not None:
        log.emit(PlanProposed(own))
        return
    ask = models.ask("planner")
    if log.state.briefing is None:
        log.progress("looking up the task's names")
        found = brief(tree.workspace, log.state.task, follows_up=bool(log.state.start.conversation))
        entries = (replace(each, fragments=tuple(policies.readable(each.fragments))) for each in found)
        log.emit(Briefed(tuple(each for each in entries if each.fragments or each.text)))
    tools = toolbox.reference()
    situation, steers = _situation(log, tree, models), len(log.state.steers)
    seen: dict[str, str] = {}

    def build(room: int) -> Prompt:
        nonlocal seen
        built, seen = prompt.build(tree.workspace, tools, situation, room)
        return built

    if not log.state.task_steps and not log.state.changes:
        tree.early_snapshot.begin(lambda: has_overlay(log, tree) or snapshots.take(tree.new_workspace()))
        _begin_server(log, tree)
    try:
        plan = plans.extract(ask(build))
    finally:
        tree.early_server.finish()
    masks = MaskCharacters(tree.secrets.mask_pattern)
    try:
        plans.vet(plan, toolbox.acting)
        _sandbox(log, toolbox).check(masks.pack_plan(plan))
    except PlanError as error:
        raise PlanError(f"{masks.unpack(str(error))}\nThe plan was:\n{clip(plan.rstrip(), 1000)}") from None
    log.emit(PlanProposed(plan, not plans.names(plan) & toolbox.acting, seen, steers))


def execute(log: Log, tree: Tree, toolbox: Toolbox) -> None:
    step, mode = log.step, log.settings.mode
    assert step.plan
    gated = mode == "manual" or (mode == "critic" and not step.plan.reads_only)
    if gated and not (log.state.own_plan or step.approved or step.calls):
        gates.require(log, PlanGate("", step.plan.plan))
    plans.vet(source := step.plan.plan, toolbox.acting)
    sandbox, masks = _sandbox(log, toolbox), MaskCharacters(tree.secrets.mask_pattern)

    def perform(call: Call) -> Any:
        try:
            return toolbox.perform(masks, call)
        except ToolError as error:
            raise PlanError(at_line(source, call.line, str(error))) from None

    try:
        sandbox.run(masks.pack_plan(source), perform)
    except PlanError as error:
        _keep_printed(log, masks.unpack(sandbox.printed))
        if log.state.has_planner:
            toolbox.keep_findings()
        raise PlanError(masks.unpack(str(error))) from None
    _keep_printed(log, masks.unpack(sandbox.printed))
    if log.state.has_planner and "answer" not in log.step.intents:
        toolbox.keep_findings()
    log.emit(PlanEnded())


def _begin_server(log: Log, tree: Tree) -> None:
    """For a task that names a symbol. The servers of other languages would index the whole project, perhaps in vain."""
    defined = [each.path for entry in log.state.briefing or () for each in entry.fragments if each.name]

    def start() -> None:
        with servers.session(defined[0]):
            pass

    if defined and defined[0].endswith(PYTHON_CODE + SCRIPT):
        servers = tree.servers
        tree.early_server.begin(start)


def _sandbox(log: Log, toolbox: Toolbox) -> Sandbox:
    return Sandbox(reference.stubs(toolbox.functions), log.settings.plan_timeout, log.state.started_at)


def _situation(log: Log, tree: Tree, models: Models) -> prompt.Situation:
    state, cached_share = log.state, models.cached_share("planner")
    memento = [each for each in context.memento(log, tree) if _is_worth_showing(state, each.entry)]
    has_looked = memento and any(step.ended and step.ended.result == "gathered" for step in state.task_steps)
    if state.task_changes:
        briefing = _leftovers(log, tree)
    else:  # to take it out of a cached prefix would cost more than to leave it
        briefing = [] if has_looked and cached_share == 1 else context.briefing(log, tree)
    layout = tree.layout.describe(tree.workspace, state.changes, with_sources=not names_a_file(state.briefing or ()))
    return prompt.Situation(
        task=state.task,
        manner=_manner(state),
        folder=state.start.folder,
        layout=f"{layout}\n{surroundings.standing(log, tree)}",
        processes=surroundings.processes(tree),
        notes=outside_edits.notes_with_edits(log, tree),
        todos="\n".join(f"{number}. {text}" for number, text in state.todos.items()),
        steps=[past(step, log.texts.get, [each.text for each in memento]) for step in state.task_steps],
        diff=diffs.unified(tree.workspace, context.change_by_hand(log, tree), context=1),
        briefing=briefing,
        memento=memento,
        budget=log.settings.memento_tokens,
        cached_share=cached_share,
    )


def _is_worth_showing(state: State, entry: Entry) -> bool:
    """The Planner reads what it printed among its steps. And once a change has been checked, what was found on the
    way to it would be paid for anew, though the diff and the failures mostly say enough.
    """
    checked = max((step.number for step in state.task_steps if step.changed and step.evidence), default=-1)
    return entry.pinned or not (entry.tag == _PRINTED or (entry.found and entry.step <= checked))


def _manner(state: State) -> str:
    if state.start.explores:
        return prose_plans.INSTRUCTION
    return prose_plans.STEPWISE if state.start.stepwise and state.todos else ""


def _leftovers(log: Log, tree: Tree) -> list[Current]:
    return [Current(Entry("left over by refactorings"), tuple(context.leftovers(log, tree)), (), "", "")]


def _keep_printed(log: Log, printed: str) -> None:
    if printed:
        log.emit(PlanPrinted(printed), EntryAdded(Entry(_PRINTED, (), log.texts.put(printed), log.step.number)))
