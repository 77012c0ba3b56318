"""What a name means across files: imports, re-exports and attributes are followed to the definition."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.layout import children
from pilotage.refactor.python import scopes
from pilotage.refactor.python.imports import Spec, import_at, imports
from pilotage.refactor.python.modules import Modules, key_of
from pilotage.tools.symbols.syntax import text, walk

_DEEPEST = 30


class Ref(NamedTuple):
    """A module, or something defined in one. What lies outside the repository has `?` and its full name as module."""

    module: str
    name: str = ""

    @property
    def is_foreign(self) -> bool:
        return self.module.startswith("?")


# A name may mean several things, as after `try: import a` and `except ImportError: a = None`.
Refs = frozenset[Ref]


class Names:
    """The meanings in a Draft at one moment."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.modules = draft, Modules(draft)
        self._members: dict[tuple[Ref, str], Refs] = {}

    def of(self, file: File, node: Node) -> Refs:
        """The meaning of a name or a dotted expression. The last identifier of one stands for all of it."""
        if node.type == "identifier" and scopes.role(node) == "attribute" and node.parent:
            owners = [each for each in children(node.parent) if each.end_byte <= node.start_byte]
            return self.members(self.of(file, owners[-1]), text(node))
        if node.type in ("attribute", "member_type", "dotted_name"):
            return self.of(file, children(node)[-1])
        if node.type in ("type", "parenthesized_expression", "subscript") and children(node):
            return self.of(file, children(node)[0])
        return self.variable(file, node, text(node)) if node.type == "identifier" else Refs()

    def variable(self, file: File, at: Node, name: str) -> Refs:
        scope = scopes.scope_of(file, at, name)
        if scope is None:
            return self._starred(file, name)
        return Refs(ref for node in scopes.bindings(file, name)[scope] for ref in self._bound(file, node, scope))

    def imported(self, file: File, spec: Spec) -> Refs:
        module = spec.module if spec.name or spec.alias else spec.bound
        key = self.modules.resolve(file.path, module)
        base = Ref(f"?{module}") if key is None else Ref(key)
        if spec.name and key == key_of(file.path) and self.modules.exists(posixpath.join(key, spec.name)):
            return Refs({Ref(posixpath.join(key, spec.name))})  # `from . import module` in that package's own __init__
        return self.members(Refs({base}), spec.name) if spec.name else Refs({base})

    def members(self, owners: Refs, name: str) -> Refs:
        for owner in owners:
            if (owner, name) not in self._members:
                self._members[owner, name] = Refs()  # ends a cycle of imports
                self._members[owner, name] = self._member(owner, name)
        return Refs(ref for owner in owners for ref in self._members[owner, name])

    def bound(self, refs: Iterable[Ref]) -> list[tuple[File, Node]]:
        """Where those of them that are a module's own names are bound."""
        homes = ((self.modules.file(ref.module), ref.name) for ref in sorted(refs) if ref.name.isidentifier())
        files = ((self.draft.file(path), name) for path, name in homes if path)
        return [(file, node) for file, name in files for node in scopes.bindings(file, name).get(file.root, ())]

    def along(self, file: File, dotted: str) -> Iterator[tuple[int, Refs]]:
        """For a full path in a text, such as `pkg.mod.Class`, where each part ends and what it means."""
        refs = Refs()
        for part in list(re.finditer(r"\w+", dotted))[:_DEEPEST]:
            key = self.modules.resolve(file.path, dotted[: part.end()]) if not refs else None
            refs = Refs({Ref(key)}) if key is not None else self.members(refs, part[0])
            yield part.end(), refs

    def quoted(self, file: File, name: str) -> Iterator[tuple[int, Node, Refs]]:
        """Where a name stands in a string that is really a name, with that string and what it means there."""
        for offset in file.offsets(name):
            if not (string := scopes.string_at(file, offset)):
                continue
            if scopes.is_annotation(string) or (scopes.is_export(string) and text(string)[1:-1] == name):
                first, *rest = (re.search(r"[\w.]*$", file.between(string.start_byte, offset))[0] + name).split(".")  # type: ignore[index]
                refs = self.variable(file, string, first)
                for part in rest:
                    refs = self.members(refs, part)
                yield offset, string, refs
            elif text(string)[1:-1] == name and (owner := attribute_owner(string)):
                yield offset, string, self.members(self.of(file, owner), name)

    def exports(self, file: File) -> set[str] | None:
        """The names in `__all__`, or None if there is none."""
        statements = [each for each in children(file.root) if text(each).startswith("__all__")]
        strings = (node for each in statements for node in walk(each) if node.type == "string_content")
        return set(map(text, strings)) if statements else None

    def _member(self, owner: Ref, name: str) -> Refs:
        if owner.is_foreign:
            return Refs({Ref(f"{owner.module}.{name}")})
        if owner.name:
            return Refs({Ref(owner.module, f"{owner.name}.{name}")})
        found, submodule = Refs(), posixpath.join(owner.module, name)
        if path := self.modules.file(owner.module):
            file = self.draft.file(path)
            bound = scopes.bindings(file, name).get(file.root, ()) if name.encode() in file.data else ()
            found = Refs(ref for node in bound for ref in self._bound(file, node, file.root))
            found = found or self._starred(file, name)
        return found or (Refs({Ref(submodule)}) if self.modules.exists(submodule) else Refs())

    def _bound(self, file: File, node: Node, scope: Node) -> Refs:
        if entry := import_at(node):
            return self.imported(file, entry.spec)
        return Refs({Ref(key_of(file.path), qualified(scope, text(node)))})

    def _starred(self, file: File, name: str) -> Refs:
        if not re.search(rb"import\s*\*", file.data):
            return Refs()
        for each in reversed([each for each in imports(file) if each.spec.name == "*"]):
            key = self.modules.resolve(file.path, each.spec.module)
            if key is not None and (path := self.modules.file(key)):
                exports = self.exports(self.draft.file(path))
                # An `__all__` that is computed lists no names, and may hold any.
                public = name in exports if exports else not name.startswith("_")
                if public and (found := self.members(Refs({Ref(key)}), name)):
                    return found
        return Refs()


def qualified(scope: Node, name: str) -> str:
    """A name with those of the classes and functions around it."""
    if not scope.parent:
        return name
    own = scope.child_by_field_name("name")
    return qualified(next(scopes.scopes(scope)), f"{text(own) if own else scope.start_byte}.{name}")


def attribute_owner(string: Node) -> Node | None:
    """`x` in `getattr(x, "name")`, `patch.object(x, "name")` and their kin."""
    arguments = string.parent
    if not (arguments and arguments.parent and arguments.type == "argument_list"):
        return None
    if children(arguments)[1:2] != [string]:
        return None
    callee = text(arguments.parent.children[0])
    return children(arguments)[0] if re.search(r"(attr|patch\.object|\.spy)$", callee) else None
