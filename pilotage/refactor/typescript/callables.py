"""The places that name a function, method or class, and the parameter lists that they declare."""

from tree_sitter import Node

from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Site
from pilotage.refactor.findings import Uses
from pilotage.refactor.layout import ancestors, children, is_field
from pilotage.refactor.targets import Target
from pilotage.refactor.typescript import scopes, uses
from pilotage.refactor.typescript.names import Names
from pilotage.tools.symbols.syntax import text, walk


def uses_of(draft: Draft, names: Names, target: Target) -> Uses:
    home = names.draft.file(target.path)
    node = home.node_at(target.offset)
    if text(node) == "constructor":
        node = (
            next(each for each in ancestors(node) if "class_declaration" in each.type).child_by_field_name("name")
            or node
        )
    if not scopes.is_variable(node):
        found = uses.of_member(draft, target)
        return Uses(_with_variables(names, found.proven), found.doubts)
    found = uses.of_variable(names, home, node, aliases=True)
    sites = found.proven
    for file, site in sites:  # it grows: a class with no constructor of its own is called like its base
        if site.parent and "class_declaration" in site.parent.type:
            sites += [(file, each) for each in _own_constructions(site.parent)]
        heir = next((each for each in list(ancestors(site))[:4] if each.type == "class_heritage"), None)
        if (
            heir
            and heir.parent
            and not any(each.type in ("implements_clause", "type_arguments") for each in list(ancestors(site))[:3])
        ):
            name = heir.parent.child_by_field_name("name")
            if constructors := _constructors(heir.parent):
                sites += [
                    (file, each)
                    for each in walk(constructors[-1])
                    if each.type == "super" and is_field(each, "call_expression", "function")
                ]
            elif name and (own := names.of(file, name)):
                sites += [each for each in names.sites(own, aliases=True) if each not in sites]
    return found


def _with_variables(names: Names, members: list[Site]) -> list[Site]:
    """`{ name }` makes a function of that name the member, and `const { name } = x` makes the member a variable."""
    sites = list(members)
    for file, node in members:
        if not node.type.startswith("shorthand"):
            continue
        own = [(file, each) for each in scopes.variables(file, text(node), scopes.scope_of(file, node))]
        if (ref := names.of(file, node)) and "@" not in ref.name and not node.type.endswith("pattern"):
            own += names.sites(ref, aliases=True)
        if node.type.endswith("pattern") or any(declared_by(each) for _, each in own):
            sites += own
            sites = [site for site in sites if site != (file, node)]
    return list(dict.fromkeys(sites))


def _own_constructions(declaration: Node) -> list[Node]:
    """The last name of each `new this(…)` and `new this.constructor(…)` in a class."""
    made = (node for node in walk(declaration) if is_field(node, "new_expression", "constructor"))
    return [(node.children or [node])[-1] for node in made if text(node) in ("this", "this.constructor")]


def _constructors(declaration: Node) -> list[Node]:
    members = children(declaration.child_by_field_name("body"))
    return [
        each
        for each in members
        if each.type.startswith("method") and text(each.child_by_field_name("name") or each) == "constructor"
    ]


def declared_by(name: Node) -> list[Node]:
    """The parameter lists that a name declares."""
    parent = name.parent
    if parent and parent.parent and scopes.is_member(name) and is_field(parent, "assignment_expression", "left"):
        return [each for each in parent.parent.children_by_field_name("right") if each.type in scopes.FUNCTIONS]
    if (
        not parent
        or name not in (parent.child_by_field_name(each) for each in ("name", "key", "property"))
        or scopes.is_member(name)
    ):
        return []
    if "class_declaration" in parent.type:
        return _constructors(parent)
    annotation = children(parent.child_by_field_name("type"))
    found = [parent, *annotation, parent.child_by_field_name("value")]
    return [each for each in found if each and each.type in scopes.FUNCTIONS]
