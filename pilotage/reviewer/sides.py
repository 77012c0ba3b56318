"""One version of a file: which symbol owns each line, and its tokens with the layout left out."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from tree_sitter import Node

from pilotage.tools.symbols import syntax
from pilotage.tools.symbols.grammars import grammar_for, parse
from pilotage.tools.text.source import Source

TOP = ""
_WHOLE = ("string", "heredoc", "comment", "regex", "char", "jsx_text", "preproc_arg")
_ANY_QUOTES = ("python", "javascript", "typescript", "tsx")
_GROUPING = ("parenthesized_expression", "import_from_statement")


class Token(NamedTuple):
    """`depth` in the syntax tree stands for indentation and parentheses, where they mean something."""

    text: str
    depth: int
    is_prose: bool = False
    begins_statement: bool = False


class Side:
    def __init__(self, path: str, source: Source) -> None:
        self.path, self.source, self.grammar = path, source, grammar_for(path)
        self.outline = syntax.outline(self.grammar, source.data) if self.grammar else syntax.Outline((), ())

    @cached_property
    def owners(self) -> list[str]:
        """For each line, the innermost symbol around it. A member of one line belongs to its class, and
        whatever is defined in a function belongs to that.
        """
        owners = [TOP] * len(self.source.lines)
        functions = {each.name for each in self.outline.definitions if self._is_function(each)}
        for each in self.outline.definitions:
            if (outer := owners[each.line - 1]) == TOP or (each.end > each.start and outer not in functions):
                owners[each.start - 1 : each.end] = [each.name] * len(owners[each.start - 1 : each.end])
        return owners

    @cached_property
    def owned(self) -> dict[str, tuple[int, ...]]:
        owned: dict[str, list[int]] = {}
        for number, name in enumerate(self.owners, 1):
            owned.setdefault(name, []).append(number)
        return {name: tuple(numbers) for name, numbers in owned.items()}

    def texts(self, numbers: Iterable[int]) -> list[str]:
        """With odd bytes as they are, so that a change to one of them shows."""
        return [self.source.lines[number - 1].removesuffix("\n").removesuffix("\r") for number in numbers]

    def is_import(self, number: int) -> bool:
        return not self.source.line(number).strip() or any(number in lines for lines in self.outline.imports)

    def tokens(self, numbers: Iterable[int]) -> list[Token]:
        """Where there is no grammar, or it cannot read the file, each line is a token."""
        if self._by_line is None:
            return [Token(text, 0) for text in self.texts(numbers)]
        return list({at: token for number in numbers for at, token in self._by_line.get(number, ())}.values())

    def names(self, numbers: Iterable[int]) -> set[str]:
        """Those that the code on some lines uses, in the braces of a string too."""
        texts = [token.text for token in self.tokens(numbers) if not token.is_prose]
        inside = " ".join(part for text in texts for part in re.findall(r"\{([^{}]*)", text))
        return {*texts, *re.findall(r"\w+", inside)}

    def _is_function(self, definition: syntax.Definition) -> bool:
        assert self.grammar
        root, at = parse(self.grammar, self._data).root_node, definition.name_byte
        node = (name := root.descendant_for_byte_range(at, at + 1)) and name.parent
        kind = (node.child_by_field_name("value") or node).type if node else ""
        return any(word in kind for word in ("function", "method", "constructor"))

    @cached_property
    def _data(self) -> bytes:
        return self.source.data

    @cached_property
    def _by_line(self) -> dict[int, list[tuple[int, Token]]] | None:
        if not self.grammar or (root := parse(self.grammar, self.source.data).root_node).has_error:
            return None
        by_line: dict[int, list[tuple[int, Token]]] = {}
        statements = {node.start_byte for node in syntax.walk(root) if node.type.endswith("statement")}
        for node, depth in _leaves(root, self.grammar.name in _ANY_QUOTES):
            text = (node.text or b"").decode("utf-8", "surrogateescape").replace("\r\n", "\n").rstrip("\r")
            if self.grammar.name in _ANY_QUOTES and node.type == "string" and text[:1] + text[-1:] == "''":
                text = f'"{text[1:-1]}"'
            is_docstring = node.type == "string" and node.parent and node.parent.type == "expression_statement"
            is_comment = "comment" in node.type
            token = Token(
                text, 0 if is_comment else depth, is_comment or bool(is_docstring), node.start_byte in statements
            )
            for number in syntax.lines(node):
                by_line.setdefault(number, []).append((node.start_byte, token))
        return by_line


def module_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem in ("__init__", "index", "mod") else file.stem


def _leaves(root: Node, is_script: bool) -> Iterator[tuple[Node, int]]:
    stack = [(child, 0) for child in reversed(root.children)]
    while stack:
        node, depth = stack.pop()
        if not (children := node.children) or any(word in node.type for word in _WHOLE):
            yield node, depth
            continue
        kinds = [child.type for child in children]
        is_grouping = node.type in _GROUPING and b"?." not in (node.text or b"")
        if is_grouping:
            children = [child for child in children if child.type not in ("(", ")")]
        trails = kinds[-1] in (")", "]", "}") and kinds[-2:-1] == [","] and kinds[-3:-2] not in ([","], ["["])
        if trails and "subscript" not in node.type and not ("tuple" in node.type and kinds.count(",") == 1):
            children = [child for child in children if child != node.children[-2]]
        elif kinds[-1] == ";" and is_script and len(kinds) > 1 and node.type.endswith(("statement", "declaration")):
            children = children[:-1]
        stack += [(child, depth + (node.type != _GROUPING[0])) for child in reversed(children)]
