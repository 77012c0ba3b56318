"""One content of one file, with its syntax tree."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

from tree_sitter import Node

from pilotage.refactor import components
from pilotage.tools.symbols.grammars import Grammar, grammar_for, parse
from pilotage.tools.symbols.suffixes import COMPONENT
from pilotage.tools.symbols.syntax import walk

# The bytes from a start to an end, and the text that takes their place.
Edit = tuple[int, int, str]
_IN_WORD = re.compile(rb"[\w\x80-\xff]")


@dataclass(eq=False)
class File:
    """A file's content: `data` has no BOM, and for a notebook is its cells' text. `memo` keeps what was worked out.

    Once it is edited or moved, `successor` has the new File, and a function that gives an offset's place there.
    """

    path: str
    data: bytes
    memo: dict[Any, Any] = field(default_factory=dict)
    successor: "tuple[File, Callable[[int], int]] | None" = None

    @cached_property
    def grammar(self) -> Grammar | None:
        return components.grammar(self.data) if self.path.endswith(COMPONENT) else grammar_for(self.path)

    @cached_property
    def code(self) -> bytes:
        """What is parsed: the data, with a component's markup blanked."""
        return components.scripts(self.path, self.data) if self.path.endswith(COMPONENT) else self.data

    @cached_property
    def root(self) -> Node:
        assert self.grammar
        root = parse(self.grammar, self.code).root_node
        if root.has_error and self.grammar.name in ("typescript", "tsx"):
            mended = parse(self.grammar, _with_semicolons(self.code, root)).root_node
            return root if mended.has_error else mended
        return root

    def is_markup(self, offset: int) -> bool:
        """Whether a word of a component stands outside its scripts."""
        return self.code[offset] != self.data[offset]

    def text(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)

    def between(self, start: int, end: int) -> str:
        return self.data[start:end].decode("utf-8", "surrogateescape").replace("\r\n", "\n")

    def offsets(self, word: str) -> list[int]:
        """Where a word stands whole. Thousands of words are asked for, and a pattern for each would be slow."""
        needle, found, at = word.encode("utf-8", "replace"), [], -1
        while (at := self.data.find(needle, at + 1)) >= 0:
            if not (at and _IN_WORD.match(self.data, at - 1)) and not _IN_WORD.match(self.data, at + len(needle)):
                found.append(at)
        return found

    def node_at(self, offset: int) -> Node:
        return self.root.descendant_for_byte_range(offset, offset + 1) or self.root

    def named(self, word: str) -> list[Node]:
        """The tokens that are exactly this word, the whole content of a string included."""
        if ("named", word) not in self.memo:
            size, nodes = len(word.encode()), ((offset, self.node_at(offset)) for offset in self.offsets(word))
            self.memo["named", word] = [node for at, node in nodes if node.byte_range == (at, at + size)]
        return list(self.memo["named", word])

    def line_start(self, offset: int) -> int:
        return self.data.rfind(b"\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        """Where the next line starts."""
        return self.data.find(b"\n", offset) + 1 or len(self.data)

    def line_before(self, offset: int) -> bytes:
        """What stands before an offset on its line, up to 300 bytes of it."""
        return self.data[max(offset - 300, 0) : offset].rpartition(b"\n")[2]

    def starts_line(self, node: Node) -> bool:
        return not self.between(self.line_start(node.start_byte), node.start_byte).strip()

    def line_number(self, offset: int) -> int:
        return self.data.count(b"\n", 0, offset) + 1

    def indent(self, offset: int) -> str:
        line = self.between(self.line_start(offset), self.line_end(offset))
        return line[: len(line) - len(line.lstrip(" \t"))]

    def place(self, offset: int) -> str:
        return f"{self.path}:{self.line_number(offset)}"

    def latest(self, offset: int) -> "tuple[File, int]":
        """Where an offset has come to be, after all edits and moves."""
        file = self
        while file.successor:
            file, follow = file.successor
            offset = follow(offset)
        return file, offset


Site = tuple[File, Node]


def _with_semicolons(data: bytes, root: Node) -> bytes:
    """The grammar reads a line that opens with `<T>(` as part of the type above it, unless a blank becomes `;`."""
    mended = bytearray(data)
    for last, token in pairwise(node for node in walk(root) if not node.children and node.type != "comment"):
        opens_line = token.type == "<" and last.end_point[0] < token.start_point[0] and token.start_point[1]
        if opens_line and re.fullmatch(rb"\w+|[>)\]}]", last.text or b"") and data[token.start_byte - 1] in b" \t":
            mended[token.start_byte - 1] = ord(";")
    return bytes(mended)
