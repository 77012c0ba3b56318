"""The uses of a function whose signature changes: its calls, and the places where it is handed on as a value."""

from tree_sitter import Node

from pilotage.refactor import by_server
from pilotage.refactor.draft import Draft, Edit, File
from pilotage.refactor.layout import ancestors, is_field
from pilotage.refactor.signatures import Request
from pilotage.refactor.typescript import adapters, parameters, scopes, stand_ins
from pilotage.refactor.typescript.calls import Call, call_of, callee, fitted
from pilotage.refactor.typescript.names import Names, Site, link_at
from pilotage.refactor.typescript.parameters import Parameter
from pilotage.refactor.typescript.stand_ins import StandIn
from pilotage.tools.syntax import text


def sorted_out(uses: list[Site], old: list[Parameter], new: list[Parameter]) -> tuple[list[Call], list[Site]]:
    """The calls, and the other uses that matter. A `bind` whose arguments cannot be mended is one of those."""
    uses = [(file, each) for file, node in uses for each in _calls_by_alias(file, node) or [node]]
    calls = {site: call for site in uses if (call := call_of(*site)) and (not call.skipped or fitted(call, old, new))}
    return list(calls.values()), [site for site in uses if site not in calls and not _is_harmless(*site)]


def _calls_by_alias(file: File, node: Node) -> list[Node]:
    others = _by_alias(file, node)
    return others if all(call_of(file, each) for each in others) else []


def _by_alias(file: File, node: Node) -> list[Node]:
    """After `const other = it`, the uses of `other`, unless it is exported or has a type of its own."""
    value = callee(node)
    holder = value.parent if is_field(value, "variable_declarator", "value") else None
    if not holder or not holder.parent or holder.child_by_field_name("type") or holder.children[0].type != "identifier":
        return []
    name, is_exported = holder.children[0], (holder.parent.parent or holder).type == "export_statement"
    others = scopes.variables(file, text(name), scopes.scope_of(file, name))
    return [each for each in others if each != name and not is_exported]


def _is_only_handed_on(file: File, node: Node) -> bool:
    calls = {each: call_of(file, each) for each in (node, *_by_alias(file, node))}
    return all(adapters.is_only_handed_on(each) or (call and not call.skipped) for each, call in calls.items())


def _is_harmless(file: File, node: Node) -> bool:
    """Whether a use is not one through which the function may be called."""
    holder = (callee(node).parent or node).type
    as_class = holder in ("member_expression", "binary_expression", "extends_clause", "class_heritage")
    is_link = link_at(file, node) or holder == "export_statement"
    return bool(node.type == "type_identifier" or is_link or (text(node)[0].isupper() and as_class))


def mend_values(
    draft: Draft,
    names: Names,
    values: list[Site],
    functions: list[Site],
    new: list[Parameter],
    request: Request,
    edits: dict[str, list[Edit]],
) -> StandIn | None:
    """The imports of a stand-in are to be added once the edits are made."""
    function = functions[0][1]
    given = {site: edit for site in values if (edit := adapters.assigned(*site, new, request))}
    for (file, node), wrapper in given.items():
        edits[file.path].append(wrapper)
        by_server.unsure(draft, file, node, "Where another function is assigned to it, that gets the old arguments")
    values = [site for site in values if site not in given]
    rebinding = [(file, node) for file, node in values if adapters.rebinds(node)]
    values = [site for site in values if site not in rebinding]
    # A method that never looks at `this` can be wrapped like a function, however many types declare it.
    shapes = {len(parameters.written(each)) for _, each in functions}
    is_method = len(shapes) == 1 and len({each.parent for _, each in functions}) == len(functions)
    is_plain = all(scopes.is_member(node) for _, node in values) and is_method
    is_plain = is_plain or (len(functions) == 1 and not function.type.startswith("method"))
    unbound = [node for _, node in values if not adapters.binding(node) and not (rebinding and scopes.is_member(node))]
    reached = [each for node in unbound for each in _reached(node, [each for _, each in functions])]
    is_plain = is_plain and not any(_takes_any_this(each) for each in reached)
    handed = [(file, node) for file, node in values if (node.parent or node).type != "type_query"]
    # A wrapper can copy the function's properties if all are set by then.
    setters = [site for site in handed if adapters.sets_property(site[1])]
    others = [site for site in handed if site not in setters]
    if all(file is home and at.end_byte < node.start_byte for home, at in setters for file, node in others):
        values, handed = [site for site in values if site not in setters], others
    wraps = is_plain and request.moves_arguments and all(_is_only_handed_on(*site) for site in handed)
    # A wrapper reads a member late, and would see what was assigned to it meanwhile.
    is_reassigned = any((each.parent or each).type == "assignment_expression" for _, each in functions)
    wraps = wraps and not (is_reassigned and functions[1:])
    is_served = (wraps and handed == values) or setters or not (handed and request.moves_arguments)
    if not is_served and (stand_in := stand_ins.plan(names, values, functions, new, request)):
        for file, change in stand_in.edits:
            edits[file.path].append(change)
        for file, node in values:
            by_server.unsure(draft, file, node, f"Where it is used as a value, {stand_in.name} has the old parameters")
        return stand_in
    for file, node in values:
        if (
            wraps
            and (file, node) in handed
            and (edit := adapters.adapter(file, node, function, new, request, bool(setters)))
        ):
            edits[file.path].append(edit)
            by_server.unsure(draft, file, node, "Where it is passed as a value, an arrow keeps the old parameters")
        else:
            by_server.unsure(draft, file, node, "It is also used without being called, so that caller is unchanged")
    return None


def _reached(use: Node, functions: list[Node]) -> list[Node]:
    """For `object.method`, the one that is written in that object if there is one, or else any."""
    owner = text(use.parent.children[0]) if use.parent and scopes.is_member(use) else ""

    def is_in_owner(function: Node) -> bool:
        variable = next((each for each in ancestors(function) if each.type == "variable_declarator"), None)
        return bool(variable and text(variable.children[0]) == owner)

    return list(filter(is_in_owner, functions)) or functions


def _takes_any_this(function: Node) -> bool:
    """A plain function's `this` can be passed on by a wrapper, and a method's cannot."""
    return not adapters.receiver(function) and adapters.uses_this(function)
