"""What a change of signature does to each definition: to its parameters, its body and its docstring."""

import builtins
import re

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.findings import Rank
from pilotage.refactor.layout import Item, children, is_edited, relist, renamed, spliced
from pilotage.refactor.python import parameters, scopes
from pilotage.refactor.python.parameters import Parameter
from pilotage.refactor.signatures import Request


def body_edits(draft: Draft, file: File, function: Node, request: Request) -> list[Edit]:
    edits, own = [], [each.name for each in parameters.read(function)]
    for old, new in ((old, new) for old, new in request.rename.items() if old in own):
        variables = scopes.variables(file, old, function)
        if new not in request.rename and (clash := scopes.captures(file, variables, new)):
            raise ToolError(f"{new} is taken: see {file.place(clash.start_byte)}. Choose another name.")
        edits += [renamed(node, new) for node in variables] + _in_docstring(file, function, old, new)
    for node in scopes.identifiers(file, "locals") if request.rename or request.remove else ():
        if function in scopes.scopes(node):
            draft.leave(file, node.start_byte, "This reads the parameters by their names, which have changed.")
    for name in (each.name for each in parameters.additions(request) if each.name not in own):
        _check_added(draft, file, function, name)
    return edits


def _check_added(draft: Draft, file: File, function: Node, name: str) -> None:
    """Check the body's uses of a new parameter's name. One that meant something else there is a leftover."""
    for node in (each for each in scopes.identifiers(file, name) if function in scopes.scopes(each)):
        scope = scopes.scope_of(file, node)
        if not scopes.is_variable(node) or (scope and function in scopes.scopes(scope)):
            continue
        if scope == function or scopes.role(node) != "use":
            raise ToolError(f"{name} is taken: see {file.place(node.start_byte)}. Choose another name.")
        if scope or name in dir(builtins):
            reason = f"This {name} was one from outside the function, and is now the new parameter."
            draft.leave(file, node.start_byte, reason, Rank.POSSIBLE)


def _in_docstring(file: File, function: Node, old: str, new: str) -> list[Edit]:
    """Where a docstring names the parameter as such: `:param old:`, `old (int):` or in backquotes."""
    first = children(function.child_by_field_name("body"))[0]
    if first.children[0].type != "string":
        return []
    found = []
    for at in (at for at in file.offsets(old) if first.start_byte < at < first.end_byte):
        before, after = file.between(file.line_start(at), at), file.between(at + len(old.encode()), file.line_end(at))
        is_entry = re.search(r"[:@](param|parameter|arg|argument|key|keyword|type) ([^:]* )?$", before)
        is_heading = not before.strip() and after.lstrip().startswith((":", "("))
        if (is_entry and after.lstrip().startswith(":")) or before.endswith((":param ", "`")) or is_heading:
            found.append((at, at + len(old.encode()), new))
    return found


def passes_all_on(function: Node, model: list[Parameter]) -> bool:
    """Whether an override takes just `*args, **kwargs`, and so needs no change."""
    kinds = [each.kind for each in parameters.read(function)]
    return kinds[parameters.receiver(function) :] == ["star", "stars"] and kinds != [each.kind for each in model]


def rewrite(
    draft: Draft, file: File, function: Node, request: Request, model: list[Parameter], edits: list[Edit]
) -> None:
    """Add the edit to the parameter list. `model` has the parameters of the function that was named."""
    old, holder = parameters.read(function), function.child_by_field_name("parameters")
    assert holder
    if passes_all_on(function, model):
        for node in scopes.variables(file, old[-2].name, function) + scopes.variables(file, old[-1].name, function):
            if not (node.parent or node).type.removesuffix("_pattern").endswith("splat"):
                draft.leave(file, node.start_byte, "This override reads its arguments, which have changed.")
        return
    moved = (each.name for each in model if each.kind != "marker" and {each.name, "*"} & {*request.order})
    if {*request.remove, *request.rename, *moved} - {each.name for each in old} or parameters.are_shuffled(old, model):
        reason = "This override or overload has other parameters, which were matched by their places."
        draft.leave(file, function.start_byte, reason, Rank.POSSIBLE)
    request = parameters.in_own_names(request, old, model)
    for name in request.remove:
        for node in scopes.variables(file, name, function):
            if scopes.role(node) != "parameter" and not is_edited(node, edits):
                draft.leave(file, node.start_byte, f"The body still uses {name}, which is no longer a parameter.")
    items: list[Item] = [
        (each.node, spliced(file, *each.node.byte_range, edits) if each.node else each.source)
        for each in parameters.changed(old, request, parameters.receiver(function))
    ]
    edits.append(relist(file, children(holder), items, holder.start_byte + 1))
