"""The places that use a function, class or constant, wherever it is defined."""

from tree_sitter import Node

from pilotage.refactor.draft import File
from pilotage.refactor.layout import children
from pilotage.refactor.python import scopes
from pilotage.refactor.python.classes import Site
from pilotage.refactor.python.imports import import_at
from pilotage.refactor.python.member_uses import Uses
from pilotage.refactor.python.members import trace
from pilotage.refactor.python.names import Names, Ref
from pilotage.tools.servers.pool import Servers
from pilotage.tools.suffixes import PYTHON
from pilotage.tools.syntax import text


def uses_of(names: Names, servers: Servers, target: Ref, aliases: bool = False) -> Uses:
    """The identifiers that spell the target's name and mean it; with `aliases`, also those that import it as."""
    uses, open_sites = Uses(), list[Site]()
    words = [target.name.rpartition(".")[2]]
    for word in words:
        for file in names.draft.holders(word, PYTHON):
            for node in scopes.identifiers(file, word):
                if means(names, file, node, target):
                    uses.proven.append((file, node))
                    entry = import_at(node)
                    if aliases and entry and entry.spec.alias and entry.spec.alias not in words:
                        words.append(entry.spec.alias)
                elif scopes.role(node) == "attribute" and _may_be_module(names, file, children(node.parent)[0]):
                    open_sites.append((file, node))
    mine = {(file.path, node.start_byte) for file, node in uses.proven}
    traced, uses.by = trace(names, servers, open_sites)
    for site, found in traced.items():
        if found and found <= mine:
            uses.proven.append(site)
        elif not found or found & mine:
            uses.unproven.append(site)
    return uses


def means(names: Names, file: File, node: Node, target: Ref) -> bool:
    role = scopes.role(node)
    if role == "imported":
        entry = import_at(node)
        return bool(entry and entry.spec.name and target in names.imported(file, entry.spec))
    return role != "keyword" and target in names.of(file, node)


def _may_be_module(names: Names, file: File, owner: Node) -> bool:
    """A variable can hold a module, but what is known to be a module or a library's is settled already."""
    refs = names.of(file, owner)
    return text(owner) not in ("self", "cls") and (not refs or any(ref.name for ref in refs))
