"""Reading lines until the person leaves, and telling what each one means."""

import os
import signal
from contextlib import suppress
from pathlib import Path

from rich.text import Text

from pilotage import __version__
from pilotage.engine.commands import custom, processes
from pilotage.interactive import mentions, preloading, slash
from pilotage.interactive.commands import conversation, steering
from pilotage.interactive.helm import Helm
from pilotage.interactive.line import Line
from pilotage.llm import images
from pilotage.memento import entries
from pilotage.records.commands import Attachment, Share, Start, Steer
from pilotage.records.errors import PilotageError, ToolError, UsageError
from pilotage.ui import text
from pilotage.ui.conversation import is_image, latest_task, title
from pilotage.ui.text import plain

_SHARED_LINES = 200


class Loop:
    """`first` holds all that the command line says about the first message, which has no words yet."""

    def __init__(self, first: Start, continues: bool) -> None:
        self._helm = helm = Helm(first)
        for target in first.pins:
            entries.named(helm.workspace(), target)
        if continues:
            helm.take_up(latest_task(helm.engine, helm.engine.latest_conversation(first.folder)))
        self._line = Line(helm)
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
                    self._helm.worker.pause()
                    self._helm.tell("Ctrl-D leaves.")
        except EOFError:
            if self._helm.at_work:
                self._helm.tell("Pausing the run.")
        finally:
            for each in endings:
                signal.signal(each, signal.SIG_IGN)
            self._helm.close()
        self._take_leave()

    def _greet(self) -> None:
        helm = self._helm
        helm.terminal.say(Text.assemble((f"Pilotage {__version__}", "bold"), plain(f" in {helm.root}", "dim")))
        if helm.no_model:
            helm.tell(f"{helm.no_model} Here, /model NAME names one.", "yellow")
        if helm.has_task:
            conversation.recap(helm)
            return
        with suppress(PilotageError):
            latest = helm.engine.state(helm.engine.latest_conversation(helm.folder))
            if latest.start.only_looks or helm.engine.is_at_work(latest.run):
                return
            if latest.ended:
                helm.tell(f"/resume continues the last conversation: {title(latest, 60)}")
            else:
                helm.tell(f"/resume goes on with run {latest.run}: {title(latest, 100)}", "")

    def _take_leave(self) -> None:
        helm = self._helm
        for process in processes.listed():
            if process.running:
                helm.tell(f"Stopping {text.one_line(process.command)}")
        if state := helm.state:
            how = "pilotage --continue" if state.ended else f"pilotage resume {state.run}"
            helm.terminal.console.print(plain(f"Go on with: {how}"))

    def _turn(self) -> None:
        helm = self._helm
        if not (helm.no_model or helm.at_work):
            preloading.begin(helm.model, helm.settings)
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
            helm.warn(error)
            if line and _holds_prose(line.strip()):
                helm.draft = helm.draft or line
        finally:
            helm.terminal.rest()
        helm.ask_again()

    def _take(self, line: str) -> None:
        helm, mark = self._helm, self._line.mark
        helm.terminal.say(
            Text.assemble((f"\n{mark}", "bold cyan"), plain(line.replace("\n", "\n" + " " * len(mark)), "bold"))
        )
        helm.last_line = line
        if line.startswith("!"):
            self._share(line[1:].strip())
        elif slash.own(line):
            name, arguments = slash.split(line)
            if name in ("plan", "accept"):
                helm.require_rest()
                self._attach(arguments)
            slash.carry_out(helm, line)
        elif message := custom.expand(helm.place, line):
            self._attach(line)
            self._send(message)
        elif slash.is_command(line):
            slash.carry_out(helm, line)
        else:
            self._attach(line)
            if mentions.has_words(line):
                self._send(line)

    def _send(self, message: str) -> None:
        helm = self._helm
        if not helm.unfinished:
            helm.start(Start(helm.folder, message))
            return
        helm.send(lambda run: Steer(run, message))
        if not (helm.at_work or helm.question):
            helm.resume()

    def _share(self, command: str) -> None:
        helm = self._helm
        if helm.at_work and not helm.has_task:
            helm.require_rest()
        try:
            after = helm.task().run if helm.has_task else ""
            state = helm.engine.submit(Share(helm.folder, command, after, dict(helm.options)))
        except KeyboardInterrupt:
            helm.tell("The command was stopped, and nothing is shared.", "yellow")
            return
        helm.terminal.rest()
        rows = state.summary.split("\n")
        if len(rows) > _SHARED_LINES:
            helm.tell(f"... {len(rows) - _SHARED_LINES} earlier lines; `pilotage show {state.run}` prints them")
        helm.tell("\n".join(rows[-_SHARED_LINES:]) or "(no output)", "" if state.summary else "dim")
        if not after:
            helm.take_up(state.run)
        elif helm.unfinished:
            helm.tell("The run under way does not see this. The next message will.")

    def _attach(self, line: str) -> None:
        """Pin what a line mentions, and take its images. What names nothing holds it back once: it may be a typo."""
        helm, pins, shown = self._helm, [], {}
        workspace = helm.workspace()
        for target in mentions.targets(line):
            try:
                if is_image(target):
                    shown[target] = _image(workspace.root, target)
                else:
                    entries.named(workspace, target)
                    pins.append(target)
            except ToolError as error:
                if not mentions.has_words(line):
                    raise
                if line != self._doubted:
                    self._doubted = line
                    raise ToolError(f"{error}\nMend it, or press Enter to send it as plain text.") from None
        if shown and helm.unfinished:
            raise UsageError("A note takes no image. Send it with a message, once this run has ended.")
        for target in pins:
            steering.pin(helm, target)
        for target, image in shown.items():
            helm.next.images[target] = image
            helm.tell(f"  attached {target}", "cyan")


def _image(root: Path, target: str) -> Attachment:
    """It may lie anywhere, as a screenshot does."""
    try:
        image = images.attachment(root / os.path.expanduser(target))  # noqa: PTH111  (it passes over an unknown ~user)
    except UsageError as error:
        raise ToolError(str(error)) from None
    images.data_url(image)  # it refuses what is no image
    return image


def _holds_prose(line: str) -> bool:
    """Whether a line is worth offering again after an error."""
    if command := slash.own(line):
        return command.takes_prose and slash.split(line)[1] not in ("", *command.words)
    return len(line.split()) > 1 if slash.is_command(line) else mentions.has_words(line) and line != "!"
