"""Keeping what a plan looked up and did not use, which would else have been paid for in vain."""

from pilotage.engine.plan_tools import values
from pilotage.engine.session import Log
from pilotage.planner import plans
from pilotage.records.events import EntryAdded
from pilotage.records.fragments import Entry


def keep(log: Log) -> None:
    """The results that the plan threw away; or all, if it threw away, printed and kept none."""
    step = log.step
    assert step.plan
    acted = step.changed or step.held or step.intents
    chose = step.printed or acted or any(call.tool == "memento" for call in step.calls)
    unused = plans.unused_results(step.plan.plan)
    # The Planner reads the output of commands among its earlier steps.
    lookups = [call for call in step.calls if call.result_type in ("plain", "fragment", "fragments")]
    lookups = [call for call in lookups if call.result and not isinstance(call.result, int)]
    thrown = [call for call in lookups if (call.line, call.tool) in unused]
    calls = thrown if thrown or chose else lookups
    # Where room is short, what was asked for by name outlasts the hits of searches.
    hits = [call for call in calls if call.tool in ("search", "find_references", "find_pattern")]
    named = [call for call in calls if call not in hits]
    for tag, chosen, priority in (("found", named, 0), ("hits", hits, -1)):
        if found := [values.from_log(call) for call in chosen]:
            fragments, text = tuple(values.fragments_in(found)), log.texts.put(values.text_of(found))
            entry = Entry(f"{tag} in step {step.number}", fragments, text, step.number, priority=priority, found=True)
            log.emit(EntryAdded(entry))
