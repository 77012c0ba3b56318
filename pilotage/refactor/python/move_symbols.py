"""Moving top-level Python symbols to another module."""

import builtins
import posixpath
import re
from dataclasses import replace

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor import layout, mentions, placement
from pilotage.refactor.draft import Draft, Edit, File
from pilotage.refactor.layout import children
from pilotage.refactor.python import (
    cargo as cargoes,
    collisions,
    cycles,
    deferrals,
    effects,
    exports,
    followers,
    loading,
    move_file,
    rebinding,
    scopes,
    style,
)
from pilotage.refactor.python.cargo import Cargo
from pilotage.refactor.python.importers import Relocation
from pilotage.refactor.python.imports import Spec, imports, is_guarded, restate
from pilotage.refactor.python.modules import Modules, key_of, root_in
from pilotage.refactor.python.names import Names
from pilotage.refactor.targets import Helpers, cycle_remedy
from pilotage.tools.syntax import text


def move_symbols(
    draft: Draft, source: str, wanted: list[str], target: str, reexport: bool, helpers: Helpers
) -> list[str]:
    """With nothing `wanted`, the whole module moves. Returns the names that moved."""
    is_new = target not in draft
    if is_new:
        if taken := Modules(draft).file(key_of(target)):
            raise ToolError(f"{taken} has that module name already. Name that file as the target.")
        move_file.add_packages(draft, Modules(draft), posixpath.dirname(target))
        draft.replace(target, b"\r\n" * (b"\r\n" in draft.file(source).data))
    names = Names(draft.frozen())
    if not all(part.isidentifier() for part in names.modules.name(key_of(target)).split(".")):
        raise ToolError(f"{target} is not a name that Python can import. Choose another target.")
    old, home = names.draft.file(source), names.draft.file(target)
    cargo = _cargo(old, wanted, helpers == "along")
    listed = names.exports(old)
    public = [name for name in cargo.names if (not name.startswith("_") if listed is None else name in listed)]
    public = [name for name in public if not _is_for_checkers(old, name)]
    move = followers.Move(names, source, target, cargo.names, reexport)
    cargo.aliases = collisions.aliases(draft, move, cargo)
    for file in followers.candidates(move):
        followers.mend(draft, move, file)
    _unload(draft, move, cargo)
    _load(draft, move, cargo)
    exports.add_exports(draft, target, public, create=is_new and listed is not None)
    if not reexport:
        exports.remove_exports(draft, source, cargo.names)
        draft.broken += [f"{names.modules.name(key_of(source))}.{name}" for name in public]
    _settle_source(draft, move, cargo)
    followers.mend_texts(draft, move, cargo)
    deferrals.untie(draft, move, helpers)
    loading.check(draft, names.draft, target)
    effects.note_demands(draft, names, old, home)
    effects.note_overtaken(draft, old, cargo)
    if not (cargoes.everything(draft.file(source)) or reexport or posixpath.basename(source).startswith("__init__")):
        _merge_away(draft, source, target)
    if is_new:
        draft.replace(target, draft.file(target).data.lstrip(b"\r\n"))
    if stuck := cycles.new_failure(draft, {}, (target, source)):
        raise cycles.refusal(stuck, cycle_remedy(helpers))
    return cargo.names


def _cargo(file: File, wanted: list[str], helpers: bool) -> Cargo:
    if wanted:
        return cargoes.gather(file, wanted, helpers)
    statements = cargoes.everything(file)
    cargo = cargoes.gather(file, [name for each in statements for name in cargoes.defined_by(file, each)], helpers)
    for statement in (each for each in statements if each not in cargo.statements):
        cargo.needs |= {need: True for need in cargoes.needs_of(file, statement) if need not in cargo.names}
    cargo.statements = statements
    return cargo


def _unload(draft: Draft, move: followers.Move, cargo: Cargo) -> None:
    """Take the statements out of the source, last first so that offsets hold."""
    old = move.names.draft.file(move.source)
    for statement in reversed(cargo.statements):
        if not layout.has_own_lines(old, statement):
            raise ToolError(
                f"{old.place(statement.start_byte)} shares its line with another statement. Part them first."
            )
        draft.edit(move.source, [layout.cut(draft.file(move.source), *layout.with_comments(old, statement))])


def _load(draft: Draft, move: followers.Move, cargo: Cargo) -> None:
    names, target, old = move.names, move.target, move.names.draft.file(move.source)
    parts, end, homed = [], 0, followers.unqualified(move, cargo) + collisions.respelt(move, cargo)
    for statement in cargo.statements:
        start, stop = layout.with_comments(old, statement)
        gap = old.between(end, start) if end and not old.between(end, start).strip() else "\n\n" * bool(end)
        parts += [
            gap,
            layout.spliced(old, start, stop, _own_edits(move, start, stop) + homed).removesuffix("\n") + "\n",
        ]
        end = stop
    home = draft.file(target)
    mains = [layout.with_comments(home, it)[0] for it in children(home.root) if text(it).startswith("if __name__")]
    place = min([placement.place(draft, home, old, cargo.statements, cargoes.read), *mains])
    draft.edit(target, [layout.inserted(home, place, "".join(parts), 2, 2)])
    relative = style.prefers_relative(
        names.draft.file(target), names.modules, style.prefers_relative(old, names.modules, False)
    )
    for spec, guarded in _needed(move, cargo, relative):
        style.add_import(draft, names.modules, target, spec, guarded, model=old)
    model = names.draft.file(target)
    style.tidy(draft, target, model if imports(model) else old, everything=not imports(model))
    for offset in old.offsets("__file__") + old.offsets("__name__") + old.offsets("globals"):
        node = old.node_at(offset)
        is_own = node.type == "identifier" and scopes.role(node) == "use" and not scopes.scope_of(old, node)
        if cargo.holds(offset) and is_own:
            draft.note(
                f"The moved code depends on its module's own name, place or globals: see {text(node)} in {target}."
            )


def _own_edits(move: followers.Move, start: int, stop: int) -> list[Edit]:
    """Imports inside the moved code are spelt anew from the target, and what it took from there needs none."""
    old, changes = move.names.draft.file(move.source), {}
    for each in (each for each in imports(old) if start <= each.node.start_byte < stop):
        spec = _carried(move, each.spec, each.spec.module.startswith("."))
        if spec != each.spec:
            changes[each] = spec
    return restate(old, changes)


def _carried(move: followers.Move, spec: Spec, relative: bool) -> Spec | None:
    """One of the source's imports as the target would write it; None if it is the target's own name."""
    modules = move.names.modules
    if not spec.name or (key := modules.resolve(move.source, spec.module)) is None:
        return spec
    if key == key_of(move.target) and not spec.alias and not modules.exists(posixpath.join(key, spec.name)):
        return None
    return replace(spec, module=modules.spelling(move.target, key, relative, root_in(key, spec.module)))


def _needed(move: followers.Move, cargo: Cargo, relative: bool) -> list[tuple[Spec, bool]]:
    names, old = move.names, move.names.draft.file(move.source)
    home = names.draft.file(move.target)
    found: list[tuple[Spec | None, bool]] = [
        (each.spec, False) for each in imports(old) if each.spec.module == "__future__"
    ]
    own = names.modules.spelling(move.target, key_of(move.source), relative)
    for need, at_run_time in sorted(cargo.needs.items()):
        entries, there = cargoes.plain_imports(old, need), scopes.bindings(home, need).get(home.root, ())
        if followers.is_only_qualifier(move, cargo, need):
            continue
        there, alias = () if need in cargo.aliases else there, cargo.aliases.get(need, "")
        usable = any(not is_guarded(node) for node in there) or (there and not at_run_time)
        if usable and not any("." in each.spec.module and not each.spec.name for each in entries):
            continue
        if entries:
            used = [each for each in entries if any(each.spec.module in text(s) for s in cargo.statements)] or entries
            specs = [(replace(each.spec, alias=alias or each.spec.alias), is_guarded(each.statement)) for each in used]
            found += [(_carried(move, spec, relative), guarded) for spec, guarded in specs]
        elif bound := scopes.bindings(old, need).get(old.root):
            found.append((Spec(own, need, alias), not at_run_time or all(map(is_guarded, bound))))
        elif alias:
            found.append((Spec("builtins", need, alias), False))
        elif need not in dir(builtins) and (stars := [each for each in imports(old) if each.spec.name == "*"]):
            known = [
                each
                for each in stars
                if names.imported(old, replace(each.spec, name=need)) & names.variable(old, old.root, need)
            ]
            foreign = [each for each in stars if names.modules.resolve(old.path, each.spec.module) is None]
            found += (
                [(_carried(move, replace(known[-1].spec, name=need), relative), False)]
                if known
                else [(each.spec, False) for each in foreign]
            )
    return [(spec, guarded) for spec, guarded in found if spec]


def _settle_source(draft: Draft, move: followers.Move, cargo: Cargo) -> None:
    """The source imports what it still uses, and drops the imports that only the moved code used."""
    names, old, file = move.names, move.names.draft.file(move.source), draft.file(move.source)
    relative = style.prefers_relative(
        old, names.modules, style.prefers_relative(names.draft.file(move.target), names.modules, False)
    )
    module = names.modules.spelling(move.source, key_of(move.target), relative)
    now, listed = Names(draft), _listed_names(old)
    unused = [
        name
        for name in cargo.needs
        if cargoes.plain_imports(file, name)
        and not followers.is_used(names, file, name)
        and not followers.is_taken_from(now, move.source, name)
        and name not in listed
    ]
    entries = [
        each
        for name in unused
        for each in cargoes.plain_imports(file, name)
        if (each.spec.alias != each.spec.name or not each.spec.name) and not _is_kept_on_purpose(file, each.statement)
    ]
    draft.edit(move.source, restate(file, dict.fromkeys(entries)))
    for guard in dict.fromkeys(re.findall(r"\b(\w+(?=\.TYPE_CHECKING\b)|TYPE_CHECKING\b)", old.text(old.root))):
        if followers.is_used(names, old, guard) and not followers.is_taken_from(now, move.source, guard):
            followers.drop_if_unused(draft, names, move.source, guard)
    for statement in cargoes.setup_of(file, cargo.names)[:1] if cargo.names else ():
        first = text(statement).partition("\n")[0]
        draft.note(f"`{first}` stays in {move.source}, and takes effect only once that is imported.")
    for name in cargo.names:
        rebinding.qualify(draft, move, name, relative)
        if name in listed:
            draft.note(f"{move.source} still imports {name}, because a list of its own names holds that name.")
        if followers.is_used(names, draft.file(move.source), name) or move.reexport or name in listed:
            # The redundant alias tells linters that the name is meant to be exported.
            alias = (
                name
                if (name in listed or names.exports(old) is None)
                and not followers.is_used(names, draft.file(move.source), name)
                else ""
            )
            style.add_import(draft, names.modules, move.source, Spec(module, name, alias), _is_for_checkers(old, name))
    style.tidy(draft, move.source, old)


def _is_for_checkers(file: File, name: str) -> bool:
    return all(map(is_guarded, scopes.bindings(file, name).get(file.root, [file.root])))


def _is_kept_on_purpose(file: File, statement: Node) -> bool:
    lines = file.between(statement.start_byte, file.line_end(statement.end_byte))
    return bool(re.search(r"noqa(?!:)|noqa:.*F401|unused-import", lines))


def _listed_names(file: File) -> set[str]:
    """Strings in a module's own lists that, like `__all__`, mostly name things of that module."""
    found: set[str] = set()
    for statement in (each for each in children(file.root) if not text(each).startswith("__all__")):
        value = (children(statement) or [statement])[0].child_by_field_name("right")
        items = children(value) if value and value.type in ("list", "tuple", "set") else []
        words = [text(each)[1:-1] for each in items if each.type == "string" and text(each)[1:-1].isidentifier()]
        if 2 * sum(file.root in scopes.bindings(file, word) for word in words) > len(items) > 1:
            found.update(words)
    return found


def _merge_away(draft: Draft, source: str, target: str) -> None:
    """Nothing is left of the source, so whatever still imports it as a module gets the target."""
    names, old = Names(draft.frozen()), key_of(source)
    file = names.draft.file(source)
    if any(
        followers.is_taken_from(names, source, each.spec.bound) or each.spec.bound in (names.exports(file) or ())
        for each in imports(file)
    ):
        draft.note(f"{source} stays, because other modules import names through it.")
        return
    draft.delete(source)
    words = frozenset({posixpath.basename(old)})
    move_file.relocate(
        draft, Relocation(names, Modules(draft), lambda key: key_of(target) if key == old else key, words), old, {}
    )
    mentions.rewrite_paths(draft, {source: target})
    mentions.list_leftovers(draft, posixpath.basename(old))
