"""Changing the signature of a TypeScript or JavaScript function, method or class. Arguments go by position."""

from collections import defaultdict
from contextlib import suppress

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.findings import Rank, Uses
from pilotage.refactor.layout import ancestors, is_field, spliced
from pilotage.refactor.signatures import Request
from pilotage.refactor.targets import Target
from pilotage.refactor.typescript import callbacks, calls, definitions, function_types, parameters
from pilotage.refactor.typescript.names import Names, is_common_export, link_at
from pilotage.refactor.typescript.parameters import Parameter
from pilotage.refactor.typescript.uses import declared_by, of_callable
from pilotage.tools.servers import diagnostics
from pilotage.tools.symbols.syntax import text


def change_signature(draft: Draft, target: Target, request: Request) -> None:
    names = Names(draft.original)
    home, uses = names.draft.file(target.path), of_callable(draft, names, target)
    functions = [(file, each) for file, node in uses.proven for each in declared_by(node)]
    own = [function for file, function in functions if file is home and _around(function, target)]
    if not own:
        raise ToolError(f"{target} is not a function, or a class with a constructor of its own.")
    old = parameters.of(own[-1])
    request, spelt = parameters.in_own_names(request, old, own), request
    new, edits = parameters.changed(old, request, target), defaultdict[str, list[Edit]](list)
    for file, function in functions:
        edits[file.path] += definitions.renamed_variables(file, function, {**spelt.rename, **request.rename})
    found: list[calls.Call] = []
    concerns_calls = request.moves_arguments or request.values
    if concerns_calls or request.add:
        found = _calls(draft, uses if concerns_calls else Uses(uses.proven), own[-1], new, request, edits)
    if concerns_calls and is_field(own[-1], "type_alias_declaration", "value"):
        typed = function_types.holders(draft, target, own[-1])
        found += [calls.Call(*site) for site in typed.calls]
        functions = list(dict.fromkeys(functions + typed.functions))
    # Inner calls go first, so that an outer one takes their new text with it.
    for call in sorted(found, key=lambda call: call.arguments.end_byte - call.arguments.start_byte):
        inside = any(function in ancestors(call.arguments) for holder, function in functions if holder is call.file)
        edit, upset = calls.refitted(call, old, new, request, edits[call.file.path], inside)
        edits[call.file.path] += [edit] if edit else []
        if upset:
            draft.leave(call.file, call.arguments.start_byte, upset, Rank.UNLIKELY if edit else Rank.LIKELY)
    for file, function in functions:
        definitions.rewrite(draft, file, function, old, new, edits[file.path])
        if request.moves_arguments:
            definitions.leave_dependents(draft, file, function)
    for path, changes in edits.items():
        draft.edit(path, changes)
    _leave_new_errors(draft, target)


def _calls(
    draft: Draft, uses: Uses, function: Node, new: list[Parameter], request: Request, edits: dict[str, list[Edit]]
) -> list[calls.Call]:
    """The proven calls. The other uses are mended or left on the way."""
    for doubt in uses.doubts:
        (file, node), now = doubt.site, ""
        if call := calls.call_of(file, node):
            start, end = node.start_byte, call.arguments.end_byte
            with suppress(ToolError):
                edit, _ = calls.refitted(call, parameters.of(function), new, request, [])
                now = spliced(file, start, end, [edit]) if edit else ""
        else:
            start, end = callbacks.value_of(node).byte_range
            now = callbacks.as_arrow(file, node, function, new, request)
        draft.leave(file, start, doubt.reason, doubt.rank, file.between(start, end), now)
    found = []
    named = [(file, node) for file, node in uses.proven if not declared_by(node)]
    for file, node in [(holder, each) for holder, name in named for each in calls.through_alias(holder, name)]:
        if call := calls.call_of(file, node):
            found.append(call)
        elif not _is_harmless(file, node):
            edits[file.path] += callbacks.mend(draft, file, node, function, new, request)
    return found


def _is_harmless(file: File, node: Node) -> bool:
    """Whether a use is not one through which the function may be called."""
    holder = (calls.callee(node).parent or node).type
    as_class = holder in ("member_expression", "binary_expression", "extends_clause", "class_heritage")
    is_link = link_at(file, node) or holder == "export_statement" or is_common_export(node)
    return bool(node.type == "type_identifier" or is_link or (text(node)[0].isupper() and as_class))


def _leave_new_errors(draft: Draft, target: Target) -> None:
    """Leave the errors that a server newly sees, as in an overload, a declared type, or what is inferred."""
    with suppress(ToolError), draft.session(target.path) as server:
        if not server:
            return
        owner = target.name.partition(".")[0]
        near = [*sorted(draft.touched), *(file.path for word in (target.word, owner) for file in draft.holders(word))]
        paths = list(filter(server.serves, dict.fromkeys(near)))[: diagnostics.MOST_FILES]
        before, after = ({path: tree.file(path).data for path in paths} for tree in (draft.original, draft))
        for error in diagnostics.added(server, before, after):
            first = error.message.partition("\n")[0][:200]
            draft.leave(draft.file(error.path), error.offset, f"{server.name} sees a new error here: {first}")


def _around(function: Node, target: Target) -> bool:
    """Whether a function is the target's own, and not an override in the same file."""
    if "." not in target.name or target.name.endswith(".constructor"):
        return True
    nearest = list(ancestors(function))[:2]
    return any(each.start_byte <= target.offset < each.end_byte for each in nearest if each.parent)
