"""Carrying out a plan's calls. A plan that was paused is replayed against its recorded results."""

import inspect
from collections.abc import Callable
from types import MethodType
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from pilotage.engine.actions import holding
from pilotage.engine.actions.shell import call_added
from pilotage.engine.actions.write import ONLY_PLANNING, write_held
from pilotage.engine.core.state import Step
from pilotage.engine.plan_tools import findings, offering, processes, values
from pilotage.engine.plan_tools.registry import TOOLS
from pilotage.engine.plan_tools.tool import ToolContext
from pilotage.engine.run import Run
from pilotage.planner import plans, reference
from pilotage.planner.sandbox import Call, Sandbox
from pilotage.records import codec
from pilotage.records.errors import ToolError, TypedTextError
from pilotage.records.events import ToolCalled
from pilotage.records.policies import ToolCall
from pilotage.tools.secrets import MaskCharacters


class Toolbox:
    """The built-in tools, and those that a program or an MCP server added. None can take a built-in one's name."""

    def __init__(self, run: Run) -> None:
        self._run, settings = run, run.log.settings
        offered = run.extensions.mcp.tools(settings.mcp, run.tree.root, settings.server_timeout)
        self._added = {tool.name: tool for tool in (*run.extensions.tools, *offered) if tool.name not in TOOLS}
        self._recorded = iter(run.log.step.calls)
        # As methods, the built-in ones do not show their first parameter.
        self.functions: dict[str, Callable[..., Any]] = {
            name: MethodType(tool.function, self) for name, tool in TOOLS.items()
        }
        self.functions |= {name: tool.function for name, tool in self._added.items()}
        self.acting = frozenset(name for name, tool in TOOLS.items() if tool.acts).union(
            name for name, tool in self._added.items() if not tool.reads_only
        )

    def reference(self) -> str:
        """The tools as the Planner reads of them."""
        return offering.tool_reference(self._run, self.functions)

    def perform(self, masks: MaskCharacters, call: Call) -> Any:
        """The result as the plan gets it."""
        log, tree = self._run.log, self._run.tree
        log.raise_if_paused()
        args, kwargs = values.from_plan(tree.workspace, masks, [call.args, call.kwargs])
        digest = codec.digest(call.tool, args, kwargs)
        if recorded := next(self._recorded, None):
            # The call may have been made before the secrets in its arguments were found.
            unmasked = codec.with_texts([args, kwargs], tree.secrets.unmask_keyed)
            if recorded.digest not in (digest, codec.digest(call.tool, *unmasked)):
                raise ToolError("On resuming, the plan did not make the same calls as before, so it was ended.")
            if recorded.tool == "start_process":
                processes.revive(log, tree, recorded)
            return values.to_plan(log, tree, masks, values.from_log(recorded))
        given = self._checked(call.tool, args, kwargs)
        if log.state.start.explores and call.tool in self.acting:
            raise ToolError(ONLY_PLANNING)
        if holding.must_write_before(log, call.tool):
            write_held(log, tree, self._run.policies)
        with holding.as_if_written(log, tree):
            result, remark = self._call(call.tool, given)
        if (edited := _edited_command(log.step)) is not None:
            args, kwargs, remark = [edited], {}, f"{remark} (the user's command, in place of the plan's)"
        written = values.signature(call.tool, args, kwargs)
        brief = "" if result is None else values.brief(result) + remark
        if isinstance(result, values.Data) and remark:
            brief = remark.strip()
        told = TOOLS[call.tool].told if call.tool in TOOLS else "everyone"
        log.emit(
            ToolCalled(call.tool, call.line, written, digest, values.plain(result), brief, values.type_of(result), told)
        )
        return values.to_plan(log, tree, masks, result)

    def keep_findings(self) -> None:
        findings.keep(self._run.log)

    def check_typed(self, plan: str) -> None:
        """Refuse a plan of the person's own that could not run."""
        log, masks = self._run.log, MaskCharacters(self._run.tree.secrets.mask_pattern)
        if not plan.strip():
            raise TypedTextError("A plan must not be empty.")
        try:
            plans.vet(plan, self.acting)
            sandbox = Sandbox(reference.stubs(self.functions), log.settings.plan_timeout, log.state.started_at)
            sandbox.check(masks.pack_plan(plan))
        except plans.PlanError as error:
            raise TypedTextError(masks.unpack(str(error))) from None

    def _call(self, name: str, given: dict[str, Any]) -> tuple[Any, str]:
        """The result, and what is to be said beside it."""
        run, call = self._run, ToolCall(name, values.plain(given))
        if name in self._added:
            return values.Data(call_added(run.log, run.tree, run.policies, self._added[name], call)), ""
        tool, session = TOOLS[name], ToolContext(run.log, run.tree, run.models, run.policies, run.conversation, call)
        if tool.judged != "by_effects":
            run.policies.admit(call, values.paths_in(run.tree.workspace, name, given))
        result = tool.function(session, **given)
        if tool.judged == "by_findings" and len(shown := run.policies.readable(result)) < len(result):
            return shown, " (a policy holds back some files)"
        return result, f" ({remark})" if (remark := "; ".join(filter(None, session.remarks))) else ""

    def _checked(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        """The arguments by name. The type checker lets values of unknown type through, so they are checked again."""
        if not (tool := self.functions.get(name)):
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
        return given


def _edited_command(step: Step) -> str | None:
    return next((answer.text for gate, answer in step.pending.answers if gate.kind == "command"), None)
