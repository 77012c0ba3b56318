"""A function whose signature changes, where it is passed as a value and so would get the old arguments."""

import re

from tree_sitter import Node

from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.findings import Rank
from pilotage.refactor.layout import children, is_field, renamed
from pilotage.refactor.python import scopes
from pilotage.refactor.python.calls import expression
from pilotage.refactor.python.parameters import Parameter
from pilotage.refactor.signatures import Request
from pilotage.tools.symbols.syntax import text


def mend(
    draft: Draft, file: File, node: Node, old: list[Parameter], new: list[Parameter], request: Request
) -> list[Edit]:
    """Give a lambda to a built-in such as `map`. Any other place is a leftover, which may suggest one."""
    whole = expression(node)
    source = as_lambda(file, whole, old, new, request)
    if source and "*args" not in source and _is_given_to_builtin(file, whole):
        return [renamed(whole, source)]
    reason = f"{text(node)} is used here without being called, and whatever calls it still passes the old arguments."
    rank = Rank.LIKELY if request.moves_arguments else Rank.UNLIKELY
    draft.leave(file, whole.start_byte, reason, rank, file.text(whole), source)
    return []


def as_lambda(file: File, whole: Node, old: list[Parameter], new: list[Parameter], request: Request) -> str:
    """A lambda that takes the old arguments; empty if none can stand in exactly."""
    holder = whole.parent or whole
    is_read = holder.type in ("attribute", "comparison_operator", "decorator", "delete_statement")
    if is_read or is_field(whole, "assignment", "left") or not request.moves_arguments:
        return ""
    callee, scope = text(whole), scopes.scope_of(file, whole) if whole.type == "identifier" else None
    if scope and scope.type == "class_definition":  # a lambda does not see its class's names
        callee = f"{text(scope.child_by_field_name('name') or scope)}.{callee}"
    if not (parts := _forwarding(file.path, callee, old, new, request)):
        return ""
    source = f"lambda {', '.join(parts[0])}".rstrip() + f": {callee}({', '.join(parts[1])})"
    return f"({source})" if holder.type in ("boolean_operator", "conditional_expression") else source


def _is_given_to_builtin(file: File, whole: Node) -> bool:
    """Whether a built-in takes the function. A method of an object that may be replaced meanwhile does not count."""
    holder = whole.parent or whole
    is_key = holder.type == "keyword_argument" and text(holder.children[0]) == "key"
    arguments = holder.parent if is_key else holder
    if not arguments or arguments.type != "argument_list" or not (callee := arguments.prev_sibling):
        return False
    takers = ("sorted", "min", "max") if is_key else ("map", "filter") if children(arguments)[0] == whole else ()
    is_steady = whole.type == "identifier" or text(whole.children[0]) in ("self", "cls")
    return text(callee) in takers and not scopes.scope_of(file, callee) and is_steady


def _forwarding(
    path: str, callee: str, old: list[Parameter], new: list[Parameter], request: Request
) -> tuple[list[str], list[str]] | None:
    """A lambda's parameters and the arguments that it passes. An unchanged tail with defaults goes by stars."""
    values = {each.name: value for each in new if (value := request.value(each.name, path)) is not None}
    new = [each for each in new if each.was or each.name in values or each.kind != "keyword"]
    same, most = 0, 0 if all(map(_is_plain, old)) else min(len(old), len(new))
    while same < most and _is_unchanged(old[-1 - same], new[-1 - same], values):
        same += 1
    head, new_head = old[: len(old) - same], new[: len(new) - same]
    while new_head and not same and new_head[-1].has_default and new_head[-1].name not in values:
        new_head.pop()
    new_head = [each for each in new_head if each.source != "*" or same]
    arguments = [values.get(each.name, each.was) for each in new_head]
    names, rest = [each.name for each in head], ["*args", "**kwargs"] if same else []
    outer = set(re.findall(r"\w+", " ".join([callee.partition(".")[0], *values.values()])))
    taken = [*names, *(each.strip("*") for each in rest)]
    kinds = ("positional", "either") if rest else ("positional", "either", "keyword")
    is_passable = all(map(_is_plain, head)) and all(arguments) and all(each.kind in kinds for each in new_head)
    if not is_passable or outer.intersection(taken) or len(set(taken)) < len(taken):
        return None
    passed = [
        f"{each.name}={it}" if each.kind == "keyword" else it for each, it in zip(new_head, arguments, strict=True)
    ]
    return names + rest, passed + rest


def _is_plain(parameter: Parameter) -> bool:
    return parameter.kind in ("positional", "either") and not parameter.has_default


def _is_unchanged(old: Parameter, new: Parameter, values: dict[str, str]) -> bool:
    return old.name == new.was == new.name and old.kind == new.kind and new.name not in values
