"""Several runs in a list, as JSON data: those of a repository, those that call the person, and a conversation's."""

from collections.abc import Mapping
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from pilotage import config
from pilotage.engine.approvals.kinds import offer
from pilotage.engine.core.state import State
from pilotage.engine.queries import Queries
from pilotage.engine.workflows import flow_files
from pilotage.records.errors import UsageError
from pilotage.records.options import DEFAULT_MODE, MODES
from pilotage.records.spend import Spend
from pilotage.ui import jsonl
from pilotage.web.workers import Workers

Data = dict[str, Any]
CHART_DAYS = 14
TITLE_CHARS = 300


def overview(queries: Queries, workers: Workers, root: Path, limit: int) -> Data:
    states, spent = list(map(queries.state, queries.runs(root))), queries.spend_by_day(root)
    days = [date.today() - timedelta(ago) for ago in reversed(range(CHART_DAYS))]
    conversations: dict[str, list[State]] = {}
    for state in states:
        conversations.setdefault(state.conversation, []).append(state)
    waiting = [runs for runs in conversations.values() if _waiting(runs)]
    others = [runs for runs in conversations.values() if not _waiting(runs)]
    return {
        "root": str(root),
        "total": len(states),
        "runs": [summary(state, workers) for state in states[:limit]],
        "rows": [_row(runs, workers) for runs in (*waiting, *others[:limit])],
        "has_more": len(others) > limit,
        "run_at_work": queries.run_at_work(root),
        **settings(root, {}),
        "days": [{"day": day.isoformat(), **jsonl.spend(spent.get(day, Spend()))} for day in days],
        "flows": {name: flow_files.parse(name, text).labels for name, text in flow_files.shipped().items()},
    }


def _waiting(runs: list[State]) -> State | None:
    return next((state for state in runs if state.status == "waiting"), None)


def _row(runs: list[State], workers: Workers) -> Data:
    """A conversation, whose `runs` are newest first. It leads to the one that waits, or else to the latest."""
    shown = _waiting(runs) or runs[0]
    return summary(shown, workers) | {
        "title": _title(runs[-1]),
        "latest": _title(shown) if shown is not runs[-1] else "",
        "messages": len(runs),
        "steps": sum(state.step.number for state in runs),
        **jsonl.spend(sum((state.spend for state in runs), Spend())),
    }


def calls(queries: Queries, root: Path) -> list[Data]:
    """The runs that need the person. An `id` stands for one occasion."""
    return [
        {
            "id": f"{state.run} {state.gate.gate if state.gate else state.step.number} {state.status}",
            "run": state.run,
            "title": _title(state),
            "why": offer(state.gate).title if state.gate else "A run has stopped",
            "waits": state.status == "waiting",
        }
        for state in map(queries.state, queries.runs(root))
        if state.status == "waiting" or state.standing(False) == "stopped"
    ]


def messages(queries: Queries, workers: Workers, run: str) -> list[Data]:
    """The runs of that run's conversation, oldest first."""
    return [summary(state, workers) | {"files": state.files} for state in queries.conversation(run)]


def conversation(queries: Queries, run: str) -> Data:
    """Where a run stands in its conversation, and what can be done with the whole."""
    states = queries.conversation(run)
    runs, root = [state.run for state in states], Path(states[-1].start.root)
    options, to_undo = queries.conversation_options(run), queries.next_to_undo(run)
    is_uncommitted = any(len(each.changes) > each.committed and (each.files or each.committed) for each in states)
    return {
        "id": states[0].conversation,
        "number": runs.index(run) + 1,
        "length": len(runs),
        "latest": runs[-1],
        "version": sum(state.head for state in states if state.run != run),
        "to_undo": to_undo and {"run": to_undo, "number": runs.index(to_undo) + 1},
        "has_changes": any(state.changes for state in states),
        "can_commit": is_uncommitted and (root / ".git").exists(),
        "proposed_plan": queries.proposed_plan(run),
        "mode": settings(root, options)["mode"],
        "options": sorted(options.keys() - {"mode"}),
        **jsonl.spend(queries.conversation_spend(run)),
    }


def summary(state: State, workers: Workers, was_busy: bool = False) -> Data:
    at_work = state.status == "open" and (was_busy or workers.is_busy(state.run))
    return {
        "run": state.run,
        "kind": state.kind,
        "title": _title(state),
        "status": state.status,
        "standing": state.standing(at_work),
        "at_work": at_work,
        "started": state.started_at,
        "steps": state.step.number,
        "iterations": state.iterations,
        **jsonl.spend(state.spend),
    }


def _title(state: State) -> str:
    title = state.title.strip().partition("\n\n")[0]
    if scope := state.start.review:
        what = "what is staged" if scope.staged else "the working tree"
        since, task = f" since {scope.base}" if scope.base else "", f": {state.task}" if state.task else ""
        title = f"Review of {what}{since}{task}"
    elif state.start.split:
        title = "Split the change into commits" + (f": {state.task}" if state.task else "")
    return title[:TITLE_CHARS]


def settings(root: Path, options: Mapping[str, Any], default_mode: str = DEFAULT_MODE) -> Data:
    """Those that the page shows. A broken settings file must not hide the run."""
    try:
        found = config.load(root, options).settings
    except UsageError:
        found = config.Settings().model_copy(update=options)
    is_named = found.checks is not None or found.slow_checks is not None
    named = [*(found.checks or ()), *(found.slow_checks or ())] if is_named else None
    mode = found.mode if "mode" in found.model_fields_set else default_mode
    return {"mode": mode, "modes": list(MODES), "budget": found.budget, "named_checks": named}
