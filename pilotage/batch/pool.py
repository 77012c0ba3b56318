"""Running jobs side by side: in local processes, or on a Dask cluster."""

import hashlib
import importlib
import logging
import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from pilotage import places
from pilotage.batch.job import Job, Outcome, work
from pilotage.engine.engine import Engine
from pilotage.records.commands import Start
from pilotage.records.errors import UsageError

OUT_OF_BUDGET = 4
_CONNECT_SECONDS = 15


def outcomes(
    start: Start, folders: Sequence[Path], budget: float | None, jobs: int, scheduler: str
) -> Iterator[Outcome]:
    """Each repository's, as it ends. The same task or plan is the same batch, whenever it is run."""
    group = f"batch-{hashlib.sha256(ascii(start.plan or start.task).encode()).hexdigest()[:12]}"
    start = replace(start, options={"mode": "auto", "commit": True} | start.options, worktree=True, group=group)
    with closing(Engine()) as engine:
        if budget is not None:
            engine.set_budget(group, budget)
    todo = {str(folder): Job(replace(start, folder=folder), places.home()) for folder in folders}

    def run(some: list[Job]) -> Iterator[Outcome]:
        return _on_cluster(some, scheduler) if scheduler else _here(some, jobs)

    short = []
    for outcome in run(list(todo.values())):
        if outcome.exit_code == OUT_OF_BUDGET:
            short.append(outcome)
        else:
            yield outcome
    # Runs side by side hold each other's worst cases. One at a time, what is really left may do.
    is_spent = False
    for outcome in short:
        [last] = [outcome] if is_spent else run([todo[outcome.repository]])
        is_spent = last.exit_code == OUT_OF_BUDGET
        yield last


def _here(jobs: list[Job], at_once: int) -> Iterator[Outcome]:
    def alone(job: Job) -> Outcome:
        """A process for each, so that one that dies takes no other along."""
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return _result(job, process.submit(work, job))

    threads = ThreadPoolExecutor(at_once)
    try:
        yield from (future.result() for future in as_completed([threads.submit(alone, job) for job in jobs]))
    finally:
        threads.shutdown(cancel_futures=True)


def _on_cluster(jobs: list[Job], address: str) -> Iterator[Outcome]:
    """Dask gives a dead worker's job to another."""
    try:
        distributed: Any = importlib.import_module("distributed")
    except ImportError:
        raise UsageError("--scheduler needs Dask. Install it with: pip install 'pilotage[dask]'") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot reach a Dask scheduler at {address}: {error}. Check the address.") from None
    with client:
        futures = {client.submit(work, job, pure=False): job for job in jobs}
        for future in distributed.as_completed(futures, loop=client.loop):
            yield _result(futures[future], future)


def _result(job: Job, future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except Exception as error:  # whatever befell the process or the worker
        return Outcome(str(job.start.folder), "error", 1, f"{type(error).__name__}: {error}. Run the batch again.")
