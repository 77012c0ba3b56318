"""Free text from the person: an answer or a note. What is pasted keeps its lines, and is one text."""

import asyncio
import os
import sys

from prompt_toolkit import PromptSession
from prompt_toolkit.filters import is_searching
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import ColorDepth, Output
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.utils import is_dumb_terminal

from pilotage.ui.choosing import POLL_SECONDS, Overtaken, has_input, why_overtaken
from pilotage.ui.text import safe


def output() -> Output:
    made = Vt100_Output.from_pty(sys.stdout, os.environ.get("TERM"), ColorDepth.from_env())
    # A late reply to a query for the cursor's position would land in a gate's answer.
    made.enable_cpr = False
    return made


def line_keys() -> KeyBindings:
    """The keys that put several lines into one text. Enter is left to the caller, who asks `breaks_line` first."""
    keys = KeyBindings()

    @keys.add("escape", "enter", filter=~is_searching)
    @keys.add("escape", "c-j", filter=~is_searching)  # as it arrives when typed between two prompts
    def _new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @keys.add(Keys.BracketedPaste)
    def _paste(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text(pasted(event))

    return keys


def pasted(event: KeyPressEvent) -> str:
    return safe(event.data.replace("\r\n", "\n").replace("\r", "\n"))


def breaks_line(event: KeyPressEvent) -> bool:
    """Turn a backslash before Enter into a new line, and say whether there was one."""
    buffer = event.current_buffer
    if is_break := buffer.document.text_before_cursor.endswith("\\"):
        buffer.delete_before_cursor()
        buffer.insert_text("\n")
    return is_break


def read_text(label: str, draft: str = "") -> str:
    """The person goes on from `draft`. Raises EOFError at Ctrl-D, and Overtaken as `choosing.watching` says."""
    keys = line_keys()

    @keys.add("enter", filter=~is_searching)
    def _enter(event: KeyPressEvent) -> None:
        # Not every terminal marks a paste, but no hand types on in the same instant.
        if event.key_processor.input_queue or has_input(0.02):
            event.current_buffer.insert_text("\n")
        elif not breaks_line(event):
            event.current_buffer.validate_and_handle()

    async def watch() -> None:
        while not (why := why_overtaken()):
            await asyncio.sleep(POLL_SECONDS)
        if not session.app.is_done:
            session.app.exit(exception=Overtaken(why, session.default_buffer.text))

    def begin() -> None:
        session.app.create_background_task(watch())

    sys.stdout.write(f"{label}:\n")
    sys.stdout.flush()
    session: PromptSession[str] = PromptSession(
        "> ", prompt_continuation="  ", key_bindings=keys, output=None if is_dumb_terminal() else output()
    )
    typed = session.prompt(default=draft, pre_run=begin).strip("\n").rstrip()
    return typed if "\n" in typed else typed.lstrip()
