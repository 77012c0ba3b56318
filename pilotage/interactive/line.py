"""The line being typed, under the status. The run's news is printed above both."""

import asyncio
import sys
import time

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import ThreadedCompleter
from prompt_toolkit.filters import Condition, is_searching
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.styles import Style
from rich.spinner import Spinner

from pilotage import places
from pilotage.engine.commands import processes
from pilotage.interactive import completing, mentions, status
from pilotage.interactive.helm import Helm
from pilotage.interactive.history import PrivateHistory
from pilotage.places import private_folder
from pilotage.ui import writing

# A question gets the keyboard only when it has been in sight, and the line empty and untouched, for this long.
QUIET_SECONDS = 0.4
_TICK_SECONDS = 0.08
_PROCESSES_SECONDS = 1.0
_STYLE = {
    "status": "dim",
    "placeholder": "dim",
    "mark": "bold ansicyan",
    "notice": "ansiyellow",
    "completion-menu": "bg:default fg:default",
    "completion-menu.completion": "bg:default fg:ansicyan",
    "completion-menu.completion.current": "bg:ansiblack fg:ansicyan reverse",
    "completion-menu.meta.completion": "bg:default fg:default dim",
    "completion-menu.meta.completion.current": "bg:default fg:default nodim",
    "scrollbar.background": "bg:default",
    "scrollbar.button": "bg:default",
}


class Line:
    def __init__(self, helm: Helm) -> None:
        self._helm = helm
        self._touched = 0.0
        self._reading, self._exit_code = False, 0
        self._frames = Spinner("dots").frames
        self._processes, self._listed_at = processes.listed(), 0.0
        completer = completing.Completions(
            helm.workspace, lambda: [*helm.next.pins, *helm.next.images, *(helm.state.memento if helm.state else ())]
        )
        self._session: PromptSession[str | None] = PromptSession(
            self._above,
            placeholder=self._placeholder,
            prompt_continuation=lambda width, *_: " " * width,
            history=PrivateHistory(private_folder(places.home(), helm.root) / "history", helm.workspace),
            completer=ThreadedCompleter(completer),
            complete_while_typing=Condition(self._completes),
            reserve_space_for_menu=7,
            key_bindings=self._keys(),
            style=Style.from_dict(_STYLE),
            erase_when_done=True,
            enable_suspend=True,
            output=writing.output(),
        )
        self._session.app.key_processor.before_key_press += lambda _: self._touch()

    @property
    def mark(self) -> str:
        if self._helm.unfinished and not self._helm.reviewing:
            return "steer> "
        return "plan> " if self._helm.is_planning else "> "

    def read(self, draft: str = "") -> str | None:
        """None when the helm's question may have the keyboard. Raises EOFError when the person leaves."""
        self._touch()
        self._reading = True
        try:
            return self._session.prompt(default=draft, pre_run=self._begin_watching)
        finally:
            self._reading = False
            if self._exit_code:
                sys.exit(self._exit_code)

    def end(self, code: int) -> None:
        """Exit from a signal handler, which must not raise in the midst of the event loop."""
        if not self._reading:
            sys.exit(code)
        self._exit_code = code

    def _touch(self) -> None:
        self._touched = time.monotonic()

    def _completes(self) -> bool:
        return completing.is_due(self._session.default_buffer.document.text_before_cursor)

    def _begin_watching(self) -> None:
        self._session.app.create_background_task(self._watch())

    async def _watch(self) -> None:
        app, helm = self._session.app, self._helm
        try:
            while not app.is_done:
                was_at_work = helm.at_work
                with helm.terminal.console.capture() as news:
                    helm.tick()
                if printed := news.get():
                    app.renderer.erase()
                    sys.stdout.write(printed)
                    sys.stdout.flush()
                if printed or was_at_work:
                    self._touch()
                    app.invalidate()
                self._list_processes()
                buffer = self._session.default_buffer
                if helm.draft and not buffer.text:
                    buffer.insert_text(helm.draft, fire_event=False)
                    helm.draft = ""
                is_idle = not (buffer.text or is_searching())
                if self._exit_code:
                    app.exit(exception=EOFError())
                elif helm.question and is_idle and time.monotonic() - self._touched > QUIET_SECONDS:
                    app.exit(result=None)
                await asyncio.sleep(_TICK_SECONDS)
        except Exception as error:
            app.exit(exception=error)

    def _list_processes(self) -> None:
        if time.monotonic() - self._listed_at > _PROCESSES_SECONDS:
            known, self._processes, self._listed_at = self._processes, processes.listed(), time.monotonic()
            if known != self._processes:
                self._session.app.invalidate()

    def _answer_tail(self) -> StyleAndTextTuples:
        console = self._helm.terminal.console
        with console.capture() as tail:
            for row in self._helm.terminal.answer_tail:
                console.print(row)
        return to_formatted_text(ANSI(tail.get()))

    def _width(self) -> int:
        return self._session.output.get_size().columns - 1

    def _above(self) -> StyleAndTextTuples:
        helm, width = self._helm, self._width()
        rows: StyleAndTextTuples = []
        if helm.at_work:
            frame = self._frames[int(time.monotonic() / _TICK_SECONDS) % len(self._frames)]
            doing = "answering" if helm.terminal.answer_tail else helm.worker.activity.line or "at work"
            doing = "pausing; Ctrl-D leaves" if helm.worker.pausing else doing
            rows += [("class:mark", f"{frame} "), ("class:status", status.fitted(doing, width - 2) + "\n")]
        elif helm.question and self._session.default_buffer.text:
            rows.append(("class:notice", status.fitted("Send or clear this line, then answer.", width) + "\n"))
        figures = status.figures(helm.state, helm.settings, helm.model, width, helm.earlier_spend)
        rows += [("class:status", f"{each}\n") for each in (*status.running(self._processes, width), figures)]
        return [*self._answer_tail(), ("", "\n"), *rows, ("class:mark", self.mark)]

    def _placeholder(self) -> StyleAndTextTuples:
        helm = self._helm
        if helm.question:
            return []
        if helm.reviewing:
            hint = "Ctrl-C stops the review"
        elif helm.unfinished:
            hint = "a note; Ctrl-C pauses" if helm.at_work else "a note, /resume or /new"
        elif helm.is_planning:
            hint = "a comment, /accept, /plan edit or /plan drop" if helm.proposed_plan else "a task to plan"
        elif helm.state:
            hint = "a follow-up, /diff, /undo, /commit or /new"
        else:
            hint = "a task; @ pins code, / lists commands, ! runs your own"
        return [("class:placeholder", status.fitted(hint, self._width() - len(self.mark)))]

    def _keys(self) -> KeyBindings:
        keys = writing.line_keys()

        @keys.add("enter", filter=~is_searching)
        def _enter(event: KeyPressEvent) -> None:
            buffer = event.current_buffer
            if buffer.complete_state and buffer.complete_state.current_completion and buffer.text[0] != "/":
                buffer.complete_state = None
                buffer.insert_text(" ")
            elif not writing.breaks_line(event) and buffer.text.strip():
                buffer.validate_and_handle()

        @keys.add(Keys.BracketedPaste)
        def _paste(event: KeyPressEvent) -> None:
            buffer, pasted = event.current_buffer, writing.pasted(event)
            is_apart = not buffer.text.startswith("!") and not buffer.document.text_before_cursor[-1:].strip()
            image = mentions.dropped_image(pasted) if is_apart else None
            buffer.insert_text(f"{image} " if image else pasted)

        @keys.add("c-c", filter=~is_searching)
        @keys.add(Keys.SIGINT)
        def _interrupt(event: KeyPressEvent) -> None:
            if self._helm.at_work:
                self._helm.worker.pause()
            elif event.current_buffer.text:
                event.current_buffer.reset()
            else:
                event.app.exit(exception=KeyboardInterrupt())

        return keys
