"""The classes of a repository: what they inherit from, what they define, and which one an expression has."""

import re
from functools import cached_property

from tree_sitter import Node

from pilotage.refactor.files import File, Site
from pilotage.refactor.layout import children, enclosing, is_field
from pilotage.refactor.python import scopes
from pilotage.refactor.python.modules import key_of
from pilotage.refactor.python.names import Names, Ref, attribute_owner, qualified
from pilotage.tools.symbols.suffixes import PYTHON_CODE
from pilotage.tools.symbols.syntax import text, walk

_MOST_ALIASES = 4
_OWN = re.compile(r"(self|cls)|type\((self)\)|(self)\.__class__|super\([^()]*\)")


class Classes:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._nodes: dict[Ref, Site] = {}
        self._lines: dict[Ref, list[Ref]] = {}
        self._assigned: dict[tuple[File, str], set[Ref | None]] = {}
        self._heirs: dict[Ref, list[Ref]] = {}
        self._sought: set[Ref] = set()
        self._by_file: dict[str, dict[Ref, list[Ref]]] = {}

    def ref(self, file: File, node: Node) -> Ref:
        name = text(node.child_by_field_name("name") or node)
        ref = Ref(key_of(file.path), qualified(next(scopes.scopes(node)), name))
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
                line = [ref]
                for written in children(site[1].child_by_field_name("superclasses")):
                    if written.type != "keyword_argument":
                        bases = sorted(self._bases(site[0], written)) or [Ref(f"?{text(written)}")]
                        line += [each for base in bases for each in self.line(base)]
                self._lines[ref] = list(dict.fromkeys(line))
        return self._lines[ref]

    def _bases(self, file: File, written: Node, depth: int = _MOST_ALIASES) -> set[Ref]:
        """The classes that a base stands for. It may be a variable that is set to one, here or in another module."""
        refs = set(self._names.of(file, written))
        if not depth or any(map(self.site, refs)):
            return refs
        bound = [(file, written)] if written.type == "identifier" else []
        bound += self._names.bound(refs)
        values = ((holder, value) for holder, each in bound for value in scopes.sources(holder, each) if value)
        return {ref for site in values for ref in self._bases(*site, depth - 1) if self.site(ref)} or refs

    def heirs(self, ref: Ref) -> list[Ref]:
        """A class and all that inherit from it."""
        if ref in self._heirs:
            return list(self._heirs[ref])
        found, seen = self._heirs.setdefault(ref, [ref]), {ref}
        for each in found:
            for file in self._extending.get(each.name.rpartition(".")[2].encode(), ()):
                new = [heir for heir in self._heirs_in(file).get(each, ()) if heir not in seen]
                found += new
                seen.update(new)
        return list(found)

    @cached_property
    def _extending(self) -> dict[bytes, list[File]]:
        """For each word, the files that have it among a class's bases under its own name or another."""
        index: dict[bytes, list[File]] = {}
        aliases: list[tuple[bytes, bytes]] = []
        for file in self._names.draft.holders("class", PYTHON_CODE):
            heads = re.findall(rb"class\s+\w+([^:]*)", file.data)
            aliases += re.findall(rb"\n[ \t]*(\w+) = (?:\w+\.)*(_?[A-Z]\w*)\r?(?=\n)", file.data)
            for match in re.finditer(rb"as\s(?<=\sas\s)", file.data):
                heads += file.data[max(match.start() - 200, 0) : match.start()].split()[-1:]
            for word in set(re.findall(rb"[\w\x80-\xff]+", b" ".join(heads))):
                index.setdefault(word, []).append(file)
        for alias, word in reversed(aliases):
            index[word] = list(dict.fromkeys(index.get(word, []) + index.get(alias, [])))
        return index

    def _heirs_in(self, file: File) -> dict[Ref, list[Ref]]:
        """A file's classes, under each class that they inherit from."""
        if file.path not in self._by_file:
            found = self._by_file[file.path] = {}
            nodes = (keyword.parent for keyword in file.named("class"))
            refs = (self.ref(file, node) for node in nodes if node and node.type == "class_definition")
            for ref in dict.fromkeys(refs):
                for base in self.line(ref)[1:]:
                    found.setdefault(base, []).append(ref)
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
        if scopes.role(node) == "binding" and next(scopes.scopes(node)).type == "class_definition":
            return self.ref(file, next(scopes.scopes(node)))
        return self.receiver(file, node) if is_assigned(node) else None

    def receiver(self, file: File, attribute: Node) -> Ref | None:
        """The class of what an attribute is taken from, where the syntax alone shows it."""
        owner = children(attribute.parent)[0] if attribute.type == "identifier" else attribute_owner(attribute)
        if not owner:
            return None
        return self.own_class(file, owner) or self.named(file, owner.children[0] if owner.type == "call" else owner)

    def own_class(self, file: File, node: Node) -> Ref | None:
        """The class that `self` and its kin stand for. A variable that is merely called so may hold any."""
        if not (match := _OWN.fullmatch(text(node))):
            return None
        name = match[1] or match[2] or match[3]
        scope = scopes.scope_of(file, node, name) if name else None
        if name and not (scope and _is_receiver(file, scope, name)):
            return None
        around = enclosing(scope or node, "class_definition")
        return self.ref(file, around) if around else None

    def named(self, file: File, node: Node) -> Ref | None:
        """The class that a name or a dotted expression means."""
        refs = self._names.of(file, node) if node.type != "subscript" else ()
        return next(filter(self.site, sorted(refs)), None)

    def instance_class(self, file: File, node: Node) -> Ref | None:
        """The class of `self`, of a class's call, or of a variable that only ever holds one class."""
        sources = scopes.sources(file, node) if node.type == "identifier" else [node]
        written = (each and (each.children[0] if each.type in ("call", "type") else None) for each in sources)
        found = {self.named(file, each) if each else None for each in written}
        return self.own_class(file, node) or (found.pop() if len(found) == 1 else None)

    def has(self, ref: Ref, name: str) -> bool:
        return any(self.defines(each, name) for each in self.line(ref))

    def found(self, ref: Ref, name: str) -> list[Site]:
        """Where the nearest class that has a name in its body binds it."""
        for file, owner in filter(None, map(self.site, self.line(ref))):
            if bound := scopes.bindings(file, name).get(owner):
                return [(file, node) for node in bound]
        return []

    def meets(self, ref: Ref, interface: Ref) -> bool:
        """Whether a class has all the public methods of a Protocol or of an abstract class."""
        node = site[1] if (site := self.site(interface)) else None
        bases = "".join(map(text, node.children_by_field_name("superclasses"))) if node else ""
        if not node or not ("Protocol" in bases or "abstractmethod" in text(node)):
            return False
        functions = (each for each in walk(node) if each.type == "function_definition")
        wanted = (text(name) for each in functions for name in each.children_by_field_name("name"))
        return all(self.has(ref, name) for name in wanted if not name.startswith("_"))


def _is_receiver(file: File, function: Node, name: str) -> bool:
    """Whether `self` or `cls` is the first parameter of a method, or is set to that object's class or a new one."""
    bound = scopes.bindings(file, name)[function]
    first = children(function.child_by_field_name("parameters"))[:1]
    if first and first[0] in (bound[0], bound[0].parent):
        return next(scopes.scopes(function)).type == "class_definition"
    pattern = r"cls = (type\(self\)|self\.__class__)$|self = [\w.(), ]+\.__new__\(\s*cls\b"
    return all(re.match(pattern, text(each.parent or each)) for each in bound)


def is_assigned(node: Node) -> bool:
    """Whether an attribute is the target of an assignment, alone or among several."""
    whole = node.parent if scopes.role(node) == "attribute" else None
    is_unpacked = whole and whole.parent and whole.parent.type in ("pattern_list", "tuple_pattern", "list_pattern")
    return bool(is_unpacked or (whole and is_field(whole, "assignment", "left")))
