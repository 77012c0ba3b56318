"""Renaming in TypeScript and JavaScript."""

import re

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor import lsp
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.layout import enclosing, renamed
from pilotage.refactor.targets import Target
from pilotage.refactor.typescript import scopes, uses
from pilotage.refactor.typescript.links import links
from pilotage.refactor.typescript.names import Names, Ref, is_common_export
from pilotage.refactor.typescript.tied_members import TiedMembers
from pilotage.tools.symbols.suffixes import SCRIPT_CODE
from pilotage.tools.symbols.syntax import text

_CALLED_BY_NAME = ("toJSON", "toString", "toLocaleString", "valueOf", "then", "next", "handleEvent")


def rename(draft: Draft, target: Target, new: str) -> None:
    names, old = Names(draft.original), target.word
    home = names.draft.file(target.path)
    node = home.node_at(target.offset)
    if not scopes.is_variable(node):
        _rename_member(draft, target, new)
        return
    ref, found = names.of(home, node) or Ref(target.path, old), uses.of_variable(names, home, node)
    draft.leave_doubts(found.doubts, new)
    for file in names.draft.holders(old, SCRIPT_CODE):
        if mine := [each for holder, each in found.proven if holder is file]:
            _refuse_collision(file, mine, old, new)
            mine += [each for each in file.named(old) if scopes.is_member(each) and is_common_export(each)]
            edits = [respelt(each, new, _keeps_key(names, file, each, ref)) for each in mine]
            if file.path.endswith(".svelte") and names.top(file, old) == ref:  # a store's value
                edits += [renamed(each, f"${new}") for each in file.named(f"${old}")]
            draft.edit(file.path, edits + _in_texts(names, file, ref, new))
        elif b"spyOn" in file.data:
            draft.edit(file.path, _in_texts(names, file, ref, new))
    if enclosing(node, "export_statement") or any(link.exports and link.name == old for link in links(home)):
        draft.findings.broken.append(str(target))


def _rename_member(draft: Draft, target: Target, new: str) -> None:
    lsp.refuse_collision(draft, target, new, SCRIPT_CODE)
    if special := next((name for name in (target.word, new) if name in _CALLED_BY_NAME), None):
        reason = f"JavaScript itself calls a {special} by its name."
        draft.leave(draft.original.file(target.path), target.offset, reason)
    holders = draft.original.holders(target.word, SCRIPT_CODE)
    with draft.session(target.path, holders) as server:
        if not server:
            lsp.rename_uses(draft, uses.of_member_without_server(draft, target, holders), new)
            return
        tied = TiedMembers(draft.original, server, target, new)
        tied.leave_errors()
        lsp.apply_rename(draft, server, target, new, holders, tied.texts())


def _refuse_collision(file: File, nodes: list[Node], old: str, new: str) -> None:
    tags = (node for node in nodes if re.fullmatch(r"jsx_\w+_element", (node.parent or node).type))
    if new[0].islower() and (tag := next(tags, None)):
        raise ToolError(f"At {file.place(tag.start_byte)}, JSX would take <{new}> for HTML. Begin it with a capital.")
    exports = {link.local: link.node for link in links(file) if link.exports}
    clash = scopes.captures(file, list(filter(scopes.is_variable, nodes)), new)
    if clash := clash or (exports.get(new) if old in exports else None):
        raise ToolError(f"{new} is taken: see {file.place(clash.start_byte)}. Choose another name.")


def respelt(node: Node, new: str, keeps_key: bool = True) -> Edit:
    """The edit that renames a variable. In `{ name }` the name is a key as well as a variable."""
    return renamed(node, f"{text(node)}: {new}" if keeps_key and node.type.startswith("shorthand") else new)


def _keeps_key(names: Names, file: File, node: Node, ref: Ref) -> bool:
    """Whether `{ name }` keeps its key. Not in a module, whose keys are the names that it exports."""
    is_pattern = node.type == "shorthand_property_identifier_pattern"
    return not is_common_export(node) and not (is_pattern and file.path != ref.path and names.of(file, node) == ref)


def _in_texts(names: Names, file: File, ref: Ref, new: str) -> list[Edit]:
    """Doc links such as `{@link name}` in a file that knows the name, and `spyOn(module, "name")`."""
    old = re.escape(ref.name.encode())
    linked = re.finditer(rb"\{@link(?:code)? (%s)\b" % old, file.data) if names.top(file, ref.name) == ref else ()
    spies = re.finditer(rb"""spyOn\(\s*(\w+),\s*["'](%s)["']""" % old, file.data)
    meant = (each for each in spies if names.member(names.of(file, file.node_at(each.start(1))), ref.name) == ref)
    return [(*match.span(1), new) for match in linked] + [(*match.span(2), new) for match in meant]
