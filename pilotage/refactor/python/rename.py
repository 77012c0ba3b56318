"""Renaming in Python."""

from itertools import product

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor import mentions
from pilotage.refactor.draft import Draft, Edit, File
from pilotage.refactor.layout import ancestors, inserted, is_field, renamed
from pilotage.refactor.python import dispatch, flows, libraries, scopes, texts
from pilotage.refactor.python.imports import import_at
from pilotage.refactor.python.lookups import WRAPPER_SUFFIX
from pilotage.refactor.python.member_uses import Uses, uses_of_member
from pilotage.refactor.python.members import Member
from pilotage.refactor.python.modules import key_of
from pilotage.refactor.python.names import Names, Ref, Refs
from pilotage.refactor.python.uses import uses_of
from pilotage.refactor.targets import Target
from pilotage.tools.servers.pool import Servers
from pilotage.tools.suffixes import PYTHON


def rename(draft: Draft, servers: Servers, target: Target, new: str) -> str:
    """Returns the name of the server that helped, if one did."""
    names, old = Names(draft.original), target.word
    file = names.draft.file(target.path)
    node = file.node_at(target.offset)
    scope = scopes.scope_of(file, node) or file.root
    edits: dict[str, list[Edit]] = {}
    broken = [(key_of(target.path), target.name)]
    if scope.type == "class_definition":
        member = Member(names, servers, file, scope, old)
        uses, refs = _member(member, new)
        _keep_for_lookups(draft, member, new, edits)
        peers = [ref for ref in member.tops() if ref not in member.tree.line(member.owners[0])]
        broken += [(ref.module, f"{ref.name}.{old}") for ref in peers]
    else:
        ref = next(each for each in names.of(file, node) if each.name == target.name)
        uses, refs = uses_of(names, servers, ref), Refs({ref})
    is_kept = bool(edits)
    for each, site in uses.proven + uses.assumed:
        edits.setdefault(each.path, []).append(renamed(site, _spelling(names, each, site, refs, new)))
    for each in names.draft.holders(old, PYTHON):
        variables = [site for holder, site in uses.proven if holder is each and _is_variable(site)]
        if clash := scopes.captures(each, variables, new):
            raise ToolError(f"{new} is taken: see {each.place(clash.start_byte)}. Choose another name.")
        quoted = [offset for offset, _, meant in names.quoted(each, old) if meant & refs]
        edits.setdefault(each.path, []).extend((offset, offset + len(old.encode()), new) for offset in quoted)
    if is_field(node, "class_definition", "name"):
        _rename_visitors(draft, old, new, edits)
        for each, offset in texts.printed(names, (file, node.parent or node), old):
            edits.setdefault(each.path, []).append((offset, offset + len(old.encode()), new))
            draft.note(f"The class prints its own name, so what it prints is rewritten in {each.path}.")
    report_uses(draft, uses)
    for path, each_edits in edits.items():
        draft.edit(path, each_edits)

    def in_text(holder: File, _: int, dotted: str) -> str | None:
        ends = (end for end, meant in names.along(holder, dotted) if meant & refs and dotted[:end].endswith(old))
        return next((dotted[: end - len(old)] + new + dotted[end:] for end in ends), None)

    mentions.rewrite_dotted(draft, old, in_text)
    for key, name in broken:
        if not is_kept and not any(part.startswith("_") for part in name.split(".")):
            draft.broken.append(f"{names.modules.name(key)}.{name}")
    return uses.by


def report_uses(draft: Draft, uses: Uses) -> None:
    """Call it before any edit, while the sites' offsets still hold."""
    for file, node in uses.unproven + uses.disputed:
        draft.mark(file, node.start_byte)
    for sites, what in (
        (uses.unproven, "Left alone, because their types are unknown"),
        (uses.assumed, "Untyped, but changed too, because the evidence points here"),
    ):
        if places := list(dict.fromkeys(file.place(node.start_byte) for file, node in sites)):
            draft.note(f"{what}: {', '.join(places[:3])}" + (f" and {len(places) - 3} more." if places[3:] else "."))


def _member(member: Member, new: str) -> tuple[Uses, Refs]:
    if member.name.startswith("__") and member.name.endswith("__"):
        raise ToolError(f"Python itself calls {member.name} by that name, so it cannot be renamed.")
    libraries.check(member.names.draft, member, keeps_alias=member.is_method())
    for ref in sorted(member.classes):
        if member.tree.defines(ref, new):
            raise ToolError(f"{new} is taken: the class {ref.name} has one. Choose another name.")
    uses = uses_of_member(member)
    if member.is_of_stand_in():
        uses.unproven, uses.assumed = uses.unproven + uses.assumed, []
    return uses, Refs(Ref(ref.module, f"{ref.name}.{member.name}") for ref in member.classes)


def _keep_for_lookups(draft: Draft, member: Member, new: str, edits: dict[str, list[Edit]]) -> None:
    """The strings behind a computed lookup are data, and cannot be followed, so the old name stays as an alias."""
    finders = dispatch.finders(draft.original, member)
    if member.is_of_stand_in():
        draft.note(f"Its class stands in for objects that have a {member.name} too, so that name stays as an alias.")
    elif finders and not dispatch.is_redirected(draft.original, member.name, new):
        place = finders[0][0].place(finders[0][1].start_byte)
        if not any(member.definitions()):
            raise ToolError(f"{place} finds {member.name} by the name of a class, and would break. Rename that class.")
        draft.note(f"{place} may find {member.name} by a computed name, so that name stays as an alias.")
    elif places := texts.callers(member):
        place = places[0][0].place(places[0][1])
        draft.note(
            f"A template or generated code may use {member.name}, as at {place}, so that name stays as an alias."
        )
    else:
        return
    for file, node in {next(scopes.scopes(node)): (file, node) for file, node in member.definitions()}.values():
        statement = next(each for each in ancestors(node) if each.parent and each.parent.type == "block")
        # A cached property refuses to have two names.
        is_cached = "cached_property" in flows.decorators(node.parent or node)
        value = f"property(lambda self: self.{new})" if is_cached else new
        line = f"{file.indent(statement.start_byte)}{member.name} = {value}  # looked up by this name\n"
        edits.setdefault(file.path, []).append(inserted(file, file.line_end(statement.end_byte - 1), line, 1))
        draft.mark(file, node.start_byte)


def _rename_visitors(draft: Draft, old: str, new: str, edits: dict[str, list[Edit]]) -> None:
    """Methods that are looked up by a class's name follow it, unless another class has that name too."""
    before = draft.original
    for each, suffix in product(dispatch.dispatchers(before), ("", WRAPPER_SUFFIX)):
        was, now = each.method(old) + suffix, each.method(new) + suffix
        sites = [(file, node) for file in before.holders(was, PYTHON) for node in scopes.identifiers(file, was)]
        if not sites or was == now:
            continue
        is_clear = dispatch.classes_named(before, old, each.lowers) == 1 and not any(
            file.offsets(now) for file in before.holders(now, PYTHON)
        )
        outcome = f"so it is now {now}" if is_clear else "so it may need the new name too"
        draft.note(f"{each.file.place(each.offset)} finds {was} by the class's name, {outcome}.")
        for file, node in sites:
            if is_clear:
                edits.setdefault(file.path, []).append(renamed(node, now))
            else:
                draft.mark(file, node.start_byte)


def _spelling(names: Names, file: File, node: Node, refs: Refs, new: str) -> str:
    """An import of something else that shares its variable with the target keeps its source, under the new name."""
    entry = import_at(node)
    if entry and not entry.spec.alias and not names.imported(file, entry.spec) & refs:
        return f"{entry.spec.item} as {new}"
    return new


def _is_variable(node: Node) -> bool:
    return node.type == "identifier" and scopes.role(node) in ("use", "binding", "declared")
