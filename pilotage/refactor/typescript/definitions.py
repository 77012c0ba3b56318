"""What a change of signature does to each definition: to its parameters, its body and its doc comment."""

import re

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.findings import Rank
from pilotage.refactor.layout import Item, ancestors, children, is_edited, relist, renamed, spliced
from pilotage.refactor.typescript import parameters, scopes
from pilotage.refactor.typescript.parameters import Parameter
from pilotage.refactor.typescript.rename import respelt
from pilotage.tools.symbols.syntax import text


def renamed_variables(file: File, function: Node, renames: dict[str, str]) -> list[Edit]:
    edits = []
    starts = (each for each in (function, *ancestors(function)) if each.start_point[0] == function.start_point[0])
    comment = next((it for each in starts if (it := each.prev_sibling) and it.type == "comment"), None)
    for was, now in renames.items():
        variables = scopes.variables(file, was, function)
        beside = (each for node in variables if node.parent for each in node.parent.children)
        if any(each.type == "accessibility_modifier" or text(each) == "readonly" for each in beside):
            raise ToolError(f"{was} is also a property of its class. Take its modifier off first, or rename that.")
        if now not in renames and (clash := scopes.captures(file, variables, now)):
            raise ToolError(f"{now} is taken: see {file.place(clash.start_byte)}. Choose another name.")
        edits += [respelt(node, now) for node in variables]
        if comment and variables:
            tag = re.compile(rb"@param\s+(?:\{[^\n]*\}\s+)?\[?(%s)\b" % re.escape(was.encode()))
            edits += [(*match.span(1), now) for match in tag.finditer(file.data, *comment.byte_range)]
    return edits


def leave_dependents(draft: Draft, file: File, function: Node) -> None:
    """What rests on the places of the parameters: reads of `arguments`, and a type that others share."""
    for node in (each for each in file.named("arguments") if each.type == "identifier"):
        if function in ancestors(node):
            draft.leave(file, node.start_byte, "The body reads `arguments`, whose places have changed.")
    holder = function.parent if function.parent and function == function.parent.child_by_field_name("value") else None
    for each in children(holder.child_by_field_name("type")) if holder else ():
        if each.type in ("type_identifier", "generic_type"):
            draft.leave(file, each.start_byte, f"Its declared type {text(each)} still has the old parameters.")


def _check_added(draft: Draft, file: File, function: Node, name: str) -> None:
    """Check the body's uses of a new parameter's name. One that meant something else there is a leftover."""
    for node in (each for each in file.named(name) if scopes.is_variable(each) and function in ancestors(each)):
        scope = scopes.scope_of(file, node)
        if scope == function.child_by_field_name("body"):
            raise ToolError(f"{name} is taken: see {file.place(node.start_byte)}. Choose another name.")
        if scope and scope in ancestors(function):
            reason = f"This {name} was one from outside the function, and is now the new parameter."
            draft.leave(file, node.start_byte, reason, Rank.POSSIBLE)


def rewrite(
    draft: Draft, file: File, function: Node, old: list[Parameter], new: list[Parameter], edits: list[Edit]
) -> None:
    """Add the edit to a parameter list. An overload may have fewer parameters than the target, or other names."""
    nodes, body = parameters.written(function), function.child_by_field_name("body")
    rests = [each.index or 0 for each in old if each.is_rest]
    rests += [index for index, node in enumerate(nodes) if text(node).startswith("...")]
    if rests and not (len(rests) == 2 and rests[0] == rests[1]):
        # From the first rest parameter on, the two lists cannot be matched, so that part stays as it is.
        if (head := parameters.before_tail(old, new, min(rests))) is None:
            reason = "This overload or implementation has other parameters, and is unchanged."
            draft.leave(file, function.start_byte, reason)
            return
        old, new = old[: min(rests)], head
    for index in sorted({*range(min(len(old), len(nodes)))} - {each.index for each in new}):
        for use in scopes.variables(file, parameters.read(nodes[index], index).name, function):
            if not scopes.declared_in(use) and not is_edited(use, edits):
                draft.leave(file, use.start_byte, f"The body still uses {text(use)}, which is no longer a parameter.")
    for each in (each for each in new if each.index is None and body):
        _check_added(draft, file, function, each.name)
    texts = [spliced(file, *node.byte_range, edits) for node in nodes]
    items: list[Item] = [
        (None, each.source if body else parameters.without_default(each.source)) if each.index is None
        else (nodes[each.index], texts[each.index]) if each.index < len(nodes)
        else (None, f"{each.name}?: undefined") if function.type == "function_signature" and each.name.isidentifier()
        else (None, "")
        for each in new
    ]  # fmt: skip
    while items and not items[-1][0] and new[len(items) - 1].index is not None:
        items.pop()
    if not all(source for _, source in items):
        draft.leave(file, function.start_byte, "This takes fewer parameters, and one that it lacks now comes first.")
        edits += [renamed(node, source) for node, source in zip(nodes, texts, strict=True)]
        return
    items += list(zip(nodes[len(old) :], texts[len(old) :], strict=True))
    items = list(zip((node for node, _ in items), parameters.well_ordered([each for _, each in items]), strict=True))
    if holder := function.child_by_field_name("parameters"):
        receiver = [node for node in children(holder) if re.match(r"this\b", text(node)) and node not in nodes]
        items[:0] = [(node, text(node)) for node in receiver]
        edits.append(relist(file, receiver + nodes, items, holder.start_byte + 1))
    else:
        edits.append(renamed(nodes[0], f"({', '.join(source for _, source in items)})"))
