"""A class's member, with its overrides and the other members that must agree with it."""

import builtins
import importlib
import re
import sys
from collections.abc import Iterator

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.tools.refactor.draft import File
from pilotage.tools.refactor.layout import ancestors, children, is_field
from pilotage.tools.refactor.python import flows, guesses, lookups, parameters, scopes
from pilotage.tools.refactor.python.classes import Classes, Site, is_assigned
from pilotage.tools.refactor.python.names import Names, Ref, attribute_owner
from pilotage.tools.refactor.python.values import Values
from pilotage.tools.refactor.targets import PYTHON
from pilotage.tools.servers.pool import Servers
from pilotage.tools.syntax import text

Place = tuple[str, int]
_PLAIN_BASES = ("object", "ABC", "Generic", "Protocol", "NamedTuple", "TypedDict")
_ACT_ON_IMPORT = ("antigravity", "this", "idlelib", "turtledemo", "__main__")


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
        self._sites = [(each, n) for each in names.draft.holders(name, PYTHON) for n in scopes.identifiers(each, name)]
        open_sites = [site for site in self._sites if self.is_mine(*site) is None]
        self.traced, self.by = trace(servers, open_sites)
        # Untyped uses go first, since only so many values are followed. A server follows tests and calls better.
        self.given = {
            site: self._values.given(*site)
            for site in sorted(open_sites, key=lambda site: bool(self.traced[site]))
            if not (self.traced[site] and (flows.is_tested(site[1]) or flows.is_computed(*site)))
        }
        tests = list(self._duck_tests())
        for (_, test), refs in tests:
            self.given |= {site: refs for site in open_sites if taken_from(site[1]) == taken_from(test)}
        shared = [*self.given.items(), *self._unions(), *tests, *self._by_design()]
        while peer := next(self._peers(shared), None):
            self.owners.append(peer)
            self._grow()

    def _unions(self) -> list[tuple[Site, set[Ref]]]:
        """The uses that a server traces to several classes."""
        owners = {(file.path, node.start_byte): ref for file, node in self._sites if (ref := self.definer(file, node))}
        return [
            (site, {owners[place] for place in found})
            for site, found in self.traced.items()
            if len(found) > 1 and found <= owners.keys()
        ]

    def _by_design(self) -> Iterator[tuple[Site, set[Ref]]]:
        """A base class uses what its heirs define, a proxy mirrors its object, and a protocol is met by shape."""
        definers = {ref: site for site in self._sites if (ref := self.definer(*site))}
        for file, node in (site for site in self._sites if scopes.role(site[1]) == "attribute"):
            if own := self.tree.own_class(file, node, text(children(node.parent)[0])):
                yield (file, node), self._values.answering(own, self.name)
        for ref, site in definers.items():
            yield site, {ref, *(each.ref for each in self._values.stood_for(ref))}
            if (wanted := self.tree.protocol(ref)) and (wanted[1:] or not guesses.is_everyday(self.name)):
                alike = (each for each, other in definers.items() if _required(other[1]) == _required(site[1]))
                yield site, {each for each in alike if all(self.tree.has(each, name) for name in wanted)}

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
                and taken_from(node) in (taken_from(n) for _, n in self._sites)
            ):
                yield (file, node), self._candidates(taken_from(node))

    def _candidates(self, taken: tuple[Node, str] | None) -> set[Ref]:
        """Every class that defines the member, or only the heirs of a base that an object is seen to have."""
        objects = ((file, children(node.parent)[0]) for file, node in self.traced if taken_from(node) == taken)
        seen = (each.ref for site in objects for each in self._values.held(*site))
        definers = {ref for site in self._sites if (ref := self.definer(*site))}
        bases = {base for ref in seen for base in self.tree.line(ref) if self.tree.site(base)} - definers
        return {ref for ref in definers if not bases or bases.intersection(self.tree.line(ref))}

    def definer(self, file: File, node: Node) -> Ref | None:
        if in_class_body(node):
            return self.tree.ref(file, next(scopes.scopes(node)))
        return self.tree.receiver(file, node) if is_assigned(node) else None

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

    def check_foreign_bases(self, keeps_alias: bool = False) -> None:
        """Refuse a member that the standard library calls, and warn of one that another library may."""
        if self.is_of_stand_in() and not keeps_alias:
            raise ToolError(
                f"The class of {self.name} has a __getattr__, so it stands in for another object, and standard types "
                f"have a {self.name} too. Its callers cannot be known, so set a coding goal."
            )
        if guesses.is_file_like(self.name) and self.is_method():
            self.names.draft.note(f"Files have a {self.name} too, so a library that is given this object may use it.")
        bases = sorted({base for owner in self.owners for base in self.tree.line(owner) if not self.tree.site(base)})
        for base in bases:
            written = base.module[1:] if base.is_foreign else base.name
            module, _, name = written.rpartition(".")
            parts = module.split(".")
            is_standard = parts[0] in sys.stdlib_module_names and not set(parts) & set(_ACT_ON_IMPORT)
            if base.is_foreign and (is_standard or not module):
                try:
                    found = getattr(importlib.import_module(module) if module else builtins, name)
                except (ImportError, AttributeError):
                    found = None
                if found and self.name in dir(found):
                    raise ToolError(f"{self.name} overrides a member of {written}, which cannot change with it.")
                if found or name in _PLAIN_BASES:
                    continue
            if place := self._call_upwards(base):
                raise ToolError(
                    f"{self.name} overrides a member of {written}, as {place} shows, which cannot change with it."
                )
            self.names.draft.note(
                f"The base class {written} is outside the repository, and may itself use {self.name}."
            )

    def _call_upwards(self, base: Ref) -> str:
        """The place of a `super().name` that nothing in the repository answers."""
        for file, node in self._sites:
            is_super = scopes.role(node) == "attribute" and text(node.parent or node).startswith("super(")
            line = self.tree.line(own) if is_super and (own := self.tree.receiver(file, node)) else []
            if base in line and line[0] in self.owners:
                beside = {each for heir in self.tree.heirs(line[0]) for each in self.tree.line(heir)}
                if not (beside - set(self.tree.heirs(line[0]))) & set(self.owners):
                    return file.place(node.start_byte)
        return ""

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
            return any(not any(self.tree.defines(each, "__init__") for each in self.tree.line(ref)) for ref in called)
        scope = scopes.scope_of(file, node) if role != "imported" else None
        return bool(scope and scope.type == "class_definition" and self.tree.ref(file, scope) in self.classes)


def trace(servers: Servers, sites: list[Site]) -> tuple[dict[Site, set[Place]], str]:
    """Where a server says that each site is defined, and its name. An assignment is not its own definition."""
    places = [(file.path, node.start_byte) for file, node in sites]
    if places:
        with servers.session(places[0][0]) as server:
            if server:
                answers = zip(sites, places, server.definitions(places), strict=True)
                return {site: set(found) - {place} for site, place, found in answers}, server.name
    return {site: set() for site in sites}, ""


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


def in_class_body(node: Node) -> bool:
    return scopes.role(node) == "binding" and next(scopes.scopes(node)).type == "class_definition"
