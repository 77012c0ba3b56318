"""Earlier steps in a few lines, for the roles that judge."""

from collections.abc import Callable

from pilotage.engine.core.state import State, Step

_LINE_CHARS = 400
_MOST_STEPS = 20
_MOST_COMMANDS = 5


def lines(steps: tuple[Step, ...]) -> str:
    return "\n".join(line(step) for step in steps[-_MOST_STEPS:])


def commands(steps: tuple[Step, ...], text: Callable[[str], str]) -> str:
    """The latest commands that plans ran, each with its exit code and the end of its output."""
    calls = [call for step in steps for call in step.calls if call.tool in ("shell", "start_process")][-_MOST_COMMANDS:]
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
    return f"{told}\nLeft as they are: {short(', '.join(left))}" if left else told


def line(step: Step) -> str:
    calls = [call.call + (f" -> {call.brief}" if call.brief else "") for call in step.calls if call.told != "nobody"]
    parts = [short("; ".join(calls))] if calls else []
    parts += leftovers(step)
    if step.changed:
        parts.append(short(f"changed {', '.join(sorted(step.changed))}"))
    if step.ended:
        parts.append(step.ended.result + (f": {short(step.ended.reason)}" if step.ended.reason else ""))
    return f"{step.number}. {' | '.join(parts)}"


def leftovers(step: Step) -> list[str]:
    taken = [
        site.place for batch, answer in step.batches if batch.by == "person" and answer.change for site in batch.sites
    ]
    given = {site.number: site.place for batch, _ in step.batches if batch.by == "coder" for site in batch.sites}
    left = [f"{given[each.number]} ({each.why})" for _, answer in step.batches for each in answer.left]
    parts = [f"the user took the suggestions at {', '.join(taken)}"] if taken else []
    if given:
        parts.append(f"the Coder went through {len(given)} leftovers, and left: {', '.join(left) or 'none'}")
    return [short(part) for part in parts]


def short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LINE_CHARS else f"{text[:_LINE_CHARS]}..."
