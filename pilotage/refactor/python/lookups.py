"""Code that reaches a Python name with no import or type: by a computed string, or by a class's own name."""

import re

from tree_sitter import Node

from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Site
from pilotage.refactor.findings import Rank
from pilotage.refactor.layout import ancestors, children, is_field
from pilotage.refactor.python import calls, decorators, scopes
from pilotage.refactor.python.classes import Classes
from pilotage.refactor.python.members import Member
from pilotage.refactor.python.names import Names
from pilotage.tools.symbols.suffixes import PYTHON_CODE
from pilotage.tools.symbols.syntax import text

_PREFIX = re.compile(rb"""["'](\w+_)(?:["']\s*\+|%s["']|\{[^}\n]*\}["'])""")
_OWN_NAME = re.compile(rb"(?:type\(self\)|self\.__class__|\bcls)\.__(?:qual)?name__")


def leave_computed(draft: Draft, member: Member) -> None:
    """Each `getattr(self, key)` in the member's classes, if the key is neither written out nor built from a prefix."""
    lines = {base for owner in member.owners for base in member.tree.line(owner)}
    is_method = member.is_method() and not any(decorators.of(node.parent or node) for _, node in member.definitions())
    for file in dict.fromkeys(site[0] for site in map(member.tree.site, sorted(lines)) if site):
        for node in scopes.identifiers(file, "getattr") + scopes.identifiers(file, "__getattribute__"):
            given = children(calls.arguments_of(node))
            given = [children(node.parent)[0], *given] if scopes.role(node) == "attribute" and not given[1:] else given
            is_own = given[1:] and member.tree.own_class(file, given[0]) in lines
            if is_own and not re.match(r"""\w?["']""", text(given[1])) and (not is_method or _may_be_called(node)):
                reason = f"This looks a member up by a computed name, which may be {member.name}."
                draft.leave(file, node.start_byte, reason, Rank.UNLIKELY)


def _may_be_called(lookup: Node) -> bool:
    """Whether what a lookup finds is called, at once or through a variable, or is handed out."""
    call = next(each for each in ancestors(lookup) if each.type == "call")
    holder = call.parent or call
    if is_field(call, "assignment", "right"):
        return f"{text(holder.children[0])}(" in text(next(scopes.scopes(call)))
    return is_field(call, "call", "function") or holder.type in ("return_statement", "pair")


def leave_class_name(draft: Draft, names: Names, site: Site, new: str) -> None:
    """For a renamed class: where it reads its own name, and methods such as `visit_Name` that are found by it."""
    tree, old = Classes(names), text(site[1].child_by_field_name("name") or site[1])
    for file, node in filter(None, map(tree.site, tree.line(tree.ref(*site)))):
        for match in _OWN_NAME.finditer(file.data, *node.byte_range):
            function = next(scopes.scopes(file.node_at(match.start())))
            is_told = text(function).startswith("def __repr__") or b"raise " in file.line_before(match.start())
            reason = f"This reads the class's name, and now gives {new} in place of {old}."
            draft.leave(file, match.start(), reason, Rank.TEXT if is_told else Rank.POSSIBLE)
    builders = (file for file in names.draft.holders(".__name__", PYTHON_CODE) if b"getattr" in file.data)
    for prefix in sorted({each.decode() for file in builders for each in _PREFIX.findall(file.data)}):
        for was, now in {prefix + old: prefix + new, prefix + old.lower(): prefix + new.lower()}.items():
            for file in names.draft.holders(was, PYTHON_CODE):
                for node in scopes.identifiers(file, was):
                    reason = f"{was} may be found by the name of the class, which is now {new}."
                    draft.leave(file, node.start_byte, reason, Rank.LIKELY, was, now)
