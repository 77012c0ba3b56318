"""Runs move on in a thread of their own, so that the prompt stays live."""

import threading
from concurrent.futures import Future
from contextlib import closing
from queue import SimpleQueue

from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.records.commands import Answer, Resume, Start
from pilotage.records.errors import UsageError
from pilotage.records.events import Progress, Stored
from pilotage.ui.terminal import Activity


class Worker:
    """`run` is the one at work, once it has an id. It prints nothing: the prompt reads the events from the store."""

    def __init__(self) -> None:
        self.run = ""
        self.activity = Activity()
        self.refusals: list[UsageError] = []
        self._engine = Engine(self._hear)
        self._jobs: SimpleQueue[tuple[Start | Resume | Answer, Future[State]] | None] = SimpleQueue()
        # A daemon, unlike an executor's thread, lets the person leave while a model keeps silent.
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def submit(self, command: Start | Resume | Answer) -> Future[State]:
        self.run = "" if isinstance(command, Start) else command.run
        self.activity = Activity()
        self._jobs.put((command, job := Future[State]()))
        return job

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _serve(self) -> None:
        with closing(self._engine):
            while queued := self._jobs.get():
                command, job = queued
                try:
                    job.set_result(self._engine.converse(command, refused=self.refusals.append))
                except BaseException as error:
                    job.set_exception(error)

    def _hear(self, news: Stored | Progress) -> None:
        if isinstance(news, Stored):
            self.run = news.run
        self.activity.hear(news)
