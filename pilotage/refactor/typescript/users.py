"""Mending the files that use symbols which have moved to another module."""

import re
from dataclasses import dataclass, replace

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.layout import ancestors, children, renamed
from pilotage.refactor.typescript import links, scopes
from pilotage.refactor.typescript.links import Link, Wish
from pilotage.refactor.typescript.moved_code import is_type
from pilotage.refactor.typescript.names import Names, Ref, link_at
from pilotage.tools.symbols.syntax import text


@dataclass(frozen=True)
class Move:
    """A move under way. `names` knows the tree before it. `public` maps the source's exports to the declarations."""

    names: Names
    source: str
    target: str
    public: dict[str, str]

    def there(self, exported: str) -> str:
        """The name that the target exports something under."""
        return "default" if exported == "default" and self.keeps_default else self.public[exported]

    @property
    def keeps_default(self) -> bool:
        """Whether a moved default export stays one: it is declared as such, and the target has none."""
        if "default" not in self.public or self.names.member(Ref(self.target), "default"):
            return False
        own = links.links(self.names.draft.file(self.source))
        return not any(link.exports and link.local == "default" for link in own)

    def specifier(self, importer: str, path: str, like: str = "") -> str:
        samples = [link.source for each in (importer, self.source) for link in links.links(self.names.draft.file(each))]
        fallback = next((each for each in samples if each.startswith(".")), "") or _any_specifier(self.names)
        return self.names.modules.specifier(importer, path, like or fallback)


def _any_specifier(names: Names) -> str:
    """A relative specifier from anywhere, to tell whether this project writes suffixes."""
    files = names.draft.holders("from ", (".ts", ".tsx", ".js"))
    found = (re.search(rb"""from ["'](\.[^"']+)["']""", file.data) for file in files)
    return next((match[1].decode("utf-8", "replace") for match in found if match), "./x")


def mend(draft: Draft, move: Move, file: File) -> bool:
    """Mend one file, and say whether it can only reach the symbols through the source, which must then export them."""
    names, at_home, source = move.names, file.path == move.target, move.names.draft.file(move.source)
    sourced = (link for link in links.links(file) if link.source)
    from_source = [link for link in sourced if names.module(file, link.source).path == move.source]
    specifiers = {link: move.specifier(file.path, move.target, link.source) for link in from_source}
    outside = names.modules.package(file.path) != names.modules.package(move.target)
    if outside and any(new.startswith(".") and not link.source.startswith(".") for link, new in specifiers.items()):
        return True
    wishes: list[Wish] = []
    edits: list[Edit] = []
    for link in from_source:
        like = Wish(specifiers[link], "", "", link.exports, link.is_type, link.source)
        if link.name in move.public and at_home and not link.exports:
            uses = (node for node in scopes.variables(file, link.local, file.root) if not link_at(file, node))
            edits += [renamed(node, _bare(file, node, move.public[link.name])) for node in uses]
        elif link.name in move.public and not at_home:
            wishes.append(replace(like, name=move.there(link.name), local=link.local))
        elif link.name == "*" and link.exports and not link.local and not at_home and not _exports_all(move, file):
            for outer, name in move.public.items():
                if outer != "default" and names.member(Ref(file.path), outer) == Ref(move.source, name):
                    only_type = link.is_type or is_type(source, name)
                    wishes.append(replace(like, name=move.there(outer), local=outer, is_type=only_type))
    spaces, stuck = _mend_qualified(draft, move, file, edits, wishes)
    draft.edit(file.path, edits)
    for wish in wishes:
        links.add(draft, file.path, wish, source)
    links.remove(draft, file.path, [link for link in from_source if link.name in move.public])
    drop_unused(draft, file.path, spaces)
    return stuck


def _bare(file: File, at: Node, name: str) -> str:
    """A symbol's own name, for a use in its new module. It is refused if a local variable would hide it."""
    inner = scopes.bindings(file, name).keys() - {file.root}
    if at.type != "type_identifier" and inner.intersection(ancestors(at)):
        raise ToolError(f"A local {name} would hide the moved one at {file.place(at.start_byte)}. Rename it first.")
    return name


def _exports_all(move: Move, file: File) -> bool:
    stars = (link for link in links.links(file) if link.exports and not link.local)
    return any(move.names.module(file, link.source).path == move.target for link in stars)


def _mend_qualified(
    draft: Draft, move: Move, file: File, edits: list[Edit], wishes: list[Wish]
) -> tuple[set[str], bool]:
    """`namespace.name` becomes a named import. Returns the namespaces so used, and whether any use could not follow."""
    names, spaces, stuck = move.names, set(), False
    for exported, name in move.public.items():
        moved = Ref(move.source, name)
        for node in file.named(exported):
            owner = children(node.parent)[0] if scopes.is_member(node) else None
            if not owner or names.of(file, owner) != Ref(move.source) or not node.parent:
                stuck |= "pattern" in node.type + (node.parent or node).type and names.of(file, node) == moved
                continue
            head = re.match(r"\w*", text(owner))[0]  # type: ignore[index]
            like = next((link for link in links.links(file) if link.local == head and not link.exports), None)
            specifier = move.specifier(file.path, move.target, like.source if like else "")
            if not like or specifier.startswith(".") > like.source.startswith("."):
                stuck = True
                continue
            taken = any(scopes.is_variable(each) and names.of(file, each) != moved for each in file.named(name))
            if taken and file.path != move.target:
                reason = f"{name} is now in {move.target}, and means something else in this file."
                draft.leave(file, node.start_byte, reason)
                continue
            local = _bare(file, node, name) if file.path == move.target else name
            edits.append(renamed(node.parent, local))
            spaces.add(head)
            if file.path != move.target:
                only_type = like.is_type or is_type(names.draft.file(move.source), name)
                wishes.append(Wish(specifier, move.there(exported), local, is_type=only_type, near=like.source))
    for offset, specifier in links.specifiers(file):
        is_mocked = re.search(rb"[mM]ock\w*\(\s*.$", file.data[max(offset - 40, 0) : offset])
        if is_mocked and names.module(file, specifier).path == move.source:
            draft.leave(file, offset, f"This mocks {move.source}, which no longer covers the moved symbols.")
    return spaces, stuck


def drop_unused(draft: Draft, path: str, candidates: set[str]) -> None:
    file = draft.file(path)

    def is_unused(link: Link) -> bool:
        variables = scopes.variables(file, link.local, file.root)
        uses = (node for node in variables if not (at := link_at(file, node)) or at.exports)
        is_in_markup = bool(link.local) and any(map(file.is_markup, file.offsets(link.local)))
        return not link.exports and link.local in candidates and not any(uses) and not is_in_markup

    links.remove(draft, path, filter(is_unused, links.links(file)))
