"""Changing the signature of a TypeScript or JavaScript function, method or class. Arguments go by position."""

import re

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor import by_server
from pilotage.refactor.draft import Draft, Edit, File
from pilotage.refactor.layout import Item, ancestors, children, is_field, relist, renamed, spliced
from pilotage.refactor.signatures import Request
from pilotage.refactor.targets import Target
from pilotage.refactor.typescript import annotations, calls, function_types, parameters, scopes, uses
from pilotage.refactor.typescript.callables import declared_by, sites_of
from pilotage.refactor.typescript.names import Names
from pilotage.refactor.typescript.parameters import Parameter
from pilotage.refactor.typescript.rename import respelt
from pilotage.tools.servers.pool import Servers
from pilotage.tools.syntax import text


def change_signature(draft: Draft, servers: Servers, target: Target, request: Request) -> str:
    names = Names(draft.original)
    home = names.draft.file(target.path)
    sites, by = sites_of(draft, names, servers, target)
    functions = [(file, each) for file, node in sites for each in declared_by(node)]
    own = [function for file, function in functions if file is home and _around(function, target)]
    if not own:
        raise ToolError(f"{target} is not a function, or a class with a constructor of its own.")
    typed = function_types.Holders(by)
    if (request.moves_arguments or request.values) and is_field(own[-1], "type_alias_declaration", "value"):
        typed = function_types.holders(draft, servers, target, own[-1])
    old = [parameters.read(node, index) for index, node in enumerate(parameters.written(own[-1]))]
    request, spelt = parameters.in_own_names(request, old, own), request
    new = parameters.changed(old, request, target)
    edits: dict[str, list[Edit]] = {file.path: [] for file, _ in sites + typed.calls + typed.functions}
    for file, function in functions:
        _rename_variables(file, function, {**spelt.rename, **request.rename}, edits[file.path])
        if request.moves_arguments and (named := annotations.named_type(function)):
            edits[file.path] += (own_types := annotations.spelt_out(file, function))
            outcome = "no longer fits, so its parameters take their types from that" if own_types else "is unchanged"
            by_server.unsure(draft, file, named, f"Its declared type {text(named)} {outcome}")
    functions = list(dict.fromkeys(functions + typed.functions))
    found, values = uses.sorted_out([(file, node) for file, node in sites if not declared_by(node)], old, new)
    found += [calls.Call(*site) for site in typed.calls]
    is_reshaped = request.add or request.remove or request.order
    stand_in = uses.mend_values(draft, names, values, functions, new, request, edits) if is_reshaped else None
    function_types.mend_given(draft, names, typed.given, new, request, edits)
    # Inner calls go first, so that an outer one takes their new text with it.
    for call in sorted(found, key=lambda call: call.arguments.end_byte - call.arguments.start_byte):
        inside = any(function in ancestors(call.arguments) for holder, function in functions if holder is call.file)
        calls.rewrite(draft, call, old, new, request, inside, edits[call.file.path])
    for file, function in functions:
        _rewrite_definition(draft, file, function, old, new, edits[file.path])
        for node in file.named("arguments") if request.moves_arguments else ():
            if node.type == "identifier" and function in ancestors(node):
                by_server.unsure(draft, file, node, "The body reads `arguments`, whose places have changed")
    for path, changes in edits.items():
        draft.edit(path, changes)
    if stand_in:
        stand_in.add_imports(draft)
    return typed.by


def _around(function: Node, target: Target) -> bool:
    """Whether a function is the target's own, and not an override in the same file."""
    if "." not in target.name or target.name.endswith(".constructor"):
        return True
    return any(
        each.start_byte <= target.offset < each.end_byte for each in list(ancestors(function))[:2] if each.parent
    )


def _rename_variables(file: File, function: Node, renames: dict[str, str], edits: list[Edit]) -> None:
    for was, now in renames.items():
        variables = scopes.variables(file, was, function)
        if any(
            each.type == "accessibility_modifier" or text(each) == "readonly"
            for node in variables
            if node.parent
            for each in node.parent.children
        ):
            raise ToolError(
                f"{was} is also a property of its class. Take its modifier off first, or rename the property."
            )
        if now not in renames and (clash := scopes.captures(file, variables, now)):
            raise ToolError(f"{now} is taken: see {file.place(clash.start_byte)}. Choose another name.")
        statement = next(
            (
                each
                for each in (function, *ancestors(function))
                if each.prev_sibling
                and each.prev_sibling.type == "comment"
                and each.start_point[0] == function.start_point[0]
            ),
            None,
        )
        comment = statement.prev_sibling.byte_range if statement and statement.prev_sibling and variables else (0, 0)
        tags = re.compile(rb"@param\s+(?:\{[^\n]*\}\s+)?\[?(%s)\b" % re.escape(was.encode())).finditer(
            file.data, *comment
        )
        edits += [respelt(node, now) for node in variables] + [(*match.span(1), now) for match in tags]


def _rewrite_definition(
    draft: Draft, file: File, function: Node, old: list[Parameter], new: list[Parameter], edits: list[Edit]
) -> None:
    """An overload or an implementation may have fewer parameters than the target, or other names for them."""
    nodes, body = parameters.written(function), function.child_by_field_name("body")
    rests = [each.index or 0 for each in old if each.is_rest]
    rests += [index for index, node in enumerate(nodes) if text(node).startswith("...")]
    if rests and not (len(rests) == 2 and rests[0] == rests[1]):
        # From the first rest parameter on, the two lists cannot be matched, so that part stays as it is.
        if (head := parameters.before_tail(old, new, min(rests))) is None:
            by_server.unsure(draft, file, function, "An overload or implementation has other parameters, so look at it")
            return
        old, new = old[: min(rests)], head
    for index in (
        each.index
        for each in old
        if each.index is not None and each.index < len(nodes) and each.index not in [n.index for n in new]
    ):
        for use in scopes.variables(file, parameters.read(nodes[index], index).name, function):
            if not scopes.declared_in(use) and not any(start <= use.start_byte < end for start, end, _ in edits):
                by_server.unsure(draft, file, use, f"The body still uses {text(use)}")
    for each in (each for each in new if each.index is None and body):
        if clash := next(
            (n for n in file.named(each.name) if scopes.is_variable(n) and function in ancestors(n) and n not in nodes),
            None,
        ):
            raise ToolError(f"{each.name} is taken: see {file.place(clash.start_byte)}. Choose another name.")
    texts = [spliced(file, *node.byte_range, edits) for node in nodes]
    items: list[Item] = [
        (None, each.source if body else parameters.without_default(each.source)) if each.index is None
        else (nodes[each.index], texts[each.index]) if each.index < len(nodes)
        else (None, f"{each.name}?: undefined") if function.type == "function_signature" and each.name.isidentifier()
        else (None, f"_{parameters.without_default(each.source)}")
        for each in new
    ]  # fmt: skip
    while items and not items[-1][0] and new[len(items) - 1].index is not None:
        items.pop()
    items += list(zip(nodes[len(old) :], texts[len(old) :], strict=True))
    items = list(zip((node for node, _ in items), parameters.well_ordered([each for _, each in items]), strict=True))
    if holder := function.child_by_field_name("parameters"):
        receiver = [node for node in children(holder) if re.match(r"this\b", text(node)) and node not in nodes]
        edits.append(
            relist(file, receiver + nodes, [(node, text(node)) for node in receiver] + items, holder.start_byte + 1)
        )
    else:
        edits.append(renamed(nodes[0], f"({', '.join(source for _, source in items)})"))
