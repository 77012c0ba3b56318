"""Gathering a module's functions into a class, as static methods."""

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor import layout
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.layout import is_field, renamed, top_statement
from pilotage.refactor.python import exports, import_style, scopes
from pilotage.refactor.python.imports import Import, Spec, import_at, restate
from pilotage.refactor.python.modules import key_of
from pilotage.refactor.python.names import Names, Ref, Refs
from pilotage.refactor.python.rename import respell_paths
from pilotage.refactor.python.uses import means
from pilotage.tools.symbols.suffixes import PYTHON_CODE
from pilotage.tools.text.source import Source


def gather(draft: Draft, path: str, functions: list[str], owner: str) -> None:
    names = Names(draft.frozen())
    home = names.draft.file(path)
    for name in functions:
        if not all(is_field(node, "function_definition", "name") for node in scopes.bindings(home, name)[home.root]):
            raise ToolError(f"{name} is not a function, so it cannot become a method of {owner}.")
    existing = scopes.bindings(home, owner).get(home.root, [])
    if existing and not is_field(existing[0], "class_definition", "name"):
        raise ToolError(f"{owner} is taken: see {home.place(existing[0].start_byte)}. Choose another name.")
    if taken := [name for name in functions if existing and existing[0].parent in scopes.bindings(home, name)]:
        raise ToolError(f"{owner} has a {taken[0]} already. Rename one of the two first.")
    for file in dict.fromkeys(file for name in functions for file in names.draft.holders(name, PYTHON_CODE)):
        _qualify_uses(draft, names, file, [Ref(key_of(path), name) for name in functions], owner)
    for name in functions:
        respell_paths(draft, names, name, Refs({Ref(key_of(path), name)}), f"{owner}.{name}")
    _build_class(draft, path, functions, owner)


def _qualify_uses(draft: Draft, names: Names, file: File, refs: list[Ref], owner: str) -> None:
    changes: dict[Import, Spec | None] = {}
    edits: list[Edit] = []
    for ref in refs:
        for node in (node for node in scopes.identifiers(file, ref.name) if means(names, file, node, ref)):
            if entry := import_at(node):
                alias = entry.spec.alias if entry.spec.alias != ref.name else ""
                twin = any(each.statement == entry.statement and changes[each] for each in changes)
                changes.setdefault(entry, None if twin else Spec(entry.spec.module, owner))
                aliased = scopes.variables(file, alias, next(scopes.scopes(node))) if alias else []
                edits += [renamed(each, f"{owner}.{ref.name}") for each in aliased if not import_at(each)]
            elif scopes.role(node) != "binding":
                edits.append(renamed(node, f"{owner}.{ref.name}"))
    theirs = names.variable(file, file.root, owner)
    if changes and theirs and theirs != {Ref(refs[0].module, owner)}:
        raise ToolError(f"{owner} means something else in {file.path}. Choose another name.")
    draft.edit(file.path, restate(file, changes) + edits)
    if changes or key_of(file.path) == refs[0].module:
        listed = [ref.name for ref in refs if ref.name in (names.exports(file) or ())]
        exports.add_exports(draft, file.path, [owner] if listed else [], create=False)
        exports.remove_exports(draft, file.path, listed)
        import_style.tidy(draft, file.path, file)


def _build_class(draft: Draft, path: str, functions: list[str], owner: str) -> None:
    file = draft.file(path)
    unit = Source.of(file.data).indent_unit
    definitions = {top_statement(node) for name in functions for node in scopes.bindings(file, name)[file.root]}
    statements = sorted(definitions, key=lambda each: each.start_byte)
    methods = []
    for statement in statements:
        start, end = layout.with_comments(file, statement)
        edits = layout.indented(file, start, end, unit, _is_verbatim)
        decorator = f"{unit}@staticmethod\n{unit}"
        edits = [(at, stop, decorator if at == statement.start_byte else new) for at, stop, new in edits]
        methods.append(layout.spliced(file, start, end, edits).removesuffix("\n") + "\n")
    existing = [top_statement(node) for node in scopes.bindings(file, owner).get(file.root, ())]
    spans = [layout.with_comments(file, each) for each in statements]
    if existing:
        place, new = (file.line_end(existing[0].end_byte - 1),) * 2, "\n" + "\n".join(methods)
    else:
        place, new = spans.pop(0), f"class {owner}:\n" + "\n".join(methods)
    for span in sorted([*spans, place], reverse=True):
        draft.edit(path, [(*place, new) if span is place else layout.cut(draft.file(path), *span)])


def _is_verbatim(node: Node) -> bool:
    """Whether a node's lines must keep their blanks: those of a string, unless it is a docstring."""
    return node.type == "string" and bool(node.parent and node.parent.type != "expression_statement")
