"""Carrying out commands. Start and Resume last until the run rests, so each gets a thread and an engine of its own."""

import threading
import time
from concurrent.futures import Future
from contextlib import closing, suppress
from pathlib import Path

from pilotage.engine.engine import Engine
from pilotage.engine.queries import Queries
from pilotage.records.commands import Answer, Commit, Pause, Resume, Retry, Share, Start, Undo
from pilotage.records.errors import PilotageError, UsageError
from pilotage.records.events import GateAnswered, ModelAsked, Progress, StepEnded, Stored
from pilotage.web.orders import Order

_POLL_SECONDS = 0.05
_LETTING_GO_SECONDS = 10


class StaleError(PilotageError):
    """The run has moved on since the sender looked."""


class Workers:
    """`activity` is what each run is doing right now.

    `planner_reply` is as much of its Planner's reply as has arrived, until the step ends.
    """

    def __init__(self, reader: Queries) -> None:
        self.activity: dict[str, str] = {}
        self._troubles: dict[str, tuple[int, Exception]] = {}
        self.planner_reply: dict[str, str] = {}
        self._reader = reader
        self._threads: dict[threading.Thread, str] = {}
        self._about_to_resume: dict[int, str] = {}
        self._closing = False

    def carry_out(self, order: Order) -> str:
        """Gives the run's id, as soon as the command is recorded."""
        command = order.command
        if isinstance(command, Start | Share) and (last := self._reader.run_at_work(command.folder) or command.after):
            self._await_rest(last)
        if isinstance(command, Share):
            with closing(Engine()) as engine:
                return engine.submit(command).run
        if isinstance(command, Start | Resume):
            return self._launch(command).result()
        if order.seen is not None and order.seen != self._reader.state(command.run).head:
            raise StaleError("The run has moved on since you looked, so nothing was done. Look again.")
        if isinstance(command, Undo | Retry | Commit):
            self._await_rest(command.run)
        # It counts as busy from here on, or the page would call it paused for a moment.
        self._about_to_resume[threading.get_ident()] = command.run if order.resume else ""
        try:
            with closing(Engine()) as engine:
                engine.submit(command)
            if order.resume:
                self._launch(Resume(command.run), follows=True)
        except UsageError:
            if isinstance(command, Answer):
                self._require_open(command)
            raise
        finally:
            del self._about_to_resume[threading.get_ident()]
        return command.run

    def commit_message(self, run: str) -> str:
        self._await_rest(run)
        with closing(Engine()) as engine:
            return engine.commit_message(run)

    def is_busy(self, run: str) -> bool:
        is_ours = run in self._about_to_resume.copy().values() or run in self._threads.copy().values()
        return is_ours or self._reader.is_at_work(run)

    def trouble(self, run: str) -> Exception | None:
        """Why a run could not go on, unless something has happened in it since."""
        head, error = self._troubles.get(run, (0, None))
        return error if error and head == self._reader.state(run).head else None

    def close(self) -> None:
        """Pause the runs that this process is at work on. One that takes too long is left as after a crash."""
        self._closing, deadline = True, time.monotonic() + _LETTING_GO_SECONDS
        for run in self.activity.copy():
            with suppress(PilotageError):
                self._reader.submit(Pause(run))
        for thread in self._threads.copy():
            thread.join(max(deadline - time.monotonic(), 0))

    def _require_open(self, answer: Answer) -> None:
        gate = self._reader.state(answer.run).gate
        if gate and gate.gate == answer.gate:
            return
        events = (stored.event for stored in self._reader.events(answer.run))
        first = next((each for each in events if isinstance(each, GateAnswered) and each.gate == answer.gate), None)
        fate = "is not open"
        if first:
            who = "by the auto-critic" if first.by == "critic" else "elsewhere"
            fate = f"was already {'approved' if first.approved else 'rejected'} {who}"
        raise StaleError(f"Gate {answer.gate[:40]} {fate}, so your answer was not recorded. Look at the run again.")

    def _await_rest(self, run: str) -> None:
        """A run shows its gate or its end a moment before it gives up the tree."""
        deadline = time.monotonic() + _LETTING_GO_SECONDS
        while self.is_busy(run) and self._reader.state(run).status != "open" and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)

    def _launch(self, command: Start | Resume, follows: bool = False) -> Future[str]:
        begun: Future[str] = Future()
        thread = threading.Thread(target=self._work, args=(command, begun, follows), daemon=True)
        self._threads[thread] = command.run if isinstance(command, Resume) else ""
        thread.start()
        return begun

    def _work(self, command: Start | Resume, begun: Future[str], follows: bool) -> None:
        me, telling = threading.current_thread(), threading.Lock()

        def tell() -> None:
            with telling:
                if not begun.done():
                    begun.set_result(self._threads[me])

        def hear(news: Stored | Progress) -> None:
            run = self._threads[me] = self._threads[me] or (news.run if isinstance(news, Stored) else "")
            self.activity[run] = news.activity if isinstance(news, Progress) else ""
            self._follow_reply(run, news)
            tell()

        try:
            if isinstance(command, Start) or self._is_due(command.run, follows):
                with closing(Engine(hear)) as engine:
                    engine.submit(command)
        except Exception as error:
            is_expected = isinstance(error, PilotageError | OSError)
            if not (follows or begun.done()):
                begun.set_exception(error)
            elif not self._is_held(run := self._threads[me]):  # or else another got there first, as the page shows
                shown = error if is_expected else PilotageError(f"Pilotage failed: {error!r}. Resume to try again.")
                self._troubles[run] = self._reader.state(run).head, shown
            if not is_expected:
                raise
        finally:
            tell()
            self.planner_reply.pop(self._threads[me], None)
            self.activity.pop(self._threads.pop(me), None)

    def _is_held(self, run: str) -> bool:
        return bool(self._reader.run_at_work(Path(self._reader.state(run).start.root)))

    def _follow_reply(self, run: str, news: Stored | Progress) -> None:
        match news:
            case Stored(event=ModelAsked(role="planner")):
                self.planner_reply[run] = ""
            case Stored(event=ModelAsked() | StepEnded()):
                self.planner_reply.pop(run, None)
            case Progress(streamed=text) if run in self.planner_reply:
                self.planner_reply[run] += text

    def _is_due(self, run: str, follows: bool) -> bool:
        """Whoever holds a run may or may not see an answer before letting go, so a follow-up waits and looks."""
        self._troubles.pop(run, None)
        while self._reader.is_at_work(run):
            if self._closing or (not follows and self._reader.state(run).status == "open"):
                return False
            time.sleep(_POLL_SECONDS)
        if self._closing or (follows and self._reader.state(run).status != "open"):
            return False
        self.activity[run] = ""
        return True
