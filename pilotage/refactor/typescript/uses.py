"""The places that use a declaration: a variable by our own reading of imports, and a member by a server's types.

A server stops at the first re-export, and does not see `require`, components or files outside its project.
"""

from collections.abc import Iterator

from tree_sitter import Node

from pilotage.refactor import lsp
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File, Site
from pilotage.refactor.findings import Doubt, Rank, Uses
from pilotage.refactor.layout import ancestors, children, is_field
from pilotage.refactor.targets import Target
from pilotage.refactor.typescript import scopes
from pilotage.refactor.typescript.modules import may_be_own
from pilotage.refactor.typescript.names import Names, Ref, is_common_export, link_at
from pilotage.refactor.typescript.tied_members import TiedMembers
from pilotage.tools.symbols.suffixes import SCRIPT_CODE
from pilotage.tools.symbols.syntax import text, walk


def of_variable(names: Names, home: File, node: Node, aliases: bool = False) -> Uses:
    """The uses of a variable. With `aliases`, also the names that it is imported or exported as."""
    ref = names.of(home, node) or Ref(home.path, text(node))
    local = [(home, each) for each in scopes.variables(home, text(node), scopes.scope_of(home, node))]
    if "@" in ref.name:  # declared inside a function or a namespace
        uses = Uses(local)
    else:
        uses = Uses(list(dict.fromkeys([*local, *names.sites(ref, aliases)])), list(unresolved(names, ref)))
    _add_members(names, home, text(node), uses)
    return uses


def unresolved(names: Names, ref: Ref) -> Iterator[Doubt]:
    """Names that come by an import which could not be followed, or that nothing in their file declares."""
    for file in names.draft.holders(ref.name, SCRIPT_CODE):
        nodes = [node for node in file.named(ref.name) if "identifier" in node.type]
        links = (link for node in nodes if (link := link_at(file, node)) and link.name == ref.name and link.source)
        if lost := next((it for it in links if _is_lost(names, file, it.source, ref.path)), None):
            reason = f"The import from {lost.source} could not be followed, and may lead to {ref.path}."
            meant = (node for node in nodes if names.of(file, node) == names.linked(file, lost))
            yield from (Doubt((file, node), reason, Rank.LIKELY) for node in meant)
        for node in scopes.variables(file, ref.name, None):
            yield Doubt((file, node), f"Nothing in its file declares this {ref.name}.", Rank.UNLIKELY)


def _is_lost(names: Names, file: File, specifier: str, path: str) -> bool:
    return not names.modules.resolve(file.path, specifier) and may_be_own(specifier, path)


def _add_members(names: Names, home: File, word: str, uses: Uses) -> None:
    """Settle the uses after a dot that our own reading could not, such as those on a module held in a variable."""
    holders, known = names.draft.holders(word, SCRIPT_CODE), set(uses.proven)
    dotted = ((file, node) for file in holders for node in file.named(word) if scopes.is_member(node))
    others = [site for site in dotted if site not in known and not is_common_export(site[1]) and not names.of(*site)]
    if not others:
        return
    with names.draft.session(home.path, holders) as server:
        answers = lsp.definitions(server, others)
    mine = set(map(lsp.place_of, known))
    # After `const api = { name }`, a server takes `api.name` to the function itself, though it is only a key.
    is_key = any(node.type == "shorthand_property_identifier" and not is_common_export(node) for _, node in known)
    for site, found in answers.items():
        if found and found <= mine and not is_key:
            uses.proven.append(site)
        elif not found or found & mine:
            uses.doubts.append(Doubt(site, "Its object may be the module, or hold the function.", Rank.UNLIKELY))


def of_member(draft: Draft, target: Target) -> Uses:
    """What would have to share a new name with a member."""
    holders = draft.original.holders(target.word, SCRIPT_CODE)
    with draft.session(target.path, holders) as server:
        if not server:
            return of_member_without_server(draft, target, holders)
        found = set(server.references((target.path, target.offset)))
        tied = TiedMembers(draft.original, server, target, f"{target.word}_tried")
        sites = lsp.identifiers(holders, target.word)
        proven = [site for site in sites if lsp.place_of(site) in found or tied.covers(*lsp.place_of(site))]
        return Uses(proven, lsp.doubts_among(server, sites, proven))


def of_member_without_server(draft: Draft, target: Target, holders: list[File]) -> Uses:
    """The definition, and `this.name` in its class's own methods."""
    uses = lsp.without_server(draft, target, holders)
    home, own = uses.proven[0]
    candidates = [doubt for doubt in uses.doubts if "property" in doubt.site[1].type]
    on_this = [it.site for it in candidates if it.site[0] is home and _this_of(it.site) == (own.parent or own).parent]
    return Uses(uses.proven + on_this, [doubt for doubt in candidates if doubt.site not in on_this])


def _this_of(site: Site) -> Node | None:
    """For `this.name`, the body of the class or the object whose method it stands in."""
    node = site[1]
    if not scopes.is_member(node) or (node.parent or node).children[0].type != "this":
        return None
    binders = {*scopes.FUNCTIONS, "public_field_definition", "field_definition"} - {"arrow_function"}
    return next((each.parent for each in ancestors(node) if each.type in binders), None)


def of_callable(draft: Draft, names: Names, target: Target) -> Uses:
    """The places that name a function, method or class."""
    home = names.draft.file(target.path)
    node = home.node_at(target.offset)
    if text(node) == "constructor":
        declaration = next(each for each in ancestors(node) if "class_declaration" in each.type)
        node = declaration.child_by_field_name("name") or node
    if not scopes.is_variable(node):
        found = of_member(draft, target)
        return Uses(_with_variables(names, found.proven), found.doubts)
    found = of_variable(names, home, node, aliases=True)
    sites = found.proven
    for file, site in sites:  # it grows: a class with no constructor of its own is called like its base
        if site.parent and "class_declaration" in site.parent.type:
            sites += [(file, each) for each in _own_constructions(site.parent)]
        nearest = list(ancestors(site))[:4]
        heir = next((each for each in nearest if each.type == "class_heritage"), None)
        is_type = any(each.type in ("implements_clause", "type_arguments") for each in nearest[:3])
        if heir and heir.parent and not is_type:
            name = heir.parent.child_by_field_name("name")
            if constructors := _constructors(heir.parent):
                supers = (each for each in walk(constructors[-1]) if each.type == "super")
                sites += [(file, each) for each in supers if is_field(each, "call_expression", "function")]
            elif name and (own := names.of(file, name)):
                sites += [each for each in names.sites(own, aliases=True) if each not in sites]
    return found


def _with_variables(names: Names, members: list[Site]) -> list[Site]:
    """A member's uses, with those of the variables that `{ name }` and `const { name } = x` tie to it."""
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
    methods = (each for each in children(declaration.child_by_field_name("body")) if each.type.startswith("method"))
    return [each for each in methods if text(each.child_by_field_name("name") or each) == "constructor"]


def declared_by(name: Node) -> list[Node]:
    """The parameter lists that a name declares."""
    parent = name.parent
    if parent and parent.parent and scopes.is_member(name) and is_field(parent, "assignment_expression", "left"):
        return [each for each in parent.parent.children_by_field_name("right") if each.type in scopes.FUNCTIONS]
    is_named = parent and name in map(parent.child_by_field_name, ("name", "key", "property"))
    if not parent or not is_named or scopes.is_member(name):
        return []
    if "class_declaration" in parent.type:
        return _constructors(parent)
    annotation = children(parent.child_by_field_name("type"))
    found = [parent, *annotation, parent.child_by_field_name("value")]
    return [each for each in found if each and each.type in scopes.FUNCTIONS]
