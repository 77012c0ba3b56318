"""Keeping what a plan looked up and did not use, which would else have been paid for in vain."""

from pilotage.engine.plan_tools import values
from pilotage.engine.session import Log
from pilotage.planner import plans
from pilotage.records.events import EntryAdded
from pilotage.records.fragments import Entry


def keep(log: Log) -> None:
    """All results, if the plan printed and kept none; otherwise those that it threw away."""
    step = log.step
    assert step.plan
    acted = step.changed or step.held or step.intents
    chose = step.printed or acted or any(call.tool == "memento" for call in step.calls)
    unused = plans.unused_results(step.plan.plan)
    calls = [call for call in step.calls if not chose or (call.line, call.tool) in unused]
    # The Planner reads the output of commands among its earlier steps.
    results = (values.from_log(call) for call in calls if call.result_type in ("plain", "fragment", "fragments"))
    found = [each for each in results if each and not isinstance(each, int)]
    if found:
        fragments, text = tuple(values.fragments_in(found)), log.texts.put(values.text_of(found))
        log.emit(EntryAdded(Entry(f"found in step {step.number}", fragments, text, step.number)))
