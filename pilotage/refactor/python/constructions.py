"""The places that reach a class's `__init__`: calls of it and of its heirs, and calls from within them."""

from tree_sitter import Node

from pilotage.refactor.files import File
from pilotage.refactor.findings import Doubt, Rank, Uses
from pilotage.refactor.layout import ancestors
from pilotage.refactor.python import scopes
from pilotage.refactor.python.calls import arguments_of, expression
from pilotage.refactor.python.classes import Classes
from pilotage.refactor.python.names import Names, Ref
from pilotage.refactor.python.uses import uses_of
from pilotage.tools.symbols.syntax import text


def find(names: Names, file: File, owner: Node) -> Uses:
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
                around = next((each for each in ancestors(node) if each.type == "class_definition"), None)
                if around == body and arguments_of(node) and text(node) != "type":
                    explicit = tree.receiver(holder, node) if word == "__init__" else heir
                    is_super = text(node.parent or node).startswith("super(")
                    if explicit and reaches(tree.line(explicit)[is_super:]):
                        uses.proven.append((holder, node))
    for site in tree.found(mine, "__new__"):
        uses.doubts.append(
            Doubt(site, "__new__ is given the same arguments as __init__, and is unchanged.", Rank.LIKELY)
        )
    return uses


def _is_passed(node: Node) -> bool:
    """Whether a class is used as a value that something may call later."""
    parent = expression(node).parent
    if not parent or not parent.parent:
        return False
    if parent.type == "tuple":
        return parent.parent.type not in ("argument_list", "except_clause", "as_pattern")
    if parent.type == "argument_list":
        return parent.parent.type == "call" and not text(parent.parent).startswith(
            ("isinstance", "issubclass", "super")
        )
    return parent.type in (
        "assignment",
        "keyword_argument",
        "pair",
        "list",
        "return_statement",
        "default_parameter",
        "raise_statement",
        "decorator",
    )
