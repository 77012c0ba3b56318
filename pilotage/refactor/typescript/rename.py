"""Renaming in TypeScript and JavaScript.

Top-level names are followed by our own reading of imports, because a server stops at the first re-export and does
not see `require` or files outside its project. Members need types, and so a server.
"""

import re

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor import by_server
from pilotage.refactor.draft import Draft, Edit, File
from pilotage.refactor.layout import ancestors, renamed
from pilotage.refactor.targets import Target
from pilotage.refactor.typescript import scopes
from pilotage.refactor.typescript.links import links
from pilotage.refactor.typescript.names import Names, Ref, Site, is_common_export
from pilotage.tools.servers.pool import Servers
from pilotage.tools.suffixes import SCRIPT
from pilotage.tools.syntax import text


def rename(draft: Draft, servers: Servers, target: Target, new: str) -> str:
    names, old = Names(draft.original), target.word
    home = names.draft.file(target.path)
    node = home.node_at(target.offset)
    if not scopes.is_variable(node):
        return by_server.rename(draft, servers, target, new, SCRIPT)
    ref = names.of(home, node) or Ref(target.path, old)
    local = [(home, each) for each in scopes.variables(home, old, scopes.scope_of(home, node))]
    sites = list(dict.fromkeys([*local, *(names.sites(ref) if "@" not in ref.name else ())]))
    by = add_from_server(draft, servers, target, sites)
    for file in dict.fromkeys(file for file, _ in sites):
        mine = [each for holder, each in sites if holder is file]
        clash = scopes.captures(file, list(filter(scopes.is_variable, mine)), new)
        exported = any(link.exports and link.local == old for link in links(file))
        clash = clash or next(
            (link.node for link in links(file) if exported and link.exports and link.local == new), None
        )
        if clash:
            raise ToolError(f"{new} is taken: see {file.place(clash.start_byte)}. Choose another name.")
        twins = [each for each in file.named(old) if scopes.is_member(each) and is_common_export(each)]
        draft.edit(
            file.path,
            [
                respelt(each, new, keeps_key=not is_common_export(each) and not _unpacks(names, file, each, ref))
                for each in mine + twins
            ],
        )
    _rename_in_texts(draft, names, ref, {file.path for file, _ in sites}, new)
    if any(each.type == "export_statement" for each in ancestors(node)) or any(
        link.exports and link.name == old for link in links(home)
    ):
        draft.broken.append(str(target))
    return by


def add_from_server(draft: Draft, servers: Servers, target: Target, sites: list[Site]) -> str:
    """Settle the uses after a dot that our own reading could not, such as those on a module held in a variable."""
    holders = draft.original.holders(target.word, SCRIPT)
    others = [
        (file, node)
        for file in holders
        for node in file.named(target.word)
        if scopes.is_member(node) and (file, node) not in sites
    ]
    if not others:
        return ""
    with servers.session(target.path, [(file.path, file.data) for file in holders]) as server:
        places = [(file.path, node.start_byte) for file, node in others]
        answers = server.definitions(places) if server else [[] for _ in others]
    mine = {(file.path, node.start_byte) for file, node in sites}
    for (file, node), found in zip(others, answers, strict=True):
        if found and set(found) <= mine and not _is_also_a_key(sites):
            sites.append((file, node))
        elif not found or set(found) & mine:
            draft.mark(file, node.start_byte)
    return server.name if server else ""


def _is_also_a_key(sites: list[Site]) -> bool:
    """After `const api = { name }`, a server takes `api.name` to the function itself, though it is only a key."""
    return any(node.type == "shorthand_property_identifier" and not is_common_export(node) for _, node in sites)


def respelt(node: Node, new: str, keeps_key: bool = True) -> Edit:
    """In `{ name }` the name is a key as well as a variable."""
    return renamed(node, f"{text(node)}: {new}" if keeps_key and node.type.startswith("shorthand") else new)


def _unpacks(names: Names, file: File, node: Node, ref: Ref) -> bool:
    return (
        node.type == "shorthand_property_identifier_pattern" and file.path != ref.path and names.of(file, node) == ref
    )


def _rename_in_texts(draft: Draft, names: Names, ref: Ref, paths: set[str], new: str) -> None:
    """Doc links such as `{@link name}` in the files that know the name, and `spyOn(module, "name")`."""
    old = re.escape(ref.name.encode())
    for file in map(draft.file, paths):
        draft.edit(
            file.path, [(*match.span(1), new) for match in re.finditer(rb"\{@link(?:code)? (%s)\b" % old, file.data)]
        )
    for file in draft.holders("spyOn", SCRIPT):
        spies = re.finditer(rb"""spyOn\(\s*(\w+),\s*["'](%s)["']""" % old, file.data)
        edits = [
            (*m.span(2), new) for m in spies if names.member(names.of(file, file.node_at(m.start(1))), ref.name) == ref
        ]
        draft.edit(file.path, edits)
