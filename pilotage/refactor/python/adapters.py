"""A function that is handed on as a value is wrapped in one that takes the arguments that it took before."""

import re

from tree_sitter import Node

from pilotage.refactor import layout
from pilotage.refactor.by_server import unsure
from pilotage.refactor.draft import Draft, Edit, File
from pilotage.refactor.layout import ancestors, is_field, renamed
from pilotage.refactor.python import parameters, scopes
from pilotage.refactor.python.calls import expression
from pilotage.refactor.python.imports import import_at
from pilotage.refactor.python.parameters import Parameter
from pilotage.refactor.signatures import UNDOES, Request
from pilotage.tools.source import Source
from pilotage.tools.syntax import text

_HOLDERS = ("list", "tuple", "expression_list", "return_statement", "decorator", "argument_list")
_VALUES = ("keyword_argument", "pair", "default_parameter", "typed_default_parameter")


def is_only_handed_on(node: Node) -> bool:
    """Not where the function itself matters: compared, unregistered, patched, or asked for an attribute."""
    whole = expression(node) if node.type == "identifier" else None
    while whole and _is_choice(whole):
        whole = whole.parent
    if not whole or not whole.parent:
        return False
    if whole.parent.type == "argument_list" and whole.parent.parent:
        callee = text(whole.parent.parent.children[0]).rpartition(".")[2]
        if callee == "getattr" and layout.children(whole.parent)[2:] == [whole]:  # the fallback
            return True
        return not re.match(rf"{UNDOES}|wraps|update_wrapper|signature|\w+attr$", callee)
    if whole.parent.type in _HOLDERS:
        return not any(each.type == "comparison_operator" for each in list(ancestors(whole))[:2])
    return is_field(whole, _VALUES, "value") or is_field(whole, "assignment", "right")


def _is_choice(node: Node) -> bool:
    """Whether the expression around a node may have that node's value."""
    if node.parent and node.parent.type == "conditional_expression":
        return node != layout.children(node.parent)[1]
    return bool(node.parent and node.parent.type in ("parenthesized_expression", "boolean_operator"))


def adapter(file: File, node: Node, old: list[Parameter], new: list[Parameter], request: Request) -> list[Edit] | None:
    """None where no wrapper can stand in exactly."""
    whole = expression(node)
    scope = scopes.scope_of(file, node) if whole == node else None
    if not scope or scope.type != "class_definition":
        parts = forwarding(file.path, text(whole), old, new, request)
        return _wrapped(file, whole, *parts) if parts else None
    # A wrapper does not see its class's names, so it goes through the class.
    is_alias = is_field(node, "assignment", "right") and next(scopes.scopes(scope)) == file.root
    callee = f"{text(scope.child_by_field_name('name') or scope)}.{text(node)}"
    parts = forwarding(file.path, callee, old, new, request) if is_alias else None
    return [renamed(node, f"lambda {parts[0]}".rstrip() + f": {parts[1]}")] if parts else None


def mend_borrowed(
    draft: Draft, site: tuple[File, Node], function: Node, request: Request, edits: dict[str, list[Edit]]
) -> bool:
    """In a class that has `name = staticmethod(other)`, the other function still gets the old arguments."""
    file, node = site
    value = node.parent.children[-1] if node.parent and is_field(node, "assignment", "left") else None
    match = re.fullmatch(r"staticmethod\(([\w.]+)\)", text(value)) if value else None
    if not (value and match and request.moves_arguments) or request.remove:
        return False
    old = parameters.read(function)
    if "@staticmethod" not in text(function.parent or function).partition("def ")[0] or not all(map(_is_plain, old)):
        return False
    new, other = parameters.changed(old, request, 0), layout.children(value.children[-1])[0]
    head = match[1].partition(".")[0]
    if scopes.scope_of(file, other, head) != file.root or not all(_is_plain(it) and it.name != head for it in new):
        return False
    passed = ", ".join(request.rename.get(each.name, each.name) for each in old)
    source = f"lambda {', '.join(each.name for each in new)}: {match[1]}({passed})"
    edits.setdefault(file.path, []).append(renamed(other, source))
    unsure(draft, file, node, "Where another function is assigned to it, that gets the old arguments")
    return True


def is_steady(file: File, node: Node) -> bool:
    """Whether a method's object is still the same when a wrapper, later, looks it up."""
    owner = expression(node).children[0] if expression(node) != node else None
    if not owner or text(owner) in ("self", "cls"):
        return True
    scope = scopes.scope_of(file, owner) if owner.type == "identifier" else None
    bound = scopes.bindings(file, text(owner))[scope] if scope and scope.type == "function_definition" else []
    in_loop = any(each.type in ("for_statement", "while_statement") for name in bound for each in ancestors(name))
    return len(bound) == 1 and not in_loop and scopes.role(bound[0]) == "binding" and not import_at(bound[0])


def stand_in(file: File, function: Node, new: list[Parameter], request: Request) -> tuple[str, Edit] | None:
    """A wrapper beside a top-level function, for strings that name it by its full path."""
    own = text(function.child_by_field_name("name") or function)
    name, parts = _wrapper_name(own), forwarding(file.path, own, parameters.read(function), new, request)
    if not parts or function.parent != file.root or file.offsets(name) or ("adapter", name) in file.memo:
        return None
    return name, layout.inserted(file, file.line_end(function.end_byte - 1), _defined(file, name, *parts), 2, 2)


def forwarding(
    path: str, callee: str, old: list[Parameter], new: list[Parameter], request: Request
) -> tuple[str, str] | None:
    """A wrapper's parameters, and its call."""
    values = {each.name: value for each in new if (value := request.value(each.name, path)) is not None}
    new = [each for each in new if each.was or each.name in values or each.kind != "keyword"]
    same = 0
    while same < min(len(old), len(new)) and _is_unchanged(old[-1 - same], new[-1 - same], values):
        same += 1
    if all(map(_is_plain, old)):
        same = 0
    head, new_head = old[: len(old) - same], new[: len(new) - same]
    while new_head and not same and new_head[-1].has_default and new_head[-1].name not in values:
        new_head.pop()
    new_head = [each for each in new_head if each.source != "*" or same]
    arguments = [values.get(each.name, each.was) for each in new_head]
    names, rest = [each.name for each in head], ["*args", "**kwargs"] * bool(same)
    outer = set(re.findall(r"\w+", " ".join([callee.partition(".")[0], *values.values()])))
    if not all(map(_is_plain, head)) or not all(arguments) or outer & {*names, *(each.strip("*") for each in rest)}:
        return None
    kinds = ("positional", "either") if rest else ("positional", "either", "keyword")
    if any(each.kind not in kinds for each in new_head) or (rest and {"args", "kwargs"} & {*names}):
        return None
    arguments = [f"{each.name}=" * (each.kind == "keyword") + it for each, it in zip(new_head, arguments, strict=True)]
    return ", ".join(names + rest), f"{callee}({', '.join(arguments + rest)})"


def _wrapped(file: File, whole: Node, listed: str, call: str) -> list[Edit] | None:
    """What a module keeps for good gets a named function, since a lambda cannot be pickled."""
    if not scopes.runs_at_import(whole):
        source = f"lambda {listed}".rstrip() + f": {call}"
        is_part = whole.parent and whole.parent.type in ("decorator", "boolean_operator", "conditional_expression")
        return [renamed(whole, f"({source})" if is_part else source)]
    name = _wrapper_name(text(whole))
    if file.offsets(name):
        return None
    # Every use in a file gives the same edit, so the function is written once, before the first.
    place = file.memo.setdefault(("adapter", name), layout.with_comments(file, layout.top_statement(whole))[0])
    return [layout.inserted(file, place, _defined(file, name, listed, call), 2, 2), renamed(whole, name)]


def _wrapper_name(callee: str) -> str:
    return f"_{callee.rpartition('.')[2].lstrip('_')}_as_before"


def _defined(file: File, name: str, listed: str, call: str) -> str:
    return f"def {name}({listed}):\n{Source.of(file.data).indent_unit}return {call}\n"


def _is_plain(parameter: Parameter) -> bool:
    return parameter.kind in ("positional", "either") and not parameter.has_default


def _is_unchanged(old: Parameter, new: Parameter, values: dict[str, str]) -> bool:
    return old.name == new.was == new.name and old.kind == new.kind and new.name not in values
