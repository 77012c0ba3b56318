"""Keeping `__all__` true."""

from tree_sitter import Node

from pilotage.refactor import layout
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import File
from pilotage.refactor.layout import children
from pilotage.refactor.python import import_style
from pilotage.tools.symbols.syntax import text, walk


def remove_exports(draft: Draft, path: str, names: list[str]) -> None:
    file, edits = draft.file(path), []
    for old in map(children, _lists(file)):
        kept = [(item, text(item)) for item in old if text(item)[1:-1] not in names]
        if len(kept) < len(old):
            edits.append(_as_sequence(file, layout.relist(file, old, kept)))
    draft.edit(path, edits)


def add_exports(draft: Draft, path: str, names: list[str], create: bool) -> None:
    """Add names to `__all__`. With `create`, a file that has no `__all__` gets one."""
    if create and names and not _lists(file := draft.file(path)):
        draft.edit(path, [layout.inserted(file, import_style.after_imports(file), "__all__ = []\n", 1, 2)])
    for name in names:
        lists = _lists(file := draft.file(path))
        if lists and not any(text(item)[1:-1] == name for each in lists for item in children(each)):
            old = children(lists[0])
            quote = text(old[0])[0] if old and old[0].type == "string" else '"'
            written = f"{quote}{name}{quote}"
            items = layout.with_item([(each, text(each)) for each in old], written, lambda each: each[1:-1])
            draft.edit(path, [_as_sequence(file, layout.relist(file, old, items, lists[0].start_byte + 1))])


def _lists(file: File) -> list[Node]:
    statements = (each for each in children(file.root) if text(each).startswith("__all__"))
    return [node for each in statements for node in walk(each) if node.type in ("list", "tuple", "expression_list")]


def _as_sequence(file: File, edit: tuple[int, int, str]) -> tuple[int, int, str]:
    """An edit to `__all__`, with the comma that a tuple of one needs."""
    start, end, new = edit
    lone = new and "," not in new and file.data[end:].lstrip(b" \t\r\n")[:1] not in b",]"
    return start, end, f"{new}," if lone else new
