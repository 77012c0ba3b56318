"""A shell command as the parts that policies judge: every command and redirection in it, however they are nested."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from pilotage.tools.symbols.grammars import BASH, parse
from pilotage.tools.symbols.syntax import text, walk

# Syntax that runs nothing, writes nothing and sets nothing by itself.
_INERT = {
    *("program", "list", "pipeline", "subshell", "negated_command", "redirected_statement"),
    *("command_name", "word", "number", "string", "string_content", "raw_string", "concatenation"),
    *("command_substitution", "process_substitution", "simple_expansion", "variable_name", "special_variable_name"),
    "file_descriptor",
}
_HARMLESS_REDIRECT = re.compile(r"\d?>&\d|(\d?>>?|&>)\s*/dev/null|<\s*[\w./-]+")
# The grammar and bash disagree on where words and comments end around these.
_TREACHEROUS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]|\\(\s|$)|\n\s*\\|[^\S \t\n]")
_WRAPPERS = {"env", "sudo", "doas", "command", "exec", "nohup", "nice", "time", "timeout", "xargs", "builtin", "find"}
_MOST_NESTED = 5


@dataclass(frozen=True)
class Part:
    """`text` is a command as written, or `> FILE`. It is None for syntax whose effect cannot be told, such as a loop.

    `readings` are what it may come to once quotes, folders and wrappers such as `env` are taken off. They are
    guesses, and so good for refusing but never for allowing.
    """

    text: str | None
    readings: tuple[tuple[str, ...], ...] = ()

    def is_covered(self, pattern: str) -> bool:
        return pattern == "*" or (self.text is not None and _matches(pattern, self.text))

    def resembles(self, pattern: str) -> bool:
        return self.is_covered(pattern) or any(_matches(pattern, " ".join(words)) for words in self.readings)


def parts(command: str, depth: int = 0) -> list[Part]:
    root = parse(BASH, command.replace("\\\n", "").encode("utf-8", "replace")).root_node
    found = [part for node in walk(root) if (part := _part(node, depth))]
    unclear = root.has_error or _TREACHEROUS.search(command) or not found
    return list(dict.fromkeys(found + ([Part(None)] if unclear else [])))


def simple_commands(command: str) -> list[tuple[str, ...]]:
    """The words of each command of a chain or pipe, in order, without quotes and assignments."""
    found, root = [], parse(BASH, command.replace("\\\n", "").encode("utf-8", "replace")).root_node
    for node in walk(root, enters=lambda each: each.type != "command"):
        if node.type == "command":
            words = (each for each in node.named_children if each.type not in ("file_redirect", "variable_assignment"))
            found.append(tuple(_unquoted(text(word)) for word in words))
    return list(filter(None, found))


def _part(node: Node, depth: int) -> Part | None:
    if node.type == "command":
        words = [child for child in node.named_children if child.type != "file_redirect"]
        readings = tuple(_readings([_unquoted(text(w)) for w in words if w.type != "variable_assignment"], depth))
        broken = any(child.type == "word" and "\n" in text(child) for child in walk(node))
        return Part(None if broken else " ".join(map(text, words)), readings)
    if node.type == "file_redirect":
        if _HARMLESS_REDIRECT.fullmatch(text(node)):
            return None
        # The grammar takes the words after a redirection for more targets, but they are the command's.
        targets, sign = node.children_by_field_name("destination"), "<" if "<" in text(node)[:2] else ">"
        readings = tuple((sign, _unquoted(text(target))) for target in targets[:1])
        return Part(f"{sign} {text(targets[0])}" if len(targets) == 1 else None, readings)
    if node.type in ("word", "string_content"):
        # The grammar leaves some substitutions unparsed, such as backquotes escaped within backquotes.
        return Part(None) if "`" in text(node) or "$(" in text(node) else None
    return Part(None) if node.is_named and node.type not in _INERT else None


def _readings(words: list[str], depth: int) -> Iterator[tuple[str, ...]]:
    wrapped = bool(words) and words[0].rpartition("/")[2] in _WRAPPERS
    for start in range(min(len(words), 12 if wrapped else 1)):
        program, rest = words[start].rpartition("/")[2], words[start + 1 :]
        while program == "git" and rest and rest[0].startswith("-"):
            rest = rest[2 if rest[0] in ("-C", "-c", "--git-dir", "--work-tree") else 1 :]
        yield (program, *rest)
        if program in ("sh", "bash", "zsh", "dash", "eval") and depth < _MOST_NESTED:
            script = " ".join(rest if program == "eval" else [word for word in rest if word[:1] != "-"][:1])
            yield from (reading for part in parts(script, depth + 1) for reading in part.readings)


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def _matches(pattern: str, words: str) -> bool:
    """`*` stands for any text. A final ` *` also matches no arguments at all."""
    head = " ".join(pattern.split())
    expression = ".*".join(map(re.escape, head.removesuffix(" *").split("*")))
    return bool(re.fullmatch(expression + ("( .*)?" if head.endswith(" *") else ""), words, re.DOTALL))
