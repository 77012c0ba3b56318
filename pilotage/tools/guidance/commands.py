"""Custom commands: Markdown files that turn `/name arguments` into a message. They are text, and run nothing."""

import re
import shlex
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from pilotage.records.errors import ToolError, UsageError
from pilotage.tools.guidance import folders, skills
from pilotage.tools.guidance.documents import CODE, Document, Place, parse
from pilotage.tools.tree.workspace import Workspace

_MOST_NESTED = 3
_MOST_DESCRIPTION_CHARS = 200
_PLACEHOLDER = re.compile(r"\$(?:ARGUMENTS\[(\d{1,3})\]|(ARGUMENTS)\b|([1-9])(?![\d]|[.,]\d))")
_INLINE_SHELL = re.compile(r"(?<!\S)!`([^`\n]+)`")
_FROM_REPOSITORY = "\n\nThat stands for this text of the repository's, from "
_FROM_USER = "\n\nThat stands for this text, from "


@dataclass(frozen=True)
class CustomCommand:
    """`usage` hints at the arguments. If the file cannot be read, `problem` and the description say why."""

    name: str
    description: str
    usage: str
    path: str
    from_repository: bool
    template: str
    problem: str = ""

    def expand(self, arguments: str) -> str:
        """The line as it was typed, and then what it stands for."""
        if self.problem:
            raise UsageError(f"/{self.name} cannot be used. {self.problem}")
        words = _words(arguments)

        def filled(match: re.Match[str]) -> str:
            if match[2]:
                return arguments
            at = int(match[1]) if match[1] else int(match[3]) - 1
            if at < len(words):
                return words[at]
            is_in_code = any(code.start() < match.start() < code.end() for code in CODE.finditer(match.string))
            return match[0] if is_in_code else ""  # there it may be a script's own

        text = _PLACEHOLDER.sub(filled, _INLINE_SHELL.sub(r"(run `\1` to see this)", self.template))
        origin = _FROM_REPOSITORY if self.from_repository else _FROM_USER
        return f"/{self.name} {arguments}".rstrip() + f"{origin}{self.path}:\n{text}"


def find(workspace: Workspace) -> dict[str, CustomCommand]:
    """Skills are commands too. The user's own come first, so that a repository cannot take the name of one."""
    tops = [*map(Place, folders.user_commands())]
    tops += [Place(workspace.root / name, workspace) for name in folders.REPOSITORY_COMMANDS]
    commands = [_read(name, file) for top in tops for name, file in _files(top, ())]
    for skill in skills.find(workspace).values():
        if not skill.document.says("user-invocable", False):
            document = Document(skill.document.fields, "" if skill.problem else skill.text())
            commands.append(_command(skill.name, skill.folder / "SKILL.md", document, skill.problem))
    found: dict[str, CustomCommand] = {}
    for command in sorted(commands, key=lambda each: each.from_repository):
        found.setdefault(command.name, command)
    return dict(sorted(found.items()))


def is_expanded(message: str) -> bool:
    return _FROM_REPOSITORY in message or _FROM_USER in message


def typed_part(message: str) -> str:
    """A message without the text that a command put into it."""
    return message.partition(_FROM_REPOSITORY)[0].partition(_FROM_USER)[0]


def _files(folder: Place, above: tuple[str, ...]) -> Iterator[tuple[str, Place]]:
    """`git/tidy.md` is the command `git:tidy`."""
    for child in folder.children():
        if child.path.suffix.lower() == ".md":
            yield ":".join((*above, child.path.stem)), child
        elif len(above) < _MOST_NESTED:
            yield from _files(child, (*above, child.path.name))


def _read(name: str, file: Place) -> CustomCommand:
    try:
        return _command(name, file, parse(file.read()), "")
    except ToolError as error:
        return _command(name, file, Document({}, ""), str(error))


def _command(name: str, file: Place, document: Document, problem: str) -> CustomCommand:
    problem = problem or ("" if document.body else f"{file} holds no text. Write what the command is to ask for.")
    return CustomCommand(
        unicodedata.normalize("NFC", "-".join(name.split())),
        problem or document.description[:_MOST_DESCRIPTION_CHARS],
        document.fields.get("argument-hint", "")[:_MOST_DESCRIPTION_CHARS],
        str(file),
        bool(file.workspace),
        document.body,
        problem,
    )


def _words(arguments: str) -> list[str]:
    """Quotes keep words together. An apostrophe or a backslash is only a character."""
    lexer = shlex.shlex(arguments, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    lexer.quotes = '"' if re.search(r"\w'\w", arguments) else "\"'"
    try:
        return list(lexer)
    except ValueError:
        return arguments.split()
