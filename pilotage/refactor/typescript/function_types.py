"""The calls and the functions that have a named function type, found by spoiling it and reading the errors."""

from dataclasses import dataclass, field

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File, Site
from pilotage.refactor.findings import Rank
from pilotage.refactor.layout import ancestors, children, is_field
from pilotage.refactor.targets import Target
from pilotage.refactor.typescript import scopes
from pilotage.tools.symbols.suffixes import SCRIPT

_MOST_FILES = 300
_TOO_FEW_ARGUMENTS = "2554"
_MISMATCHES = ("2322", "2345", "2769", "1360")


@dataclass
class Holders:
    """What has a function type: the argument lists of its `calls`, and the `functions` that are written in place."""

    calls: list[Site] = field(default_factory=list)
    functions: list[Site] = field(default_factory=list)


def holders(draft: Draft, target: Target, written: Node) -> Holders:
    before = draft.original
    home, source = before.file(target.path), before.file(target.path).text(written)
    files = list(dict.fromkeys([home, *before.holders(target.word, SCRIPT), *before.holders("", SCRIPT)]))
    if files[_MOST_FILES:]:
        reason = f"Values of this type were looked for in only {_MOST_FILES} files."
        draft.leave(home, target.offset, reason, Rank.POSSIBLE)
    contents = {file.path: file.data for file in files[:_MOST_FILES]}
    listed = written.child_by_field_name("parameters") or written
    with draft.session(target.path, files[:_MOST_FILES]) as server:
        if not server:
            advice = draft.servers.advice(target.path)
            raise ToolError(f"{target} is a type, and it takes a server to find the functions that have it: {advice}.")
        known = {(each.path, each.offset) for each in server.errors(contents)}

        def errors(node: Node, spoilt: str) -> list[tuple[str, File, Node]]:
            data = home.data[: node.start_byte] + spoilt.encode(errors="surrogateescape") + home.data[node.end_byte :]
            found = []
            for each in server.errors(contents | {home.path: data}):
                is_shifted = each.path == home.path and each.offset > node.start_byte
                offset = each.offset - (len(data) - len(home.data) if is_shifted else 0)
                if (each.path, offset) not in known:
                    found.append((each.code, before.file(each.path), before.file(each.path).node_at(offset)))
            return found

        # No call has so many arguments, and no function has that property.
        called = errors(listed, f"({', '.join(f'p{index}: any' for index in range(30))})")
        given = errors(written, f"({source}) & {{ spoilt: 1 }}")
        server.catch_up()
    result = Holders()
    for code, file, node in called:
        if code == _TOO_FEW_ARGUMENTS and (arguments := _arguments(node)):
            result.calls.append((file, arguments))
        elif code in _MISMATCHES:
            reason = f"A {target.word} is handed on as another type, whose callers are unchanged."
            draft.leave(file, node.start_byte, reason)
    for _, file, node in given:
        value = _value(node) or node
        if value.type in scopes.FUNCTIONS:
            result.functions.append((file, value))
        else:
            draft.leave(file, value.start_byte, f"This is given as a {target.word}, and still takes the old arguments.")
    return result


def _arguments(callee: Node) -> Node | None:
    whole = next((each for each in (callee, *ancestors(callee)) if is_field(each, "call_expression", "function")), None)
    return whole.parent.child_by_field_name("arguments") if whole and whole.parent else None


def _value(token: Node) -> Node | None:
    """The value that an error is about. The error stands at its start, or at the name or `return` that takes it."""
    for node in (token, *ancestors(token)):
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        value = children(node)[0] if node.type == "return_statement" and children(node) else value
        if node.type in scopes.FUNCTIONS or is_field(node, "arrow_function", "body"):
            return node
        if value or not node.parent or node.parent.type in ("arguments", "array", "object", "statement_block"):
            return value or node
    return None
