"""A function that is handed on as a value is wrapped in an arrow, which takes the arguments that it took before."""

import re

from tree_sitter import Node

from pilotage.tools.refactor.draft import Edit, File
from pilotage.tools.refactor.layout import ancestors, children, is_field, renamed
from pilotage.tools.refactor.script import annotations, parameters, scopes
from pilotage.tools.refactor.script.names import is_common_export
from pilotage.tools.refactor.script.parameters import Parameter
from pilotage.tools.refactor.signatures import UNDOES, Request
from pilotage.tools.syntax import text, walk

_VALUES = ("pair", "variable_declarator", "public_field_definition", "required_parameter", "optional_parameter")


def is_only_handed_on(name: Node) -> bool:
    """Not where the function itself matters: compared, unregistered, or asked for a property."""
    whole = _whole(name)
    node = binding(name) or whole
    parent = node.parent
    is_steady = scopes.is_variable(name) or (whole != name and whole.children[0].type in ("identifier", "this"))
    if not parent or not is_steady or is_common_export(name):
        return False
    if parent.type == "arguments" and parent.parent:
        return not re.match(UNDOES, text(parent.parent.children[0]).rpartition(".")[2])
    if parent.type == "binary_expression":
        return parent.children[1].type in ("||", "??") and node == parent.children[-1]
    return (
        parent.type in ("object", "array", "return_statement", "jsx_expression")
        or is_field(node, _VALUES, "value")
        or is_field(node, ("assignment_expression", "assignment_pattern", "object_assignment_pattern"), "right")
        or (parent.type == "ternary_expression" and node != parent.children[0])
    )


def binding(name: Node) -> Node | None:
    """The whole of `x.name.bind(x)`."""
    whole = _whole(name)
    call = whole.parent.parent if whole.parent and whole != name else None
    is_bound = call and "".join(text(call).split()) == f"{text(whole)}.bind({text(whole.children[0])})"
    return call if is_bound else None


def rebinds(name: Node) -> bool:
    """Either side of `this.name = this.name.bind(this)`."""
    assignment = next((each for each in list(ancestors(name))[:4] if each.type == "assignment_expression"), name)
    return "".join(text(assignment).split()) == f"this.{text(name)}=this.{text(name)}.bind(this)"


def receiver(function: Node) -> str:
    """The `this` parameter of a function that is no method, if it declares or uses one."""
    if function.type != "function_declaration":
        return ""
    declared = (text(each) for each in children(function.child_by_field_name("parameters"))[:1])
    implied = "this: any" * any(node.type == "this" for node in walk(function))
    return next((each for each in declared if re.match(r"this\b", each)), implied)


def sets_property(name: Node) -> bool:
    """`f.extra = …` as a statement at the top of a file."""
    member = name.parent if is_field(name, "member_expression", "object") else None
    return bool(
        member
        and is_field(member, "assignment_expression", "left")
        and [each.type for each in ancestors(member)][1:] == ["expression_statement", "program"]
    )


def _whole(name: Node) -> Node:
    return name.parent if name.parent and is_field(name, "member_expression", "property") else name


def adapter(
    file: File, site: Node, function: Node, new: list[Parameter], request: Request, has_properties: bool
) -> Edit | None:
    """Types are copied only within the function's own file, where their names are sure to be known."""
    node, written = _whole(site), parameters.written(function)
    old = [parameters.read(each, index) for index, each in enumerate(written)]
    names = [each.name if re.fullmatch(r"[\w$]+", each.name) else f"arg{each.index}" for each in old]
    values = {each.name: value for each in new if (value := request.value(each.name, file.path)) is not None}
    if {*names} & set(re.findall(r"[\w$]+", " ".join([text(node), *values.values()]))):
        return None
    if any(each.index is None and not each.optional and each.name not in values for each in new):
        return None
    arguments = [
        values.get(each.name, "undefined" if each.index is None else "..." * each.is_rest + names[each.index])
        for each in new
    ]
    while arguments and arguments[-1] == "undefined" and new[len(arguments) - 1].optional:
        arguments.pop()
    is_typed = file.path.endswith((".ts", ".tsx", ".mts", ".cts"))
    at_home = file.root.descendant_for_byte_range(*function.byte_range) == function

    def copied(holder: Node, field: str) -> str:
        return file.text(found) if at_home and (found := holder.child_by_field_name(field)) else ""

    listed = [
        file.text(source)
        if at_home and name == each.name
        else f"{'...' * each.is_rest}{name}{'?' * (is_typed and each.optional and not each.is_rest)}"
        + copied(source, "type")
        for source, each, name in zip(written, old, names, strict=True)
    ]
    if at_home and (named := annotations.named_type(function)) and annotations.spelt_out(file, function):
        listed = [
            each
            if source.child_by_field_name("type") or source.child_by_field_name("value")
            else f"{each}: Parameters<{file.text(named)}>[{index}]"
            for index, (each, source) in enumerate(zip(listed, written, strict=True))
        ]
    guard = returned if " is " in (returned := copied(function, "return_type")) else ""
    arrow = f"{copied(function, 'type_parameters')}({', '.join(listed)}){guard} => {text(node)}({', '.join(arguments)})"
    if this := receiver(function):
        listed[:0] = [this if at_home else "this: any"] * is_typed
        head = f"{copied(function, 'type_parameters')}({', '.join(listed)}){guard}"
        arrow = f"function {head} {{ return {text(node)}.call({', '.join(['this', *arguments])}); }}"
    if has_properties:
        arrow = f"Object.assign({arrow}, {{ ...{text(node)} }})"
    if node.type == "shorthand_property_identifier":
        return renamed(node, f"{text(node)}: {arrow}")
    node = binding(site) or node
    return renamed(node, f"({arrow})" if node.parent and node.parent.type == "binary_expression" else arrow)


def assigned(file: File, site: Node, new: list[Parameter], request: Request) -> Edit | None:
    """For `x.member = given`, where a parameter's own type says that `given` takes the old arguments."""
    whole = _whole(site)
    is_assigned = whole != site and is_field(whole, "assignment_expression", "left")
    given = whole.parent.children[-1] if whole.parent and is_assigned else None
    if not given or given.type != "identifier" or request.remove or not request.moves_arguments:
        return None
    first, *others = scopes.variables(file, text(given), scopes.scope_of(file, given))
    declared = first.parent if is_field(first, ("required_parameter", "optional_parameter"), "pattern") else None
    written = children(declared.child_by_field_name("type")) if declared else []
    names = [each.name for each in new]
    if [each.type for each in written] != ["function_type"] or text(given) in names:
        return None
    if any(is_field(each, ("assignment_expression", "augmented_assignment_expression"), "left") for each in others):
        return None
    if any(each.is_rest or not each.name.isidentifier() for each in new):
        return None
    old = sorted((each.index, each.name) for each in new if each.index is not None)
    passed = ", ".join(["this", *(name for _, name in old[: len(parameters.written(written[0]))])])
    return renamed(given, f"function ({', '.join(names)}) {{ return {text(given)}.call({passed}); }}")
