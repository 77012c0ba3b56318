"""One repository's share of a batch. Doing it again, after a crash too, goes on with the run that it began."""

import os
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pilotage import places
from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.records.commands import Resume, Retry, Start
from pilotage.records.errors import PilotageError
from pilotage.tools.git.command import find_root
from pilotage.ui import leftovers


@dataclass(frozen=True)
class Job:
    start: Start
    home: Path


@dataclass(frozen=True)
class Outcome:
    """`status` is a run's, or `error`. It was `skipped` if it had been done before."""

    repository: str
    status: str
    exit_code: int
    summary: str
    run: str = ""
    branch: str = ""
    commit: str = ""
    usd: float | None = 0.0
    skipped: bool = False
    leftovers: tuple[dict[str, Any], ...] = ()
    unread: tuple[str, ...] = ()


def work(job: Job) -> Outcome:
    if places.home() != job.home:  # a cluster's worker must share the store, which holds the budget
        os.environ["PILOTAGE_HOME"] = str(job.home)
    with closing(Engine()) as engine:
        try:
            return _advance(engine, job.start)
        except (PilotageError, OSError) as error:
            state = _earlier(engine, job.start) if job.start.folder.is_dir() else None
            return _outcome(job.start, state, str(error))


def _advance(engine: Engine, start: Start) -> Outcome:
    if not (state := _earlier(engine, start)):
        return _outcome(start, engine.submit(start))
    to_finish = start.options.get("finish") and state.open_leftovers and state.can_reopen
    if state.status in ("done", "unverified", "undone") and (state.commit or not state.files) and not to_finish:
        return replace(_outcome(start, state), skipped=True)
    if state.status == "failed" and not to_finish:
        engine.submit(Retry(state.run, 1))
    return _outcome(start, engine.submit(Resume(state.run, start.options)))


def _earlier(engine: Engine, start: Start) -> State | None:
    here = set(engine.runs(find_root(start.folder)))
    return next((engine.state(run) for run in engine.runs_in(start.group) if run in here), None)


def _outcome(start: Start, state: State | None, error: str = "") -> Outcome:
    if not state:
        return Outcome(str(start.folder), "error", 1, error)
    status, code = ("error", 1) if error else (state.status, state.exit_code)
    summary = error or state.summary or (f"A {state.gate.kind} gate is open." if state.gate else "")
    outcome = Outcome(
        str(start.folder), status, code, summary, state.run, state.start.branch, state.commit, state.spend.usd
    )
    return replace(outcome, leftovers=tuple(leftovers.as_data(state)["leftovers"]), unread=state.unread)
