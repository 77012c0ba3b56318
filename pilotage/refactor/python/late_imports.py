"""Untying an import cycle, by moving imports into the functions that use them."""

import posixpath
import re
from collections.abc import Mapping
from itertools import pairwise

from tree_sitter import Node

from pilotage.refactor import layout
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.findings import Rank
from pilotage.refactor.language import CycleError, SymbolMove
from pilotage.refactor.layout import ancestors, children, enclosing, top_statement
from pilotage.refactor.python import cycles, decorators, import_style, moved_code, scopes, users
from pilotage.refactor.python.calls import arguments_of
from pilotage.refactor.python.imports import Import, has_lazy_annotations, restate
from pilotage.refactor.python.modules import Modules, key_of
from pilotage.refactor.python.names import Names, Ref
from pilotage.tools.symbols.suffixes import PYTHON_CODE
from pilotage.tools.symbols.syntax import text

_MOST_DEFERRALS = 8


def untie(draft: Draft, move: users.Move, asked: SymbolMove) -> None:
    """End a cycle that moved symbols make. Imports are deferred only when taking the helpers along does not end it."""
    source, target = move.source, move.target
    for _ in range(_MOST_DEFERRALS if asked.helpers != "unasked" else 0):
        is_mutual = cycles.mutual(draft, move.names.draft, source, target)
        stuck = None if is_mutual else cycles.new_failure(draft, {}, (target, source))
        loop = [source, target, source] if is_mutual else stuck.loop if stuck else []
        links = sorted(pairwise(loop), key=lambda link: (link[0] != source, link[0] != target))
        if not any(_defer(draft, *link) for link in links):
            break
    if knot := cycles.mutual(draft, move.names.draft, source, target):
        raise CycleError(knot, asked.cycle_remedy)


def untie_files(draft: Draft, moves: Mapping[str, str]) -> None:
    """End a cycle that moved files make. A module that fails only if it is imported first is pointed out."""
    for _ in range(_MOST_DEFERRALS):
        if not (stuck := cycles.new_failure(draft, moves, (), skip=moves.values())):
            break
        if not any(_defer(draft, *link) for link in pairwise(stuck.loop)):
            break
    if stuck and cycles.new_failure(draft, moves, (), skip=moves.values()):
        raise CycleError(str(stuck), "Move the modules that it needs with it.")
    if stuck := cycles.new_failure(draft, moves, ()):
        reason = f"Code that imports this module before the others in its cycle will fail: {stuck}."
        draft.leave(draft.file(stuck.loop[0]), 0, reason, Rank.POSSIBLE)


def _defer(draft: Draft, path: str, other: str) -> bool:
    """Defer a file's imports of another: all of them, or none if one is needed sooner."""
    names, file = Names(draft.frozen()), draft.file(path)
    ties = [each for each in cycles.eager_imports(file) if _runs(names.modules, path, each, other)]
    if not ties or not all(_can_wait(names, file, each) for each in ties):
        return False
    wanted: dict[Node, list[Import]] = {}
    for each in ties:
        for first in dict.fromkeys(_first_statement(use) for use in _uses(file, each)):
            if first:
                wanted.setdefault(first, []).append(each)
    edits = restate(file, dict.fromkeys(ties)) + [_imported(file, *pair) for pair in wanted.items()]
    annotations = {_annotation(use) for each in ties for use in _uses(file, each) if not _first_statement(use)}
    if not has_lazy_annotations(file):
        edits += [layout.renamed(each, f'"{text(each)}"') for each in annotations if each]
    draft.edit(path, edits)
    for each in ties:
        if any(names.quoted(file, each.spec.bound)) or not all(map(_first_statement, _uses(file, each))):
            import_style.add_import(draft, names.modules, path, each.spec, guarded=True)
    import_style.tidy(draft, path, file)
    listed = ", ".join(each.spec.bound for each in ties)
    draft.note(f"To avoid an import cycle, {path} imports {listed} inside the functions that need it.")
    return True


def _imported(file: File, first: Node, entries: list[Import]) -> Edit:
    lines = "".join(f"{file.indent(first.start_byte)}{each.spec.head}{each.spec.item}\n" for each in entries)
    return layout.inserted(file, layout.with_comments(file, first)[0], lines, 0, 1)


def _runs(modules: Modules, path: str, entry: Import, other: str) -> bool:
    """Whether an import runs another file: the one that it names, or the package through which it reaches that."""
    if (key := modules.resolve(path, entry.spec.module)) is None:
        return False
    submodule = modules.file(posixpath.join(key, entry.spec.name)) if entry.spec.name else None
    named, package = submodule or modules.file(key) or "", f"{key_of(other)}/"
    return named == other or (named.startswith(package) and not path.startswith(package))


def _uses(file: File, entry: Import) -> list[Node]:
    return [node for node in scopes.variables(file, entry.spec.bound, file.root) if scopes.role(node) != "binding"]


def _first_statement(use: Node) -> Node | None:
    """The first statement after the docstring of the function whose body holds a use."""
    function = next((each for each in scopes.scopes(use) if each.type == "function_definition"), None)
    body = children(function.child_by_field_name("body")) if function else []
    return next((each for each in body if each.children[0].type != "string" or each in ancestors(use)), None)


def _can_wait(names: Names, file: File, entry: Import) -> bool:
    name, uses = entry.spec.bound, _uses(file, entry)
    dotted = f"{names.modules.name(key_of(file.path))}.{name}"
    if moved_code.plain_imports(file, name) != [entry] or not uses or name in (names.exports(file) or ()):
        return False
    if users.is_taken_from(names, file.path, name) or any(f.offsets(dotted) for f in names.draft.holders(dotted)):
        return False
    early = _run_at_import(file)
    for use in uses:
        if first := _first_statement(use):
            if not file.starts_line(first) or scopes.role(use) != "use" or top_statement(use) in early:
                return False
            if _is_called_on_import(names, file, top_statement(use)):
                return False
        elif not ((annotation := _annotation(use)) and (has_lazy_annotations(file) or _can_be_quoted(annotation))):
            return False
    return True


def _annotation(use: Node) -> Node | None:
    """The whole annotation of a parameter or a result that a name stands in."""
    around = [each for each in ancestors(use) if each.type == "type"]
    return around[-1] if around and moved_code.in_signature(use) else None


def _can_be_quoted(annotation: Node) -> bool:
    """Whether an annotation can become a string. Not if a decorator may read it."""
    function = next(each for each in ancestors(annotation) if each.type == "function_definition")
    return not decorators.opaque(function) and not re.search(r"""["'\n]""", text(annotation))


def _is_called_on_import(names: Names, file: File, statement: Node) -> bool:
    """Whether another module calls a definition while it loads, which may be in the middle of the cycle."""
    return any(
        arguments_of(node) and scopes.runs_at_import(node) and Ref(key_of(file.path), name) in names.of(holder, node)
        for name in moved_code.defined_by(file, statement)
        for holder in names.draft.holders(f"{name}(", PYTHON_CODE)
        for node in scopes.identifiers(holder, name)
    )


def _run_at_import(file: File) -> set[Node]:
    """The definitions whose code the module may run while it is imported. To be a base class runs nothing."""
    uses = {
        statement: [
            node
            for name in moved_code.defined_by(file, statement)
            for node in scopes.variables(file, name, file.root)
            if scopes.role(node) == "use" and not enclosing(node, "type")
            if not (node.parent and layout.is_field(node.parent, "class_definition", "superclasses"))
        ]
        for statement in children(file.root)
        if not text(statement).startswith(("import ", "from "))
    }
    early = {each for each, nodes in uses.items() if any(map(scopes.runs_at_import, nodes))}
    while more := {each for each, nodes in uses.items() if early.intersection(map(top_statement, nodes))} - early:
        early |= more
    return early
