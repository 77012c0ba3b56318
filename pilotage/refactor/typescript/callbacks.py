"""A function whose signature changes, where it is passed as a value and so would get the old arguments."""

import re

from tree_sitter import Node

from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.findings import Rank
from pilotage.refactor.layout import ancestors, children, is_field, renamed
from pilotage.refactor.signatures import Request
from pilotage.refactor.typescript import parameters, scopes
from pilotage.refactor.typescript.names import is_common_export
from pilotage.refactor.typescript.parameters import Parameter
from pilotage.tools.symbols.syntax import text, walk

_ARRAY_METHOD = re.compile(r"\.(map|flatMap|forEach|filter|find(Last)?(Index)?|some|every|reduce|sort)$")
_HOLDERS = ("arguments", "object", "array", "return_statement", "jsx_expression", "ternary_expression")
_VALUES = ("pair", "variable_declarator", "public_field_definition", "required_parameter", "optional_parameter")


def mend(draft: Draft, file: File, name: Node, function: Node, new: list[Parameter], request: Request) -> list[Edit]:
    """Give an arrow to an array's method. Any other place is a leftover, which may suggest one."""
    value, arrow = value_of(name), as_arrow(file, name, function, new, request, is_typed=False)
    arguments = value.parent if value.parent and children(value.parent) == [value] else None
    is_callback = arguments and arguments.prev_sibling and _ARRAY_METHOD.search(text(arguments.prev_sibling))
    if arrow and is_callback and scopes.is_variable(name) and not _narrows(function):
        return [renamed(value, arrow)]
    reason = f"{text(name)} is used here without being called, and whatever calls it still passes the old arguments."
    if not request.moves_arguments:
        reason = f"{text(name)} is used here without being called, so a surplus argument may fill the new parameter."
    rank = Rank.LIKELY if request.moves_arguments else Rank.UNLIKELY
    draft.leave(file, value.start_byte, reason, rank, file.text(value), as_arrow(file, name, function, new, request))
    return []


def value_of(name: Node) -> Node:
    """The whole of `name`, `x.name` or `x.name.bind(x)`."""
    whole = _member(name)
    call = whole.parent.parent if whole.parent and whole != name else None
    return call if call and text(call) == f"{text(whole)}.bind({text(whole.children[0])})" else whole


def as_arrow(
    file: File, name: Node, function: Node, new: list[Parameter], request: Request, is_typed: bool = True
) -> str:
    """An arrow that takes the old arguments; empty if none can stand in. Only the function's own file has its types."""
    value, callee, written = value_of(name), text(_member(name)), parameters.written(function)
    old = parameters.of(function)
    names = [each.name if re.fullmatch(r"[\w$]+", each.name) else f"arg{each.index}" for each in old]
    values = {each.name: given for each in new if (given := request.value(each.name, file.path)) is not None}
    is_hidden = {*names} & set(re.findall(r"[\w$]+", " ".join([callee, *values.values()])))
    lacks_value = any(each.index is None and not each.optional and each.name not in values for each in new)
    loses_this = name == value and _uses_this(function)
    is_needed = (request.moves_arguments or request.add) and _is_handed_on(name, value)
    if is_hidden or lacks_value or loses_this or not is_needed:
        return ""
    spelt = [f"...{it}" if each.is_rest else it for each, it in zip(old, names, strict=True)]
    arguments = [values.get(each.name, "undefined" if each.index is None else spelt[each.index]) for each in new]
    while arguments and arguments[-1] == "undefined" and new[len(arguments) - 1].optional:
        arguments.pop()
    generics = ""
    if is_typed and file.root in ancestors(function) and names == [each.name for each in old]:
        spelt = list(map(text, written))
        generics = "".join(map(text, function.children_by_field_name("type_parameters")))
    elif file.path.endswith((".ts", ".tsx", ".mts", ".cts")):
        spelt = [f"{it}?" if each.optional and not each.is_rest else it for each, it in zip(old, spelt, strict=True)]
    arrow = f"{generics}({', '.join(spelt)}) => {callee}({', '.join(arguments)})"
    if value.type == "shorthand_property_identifier":
        return f"{callee}: {arrow}"
    return f"({arrow})" if value.parent and value.parent.type == "binary_expression" else arrow


def _member(name: Node) -> Node:
    return name.parent if name.parent and is_field(name, "member_expression", "property") else name


def _is_handed_on(name: Node, value: Node) -> bool:
    """Whether a function is handed on, and not compared, exported, assigned to or asked for a property."""
    if not value.parent or is_common_export(name):
        return False
    if value.parent.type == "binary_expression":
        return value.parent.children[1].type in ("||", "??") and value == value.parent.children[-1]
    is_assigned = is_field(value, ("assignment_expression", "assignment_pattern", "object_assignment_pattern"), "right")
    return value.parent.type in _HOLDERS or is_field(value, _VALUES, "value") or is_assigned


def _uses_this(function: Node) -> bool:
    return function.type != "arrow_function" and any(node.type == "this" for node in walk(function))


def _narrows(function: Node) -> bool:
    """Whether it is a type guard, which an arrow around it would not be."""
    return any(" is " in text(each) for each in function.children_by_field_name("return_type"))
