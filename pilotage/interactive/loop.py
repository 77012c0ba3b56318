"""Reading lines until the person leaves, and telling what each one means."""

import signal
from contextlib import suppress
from pathlib import Path

from rich.text import Text

from pilotage import __version__
from pilotage.interactive import mentions, slash
from pilotage.interactive.helm import Helm
from pilotage.interactive.line import Line
from pilotage.memento import entries
from pilotage.records.commands import Steer
from pilotage.records.errors import PilotageError, ToolError
from pilotage.ui.text import plain


class Loop:
    def __init__(self, folder: Path) -> None:
        self._helm = Helm(folder)
        self._line = Line(self._helm)
        self._doubted = ""

    def run(self) -> None:
        # The prompt outlives a KeyboardInterrupt, which is what these raise in the other commands.
        endings = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) != signal.SIG_IGN]
        for each in endings:
            signal.signal(each, lambda number, _: self._line.end(128 + number))
        try:
            self._greet()
            while True:
                try:
                    self._turn()
                except KeyboardInterrupt:
                    self._helm.pause()
                    self._helm.tell("Ctrl-D leaves.")
        except EOFError:
            if self._helm.at_work:
                self._helm.tell("Pausing the run.")
        finally:
            for each in endings:
                signal.signal(each, signal.SIG_IGN)
            self._helm.close()
        if (state := self._helm.state) and not state.ended:
            self._helm.terminal.console.print(f"Go on with: pilotage resume {state.run}")

    def _greet(self) -> None:
        helm = self._helm
        helm.terminal.say(Text.assemble((f"Pilotage {__version__}", "bold"), plain(f" in {helm.root}", "dim")))
        if helm.no_model:
            helm.tell(f"{helm.no_model} Here, /model NAME names one.", "yellow")
        with suppress(PilotageError):
            latest = helm.engine.state(
                helm.engine.find_run(helm.folder, None, lambda state: not state.start.only_looks)
            )
            if not (latest.ended or latest.start.only_looks or helm.engine.is_at_work(latest.run)):
                helm.tell(f"/resume goes on with run {latest.run}: {' '.join(latest.title.split())[:100]}", "")

    def _turn(self) -> None:
        helm = self._helm
        draft, helm.draft = helm.draft, ""
        line = self._line.read(draft)
        try:
            if line is not None:
                self._take(line.strip())
                helm.catch_up()
            elif question := helm.question:
                helm.question = None
                question()
        except (PilotageError, OSError) as error:
            helm.tell(str(error), "yellow")
        finally:
            helm.terminal.rest()
        helm.ask_again()

    def _take(self, line: str) -> None:
        helm, mark = self._helm, self._line.mark
        helm.terminal.say(
            Text.assemble((f"\n{mark}", "bold cyan"), plain(line.replace("\n", "\n" + " " * len(mark)), "bold"))
        )
        if slash.is_command(line):
            slash.carry_out(helm, line)
            return
        for target in self._found(line):
            slash.pin(helm, target)
        if not mentions.has_words(line):
            return
        if not helm.unfinished:
            helm.start(line)
            return
        helm.send(lambda run: Steer(run, line))
        if not (helm.at_work or helm.question):
            helm.resume()

    def _found(self, line: str) -> list[str]:
        """The mentions that name something. One that does not holds the line back once, as it may be a typo."""
        found, workspace = [], self._helm.workspace()
        for target in mentions.targets(line):
            try:
                entries.named(workspace, target)
                found.append(target)
            except ToolError as error:
                if not mentions.has_words(line):
                    raise
                if line != self._doubted:
                    self._helm.draft = self._doubted = line
                    raise ToolError(f"{error}\nMend it, or press Enter to send it as plain text.") from None
        return found
