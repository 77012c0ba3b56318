"""The edit language's syntax: a subset of vim's ex commands. docs/edit-language.md says where it differs and why."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from pilotage.records.errors import ToolError
from pilotage.tools.text.source import body, split_lines

MAX_COMMANDS = 10_000
_LINE = r"(?:\d{1,9}|\$)"
_COMMAND = re.compile(
    rf"""(?:(?P<all>%)|(?P<start>{_LINE})(?:\s*,\s*(?P<end>{_LINE}))?)\s*
    (?: s(?P<substitution>[^\w\s].*)
      | (?:(?P<verb>[caid]|>+|<+) | (?P<carry>[mt])\s*(?P<target>{_LINE})) \s*(?:"(?P<guard>.*))? )""",
    re.VERBOSE,
)
_HELP = "Commands are :e PATH, :need WHAT, and :N or :N,M followed by c, a, i, d, s/old/new/, mN, tN, > or <."
_FENCE = re.compile(r"\s*(`{3,}|~{3,})[\w-]*\s*")


class NeedError(ToolError):
    """The script's author says that something is missing."""


@dataclass(frozen=True)
class Edit:
    """One command. A line number of None means the last line."""

    path: str
    written: str
    verb: str
    start: int | None
    end: int | None
    text: tuple[str, ...] = ()
    target: int | None = None
    guard: str = ""
    old: str = ""
    new: str = ""
    every: bool = False

    def refusal(self, reason: str) -> ToolError:
        return ToolError(f"{self.path}, `{self.written[:80]}`: {reason}")


def parse(script: str, unmask: Callable[[str], str] = str) -> list[Edit]:
    """Prose may stand before the first command and outside fences. Anywhere else it may be text that lost its place.

    `unmask` is for the texts that are looked for in a file, where a secret has no mask.
    """
    lines = (body(line) for line in split_lines(_dedented(script)))
    edits: list[Edit] = []
    path, in_prose, fenced, commands = "", True, False, 0
    for line in lines:
        if _FENCE.fullmatch(line):
            fenced, in_prose = not fenced, fenced
        elif line.startswith(":"):
            in_prose, commands, (word, _, rest) = False, commands + 1, line[1:].strip().partition(" ")
            if word == "need":
                more = [each[5:].strip() for each in lines if each.startswith(":need ")]
                raise NeedError(", ".join([rest.strip(), *more]) or "more context")
            if word == "e" and rest.strip():
                path = rest.strip()
            elif word not in ("w", "wq", "x") or rest:
                edits.append(_edit(path, line, lines))
        elif line.strip() and commands and not in_prose:
            raise ToolError(f"{line[:80]!r} is neither a command nor inside the text of one. {_HELP}")
        if commands > MAX_COMMANDS:
            raise ToolError(f"The script has over {MAX_COMMANDS:,} commands. Split it.")
    if not commands:
        raise ToolError(f"There is no command in the script. {_HELP}")
    return [replace(edit, old=unmask(edit.old), guard=unmask(edit.guard)) for edit in edits]


def _dedented(script: str) -> str:
    """A script written inside a plan is often indented as a whole."""
    return textwrap.dedent(script) if re.match(r"\s*?^[ \t]+:", script, re.MULTILINE) else script


def _edit(path: str, line: str, lines: Iterator[str]) -> Edit:
    if not (match := _COMMAND.fullmatch(line[1:].lstrip())):
        raise ToolError(f"`{line[:80]}` is not a command. {_HELP}")
    if not path:
        raise ToolError(f"`{line[:80]}` comes before any file is chosen. Begin with :e PATH.")
    start, end = ("1", "$") if match["all"] else (match["start"], match["end"] or match["start"])
    edit = Edit(
        path,
        line,
        match["verb"] or match["carry"] or "s",
        _number(start),
        _number(end),
        target=_number(match["target"] or "$"),
        guard=(match["guard"] or "").strip(),
    )
    if edit.verb == "s":
        return _substitution(edit, match["substitution"])
    return replace(edit, text=_text(edit, lines)) if edit.verb in "cai" else edit


def _number(address: str) -> int | None:
    return None if address == "$" else int(address)


def _substitution(edit: Edit, rest: str) -> Edit:
    parts = rest[1:].split(rest[0])
    flags = parts[2].strip() if len(parts) == 3 else ""
    if len(parts) not in (2, 3) or flags not in ("", "g") or not parts[0]:
        raise edit.refusal(
            "write s/old/new/ or s/old/new/g, with a delimiter that is in neither text. Nothing can be escaped."
        )
    return replace(edit, old=parts[0], new=parts[1], every=flags == "g")


def _text(edit: Edit, lines: Iterator[str]) -> tuple[str, ...]:
    text: list[str] = []
    for line in lines:
        if line == ".":
            return tuple(text)
        text.append(line[1:] if line and not line.strip(".") else line)
    raise edit.refusal("its text never ends. End it with a line that holds one dot.")
