"""The places that use a member: those that scopes or types prove, and those in doubt."""

import datetime
import io
import logging
import pathlib
import re
import socket
import sys
import threading
from collections.abc import Iterator

from tree_sitter import Node

from pilotage.refactor.files import File, Site
from pilotage.refactor.findings import Doubt, Rank, Uses
from pilotage.refactor.layout import children, is_field
from pilotage.refactor.lsp import place_of
from pilotage.refactor.python import calls, decorators, fixtures, parameters, scopes
from pilotage.refactor.python.members import Member
from pilotage.refactor.python.names import Names, Ref
from pilotage.tools.symbols.by_name import is_test
from pilotage.tools.symbols.syntax import text

_EVERYDAY_TYPES = (
    *(str, bytes, int, list, dict, set, io.StringIO, io.BufferedReader, pathlib.Path, re.Match, re.Pattern),
    *(datetime.datetime, logging.Logger, socket.socket, threading.Thread, threading.Condition),
)


def uses_of_member(member: Member) -> Uses:
    verdicts = {site: member.is_mine(*site) for site in member.sites}
    uses = Uses([site for site, is_mine in verdicts.items() if is_mine])
    mine = set(map(place_of, uses.proven))
    rivals = {site: ref for site, ref in member.definers.items() if ref not in member.classes}
    definitions = [node for (_, node), ref in member.definers.items() if ref in member.classes]
    owner, others = member.owners[0].name, set(rivals.values())
    for site in (site for site, is_mine in verdicts.items() if is_mine is None):
        (file, node), found = site, member.traced[site]
        is_mine = found <= mine if found else _by_variable(member, file, node)
        fits = any(calls.may_call(node, each) for each in definitions)
        if is_mine and fits:
            uses.proven.append(site)
        elif is_mine or found & mine:
            uses.doubts.append(Doubt(site, f"Its object may be a {owner}, or something else.", Rank.POSSIBLE))
        elif is_mine is None and fits and not _is_of_library(member, file, node):
            rank = _likelihood(member.names, file, node, member.owners, others)
            uses.doubts.append(Doubt(site, f"The type of its object is unknown, and may be {owner}.", rank))
    uses.doubts += _rivals_in_doubt(member, rivals, has_untyped_uses=bool(uses.doubts))
    return uses


def _by_variable(member: Member, file: File, node: Node) -> bool | None:
    """Whether a use means the member, going by a variable or a fixture that only ever holds one class."""
    owner = children(node.parent)[0]
    values = fixtures.values(member.names, file, owner) or [(file, owner)]
    refs = {member.tree.instance_class(*each) for each in values}
    ref = refs.pop() if len(refs) == 1 else None
    return member.belongs_to(ref) if ref and member.tree.has(ref, member.name) else None


def _is_of_library(member: Member, file: File, node: Node) -> bool:
    """Whether a name is taken from the standard library, as in `os.path.join`, or straight from an imported package."""
    refs = member.names.of(file, children(node.parent)[0])
    paths = [ref.module[1:].split(".") for ref in refs if ref.is_foreign]
    return 0 < len(paths) == len(refs) and all(not it[1:] or it[0] in sys.stdlib_module_names for it in paths)


def _rivals_in_doubt(member: Member, rivals: dict[Site, Ref], has_untyped_uses: bool) -> Iterator[Doubt]:
    """Doubts on other classes' namesakes. Any class with the same members may stand in for ours in Python."""
    name, owner = member.name, member.owners[0].name
    alike = {site: why for site, ref in rivals.items() if (why := _likeness(member, site, ref))}
    for site, ref in rivals.items():
        if site in alike:
            yield Doubt(site, f"{ref.name} {alike[site]}, so its {name} may have to change too.", Rank.POSSIBLE)
        elif has_untyped_uses:
            reason = f"{ref.name} has a {name} too. It must change if untyped code uses it and {owner} alike."
            yield Doubt(site, reason, Rank.UNLIKELY)
    theirs, places = {rivals[site] for site in alike}, set(map(place_of, alike))
    for site in member.sites if alike else ():
        receiver = member.tree.receiver(*site) if scopes.role(site[1]) == "attribute" else None
        is_on_rival = receiver and theirs.intersection(member.tree.line(receiver))
        if site not in rivals and (is_on_rival or member.traced.get(site, set()) & places):
            yield Doubt(site, f"This uses the {name} of a class that {owner} may stand in for.", Rank.UNLIKELY)


def _likeness(member: Member, site: Site, rival: Ref) -> str:
    """Why a class with a member of the same name may be used in place of ours; empty if nothing suggests that."""
    tree, owners = member.tree, member.owners
    ours = {_shape(node) for _, node in member.definitions()}
    if ours and _shape(site[1]) not in ours:
        return ""
    if any(tree.meets(one, other) for owner in owners for one, other in ((owner, rival), (rival, owner))):
        return f"and {owners[0].name} meet one protocol"
    if tree.has(rival, "__getattr__") or any(tree.has(owner, "__getattr__") for owner in owners):
        return f"may be a proxy for {owners[0].name}, or the other way round"
    if {base for base in tree.line(rival) if tree.site(base)} & {base for each in owners for base in tree.line(each)}:
        return f"has the same base class as {owners[0].name}"
    return f"may be a fake of {owners[0].name}" if is_test(site[0].path) else ""


def _shape(name: Node) -> int | None:
    """How many arguments a method must be given. None for any other member."""
    if not name.parent or not is_field(name, "function_definition", "name") or decorators.has(name.parent, "property"):
        return None
    return sum(each.kind in ("positional", "either") and not each.has_default for each in parameters.read(name.parent))


def _likelihood(names: Names, file: File, use: Node, owners: list[Ref], rivals: set[Ref]) -> Rank:
    """How likely an untyped object's attribute is to mean the member. `rivals` are other classes with such a one."""
    owner = children(use.parent)[0]
    word = _last_word(re.sub(r"s\[[^][:]*\]$|\([^()]*\)$", "", text(owner)))
    is_ours, is_theirs = (word in {_last_word(ref.name) for ref in side} for side in (owners, rivals))
    if word and is_ours != is_theirs:
        return Rank.LIKELY if is_ours else Rank.UNLIKELY
    while owner.type in ("call", "attribute", "subscript"):
        owner = owner.children[0]
    is_everyday = any(hasattr(each, text(use)) for each in _EVERYDAY_TYPES)
    if is_everyday or any(ref.is_foreign for ref in names.of(file, owner)):
        return Rank.UNLIKELY
    return Rank.POSSIBLE if rivals else Rank.LIKELY


def _last_word(name: str) -> str:
    """`renderer` in `md.renderer`, and in `HtmlRenderer`."""
    return "".join(re.findall(r"[A-Z]?[a-z]{2,}(?=_*$)", name[-80:])).lower()
