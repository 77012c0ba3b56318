"""A run as it unfolds in a terminal."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from pilotage.engine.approvals.kinds import ChecksGate, offer
from pilotage.engine.core.review_state import Review
from pilotage.engine.core.state import State
from pilotage.records import events as e
from pilotage.records.errors import UsageError
from pilotage.records.flows import StageBegan, StageEnded
from pilotage.records.leftovers import BatchAnswered, BatchBegan, Site
from pilotage.records.prompts import Role
from pilotage.records.series import SeriesChecked
from pilotage.records.spend import Spend
from pilotage.ui import leftovers, narration, plan_text, plans, questions, remedies, reviews, standings, text
from pilotage.ui.answers import Arriving, ShownAnswer, laid_out
from pilotage.ui.text import plain

_DIFF_LINES = 200
_REDRAW_SECONDS = 0.08


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, highlight=False, markup=False, emoji=False, soft_wrap=True)


class Activity:
    """What is going on, with the end of what has been streamed, as one line."""

    def __init__(self) -> None:
        self.line = ""
        self._streamed: dict[str, str] = {}

    def hear(self, news: e.Stored | e.Progress) -> None:
        if isinstance(news, e.Progress):
            tail = (self._streamed.get(news.activity, "") + news.streamed)[-60:]
            self._streamed |= {news.activity: tail} if tail else {}
            self.line = text.one_line(f"{news.activity} {tail}")
        elif isinstance(news.event, e.ModelCalled | e.CheckTried | e.CommandEnded | e.StepStarted):
            self.line, self._streamed = "", {}


class Terminal:
    """With `brief`, plans and diffs are left out, as `show` prints the whole diff once.

    Remedies name flags, unless there is another `wording`.
    """

    def __init__(self, brief: bool = False, stderr: bool = False, wording: remedies.Wording | None = None) -> None:
        self.console, self.wording = console(stderr), wording or {}
        self._brief = brief
        self._spend = Spend()
        self._live: Live | None = None
        self._activity = Activity()
        self._on_screen = self._stage = ""
        self._batch: tuple[Site, ...] = ()
        self._models: Mapping[Role, str] = {}
        self._arriving, self._answer = Arriving(), ShownAnswer()
        self._spinner, self._drawn_at = Spinner("dots"), 0.0

    def __call__(self, news: e.Stored | e.Progress) -> None:
        self._activity.hear(news)
        self._arriving.hear(news)
        if isinstance(news, e.Stored):
            self.say(*self._lines(news))
        elif not news.streamed or time.monotonic() - self._drawn_at > _REDRAW_SECONDS:
            self.stream(*self._arriving.reply)
            self._spin()

    @property
    def answer_tail(self) -> list[Text]:
        """The end of an answer that is arriving, as far as it fits on the screen."""
        return self._answer.tail[-max(self.console.height - 8, 1) :]

    def stream(self, asked: int, reply: str) -> None:
        """Show what has come of the reply that event number `asked` asked for."""
        if asked and asked == self._answer.asked:
            self.say(*self._answer.grow(reply, self.console.width - 1))

    def prose(self, source: str) -> list[Text]:
        """Markdown is laid out only in a terminal."""
        return laid_out(source, self.console.width - 1) if self.console.is_terminal else [plain(source)]

    def say(self, *lines: Text) -> None:
        for line in lines:
            self.console.print(text.wrapped(line, self.console))

    def carry_on(self, state: State) -> None:
        """Take up a run of which nothing is in sight."""
        self._on_screen, self._answer = "", ShownAnswer()
        self._spend, self._stage = state.spend, state.stages.open.kind if state.stages.open else ""

    def rest(self) -> None:
        """Give the terminal back."""
        if self._live:
            self._live.stop()
            self._live = None

    def ring(self, state: State) -> None:
        """The bell, if a run has come to need the person."""
        # These are slow to import, and reports never ring.
        from pilotage import config
        from pilotage.engine.actions import notify

        with suppress(UsageError):
            settings = config.load(Path(state.start.root), {}).settings
            if settings.bell and notify.occasion(state) in settings.notify_on:
                self.console.bell()

    def show_review(self, review: Review) -> None:
        self.rest()
        self.say(*reviews.whole(review))

    def show_gate(self, gate: e.GateOpened, state: State) -> None:
        self.rest()
        how = offer(gate)
        if how.form == "review" and state.review:
            self.show_review(state.review)
        self.say(Text.assemble((f"\n{how.title}", "bold"), (f" (gate {gate.gate})", "dim")))
        if how.form == "hunks" and gate.content != self._on_screen:
            self.say(text.diff(gate.content, hunks=gate.hunks))
        elif how.form != "review" and gate.content != self._on_screen:
            self.say(*self._content(gate.content, how.language, how.form))
        if gate.kind != ChecksGate.kind:  # that one comes between a change's approval and its writing
            self._on_screen = gate.content if how.form == "hunks" else ""
        if how.form == "question":
            self.say(*(plain(f"  {choice}") for choice in questions.listed(gate)))
        if gate.warning:
            self.say(plain(gate.warning, "yellow"))
        if leftovers.are_at_gate(state):
            self.show_leftovers(state)

    def show_outcome(self, state: State) -> None:
        """How a run stands that waits at no gate. An answer that has just been shown is not repeated."""
        head, summary = narration.outcome(state, self.wording)
        before, answer, after = narration.around_answer(state, summary)
        if not (answer and self.console.is_terminal):
            self.say(Text.assemble(head, plain(f" {summary}" if summary else "")))
            return
        rows = [plain(before)] if before else []
        rows += [] if answer == self._answer.printed.strip() else self.prose(answer)
        rows += [plain(after)] if after else []
        is_short = len(rows) == 1 or before
        self.say(*([Text(" ").join([head, rows[0]]), *rows[1:]] if is_short else [head, *rows]))

    def show_leftovers(self, state: State) -> None:
        self.say(*leftovers.lines(state, None if self._brief else leftovers.MOST_LISTED))

    def finish(self, state: State) -> None:
        self.rest()
        if state.ended and state.start.review and state.review:
            self.show_review(state.review)
        elif state.gate and state.status == "waiting":
            self._on_screen = ""
            self.show_gate(state.gate, state)
            self.console.print(narration.how_to_answer(state.run, state.gate))
            if leftovers.are_at_gate(state):
                self.console.print(f"To decide on leftovers too, add to the answer: {leftovers.options(state)}")
        else:
            self.show_leftovers(state)
            self.show_outcome(state)
            if state.ended and (advice := leftovers.advice(state)):
                self.console.print(advice)
            if state.start.explores and state.status == "done":
                self.console.print(
                    "Discuss it with: pilotage run --continue WORDS\nCarry it out with: pilotage run --accept"
                )
            if not state.ended and standings.of(state) != "running":
                more = (
                    " --budget USD"
                    if state.exit_code == 4 and state.stopped and state.stopped.cause in ("", "budget")
                    else ""
                )
                self.console.print(f"Go on with: pilotage resume {state.run}{more}")
        self.sum_up(state)

    def sum_up(self, state: State) -> None:
        changed = "" if state.start.only_looks else f"{text.count(len(state.files), 'file')} changed, "
        self.say(plain(f"Run {state.run}: {changed}{text.totals(state.spend)}", "dim"))

    def _spin(self) -> None:
        if not self.console.is_terminal:
            return
        line = plain(f"{text.cost(self._spend)} | {self._activity.line}", "dim")
        line.truncate(max(self.console.width - 3, 10), overflow="ellipsis")
        self._spinner.update(text=line)
        self._drawn_at = time.monotonic()
        if not self._live:
            self._live = Live(console=self.console, transient=True, get_renderable=self._transient)
            self._live.start()

    def _transient(self) -> Group:
        return Group(*self.answer_tail, self._spinner)

    def _content(self, content: str, language: str, form: str) -> list[Text]:
        if language == "python":
            return plans.lines(content)
        if form == "question":
            return self.prose(content)
        return [plain(content) if language == "text" else text.code(content, language)]

    def _plan(self, plan: str) -> list[Text]:
        """A plan of which a part is left out is shown whole at its gate, if it has one."""
        if self._answer.printed and plan_text.only_answer(plan) is not None:
            return []
        is_cut = self.console.is_terminal and not self._brief and plans.has_more_than(plan, plans.PREVIEW_LINES)
        self._on_screen = "" if is_cut else plan
        return plans.lines(plan, plans.PREVIEW_LINES if is_cut else None)

    def _lines(self, stored: e.Stored) -> list[Text]:
        match event := stored.event:
            case StageBegan(label, kind):
                self._stage = kind
                return [plain(f"  {label} ({kind})", "bold cyan")]
            case StageEnded(output=output, notes=notes):
                outputs = [output] if self._stage in ("prompt", "task", "shell") or self._brief else []
                return [plain(each) for each in (*outputs, notes and f"  your notes: {notes}") if each]
            case e.Warned() if event.remedy:
                return [plain(remedies.worded(event.problem, event.remedy, self.wording), "yellow")]
            case e.ModelsChosen(models):
                is_known, self._models = models == self._models, models
                return [] if is_known else narration.lines(stored)
            case e.StepStarted():
                self._answer = ShownAnswer()
            case e.ModelAsked(role="planner") if self.console.is_terminal and not self._brief:
                self._answer = ShownAnswer(stored.seq)
            case e.ModelCalled(role, reply=reply):
                self._spend = self._spend.plus(event)
                is_answer = role == "planner" and self._answer.asked
                rest = self._answer.finish(reply, self.console.width - 1) if is_answer else []
                gap = [Text()] if is_answer and self._answer.printed else []
                return [*rest, *gap, narration.model_call(event, self._spend)]
            case e.CheckBegan(check, purpose) if not (self.console.is_terminal or self._brief):  # no spinner shows it
                return [plain(f"  running {check.label}{f' ({purpose})' if purpose else ''}", "dim")]
            case SeriesChecked(text=series):
                self._on_screen = series
                return [plain(f"\n{series.rstrip()}")]
            case BatchBegan(sites):
                self._batch = sites
            case BatchAnswered(_, left, trouble):
                places = {site.number: site.place for site in self._batch}
                said = [plain(f"  leaves {places.get(each.number, each.number)}: {each.why}", "dim") for each in left]
                return [*said, plain(f"  {trouble}", "yellow")] if trouble else said
            case e.PlanProposed(plan):
                return self._plan(plan)
            case e.GateAnswered(approved=approved, by=by, note=note) if by == "critic" or self._brief:
                return [
                    plain(f"  {'approved' if approved else 'rejected'} by the {by}{f': {note}' if note else ''}", "dim")
                ]
            case e.ChangeApplied(change, diff, report) if change:
                written = ", ".join(file.path for file in change) if len(change) <= 5 else f"{len(change)} files"
                said = [plain(report)] if report and diff != self._on_screen else []
                return [*self._diff(diff), *said, plain(f"  wrote {written}", "green")]
            case e.CommandEnded(diff=diff) | e.Undone(diff=diff) | e.ChecksWrote(diff=diff):
                return narration.lines(stored) + self._diff(diff)
        return narration.lines(stored)

    def _diff(self, diff: str) -> list[Text]:
        return [] if self._brief or not diff or diff == self._on_screen else [text.diff(diff, _DIFF_LINES)]
