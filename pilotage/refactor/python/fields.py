"""A field of a dataclass or its kin, where calls name it by a keyword."""

import re

from tree_sitter import Node

from pilotage.refactor.files import File
from pilotage.refactor.findings import Doubt, Rank, Uses
from pilotage.refactor.layout import ancestors, children
from pilotage.refactor.python import parameters, scopes
from pilotage.refactor.python.members import Member
from pilotage.tools.syntax import text

_COPIERS = ("?dataclasses.replace", "?copy.replace", "?attr.evolve", "?attrs.evolve", "?attr.assoc")
_MAY_PASS_ON = re.compile(r"\b(_?replace|evolve|partial|dict|(model_)?(copy|construct)|create|update)$")


def add_keywords(member: Member, uses: Uses) -> None:
    if member.is_method() or not member.definitions():
        return
    for file, node in (site for site in member.sites if scopes.role(site[1]) == "keyword"):
        call = next(each for each in ancestors(node) if each.type in ("call", "class_definition", "class_pattern"))
        is_mine = _sets_field(member, file, call) if call.type != "class_definition" else None
        if is_mine:
            uses.proven.append((file, node))
        elif is_mine is None:
            rank = Rank.LIKELY if _MAY_PASS_ON.search(text(call.children[0])) else Rank.UNLIKELY
            uses.doubts.append(Doubt((file, node), f"This may set the field of a {member.owners[0].name}.", rank))


def _sets_field(member: Member, file: File, call: Node) -> bool | None:
    """None if the keyword may be passed on to the class."""
    tree, callee = member.tree, call.children[0]
    refs = member.names.of(file, callee)
    if any(ref.module in _COPIERS for ref in refs) or text(callee).endswith("._replace"):
        copied = children(call.children[1])[0] if refs and min(refs).is_foreign else callee.children[0]
        return member.belongs_to(tree.instance_class(file, copied))
    if built := tree.own_class(file, callee) or next(filter(tree.site, sorted(refs)), None):
        functions = [node.parent for _, node in tree.found(built, "__init__")]
        if not functions or call.type == "class_pattern":
            return built in member.classes
    else:
        functions = [node.parent for _, node in member.names.bound(refs)]
    if refs and all(ref.is_foreign for ref in refs):
        return None if _MAY_PASS_ON.search(text(callee)) else False
    taken = [each.name for node in functions if node for each in parameters.read(node)]
    return False if member.name in taken else None
