"""Moving top-level Python symbols to another module."""

import builtins
import posixpath
import re
from dataclasses import replace

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor import layout, placement
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.language import CycleError, SymbolMove
from pilotage.refactor.layout import children
from pilotage.refactor.python import (
    cycles,
    exports,
    import_style,
    late_imports,
    loading,
    move_file,
    moved_code,
    old_home,
    scopes,
    side_effects,
    users,
)
from pilotage.refactor.python.importers import Relocation
from pilotage.refactor.python.imports import Spec, imports, is_guarded, restate
from pilotage.refactor.python.modules import Modules, key_of, root_in
from pilotage.refactor.python.moved_code import MovedCode
from pilotage.refactor.python.names import Names
from pilotage.tools.symbols.syntax import text


def move_symbols(draft: Draft, asked: SymbolMove) -> list[str]:
    source, target, reexport = asked.source, asked.target, asked.reexport
    if broken := [path for path in (source, target) if draft.file(path).root.has_error]:
        raise ToolError(f"{broken[0]} has a syntax error, so its symbols cannot be told apart. Mend it first.")
    is_new = target not in draft
    if is_new:
        if taken := Modules(draft).file(key_of(target)):
            raise ToolError(f"{taken} has that module name already. Name that file as the target.")
        move_file.add_packages(draft, Modules(draft), posixpath.dirname(target))
        draft.replace(target, b"\r\n" if b"\r\n" in draft.file(source).data else b"")
    names = Names(draft.frozen())
    if not all(part.isidentifier() for part in names.modules.name(key_of(target)).split(".")):
        raise ToolError(f"{target} is not a name that Python can import. Choose another target.")
    old = names.draft.file(source)
    code = _code_of(old, asked.names, asked.helpers == "along")
    listed = names.exports(old)
    public = [name for name in code.names if (not name.startswith("_") if listed is None else name in listed)]
    public = [name for name in public if not _is_for_checkers(old, name)]
    move = users.Move(names, source, target, code.names, reexport)
    _refuse_collisions(move, code)
    for file in users.candidates(move):
        users.mend(draft, move, file)
    placement.cut_out(draft, old, code.statements)
    _load(draft, move, code)
    exports.add_exports(draft, target, public, create=is_new and listed is not None)
    if not reexport:
        exports.remove_exports(draft, source, code.names)
        draft.findings.broken += [f"{names.modules.name(key_of(source))}.{name}" for name in public]
    users.mend_own_references(draft, move)
    _settle_source(draft, move, code)
    old_home.mend_paths(draft, move, code)
    old_home.leave_lookups(draft, move)
    late_imports.untie(draft, move, asked)
    loading.check(draft, names.draft, target)
    side_effects.leave_all(draft, move, code)
    if not (moved_code.everything(draft.file(source)) or reexport or posixpath.basename(source).startswith("__init__")):
        _merge_away(draft, source, target)
    if is_new:
        draft.replace(target, draft.file(target).data.lstrip(b"\r\n"))
    if stuck := cycles.new_failure(draft, {}, (target, source)):
        raise CycleError(str(stuck), asked.cycle_remedy)
    return code.names


def _code_of(file: File, wanted: list[str], helpers: bool) -> MovedCode:
    if wanted:
        return moved_code.collect(file, wanted, helpers)
    statements = moved_code.everything(file)
    defined = [name for each in statements for name in moved_code.defined_by(file, each)]
    code = moved_code.collect(file, defined, helpers)
    for statement in (each for each in statements if each not in code.statements):
        code.needs |= {need: True for need in moved_code.needs_of(file, statement) if need not in code.names}
    code.statements = statements
    return code


def _prefers_relative(move: users.Move, path: str, other: str) -> bool:
    """Whether one of the two modules writes relative imports. If it has none to tell by, the other decides."""
    tree, modules = move.names.draft, move.names.modules
    default = import_style.prefers_relative(tree.file(other), modules, False)
    return import_style.prefers_relative(tree.file(path), modules, default)


def _load(draft: Draft, move: users.Move, code: MovedCode) -> None:
    names, target, old = move.names, move.target, move.names.draft.file(move.source)
    parts, end = [], 0
    for statement in code.statements:
        start, stop = layout.with_comments(old, statement)
        gap = "" if not end else "\n\n" if old.between(end, start).strip() else old.between(end, start)
        parts += [gap, layout.spliced(old, start, stop, _own_edits(move, start, stop)).removesuffix("\n") + "\n"]
        end = stop
    home = draft.file(target)
    mains = [layout.with_comments(home, it)[0] for it in children(home.root) if text(it).startswith("if __name__")]
    place = min([placement.place(draft, home, old, code.statements, moved_code.read), *mains])
    draft.edit(target, [layout.inserted(home, place, "".join(parts), 2, 2)])
    for spec, guarded in _needed(move, code, _prefers_relative(move, target, move.source)):
        import_style.add_import(draft, names.modules, target, spec, guarded, model=old)
    model = names.draft.file(target)
    import_style.tidy(draft, target, model if imports(model) else old, everything=not imports(model))


def _own_edits(move: users.Move, start: int, stop: int) -> list[Edit]:
    """Edits that spell the moved code's own imports from the target, and drop those of the target itself."""
    old, changes = move.names.draft.file(move.source), {}
    for each in (each for each in imports(old) if start <= each.node.start_byte < stop):
        spec = _carried(move, each.spec, each.spec.module.startswith("."))
        if spec != each.spec:
            changes[each] = spec
    return restate(old, changes)


def _carried(move: users.Move, spec: Spec, relative: bool) -> Spec | None:
    """One of the source's imports as the target would write it; None if it is the target's own name."""
    modules = move.names.modules
    if not spec.name or (key := modules.resolve(move.source, spec.module)) is None:
        return spec
    if key == key_of(move.target) and not spec.alias and not modules.exists(posixpath.join(key, spec.name)):
        return None
    return replace(spec, module=modules.spelling(move.target, key, relative, root_in(key, spec.module)))


def _needed(move: users.Move, code: MovedCode, relative: bool) -> list[tuple[Spec, bool]]:
    names, old = move.names, move.names.draft.file(move.source)
    home = names.draft.file(move.target)
    found: list[tuple[Spec | None, bool]] = [(it.spec, False) for it in imports(old) if it.spec.module == "__future__"]
    own = names.modules.spelling(move.target, key_of(move.source), relative)
    for need, at_run_time in sorted(code.needs.items()):
        entries, there = moved_code.plain_imports(old, need), scopes.bindings(home, need).get(home.root, ())
        usable = any(not is_guarded(node) for node in there) or (there and not at_run_time)
        if usable and not any("." in each.spec.module and not each.spec.name for each in entries):
            continue
        if entries:
            used = [each for each in entries if any(each.spec.module in text(s) for s in code.statements)] or entries
            found += [(_carried(move, each.spec, relative), is_guarded(each.statement)) for each in used]
        elif bound := scopes.bindings(old, need).get(old.root):
            found.append((Spec(own, need), not at_run_time or all(map(is_guarded, bound))))
        elif need not in dir(builtins) and (stars := [each for each in imports(old) if each.spec.name == "*"]):
            meant = names.variable(old, old.root, need)
            if known := [each.spec for each in stars if names.imported(old, replace(each.spec, name=need)) & meant]:
                found.append((_carried(move, replace(known[-1], name=need), relative), False))
            else:
                found += [(it.spec, False) for it in stars if names.modules.resolve(old.path, it.spec.module) is None]
    return [(spec, guarded) for spec, guarded in found if spec]


def _settle_source(draft: Draft, move: users.Move, code: MovedCode) -> None:
    """Have the source import what it still uses, and drop the imports that only the moved code used."""
    names, old, file = move.names, move.names.draft.file(move.source), draft.file(move.source)
    relative = _prefers_relative(move, move.source, move.target)
    module = names.modules.spelling(move.source, key_of(move.target), relative)
    now = Names(draft)
    unused = [
        name
        for name in code.needs
        if moved_code.plain_imports(file, name)
        and not users.is_used(names, file, name)
        and not users.is_taken_from(now, move.source, name)
        and not any(node.type == "string_content" for node in file.named(name))
    ]
    entries = [
        each
        for name in unused
        for each in moved_code.plain_imports(file, name)
        if (each.spec.alias != each.spec.name or not each.spec.name) and not _is_kept_on_purpose(file, each.statement)
    ]
    draft.edit(move.source, restate(file, dict.fromkeys(entries)))
    for guard in dict.fromkeys(re.findall(r"\b(\w+(?=\.TYPE_CHECKING\b)|TYPE_CHECKING\b)", old.text(old.root))):
        if users.is_used(names, old, guard) and not users.is_taken_from(now, move.source, guard):
            users.drop_if_unused(draft, names, move.source, guard)
    for name in code.names:
        old_home.read_through_module(draft, move, name, relative)
        is_used = users.is_used(names, draft.file(move.source), name)
        if is_used or move.reexport:
            # The redundant alias tells linters that the name is meant to be exported.
            spec = Spec(module, name, name if names.exports(old) is None and not is_used else "")
            import_style.add_import(draft, names.modules, move.source, spec, _is_for_checkers(old, name))
    import_style.tidy(draft, move.source, old)


def _is_for_checkers(file: File, name: str) -> bool:
    return all(map(is_guarded, scopes.bindings(file, name).get(file.root, [file.root])))


def _is_kept_on_purpose(file: File, statement: Node) -> bool:
    lines = file.between(statement.start_byte, file.line_end(statement.end_byte))
    return bool(re.search(r"noqa(?!:)|noqa:.*F401|unused-import", lines))


def _merge_away(draft: Draft, source: str, target: str) -> None:
    """Delete a source of which nothing is left. Whatever still imports it as a module gets the target."""
    names, old = Names(draft.frozen()), key_of(source)
    file = names.draft.file(source)
    bound, listed = [each.spec.bound for each in imports(file)], names.exports(file) or ()
    if any(users.is_taken_from(names, source, name) or name in listed for name in bound):
        draft.note(f"{source} stays, because other modules import names through it.")
        return
    draft.delete(source)
    words = frozenset({posixpath.basename(old)})
    relocation = Relocation(names, Modules(draft), lambda key: key_of(target) if key == old else key, words)
    move_file.relocate(draft, relocation, old, {})


def _refuse_collisions(move: users.Move, code: MovedCode) -> None:
    """Refuse names that mean one thing to the moved code, and another in its new module."""
    names = move.names
    source, target = names.draft.file(move.source), names.draft.file(move.target)
    for name in (*code.names, *code.needs):
        theirs, ours = (names.variable(file, file.root, name) for file in (target, source))
        bound = scopes.bindings(target, name).get(target.root, [])
        # Where the target binds nothing, its code may mean a built-in, or a name that comes by `import *`.
        clashes = bound or (scopes.variables(target, name, None) if ours and (theirs or name in dir(builtins)) else [])
        if clashes and theirs != ours and (name in code.names or ours or code.needs[name]):
            raise ToolError(
                f"{name} means something else at {target.place(clashes[0].start_byte)}. "
                "Rename one of the two first, or choose another target."
            )
