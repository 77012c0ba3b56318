"""Renaming in Python."""

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor import paths
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.findings import Rank, Uses
from pilotage.refactor.layout import ancestors, enclosing, is_field, renamed
from pilotage.refactor.python import decorators, fields, fixtures, libraries, lookups, scopes
from pilotage.refactor.python.imports import import_at
from pilotage.refactor.python.member_uses import uses_of_member
from pilotage.refactor.python.members import Member
from pilotage.refactor.python.modules import key_of
from pilotage.refactor.python.names import Names, Ref, Refs
from pilotage.refactor.python.uses import uses_of
from pilotage.refactor.targets import Target
from pilotage.tools.symbols.suffixes import PYTHON_CODE
from pilotage.tools.symbols.syntax import text


def rename(draft: Draft, target: Target, new: str) -> None:
    names, old = Names(draft.original), target.word
    file = names.draft.file(target.path)
    node = file.node_at(target.offset)
    if scopes.role(node) == "attribute":
        scope = next(each for each in ancestors(node) if each.type == "class_definition")
    else:
        scope = scopes.scope_of(file, node) or file.root
    if scopes.is_special(new):
        raise ToolError(f"Python itself gives a meaning to names such as {new}. Choose another name.")
    lost = [Ref(key_of(target.path), target.name)]
    if scope.type == "class_definition":
        member = Member(names, file, scope, old)
        uses = _of_member(draft, member, new)
        refs = Refs(Ref(each.module, f"{each.name}.{old}") for each in member.classes)
        peers = [ref for ref in member.tops() if ref not in member.tree.line(member.owners[0])]
        lost += [Ref(ref.module, f"{ref.name}.{old}") for ref in peers]
    else:
        ref = next(each for each in names.of(file, node) if each.name == target.name)
        uses, refs = uses_of(names, ref), Refs({ref})
    if fixtures.is_fixture(node):
        fixtures.add_requests(names, old, uses)
    if is_field(node, "class_definition", "name"):
        lookups.leave_class_name(draft, names, (file, node.parent or node), new)
    _leave_decorators(draft, names, uses, new)
    draft.leave_doubts(uses.doubts, new)
    for holder in names.draft.holders(old, PYTHON_CODE):
        sites = [site for each, site in uses.proven if each is holder]
        draft.edit(holder.path, _edits(names, holder, sites, refs, old, new))
    respell_paths(draft, names, old, refs, new)
    public = (ref for ref in lost if not any(part.startswith("_") for part in ref.name.split(".")))
    draft.findings.broken += [f"{names.modules.name(ref.module)}.{ref.name}" for ref in public]


def respell_paths(draft: Draft, names: Names, old: str, refs: Refs, new: str) -> None:
    """Replace a name in the dotted paths of strings, docs and settings, where it means one of `refs`."""

    def in_text(holder: File, _: int, dotted: str) -> str | None:
        ends = (end for end, meant in names.along(holder, dotted) if meant & refs and dotted[:end].endswith(old))
        return next((dotted[: end - len(old)] + new + dotted[end:] for end in ends), None)

    paths.rewrite_dotted(draft, old, in_text)


def _of_member(draft: Draft, member: Member, new: str) -> Uses:
    old = member.name
    if scopes.is_special(old):
        raise ToolError(f"Python itself calls {old} by that name, so it cannot be renamed.")
    libraries.check(draft, member, new)
    if taken := next((ref for ref in sorted(member.classes) if member.tree.defines(ref, new)), None):
        raise ToolError(f"{new} is taken: the class {taken.name} has one. Choose another name.")
    uses = uses_of_member(member)
    fields.add_keywords(member, uses)
    for file, node in uses.proven if new.startswith("__") else ():
        around = enclosing(node, "class_definition")
        if not around or member.tree.ref(file, around) != member.owners[0]:
            raise ToolError(f"Python hides {new} from {file.place(node.start_byte)}, outside its class. Use one _.")
    for file in member.names.draft.holders(old, PYTHON_CODE):
        strings = (node for node in file.named(old) if node.type == "string_content")
        uses.proven += [(file, node) for node in strings if member.is_in_string(file, node)]
    lookups.leave_computed(draft, member)
    if not member.is_method() or old.startswith("__"):
        fields.leave_derived_names(draft, member, new)
        fields.leave_dumps(draft, member, new)
    return uses


def _leave_decorators(draft: Draft, names: Names, uses: Uses, new: str) -> None:
    for file, node in uses.proven:
        is_defined = is_field(node, ("function_definition", "class_definition"), "name")
        for each in decorators.opaque(node.parent) if is_defined and node.parent else ():
            if decorators.may_read_name(names, file, each):
                reason = f"This decorator may register {text(node)} under its name, which is now {new}."
                draft.leave(file, each.start_byte, reason, Rank.POSSIBLE)


def _edits(names: Names, file: File, sites: list[Node], refs: Refs, old: str, new: str) -> list[Edit]:
    variables = [each for each in sites if each.type == "identifier" and scopes.is_variable(each)]
    if clash := scopes.captures(file, variables, new):
        raise ToolError(f"{new} is taken: see {file.place(clash.start_byte)}. Choose another name.")
    for node in variables if new.startswith("_") else ():
        if not scopes.scope_of(file, node):
            raise ToolError(f"{file.place(node.start_byte)} gets {old} by `import *`, which would pass over {new}.")
    quoted = [offset for offset, _, meant in names.quoted(file, old) if meant & refs]
    edits = [(offset, offset + len(old.encode()), new) for offset in quoted]
    return edits + [renamed(node, _spelling(names, file, node, refs, new)) for node in sites]


def _spelling(names: Names, file: File, node: Node, refs: Refs, new: str) -> str:
    """The new text for a use. An import of something else into the same variable keeps its source, with an alias."""
    entry = import_at(node)
    if entry and not entry.spec.alias and not names.imported(file, entry.spec) & refs:
        return f"{entry.spec.item} as {new}"
    return new
