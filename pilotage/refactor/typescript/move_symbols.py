"""Moving top-level TypeScript and JavaScript declarations to another module."""

import posixpath
from dataclasses import replace

from pilotage.records.errors import ToolError
from pilotage.refactor import layout, placement
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.findings import Rank
from pilotage.refactor.language import SymbolMove
from pilotage.refactor.typescript import cycles, links, move_file, moved_code, scopes, users, uses
from pilotage.refactor.typescript.links import Wish
from pilotage.refactor.typescript.moved_code import MovedCode
from pilotage.refactor.typescript.names import Names, Ref, is_common_export, is_default, link_at
from pilotage.refactor.typescript.users import Move
from pilotage.tools.symbols.suffixes import SCRIPT_CODE
from pilotage.tools.symbols.syntax import text


def move_symbols(draft: Draft, asked: SymbolMove) -> list[str]:
    source, target, reexport = asked.source, asked.target, asked.reexport
    is_new = target not in draft
    if is_new:
        file = draft.file(source)
        newline = b"\r\n" if b"\r\n" in file.data else b"\n"
        directives = b"".join(text(each).encode() + newline for each in moved_code.directives(file))
        draft.replace(target, directives or newline)
    names = Names(draft.frozen())
    old, home = names.draft.file(source), names.draft.file(target)
    code = moved_code.collect(old, asked.names, asked.helpers == "along")
    if any(is_common_export(node) for name in code.names for node in old.named(name)):
        raise ToolError(
            f"{source} is a CommonJS module, and symbols can only be moved between ES modules. Move the file instead."
        )
    for name in code.names + code.needs:
        if names.top(home, name) not in (None, names.top(old, name)):
            place = home.place(scopes.bindings(home, name)[home.root][0].start_byte)
            raise ToolError(
                f"{name} means something else at {place}. Rename one of the two first, or choose another target."
            )
    _leave_surroundings(draft, old, home, code)
    public = {outer: name for name in code.names for outer in moved_code.exported_as(old, name)}
    move = Move(names, source, target, public)
    stem = posixpath.basename(source).partition(".")[0]
    words = ["" if word == "index" else word for word in (*public, stem)]
    holders = [file for word in words for file in names.draft.holders(word, SCRIPT_CODE)]
    stuck = [file.path for file in dict.fromkeys(holders) if file.path != source and users.mend(draft, move, file)]
    if stuck and not reexport:
        draft.note(f"{source} still re-exports the symbols, because {stuck[0]} cannot import them from {target}.")
    exported = [name for name in code.names if name in public.values() or _is_used_outside(old, code, name)]
    _load(draft, move, code, exported)
    _unload(draft, move, code, reexport or bool(stuck))
    if not (reexport or stuck):
        draft.findings.broken += [f"{source}:{name}" for name in move.public]
        for name in move.public.values():
            draft.leave_doubts(uses.unresolved(names, Ref(source, name)))
    if is_new:
        draft.replace(target, draft.file(target).data.lstrip(b"\r\n"))
    if not moved_code.everything(left := draft.file(source)) and not any(link.exports for link in links.links(left)):
        _merge_away(draft, source, target)
    cycles.refuse_new(draft, source, target, asked.cycle_remedy, last_resort=asked.helpers != "unasked")
    return code.names


def _leave_surroundings(draft: Draft, old: File, home: File, code: MovedCode) -> None:
    """What the moved code had from its old module, and does not take along."""
    theirs = {text(each).strip("'\";") for each in moved_code.directives(home)}
    for each in moved_code.directives(old):
        if text(each).strip("'\";") not in (*theirs, "use strict"):
            draft.leave(old, each.start_byte, f"This held for the moved code, and {home.path} lacks it.")
    named = (node for name in code.names for node in scopes.variables(old, name, old.root))
    setups = {layout.top_statement(node) for node in named if scopes.runs_at_import(node)}
    for each in (it for it in moved_code.everything(old) if it not in code.statements):
        if each.type == "import_statement" or (each.type == "expression_statement" and each in setups):
            reason = f"The moved code may rely on this, which runs only once {old.path} is imported."
            draft.leave(old, each.start_byte, reason, Rank.POSSIBLE)


def _is_used_outside(file: File, code: MovedCode, name: str) -> bool:
    return any(not code.holds(node) and not link_at(file, node) for node in scopes.variables(file, name, file.root))


def _exporting(file: File, names: list[str]) -> list[Edit]:
    statements = {each for name in names for each in moved_code.declarations(file, name)}
    return [(each.start_byte, each.start_byte, "export ") for each in statements if each.type != "export_statement"]


def _load(draft: Draft, move: Move, code: MovedCode, exported: list[str]) -> None:
    names, old, target = move.names, move.names.draft.file(move.source), move.target
    edits = _exporting(old, exported)
    for statement in filter(is_default, code.statements if not move.keeps_default else ()):
        if not statement.child_by_field_name("declaration"):
            raise ToolError(f"{target} has a default export already, and that of {move.source} has no name.")
        edits.append((statement.children[1].start_byte, statement.children[2].start_byte, ""))
    for offset, specifier in links.specifiers(old):
        if specifier.startswith(".") and (meant := names.modules.resolve(move.source, specifier)):
            edits.append((offset, offset + len(specifier.encode()), move.specifier(target, meant, specifier)))
    parts, end = [], 0
    for statement in code.statements:
        start, stop = layout.with_comments(old, statement)
        gap = "\n" if end and start > end else ""
        parts += [gap, layout.spliced(old, start, stop, edits).removesuffix("\n") + "\n"]
        end = stop
    home = draft.file(target)
    place = placement.place(draft, home, old, code.statements, moved_code.read)
    draft.edit(target, [layout.inserted(home, place, "".join(parts), 1, 1)])
    for wish in _needed(move, code):
        # An import for types alone gives way to one that the moved code needs as a value.
        imported = (link for link in links.links(home) if link.local == wish.local and not link.exports)
        links.remove(draft, target, [link for link in imported if link.is_type > wish.is_type])
        if not scopes.bindings(draft.file(target), wish.local).get(draft.file(target).root):
            links.add(draft, target, wish, old)


def _needed(move: Move, code: MovedCode) -> list[Wish]:
    names, old, wishes = move.names, move.names.draft.file(move.source), []
    for link in (link for link in links.links(old) if not link.exports and link.local in code.needs):
        meant = names.modules.resolve(move.source, link.source)
        relative = link.source.startswith(".")
        source = move.specifier(move.target, meant, link.source) if meant and relative else link.source
        if relative and not meant:
            source = move_file.rebased(link.source, move.source, move.target, {})
        if meant != move.target or link.name != link.local:
            wishes.append(Wish(source, link.name, link.local, is_type=link.is_type))
    for name in (name for name in code.needs if moved_code.declarations(old, name)):
        outer = (moved_code.exported_as(old, name) or [name])[0]
        is_type = moved_code.is_type(old, name)
        wishes.append(Wish(move.specifier(move.target, move.source), outer, name, is_type=is_type))
    return wishes


def _unload(draft: Draft, move: Move, code: MovedCode, reexport: bool) -> None:
    old, source = move.names.draft.file(move.source), move.source
    placement.cut_out(draft, old, code.statements)
    links.remove(draft, source, [link for link in links.links(old) if not link.source and link.name in code.names])
    private = [name for name in code.needs if not moved_code.exported_as(old, name)]
    draft.edit(source, _exporting(draft.file(source), private))
    specifier = move.specifier(source, move.target)
    for name in code.names:
        outer = "default" if move.keeps_default and move.public["default"] == name else name
        wish = Wish(specifier, outer, name, is_type=moved_code.is_type(old, name))
        if _is_used_outside(old, code, name):
            links.add(draft, source, wish, old)
        for exported in (each for each in move.public if reexport and move.public[each] == name):
            links.add(draft, source, replace(wish, local=exported, exports=True), old)
    users.drop_unused(draft, source, set(code.needs))


def _merge_away(draft: Draft, source: str, target: str) -> None:
    """Delete a source of which nothing is left. Whatever still names it gets the target."""
    names = Names(draft.frozen())
    for file in names.draft.holders("export *", SCRIPT_CODE):
        stars = (link for link in links.links(file) if link.exports and not link.local)
        links.remove(draft, file.path, [link for link in stars if names.module(file, link.source) == Ref(source)])
    draft.delete(source)
    move_file.mend_specifiers(draft, names.draft, {source: target})
