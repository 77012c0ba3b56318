"""Calls, whether direct or through `call`, `apply` or `bind`, and their arguments under a new signature."""

from dataclasses import dataclass

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor import evaluation
from pilotage.refactor.files import Edit, File
from pilotage.refactor.layout import Item, children, is_field, relist, spliced
from pilotage.refactor.signatures import Request
from pilotage.refactor.typescript import parameters, scopes
from pilotage.refactor.typescript.parameters import Parameter
from pilotage.tools.symbols.syntax import text


@dataclass(frozen=True)
class Call:
    """A call to mend. Its first `skipped` arguments are not the function's own. If `is_partial`, more come later."""

    file: File
    arguments: Node
    skipped: int = 0
    is_partial: bool = False


def callee(name: Node) -> Node:
    node = name.parent if scopes.is_member(name) and name.parent else name
    while node.parent and node.parent.type in ("non_null_expression", "parenthesized_expression"):
        node = node.parent
    return node


def call_of(file: File, name: Node) -> Call | None:
    if arguments := _arguments(whole := callee(name)):
        return Call(file, arguments)
    member = whole.parent if is_field(whole, "member_expression", "object") else None
    arguments = _arguments(member) if member and not text(name)[0].isupper() else None
    written = children(arguments)
    if not (member and arguments and written) or written[0].type == "spread_element":
        return None
    match text(member.children[-1]), [each.type for each in written[1:]]:
        case "call", _:
            return Call(file, arguments, 1)
        case "bind", [_, *_]:
            return Call(file, arguments, 1, is_partial=True)
        case "apply", ["array"]:
            return Call(file, written[1])
    return None


def through_alias(file: File, name: Node) -> list[Node]:
    """After `const other = name`, the uses of `other` if all are calls. Otherwise the name itself."""
    holder = value.parent if is_field(value := callee(name), "variable_declarator", "value") else None
    if not holder or not holder.parent or holder.child_by_field_name("type") or holder.children[0].type != "identifier":
        return [name]
    alias, is_exported = holder.children[0], (holder.parent.parent or holder).type == "export_statement"
    others = [each for each in scopes.variables(file, text(alias), scopes.scope_of(file, alias)) if each != alias]
    return others if others and not is_exported and all(call_of(file, each) for each in others) else [name]


def _arguments(node: Node) -> Node | None:
    is_call = is_field(node, "call_expression", "function") or is_field(node, "new_expression", "constructor")
    arguments = node.parent.child_by_field_name("arguments") if is_call and node.parent else None
    return arguments if arguments and arguments.type == "arguments" else None


def fitted(call: Call, old: list[Parameter], new: list[Parameter]) -> tuple[list[Parameter], int] | None:
    """The parameters to pass, and the place from which the arguments stay as they are. None if a spread forbids it."""
    written = children(call.arguments)[call.skipped :]
    rest = next((index for index, each in enumerate(old) if each.is_rest), len(old))
    spreads = (index for index, node in enumerate(written) if node.type == "spread_element")
    if (spread := next(spreads, len(written) if call.is_partial else rest)) >= rest:
        return new, rest
    needed = list(new)
    while needed and needed[-1].index is None and needed[-1].optional:
        needed.pop()
    head = parameters.before_tail(old, needed, spread)
    return None if head is None else ([*head, Parameter("", spread, True, "...")], spread)


def refitted(
    call: Call, old: list[Parameter], new: list[Parameter], request: Request, edits: list[Edit], inside: bool = False
) -> tuple[Edit | None, str]:
    """The edit to a call's arguments, and what it may upset. It takes in those of the `edits` that lie inside them.

    There is no edit if a spread forbids it. A call `inside` the function itself passes a new parameter on.
    """
    file, arguments = call.file, call.arguments
    written = children(arguments)[call.skipped :]
    if not (layout := fitted(call, old, new)):
        return None, "This call spreads its arguments, and is unchanged."
    new, rest = layout
    texts = [spliced(file, *node.byte_range, edits) for node in written]
    items: list[Item] = []
    for each in new:
        value = each.name if inside and each.index is None else request.value(each.name, file.path)
        if each.index is not None and each.index == rest:
            items += list(zip(written[rest:], texts[rest:], strict=True))
        elif each.index is not None and each.index < len(written):
            items.append((written[each.index], texts[each.index] if value is None else value))
        elif value is None and each.index is None and not each.optional:
            raise ToolError(
                f"{file.place(arguments.start_byte)} needs an argument for {each.name}. Give it in `values`, "
                "or give a default."
            )
        else:
            items.append((None, value or "undefined"))
    if rest == len(old):  # an override may take more than the target does
        items += list(zip(written[rest:], texts[rest:], strict=True))
    is_open = call.is_partial and any(each.is_rest for each in new)
    while items and items[-1] == (None, "undefined") and not is_open:
        last = (new[len(items) - 1 :] or new)[0]
        if last.index is None and not last.optional:
            break
        items.pop()
    items[:0] = [(node, spliced(file, *node.byte_range, edits)) for node in children(arguments)[: call.skipped]]
    edit = relist(file, children(arguments), items, arguments.start_byte + 1)
    return edit, evaluation.upset(children(arguments), items, request)
