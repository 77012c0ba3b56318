"""Gathering a module's functions into a class, as static methods."""

import re

from pilotage.records.errors import ToolError
from pilotage.refactor import layout
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, Site
from pilotage.refactor.layout import is_field
from pilotage.refactor.typescript import links, moved_code, scopes
from pilotage.refactor.typescript.links import Wish
from pilotage.refactor.typescript.names import Names, Ref, link_at
from pilotage.refactor.typescript.rename import respelt
from pilotage.tools.text.source import Source

_HEAD = re.compile(rb"(?:export\s+)?(async\s+)?function\s*(\*?)\s*")


def gather(draft: Draft, path: str, functions: list[str], owner: str) -> None:
    names = Names(draft.frozen())
    home = names.draft.file(path)
    for name in functions:
        if not all(_HEAD.match(home.data, each.start_byte) for each in moved_code.declarations(home, name)):
            raise ToolError(f"{name} is not declared with `function`, so it cannot become a method of {owner}.")
    existing = scopes.bindings(home, owner).get(home.root, [])
    if existing and not is_field(existing[0], ("class_declaration", "abstract_class_declaration"), "name"):
        raise ToolError(f"{owner} is taken: see {home.place(existing[0].start_byte)}. Choose another name.")
    sites = [(site, name) for name in functions for site in names.sites(Ref(path, name), aliases=True)]
    for file in dict.fromkeys(file for (file, _), _ in sites):
        if names.top(file, owner) not in (None, Ref(path, owner)):
            raise ToolError(f"{owner} means something else in {file.path}. Choose another name.")
        _qualify(draft, [(site, name) for site, name in sites if site[0] is file], owner)
    _build_class(draft, path, functions, owner, any(moved_code.exported_as(home, name) for name in functions))


def _qualify(draft: Draft, sites: list[tuple[Site, str]], owner: str) -> None:
    file = sites[0][0][0]
    linked = [link for (_, node), _ in sites if (link := link_at(file, node))]
    unlinked = ((node, name) for (_, node), name in sites if not link_at(file, node))
    uses = [(node, name) for node, name in unlinked if not (scopes.is_variable(node) and scopes.declared_in(node))]
    draft.edit(file.path, [respelt(node, f"{owner}.{name}") for node, name in uses])
    for link in (link for link in linked if link.source):
        links.add(draft, file.path, Wish(link.source, owner, owner, link.exports, near=link.source), file)
    links.remove(draft, file.path, linked)


def _build_class(draft: Draft, path: str, functions: list[str], owner: str, exported: bool) -> None:
    file = draft.file(path)
    unit, methods = Source.of(file.data).indent_unit, []
    statements = [each for name in functions for each in moved_code.declarations(file, name)]
    statements.sort(key=lambda each: each.start_byte)
    spans = [layout.with_comments(file, each) for each in statements]
    for statement, (start, end) in zip(statements, spans, strict=True):
        head = _HEAD.match(file.data, statement.start_byte)
        assert head
        edits: list[Edit] = layout.indented(file, start, end, unit, lambda node: node.type == "template_string")
        edits.append((*head.span(), ("static async " if head[1] else "static ") + head[2].decode()))
        methods.append(layout.spliced(file, start, end, edits).removesuffix("\n") + "\n")
    if existing := moved_code.declarations(file, owner):
        place, new = (existing[0].end_byte - 1,) * 2, "\n" + "\n".join(methods)
    else:
        place, new = spans.pop(0), f"{'export ' if exported else ''}class {owner} {{\n" + "\n".join(methods) + "}\n"
    for span in sorted([*spans, place], reverse=True):
        draft.edit(path, [(*place, new) if span is place else layout.cut(draft.file(path), *span)])
    if exported and not moved_code.exported_as(file := draft.file(path), owner):
        draft.edit(path, [(start := moved_code.declarations(file, owner)[0].start_byte, start, "export ")])
