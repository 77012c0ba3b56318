"""Changing the signature of a Python function, method or class, and the calls with it."""

import re

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.by_server import unsure
from pilotage.refactor.draft import Draft, Edit, File
from pilotage.refactor.layout import Item, ancestors, children, is_field, relist, renamed, spliced
from pilotage.refactor.python import (
    adapters,
    by_path,
    computed,
    constructions,
    handed_on,
    libraries,
    parameters,
    patches,
    scopes,
)
from pilotage.refactor.python.calls import Call, arguments_of, rewrite_call
from pilotage.refactor.python.classes import Classes, Site
from pilotage.refactor.python.imports import import_at
from pilotage.refactor.python.member_uses import Uses, uses_of_member
from pilotage.refactor.python.members import Member
from pilotage.refactor.python.names import Names
from pilotage.refactor.python.parameters import Parameter
from pilotage.refactor.python.rename import report_uses
from pilotage.refactor.python.uses import uses_of
from pilotage.refactor.signatures import Request
from pilotage.refactor.targets import Target
from pilotage.tools.servers.pool import Servers
from pilotage.tools.syntax import text


def change_signature(draft: Draft, servers: Servers, target: Target, request: Request) -> str:
    names = Names(draft.original)
    file = names.draft.file(target.path)
    function = _function(file, target)
    receiver, old = parameters.receiver(function), parameters.read(function)
    request.check(
        [p.name for p in old[receiver:] if p.kind != "marker"],
        [p.name for p in parameters.additions(request)],
        str(target),
        markers=["*"],
    )
    new = parameters.changed(old, request, receiver)
    edits: dict[str, list[Edit]] = {}
    functions, uses = _family(draft, names, servers, file, function, request, edits)
    report_uses(draft, uses)
    for holder, each in functions:
        _rename_variables(holder, each, request, edits.setdefault(holder.path, []))
    sites = [(holder, node) for holder, node in uses.proven + uses.assumed if not _only_names_it(node)]
    relays = [each for _, each in functions if _passes_all_on(each, old)]
    changing = {each for _, each in functions if each not in relays and not _is_constructor(each)}
    calls = [
        Call(holder, arguments, _skipped(names, holder, node, function), not changing.isdisjoint(scopes.scopes(node)))
        for holder, node in sites
        if node.type == "identifier" and (arguments := arguments_of(node))
    ]
    values = [(holder, node) for holder, node in sites if node.type != "identifier" or not arguments_of(node)]
    values = [site for site in values if not adapters.mend_borrowed(draft, site, function, request, edits)]
    handed = handed_on.mend(draft, names, values, [(file, function), *functions], request, edits)
    wrapped = handed.is_wrapped
    if request.moves_arguments:
        wrapped |= by_path.mend(draft, names, (file, function), new, request, edits)
    if values and not (calls or wrapped or uses.unproven) and request.values and request.moves_arguments:
        raise ToolError(
            f"{target} is never called by name, only handed on, as at {values[0][0].place(values[0][1].start_byte)}, "
            "so no call can be given the argument. Give a default instead, or set a coding goal."
        )
    # An override that takes anything is given the new arguments by its callers, and passes them on as it is.
    calls = [call for call in calls if not (call.spreads and any(each in relays for each in ancestors(call.arguments)))]
    # Inner calls go first, so that an outer one takes their new text with it.
    for call in sorted(calls, key=lambda call: call.arguments.end_byte - call.arguments.start_byte):
        was = parameters.read(_called(names, call, functions, old) or function)
        asked = parameters.in_own_names(request, was, old)
        now = parameters.changed(was, asked, receiver)
        rewrite_call(draft, call, was[call.skipped :], now[call.skipped :], asked, edits.setdefault(call.file.path, []))
    for holder, each in functions:
        _rewrite_definition(draft, holder, each, request, old, edits[holder.path])
    for path, each_edits in edits.items():
        draft.edit(path, each_edits)
    handed.add_imports(draft, names)
    return uses.by


def _called(names: Names, call: Call, functions: list[Site], model: list[Parameter]) -> Node | None:
    """The definition that a call is seen to reach, if its parameters are not the model's."""
    unlike = [each for _, each in functions if parameters.are_unlike(parameters.read(each), model)]
    callee, tree = children(call.arguments.parent)[0], Classes(names)
    if not unlike or callee.type != "attribute" or not (receiver := tree.receiver(call.file, children(callee)[-1])):
        return None
    owners = {tree.ref(file, scope): each for file, each in functions if (scope := next(scopes.scopes(each))).parent}
    line = tree.line(receiver)[text(callee).startswith("super(") :]
    reached = next((owners[ref] for ref in line if ref in owners), None)
    return reached if reached in unlike else None


def _function(file: File, target: Target) -> Node:
    """A class stands for its __init__, and an overloaded function for its implementation."""
    node, name = file.node_at(target.offset), target.name.rpartition(".")[2]
    is_class = is_field(node, "class_definition", "name")
    scope = node.parent if is_class else scopes.scope_of(file, node)
    found = [
        each.parent for each in scopes.bindings(file, "__init__" if is_class else name).get(scope or file.root, ())
    ]
    if not (functions := [each for each in found if each and each.type == "function_definition"]):
        raise ToolError(f"{target} is not a function, or a class with an __init__ of its own.")
    return functions[-1]


def _family(
    draft: Draft,
    names: Names,
    servers: Servers,
    file: File,
    function: Node,
    request: Request,
    edits: dict[str, list[Edit]],
) -> tuple[list[Site], Uses]:
    """The definitions that must agree, and the identifiers that refer to them."""
    name_node, scope = function.child_by_field_name("name") or function, next(scopes.scopes(function))
    name = text(name_node)
    if scope.type != "class_definition":
        uses = uses_of(
            names,
            servers,
            next(ref for ref in names.of(file, name_node) if not ref.is_foreign and ref.name),
            aliases=True,
        )
        defining = [site for site in uses.proven if is_field(site[1], "function_definition", "name")]
        if request.moves_arguments:
            defining += patches.fakes(names, name, names.of(file, name_node))
    elif name == "__init__":
        uses, defining = (
            constructions.find(names, servers, file, scope),
            [(file, each) for each in scopes.bindings(file, name)[scope]],
        )
        for holder, node in (tree := Classes(names)).found(tree.ref(file, scope), "__new__"):
            unsure(draft, holder, node, "The class's __new__ is given the same arguments, and is unchanged")
    elif name.startswith("__") and name.endswith("__"):
        raise ToolError(f"Python itself calls {name}, so its signature cannot change.")
    else:
        member = Member(names, servers, file, scope, name)
        libraries.check(draft, member)
        uses, defining = uses_of_member(member), list(member.definitions())
        if request.moves_arguments:
            computed.mend(draft, member, uses, request, edits)
    return [
        (holder, node.parent) for holder, node in defining if node.parent and node.parent.type == "function_definition"
    ], uses


def _is_constructor(function: Node) -> bool:
    return text(function.child_by_field_name("name") or function) == "__init__"


def _only_names_it(node: Node) -> bool:
    if node.type != "identifier":
        return any(each.type == "call" and text(each).startswith("hasattr(") for each in list(ancestors(node))[:3])
    return bool(import_at(node) or is_field(node, "function_definition", "name"))


def _skipped(names: Names, file: File, node: Node, function: Node) -> int:
    on_class = scopes.role(node) == "attribute" and any(
        Classes(names).site(ref) for ref in names.of(file, children(node.parent)[0])
    )
    unbound = (
        on_class
        and text(node) == text(function.child_by_field_name("name") or function)
        and "@classmethod" not in text(function.parent or function).partition("def ")[0]
    )
    return parameters.receiver(function) and not unbound


def _rename_variables(file: File, function: Node, request: Request, edits: list[Edit]) -> None:
    for old, new in request.rename.items():
        if any(each.name == old for each in parameters.read(function)):
            variables = scopes.variables(file, old, function)
            if new not in request.rename and (clash := scopes.captures(file, variables, new)):
                raise ToolError(f"{new} is taken: see {file.place(clash.start_byte)}. Choose another name.")
            edits += [renamed(node, new) for node in variables] + _in_docstring(file, function, old, new)
    for added in parameters.additions(request):
        uses = [node for node in scopes.identifiers(file, added.name) if function in scopes.scopes(node)]
        if clash := next(
            (node for node in uses if scopes.role(node) in ("use", "binding") and added.name not in request.remove),
            None,
        ):
            raise ToolError(f"{added.name} is taken: see {file.place(clash.start_byte)}. Choose another name.")


def _in_docstring(file: File, function: Node, old: str, new: str) -> list[Edit]:
    """Where a docstring names the parameter as such: `:param old:`, `old (int):` or in backquotes."""
    first = children(function.child_by_field_name("body"))[0]
    if first.children[0].type != "string":
        return []
    found = []
    for at in (at for at in file.offsets(old) if first.start_byte < at < first.end_byte):
        before, after = file.between(file.line_start(at), at), file.between(at + len(old.encode()), file.line_end(at))
        is_entry = re.search(r"[:@](param|parameter|arg|argument|key|keyword|type) ([^:]* )?$", before)
        if (
            (is_entry and after.lstrip().startswith(":"))
            or before.endswith((":param ", "`"))
            or (not before.strip() and after.lstrip().startswith((":", "(")))
        ):
            found.append((at, at + len(old.encode()), new))
    return found


def _passes_all_on(function: Node, model: list[Parameter]) -> bool:
    kinds = [each.kind for each in parameters.read(function)]
    return kinds[parameters.receiver(function) :] == ["star", "stars"] and kinds != [each.kind for each in model]


def _rewrite_definition(
    draft: Draft, file: File, function: Node, request: Request, model: list[Parameter], edits: list[Edit]
) -> None:
    old, holder = parameters.read(function), function.child_by_field_name("parameters")
    assert holder
    wanted = [
        *request.remove,
        *request.rename,
        *(each.name for each in model if each.kind != "marker" and {each.name, "*"} & {*request.order}),
    ]
    if any(name not in [each.name for each in old] for name in wanted) or parameters.are_shuffled(old, model):
        unsure(draft, file, function, "An override or overload has other parameters, so look at it")
    if _passes_all_on(function, model):
        return
    request = parameters.in_own_names(request, old, model)
    new = parameters.changed(old, request, parameters.receiver(function))
    for name in request.remove:
        for node in scopes.variables(file, name, function):
            if scopes.role(node) != "parameter" and not any(start <= node.start_byte < end for start, end, _ in edits):
                unsure(draft, file, node, f"The body still uses {name}")
    items: list[Item] = [
        (each.node, spliced(file, *each.node.byte_range, edits) if each.node else each.source) for each in new
    ]
    edits.append(relist(file, children(holder), items, holder.start_byte + 1))
