"""A class's member, with its overrides and the other members that must agree with it."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from pilotage.refactor.draft import File
from pilotage.refactor.layout import ancestors, children, is_field
from pilotage.refactor.python import flows, guesses, lookups, parameters, scopes
from pilotage.refactor.python.calls import arguments_of
from pilotage.refactor.python.classes import Classes, Site
from pilotage.refactor.python.names import Names, Ref, attribute_owner
from pilotage.refactor.python.values import Values
from pilotage.tools.servers.pool import Servers
from pilotage.tools.suffixes import PYTHON
from pilotage.tools.syntax import text

Place = tuple[str, int]
# A class with no base that has all the methods of an abstract one stands in for it, if they are this many.
_TELLING_SHAPE = 3


class Member:
    """`classes` are those in which the name means this member: its owners, their heirs and the heirs' mixins.

    For each use that the syntax does not settle, `traced` has the definitions that the server `by` named, and `given`
    the classes that are seen to reach it.
    """

    def __init__(self, names: Names, servers: Servers, file: File, owner: Node, name: str) -> None:
        self.names, self.name, self.tree = names, name, Classes(names)
        self.owners, self.classes = [self.tree.ref(file, owner)], set[Ref]()
        self._values = Values(names, self.tree)
        self._grow()
        self.sites = [(each, n) for each in names.draft.holders(name, PYTHON) for n in scopes.identifiers(each, name)]
        open_sites = [site for site in self.sites if self.is_mine(*site) is None]
        self.traced, self.by = trace(names, servers, open_sites)
        # Untyped uses go first, since only so many values are followed. A server follows tests and calls better.
        self.given = {
            site: self._values.given(*site)
            for site in sorted(open_sites, key=lambda site: bool(self.traced[site]))
            if not (self.traced[site] and (flows.is_tested(site[1]) or flows.is_computed(*site)))
        }
        tests = list(self._duck_tests())
        for (_, test), refs in tests:
            self.given |= {site: refs for site in open_sites if taken_from(site[1]) == taken_from(test)}
        shared = [*self.given.items(), *self._unions(), *tests, *self._by_design(), *self._siblings()]
        while peer := next(self._peers(shared), None):
            self.owners.append(peer)
            self._grow()

    def _unions(self) -> list[tuple[Site, set[Ref]]]:
        """The uses that a server traces to several classes."""
        owners = {
            (file.path, node.start_byte): ref for file, node in self.sites if (ref := self.tree.definer(file, node))
        }
        return [
            (site, {owners[place] for place in found})
            for site, found in self.traced.items()
            if len(found) > 1 and found <= owners.keys()
        ]

    def _by_design(self) -> Iterator[tuple[Site, set[Ref]]]:
        """A base class uses what its heirs define, a proxy mirrors its object, and a protocol is met by shape."""
        definers = {ref: site for site in self.sites if (ref := self.tree.definer(*site))}
        for file, node in (site for site in self.sites if scopes.role(site[1]) == "attribute"):
            if own := self.tree.own_class(file, node, text(children(node.parent)[0])):
                yield (file, node), self._values.answering(own, self.name)
        for ref, site in definers.items():
            yield site, {ref, *(each.ref for each in self._values.stood_for(ref))}
            if (wanted := self.tree.protocol(ref)) and (wanted[1:] or not guesses.is_everyday(self.name)):
                alike = (each for each, other in definers.items() if _required(other[1]) == _required(site[1]))
                yield site, {each for each in alike if all(self.tree.has(each, name) for name in wanted)}
            if len(wanted := self.tree.interface(ref)) >= _TELLING_SHAPE:
                alone = (each for each in definers if not self.tree.line(each)[1:])
                yield site, {ref, *(each for each in alone if all(self.tree.defines(each, name) for name in wanted))}

    def _siblings(self) -> Iterator[tuple[Site, set[Ref]]]:
        """Heirs of one base that have the same method are taken to share any call that nothing else explains."""
        calls = [
            site for site, found in self.traced.items() if arguments_of(site[1]) and not (found or self.given.get(site))
        ]
        if not calls or not guesses.is_compound(self.name) or guesses.is_everyday(self.name):
            return
        shapes = {
            ref: parameters.slots(parameters.read(node.parent))
            for file, node in self.sites
            if node.parent and is_field(node, "function_definition", "name") and (ref := self.tree.definer(file, node))
        }
        own = self.owners[0]
        bases = set(filter(self.tree.site, self.tree.line(own)))
        yield calls[0], {ref for ref in shapes if shapes[ref] == shapes.get(own) and bases & {*self.tree.line(ref)}}

    def _duck_tests(self) -> Iterator[tuple[Site, set[Ref]]]:
        """Code that asks `hasattr(x, "name")` and then takes `x.name` is written for every class that has one."""
        holders = [] if guesses.is_everyday(self.name) else self.names.draft.holders(self.name, PYTHON)
        for file, node in [(each, token) for each in holders for token in each.named(self.name)]:
            is_test = node.type == "string_content" and re.search(
                rb"hasattr\([^,]+,\s*.$", file.data[file.line_start(node.start_byte) : node.start_byte]
            )
            if (
                is_test
                and self.is_mine(file, node) is None
                and taken_from(node) in (taken_from(n) for _, n in self.sites)
            ):
                yield (file, node), self._candidates(taken_from(node))

    def _candidates(self, taken: tuple[Node, str] | None) -> set[Ref]:
        """Every class that defines the member, or only the heirs of a base that an object is seen to have."""
        objects = ((file, children(node.parent)[0]) for file, node in self.traced if taken_from(node) == taken)
        seen = (each.ref for site in objects for each in self._values.held(*site))
        definers = {ref for site in self.sites if (ref := self.tree.definer(*site))}
        bases = {base for ref in seen for base in self.tree.line(ref) if self.tree.site(base)} - definers
        return {ref for ref in definers if not bases or bases.intersection(self.tree.line(ref))}

    def _peers(self, shared: list[tuple[Site, set[Ref]]]) -> Iterator[Ref]:
        """Unrelated classes whose member is read by the same code as ours, so that the two must agree."""
        for (file, node), given in shared:
            for ref in sorted(given - self.classes) if self.has_it(given) else ():
                owner = next((each for each in self.tree.line(ref) if self.tree.defines(each, self.name)), None)
                if owner and owner not in self.owners:
                    place = file.place(node.start_byte)
                    self.names.draft.note(f"Other classes change too, because {place} uses their {self.name} alike.")
                    yield owner

    def has_it(self, refs: set[Ref]) -> bool:
        return any(each in self.owners for ref in refs for each in self.tree.line(ref))

    def _grow(self) -> None:
        name = self.name
        for each in self.owners:
            heirs = [] if each in self.classes and each not in self.tops() else self.tree.heirs(each)
            self.classes |= {relative for heir in heirs for relative in self.tree.line(heir)}
            self.owners += sorted(
                ref for ref in self.classes if ref not in self.owners and self.tree.defines(ref, name)
            )

    def tops(self) -> list[Ref]:
        """The owners that override no other."""
        return [ref for ref in self.owners if not set(self.tree.line(ref)[1:]) & set(self.owners)]

    def is_method(self) -> bool:
        return any(is_field(node, "function_definition", "name") for _, node in self.definitions())

    def is_of_stand_in(self) -> bool:
        """Whether it has a standard name, in a class that passes other names on to some unknown object."""
        proxies = (each for each in self.owners if self.tree.defines(each, "__getattr__"))
        return guesses.is_everyday(self.name) and not all(map(self._values.shows_its_object, proxies))

    def definitions(self) -> Iterator[Site]:
        for file, node in filter(None, map(self.tree.site, self.owners)):
            yield from ((file, each) for each in scopes.bindings(file, self.name).get(node, ()))

    def finders(self) -> list[Site]:
        """The places that may look this method up on one of these classes by a computed name."""
        if not self.is_method():
            return []
        files = [site[0] for site in map(self.tree.site, sorted(self.classes)) if site]
        files += [file for quote in "'\"" for file in self.names.draft.holders(quote + self.name + quote, PYTHON)]
        return [
            (file, each.key)
            for file in dict.fromkeys(files)
            for each in lookups.computed(file)
            if any(thing.ref in self.classes for thing in self._values.held(file, each.owner))
            and not lookups.is_fed_with(file, each, self.name)
            and lookups.may_find(self.names.draft, file, each, self.name)
        ]

    def _is_module(self, file: File, node: Node) -> bool:
        refs = self.names.of(file, node)
        return bool(refs) and all(not ref.name and not ref.is_foreign for ref in refs)

    def is_mine(self, file: File, node: Node) -> bool | None:
        """None if it takes types to tell."""
        if node.type == "string_content" and node.parent:
            slots = next((each for each in ancestors(node) if text(each).startswith("__slots__")), None)
            if slots:
                return self.tree.ref(file, next(scopes.scopes(slots))) in self.classes
            if receiver := self.tree.receiver(file, node.parent):
                return receiver in self.classes
            owner = attribute_owner(node.parent)
            is_open = not self._is_module(file, owner) if owner else lookups.is_fed_to_one(file, node.parent)
            return None if is_open else False
        role = scopes.role(node) if node.type == "identifier" else "imported"
        if role == "attribute":
            if receiver := self.tree.receiver(file, node):
                return receiver in self.classes or bool(self._values.answering(receiver, self.name) & self.classes)
            return False if self._is_module(file, children(node.parent)[0]) else None
        if role == "keyword":  # a field of a dataclass
            call = next(each for each in ancestors(node) if each.type in ("call", "class_definition", "class_pattern"))
            called = [ref for ref in self.names.of(file, call.children[0]) if ref in self.classes]
            return any(not self.tree.has(ref, "__init__") for ref in called)
        scope = scopes.scope_of(file, node) if role != "imported" else None
        return bool(scope and scope.type == "class_definition" and self.tree.ref(file, scope) in self.classes)


def trace(names: Names, servers: Servers, sites: list[Site]) -> tuple[dict[Site, set[Place]], str]:
    """Where a server says that each site is defined, and its name. An assignment is not its own definition."""
    places = [(file.path, node.start_byte) for file, node in sites]
    if places:
        with servers.session(places[0][0]) as server:
            if server:
                answers = zip(sites, places, server.definitions(places), strict=True)
                return {site: {_at_name(names, *it) for it in found} - {at} for site, at, found in answers}, server.name
    return {site: set() for site in sites}, ""


def _at_name(names: Names, path: str, offset: int) -> Place:
    """A server may point at the whole of `self.name`."""
    node = names.draft.file(path).node_at(offset) if path in names.draft and path.endswith(PYTHON) else None
    whole = node.parent if node and is_field(node, "attribute", "object") else None
    return path, children(whole)[-1].start_byte if whole else offset


def _required(name: Node) -> int | None:
    """How many arguments a method must be given."""
    if not name.parent or not is_field(name, "function_definition", "name"):
        return None
    return sum(each.kind in ("positional", "either") and not each.has_default for each in parameters.read(name.parent))


def taken_from(node: Node) -> tuple[Node, str] | None:
    """The function and the object of `x.name` or of `hasattr(x, "name")`."""
    if node.type == "identifier":
        owner = children(node.parent)[0] if scopes.role(node) == "attribute" else None
    else:
        owner = attribute_owner(node.parent) if node.parent else None
    return (next(scopes.scopes(owner)), text(owner)) if owner else None
