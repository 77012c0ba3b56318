"""Moving top-level TypeScript and JavaScript declarations to another module."""

import posixpath
from dataclasses import replace

from pilotage.records.errors import ToolError
from pilotage.refactor import layout, mentions, placement
from pilotage.refactor.draft import Draft, Edit, File
from pilotage.refactor.targets import Helpers, cycle_remedy
from pilotage.refactor.typescript import cargo as cargoes, cycles, followers, links, move_file, scopes
from pilotage.refactor.typescript.cargo import Cargo
from pilotage.refactor.typescript.followers import Move
from pilotage.refactor.typescript.links import Wish
from pilotage.refactor.typescript.names import Names, Ref, is_common_export, is_default, link_at
from pilotage.tools.suffixes import SCRIPT


def move_symbols(
    draft: Draft, source: str, wanted: list[str], target: str, reexport: bool, helpers: Helpers
) -> list[str]:
    """With nothing `wanted`, the whole module moves. Returns the names that moved."""
    is_new = target not in draft
    if is_new:
        draft.replace(target, b"\r\n" * (b"\r\n" in draft.file(source).data))
    names = Names(draft.frozen())
    old, home = names.draft.file(source), names.draft.file(target)
    cargo = cargoes.gather(old, wanted, helpers == "along")
    if any(is_common_export(node) for name in cargo.names for node in old.named(name)):
        raise ToolError(
            f"{source} is a CommonJS module, and symbols can only be moved between ES modules. Move the file instead."
        )
    for name in cargo.names + cargo.needs:
        if names.top(home, name) not in (None, names.top(old, name)):
            place = home.place(scopes.bindings(home, name)[home.root][0].start_byte)
            raise ToolError(
                f"{name} means something else at {place}. Rename one of the two first, or choose another target."
            )
    move = Move(
        names, source, target, {outer: name for name in cargo.names for outer in cargoes.exported_as(old, name)}
    )
    stem = posixpath.basename(source).partition(".")[0]
    holders = [
        file for word in (*move.public, stem) for file in names.draft.holders("" if word == "index" else word, SCRIPT)
    ]
    stuck = [file.path for file in dict.fromkeys(holders) if file.path != source and followers.mend(draft, move, file)]
    if stuck and not reexport:
        draft.note(f"{source} still re-exports the symbols, because {stuck[0]} cannot import them from {target}.")
    _load(
        draft,
        move,
        cargo,
        [name for name in cargo.names if name in move.public.values() or _is_used_outside(old, cargo, name)],
    )
    _unload(draft, move, cargo, reexport or bool(stuck))
    if not (reexport or stuck):
        draft.broken += [f"{source}:{name}" for name in move.public]
    if is_new:
        draft.replace(target, draft.file(target).data.lstrip(b"\r\n"))
    if not cargoes.everything(left := draft.file(source)) and not any(link.exports for link in links.links(left)):
        _merge_away(draft, source, target)
    cycles.refuse_new(draft, source, target, cycle_remedy(helpers), last_resort=helpers != "unasked")
    return cargo.names


def _is_used_outside(file: File, cargo: Cargo, name: str) -> bool:
    return any(not cargo.holds(node) and not link_at(file, node) for node in scopes.variables(file, name, file.root))


def _exporting(file: File, names: list[str]) -> list[Edit]:
    statements = {
        each for name in names for each in cargoes.declarations(file, name) if each.type != "export_statement"
    }
    return [(each.start_byte, each.start_byte, "export ") for each in statements]


def _load(draft: Draft, move: Move, cargo: Cargo, exported: list[str]) -> None:
    names, old, target = move.names, move.names.draft.file(move.source), move.target
    edits = _exporting(old, exported)
    for statement in filter(is_default, cargo.statements if not move.keeps_default else ()):
        if not statement.child_by_field_name("declaration"):
            raise ToolError(f"{target} has a default export already, and that of {move.source} has no name.")
        edits.append((statement.children[1].start_byte, statement.children[2].start_byte, ""))
    for offset, specifier in links.specifiers(old):
        if specifier.startswith(".") and (meant := names.modules.resolve(move.source, specifier)):
            edits.append((offset, offset + len(specifier.encode()), move.specifier(target, meant, specifier)))
    parts, end = [], 0
    for statement in cargo.statements:
        if not layout.has_own_lines(old, statement):
            raise ToolError(
                f"{old.place(statement.start_byte)} shares its line with another statement. Part them first."
            )
        start, stop = layout.with_comments(old, statement)
        parts += ["\n" * bool(end and start > end), layout.spliced(old, start, stop, edits).removesuffix("\n") + "\n"]
        end = stop
    home = draft.file(target)
    place = placement.place(draft, home, old, cargo.statements, cargoes.read)
    draft.edit(target, [layout.inserted(home, place, "".join(parts), 1, 1)])
    for wish in _needed(move, cargo):
        # An import for types alone gives way to one that the moved code needs as a value.
        imported = (link for link in links.links(home) if link.local == wish.local and not link.exports)
        links.remove(draft, target, [link for link in imported if link.is_type > wish.is_type])
        if not scopes.bindings(draft.file(target), wish.local).get(draft.file(target).root):
            links.add(draft, target, wish, old)


def _needed(move: Move, cargo: Cargo) -> list[Wish]:
    names, old, wishes = move.names, move.names.draft.file(move.source), []
    for link in (link for link in links.links(old) if not link.exports and link.local in cargo.needs):
        meant = names.modules.resolve(move.source, link.source)
        relative = link.source.startswith(".")
        source = move.specifier(move.target, meant, link.source) if meant and relative else link.source
        if relative and not meant:
            source = move_file.rebased(link.source, move.source, move.target, {})
        if meant != move.target or link.name != link.local:
            wishes.append(Wish(source, link.name, link.local, is_type=link.is_type))
    for name in (name for name in cargo.needs if cargoes.declarations(old, name)):
        outer = (cargoes.exported_as(old, name) or [name])[0]
        wishes.append(Wish(move.specifier(move.target, move.source), outer, name, is_type=cargoes.is_type(old, name)))
    return wishes


def _unload(draft: Draft, move: Move, cargo: Cargo, reexport: bool) -> None:
    old, source = move.names.draft.file(move.source), move.source
    for statement in reversed(cargo.statements):
        draft.edit(source, [layout.cut(draft.file(source), *layout.with_comments(old, statement))])
    links.remove(draft, source, [link for link in links.links(old) if not link.source and link.name in cargo.names])
    draft.edit(
        source, _exporting(draft.file(source), [name for name in cargo.needs if not cargoes.exported_as(old, name)])
    )
    specifier = move.specifier(source, move.target)
    for name in cargo.names:
        outer = "default" if move.keeps_default and move.public["default"] == name else name
        wish = Wish(specifier, outer, name, is_type=cargoes.is_type(old, name))
        if _is_used_outside(old, cargo, name):
            links.add(draft, source, wish, old)
        for exported in (each for each in move.public if reexport and move.public[each] == name):
            links.add(draft, source, replace(wish, local=exported, exports=True), old)
    followers.drop_unused(draft, source, set(cargo.needs))


def _merge_away(draft: Draft, source: str, target: str) -> None:
    """Nothing is left of the source, so whatever still names it gets the target."""
    names = Names(draft.frozen())
    for file in names.draft.holders("export *", SCRIPT):
        stars = (link for link in links.links(file) if link.exports and not link.local)
        links.remove(draft, file.path, [link for link in stars if names.module(file, link.source) == Ref(source)])
    draft.delete(source)
    mentions.rewrite_paths(draft, {source: target}, skip=SCRIPT)
    move_file.mend_after_move(draft, names.draft, {source: target})
