"""Runs move on in a thread of their own, so that the prompt stays live."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from queue import SimpleQueue

from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.records.commands import Pause
from pilotage.records.errors import UsageError
from pilotage.records.events import Progress, RunStarted, Stored
from pilotage.ui.answers import Arriving
from pilotage.ui.terminal import Activity

Job = Callable[[Engine], State]
_PATIENCE_SECONDS = 3.0


class Worker:
    """It prints nothing: the prompt reads the events from the store.

    `job` is the one at work, until the prompt has taken its result. `run` is that job's, once it has an id.
    """

    def __init__(self) -> None:
        self.job: Future[State] | None = None
        self.run = ""
        self.pausing = self._pause_sent = False
        self.activity, self.arriving = Activity(), Arriving()
        self._engine = Engine(self._hear)
        self._jobs: SimpleQueue[tuple[Job, Future[State]] | None] = SimpleQueue()
        # A daemon, unlike an executor's thread, lets the person leave while a model keeps silent.
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def submit(self, job: Job, run: str) -> None:
        """`run` is empty for a job that begins one."""
        self.run, self.activity, self.arriving = run, Activity(), Arriving()
        self.job, self.pausing, self._pause_sent = Future[State](), False, False
        self._jobs.put((job, self.job))

    def pause(self) -> None:
        """The wish waits for `deliver_pause`, as the run may not have begun yet."""
        self.pausing = self.job is not None

    def deliver_pause(self, engine: Engine) -> None:
        """`engine` is the calling thread's."""
        if self.pausing and self.run and not self._pause_sent:
            with suppress(UsageError):  # it does not hold the tree yet, or no longer
                engine.submit(Pause(self.run))
                self._pause_sent = True

    def close(self, engine: Engine) -> None:
        """A run that does not pause in time is left as a crash would leave it, which the engine mends."""
        self.pause()
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self.job and not self.job.done() and time.monotonic() < deadline:
            self.deliver_pause(engine)
            wait([self.job], timeout=0.05)
        if not self.job or self.job.done():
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
