"""Runs move on in a thread of their own, so that the prompt stays live."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from queue import SimpleQueue

from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.records.events import Progress, RunStarted, Stored
from pilotage.ui.answers import Arriving
from pilotage.ui.terminal import Activity

Job = Callable[[Engine], State]


class Worker:
    """`run` is the one at work, once it has an id. It prints nothing: the prompt reads the events from the store."""

    def __init__(self) -> None:
        self.run = ""
        self.activity, self.arriving = Activity(), Arriving()
        self._engine = Engine(self._hear)
        self._jobs: SimpleQueue[tuple[Job, Future[State]] | None] = SimpleQueue()
        # A daemon, unlike an executor's thread, lets the person leave while a model keeps silent.
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def submit(self, job: Job, run: str) -> Future[State]:
        """`run` is empty for a job that begins one."""
        self.run, self.activity, self.arriving = run, Activity(), Arriving()
        self._jobs.put((job, result := Future[State]()))
        return result

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _serve(self) -> None:
        with closing(self._engine):
            while queued := self._jobs.get():
                job, result = queued
                try:
                    result.set_result(job(self._engine))
                except BaseException as error:
                    result.set_exception(error)

    def _hear(self, news: Stored | Progress) -> None:
        if isinstance(news, Stored) and isinstance(news.event, RunStarted):
            self.run = news.run
        self.activity.hear(news)
        self.arriving.hear(news)
