"""The calls and the functions that have a named function type, found by spoiling it and reading the errors."""

from dataclasses import dataclass, field

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.by_server import unsure
from pilotage.refactor.draft import Draft, Edit, File
from pilotage.refactor.layout import ancestors, children, is_field
from pilotage.refactor.signatures import Request
from pilotage.refactor.targets import Target
from pilotage.refactor.typescript import adapters, parameters, scopes
from pilotage.refactor.typescript.names import Names, Site
from pilotage.refactor.typescript.parameters import Parameter
from pilotage.tools.servers.pool import Servers
from pilotage.tools.suffixes import SCRIPT
from pilotage.tools.syntax import text

_MOST_FILES = 300
_TOO_FEW_ARGUMENTS = "2554"
_MISMATCHES = ("2322", "2345", "2769", "1360")


@dataclass
class Holders:
    """`calls` are argument lists. `functions` are written in place, and `given` are those that are given by name."""

    by: str
    calls: list[Site] = field(default_factory=list)
    functions: list[Site] = field(default_factory=list)
    given: list[Site] = field(default_factory=list)


def holders(draft: Draft, servers: Servers, target: Target, written: Node) -> Holders:
    before = draft.original
    home, source = before.file(target.path), before.file(target.path).text(written)
    files = list(dict.fromkeys([home, *before.holders(target.word, SCRIPT), *before.holders("", SCRIPT)]))
    if files[_MOST_FILES:]:
        draft.note(f"Values of the type {target.word} were looked for in only {_MOST_FILES} files.")
    contents = {file.path: file.data for file in files[:_MOST_FILES]}
    listed = written.child_by_field_name("parameters") or written
    with servers.session(target.path, list(contents.items())) as server:
        if not server:
            raise ToolError(
                f"{target} is a type, and it takes a server to find the functions that have it: "
                f"{servers.advice(target.path)}."
            )
        known = {(each.path, each.offset) for each in server.errors(contents)}

        def errors(node: Node, spoilt: str) -> list[tuple[str, File, Node]]:
            data = home.data[: node.start_byte] + spoilt.encode(errors="surrogateescape") + home.data[node.end_byte :]
            found = []
            for each in server.errors(contents | {home.path: data}):
                is_shifted = each.path == home.path and each.offset > node.start_byte
                offset = each.offset - (len(data) - len(home.data)) * is_shifted
                if (each.path, offset) not in known:
                    found.append((each.code, before.file(each.path), before.file(each.path).node_at(offset)))
            return found

        # No call has so many arguments, and no function has that property.
        called = errors(listed, f"({', '.join(f'p{index}: any' for index in range(30))})")
        given = errors(written, f"({source}) & {{ spoilt: 1 }}")
        server.catch_up()
    result = Holders(server.name)
    for code, file, node in called:
        if code == _TOO_FEW_ARGUMENTS and (arguments := _arguments(node)):
            result.calls.append((file, arguments))
        elif code in _MISMATCHES:
            unsure(draft, file, node, "A value of this type is handed on as another type, whose callers are unchanged")
    for _, file, node in given:
        value = _value(node) or node
        (result.functions if value.type in scopes.FUNCTIONS else result.given).append((file, value))
    return result


def mend_given(
    draft: Draft, names: Names, given: list[Site], new: list[Parameter], request: Request, edits: dict[str, list[Edit]]
) -> None:
    """A function that is written elsewhere may have other callers, so it stays as it is, and is wrapped here."""
    for file, node in dict.fromkeys(given) if request.moves_arguments else ():
        declared = _declaration(names, file, node) if not request.remove else None
        function = declared and (declared.child_by_field_name("value") or declared)
        written = parameters.written(function) if function and function.type in scopes.FUNCTIONS else None
        taken = None if written is None or any(text(each).startswith("...") for each in written) else len(written)
        if declared and (edit := adapters.fitted(file, node, taken, new)):
            edits.setdefault(file.path, []).append(edit)
            unsure(draft, file, node, "Where a function is given this type by name, an arrow passes the old arguments")
        else:
            unsure(draft, file, node, "A function that is written elsewhere is given this type, and is unchanged")


def _declaration(names: Names, file: File, node: Node) -> Node | None:
    """The function or the constant that a name means."""
    if node.type not in ("identifier", "shorthand_property_identifier") or not (ref := names.of(file, node)):
        return None
    home = names.draft.file(ref.path) if ref.path in names.draft and ref.path.endswith(SCRIPT) else file
    scope = scopes.scope_of(file, node) if home is file else home.root
    bound = scopes.bindings(home, ref.name.partition("@")[0]).get(scope or home.root, [])
    declared = bound[-1].parent if bound else None
    is_constant = (
        declared and declared.type == "variable_declarator" and text(declared.parent or declared).startswith("const")
    )
    return declared if declared and (is_constant or declared.type == "function_declaration") else None


def _arguments(callee: Node) -> Node | None:
    whole = next((each for each in (callee, *ancestors(callee)) if is_field(each, "call_expression", "function")), None)
    return whole.parent.child_by_field_name("arguments") if whole and whole.parent else None


def _value(token: Node) -> Node | None:
    """An error stands at the start of the value itself, or at the name or the `return` that it is given to."""
    for node in (token, *ancestors(token)):
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        value = children(node)[0] if node.type == "return_statement" and children(node) else value
        if node.type in scopes.FUNCTIONS or is_field(node, "arrow_function", "body"):
            return node
        if value or not node.parent or node.parent.type in ("arguments", "array", "object", "statement_block"):
            return value or node
    return None
