"""The classes that are seen to reach an expression, found by following its value back through the repository.

It is evidence and no proof: all calls of a function are taken together, and what cannot be followed adds nothing.
A `depth` asks for what lies so many containers inside a value: 1 for the items of a list.
"""

import builtins
import re
from collections.abc import Callable, Hashable, Iterable, Iterator

from tree_sitter import Node

from pilotage.refactor.draft import File
from pilotage.refactor.layout import children, is_field
from pilotage.refactor.python import flows, guesses, scopes
from pilotage.refactor.python.calls import arguments_of, expression
from pilotage.refactor.python.classes import Classes, is_assigned
from pilotage.refactor.python.names import Names, Ref
from pilotage.refactor.python.things import FOREIGN, MOST_FILES, Thing, Things, annotated, customary
from pilotage.tools.suffixes import PYTHON
from pilotage.tools.syntax import text

_MOST_STEPS = 30_000
_LONGEST_CHAIN = 60
_DEEPEST = 3
_BUILDERS = ("__init__", "__new__")
_DISPLAYS = ("list", "tuple", "set", "expression_list", "dictionary")
_COMPREHENSIONS = ("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression")
_SAME_ITEMS = ("list", "tuple", "set", "frozenset", "dict", "sorted", "reversed", "iter", "copy", "deepcopy", "values")
_ONE_ITEM = ("next", "get", "pop", "popleft", "setdefault")


class Values:
    def __init__(self, names: Names, tree: Classes) -> None:
        self._names, self._tree, self._chain = names, tree, 0
        self._known: dict[Hashable, Things] = {}

    def given(self, file: File, attribute: Node) -> set[Ref]:
        """The classes that answer for an attribute. `FOREIGN.ref` stands for any from outside the repository."""
        things, name, found = self.held(file, children(attribute.parent)[0]), text(attribute), set[Ref]()
        for each in things:
            answers = self.answering(each.ref, name)
            # Where unrelated heirs have the member, a value of their base class shows none of them.
            is_vague = len({self._tree.origin(ref, name) for ref in answers}) > 1 and not self.stood_for(each.ref)
            found |= set() if is_vague else answers
        return found | {FOREIGN.ref} if FOREIGN in things and guesses.is_everyday(name) else found

    def answering(self, ref: Ref, name: str) -> set[Ref]:
        """The class if it has a member, or else its heirs that do, or those to which it passes the question on."""
        if self._tree.has(ref, name):
            return {ref}
        others = [each.ref for each in self.stood_for(ref)] + (self._tree.heirs(ref) if self._tree.site(ref) else [])
        return {each for each in others if self._tree.has(each, name)}

    def stood_for(self, ref: Ref) -> Things:
        """The objects to which a class's `__getattr__` turns."""
        return self._once(ref, lambda: (each for site in self._tree.forwards(ref) for each in self.held(*site)))

    def shows_its_object(self, ref: Ref) -> bool:
        """Whether a class's `__getattr__` is seen to turn to, or to build, only objects of the repository."""
        things = self.stood_for(ref) if self._tree.forwards(ref) else {*self._returned(Thing(ref), "__getattr__", 0)}
        return bool(things) and FOREIGN not in things

    def held(self, file: File, node: Node, depth: int = 0) -> Things:
        if not 0 <= depth <= _DEEPEST:
            return Things()
        return self._once((file, node, depth), lambda: self._evaluate(file, node, depth))

    def _once(self, key: Hashable, work: Callable[[], Iterable[Thing]]) -> Things:
        if key not in self._known and len(self._known) < _MOST_STEPS and self._chain < _LONGEST_CHAIN:
            self._known[key] = Things()  # ends a cycle
            self._chain += 1
            self._known[key] = Things(work())
            self._chain -= 1
        return self._known.get(key, Things())

    def _all(self, file: File, sources: Iterable[tuple[Node, int]], depth: int) -> Iterator[Thing]:
        for node, deeper in sources:
            yield from self.held(file, node, depth + deeper)

    def _evaluate(self, file: File, node: Node, depth: int) -> Iterable[Thing]:
        parts, kind = children(node), node.type
        if kind == "type":
            return annotated(self._names, self._tree, file, node, text(node), depth)
        if kind in ("identifier", "attribute", "call") and (own := self._tree.own_class(file, node, text(node))):
            refs = self._tree.parents(own) if text(node).startswith("super") else [own]
            is_class = re.fullmatch(r"cls|type\(self\)|self\.__class__", text(node))
            return self._items(Things(Thing(it, "class" if is_class else "instance", True) for it in refs), depth)
        if kind in ("identifier", "attribute"):
            return self._named(file, node, depth)
        if kind == "call":
            return self._called(file, node, depth)
        if kind == "subscript" and (match := re.fullmatch(r"""self\.__dict__\[["'](\w+)["']\]""", text(node))):
            owners = self.held(file, parts[0].children[0])
            return [each for owner in owners for each in self._attribute(owner, match[1], depth)]
        if kind == "subscript":
            return self.held(file, parts[0], depth + (parts[-1].type != "slice"))
        if kind in (*_DISPLAYS, *_COMPREHENSIONS, "string", "integer", "float") and not depth:
            return [FOREIGN]
        if kind in (*_DISPLAYS, *_COMPREHENSIONS):
            return self._all(file, ((each, -1) for each in parts[: 1 if kind in _COMPREHENSIONS else None]), depth)
        passing = {
            "conditional_expression": parts[::2],
            "boolean_operator": parts,
            "binary_operator": parts * bool(depth),
            **dict.fromkeys(("parenthesized_expression", "await", "pair", "assignment"), parts[-1:]),
        }
        return self._all(file, ((each, 0) for each in passing.get(kind, ())), depth)

    def _items(self, things: Things, depth: int) -> Iterable[Thing]:
        """The things themselves, or what their own classes give when they are indexed."""
        return [it for each in things for it in self._returned(each, "__getitem__", depth - 1)] if depth else things

    def _named(self, file: File, node: Node, depth: int) -> Iterator[Thing]:
        if depth:
            yield from self._items(self.held(file, node), depth)
        refs = self._names.of(file, node)
        if classes := [Thing(ref, "class") for ref in refs if self._tree.site(ref)]:
            yield from classes * (not depth)
        elif refs and all(ref.is_foreign for ref in refs):
            yield FOREIGN
        elif node.type == "identifier" and (scope := scopes.scope_of(file, node)) and scope.parent:
            yield from self._variable(file, scope, text(node), flows.reaching(file, node), depth)
        elif bound := self._names.bound(refs):
            for holder, each in bound:
                yield from self._variable(holder, holder.root, text(each), [each], depth)
        elif node.type == "attribute":
            name = text(children(node)[-1])
            for owner in self.held(file, node.children[0]) or self._once((name,), lambda: self._sole_owners(name)):
                yield from self._attribute(owner, name, depth) or self._left_to_heirs(owner, name, depth)

    def _left_to_heirs(self, owner: Thing, name: str, depth: int) -> Iterator[Thing]:
        """A class may use an attribute of its own that only its heirs fill in."""
        for heir in self._tree.heirs(owner.ref)[1:] if owner.is_self else ():
            yield from self._attribute(Thing(heir), name, depth) if self._tree.defines(heir, name) else ()

    def _sole_owners(self, name: str) -> Things:
        """An unknown object's attribute is taken to be that of the one family whose instances are given one."""
        holders = [] if guesses.is_everyday(name) else self._names.draft.holders(f".{name}", PYTHON)
        sites = [(file, node) for file in holders[:MOST_FILES] for node in scopes.identifiers(file, name)]
        owners = {self._tree.definer(*site) for site in sites} - {None}
        is_sole = len({self._tree.origin(ref, name) for ref in owners if ref}) == 1 and not holders[MOST_FILES:]
        return Things(Thing(ref) for ref in owners if ref and is_sole)

    def _variable(self, file: File, scope: Node, name: str, bound: list[Node], depth: int) -> Iterator[Thing]:
        for each in bound:
            if scopes.role(each) == "parameter":
                yield from self._parameter(file, scope, each, depth)
            yield from self._all(file, flows.bound_to(each), depth)
        for use in scopes.variables(file, name, scope) if depth else ():
            yield from self._all(file, flows.stored_in(use), depth)

    def _parameter(self, file: File, function: Node, node: Node, depth: int) -> Things:
        def sources() -> Iterator[Thing]:
            if function.type != "function_definition" or (node.parent or node).type.endswith("splat_pattern"):
                return
            yield from (declared := [*self._all(file, ((each, 0) for each in flows.declared(node)), depth)])
            if flows.is_called_by_pytest(function):
                for holder, each, deeper in flows.from_pytest(self._names.draft, file, function, text(node)):
                    yield from self.held(holder, each, depth + deeper)
            elif not (node.parent or node).child_by_field_name("type") or any(
                self._tree.protocol(it.ref) for it in declared
            ):
                for holder, arguments, skipped in self._calls(file, function):
                    if given := flows.argument(function, text(node), arguments, skipped):
                        yield from self.held(holder, given, depth)

        found = self._once((file, node, depth, "passed"), lambda: (each._replace(is_self=False) for each in sources()))
        if found or depth or flows.declared(node):
            return found
        usual = self._once(text(node), lambda: customary(self._names, self._tree, text(node)))
        taken = {
            text(children(use.parent)[-1])
            for use in scopes.variables(file, text(node), function)
            if is_field(use, "attribute", "object")
        }
        fitting = [each for each in usual if all(self.answering(each.ref, name) for name in taken)]
        return Things(fitting if len(fitting) == 1 else ())

    def _calls(self, file: File, function: Node) -> Iterator[tuple[File, Node, int]]:
        """The argument lists that are seen to reach a function, and how many parameters each fills unseen."""
        own, scope = function.child_by_field_name("name") or function, next(scopes.scopes(function))
        owner = self._tree.ref(file, scope) if scope.type == "class_definition" else None
        family = set(self._tree.heirs(owner)) if owner else set()
        built = {ref for ref in family if text(own) in _BUILDERS and (file, own) in self._tree.found(ref, text(own))}
        for node in filter(arguments_of, scopes.identifiers(file, "cls")) if built else ():
            if self._tree.own_class(file, node, "cls") in built:
                yield file, arguments_of(node) or node, 1
        for word in sorted({text(own), *(ref.name.rpartition(".")[2] for ref in built)}):
            holders = [file] if word in _BUILDERS else self._names.draft.holders(f"{word}(", PYTHON)
            for holder in holders if len(holders) <= MOST_FILES else [file]:
                for node in filter(arguments_of, scopes.identifiers(holder, word)):
                    arguments, meant = arguments_of(node) or node, self._names.of(holder, node)
                    if meant & (built or self._names.of(file, own)):
                        yield holder, arguments, bool(built) or "@classmethod" in flows.decorators(function)
                    elif owner and word == text(own) and scopes.role(node) == "attribute":
                        reached = {each.ref for each in self.held(holder, children(node.parent)[0])}
                        if reached & {*family, *self._tree.line(owner)}:
                            yield holder, arguments, "@staticmethod" not in flows.decorators(function)

    def _attribute(self, owner: Thing, name: str, depth: int) -> Things:
        def sources() -> Iterator[Thing]:
            for file, node in self._tree.found(owner.ref, name):
                if node.parent and is_field(node, "function_definition", "name"):
                    is_property = "property" in flows.decorators(node.parent)
                    yield from self._all(file, flows.results(node.parent) if is_property else (), depth)
                elif node.parent and is_field(node, "class_definition", "name"):
                    yield from [Thing(self._tree.ref(file, node.parent), "class")] * (not depth)
                yield from self._all(file, flows.bound_to(node), depth)
            for file, node in self._tree.on_self(owner.ref, name):
                yield from self._all(file, flows.bound_to(expression(node)) + flows.stored_in(expression(node)), depth)
            if not self._tree.has(owner.ref, name):
                yield from self._returned(owner, "__getattr__", depth)
            elif depth:
                yield from self._stored_from_outside(owner.ref, name, depth)

        return self._once((owner.ref, name, depth), lambda: (each._replace(is_self=False) for each in sources()))

    def _stored_from_outside(self, ref: Ref, name: str, depth: int) -> Iterator[Thing]:
        """What `x.name.append(item)` adds, where `x` is of this class, or only one file gives objects that name."""
        holders = self._names.draft.holders(f".{name}", PYTHON)
        sites = [(file, node) for file in holders[:MOST_FILES] for node in scopes.identifiers(file, name)]
        is_unique = len({file for file, node in sites if is_assigned(node)}) == 1 and not holders[MOST_FILES:]
        for file, node in (site for site in sites if scopes.role(site[1]) == "attribute"):
            if stored := flows.stored_in(expression(node)):
                owners = {each.ref for each in self.held(file, children(node.parent)[0])}
                yield from self._all(file, stored if ref in owners or (is_unique and not owners) else (), depth)

    def _returned(self, owner: Thing, method: str, depth: int) -> Iterator[Thing]:
        """A method that returns its own object, or another of its class, does so for heirs too."""
        for file, node in self._tree.found(owner.ref, method):
            for each in self._result(file, node, depth):
                yield owner._replace(kind=each.kind) if each.is_self else each

    def _result(self, file: File, name: Node, depth: int) -> Things:
        function = name.parent if is_field(name, "function_definition", "name") else None
        return self._once(
            (file, name, depth, "result"), lambda: self._all(file, flows.results(function) if function else (), depth)
        )

    def _called(self, file: File, call: Node, depth: int) -> Iterator[Thing]:
        callee, given = call.children[0], children(call.children[-1])
        word, refs = text(callee).rpartition(".")[2], self._names.of(file, callee)
        is_builtin = callee.type == "identifier" and not refs
        if depth:
            yield from self._items(self.held(file, call), depth)
        for each in self.held(file, callee) - {FOREIGN} if not depth else ():
            if each.kind == "class":
                yield each._replace(kind="instance")
            else:
                yield from self._returned(each, "__call__", 0)
        for holder, node in self._names.bound(refs):
            yield from self._result(holder, node, depth)
        is_library = is_builtin or any(ref.is_foreign for ref in refs)
        if is_library and word == "cast" and given:
            yield from annotated(self._names, self._tree, file, call, text(given[0]), depth)
        elif is_library and word in _SAME_ITEMS and not (is_builtin and not depth):
            yield from self._all(file, ((each, 0) for each in given[:1]), depth)
        elif is_builtin and word == "next":
            yield from self._all(file, ((each, 1) for each in given[:1]), depth)
        elif is_library:
            is_type = isinstance(getattr(builtins, word, None), type) or word == "open"
            yield from [FOREIGN] * (not is_builtin or (is_type and not depth))
        elif callee.type == "attribute":
            owners = self.held(file, callee.children[0])
            for owner in owners:
                for ref in sorted(self.answering(owner.ref, word)):
                    yield from self._returned(owner._replace(ref=ref), word, depth)
            if word in _ONE_ITEM or (word in _SAME_ITEMS and depth):
                yield from self.held(file, callee.children[0], depth + (word in _ONE_ITEM))
