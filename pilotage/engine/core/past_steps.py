"""A run's earlier steps, as the Planner is to remember them."""

import json
from collections.abc import Callable, Sequence

from pilotage.engine.core import recap
from pilotage.engine.core.state import Step
from pilotage.planner.history import Output, Past
from pilotage.records.events import ToolCalled

_MOST_CALLS = 30


def past(step: Step, text: Callable[[str], str], kept: Sequence[str] = ()) -> Past:
    """`text` gives a stored text by its id. Output that is among the texts `kept` in the memento is not repeated."""
    with_output = [call for call in step.calls if call.result_type in ("command", "data")]
    # The plan shows the other calls, and the memento what they found.
    told = [call for call in step.calls if call.brief and call.told != "nobody" and call not in with_output]
    calls = [_line(call) for call in told[:_MOST_CALLS] if call.result_type != "fragment"]
    if len(told) > _MOST_CALLS:
        calls.append(f"and {len(told) - _MOST_CALLS} more calls")
    outputs = []
    for call in with_output:
        output = text(call.result["output"]).rstrip()
        if call.result_type == "data" and output.startswith('"'):  # a text reads better without JSON's escapes
            output = json.loads(output).rstrip()
        is_shown = any(output in each for each in (step.printed, *kept))
        outputs.append(Output(_line(call), "" if is_shown else output, read=bool(step.printed)))
    if step.printed:
        outputs.append(Output("Printed:", step.printed.rstrip()))
    plan = step.plan.plan if step.plan else ""
    return Past(step.number, plan, tuple(calls), tuple(outputs), _outcome(step), bool(step.changed), recap.line(step))


def _line(call: ToolCalled) -> str:
    return f"Line {call.line}, {call.call} -> {call.brief}"


def _outcome(step: Step) -> str:
    parts = recap.leftovers(step)
    if step.changed:
        files = recap.short(", ".join(sorted(step.changed)))
        parts.append(f"Changed: {files}" if step.plan_ended else f"Already written, and still in place: {files}")
    if step.ended and step.ended.result != "gathered":
        parts.append(f"{step.ended.result.replace('_', ' ').capitalize()}: {step.ended.reason}".removesuffix(": "))
    return "\n".join(parts)
