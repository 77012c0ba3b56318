"""Keeping `__all__` true."""

from tree_sitter import Node

from pilotage.refactor import layout
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.layout import children
from pilotage.refactor.python import import_style
from pilotage.tools.symbols.syntax import text, walk


def remove_exports(draft: Draft, path: str, names: list[str]) -> None:
    file = draft.file(path)
    edits = [
        layout.relist(file, children(each), kept)
        for each in _lists(file)
        if len(kept := [(item, text(item)) for item in children(each) if text(item)[1:-1] not in names])
        < len(children(each))
    ]
    draft.edit(path, [_as_sequence(file, edit) for edit in edits])


def add_exports(draft: Draft, path: str, names: list[str], create: bool) -> None:
    """With `create`, a file that has no `__all__` gets one."""
    if create and names and not _lists(file := draft.file(path)):
        draft.edit(path, [layout.inserted(file, import_style.after_imports(file), "__all__ = []\n", 1, 2)])
    for name in names:
        if (lists := _lists(file := draft.file(path))) and name not in [
            text(i)[1:-1] for each in lists for i in children(each)
        ]:
            old = children(lists[0])
            quote = text(old[0])[0] if old and old[0].type == "string" else '"'
            items = layout.with_item(
                [(each, text(each)) for each in old], f"{quote}{name}{quote}", lambda each: each[1:-1]
            )
            draft.edit(path, [_as_sequence(file, layout.relist(file, old, items, lists[0].start_byte + 1))])


def _lists(file: File) -> list[Node]:
    statements = (each for each in children(file.root) if text(each).startswith("__all__"))
    return [node for each in statements for node in walk(each) if node.type in ("list", "tuple", "expression_list")]


def _as_sequence(file: File, edit: tuple[int, int, str]) -> tuple[int, int, str]:
    """A tuple of one needs its comma."""
    start, end, new = edit
    lone = new and "," not in new and file.data[end:].lstrip(b" \t\r\n")[:1] not in b",]"
    return start, end, f"{new}," if lone else new
