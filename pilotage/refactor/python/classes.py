"""The classes of a repository: what they inherit from, what they define, and which one an expression has."""

import re
from functools import cached_property

from tree_sitter import Node

from pilotage.refactor.draft import File
from pilotage.refactor.layout import ancestors, children, is_field
from pilotage.refactor.python import flows, scopes
from pilotage.refactor.python.modules import key_of
from pilotage.refactor.python.names import Names, Ref, attribute_owner, qualified
from pilotage.tools.suffixes import PYTHON
from pilotage.tools.syntax import text, walk

Site = tuple[File, Node]
_MOST_ALIASES = 4


class Classes:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._nodes: dict[Ref, Site] = {}
        self._lines: dict[Ref, list[Ref]] = {}
        self._assigned: dict[tuple[File, str], set[Ref | None]] = {}
        self._heirs: dict[Ref, list[Ref]] = {}
        self._sought: set[Ref] = set()
        self._by_file: dict[str, list[Ref]] = {}

    def ref(self, file: File, node: Node) -> Ref:
        ref = Ref(
            key_of(file.path), qualified(next(scopes.scopes(node)), text(node.child_by_field_name("name") or node))
        )
        self._nodes.setdefault(ref, (file, node))
        return ref

    def site(self, ref: Ref) -> Site | None:
        is_new = ref not in self._nodes and ref not in self._sought
        self._sought.add(ref)
        if is_new and (path := self._names.modules.file(ref.module)) and ref.name:
            file = self._names.draft.file(path)
            for node in scopes.identifiers(file, ref.name.rpartition(".")[2]):
                if node.parent and is_field(node, "class_definition", "name"):
                    self.ref(file, node.parent)
        return self._nodes.get(ref)

    def line(self, ref: Ref) -> list[Ref]:
        """A class and all that it inherits from, nearest first."""
        if ref not in self._lines:
            self._lines[ref] = [ref]
            if site := self.site(ref):
                written = [
                    each
                    for each in children(site[1].child_by_field_name("superclasses"))
                    if each.type != "keyword_argument"
                ]
                bases = [
                    base for each in written for base in sorted(self._bases(site[0], each)) or [Ref(f"?{text(each)}")]
                ]
                self._lines[ref] = list(dict.fromkeys([ref, *(each for base in bases for each in self.line(base))]))
        return self._lines[ref]

    def parents(self, ref: Ref) -> list[Ref]:
        above = self.line(ref)[1:]
        return [each for each in above if not any(each in self.line(other)[1:] for other in above)]

    def _bases(self, file: File, written: Node, depth: int = _MOST_ALIASES) -> set[Ref]:
        """A base may be a variable that is set to a class, here or in another module."""
        refs = set(self._names.of(file, written))
        if not depth or any(map(self.site, refs)):
            return refs
        bound = [(file, each) for each in flows.reaching(file, written)] if written.type == "identifier" else []
        bound += self._names.bound(refs)
        values = ((holder, value) for holder, each in bound for value, inside in flows.bound_to(each) if not inside)
        return {ref for site in values for ref in self._bases(*site, depth - 1) if self.site(ref)} or refs

    def heirs(self, ref: Ref) -> list[Ref]:
        """A class and all that inherit from it."""
        if ref in self._heirs:
            return list(self._heirs[ref])
        found, seen = self._heirs.setdefault(ref, [ref]), {ref}
        for each in found:
            for file in self._extending.get(each.name.rpartition(".")[2].encode(), ()):
                new = [heir for heir in self._classes_in(file) if heir not in seen and each in self.line(heir)]
                found += new
                seen.update(new)
        return list(found)

    @cached_property
    def _extending(self) -> dict[bytes, list[File]]:
        """For each word, the files that have it among a class's bases under its own name or another."""
        index: dict[bytes, list[File]] = {}
        aliases: list[tuple[bytes, bytes]] = []
        for file in self._names.draft.holders("class", PYTHON):
            heads = re.findall(rb"class\s+\w+([^:]*)", file.data)
            aliases += re.findall(rb"\n[ \t]*(\w+) = (?:\w+\.)*(_?[A-Z]\w*)\r?(?=\n)", file.data)
            for match in re.finditer(rb"as\s(?<=\sas\s)", file.data):
                heads += file.data[max(match.start() - 200, 0) : match.start()].split()[-1:]
            for word in set(re.findall(rb"[\w\x80-\xff]+", b" ".join(heads))):
                index.setdefault(word, []).append(file)
        for alias, word in reversed(aliases):
            index[word] = list(dict.fromkeys(index.get(word, []) + index.get(alias, [])))
        return index

    def _classes_in(self, file: File) -> list[Ref]:
        if file.path not in self._by_file:
            nodes = (keyword.parent for keyword in file.named("class"))
            refs = (self.ref(file, node) for node in nodes if node and node.type == "class_definition")
            self._by_file[file.path] = list(dict.fromkeys(refs))
        return self._by_file[file.path]

    def defines(self, ref: Ref, name: str) -> bool:
        if not (site := self.site(ref)):
            return False
        if (site[0], name) not in self._assigned:
            assigned = filter(is_assigned, scopes.identifiers(site[0], name))
            self._assigned[site[0], name] = {self.receiver(site[0], node) for node in assigned}
        return site[1] in scopes.bindings(site[0], name) or ref in self._assigned[site[0], name]

    def definer(self, file: File, node: Node) -> Ref | None:
        """The class to which an identifier gives a member, if it does."""
        if in_class_body(node):
            return self.ref(file, next(scopes.scopes(node)))
        return self.receiver(file, node) if is_assigned(node) else None

    def receiver(self, file: File, attribute: Node) -> Ref | None:
        """The class of what an attribute is taken from, where the syntax alone shows it."""
        owner = children(attribute.parent)[0] if attribute.type == "identifier" else attribute_owner(attribute)
        if not owner:
            return None
        return self.own_class(file, owner, text(owner)) or self._class_of(file, owner)

    def own_class(self, file: File, at: Node, written: str) -> Ref | None:
        """The class that `self` and its kin stand for. A variable that is merely called `cls` may hold any."""
        if not re.fullmatch(r"self|cls|super\([^()]*\)|type\(self\)|self\.__class__", written) and not _is_fresh(
            file, at
        ):
            return None
        scope = scopes.scope_of(file, at, "cls") if written == "cls" else None
        if scope and not _is_own_cls(file, scope):
            return None
        around = next((each for each in ancestors(at) if each.type == "class_definition"), None)
        return self.ref(file, around) if around else None

    def has(self, ref: Ref, name: str) -> bool:
        return any(self.defines(each, name) for each in self.line(ref))

    def origin(self, ref: Ref, name: str) -> Ref | None:
        """The farthest base of a class that defines a member."""
        return next((each for each in reversed(self.line(ref)) if self.defines(each, name)), None)

    def found(self, ref: Ref, name: str) -> list[Site]:
        """Where the nearest class that has a name in its body binds it."""
        for file, owner in filter(None, map(self.site, self.line(ref))):
            if bound := scopes.bindings(file, name).get(owner):
                return [(file, node) for node in bound]
        return []

    def on_self(self, ref: Ref, name: str) -> list[Site]:
        """Each `self.name` in a class and in those that it inherits from."""
        sites = filter(None, map(self.site, self.line(ref)))
        return [(file, node) for file, owner in sites for node in _on_self(file, name).get(owner, ())]

    def protocol(self, ref: Ref) -> list[str]:
        """The methods that a class asks for, if it is a Protocol."""
        file, node = self.site(ref) or (None, None)
        if not (
            node
            and file
            and re.search(r"\bProtocol\b", "".join(map(text, node.children_by_field_name("superclasses"))))
        ):
            return []
        functions = (each for each in walk(node) if each.type == "function_definition")
        return [text(name) for each in functions for name in each.children_by_field_name("name")]

    def interface(self, ref: Ref) -> list[str]:
        """The public methods of an abstract class."""
        node = site[1] if (site := self.site(ref)) and "abstractmethod" in text(site[1]) else None
        functions = (each for each in (walk(node) if node else ()) if each.type == "function_definition")
        names = (text(name) for each in functions for name in each.children_by_field_name("name"))
        return [name for name in names if not name.startswith("_")]

    def forwards(self, ref: Ref) -> list[Site]:
        """Each `x` for which a class's `__getattr__` has `getattr(x, name)`."""
        return [
            (file, children(call.children[1])[0])
            for file, node in self.found(ref, "__getattr__")
            for call in walk(node.parent or node)
            if call.type == "call" and re.fullmatch(r"getattr\(.+, \w+\)", text(call))
        ]

    def _class_of(self, file: File, value: Node) -> Ref | None:
        refs = self._names.of(file, value.children[0] if value.type == "call" else value)
        return next((ref for ref in sorted(refs) if self.site(ref)), None)


def _on_self(file: File, name: str) -> dict[Node | None, list[Node]]:
    if ("on self", name) not in file.memo:
        found = file.memo["on self", name] = {}
        for node in scopes.identifiers(file, name):
            owner = children(node.parent)[0] if scopes.role(node) == "attribute" else None
            if owner and (text(owner) in ("self", "cls") or _is_fresh(file, owner)):
                around = next((each for each in ancestors(node) if each.type == "class_definition"), None)
                found.setdefault(around, []).append(node)
    return dict(file.memo["on self", name])


def _is_fresh(file: File, variable: Node) -> bool:
    """Whether it was set by `….__new__(cls)`, and so stands for `self`. What a metaclass makes is another class."""
    if variable.type != "identifier" or b".__new__(" not in file.data or scopes.role(variable) != "use":
        return False
    if re.search(r"bases\b", "".join(map(text, next(scopes.scopes(variable)).children_by_field_name("parameters")))):
        return False
    values = [text(value) for each in flows.reaching(file, variable) for value, _ in flows.bound_to(each)]
    return bool(values) and all(re.match(r"[\w.(), ]+\.__new__\(\s*cls\b", each) for each in values)


def _is_own_cls(file: File, function: Node) -> bool:
    bound = scopes.bindings(file, "cls")[function]
    first = children(function.child_by_field_name("parameters"))[:1]
    if first and first[0] in (bound[0], bound[0].parent):
        return True
    return all(re.fullmatch(r"cls = (type\(self\)|self\.__class__)", text(each.parent or each)) for each in bound)


def is_assigned(node: Node) -> bool:
    return (
        bool(node.parent) and scopes.role(node) == "attribute" and is_field(node.parent or node, "assignment", "left")
    )


def in_class_body(node: Node) -> bool:
    return scopes.role(node) == "binding" and next(scopes.scopes(node)).type == "class_definition"
