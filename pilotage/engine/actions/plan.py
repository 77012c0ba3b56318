"""Getting a step's plan, and running it. A plan that was paused is replayed against its recorded results."""

import inspect
import re
from dataclasses import replace
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from pilotage.engine.approvals import gates
from pilotage.engine.core import history
from pilotage.engine.approvals import policies
from pilotage.engine.plan_tools import values
from pilotage.engine.actions.trials import has_overlay
from pilotage.engine.run import Run
from pilotage.engine.plan_tools.toolbox import ACTING, Toolbox, added_tools
from pilotage.llm.tokens import clip
from pilotage.memento.entries import Current
from pilotage.planner import plans, prompt, reference
from pilotage.planner.briefing import brief
from pilotage.planner.plans import PlanError
from pilotage.planner.sandbox import Call, Sandbox, at_line
from pilotage.records import codec
from pilotage.records.errors import ToolError
from pilotage.records.events import Briefed, EntryAdded, PlanEnded, PlanPrinted, PlanProposed, ToolCalled, Warned
from pilotage.records.fragments import Entry
from pilotage.records.prompts import Prompt
from pilotage.tools.changes import diffs
from pilotage.tools.tree import snapshots
from pilotage.tools.secrets import MaskCharacters


def propose(run: Run) -> None:
    if run.step.number == 1:
        run.emit(*map(Warned, policies.misspelt(run.settings.policies, Toolbox(run).tools())))
    if (own := run.state.start.plan) is not None:
        run.emit(PlanProposed(own))
        return
    ask = run.ask("planner")
    if run.state.briefing is None:
        run.progress("looking up the task's names")
        found = brief(run.workspace, run.state.task)
        entries = (replace(each, fragments=tuple(policies.readable(run, each.fragments))) for each in found)
        run.emit(Briefed(tuple(each for each in entries if each.fragments or each.text)))
    tools, situation, steers = reference.reference(Toolbox(run).tools()), _situation(run), len(run.state.steers)
    seen: dict[str, str] = {}

    def build(room: int) -> Prompt:
        nonlocal seen
        built, seen = prompt.build(run.workspace, tools, situation, room)
        return built

    if not run.state.task_steps and not run.state.changes:
        run.early_snapshot.begin(lambda: has_overlay(run) or snapshots.take(run.new_workspace()))
        _begin_server(run)
    try:
        plan = plans.extract(ask(build))
    finally:
        run.early_server.finish()
    masks = MaskCharacters(run.secrets.mask_pattern)
    try:
        plans.vet(plan, _acting(run))
        _sandbox(run).check(masks.pack_plan(plan))
    except PlanError as error:
        raise PlanError(f"{masks.unpack(str(error))}\nThe plan was:\n{clip(plan.rstrip(), 1000)}") from None
    run.emit(PlanProposed(plan, not plans.names(plan) & _acting(run), seen, steers))


def execute(run: Run) -> None:
    step, mode = run.step, run.settings.mode
    assert step.plan
    gated = mode == "manual" or (mode == "critic" and not step.plan.reads_only)
    if gated and not (run.state.own_plan or step.approved or step.calls):
        gates.require(run, "plan", "", step.plan.plan)
    plans.vet(step.plan.plan, _acting(run))
    sandbox, masks = _sandbox(run), MaskCharacters(run.secrets.mask_pattern)
    try:
        sandbox.run(masks.pack_plan(step.plan.plan), _Calls(run, step.plan.plan, masks).perform)
    except PlanError as error:
        _keep_printed(run, masks.unpack(sandbox.printed))
        raise PlanError(masks.unpack(str(error))) from None
    _keep_printed(run, masks.unpack(sandbox.printed))
    if not (sandbox.printed or run.step.intents or run.step.changed or run.state.own_plan):
        _keep_findings(run)
    run.emit(PlanEnded())


class _Calls:
    def __init__(self, run: Run, plan: str, masks: MaskCharacters) -> None:
        self._run, self._plan, self._masks, self._toolbox = run, plan, masks, Toolbox(run)
        self._recorded = iter(run.step.calls)

    def perform(self, call: Call) -> Any:
        run = self._run
        run.heed()
        try:
            args, kwargs = values.from_plan(run.workspace, self._masks, [call.args, call.kwargs])
            digest = values.digest(call.tool, args, kwargs)
            if recorded := next(self._recorded, None):
                # The call may have been made before the secrets in its arguments were found.
                unmasked = codec.with_texts([args, kwargs], run.secrets.unmask_keyed)
                if recorded.digest not in (digest, values.digest(call.tool, *unmasked)):
                    raise ToolError("On resuming, the plan did not make the same calls as before, so it was ended.")
                return values.to_plan(run, self._masks, values.from_log(recorded.result))
            result = self._call(call.tool, args, kwargs)
        except ToolError as error:
            raise PlanError(at_line(self._plan, call.line, str(error))) from None
        outcome = "" if result is None else values.brief(result) + self._toolbox.take_remark()
        run.emit(
            ToolCalled(
                call.tool, call.line, values.signature(call.tool, args, kwargs), digest, values.to_log(result), outcome
            )
        )
        return values.to_plan(run, self._masks, result)

    def _call(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """The type checker lets values of unknown type through, so arguments are checked again here."""
        if not (tool := self._toolbox.tools().get(name)):
            raise ToolError(f"There is no tool {name}.")
        try:
            given = inspect.signature(tool).bind(*args, **kwargs).arguments
        except TypeError as error:
            raise ToolError(f"{name}(): {error}.") from None
        for parameter, kind in get_type_hints(tool).items():
            try:
                if parameter in given:
                    TypeAdapter(kind).validate_python(given[parameter], strict=True)
            except ValidationError:
                raise ToolError(
                    f"{name}(): `{parameter}` must be {reference.type_name(tool.__annotations__[parameter])}."
                ) from None
        return self._toolbox.call(name, given)


def _begin_server(run: Run) -> None:
    """Only for a task that sounds as if it needs one."""
    defined = [each.path for entry in run.state.briefing or () for each in entry.fragments if each.name]

    def start() -> None:
        with servers.session(defined[0]):
            pass

    if defined and re.search(r"renam|signature|param|argument|caller", run.state.task, re.IGNORECASE):
        servers = run.servers
        run.early_server.begin(start)


def _acting(run: Run) -> frozenset[str]:
    return ACTING | {tool.name for tool in added_tools(run) if not tool.reads_only}


def _sandbox(run: Run) -> Sandbox:
    return Sandbox(reference.stubs(Toolbox(run).tools()), run.settings.plan_timeout, run.state.started_at)


def _situation(run: Run) -> prompt.Situation:
    state = run.state
    has_looked = state.memento and any(step.ended and step.ended.result == "gathered" for step in state.task_steps)
    return prompt.Situation(
        task=state.task,
        folder=state.start.folder,
        layout=run.layout.describe(run.workspace, state.changes),
        notes=run.notes(),
        todos="\n".join(f"{number}. {text}" for number, text in state.todos.items()),
        steps=history.lines(state.task_steps),
        diff=diffs.unified(run.workspace, run.change_by_hand(), context=1),
        last_step=history.feedback(state.earlier[-1]) if state.task_steps else "",
        briefing=_leftovers(run) if state.task_changes else [] if has_looked else run.briefing(),
        memento=run.memento(),
        budget=run.settings.memento_tokens,
    )


def _leftovers(run: Run) -> list[Current]:
    return [Current(Entry("left over by refactorings"), tuple(run.leftovers()), (), "", "")]


def _keep_printed(run: Run, printed: str) -> None:
    if printed:
        run.emit(PlanPrinted(printed), EntryAdded(Entry("printed", (), run.texts.put(printed), run.step.number)))


def _keep_findings(run: Run) -> None:
    """A plan that looked and kept nothing would have been paid for in vain."""
    if any(call.tool == "memento" for call in run.step.calls):
        return
    results = [values.from_log(call.result) for call in run.step.calls if isinstance(call.result, list | dict)]
    found = [run.texts.get(each.output) if isinstance(each, values.Result | values.Data) else each for each in results]
    if any(found):
        fragments, text = tuple(values.fragments_in(found)), run.texts.put(values.text_of(found))
        run.emit(EntryAdded(Entry(f"found in step {run.step.number}", fragments, text, run.step.number)))
