"""Types for parameters that would otherwise have none, taken from a type or a function that has them."""

from tree_sitter import Node

from pilotage.refactor.draft import Edit, File
from pilotage.refactor.layout import ancestors, children, is_field
from pilotage.refactor.typescript import parameters, scopes

_MAY_BE_IGNORED = ("call_expression", "assignment_expression", "parenthesized_expression", "binary_expression")
_PASS_A_TYPE_DOWN = ("pair", "object", "array", "ternary_expression", "binary_expression", "parenthesized_expression")


def named_type(function: Node) -> Node | None:
    holder = function.parent if function.parent and function == function.parent.child_by_field_name("value") else None
    annotation = children(holder.child_by_field_name("type")) if holder else []
    return next((each for each in annotation if each.type in ("type_identifier", "generic_type")), None)


def spelt_out(file: File, function: Node) -> list[Edit]:
    """In `const f: Type = (a) => …` the type is shared, so a function that stops fitting it gets types of its own.

    No edits for a variable that may come to hold other functions, nor for parameters that a type cannot index.
    """
    named, variable = named_type(function), function.parent
    if not (
        named and named.parent and variable and variable.parent and is_field(function, "variable_declarator", "value")
    ):
        return []
    written, listed = parameters.written(function), function.child_by_field_name("parameters")
    if variable.parent.children[0].type != "const" or (listed and len(children(listed)) != len(written)):
        return []
    if any(parameters.read(each, None).is_rest for each in written):
        return []
    edits: list[Edit] = [(named.parent.start_byte, named.parent.end_byte, "")]
    for index, each in enumerate(written):
        if not each.child_by_field_name("type"):
            end = next((it for it in each.children if it.type == "?"), (each.children or [each])[0]).end_byte
            edits.append((end, end, f": Parameters<{file.text(named)}>[{index}]"))
    # A type that returns void lets an arrow give any value, which an annotation would not.
    body = function.child_by_field_name("body") or function
    is_plain = not any(each.type in ("async", "*") for each in function.children) and body.type not in _MAY_BE_IGNORED
    if listed and is_plain and not function.child_by_field_name("return_type"):
        edits.append((listed.end_byte, listed.end_byte, f": ReturnType<{file.text(named)}>"))
    return edits


def is_expected(value: Node) -> bool:
    """Whether its place may give a value a type, from which an arrow's parameters would take theirs."""
    holder = next(each for each in ancestors(value) if each.type not in _PASS_A_TYPE_DOWN)
    if holder.type == "return_statement":
        function = next((each for each in ancestors(holder) if each.type in scopes.FUNCTIONS), holder)
        return function.type != "function_declaration" or bool(function.child_by_field_name("return_type"))
    return not holder.child_by_field_name("value") or bool(holder.child_by_field_name("type"))


def borrowed(listed: list[str], callee: str, function: Node, new: list[parameters.Parameter]) -> list[str]:
    """A wrapper's parameters, typed as those that it passes them to. That would lose a generic function's types."""
    if function.child_by_field_name("type_parameters") or any(each.startswith("...") for each in listed):
        return listed
    types = {each.index: f"Parameters<typeof {callee}>[{place}]" for place, each in enumerate(new)}
    return [f"{each}: {types.get(index, 'unknown')}" for index, each in enumerate(listed)]
