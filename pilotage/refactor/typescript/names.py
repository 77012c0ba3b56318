"""What a name means across files: imports, re-exports, namespaces and `require` are followed to the declaration."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File, Site
from pilotage.refactor.layout import ancestors, children, enclosing, is_field, top_statement
from pilotage.refactor.typescript import scopes
from pilotage.refactor.typescript.links import Link, links
from pilotage.refactor.typescript.modules import Modules
from pilotage.tools.symbols.suffixes import SCRIPT_CODE
from pilotage.tools.symbols.syntax import text

_LOADED = re.compile(r"""\(*(?:await\s+)?(?:require|import|\w+\.(?:require|import)Actual)\(\s*["']([^"']+)["']\s*\)+""")


class Ref(NamedTuple):
    """A file, or a top-level declaration in one. What is outside the repository has `?` and its specifier as path."""

    path: str
    name: str = ""


class Names:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.modules = draft, Modules(draft)
        self._exported: dict[tuple[str, str], Ref | None] = {}

    def of(self, file: File, node: Node) -> Ref | None:
        """The meaning of a name, or of an expression that ends in one."""
        if node.type in ("member_expression", "nested_identifier", "nested_type_identifier"):
            return self.of(file, node.children[-1])
        if scopes.is_member(node):
            return self.member(self.of(file, children(node.parent)[0]), text(node))
        if loaded := _LOADED.fullmatch(text(node)[:300]):
            return self.module(file, loaded[1])
        if link := link_at(file, node):
            return self.linked(file, link)
        if is_field(node, "pair_pattern", "key") and node.parent:
            return self._unpacked(file, node.parent, text(node))
        if not scopes.is_variable(node) or not (scope := scopes.scope_of(file, node)):
            return None
        return self._declared(file, scopes.bindings(file, text(node))[scope][0], scope)

    def top(self, file: File, name: str) -> Ref | None:
        """What a name means at the top of a file."""
        bound = scopes.bindings(file, name).get(file.root)
        return self._declared(file, bound[0], file.root) if bound else None

    def module(self, file: File, specifier: str) -> Ref:
        return Ref(self.modules.resolve(file.path, specifier) or f"?{specifier}")

    def linked(self, file: File, link: Link) -> Ref | None:
        if not link.source:
            return self.top(file, link.name)
        module = self.module(file, link.source)
        return module if link.name == "*" else self.member(module, link.name)

    def sites(self, target: Ref, aliases: bool = False) -> Iterator[Site]:
        """The names that spell the target's and mean it; with `aliases`, also those it is imported or exported as."""
        words = [target.name]
        if aliases and self.member(Ref(target.path), "default") == target:
            files = self.draft.holders("import", SCRIPT_CODE)
            defaults = ((file, link) for file in files for link in links(file) if link.name == "default")
            imported_as = {link.local for file, link in defaults if self.linked(file, link) == target}
            words += imported_as - {target.name, "default"}
        for word in words:
            for file in self.draft.holders(word, SCRIPT_CODE):
                for node in file.named(word):
                    if "identifier" in node.type and self.of(file, node) == target:
                        yield file, node
                        link = link_at(file, node)
                        if aliases and link and link.local not in (*words, "default"):
                            words.append(link.local)

    def is_script(self, path: str) -> bool:
        return path.endswith(SCRIPT_CODE) and path in self.draft

    def member(self, owner: Ref | None, name: str) -> Ref | None:
        if not owner or owner.name:
            return None
        if not self.is_script(owner.path):
            return Ref(owner.path, name)
        if (owner.path, name) not in self._exported:
            self._exported[owner.path, name] = None  # ends a cycle of re-exports
            self._exported[owner.path, name] = self._export(self.draft.file(owner.path), name)
        return self._exported[owner.path, name]

    def _export(self, file: File, name: str) -> Ref | None:
        if link := next((each for each in links(file) if each.exports and each.local == name), None):
            return self.linked(file, link)
        if name == "default":
            statement = next(filter(is_default, children(file.root)), file.root)
            value = statement.child_by_field_name("declaration") or statement.child_by_field_name("value")
            return self.of(file, value.child_by_field_name("name") or value) if value else None
        for node in file.named(name):
            statement = top_statement(node)
            is_exported = statement.type == "export_statement" and not is_default(statement)
            declared = is_exported and scopes.is_variable(node) and scopes.declared_in(node) == file.root
            if declared or is_common_export(node):
                return self.top(file, name)
        stars = (self.module(file, each.source) for each in links(file) if each.exports and not each.local)
        return next((ref for module in stars if module.path in self.draft and (ref := self.member(module, name))), None)

    def _declared(self, file: File, binder: Node, scope: Node) -> Ref | None:
        if link := link_at(file, binder):
            return self.linked(file, link)
        parent = binder.parent or binder
        is_shorthand = binder.type == "shorthand_property_identifier_pattern"
        if is_shorthand and (ref := self._unpacked(file, binder, text(binder))):
            return ref
        if parent.type == "pair_pattern" and (ref := self._unpacked(file, parent, text(parent.children[0]))):
            return ref
        value = parent.child_by_field_name("value") if parent.type == "variable_declarator" else None
        if value and (loaded := _LOADED.fullmatch(text(value)[:300])):
            return self.module(file, loaded[1])
        return Ref(file.path, text(binder) if scope == file.root else f"{text(binder)}@{scope.start_byte}")

    def _unpacked(self, file: File, entry: Node, name: str) -> Ref | None:
        """What `const { name } = module` takes."""
        declarator = entry.parent and entry.parent.parent
        if not declarator or declarator.type != "variable_declarator":
            return None
        value = declarator.child_by_field_name("value")
        return self.member(self.of(file, value), name) if value and text(value) != name else None


def link_at(file: File, node: Node) -> Link | None:
    if not enclosing(node, "import_statement", "export_clause", "namespace_export"):
        return None
    return next((link for link in links(file) if link.node.start_byte <= node.start_byte < link.node.end_byte), None)


def is_default(statement: Node) -> bool:
    return statement.type == "export_statement" and any(child.type == "default" for child in statement.children)


def is_common_export(node: Node) -> bool:
    """Whether a name is exported as itself the CommonJS way: `module.exports = { name }` or `exports.name = name`."""
    statement, name = text(top_statement(node)), re.escape(text(node))
    if node.type == "shorthand_property_identifier":
        return bool(re.match(r"module\.exports\s*=\s*\{", statement)) and len(list(ancestors(node))) == 4
    return bool(re.fullmatch(rf"(module\.)?exports\.{name}\s*=\s*{name};?", statement[:300]))
