"""The runs of one prompt: starting, watching, steering and pausing them."""

import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pilotage import config, places
from pilotage.engine.core.fold import fold
from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.interactive import mentions, outcomes
from pilotage.interactive.next_message import NextMessage
from pilotage.interactive.worker import Worker
from pilotage.llm import choice
from pilotage.records import events as e
from pilotage.records.commands import Curate, Resume, Start, Steer
from pilotage.records.errors import PilotageError, UsageError
from pilotage.records.reviews import Scope
from pilotage.records.spend import Spend
from pilotage.tools.git.command import find_root
from pilotage.tools.tree.workspace import Workspace, open_workspace
from pilotage.ui import follower, remedies
from pilotage.ui.choosing import Overtaken
from pilotage.ui.dialog import GateDialog
from pilotage.ui.terminal import Terminal
from pilotage.ui.text import plain

_MOVES_ON = (e.GateAnswered, e.RunResumed, e.StepStarted)


class Helm:
    """`state` is that of the run in sight: the latest task's, but for the time of a review.

    `options` hold for every run, and `next` waits for the next. `question` is a dialog that waits for the keyboard.
    `draft` is text of the person's that could not be used, with which the next line begins.
    """

    def __init__(self, first: Start) -> None:
        self.folder, self.root, self._in_worktree = first.folder, find_root(first.folder), first.worktree
        self.options = dict(first.options)
        self.next = NextMessage(list(first.pins), {each.name: each for each in first.images}, first.explores)
        self.earlier_spend = Spend()
        self.runs: list[str] = []
        self.state: State | None = None
        self.question: Callable[[], None] | None = None
        self.draft = self.last_line = self.proposed_plan = ""
        self.read_settings()
        self.terminal = Terminal(wording=remedies.AT_THE_PROMPT)
        self.engine, self.worker = Engine(self._hear), Worker()
        self._task = ""
        self._gate: e.GateOpened | None = None
        self._unsent: list[tuple[Callable[[str], Steer | Curate], str]] = []
        self._after_review: Callable[[State], None] | None = None
        self._starting_line = ""

    @property
    def has_task(self) -> bool:
        return bool(self._task)

    @property
    def reviewing(self) -> bool:
        return self._after_review is not None

    @property
    def is_planning(self) -> bool:
        """Whether the next message is answered with a plan."""
        return bool(self.proposed_plan) if self.next.explores is None else self.next.explores

    @property
    def place(self) -> Path:
        """The conversation's worktree if it has one, or else the folder."""
        start = self.engine.state(self._task).start if self._task else None
        return Path(start.root) if start and start.origin else self.folder

    @property
    def at_work(self) -> bool:
        return self.worker.job is not None

    @property
    def unfinished(self) -> bool:
        return self.at_work or bool(self.state and not self.state.ended)

    def task(self) -> State:
        if not self._task:
            raise UsageError("There is no task yet. Type one, or take up an earlier run with /resume.")
        return self.engine.state(self._task)

    def workspace(self) -> Workspace:
        root = Path(self.state.start.root) if self.state else self.root
        return open_workspace(places.home(), root, self.settings.exclude)

    def tell(self, words: str, style: str = "dim") -> None:
        self.terminal.say(plain(words, style))

    def warn(self, error: Exception) -> None:
        self.terminal.say(*remedies.lines(error, remedies.AT_THE_PROMPT))

    def require_rest(self) -> None:
        if self.at_work:
            raise UsageError("The run is at work. Pause it with Ctrl-C first.")

    def start(self, message: Start) -> None:
        """As the conversation's next. If the run is refused, the line that was last typed is offered again."""
        if self.state and self.unfinished:
            self.tell(f"Run {self.state.run} is left unfinished. /resume {self.state.run} takes it up again.")
        message = replace(message, options=dict(self.options), after=self._task, worktree=self._in_worktree)
        self._work(message if message.plan else self.next.added_to(message))
        self._starting_line = self.last_line

    def review(self, scope: Scope, then: Callable[[State], None]) -> None:
        self.require_rest()
        self._work(Start(self.place, self.state.task if self.state else "", options=dict(self.options), review=scope))
        self._after_review = then

    def resume(self) -> None:
        self._work(Resume(self._task))

    def take_up(self, run: str) -> None:
        """Make a run the task at hand, and its conversation ours; with none, leave the conversation."""
        self._task, self.question = run, None
        if run:
            self.runs = [*(each for each in self.runs if each != run), run]
        self._look_at(run)

    def send(self, command: Callable[[str], Steer | Curate]) -> None:
        """Submit a command for the task at hand, as soon as that has an id."""
        if self.reviewing:
            raise UsageError("A review takes no notes, pins or settings. Wait for it, or stop it with Ctrl-C.")
        if self.at_work and not self.worker.run:
            self._unsent.append((command, self.last_line))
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

    def tick(self) -> None:
        """Show what has happened since the last call."""
        if self._is_asking and self._gate and (why := follower.why_closed(self.engine, self._task, self._gate)):
            self._follow(why)
        done = self.worker.job if self.worker.job and self.worker.job.done() else None
        self.catch_up()
        self.terminal.stream(*self.worker.arriving.reply)
        if done:
            self._rested(done)
        elif self.at_work and self.worker.run:
            self._deliver()
            self.worker.deliver_pause(self.engine)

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

    def count_spend(self) -> None:
        """That of the conversation's other runs, which the status line adds."""
        states = self.engine.conversation(self._task) if self._task else []
        self.earlier_spend = sum(
            (each.spend for each in states if not self.state or each.run != self.state.run), Spend()
        )

    def close(self) -> None:
        self.worker.close(self.engine)
        self.engine.close()

    @property
    def _is_asking(self) -> bool:
        return self.question == self._answer

    def _work(self, command: Start | Resume) -> None:
        run = command.run if isinstance(command, Resume) else ""
        self.question = None
        self.worker.submit(lambda engine: engine.submit(command), run)

    def _follow(self, why: str) -> None:
        self.tell(f"\n{why}", "cyan")
        run, self.question = self._task, None
        self.worker.submit(lambda engine: follower.follow(engine, run), run)

    def _began(self, run: str) -> None:
        # Its first event is left out, as that would repeat the line just typed.
        self.runs.append(run)
        self.state = fold(self.engine.events(run)[:1])
        self.terminal.carry_on(self.state)
        start, self._starting_line = self.state.start, ""
        if start.origin and not start.conversation:
            self.tell(f"In the worktree {start.root}, on the branch {start.branch}")
        if not start.review:
            self._task, self.next = run, self.next if start.plan else NextMessage()
        self.count_spend()

    def _look_at(self, run: str) -> None:
        self.state = self.engine.state(run) if run else None
        if self.state:
            self.terminal.carry_on(self.state)
        self.proposed_plan = self.engine.proposed_plan(run) if run else ""
        self.count_spend()
        with suppress(UsageError):
            self.read_settings()

    def _deliver(self) -> None:
        while self._unsent:
            command, line = self._unsent.pop(0)
            try:
                self.send(command)
            except PilotageError as error:
                self.warn(error)
                self._offer_again(line)

    def _rested(self, job: Future[State]) -> None:
        paused, after_review = self.worker.pausing, self._after_review
        self.worker.job = self._after_review = None
        try:
            state = job.result()
        except (PilotageError, OSError) as error:
            self._refused(error)
            return
        except Exception as error:  # a fault of ours must not end the conversation and its processes
            self.tell("".join(traceback.format_exception(error)))
            self._refused(PilotageError("Pilotage failed, as above. The run is stored, and /resume tries again."))
            return
        self._deliver()
        self.proposed_plan = self.engine.proposed_plan(self._task) if self._task else ""
        if not paused:
            self.terminal.ring(state)
        if after_review:
            after_review(state)
            self._look_at(self._task)
        elif state.gate and state.status == "waiting" and paused:
            self._leave_gate()
        elif state.gate and state.status == "waiting":
            self._put_gate(state, state.gate)
        else:
            outcomes.show(self.terminal, state, bool(self.proposed_plan))

    def _refused(self, error: Exception) -> None:
        """The lines that found no run are offered again. They name their images, which may be what was refused."""
        self._offer_again(self._starting_line, *(line for _, line in self._unsent))
        for target in mentions.targets(self.draft):
            self.next.images.pop(target, None)
        self._unsent, self._starting_line = [], ""
        self.warn(error)
        if self.next.images:
            self.tell(f"/memento drop {next(iter(self.next.images))} takes that image off the next message.")
        self._look_at(self._task)

    def _offer_again(self, *lines: str) -> None:
        self.draft = "\n".join(dict.fromkeys(filter(None, [self.draft, *lines])))

    def _put_gate(self, state: State, gate: e.GateOpened) -> None:
        self.terminal.show_gate(gate, state)
        self.question, self._gate = self._answer, gate

    def _answer(self) -> None:
        assert self._gate
        dialog = GateDialog(self.terminal, self.engine, self._task, self._gate)
        try:
            is_answered = dialog.hold()
        except KeyboardInterrupt:
            is_answered = False
        except Overtaken as news:
            self.draft = news.typed
            self._follow(str(news))
            return
        if is_answered:
            self.resume()
        else:
            self.draft = dialog.unsent
            self._leave_gate()

    def _leave_gate(self) -> None:
        self.tell("\nWaiting. The gate stays open, and /resume asks again.", "bold yellow")
        self._look_at(self._task)

    def _hear(self, news: e.Stored | e.Progress) -> None:
        """The stored events of the run in sight are shown by `catch_up`, and a first one would repeat the line."""
        if isinstance(news, e.Stored) and isinstance(news.event, e.RunStarted):
            return
        if isinstance(news, e.Progress) or not self.state or news.run != self.state.run:
            self.terminal(news)
