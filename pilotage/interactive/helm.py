"""The runs of one prompt: starting, watching, steering and pausing them."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from pilotage import config, places
from pilotage.engine.core.fold import fold
from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.interactive.worker import Worker
from pilotage.llm import choice
from pilotage.records import events as e
from pilotage.records.commands import Curate, Pause, Resume, Start, Steer
from pilotage.records.errors import PilotageError, UsageError
from pilotage.records.reviews import Scope
from pilotage.tools.git.command import find_root
from pilotage.tools.tree.workspace import Workspace, open_workspace
from pilotage.ui import follower, narration, reviews
from pilotage.ui.choosing import Overtaken
from pilotage.ui.dialog import GateDialog
from pilotage.ui.review_dialog import ReviewDialog
from pilotage.ui.terminal import Terminal
from pilotage.ui.text import plain

_PATIENCE_SECONDS = 3.0
_MOVES_ON = (e.GateAnswered, e.RunResumed, e.StepStarted)


class Helm:
    """`state` is that of the run in sight: the latest task's, but for the time of a review.

    `options` hold for every run, and `pins` wait for the next. `question` is a dialog that waits for the keyboard.
    `draft` is text of the person's that could not be used, with which the next line begins.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.root = folder, find_root(folder)
        self.options: dict[str, Any] = {}
        self.pins: list[str] = []
        self.runs: list[str] = []
        self.state: State | None = None
        self.question: Callable[[], None] | None = None
        self.pausing = self.reviewing = False
        self.draft = ""
        self.read_settings()
        self.terminal = Terminal()
        self.engine, self.worker = Engine(self._hear), Worker()
        self._job: Future[State] | None = None
        self._task = ""
        self._gate: e.GateOpened | None = None
        self._unsent: list[Callable[[str], Steer | Curate]] = []
        self._pause_sent = False

    @property
    def at_work(self) -> bool:
        return self._job is not None

    @property
    def unfinished(self) -> bool:
        return self.at_work or bool(self.state and not self.state.ended)

    def task(self) -> State:
        if not self._task:
            raise UsageError("There is no task yet. Type one, or take up an earlier run with /resume.")
        return self.engine.state(self._task)

    def workspace(self) -> Workspace:
        return open_workspace(places.home(), self.root, self.settings.exclude)

    def tell(self, words: str, style: str = "dim") -> None:
        self.terminal.say(plain(words, style))

    def require_rest(self) -> None:
        if self.at_work:
            raise UsageError("The run is at work. Pause it with Ctrl-C first.")

    def start(self, task: str) -> None:
        self._work(Start(self.folder, task, options=dict(self.options), pins=tuple(self.pins), after=self._task))

    def review(self, scope: Scope) -> None:
        self.require_rest()
        self._work(Start(self.folder, self.state.task if self.state else "", options=dict(self.options), review=scope))

    def resume(self) -> None:
        self._work(Resume(self._task))

    def take_up(self, run: str) -> None:
        """Make a run the task at hand; with none, forget the task and its memento."""
        self._task, self.question = run, None
        if run:
            self.runs = [*(each for each in self.runs if each != run), run]
        self._look_at(run)

    def send(self, command: Callable[[str], Steer | Curate]) -> None:
        """Submit a command for the task at hand, as soon as that has an id."""
        if self.reviewing:
            raise UsageError("A review takes no notes, pins or settings. Wait for it, or stop it with Ctrl-C.")
        if self.at_work and not self.worker.run:
            self._unsent.append(command)
            return
        self.catch_up()
        self.engine.submit(command(self.task().run))

    def set(self, **options: Any) -> None:
        settings = config.load(self.root, self.options | options).settings
        if "model" in options:
            choice.choose(settings)
        if self.unfinished:
            self.send(lambda run: Steer(run, options=options))
            self.catch_up()
        self.options |= options
        self.read_settings()

    def read_settings(self) -> None:
        state = self.state if self.state and not self.state.ended else None
        self.settings = config.load(self.root, state.options if state else self.options).settings
        try:
            self.model, self.no_model = (
                choice.choose(self.settings, state.models if state else None).models["planner"],
                "",
            )
        except UsageError as error:
            self.model, self.no_model = "no model", str(error)

    def pause(self) -> None:
        self.pausing = self.at_work

    def tick(self) -> None:
        """Show what has happened since the last call."""
        if self._is_asking and self._gate and (why := follower.why_closed(self.engine, self._task, self._gate)):
            self._follow(why)
        done = self._job if self._job and self._job.done() else None
        self.catch_up()
        if done:
            self._rested(done)
        elif self._job and self.worker.run:
            self._deliver()

    def catch_up(self) -> None:
        if self.at_work and self.worker.run and self.worker.run not in self.runs:
            self._began(self.worker.run)
        if not self.state:
            return
        news = self.engine.events(self.state.run, after=self.state.head)
        self.state = self.engine.after(self.state, news)
        for stored in news:
            self.terminal(stored)
        if any(isinstance(stored.event, e.Steered | e.RunResumed | e.Retried | e.RunEnded) for stored in news):
            with suppress(UsageError):  # the next run reports a broken file
                self.read_settings()
        if not self.at_work and any(isinstance(stored.event, _MOVES_ON) for stored in news):
            self._follow("The run was taken up elsewhere.")

    def ask_again(self) -> None:
        """Bring a gate back into sight, after other output."""
        if self._is_asking and self.state and self.state.gate:
            self.terminal.carry_on(self.state)
            self._put_gate(self.state, self.state.gate)

    def close(self) -> None:
        """A run that does not pause in time is left as a crash would leave it, which the engine mends."""
        self.pause()
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._job and not self._job.done() and time.monotonic() < deadline:
            self._deliver_pause()
            wait([self._job], timeout=0.05)
        if not self._job or self._job.done():
            self.worker.close()
        self.engine.close()

    @property
    def _is_asking(self) -> bool:
        return self.question == self._answer

    def _work(self, command: Start | Resume) -> None:
        run = command.run if isinstance(command, Resume) else ""
        self._job, self.question = self.worker.submit(lambda engine: engine.submit(command), run), None
        self.reviewing = isinstance(command, Start) and command.review is not None

    def _follow(self, why: str) -> None:
        self.tell(f"\n{why}", "cyan")
        run = self._task
        self._job, self.question = self.worker.submit(lambda engine: follower.follow(engine, run), run), None

    def _began(self, run: str) -> None:
        # Its first event is left out, as that would repeat the line just typed.
        self.runs.append(run)
        self.state = fold(self.engine.events(run)[:1])
        self.terminal.carry_on(self.state)
        if not self.state.start.review:
            self._task, self.pins = run, []

    def _look_at(self, run: str) -> None:
        self.state = self.engine.state(run) if run else None
        if self.state:
            self.terminal.carry_on(self.state)
        with suppress(UsageError):
            self.read_settings()

    def _deliver(self) -> None:
        while self._unsent:
            try:
                self.send(self._unsent.pop(0))
            except PilotageError as error:
                self.tell(str(error), "yellow")
        self._deliver_pause()

    def _deliver_pause(self) -> None:
        if self.pausing and self.worker.run and not self._pause_sent:
            with suppress(UsageError):  # it does not hold the tree yet, or no longer
                self.engine.submit(Pause(self.worker.run))
                self._pause_sent = True

    def _rested(self, job: Future[State]) -> None:
        paused = self.pausing
        self._job = None
        self.pausing = self.reviewing = self._pause_sent = False
        try:
            state = job.result()
        except (PilotageError, OSError) as error:
            self._unsent.clear()
            self.tell(str(error), "yellow")
            self._look_at(self._task)
            return
        self._deliver()
        if not paused:
            self.terminal.ring(state)
        if state.start.review:
            self._reviewed(state)
        elif state.gate and state.status == "waiting" and paused:
            self._leave_gate()
        elif state.gate and state.status == "waiting":
            self._put_gate(state, state.gate)
        else:
            self.terminal.show_leftovers(state)
            self.terminal.say(narration.outcome(state))
            self.terminal.sum_up(state)
            if state.has_loose_ends and state.can_reopen:
                self.tell("/leftovers puts them to you.")
            if state.exit_code == 4:
                self.tell("Here, raise it with /budget USD, then /resume.")

    def _put_gate(self, state: State, gate: e.GateOpened) -> None:
        self.terminal.show_gate(gate, state)
        self.question, self._gate = self._answer, gate

    def _answer(self) -> None:
        assert self._gate
        try:
            is_answered = GateDialog(self.terminal, self.engine, self._task, self._gate).hold()
        except KeyboardInterrupt:
            is_answered = False
        except Overtaken as news:
            self.draft = news.typed
            self._follow(str(news))
            return
        if is_answered:
            self.resume()
        else:
            self._leave_gate()

    def _leave_gate(self) -> None:
        self.tell("\nPaused. The gate stays open.", "bold yellow")
        self._look_at(self._task)

    def _reviewed(self, state: State) -> None:
        def walk() -> None:
            with suppress(EOFError, KeyboardInterrupt):
                ReviewDialog(self.terminal, self.engine, state.run).walk()
            self.terminal.sum_up(latest := self.engine.state(state.run))
            if latest.review and any(each.status == "kept" for each in latest.review.standing):
                self.tell("/fix mends the findings that you kept.")

        if state.ended and state.review:
            self.terminal.say(*reviews.analysis(state.review))
            self.question = walk
        else:
            self.tell(f"\nThe review stopped. {state.summary} /review begins it again.", "yellow")
        self._look_at(self._task)

    def _hear(self, news: e.Stored | e.Progress) -> None:
        """The stored events of the run in sight are shown by `catch_up`."""
        if isinstance(news, e.Progress) or not self.state or news.run != self.state.run:
            self.terminal(news)
