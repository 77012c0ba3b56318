"""What moves with some symbols: their statements, and the names that those need."""

import re
from dataclasses import dataclass, field

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.files import File
from pilotage.refactor.layout import ancestors, children, enclosing, top_statement
from pilotage.refactor.placement import Statement
from pilotage.refactor.python import scopes
from pilotage.refactor.python.imports import STATEMENTS, Import, has_lazy_annotations, import_at, is_guarded
from pilotage.tools.symbols.syntax import text, walk

_FILLING = "add|append|extend|insert|register|setdefault|update"


@dataclass
class MovedCode:
    """The statements that move. `needs` maps each module-level name that they use to whether that is at run time."""

    statements: list[Node] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    needs: dict[str, bool] = field(default_factory=dict)

    def holds(self, offset: int) -> bool:
        return any(each.start_byte <= offset < each.end_byte for each in self.statements)


def collect(file: File, names: list[str], helpers: bool) -> MovedCode:
    """The code of some symbols. With `helpers`, also what they use of the file's own definitions, and so on."""
    code, queue = MovedCode(), list(names)
    for name in queue:
        variables = scopes.variables(file, name, file.root) if helpers else []
        is_shared = any(scopes.role(node) == "declared" for node in variables)  # by `global`, so its users go with it
        for statement in map(top_statement, variables if is_shared else scopes.bindings(file, name).get(file.root, ())):
            if statement not in code.statements and not is_import(statement):
                code.statements.append(statement)
                queue += [each for each in defined_by(file, statement) if each not in queue]
                for need, at_run_time in needs_of(file, statement).items():
                    code.needs[need] = code.needs.get(need, False) or at_run_time
                    is_own = file.root in scopes.bindings(file, need) and not plain_imports(file, need)
                    if helpers and is_own and need not in queue and not need.startswith("__"):
                        queue.append(need)
    _add_setup(file, code, queue)
    code.statements.sort(key=lambda each: each.start_byte)
    code.names = queue
    code.needs = {need: at_run_time for need, at_run_time in code.needs.items() if need not in queue}
    _refuse_shared_state(file, code)
    return code


def setup_of(file: File, names: list[str]) -> list[Node]:
    """The statements that fill in what these names hold, such as `Class.default = x` or `TABLE.update(x)`."""
    pattern = rf"({'|'.join(names)})((\.\w+|\[.*\])+ *\S?=[^=]|(\.\w+)*\.({_FILLING})\()"
    return [it for it in children(file.root) if it.type == "expression_statement" and re.match(pattern, text(it))]


def _add_setup(file: File, code: MovedCode, names: list[str]) -> None:
    """Take the setup along if it needs nothing that stays, and nothing that stays sees the object before it."""
    setup = [each for each in setup_of(file, names) if each not in code.statements] if names else []
    needs = {need for each in setup for need in needs_of(file, each) if need not in names}
    if not setup or any(file.root in scopes.bindings(file, need) and not plain_imports(file, need) for need in needs):
        return
    uses = (node for name in names for node in scopes.variables(file, name, file.root) if scopes.runs_at_import(node))
    earlier = {top_statement(node) for node in uses if node.start_byte < setup[-1].start_byte}
    if earlier <= {*code.statements, *setup}:
        code.statements += setup
        code.needs |= dict.fromkeys(needs, True)


def everything(file: File) -> list[Node]:
    """A module's statements, but for its docstring, its imports and its `__all__`."""
    statements = children(file.root)
    if statements and statements[0].children[0].type == "string":
        del statements[0]
    return [each for each in statements if not is_import(each) and not text(each).startswith("__all__")]


def is_import(statement: Node) -> bool:
    """An import, or a block of imports for type checkers."""
    if statement.type != "if_statement":
        return statement.type in STATEMENTS
    block = statement.children[-1]
    return block.type == "block" and all(each.type in STATEMENTS and is_guarded(each) for each in children(block))


def plain_imports(file: File, name: str) -> list[Import]:
    """The imports that bind a name, if nothing else does and none of them is conditional."""
    nodes = scopes.bindings(file, name).get(file.root, [])
    found = filter(None, map(import_at, nodes))
    entries = [each for each in found if each.statement.parent == file.root or is_guarded(each.statement)]
    return entries if len(entries) == len(nodes) else []


def defined_by(file: File, statement: Node) -> list[str]:
    found = (node for node in walk(statement) if node.type == "identifier" and scopes.role(node) == "binding")
    return list(dict.fromkeys(text(node) for node in found if next(scopes.scopes(node)) == file.root))


def read(file: File, statement: Node) -> Statement:
    uses = [node for node in walk(statement) if _is_global(file, node, "use")]
    early = {text(node) for node in uses if scopes.runs_at_import(node)}
    return Statement(statement, set(defined_by(file, statement)), set(map(text, uses)), early)


def needs_of(file: File, statement: Node) -> dict[str, bool]:
    lazy, needs = has_lazy_annotations(file), dict[str, bool]()
    for node in walk(statement):
        if _is_global(file, node, "use", "declared"):
            # Dataclasses and their kin read a class's own annotations at run time.
            in_annotation = enclosing(node, "type")
            needs[text(node)] = needs.get(text(node), False) or not (lazy and in_annotation and in_signature(node))
        elif node.type == "string" and scopes.is_annotation(node):
            for name in re.findall(r"(?<![\w.])[^\W\d]\w*", text(node)):
                needs.setdefault(name, False)
    return needs


def _is_global(file: File, node: Node, *roles: scopes.Role) -> bool:
    """Whether a node is a name in one of these roles, and no function or class binds it."""
    is_name = node.type == "identifier" and scopes.role(node) in roles
    return is_name and scopes.scope_of(file, node) in (file.root, None)


def in_signature(node: Node) -> bool:
    holder = next(each for each in ancestors(node) if each.type.endswith("definition") or not each.parent)
    return holder.type == "function_definition"


def _refuse_shared_state(file: File, code: MovedCode) -> None:
    """Refuse to part a variable that is assigned with `global` from a function that uses it."""
    for name in (*code.names, *code.needs):
        variables = scopes.variables(file, name, file.root)
        is_shared = any(scopes.role(node) == "declared" for node in variables)
        if is_shared and len({code.holds(node.start_byte) for node in variables}) > 1:
            raise ToolError(
                f"{name} is assigned with `global`, so all that uses it must move together. Name those symbols too."
            )
