"""The line being typed, under the status. The run's news is printed above both."""

import asyncio
import sys
import time

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import ThreadedCompleter
from prompt_toolkit.filters import Condition, is_searching
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.styles import Style
from rich.spinner import Spinner

from pilotage import places
from pilotage.interactive import completing, status
from pilotage.interactive.helm import Helm
from pilotage.interactive.history import PrivateHistory
from pilotage.places import private_folder
from pilotage.ui import writing

# A question gets the keyboard only when it has been in sight, and the line empty and untouched, for this long.
QUIET_SECONDS = 0.4
_TICK_SECONDS = 0.08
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
        completer = completing.Completions(
            helm.workspace, lambda: [*helm.pins, *(helm.state.memento if helm.state else ())]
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
        return "steer> " if self._helm.unfinished and not self._helm.reviewing else "> "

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
                is_idle = not (self._session.default_buffer.text or is_searching())
                if self._exit_code:
                    app.exit(exception=EOFError())
                elif helm.question and is_idle and time.monotonic() - self._touched > QUIET_SECONDS:
                    app.exit(result=None)
                await asyncio.sleep(_TICK_SECONDS)
        except Exception as error:
            app.exit(exception=error)

    def _width(self) -> int:
        return self._session.output.get_size().columns - 1

    def _above(self) -> StyleAndTextTuples:
        helm, width = self._helm, self._width()
        rows: StyleAndTextTuples = []
        if helm.at_work:
            frame = self._frames[int(time.monotonic() / _TICK_SECONDS) % len(self._frames)]
            doing = "pausing; Ctrl-D leaves" if helm.pausing else helm.worker.activity.line or "at work"
            rows += [("class:mark", f"{frame} "), ("class:status", status.fitted(doing, width - 2) + "\n")]
        elif helm.question and self._session.default_buffer.text:
            rows.append(("class:notice", status.fitted("Send or clear this line, then answer.", width) + "\n"))
        figures = status.figures(helm.state, helm.settings, helm.model, width)
        return [("", "\n"), *rows, ("class:status", f"{figures}\n"), ("class:mark", self.mark)]

    def _placeholder(self) -> StyleAndTextTuples:
        helm = self._helm
        if helm.question:
            return []
        if helm.reviewing:
            hint = "Ctrl-C stops the review"
        elif helm.unfinished:
            hint = "a note; Ctrl-C pauses" if helm.at_work else "a note, /resume or /new"
        else:
            hint = "a follow-up, /diff, /undo or /new" if helm.state else "a task; @ pins code, / lists commands"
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

        @keys.add("c-c", filter=~is_searching)
        @keys.add(Keys.SIGINT)
        def _interrupt(event: KeyPressEvent) -> None:
            if self._helm.at_work:
                self._helm.pause()
            elif event.current_buffer.text:
                event.current_buffer.reset()
            else:
                event.app.exit(exception=KeyboardInterrupt())

        return keys
