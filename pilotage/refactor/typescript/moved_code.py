"""What moves with some symbols: their statements, and the names that those need."""

import re
from dataclasses import dataclass, field

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.files import File
from pilotage.refactor.layout import children, is_field, top_statement
from pilotage.refactor.placement import Statement
from pilotage.refactor.typescript import scopes
from pilotage.refactor.typescript.links import links
from pilotage.refactor.typescript.names import is_default
from pilotage.tools.symbols.syntax import text, walk


@dataclass
class MovedCode:
    statements: list[Node] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)

    def holds(self, node: Node) -> bool:
        return top_statement(node) in self.statements


def collect(file: File, wanted: list[str], helpers: bool) -> MovedCode:
    """The code of the `wanted` symbols, or else the whole module. With `helpers`, also the file's own that it uses."""
    code = MovedCode(names=list(wanted))
    queue = [each for name in wanted for each in declarations(file, name)] if wanted else everything(file)
    for statement in queue:
        if statement in code.statements:
            continue
        code.statements.append(statement)
        for node in _variables(file, statement, file.root):
            name = text(node)
            moves = scopes.declared_in(node) == file.root or (helpers and declarations(file, name))
            if name not in (known := code.names if moves else code.needs):
                known.append(name)
                queue += declarations(file, name) if moves else []
            if moves:
                queue += _property_setters(file, name)
            if helpers and moves:  # an import cannot be assigned
                queue += map(top_statement, filter(_is_assigned, scopes.variables(file, name, file.root)))
    code.statements.sort(key=lambda each: each.start_byte)
    code.needs = [name for name in code.needs if name not in code.names]
    for name in code.names + code.needs:
        for node in scopes.variables(file, name, file.root):
            if _is_assigned(node) and code.holds(node) != (name in code.names):
                place = file.place(node.start_byte)
                raise ToolError(f"{name} is assigned at {place}, and an import cannot be. Move those together.")
    return code


def read(file: File, statement: Node) -> Statement:
    nodes = _variables(file, statement, file.root, None)
    own = [node for node in nodes if scopes.declared_in(node) == file.root]
    uses = [node for node in nodes if node not in own]
    early = {text(node) for node in uses if scopes.runs_at_import(node)}
    return Statement(statement, set(map(text, own)), set(map(text, uses)), early)


def _variables(file: File, statement: Node, *homes: Node | None) -> list[Node]:
    """The variables in a statement that belong to one of these scopes."""
    return [node for node in walk(statement) if scopes.is_variable(node) and scopes.scope_of(file, node) in homes]


def _property_setters(file: File, name: str) -> list[Node]:
    """Statements such as `Button.defaultProps = …`, which belong to a declaration."""
    pattern = re.compile(rf"{re.escape(name)}(\.[\w$]+)+\s*=[^=]")
    uses = (top_statement(node) for node in scopes.variables(file, name, file.root))
    return [each for each in uses if each.type == "expression_statement" and pattern.match(text(each))]


def directives(file: File) -> list[Node]:
    """The directives at the top of a file, such as "use client"."""
    return [each for each in children(file.root) if re.fullmatch(r"""["']use \w+["'];?""", text(each))]


def _is_assigned(node: Node) -> bool:
    is_left = is_field(node, ("assignment_expression", "augmented_assignment_expression"), "left")
    return is_left or is_field(node, "update_expression", "argument")


def everything(file: File) -> list[Node]:
    linking = {*directives(file), *(link.statement for link in links(file))}
    return [each for each in children(file.root) if each not in linking and each.type != "hash_bang_line"]


def declarations(file: File, name: str) -> list[Node]:
    statements = map(top_statement, scopes.bindings(file, name).get(file.root, ()))
    return list(dict.fromkeys(each for each in statements if each.type != "import_statement"))


def is_type(file: File, name: str) -> bool:
    nodes = scopes.bindings(file, name).get(file.root, ())
    kinds = ("interface_declaration", "type_alias_declaration")
    return bool(nodes) and all(is_field(node, kinds, "name") for node in nodes)


def exported_as(file: File, name: str) -> list[str]:
    """The names under which a file exports one of its declarations, by its keyword or in a list."""
    own = ["default" if is_default(it) else name for it in declarations(file, name) if it.type == "export_statement"]
    listed = [link.local for link in links(file) if link.exports and not link.source and link.name == name]
    return list(dict.fromkeys(own + listed))
