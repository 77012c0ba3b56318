"""Putting imports where a file's own style and order would have them."""

import re
import sys
from itertools import pairwise

from tree_sitter import Node

from pilotage.refactor import layout
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.layout import NAME_ORDERS, Key, children, order_of
from pilotage.refactor.python import scopes
from pilotage.refactor.python.imports import STATEMENTS, Spec, entries, imports, is_guarded, restate, statements
from pilotage.refactor.python.modules import Modules
from pilotage.tools.symbols.syntax import text

_WIDTH = 88
_STANDARD, _FOREIGN, _OWN, _RELATIVE = range(1, 5)


def _by_module(spec: Spec) -> tuple[int, int, str]:
    dots = len(spec.module) - len(spec.module.lstrip("."))
    return bool(dots), -dots, spec.module.lower()


_STATEMENT_ORDERS: tuple[Key, ...] = (
    lambda spec: (bool(spec.name), _by_module(spec), NAME_ORDERS[0](spec.name)),
    lambda spec: (bool(spec.name), _by_module(spec), spec.name.lower()),
    lambda spec: (bool(spec.name), _by_module(spec)),
    _by_module,
)


def prefers_relative(file: File, modules: Modules, default: bool) -> bool:
    own = [each.spec.module for each in imports(file) if modules.resolve(file.path, each.spec.module) is not None]
    return sum(module.startswith(".") for module in own) * 2 > len(own) if own else default


def add_import(
    draft: Draft, modules: Modules, path: str, spec: Spec, guarded: bool = False, model: File | None = None
) -> None:
    """Add a top-level import, unless it is there. `guarded` puts it under TYPE_CHECKING, spelt as in `model`."""
    file = draft.file(path)
    same = [each for each in imports(file) if each.spec == spec and _is_top(each.statement)]
    if any(guarded or not is_guarded(each.statement) for each in same):
        return
    draft.edit(path, restate(file, dict.fromkeys(same)))
    file, line = draft.file(path), f"{spec.head}{spec.item}\n"
    if guarded and not any(is_guarded(each) and _is_top(each) for each in statements(file)):
        typing = _for_guard(file, model or file)
        add_import(draft, modules, path, typing)
        guard = typing.bound if typing.name else f"{typing.bound}.TYPE_CHECKING"
        file = draft.file(path)
        draft.edit(path, [layout.inserted(file, after_imports(file), f"if {guard}:\n    {line}", 1, 1)])
        return
    head = [each for each in statements(file) if _is_top(each) and is_guarded(each)] if guarded else _head(file)
    section = _section(modules, path, spec)
    earlier = [each for each in head if _section(modules, path, entries(each)[0].spec) <= section]
    if earlier:
        anchor = max(reversed(earlier), key=lambda each: _section(modules, path, entries(each)[0].spec))
        apart = _section(modules, path, entries(anchor)[0].spec) != section and not guarded
        edit = layout.inserted(file, file.line_end(anchor.end_byte), file.indent(anchor.start_byte) + line, apart)
    elif head:
        start = layout.with_comments(file, head[0])[0] if guarded else file.line_start(head[0].start_byte)
        edit = layout.inserted(file, start, file.indent(head[0].start_byte) + line, 0, not guarded)
    else:
        following = next((each.type for each in children(file.root) if not _is_docstring(each)), "")
        edit = layout.inserted(file, after_imports(file), line, 1, 1 + following.endswith("definition"))
    draft.edit(path, [edit])


def _for_guard(file: File, model: File) -> Spec:
    """The import that gives TYPE_CHECKING: one that the file has, or else the model's if its name is free."""
    for holder in (file, model):
        specs = [each.spec for each in imports(holder) if each.statement.parent == holder.root]
        fitting = [it for it in specs if it.module == "typing" and (not it.name or it.item == "TYPE_CHECKING")]
        for each in sorted(fitting, key=lambda each: not each.name):
            if holder is file or file.root not in scopes.bindings(file, each.bound):
                return each
    return Spec("typing", "TYPE_CHECKING")


def after_imports(file: File) -> int:
    """Where the file's head ends: its opening comments, docstring and first imports."""
    head = _head(file) or [each for each in children(file.root)[:1] if _is_docstring(each)]
    if head:
        following = head[-1].next_named_sibling
        for_checkers = following and following.type == "if_statement" and "TYPE_CHECKING" in text(following.children[1])
        return file.line_end((following if following and for_checkers else head[-1]).end_byte)
    first = next(iter(children(file.root)), None)
    return layout.with_comments(file, first)[0] if first else len(file.data)


def tidy(draft: Draft, path: str, model: File, everything: bool = False) -> None:
    """Merge, sort and wrap import statements in the style of `model`: those that it does not have, or `everything`."""
    known = {model.text(each) for each in statements(model)}
    lists = [[entry.spec.item for entry in entries(each)] for each in statements(model)]
    names = order_of(lists, NAME_ORDERS)
    tops = (each for each in statements(model) if each.type == "import_from_statement" and _is_top(each))
    heads = [entries(each)[0].spec.head for each in tops]
    one_a_line = len(set(heads)) < len(heads) and all(len(each) == 1 for each in lists)
    order = order_of([[entries(each)[0].spec for each in group] for group in _groups(model)], _STATEMENT_ORDERS)
    width = max([_WIDTH, *(len(line) for each in known for line in each.split("\n"))])
    for _ in range(20 + 4 * len(statements(draft.file(path)))):
        file = draft.file(path)
        steps = (
            _merged(file, group, each, one_a_line)
            or _shaped(file, each, names, width)
            or _placed(file, group, each, order)
            for group in _groups(file)
            for each in group
            if everything or file.text(each) not in known
        )
        if not (edits := next(filter(None, steps), None)):
            return
        draft.edit(path, edits)


def _merged(file: File, group: list[Node], statement: Node, one_a_line: bool) -> list[Edit]:
    mine = entries(statement)
    for theirs in (entries(other) for other in group if other != statement):
        missing = [each.spec.item for each in mine if each.spec not in [other.spec for other in theirs]]
        starred = "*" in (mine[0].spec.name, theirs[0].spec.name)
        fits = mine[0].spec.name and mine[0].spec.head == theirs[0].spec.head and not (one_a_line or starred)
        if not missing or (fits and "#" not in file.between(statement.start_byte, file.line_end(statement.end_byte))):
            items: list[layout.Item] = [(each.node, each.spec.item) for each in theirs]
            grown = layout.relist(file, [each.node for each in theirs], items + [(None, item) for item in missing])
            return [grown, (file.line_start(statement.start_byte), file.line_end(statement.end_byte), "")]
    return []


def _shaped(file: File, statement: Node, names: Key | None, width: int) -> list[Edit]:
    old = entries(statement)
    if names and (ordered := sorted(old, key=lambda each: names(each.spec.item))) != old:
        return [layout.relist(file, [each.node for each in old], [(each.node, each.spec.item) for each in ordered])]
    indent, source = file.indent(statement.start_byte), file.text(statement)
    if "\n" in source or len(indent + source) <= width or old[0].spec.name in ("", "*"):
        return []
    items = "".join(f"{indent}    {each.spec.item},\n" for each in old)
    return [layout.renamed(statement, f"{old[0].spec.head}(\n{items}{indent})")]


def _placed(file: File, group: list[Node], statement: Node, order: Key | None) -> list[Edit]:
    ordered = sorted(group, key=lambda each: order(entries(each)[0].spec)) if order else group
    if ordered.index(statement) == group.index(statement):
        return []
    lines = [file.between(*_lines(file, each)).removesuffix("\n") + "\n" for each in ordered]
    return [(_lines(file, group[0])[0], _lines(file, group[-1])[1], "".join(lines))]


def _lines(file: File, statement: Node) -> tuple[int, int]:
    return file.line_start(statement.start_byte), file.line_end(statement.end_byte)


def _groups(file: File) -> list[list[Node]]:
    """Runs of import statements with nothing between them."""
    alone = [each for each in statements(file) if layout.has_own_lines(file, each)]
    groups = [alone[:1]] if alone else []
    for above, below in pairwise(alone):
        if above.parent != below.parent or above.end_point[0] + 1 != below.start_point[0]:
            groups.append([])
        groups[-1].append(below)
    return groups


def _head(file: File) -> list[Node]:
    """The first run of top-level imports. Dunder assignments may stand before it."""
    head: list[Node] = []
    for each in children(file.root):
        if each.type in STATEMENTS:
            head.append(each)
        elif not (_is_docstring(each) or (re.match(r"__\w+__ *=", text(each)) and not head)):
            break
    return head


def _is_docstring(statement: Node) -> bool:
    return statement.type == "expression_statement" and statement.children[0].type == "string"


def _is_top(statement: Node) -> bool:
    top = layout.top_statement(statement)
    return top == statement or (top.type == "if_statement" and is_guarded(statement))


def _section(modules: Modules, path: str, spec: Spec) -> int:
    if spec.module == "__future__":
        return 0
    if spec.module.startswith("."):
        return _RELATIVE
    if spec.module.partition(".")[0] in sys.stdlib_module_names:
        return _STANDARD
    return _FOREIGN if modules.resolve(path, spec.module) is None else _OWN
