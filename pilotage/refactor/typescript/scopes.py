"""Scoping within one TypeScript or JavaScript file. Types and values are taken to share one namespace."""

from collections.abc import Iterator

from tree_sitter import Node

from pilotage.refactor.files import File
from pilotage.refactor.layout import ancestors, enclosing, is_field
from pilotage.tools.symbols.syntax import text

FUNCTIONS = (
    *("function_declaration", "generator_function_declaration", "function_expression", "generator_function"),
    *("arrow_function", "method_definition", "function_signature", "method_signature", "abstract_method_signature"),
    *("function_type", "constructor_type", "call_signature", "construct_signature"),
)
DECLARATIONS = (
    *("function_declaration", "generator_function_declaration", "function_signature", "class_declaration"),
    *("abstract_class_declaration", "interface_declaration", "type_alias_declaration", "enum_declaration"),
    "internal_module",
)
NAMES = ("identifier", "type_identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_BLOCKS = ("program", "statement_block", "for_statement", "for_in_statement", "catch_clause", "switch_body")
_PATTERNS = ("object_pattern", "array_pattern", "rest_pattern")


def is_member(node: Node) -> bool:
    """Whether a name stands after a dot."""
    return bool(node.prev_sibling and node.prev_sibling.type in (".", "?.", "optional_chain"))


def is_variable(node: Node) -> bool:
    """Whether a name is looked up in the file's scopes, or declared in one."""
    parent = node.parent
    if node.type not in NAMES or is_member(node) or not parent:
        return False
    if parent.type == "import_specifier":
        return node == parent.named_children[-1]
    if parent.type == "export_specifier":
        statement = parent.parent and parent.parent.parent
        return node == parent.named_children[0] and not (statement and statement.child_by_field_name("source"))
    is_tag = parent.type.startswith("jsx_") and parent.type.endswith("element") and text(node)[0].islower()
    is_label = is_field(node, ("index_signature", "required_parameter"), "name")
    return not is_tag and not is_label and parent.type != "namespace_export"


def declared_in(node: Node) -> Node | None:
    """The scope in which a name is declared here, or None if this is only a use."""
    outer = node
    while outer.parent and (
        outer.parent.type in _PATTERNS
        or is_field(outer, "pair_pattern", "value")
        or is_field(outer, ("assignment_pattern", "object_assignment_pattern"), "left")
    ):
        outer = outer.parent
    if not (parent := outer.parent):
        return None
    if is_field(outer, (*DECLARATIONS, "variable_declarator"), "name"):
        hoisted = parent.parent and parent.parent.type == "variable_declaration"
        # After a syntax error the root may be no program.
        blocks = (each for each in ancestors(parent) if each.type in _BLOCKS or not each.parent)
        return next((each for each in blocks if not hoisted or _is_body(each)), None)
    if parent.type in ("import_specifier", "import_clause", "namespace_import", "import_require_clause"):
        return list(ancestors(node))[-1]
    if parent.type == "formal_parameters" or is_field(outer, ("required_parameter", "optional_parameter"), "pattern"):
        return enclosing(outer, *FUNCTIONS) or parent
    if is_field(outer, "type_parameter", "name") or is_field(outer, "mapped_type_clause", "name"):
        return parent.parent and parent.parent.parent
    if parent.type == "infer_type" and outer == parent.named_children[0]:
        return enclosing(outer, "conditional_type") or parent
    is_parameter = is_field(outer, ("arrow_function", "catch_clause"), "parameter")
    is_own_name = is_field(outer, ("function_expression", "class"), "name")
    is_loop_variable = is_field(outer, "for_in_statement", "left") and parent.child_by_field_name("kind")
    return parent if is_parameter or is_own_name or is_loop_variable else None


def bindings(file: File, name: str) -> dict[Node, list[Node]]:
    if ("bindings", name) not in file.memo:
        found: dict[Node, list[Node]] = {}
        for node in filter(is_variable, file.named(name)):
            if scope := declared_in(node):
                found.setdefault(scope, []).append(node)
        file.memo["bindings", name] = found
    return dict(file.memo["bindings", name])


def scope_of(file: File, node: Node) -> Node | None:
    bound = bindings(file, text(node))
    if node.type == "type_identifier":  # a parameter or variable does not hide a type
        bound = {scope: nodes for scope, nodes in bound.items() if not scope.parent or any(map(_may_be_type, nodes))}
    return declared_in(node) or next((scope for scope in ancestors(node) if scope in bound), None)


def variables(file: File, name: str, scope: Node | None) -> list[Node]:
    return [node for node in file.named(name) if is_variable(node) and scope_of(file, node) == scope]


def captures(file: File, nodes: list[Node], new: str) -> Node | None:
    """Where `new` would collide if these variables took that name."""
    taken = bindings(file, new)
    for node in nodes:
        home = scope_of(file, node) or file.root
        if scope := next((each for each in _up_to(node, home) if each in taken), None):
            return taken[scope][0]
        for use in filter(is_variable, file.named(new)):
            if home in ancestors(use) and scope_of(file, use) in (None, *ancestors(home)):
                return use
    return None


def runs_at_import(node: Node) -> bool:
    """Whether a use is evaluated while its module loads: outside functions, instance fields and types."""
    if enclosing(node, *FUNCTIONS, "type_annotation", "type_query", "export_specifier"):
        return False
    fields = (each for each in ancestors(node) if each.type.endswith("field_definition"))
    return node.type != "type_identifier" and all("static" in [it.type for it in each.children] for each in fields)


def _up_to(node: Node, home: Node) -> Iterator[Node]:
    for each in ancestors(node):
        yield each
        if each == home:
            yield from filter(None, [home.child_by_field_name("body")])
            return


def _may_be_type(node: Node) -> bool:
    return node.type == "type_identifier" or bool(node.parent and node.parent.type == "enum_declaration")


def _is_body(block: Node) -> bool:
    return not block.parent or block.parent.type in FUNCTIONS
