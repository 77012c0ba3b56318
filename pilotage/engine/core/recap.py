"""What the Planner is told of earlier steps: a line for each recent one, and more on the last."""

from collections.abc import Callable

from pilotage.engine.core.state import State, Step

_LINE_CHARS = 400
_MOST_STEPS = 20
_MOST_COMMANDS = 5


def lines(steps: tuple[Step, ...]) -> str:
    return "\n".join(_line(step, brief=step is not steps[-1]) for step in steps[-_MOST_STEPS:])


def feedback(step: Step) -> str:
    """Why a step did not end the run, with its plan if that is what went wrong."""
    if not step.ended or not step.ended.reason:
        return ""
    if step.plan and not step.plan_ended:
        return f"```python\n{step.plan.plan.rstrip()}\n```\n{step.ended.reason}"
    return step.ended.reason


def commands(steps: tuple[Step, ...], text: Callable[[str], str]) -> str:
    """The latest commands that plans ran, each with its exit code and the end of its output."""
    calls = [call for step in steps for call in step.calls if call.tool == "shell"][-_MOST_COMMANDS:]
    return "\n".join(
        f"{call.call} -> {call.brief}\n{text(call.result['output'])[-_LINE_CHARS:]}".strip() for call in calls
    )


def refactorings(state: State) -> str:
    """The call and the report of each refactoring that stands."""
    calls = [call for step in state.steps for call in step.calls if call.result_type == "report"]
    summaries = {report.summary for report in state.reports}
    told = "\n".join(
        (f"{call.call}\n" if call.tool == "change_signature" else "") + call.result["summary"]
        for call in calls
        if call.result["summary"] in summaries
    )
    why = state.leftovers.left
    left = [f"{site.place} ({why[site.number]})" for site in state.sites if site.number in why]
    return f"{told}\nLeft as they are: {_short(', '.join(left))}" if left else told


def _line(step: Step, brief: bool) -> str:
    calls = [call.call + (f" -> {call.brief}" if call.brief else "") for call in step.calls if call.told != "nobody"]
    parts = [_short("; ".join(calls))] if calls else []
    parts += _leftovers(step)
    if step.changed:
        parts.append(_short(f"changed {', '.join(sorted(step.changed))}"))
    if step.ended:
        parts.append(step.ended.result + (f": {_short(step.ended.reason)}" if brief and step.ended.reason else ""))
    return f"{step.number}. {' | '.join(parts)}"


def _leftovers(step: Step) -> list[str]:
    taken = [
        site.place for batch, answer in step.batches if batch.by == "person" and answer.change for site in batch.sites
    ]
    given = {site.number: site.place for batch, _ in step.batches if batch.by == "coder" for site in batch.sites}
    left = [f"{given[each.number]} ({each.why})" for _, answer in step.batches for each in answer.left]
    parts = [f"the user took the suggestions at {', '.join(taken)}"] if taken else []
    if given:
        parts.append(f"the Coder went through {len(given)} leftovers, and left: {', '.join(left) or 'none'}")
    return [_short(part) for part in parts]


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LINE_CHARS else f"{text[:_LINE_CHARS]}..."
