"""Python's scoping within one file: what an identifier does, and which binding it means."""

import re
from collections.abc import Iterator
from typing import Literal

from tree_sitter import Node

from pilotage.refactor.files import File
from pilotage.refactor.layout import ancestors, children, is_field, top_statement
from pilotage.tools.symbols.syntax import text

Role = Literal["use", "binding", "parameter", "declared", "attribute", "keyword", "imported"]
_COMPREHENSIONS = ("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression")
_PATTERNS = ("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "dictionary_splat_pattern")
_ASSIGNING = ("assignment", "augmented_assignment", "for_statement", "for_in_clause")
_GENERICS = re.compile(
    r"(\w+\.)?(Optional|Union|Callable|[Tt]ype|[Ll]ist|[Dd]ict|[Ss]et|[Tt]uple|Sequence|Mapping|Itera\w+)"
)


def role(node: Node) -> Role:
    """What an identifier does. `imported` is any name in an import statement that binds nothing."""
    parent = node.parent
    assert parent
    if parent.type == "attribute":
        return "use" if node.start_byte == parent.start_byte else "attribute"
    if parent.type == "member_type" and node == parent.children[-1]:
        return "attribute"
    if is_field(node, "keyword_argument", "name") or (parent.type == "keyword_pattern" and not node.prev_sibling):
        return "keyword"
    if parent.type in ("global_statement", "nonlocal_statement"):
        return "declared"
    if parent.type in ("dotted_name", "aliased_import"):
        return _dotted_role(node, parent)
    outer = node
    while outer.parent and outer.parent.type in _PATTERNS:
        outer = outer.parent
    holder = outer.parent.type if outer.parent else ""
    has_default = is_field(outer, ("default_parameter", "typed_default_parameter"), "name")
    if has_default or holder in ("parameters", "lambda_parameters", "typed_parameter"):
        return "parameter"
    named = is_field(outer, ("function_definition", "class_definition", "named_expression"), "name")
    aliased = any(is_field(each, "type_alias_statement", "left") for each in (parent, parent.parent) if each)
    in_target = parent.parent and parent.parent.type == "as_pattern_target"
    unpacked = holder == "as_pattern_target" or (holder == "tuple" and in_target)
    return "binding" if named or aliased or unpacked or is_field(outer, _ASSIGNING, "left") else "use"


def _dotted_role(node: Node, parent: Node) -> Role:
    if parent.type == "aliased_import":
        return "binding"
    if is_field(parent, ("import_statement", "import_from_statement", "future_import_statement"), "name"):
        return "imported" if node.prev_sibling else "binding"
    if parent.parent and "import" in parent.parent.type:
        return "imported"
    if node.prev_sibling:
        return "attribute"
    return "binding" if not node.next_sibling and parent.parent and parent.parent.type == "case_pattern" else "use"


def is_variable(node: Node) -> bool:
    """Whether an identifier is looked up in the file's scopes, or bound in one."""
    return role(node) not in ("attribute", "keyword", "imported")


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def identifiers(file: File, name: str) -> list[Node]:
    return [node for node in file.named(name) if node.type == "identifier"]


def attributes(file: File, name: str) -> list[Node]:
    return [node for node in identifiers(file, name) if role(node) == "attribute"]


def scopes(node: Node) -> Iterator[Node]:
    """The scopes around a node, innermost first. Defaults, annotations and decorators belong to the outer one."""
    is_parameter, child = node.type == "identifier" and role(node) == "parameter", node
    for parent in ancestors(node):
        if parent.type in ("function_definition", "lambda", "class_definition"):
            if child == parent.child_by_field_name("body") or is_parameter:
                yield parent
            is_parameter = False
        elif parent.type in _COMPREHENSIONS:
            source = next(each for each in parent.children if each.type == "for_in_clause").child_by_field_name("right")
            if not (source and source.start_byte <= node.start_byte < source.end_byte):
                yield parent
        elif not parent.parent:
            yield parent
        child = parent


def bindings(file: File, name: str) -> dict[Node, list[Node]]:
    """The identifiers that bind a name, by scope."""
    if ("bindings", name) not in file.memo:
        found: dict[Node, list[Node]] = {}
        for node in identifiers(file, name):
            if role(node) in ("binding", "parameter"):
                scope = next(scopes(node))
                if (declaration := _declared(file, name, scope)) != "nonlocal_statement":
                    found.setdefault(file.root if declaration else scope, []).append(node)
        file.memo["bindings", name] = found
    return dict(file.memo["bindings", name])


def scope_of(file: File, node: Node, name: str = "") -> Node | None:
    """The scope whose binding a name means at a node, or None if nothing in the file binds it."""
    name = name or text(node)
    bound = bindings(file, name)
    for depth, scope in enumerate(scopes(node)):
        if _declared(file, name, scope) == "global_statement":
            break
        if scope.type == "class_definition" and scope in bound:
            # A class's names are unseen from its methods, and until they are bound.
            ready = node in bound[scope] or any(_statement(each).end_byte <= node.start_byte for each in bound[scope])
            if not depth and ready:
                return scope
        elif scope in bound:
            return scope
    return file.root if file.root in bound else None


def variables(file: File, name: str, scope: Node | None) -> list[Node]:
    """Every identifier that means one scope's binding of a name."""
    return [node for node in identifiers(file, name) if is_variable(node) and scope_of(file, node) == scope]


def sources(file: File, variable: Node) -> list[Node | None]:
    """For each binding of a variable, its annotation or else the value that it is assigned; None if it has neither."""
    found: list[Node | None] = []
    for node in bindings(file, text(variable)).get(scope_of(file, variable) or file.root, ()):
        is_plain = is_field(node, "assignment", "left") or role(node) == "parameter"
        fields = (node.parent.child_by_field_name(each) for each in ("type", "right") if is_plain and node.parent)
        found.append(next(filter(None, fields), None))
    return found


def captures(file: File, nodes: list[Node], new: str) -> Node | None:
    """Where `new` would collide if these identifiers took that name: shadowing it, or shadowed by it."""
    taken = bindings(file, new)
    for node in nodes:
        home = scope_of(file, node) or file.root
        for depth, scope in enumerate(scopes(node)):
            if scope in taken and (scope.type != "class_definition" or not depth):
                return taken[scope][0]
            if scope == home:
                break
        for use in identifiers(file, new) if home.type != "class_definition" else ():
            if role(use) == "use" and home in scopes(use) and scope_of(file, use) in (None, *ancestors(home)):
                return use
    return None


def runs_at_import(node: Node) -> bool:
    return not any(scope.type in ("function_definition", "lambda") for scope in scopes(node))


def string_at(file: File, offset: int) -> Node | None:
    node = file.node_at(offset)
    return node.parent if node.type == "string_content" else None


def is_annotation(string: Node) -> bool:
    """Whether a string is a forward reference to a type."""
    for depth, parent in enumerate(ancestors(string)):
        head = text(parent.children[0])
        if parent.type in ("subscript", "generic_type") and head.endswith("Literal"):
            return False
        if parent.type == "type" or (parent.type == "subscript" and _GENERICS.fullmatch(head)):
            generics = (each for each in ancestors(parent) if each.type == "generic_type")
            return not any(text(each.children[0]).endswith("Literal") for each in generics)
        if parent.type == "keyword_argument" and depth == 0:
            return head == "bound"
        if parent.type == "call":
            return head.rpartition(".")[2] == "cast" and children(parent.children[1])[0] == string
    return False


def is_export(string: Node) -> bool:
    return bool(re.match(r"__all__\b", text(top_statement(string))))


def _declared(file: File, name: str, scope: Node) -> str:
    if ("declared", name) not in file.memo:
        declared = [node for node in identifiers(file, name) if role(node) == "declared"]
        file.memo["declared", name] = {next(scopes(node)): node.parent.type for node in declared if node.parent}
    return str(file.memo["declared", name].get(scope, ""))


def _statement(node: Node) -> Node:
    return next(each for each in ancestors(node) if each.parent and each.parent.type in ("block", "module"))
