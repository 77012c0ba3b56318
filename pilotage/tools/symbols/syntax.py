"""What one file's syntax tree tells: its definitions, its imports, and where a name is used."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tree_sitter import Node, QueryCursor

from pilotage.tools.symbols.grammars import Grammar, parse, query
from pilotage.tools.text.notebooks import MARKER

_WRAPPERS = {
    *("decorated_definition", "export_statement", "lexical_declaration", "variable_declaration"),
    *("ambient_declaration", "expression_statement", "template_declaration", "type_declaration"),
    *("const_declaration", "var_declaration"),
}
_ATTACHED = {"comment", "line_comment", "block_comment", "attribute_item", "decorator"}
_BODIES = {
    *("module", "program", "source_file", "translation_unit", "compilation_unit", "block", "statement_block"),
    *("compound_statement", "body_statement", "statement_list", "class_body", "declaration_list"),
    *("field_declaration_list", "interface_body", "constructor_body"),
}
_OTHER_NAMES = ("constant", "simple_symbol", "preproc_arg")
_LONGEST_STATEMENT = 20


@dataclass(frozen=True)
class Definition:
    """A definition, by its dotted name. `start` to `end` include comments and decorators; `line` holds the name."""

    name: str
    start: int
    end: int
    line: int
    name_byte: int


@dataclass(frozen=True)
class Outline:
    definitions: tuple[Definition, ...]
    imports: tuple[range, ...]

    def around(self, line: int) -> Definition | None:
        """The innermost definition that holds a line."""
        return self._innermost.get(line)

    @cached_property
    def _innermost(self) -> dict[int, Definition]:
        return {line: each for each in self.definitions for line in range(each.start, each.end + 1)}


def text(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def lines(node: Node) -> range:
    """The lines of a node, counted from 1. Some nodes end just after their last line feed."""
    row, column = node.end_point
    first = node.start_point[0] + 1
    return range(first, max(row + bool(column), first) + 1)


def walk(node: Node, enters: Callable[[Node], object] | None = None) -> Iterator[Node]:
    """A node and all below it, in order. With `enters`, only the nodes that it accepts are looked into."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        if not enters or enters(node):
            stack += reversed(node.children)


@lru_cache(256)
def outline(grammar: Grammar, data: bytes) -> Outline:
    matches = [found for _, found in QueryCursor(query(grammar)).matches(parse(grammar, data).root_node)]
    named = [((found.get("def") or found["scope"])[0], found) for found in matches if "name" in found]
    named.sort(key=lambda each: (each[0].start_byte, -each[0].end_byte))
    definitions: dict[int, Definition] = {}
    enclosing: list[tuple[Node, str]] = []
    for node, found in named:
        while enclosing and (enclosing[-1][0].end_byte <= node.start_byte or enclosing[-1][0] == node):
            enclosing.pop()
        name = _declared(found["name"][0])
        parts = [outer for _, outer in enclosing[-1:]] + [_plain(each) for each in (*found.get("owner", ()), name)]
        enclosing.append((node, ".".join(parts)))
        if "def" in found:
            start, end = _extent(node)
            last = name.child_by_field_name("name") or name
            definitions[last.start_byte] = Definition(".".join(parts), start, end, lines(last).start, last.start_byte)
    imports = [found["import"][0] for found in matches if "import" in found]
    # An import inside a function or an `if` is indented, and is no part of the file's head.
    return Outline(tuple(definitions.values()), tuple(lines(node) for node in imports if node.start_point[1] <= 3))


def word_pattern(name: str) -> re.Pattern[bytes]:
    # The name comes first, so that the search can skip ahead to it.
    word = re.escape(name.encode("utf-8", "replace"))
    return re.compile(rb"%s(?:(?<![\w\x80-\xff]%s)|(?<=\xef\xbb\xbf%s))(?![\w\x80-\xff])" % (word, word, word))


def uses(grammar: Grammar, data: bytes, name: str) -> list[Node]:
    """Where a name stands as an identifier, so not in a comment or a string, and is not being defined."""
    root = parse(grammar, data).root_node
    defining = {definition.name_byte for definition in outline(grammar, data).definitions}
    nodes = (root.descendant_for_byte_range(*match.span()) for match in word_pattern(name).finditer(data))
    used = (node for node in nodes if node and node.start_byte not in defining)
    return [node for node in used if "identifier" in node.type or node.type in _OTHER_NAMES]


def statement_around(grammar: Grammar, data: bytes, line: int) -> range:
    """The lines of the statement that a line is part of, as far as that is short."""
    start = sum(map(len, data.split(b"\n", line - 1)[:-1])) + line - 1
    start += len(re.match(rb"[ \t]*", data[start : start + 200])[0])  # type: ignore[index]
    node, found = parse(grammar, data).root_node.descendant_for_byte_range(start, start + 1), range(line, line + 1)
    while node and node.type not in _BODIES and len(lines(node)) <= _LONGEST_STATEMENT and line in lines(node):
        found, node = lines(node), node.parent
    return found


def end_of_call(grammar: Grammar, data: bytes, line: int) -> int:
    """The last line of the arguments that open on a line."""
    nodes = walk(parse(grammar, data).root_node, lambda node: not node.parent or line in lines(node))
    spans = (lines(node) for node in nodes if node.type in ("arguments", "argument_list"))
    return max((span[-1] for span in spans if span.start == line), default=line)


def _declared(node: Node) -> Node:
    """The name inside a C declarator such as `*(*name)(int)`."""
    while node.type.endswith("declarator") and node.named_children:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    return node


def _plain(node: Node) -> str:
    """A name without pointers and type arguments, and with dots between its parts."""
    return re.sub(r"(?<!operator)[<\[].*[>\]]|^[*&]+", "", text(node), flags=re.DOTALL).replace("::", ".")


def _extent(node: Node) -> tuple[int, int]:
    while (parent := node.parent) and parent.type in _WRAPPERS:
        if sum(child.type == node.type for child in parent.named_children) > 1:
            break
        node = parent
    start, end = lines(node).start, lines(node)[-1]
    while (above := node.prev_named_sibling) and above.type in _ATTACHED and lines(above).stop >= start:
        if MARKER.match(text(above)) or ((code := above.prev_sibling) and lines(code)[-1] == lines(above).start):
            break
        node, start = above, lines(above).start
    return start, end
