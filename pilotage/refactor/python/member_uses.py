"""The places that use a member: those that types prove, those that evidence points to, and those left open."""

from dataclasses import dataclass, field
from typing import Literal

from tree_sitter import Node

from pilotage.refactor.draft import File
from pilotage.refactor.layout import is_field
from pilotage.refactor.python import flows, guesses, scopes
from pilotage.refactor.python.classes import Site, in_class_body, is_assigned
from pilotage.refactor.python.members import Member, Place, taken_from
from pilotage.refactor.python.things import FOREIGN
from pilotage.tools.suffixes import PYTHON

Verdict = Literal["assumed", "disputed", "open"]
# A plain word is telling once this many uses are traced to the member, or this many classes define it.
_ATTESTED = 3
# Rivals hardly count once this many uses were traced to the member for each one that was traced to them.
_PREVAILING = 9


@dataclass
class Uses:
    """`assumed` are untyped uses that can hardly mean anything else. `unproven` ones can.

    `disputed` are those among the assumed that another class would accept too.
    """

    proven: list[Site] = field(default_factory=list)
    assumed: list[Site] = field(default_factory=list)
    unproven: list[Site] = field(default_factory=list)
    disputed: list[Site] = field(default_factory=list)
    by: str = ""


def uses_of_member(member: Member) -> Uses:
    uses, name, draft = Uses(by=member.by), member.name, member.names.draft
    open_sites, strings, rivals = list[Site](), list[Site](), list[Site]()
    for file, node in ((each, token) for each in draft.holders(name, PYTHON) for token in each.named(name)):
        match member.is_mine(file, node):
            case True:
                uses.proven.append((file, node))
            case None:
                (open_sites if node.type == "identifier" else strings).append((file, node))
            case _ if node.type == "identifier" and (is_assigned(node) or in_class_body(node)):
                rivals.append((file, node))
    if rivals:
        places = ", ".join(file.place(node.start_byte) for file, node in rivals[:3])
        draft.note(f"Unrelated classes also have a {name}, and keep it: {places}.")
    mine, held = _places(uses.proven), _held(member)
    traced = {site: found - held if found & mine else found for site, found in member.traced.items()}
    definitions = [node for _, node in member.definitions()]
    # A server goes by declared types. A call that the method would reject shows them to be wrong.
    ours = [site for site in open_sites if set() < traced[site] <= mine and guesses.fits(site[1], definitions)]
    theirs = [site for site in open_sites if traced[site] and not traced[site] & mine]
    uses.proven += ours
    uses.unproven += [site for site in theirs if member.has_it(member.given.get(site, set()))]
    seen = {*ours, *(site for site, given in member.given.items() if member.has_it(given) and not rivals)}
    is_telling = guesses.is_compound(name) or max(len(seen), len(member.owners)) >= _ATTESTED
    is_telling = is_telling and not guesses.is_everyday(name)
    is_telling = is_telling and all(found <= mine or found - mine <= _places(rivals) for found in traced.values())
    prevails = is_telling and len(ours) >= _PREVAILING * (len(theirs) + 1)
    settled, spellings = {*ours, *theirs}, _spellings(member, ours, theirs)
    for file, node in (site for site in open_sites if site not in settled):
        possible = [rival for rival in rivals if guesses.may_call(node, rival[1])]
        if not guesses.fits(node, definitions):
            verdict: Verdict = "open"
        elif member.given.get((file, node)):
            verdict = _by_value(member, file, node)
        elif (is_telling and not possible) or _is_pointed_at(member, file, node, possible, False):
            verdict = "assumed"
        else:
            is_usual = guesses.object_name(node) in spellings and (
                not guesses.is_everyday(name) or any(guesses.is_named_after(node, ref.name) for ref in member.owners)
            )
            is_likely = is_usual or (prevails and _is_pointed_at(member, file, node, possible, True))
            verdict = "disputed" if is_likely else "open"
        (uses.unproven if verdict == "open" else uses.assumed).append((file, node))
        uses.disputed += [(file, node)] * (verdict == "disputed")
    taken = {taken_from(node) for _, node in uses.proven + uses.assumed} - {None}
    for file, node in strings:
        is_likely = taken_from(node) in taken or (is_telling and not rivals)
        (uses.assumed if is_likely else uses.unproven).append((file, node))
    return uses


def _by_value(member: Member, file: File, node: Node) -> Verdict:
    """With a standard name, a parameter or a container may also hold a list or a file that we did not see."""
    given = member.given[file, node]
    if not member.has_it(given):
        return "open"
    if not guesses.is_everyday(member.name):
        return "assumed"
    if FOREIGN.ref in given or flows.is_tested(node):
        return "open"
    return (
        "assumed"
        if flows.is_computed(file, node) or flows.is_called_by_pytest(next(scopes.scopes(node)))
        else "disputed"
    )


def _places(sites: list[Site]) -> set[Place]:
    return {(file.path, node.start_byte) for file, node in sites}


def _spellings(member: Member, ours: list[Site], theirs: list[Site]) -> set[str]:
    """The names that objects have where this member is known to be meant, and nowhere where another is."""
    ours = ours + [site for site, given in member.given.items() if member.has_it(given) and site not in theirs]
    theirs = theirs + [site for site, given in member.given.items() if given - member.classes]
    found = {guesses.object_name(node) for _, node in ours} - {guesses.object_name(node) for _, node in theirs}
    return {each for each in found if len(each) > 2}


def _held(member: Member) -> set[Place]:
    """For `name = Class`, the constructors, which a server gives as further definitions where it is called."""
    assigned = ((file, node.parent) for file, node in member.definitions() if is_field(node, "assignment", "left"))
    refs = (ref for file, each in assigned if each for ref in member.names.of(file, each.children[-1]))
    sites = filter(None, (member.tree.site(each) for ref in refs for each in member.tree.line(ref)))
    return {
        (file.path, node.start_byte)
        for file, owner in sites
        for name in ("__init__", "__new__")
        for node in scopes.bindings(file, name).get(owner, ())
    }


def _is_pointed_at(member: Member, file: File, node: Node, rivals: list[Site], prevails: bool) -> bool:
    """Whether the object is named after our classes alone, or is also asked for a member that only they have.

    Where the member `prevails`, it is enough that the object is not named after a rival.
    """
    owners = [member.tree.definer(*each) for each in rivals]
    if None in owners:
        return False
    theirs = {ref for owner in owners if owner for ref in member.tree.line(owner)}
    named = {ref for ref in (*member.owners, *theirs) if guesses.is_named_after(node, ref.name)}
    named = {ref for ref in named if guesses.is_named_after(node, ref.name, wholly=True)} or named
    is_open = not guesses.is_everyday(member.name) or (named and not guesses.may_be_standard(node))
    if (named or prevails) and not named & theirs and is_open:
        return True
    return any(
        any(member.tree.defines(ref, name) for ref in member.classes)
        and not any(member.tree.defines(ref, name) for ref in theirs)
        for name in guesses.companions(file, node)
        if guesses.is_compound(name) and not name.endswith("__") and not guesses.is_everyday(name)
    )
