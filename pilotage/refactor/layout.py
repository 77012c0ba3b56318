"""Edits that keep a file's layout, in any language: to lists with commas, and to whole statements."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from tree_sitter import Node

from pilotage.refactor.files import Edit, File

Item = tuple[Node | None, str]
Key = Callable[[Any], Any]
NAME_ORDERS: tuple[Key, ...] = (
    lambda name: (not (name.isupper() and len(name) > 1), not name[:1].isupper(), name.lower()),
    str.lower,
    str,
)


def children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra] if node else []


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def enclosing(node: Node, *types: str) -> Node | None:
    """The nearest ancestor that has one of these types."""
    return next((each for each in ancestors(node) if each.type in types), None)


def top_statement(node: Node) -> Node:
    return [node, *ancestors(node)][-2]


def is_field(node: Node, parent_type: str | tuple[str, ...], name: str) -> bool:
    parent, types = node.parent, (parent_type,) if isinstance(parent_type, str) else parent_type
    return bool(parent and parent.type in types and node in parent.children_by_field_name(name))


def renamed(node: Node, text: str) -> Edit:
    return node.start_byte, node.end_byte, text


def is_edited(node: Node, edits: list[Edit]) -> bool:
    return any(start <= node.start_byte < end for start, end, _ in edits)


def order_of(lists: Sequence[Sequence[Any]], keys: Sequence[Key]) -> Key | None:
    """The first of some orders that all the lists are in."""
    return next((key for key in keys if all(list(map(key, each)) == sorted(map(key, each)) for each in lists)), None)


def with_item(items: list[Item], text: str, name: Callable[[str], str] = str) -> list[Item]:
    """A list with one more item: in its place if the list is sorted, else last."""
    key = order_of([[name(each) for _, each in items]], NAME_ORDERS)
    return sorted([*items, (None, text)], key=lambda item: key(name(item[1])) if key else 0)


def relist(file: File, old: list[Node], new: Sequence[Item], empty_at: int = 0) -> Edit:
    """Make a list hold other items. Each names the old item that it stands for, whose comments it keeps."""
    if not old:
        return empty_at, empty_at, ", ".join(text for _, text in new)
    start, end = old[0].start_byte, old[-1].end_byte
    tails = [file.between(node.end_byte, file.line_end(node.end_byte)) for node in old]
    alone = all(map(file.starts_line, old))
    if alone and all(re.fullmatch(r"\s*,?\s*((#|//).*)?\n", tail) for tail in tails):
        return _one_a_line(file, old, new, tails)
    gaps = [file.between(a.end_byte, b.start_byte) for a, b in pairwise(old)]
    kept = [old.index(node) for node, _ in new if node]
    parts = []
    for slot, (node, text) in enumerate(new):
        # An item keeps the gap before it. If the order changes, the gaps stay in their slots instead.
        index = slot if kept != sorted(kept) else old.index(node) if node else 0
        gap = gaps[index - 1] if 0 < index <= len(gaps) else ", "
        parts.append(gap + text if slot else text)
    if not new:
        end += len(re.match(rb"(\s*,)?", file.data[end:])[0])  # type: ignore[index]
    return start, end, "".join(parts)


def _one_a_line(file: File, old: list[Node], new: Sequence[Item], tails: list[str]) -> Edit:
    ends = [file.line_end(node.end_byte) for node in old]
    starts = [file.line_start(old[0].start_byte), *ends]
    last_comma, lines = tails[-1].lstrip().startswith(","), []
    for slot, (node, text) in enumerate(new):
        index = old.index(node) if node else -1
        head = file.between(starts[index], node.start_byte) if node else file.indent(old[0].start_byte)
        tail = re.sub(r"^[ \t]*,", "", tails[index]) if node else "\n"
        has_comma = slot < len(new) - 1 or (last_comma and not text.startswith("..."))
        lines.append(head + text + ("," if has_comma else "") + tail)
    return starts[0], ends[-1], "".join(lines)


def with_comments(file: File, node: Node) -> tuple[int, int]:
    """A statement's lines, with the comments directly above it. A file's opening comment is not one of them."""
    first = node
    while (above := first.prev_sibling) and above.type == "comment" and above.end_point[0] + 1 >= first.start_point[0]:
        if not file.starts_line(above):
            break
        if re.match(r"#!|#.*coding[:=]|///|.*(Copyright|SPDX|@license)", file.text(above), re.DOTALL):
            break
        first = above
    return file.line_start(first.start_byte), file.line_end(max(node.end_byte - 1, node.start_byte))


def has_own_lines(file: File, node: Node) -> bool:
    after = file.between(node.end_byte, file.line_end(node.end_byte))
    return file.starts_line(node) and bool(re.fullmatch(r"\s*;?\s*((#|//|/\*).*)?\s*", after))


def cut(file: File, start: int, end: int) -> Edit:
    """Remove whole lines, and of the blank lines on their two sides keep only the longer run."""
    head, rest = file.data[:start].rstrip(), file.data[end:]
    above = start - file.line_end(len(head)) if head else start
    below = file.line_start(end + len(rest) - len(rest.lstrip())) - end if rest.strip() else len(rest)
    if start == above or not rest.strip():
        return start - above, end + below, ""
    return start - min(above, below), end, ""


def without_statements(file: File, nodes: Iterable[Node]) -> list[Edit]:
    """Edits that remove statements. Those with nothing but blank lines between them are cut as one."""
    edits: list[Edit] = []
    spans: list[tuple[int, int]] = []
    for node in sorted(nodes, key=lambda node: node.start_byte):
        start, end = file.line_start(node.start_byte), file.line_end(node.end_byte)
        if not has_own_lines(file, node):
            rest = file.data[node.end_byte : end]
            edits.append((node.start_byte, end - len(re.sub(rb"^[ \t]*;?[ \t]*", b"", rest)), ""))
        elif spans and not file.between(spans[-1][1], start).strip():
            spans[-1] = spans[-1][0], end
        else:
            spans.append((start, end))
    return edits + [cut(file, *span) for span in spans]


def inserted(file: File, offset: int, text: str, blank_before: int = 0, blank_after: int = 0) -> Edit:
    """Whole lines at the start of a line, with at least so many blank lines between them and their neighbours."""
    before, after = file.between(0, offset), file.between(offset, len(file.data))
    have_before, have_after = len(before) - len(before.rstrip("\n")), len(after) - len(after.lstrip("\n"))
    lead = "\n" * (blank_before + 1 - have_before) if before.strip() else ""
    return offset, offset, lead + text + ("\n" * (blank_after - have_after) if after.strip() else "")


def spliced(file: File, start: int, end: int, edits: list[Edit]) -> str:
    """A stretch of text with the edits that lie inside it, which are taken out of the list."""
    inside = sorted(dict.fromkeys(edit for edit in edits if start <= edit[0] and edit[1] <= end), key=lambda e: e[:2])
    edits[:] = [edit for edit in edits if edit not in inside]
    parts = []
    for edit_start, edit_end, text in inside:
        parts += [file.between(start, edit_start), text]
        start = edit_end
    return "".join([*parts, file.between(start, end)])


def indented(file: File, start: int, end: int, unit: str, verbatim: Callable[[Node], bool]) -> list[Edit]:
    """Edits that indent lines by one level, but not those inside text whose blanks matter."""
    starts = [start, *(start + match.end() for match in re.finditer(rb"\n", file.data[start : end - 1]))]
    return [
        (at, at, unit)
        for at in starts
        if file.data[at : file.line_end(at)].strip()
        and not any(verbatim(node) and node.start_byte < at for node in ancestors(file.node_at(at)))
    ]
