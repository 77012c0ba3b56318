"""A function that is handed on as a value is wrapped in an arrow, which takes the arguments that it took before."""

import re

from tree_sitter import Node

from pilotage.refactor.draft import Edit, File
from pilotage.refactor.layout import ancestors, children, is_field, renamed
from pilotage.refactor.signatures import UNDOES, Request
from pilotage.refactor.typescript import annotations, parameters, scopes
from pilotage.refactor.typescript.names import is_common_export
from pilotage.refactor.typescript.parameters import Parameter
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
    implied = "this: any" * uses_this(function)
    return next((each for each in declared if re.match(r"this\b", each)), implied)


def uses_this(function: Node) -> bool:
    """Not counting the functions and classes within it that have a `this` of their own."""
    binders = {*scopes.FUNCTIONS, "class_body"} - {"arrow_function"}
    return any(
        next(each for each in ancestors(node) if each == function or each.type in binders) == function
        for node in walk(function)
        if node.type == "this"
    )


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


def forwarding(
    file: File, callee: str, function: Node, new: list[Parameter], request: Request
) -> tuple[list[str], list[str]] | None:
    """A wrapper's parameters, and the arguments that it passes on."""
    written = parameters.written(function)
    old = [parameters.read(each, index) for index, each in enumerate(written)]
    names = [each.name if re.fullmatch(r"[\w$]+", each.name) else f"arg{each.index}" for each in old]
    values = {each.name: value for each in new if (value := request.value(each.name, file.path)) is not None}
    if {*names} & set(re.findall(r"[\w$]+", " ".join([callee, *values.values()]))):
        return None
    if any(each.index is None and not each.optional and each.name not in values for each in new):
        return None
    arguments = [
        values.get(each.name, "undefined" if each.index is None else "..." * each.is_rest + names[each.index])
        for each in new
    ]
    while arguments and arguments[-1] == "undefined" and new[len(arguments) - 1].optional:
        arguments.pop()
    at_home = _is_in(file, function)
    listed = [
        file.text(source)
        if at_home and name == each.name
        else f"{'...' * each.is_rest}{name}{'?' * (is_typed(file) and each.optional and not each.is_rest)}"
        + copied(file, source, "type")
        for source, each, name in zip(written, old, names, strict=True)
    ]
    if at_home and (named := annotations.named_type(function)) and annotations.spelt_out(file, function):
        listed = [
            each
            if source.child_by_field_name("type") or source.child_by_field_name("value")
            else f"{each}: Parameters<{file.text(named)}>[{index}]"
            for index, (each, source) in enumerate(zip(listed, written, strict=True))
        ]
    return listed, arguments


def is_typed(file: File) -> bool:
    return file.path.endswith((".ts", ".tsx", ".mts", ".cts"))


def copied(file: File, holder: Node, field: str) -> str:
    """Types are copied only within their own file, where their names are sure to be known."""
    return file.text(found) if _is_in(file, holder) and (found := holder.child_by_field_name(field)) else ""


def _is_in(file: File, node: Node) -> bool:
    return [node, *ancestors(node)][-1] == file.root


def adapter(
    file: File, site: Node, function: Node, new: list[Parameter], request: Request, has_properties: bool
) -> Edit | None:
    node = _whole(site)
    if not (parts := forwarding(file, text(node), function, new, request)):
        return None
    (listed, arguments), generics = parts, copied(file, function, "type_parameters")
    value, at_home = binding(site) or node, _is_in(file, function)
    if is_typed(file) and not at_home and not annotations.is_expected(value):
        listed = annotations.borrowed(listed, text(node), function, new)
    guard = returned if " is " in (returned := copied(file, function, "return_type")) else ""
    arrow = f"{generics}({', '.join(listed)}){guard} => {text(node)}({', '.join(arguments)})"
    if this := receiver(function):
        listed[:0] = [this if at_home else "this: any"] * is_typed(file)
        head = f"{generics}({', '.join(listed)}){guard}"
        arrow = f"function {head} {{ return {text(node)}.call({', '.join(['this', *arguments])}); }}"
    if has_properties:
        arrow = f"Object.assign({arrow}, {{ ...{text(node)} }})"
    return replaced(value, f"({arrow})" if value.parent and value.parent.type == "binary_expression" else arrow)


def replaced(node: Node, value: str) -> Edit:
    return renamed(node, f"{text(node)}: {value}" if node.type == "shorthand_property_identifier" else value)


def fitted(file: File, given: Node, taken: int | None, new: list[Parameter]) -> Edit | None:
    """An arrow with a type's new parameters, for a function that takes the first `taken` of its old ones, or all."""
    old = sorted((each.index, "..." * each.is_rest + each.name) for each in new if each.index is not None)
    if text(given) in [each.name for each in new] or not all(each.name.isidentifier() for each in new):
        return None
    listed, passed = ("..." * each.is_rest + each.name for each in new), (name for _, name in old[:taken])
    arrow = f"({', '.join(listed)}) => {file.text(given)}({', '.join(passed)})"
    return replaced(given, arrow)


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
