"""Showing a run as it goes, and putting its gates to the person if there is one."""

import sys
from argparse import Namespace
from contextlib import closing, suppress
from dataclasses import replace

from pilotage.cli.main import INTERRUPTED
from pilotage.demo import sample
from pilotage.engine.commands import processes
from pilotage.engine.core.state import State
from pilotage.engine.engine import Engine
from pilotage.llm import routing
from pilotage.llm.incoming import Incoming
from pilotage.llm.transport import Ending, Request
from pilotage.records.commands import Pause, Resume, Start
from pilotage.records.errors import UsageError
from pilotage.records.events import Progress, Stored
from pilotage.ui import follower, jsonl
from pilotage.ui.choosing import Overtaken
from pilotage.ui.terminal import Terminal
from pilotage.ui.text import plain


class _Session:
    def __init__(self, as_json: bool) -> None:
        self._terminal = None if as_json else Terminal()
        self._engine = Engine(self._hear, _transport)
        self._show = follower.InOrder(self._engine, self._terminal or jsonl.event)
        self._run = ""

    def follow(self, command: Start | Resume) -> int:
        with closing(self._engine):
            try:
                state = self._converse(command)
                code = state.exit_code
            except KeyboardInterrupt:
                if not self._run:
                    raise
                state, code = self._engine.state(self._run), INTERRUPTED
            finally:
                if self._terminal:
                    self._terminal.rest()
        if self._terminal:
            self._terminal.finish(state)
            places = {"Worktree": state.start.origin and state.start.root, "Branch": state.start.branch}
            for what, where in (places | {"Commit": state.commit[:12]}).items():
                if where:
                    self._terminal.console.print(plain(f"{what}: {where}"))
            for line in (each.command for each in processes.listed() if each.running):
                ending = f"`{line}` ends now, with Pilotage. At the prompt (`pilotage`) it would stay up."
                self._terminal.console.print(plain(ending))
        else:
            jsonl.status(state, exit_code=code, branch=state.start.branch, commit=state.commit)
        return code

    def _converse(self, command: Start | Resume) -> State:
        terminal, engine = self._terminal, self._engine
        if isinstance(command, Resume) and terminal:
            terminal.carry_on(engine.state(command.run))
        self._run = command.run if isinstance(command, Resume) else ""
        if not (terminal and sys.stdin.isatty() and sys.stdout.isatty()):
            return engine.submit(command)
        state = engine.converse(command, lambda waiting: self._past_gate(terminal, waiting))
        if state.status != "waiting":
            terminal.ring(state)
        return state

    def _past_gate(self, terminal: Terminal, state: State) -> State | None:
        """The run when it next rests, wherever its gate is answered. None if the gate is left open."""
        from pilotage.ui.dialog import GateDialog  # slow to import, and many runs ask nothing

        assert state.gate
        terminal.ring(state)
        terminal.show_gate(state.gate, state)
        dialog = GateDialog(terminal, self._engine, state.run, state.gate)
        try:
            is_answered = dialog.hold()
        except Overtaken as news:
            terminal.say(plain(f"\n{news}", "cyan"), *([plain(f"You had typed:\n{news.typed}")] if news.typed else []))
        else:
            if dialog.unsent and not is_answered:
                terminal.say(plain(f"\nNot sent:\n{dialog.unsent}"))
            return self._engine.submit(Resume(state.run)) if is_answered else None
        try:
            return follower.follow(self._engine, state.run, self._show, state.head)
        except KeyboardInterrupt:
            with suppress(UsageError):  # unless another process is at work on it, it has stopped already
                self._engine.submit(Pause(state.run))
            raise

    def _hear(self, news: Stored | Progress) -> None:
        if isinstance(news, Stored):
            self._run = self._run or news.run
        self._show(news)


def follow(arguments: Namespace, command: Start | Resume) -> int:
    if isinstance(command, Start) and getattr(arguments, "worktree", False):
        command = replace(command, worktree=True)
    return _Session(arguments.json).follow(command)


def _transport(request: Request, incoming: Incoming) -> Ending:
    return (sample.replay if request.model.name == sample.RECORDED else routing.send)(request, incoming)
