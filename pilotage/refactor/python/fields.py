"""Where a field's name is used besides after a dot: as a keyword, as a key, and as a part of other names."""

import re

from tree_sitter import Node

from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.findings import Doubt, Rank, Uses
from pilotage.refactor.layout import ancestors, children
from pilotage.refactor.python import calls, parameters, scopes
from pilotage.refactor.python.members import Member
from pilotage.tools.symbols.suffixes import PYTHON_CODE
from pilotage.tools.symbols.syntax import text

_COPIERS = ("?dataclasses.replace", "?copy.replace", "?attr.evolve", "?attrs.evolve", "?attr.assoc")
_MAY_PASS_ON = re.compile(r"\b(_?replace|evolve|partial|dict|(model_)?(copy|construct)|create|update)$")
_DUMPS = ("asdict", "_asdict", "model_dump", "model_dump_json", "vars", "__dict__")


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
    """Whether a call's keyword sets the field. None if it may be passed on to the class."""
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


def leave_derived_names(draft: Draft, member: Member, new: str) -> None:
    """Leave the names that are derived from a field's, such as `owner__name`, `clean_name` and `_Class__name`."""
    word = re.escape(member.name)
    patterns = [rf"(?<=[^\W_])({word})\b"] if word.startswith("__") else [rf"[^\W_]__({word})\b", rf"\b({word})__\w"]
    if not all(member.tree.site(base) for owner in member.owners for base in member.tree.line(owner)):
        patterns += [rf"\b(?:clean|validate)_({word})\b", rf"\bget_({word})_display\b", rf"\b({word})_id\b"]
    for file in member.names.draft.holders(member.name, (*PYTHON_CODE, ".html")):
        for match in (each for pattern in patterns for each in re.finditer(pattern.encode(), file.data)):
            reason = f"This name may be put together from {member.name}."
            draft.leave(file, match.start(1), reason, Rank.UNLIKELY, member.name, new)


def leave_dumps(draft: Draft, member: Member, new: str) -> None:
    """Where an object of the class becomes a dictionary, whose key changes with the field."""
    owner = member.owners[0].name.rpartition(".")[2]
    for file in member.names.draft.holders(owner, PYTHON_CODE):
        for node in (each for word in _DUMPS for each in scopes.identifiers(file, word)):
            given = children(calls.arguments_of(node)) if text(node) in ("asdict", "vars") else children(node.parent)
            if not given or scopes.role(node) not in ("use", "attribute"):
                continue
            ref = member.tree.instance_class(file, given[0])
            if ref in member.classes or (not ref and text(node) not in ("vars", "__dict__")):
                reason = f"If this is a {owner}, it now gives the key {new} in place of {member.name}."
                draft.leave(file, node.start_byte, reason, Rank.POSSIBLE if ref else Rank.UNLIKELY)
