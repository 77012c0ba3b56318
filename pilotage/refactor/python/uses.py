"""The places that use a function, class or constant that is no member."""

import builtins
import posixpath
import sys

from tree_sitter import Node

from pilotage.refactor.files import File, Site
from pilotage.refactor.findings import Doubt, Rank, Uses
from pilotage.refactor.layout import children, enclosing, is_field
from pilotage.refactor.lsp import place_of
from pilotage.refactor.python import scopes
from pilotage.refactor.python.calls import arguments_of, expression
from pilotage.refactor.python.classes import Classes
from pilotage.refactor.python.imports import import_at
from pilotage.refactor.python.members import trace
from pilotage.refactor.python.modules import key_of
from pilotage.refactor.python.names import Names, Ref
from pilotage.tools.symbols.suffixes import PYTHON_CODE
from pilotage.tools.symbols.syntax import text


def uses_of(names: Names, target: Ref, aliases: bool = False) -> Uses:
    """As `uses_by_imports`, with the attributes that the server's types settle."""
    uses = uses_by_imports(names, target, aliases)
    mine = set(map(place_of, uses.proven))
    traced = trace(names, [doubt.site for doubt in uses.doubts if scopes.role(doubt.site[1]) == "attribute"])
    uses.proven += [site for site, found in traced.items() if found and found <= mine]
    uses.doubts = [it for it in uses.doubts if not (found := traced.get(it.site)) or (found & mine and found - mine)]
    return uses


def uses_by_imports(names: Names, target: Ref, aliases: bool = False) -> Uses:
    """The identifiers that spell the target's name and mean it; with `aliases`, also those that import it as."""
    uses, others = Uses(), list[Site]()
    words = [target.name.rpartition(".")[2]]
    for word in words:  # the list grows meanwhile
        for file in names.draft.holders(word, PYTHON_CODE):
            for node in scopes.identifiers(file, word):
                if not means(names, file, node, target):
                    others.append((file, node))
                    continue
                uses.proven.append((file, node))
                if aliases and (entry := import_at(node)) and entry.spec.alias not in ("", *words):
                    words.append(entry.spec.alias)
    if "." not in target.name:
        uses.doubts += filter(None, (_unresolved(names, site, target) for site in others))
        uses.doubts += _on_variables(names, others, uses.proven)
    return uses


def means(names: Names, file: File, node: Node, target: Ref) -> bool:
    role = scopes.role(node)
    if role == "imported":
        entry = import_at(node)
        return bool(entry and entry.spec.name and target in names.imported(file, entry.spec))
    return role != "keyword" and target in names.of(file, node)


def _unresolved(names: Names, site: Site, target: Ref) -> Doubt | None:
    """A name that nothing binds, or that comes from a module of the target's name which could not be found."""
    file, node = site
    if text(node) != target.name or scopes.role(node) in ("keyword", "parameter"):
        return None
    entry = import_at(node)
    refs = names.imported(file, entry.spec) if entry else names.of(file, node)
    if not refs and scopes.role(node) == "use" and text(node) not in dir(builtins):
        return Doubt(site, f"Nothing that could be read binds this {target.name}.", Rank.POSSIBLE)
    for parts in (ref.module[1:].split(".") for ref in refs if ref.is_foreign):
        if parts[-2:] == [posixpath.basename(target.module), target.name] and parts[0] not in sys.stdlib_module_names:
            return Doubt(site, f"Its import could not be followed, and may lead to {target.module}.", Rank.POSSIBLE)
    return None


def _on_variables(names: Names, others: list[Site], proven: list[Site]) -> list[Doubt]:
    """`x.name`, where `x` is a variable. It can hold a module that has the name only if that is used as a value."""
    dotted = ((file, node) for file, node in others if scopes.role(node) == "attribute")
    attributes = [(file, node) for file, node in dotted if _may_be_module(names, file, children(node.parent)[0])]
    homes = {key_of(file.path) for file, node in proven if next(scopes.scopes(node)) == file.root}
    if not attributes or not any(is_handled_as_value(names, key) for key in sorted(homes)):
        return []
    return [Doubt(site, "Its object is of unknown type, and may be the module.", Rank.POSSIBLE) for site in attributes]


def is_handled_as_value(names: Names, key: str) -> bool:
    """Whether a module is passed around, or named in a string by which it may be imported."""
    word, dotted = posixpath.basename(key), names.modules.name(key)
    for file in names.draft.holders(word, PYTHON_CODE):
        if any(f"{quote}{each}{quote}".encode() in file.data for quote in "'\"" for each in (dotted, word, f".{word}")):
            return True
        entries = filter(None, map(import_at, scopes.identifiers(file, word)))
        for name in {word, *(entry.spec.alias for entry in entries if entry.spec.alias)}:
            for node in (each for each in scopes.identifiers(file, name) if scopes.role(each) in ("use", "attribute")):
                if not is_field(expression(node), "attribute", "object") and Ref(key) in names.of(file, node):
                    return True
    return False


def _may_be_module(names: Names, file: File, owner: Node) -> bool:
    """Whether an object may be a module. What is known to be a module or a library's is settled already."""
    refs = names.of(file, owner)
    return text(owner) not in ("self", "cls") and (not refs or any(ref.name for ref in refs))


def constructions(names: Names, file: File, owner: Node) -> Uses:
    """The places that reach a class's `__init__`: calls of it and of its heirs, and calls from within them."""
    tree, uses = Classes(names), Uses()
    mine = tree.ref(file, owner)

    def reaches(line: list[Ref]) -> bool:
        return next((ref for ref in line if tree.defines(ref, "__init__")), None) == mine

    for heir in filter(lambda heir: reaches(tree.line(heir)), tree.heirs(mine)):
        found = uses_of(names, heir, aliases=True)
        uses.proven += [site for site in found.proven if arguments_of(site[1])]
        reason = "The class is used here as a value, and whatever calls it still passes the old arguments."
        uses.doubts += [Doubt(site, reason, Rank.POSSIBLE) for site in found.proven if _is_passed(site[1])]
        uses.doubts += found.doubts
    for word in ("__init__", "cls", "__class__", "type"):
        for heir in tree.heirs(mine):
            holder, body = tree.site(heir) or (file, owner)
            for name in scopes.identifiers(holder, word):
                node = name.parent if name.parent and text(name.parent) == "type(self)" else name
                if enclosing(node, "class_definition") == body and arguments_of(node) and text(node) != "type":
                    explicit = tree.receiver(holder, node) if word == "__init__" else heir
                    is_super = text(node.parent or node).startswith("super(")
                    if explicit and reaches(tree.line(explicit)[is_super:]):
                        uses.proven.append((holder, node))
    reason = "__new__ is given the same arguments as __init__, and is unchanged."
    uses.doubts += [Doubt(site, reason, Rank.LIKELY) for site in tree.found(mine, "__new__")]
    return uses


def _is_passed(node: Node) -> bool:
    """Whether a class is used as a value that something may call later."""
    parent = expression(node).parent
    if not parent or not parent.parent:
        return False
    if parent.type == "tuple":
        return parent.parent.type not in ("argument_list", "except_clause", "as_pattern")
    if parent.type == "argument_list":
        only_asks = text(parent.parent).startswith(("isinstance", "issubclass", "super"))
        return parent.parent.type == "call" and not only_asks
    is_stored = parent.type in ("assignment", "default_parameter", "pair", "list")
    return is_stored or parent.type in ("keyword_argument", "return_statement", "raise_statement", "decorator")
