"""Telling a slash command from a message, and carrying it out."""

import difflib
import re
from collections.abc import Iterable

from rich.text import Text

from pilotage.engine.commands import custom
from pilotage.interactive.commands import Slash, conversation, looking, reviewing, settings, steering
from pilotage.interactive.helm import Helm
from pilotage.records.errors import UsageError
from pilotage.ui import text

_ALIASES = {"": "help", "?": "help", "exit": "quit", "todos": "todo", "clear": "new"}
_KEYS = {
    "@path @symbol": "pin it into the memento",
    "@shot.png": "show the model an image",
    "!command": "run it yourself, and share its output",
    "Alt-Enter": "begin a new line; so does \\ Enter",
    "Up, Ctrl-R": "recall or search earlier lines",
    "Ctrl-C": "pause the run, or clear the line",
    "Ctrl-D": "leave",
}
_COLUMN = 28


def is_command(line: str) -> bool:
    """A task may begin with an absolute path."""
    return bool(re.match(r"/[\w?:-]*(\s|\Z)", line))


def split(line: str) -> tuple[str, str]:
    """The name of the command, and its arguments."""
    name, *rest = re.split(r"\s+", line[1:], maxsplit=1)
    return _ALIASES.get(name, name), "".join(rest)


def own(line: str) -> Slash | None:
    """Ours come before a custom command of the same name."""
    return COMMANDS.get(split(line)[0]) if is_command(line) else None


def carry_out(helm: Helm, line: str) -> None:
    name, arguments = split(line)
    if not (command := COMMANDS.get(name)):
        known = [*COMMANDS, *(each.name for each in custom.listed(helm.place))]
        close = "".join(f" Did you mean /{each}?" for each in difflib.get_close_matches(name, known, 1))
        raise UsageError(f"There is no command /{name:.40}.{close} /help lists them.")
    if not (match := re.fullmatch(command.takes, arguments, re.DOTALL)):
        problem = f"does not take {arguments!r:.60}" if arguments else "needs more"
        raise UsageError(f"/{name} {problem}. Write: /{name} {command.usage}".rstrip())
    command.act(helm, *match.groups(""))


def _help(helm: Helm) -> None:
    _list(helm, ((f"/{name} {each.usage}", each.summary) for name, each in COMMANDS.items()))
    _list(helm, _KEYS.items())
    if added := custom.listed(helm.place):
        taken = "not usable, as Pilotage has a command of this name"
        _list(
            helm,
            ((f"/{each.name} {each.usage}", taken if each.name in COMMANDS else each.description) for each in added),
        )


def _list(helm: Helm, rows: Iterable[tuple[str, str]]) -> None:
    column = _COLUMN if helm.terminal.console.width >= 80 else 0
    helm.tell("")
    for left, right in (map(text.one_line, row) for row in rows):
        gap = " " * (column - len(left)) if len(left) < column else "\n" + " " * (column or 2)
        helm.terminal.say(Text.assemble((left, "cyan"), gap, right))


def _quit(_: Helm) -> None:
    raise EOFError


COMMANDS = {
    **conversation.COMMANDS,
    **steering.COMMANDS,
    **reviewing.COMMANDS,
    **looking.COMMANDS,
    **settings.COMMANDS,
    "help": Slash(_help, "list commands and keys"),
    "quit": Slash(_quit, "leave; a run at work is paused"),
}
