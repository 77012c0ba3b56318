"""A method that is found by a computed name, or called from a text, is given a wrapper with its old parameters."""

import re

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor import layout
from pilotage.refactor.by_server import unsure, unsure_at
from pilotage.refactor.draft import Draft, Edit, File
from pilotage.refactor.layout import children, is_field
from pilotage.refactor.python import adapters, dispatch, flows, lookups, parameters, scopes, texts
from pilotage.refactor.python.classes import Site
from pilotage.refactor.python.lookups import WRAPPER_SUFFIX
from pilotage.refactor.python.member_uses import Uses
from pilotage.refactor.python.members import Member
from pilotage.refactor.signatures import Request
from pilotage.tools.source import Source
from pilotage.tools.syntax import text, walk

_PURE = ("type", "str", "format", "lower", "upper", "replace", "cast")


def mend(draft: Draft, member: Member, uses: Uses, request: Request, edits: dict[str, list[Edit]]) -> None:
    """The strings that come to name the wrapper are taken out of `uses`."""
    strings = [site for site in uses.proven + uses.assumed if lookups.is_only_got(*site)]
    keys, callers = dispatch.finders(draft.original, member), texts.callers(member)
    meant = [each for each in callers if texts.is_meant(member, *each)]
    wrapped = _wrapped(member, keys, request) if keys or meant or strings else None
    if wrapped is not None:
        uses.proven, uses.assumed = ([it for it in side if it not in strings] for side in (uses.proven, uses.assumed))
        for file, node in strings:
            wrapped.append((file, (node.end_byte, node.end_byte, WRAPPER_SUFFIX)))
            unsure(draft, file, node, f"A lookup now asks for {member.name}{WRAPPER_SUFFIX}, with the old parameters")
    for file, offset in callers:
        why = "A template or generated code may call it with the old arguments"
        if wrapped is not None and (file, offset) in meant:
            end = offset + len(member.name.encode())
            wrapped.append((file, (end, end, WRAPPER_SUFFIX)))
            why = f"A template or generated code now calls {member.name}{WRAPPER_SUFFIX}, with the old parameters"
        unsure_at(draft, file, offset, why)
    for file, key in keys:
        if wrapped is not None:
            unsure(
                draft,
                file,
                key,
                f"A lookup that may find it tries {member.name}{WRAPPER_SUFFIX} first, with the old parameters",
            )
        elif (file, key) in member.finders():
            draft.note(f"{file.place(key.start_byte)} may find {member.name} by name, and call it as before.")
        else:
            raise ToolError(
                f"{file.place(key.start_byte)} finds {member.name} by the name of a class, and would break. "
                "Its siblings must change too, so set a coding goal."
            )
    for file, edit in wrapped or ():
        edits.setdefault(file.path, []).append(edit)


def _wrapped(member: Member, keys: list[Site], request: Request) -> list[tuple[File, Edit]] | None:
    """None unless every lookup and every definition can be served exactly."""
    if any(member.tree.defines(each, "__getattr__") for each in member.classes):  # it would answer for any wrapper
        return None
    edits = []
    for file, key in keys:
        if (more := _redirected(key)) is None:
            return None
        edits += [(file, edit) for edit in more]
    owners = {next(scopes.scopes(node)): (file, node) for file, node in member.definitions()}
    shapes = {tuple(each.name for each in parameters.read(node.parent or node)) for _, node in owners.values()}
    for owner, (file, node) in owners.items():
        if not is_field(node, "function_definition", "name") or not node.parent:
            return None
        if not (edit := _wrapper(file, node.parent, request)):
            return None
        ref = member.tree.ref(file, owner)
        is_inherited = len(shapes) == 1 and set(member.tree.line(ref)[1:]) & set(member.owners)
        if not is_inherited and not member.tree.defines(ref, member.name + WRAPPER_SUFFIX):
            edits.append((file, edit))
    return edits


def _wrapper(file: File, function: Node, request: Request) -> Edit | None:
    old, name = parameters.read(function), text(function.child_by_field_name("name") or function)
    is_plain = not re.search(r"property|\.[gs]etter", flows.decorators(function)) and text(function).startswith("def")
    if not is_plain or [each.name for each in old[:1]] != ["self"]:
        return None
    new = parameters.changed(old, request, 1)
    if not (parts := adapters.forwarding(file.path, f"self.{name}", old[1:], new[1:], request)):
        return None
    indent, listed = file.indent(function.start_byte), ", ".join(filter(None, ["self", parts[0]]))
    body = f"{indent}{Source.of(file.data).indent_unit}return {parts[1]}\n"
    source = f"{indent}def {name}{WRAPPER_SUFFIX}({listed}):\n{body}"
    return layout.inserted(file, file.line_end(function.end_byte - 1), source, 1, 1)


def _redirected(key: Node) -> list[Edit] | None:
    """The key is evaluated twice, so it may call nothing but what builds a string."""
    if not key.parent or key.parent.type != "argument_list" or not (call := key.parent.parent):
        return None
    given, holder = children(key.parent), call.parent
    if holder and holder.type == "boolean_operator" and WRAPPER_SUFFIX in text(children(holder)[0]):
        return []
    callees = (text(each.children[0]).rpartition(".")[2] for each in walk(key) if each.type == "call")
    if not holder or given[1:2] != [key] or given[0].type != "identifier" or not set(callees) <= set(_PURE):
        return None
    if not (_is_callee(call) or _is_only_kept(call)) or "\n" in text(key):
        return None
    is_tight = key.type in ("identifier", "string", "call", "attribute", "subscript") or re.fullmatch(
        r"""["']\w+["'] \+ \w+""", text(key)
    )
    name = text(key) if is_tight else f"({text(key)})"
    first = f'getattr({text(given[0])}, {name} + "{WRAPPER_SUFFIX}", None) or '
    if _is_callee(call):
        return [(call.start_byte, call.start_byte, f"({first}"), (call.end_byte, call.end_byte, ")")]
    return [(call.start_byte, call.start_byte, first)]


def _is_callee(node: Node) -> bool:
    return is_field(node, "call", "function")


def _is_only_kept(call: Node) -> bool:
    """Returned, put in a table, or held in a variable that is called: not read as data is."""
    if is_field(call, "assignment", "right") and call.parent:
        variable = text(call.parent.children[0])
        return any(_is_callee(each) and text(each) == variable for each in walk(next(scopes.scopes(call))))
    return is_field(call, "pair", "value") or (call.parent or call).type == "return_statement"
