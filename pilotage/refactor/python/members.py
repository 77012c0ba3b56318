"""A class's member, with its overrides and the members that types tie to it."""

from collections.abc import Iterator

from tree_sitter import Node

from pilotage.refactor import lsp
from pilotage.refactor.files import File, Site
from pilotage.refactor.layout import ancestors, children, is_field
from pilotage.refactor.lsp import Place
from pilotage.refactor.python import scopes
from pilotage.refactor.python.classes import Classes
from pilotage.refactor.python.names import Names, Ref
from pilotage.tools.symbols.suffixes import PYTHON_CODE
from pilotage.tools.symbols.syntax import text


class Member:
    """A member that `owners` define. Its name means it in `classes`: the owners, their heirs and the heirs' bases.

    `sites` are all identifiers so spelt, and `definers` has the class to which each one that defines a member gives it.
    For each site that the syntax does not settle, `traced` has the definitions that the server names.
    """

    def __init__(self, names: Names, file: File, owner: Node, name: str) -> None:
        self.names, self.name, self.tree = names, name, Classes(names)
        self.owners, self.classes = [self.tree.ref(file, owner)], set[Ref]()
        self._grow()
        holders = names.draft.holders(name, PYTHON_CODE)
        self.sites = [(each, node) for each in holders for node in scopes.identifiers(each, name)]
        self.definers = {site: ref for site in self.sites if (ref := self.tree.definer(*site))}
        self.traced = trace(names, [site for site in self.sites if self.is_mine(*site) is None])
        shared = [*self._unions(), *self._left_to_heirs()]
        while peer := next(self._peers(shared), None):
            self.owners.append(peer)
            self._grow()

    def is_mine(self, file: File, node: Node) -> bool | None:
        """Whether an identifier means this member, by the syntax alone. None if it takes types to tell."""
        role = scopes.role(node)
        if role == "attribute":
            refs = self.names.of(file, children(node.parent)[0])
            if refs and all(not ref.name and not ref.is_foreign for ref in refs):  # a module
                return False
            return self.belongs_to(self.tree.receiver(file, node))
        scope = scopes.scope_of(file, node) if role not in ("imported", "keyword") else None
        return bool(scope and scope.type == "class_definition" and self.tree.ref(file, scope) in self.classes)

    def belongs_to(self, ref: Ref | None) -> bool | None:
        """Whether the name means this member on objects of a class. None if the class has no such member."""
        if ref in self.classes:
            return True
        return False if ref and self.tree.has(ref, self.name) else None

    def is_in_string(self, file: File, content: Node) -> bool:
        """Whether a string names it in `__slots__`, or in `getattr` and its kin on an object of a known class."""
        if slots := next((each for each in ancestors(content) if text(each).startswith("__slots__")), None):
            return self.tree.ref(file, next(scopes.scopes(slots))) in self.classes
        return bool(content.parent and self.belongs_to(self.tree.receiver(file, content.parent)))

    def definitions(self) -> list[Site]:
        """Where the owners' bodies bind the name."""
        bodies = filter(None, map(self.tree.site, self.owners))
        return [(file, each) for file, node in bodies for each in scopes.bindings(file, self.name).get(node, ())]

    def is_method(self) -> bool:
        return any(is_field(node, "function_definition", "name") for _, node in self.definitions())

    def tops(self) -> list[Ref]:
        """The owners that override no other."""
        return [ref for ref in self.owners if not set(self.tree.line(ref)[1:]) & set(self.owners)]

    def _unions(self) -> list[tuple[Site, set[Ref]]]:
        """The uses that a server traces to several classes."""
        owners = {lsp.place_of(site): ref for site, ref in self.definers.items()}
        several = ((site, found) for site, found in self.traced.items() if len(found) > 1)
        return [(site, {owners[place] for place in found}) for site, found in several if found <= owners.keys()]

    def _left_to_heirs(self) -> Iterator[tuple[Site, set[Ref]]]:
        """The uses on `self` in a class that leaves the member to its heirs, with those that have it."""
        for file, node in (site for site in self.sites if scopes.role(site[1]) == "attribute"):
            own = self.tree.own_class(file, children(node.parent)[0])
            if own and not self.tree.has(own, self.name):
                yield (file, node), {heir for heir in self.tree.heirs(own) if self.tree.has(heir, self.name)}

    def _peers(self, shared: list[tuple[Site, set[Ref]]]) -> Iterator[Ref]:
        """Unrelated classes whose member is read by the same code as ours, so that the two must agree."""
        for (file, node), refs in shared:
            for ref in sorted(refs - self.classes) if refs & self.classes else ():
                owner = next(each for each in self.tree.line(ref) if self.tree.defines(each, self.name))
                if owner not in self.owners:
                    place = file.place(node.start_byte)
                    self.names.draft.note(f"Other classes change too, because {place} uses their {self.name} alike.")
                    yield owner

    def _grow(self) -> None:
        for owner in self.owners:  # the list grows meanwhile
            if owner in self.tops():
                new = {base for heir in self.tree.heirs(owner) for base in self.tree.line(heir)} - self.classes
                self.classes |= new
                self.owners += sorted(ref for ref in new - {*self.owners} if self.tree.defines(ref, self.name))


def trace(names: Names, sites: list[Site]) -> dict[Site, set[Place]]:
    """Where the server says that each name is defined. An assignment is not its own definition."""
    if not sites:
        return {}
    with names.draft.session(next((file.path for file, _ in sites if file.path.endswith(".py")), "")) as server:
        answers = lsp.definitions(server, sites)
    return {
        site: {place for each in found if (place := _at_name(names, each, text(site[1])))} - {lsp.place_of(site)}
        for site, found in answers.items()
    }


def _at_name(names: Names, place: Place, name: str) -> Place | None:
    """A server's place, moved from `self.name` to the name. None for another name, such as a call's `__init__`."""
    path, offset = place
    if path not in names.draft:
        return place
    node = names.draft.file(path).node_at(offset)
    if is_field(node, "attribute", "object") and text(node) != name:
        node = children(node.parent)[-1]
    return (path, node.start_byte) if text(node) == name else None
