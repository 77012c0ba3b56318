"""Placeholders in a workflow's prompts and commands. A value is put in once, and never read for further ones."""

import difflib
import re
import shlex
from collections.abc import Callable, Sequence

from pilotage.records.errors import ToolError
from pilotage.tools.symbols.grammars import BASH, parse

FIELDS = ("output", "digest", "notes")
_PLAIN = ("task", "diff")
_ANY = re.compile(r"\{\{\s*([^{}\n]{1,200}?)\s*\}\}")
# What closes and reopens the quotes around a value, by the syntax that it stands in.
_QUOTES = {"word": "", "string_content": '"', "raw_string": "'"}
# Here the shell would read a value again, or not as an argument.
_UNSAFE = ("heredoc", "arithmetic", "subscript", "expansion", "test_command", "command_name", "c_style", "ERROR")


def names(text: str) -> list[str]:
    """Other text in double braces, such as a template's, is left alone."""
    return [name for name in _ANY.findall(text) if _is_ours(name)]


def fault(name: str, earlier: Sequence[str], later: Sequence[str]) -> str:
    """What is wrong with a placeholder, if anything."""
    parts = name.split(".")
    if name in _PLAIN:
        return ""
    if len(parts) != 3 or parts[0] != "steps" or parts[2] not in FIELDS:
        return (
            f"{{{{{name}}}}} is no placeholder. "
            + "Write {{task}}, {{diff}}, or {{steps.LABEL.output}}, digest or notes."
        )
    if parts[1] in later:
        return f"{{{{{name}}}}} refers to a step that has not run by then. Move {parts[1]} up, or name an earlier one."
    return "" if parts[1] in earlier else no_such_label(parts[1], [*earlier, *later])


def no_such_label(label: str, labels: Sequence[str]) -> str:
    close = difflib.get_close_matches(label, labels, 1, 0.5)
    return f"There is no step {label!r}. " + (f"Did you mean {close[0]}?" if close else f"Use: {', '.join(labels)}.")


def filled(text: str, value: Callable[[str], str]) -> str:
    return _ANY.sub(lambda match: value(match[1]) if _is_ours(match[1]) else match[0], text)


def filled_command(command: str, value: Callable[[str], str]) -> str:
    """Each value stays within one argument, whether its placeholder stands in quotes or not."""
    quotes = iter(_quotes(command))
    return filled(command, lambda name: (quote := next(quotes)) + _quoted(value(name)) + quote)


def _quoted(value: str) -> str:
    quoted = shlex.quote(value.replace("\0", ""))
    return quoted if quoted.startswith("'") else f"'{quoted}'"


def _quotes(command: str) -> list[str]:
    mark = "PILOTAGEVALUE"
    data, quotes = filled(command, lambda _: mark).encode("utf-8", "replace"), []
    root = parse(BASH, data).root_node
    for match in re.finditer(mark.encode(), data):
        node = around = root.descendant_for_byte_range(*match.span())
        is_safe = node and node.type in _QUOTES and not data[: match.start()].endswith((b"\\", b"$"))
        while around and is_safe:
            is_safe = not any(word in around.type for word in _UNSAFE) and not (around.text or b"").startswith(b"`")
            around = around.parent
        if not (node and is_safe):
            raise ToolError("A placeholder must be an argument, or part of one. It cannot stand where this one does.")
        quotes.append(_QUOTES[node.type])
    return quotes


def _is_ours(name: str) -> bool:
    first = name.partition(".")[0]
    return name.lower() in (*_PLAIN, "tasks") or ("." in name and first.lower() in ("step", "steps"))
