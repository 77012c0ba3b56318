"""A file's imports and exports: reading them, and changing them in the file's own style."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from pilotage.refactor import layout
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File
from pilotage.refactor.layout import children
from pilotage.tools.symbols.syntax import text, walk

_LOADERS = re.compile(
    r"import|require(\.resolve)?|import\.meta\.resolve|URL|(jest|vi|vitest|mock)\.(\w*[mM]ock\w*|\w+Actual|module)|proxyquire"
)
_QUOTED_NAME = re.compile(rb"""(?:\bfrom|\bimport|\bmodule|[(=])\s*(?:/\*.*?\*/\s*)?["'`]([^"'`\r\n]+)["'`]""")
_NAMING_NODES = ("import_statement", "export_statement", "import_require_clause", "module")


@dataclass(frozen=True)
class Link:
    """One name that a statement imports or exports.

    `name` is what it is called where it comes from (`default`, or `*` for a whole module), and `local` what it
    is called here, or outside if `exports`. `source` is empty for an export of the file's own.
    """

    statement: Node
    node: Node
    source: str
    name: str
    local: str
    exports: bool = False
    is_type: bool = False

    @property
    def meaning(self) -> tuple[str, str, str, bool]:
        return self.source, self.name, self.local, self.exports


def links(file: File) -> list[Link]:
    if "links" not in file.memo:
        file.memo["links"] = [link for statement in children(file.root) for link in _links(statement)]
    return list(file.memo["links"])


def _links(statement: Node) -> Iterator[Link]:
    defines = statement.child_by_field_name("declaration") or statement.child_by_field_name("value")
    if statement.type not in ("import_statement", "export_statement") or defines:
        return
    strings = (node for node in walk(statement) if node.type == "string")
    holders = (statement.type, "import_require_clause")
    string = next((node for node in strings if layout.is_field(node, holders, "source")), None)
    source, exports = text(string)[1:-1] if string else "", statement.type == "export_statement"
    all_types = statement.children[1].type == "type"
    for node in walk(statement):
        if node.type in ("import_specifier", "export_specifier"):
            name, alias = node.child_by_field_name("name") or node, node.child_by_field_name("alias")
            is_type = all_types or node.children[0].type == "type"
            yield Link(statement, node, source, text(name), text(alias or name), exports, is_type)
        elif node.type in ("namespace_import", "namespace_export", "import_require_clause"):
            yield Link(statement, node, source, "*", text(node.named_children[0]), exports, all_types)
        elif node.type == "identifier" and node.parent and node.parent.type == "import_clause":
            yield Link(statement, node, source, "default", text(node), exports, all_types)
        elif node.type == "*" and node.parent == statement:
            yield Link(statement, node, source, "*", "", exports, all_types)


def specifiers(file: File) -> Iterator[tuple[int, str]]:
    """Every place that names a module, with the name: statements, loaders, mocks and reference comments."""
    for match in _QUOTED_NAME.finditer(file.code):
        node = file.node_at(match.start(1))
        string = node.parent if node.type == "string_fragment" else None
        holder = string and string.parent
        if node.type == "comment":
            before = file.data[node.start_byte : match.start(1)]
            found = bool(re.search(rb"(<reference +path *=|import\()\s*.$", before))
        elif holder and holder.type == "arguments" and holder.parent:
            callee = holder.parent.child_by_field_name("function") or holder.parent.child_by_field_name("constructor")
            found = bool(callee and _LOADERS.fullmatch(text(callee)))
        else:
            found = bool(holder and holder.type in _NAMING_NODES)
        if found and b"${" not in match[1]:
            yield match.start(1), match[1].decode("utf-8", "surrogateescape")


def remove(draft: Draft, path: str, unwanted: Iterable[Link]) -> None:
    """Remove imports and exports. They may be from an earlier content of the file."""
    file, edits, emptied, gone = draft.file(path), [], [], {link.meaning for link in unwanted}
    for statement in {link.statement for link in links(file) if link.meaning in gone}:
        mine = [link for link in links(file) if link.statement == statement]
        kept = [link for link in mine if link.meaning not in gone]
        items = [(link.node, file.text(link.node)) for link in kept if _is_listed(link)]
        if not kept:
            emptied.append(statement)
        elif items and all(_is_listed(link) or link in kept for link in mine):
            edits.append(layout.relist(file, [link.node for link in mine if _is_listed(link)], items))
        else:
            parts = [file.text(link.node) for link in kept if not _is_listed(link)]
            if items:
                parts.append(f"{{ {', '.join(source for _, source in items)} }}")
            clause = next(each for each in statement.children if each.type == "import_clause")
            edits.append(layout.renamed(clause, ", ".join(parts)))
    draft.edit(path, edits + layout.without_statements(file, emptied))


@dataclass(frozen=True)
class Wish:
    """A link to be made. `near` is the specifier of the statement that it replaces, if any."""

    source: str
    name: str
    local: str
    exports: bool = False
    is_type: bool = False
    near: str = ""


def add(draft: Draft, path: str, wish: Wish, model: File) -> None:
    """Add an import or an export. `model` lends its style to a file that has no imports of its own."""
    file = draft.file(path)
    same = [link for link in links(file) if (link.source, link.exports) == (wish.source, wish.exports)]
    if any((link.name, link.local) == (wish.name, wish.local) and link.is_type <= wish.is_type for link in same):
        return
    item = wish.name if wish.local == wish.name else f"{wish.name} as {wish.local}"
    inline = wish.is_type and any(first.type == "type" for link in links(file) for first in link.node.children[:1])
    listed = filter(_is_listed, same)
    fitting = [link for link in listed if (link.statement.children[1].type == "type") == (wish.is_type and not inline)]
    if fitting and wish.name not in ("*", "default"):
        old = [link.node for link in fitting if link.statement == fitting[0].statement]
        new = f"type {item}" if inline else item
        items = layout.with_item([(node, file.text(node)) for node in old], new, lambda it: it.removeprefix("type "))
        draft.edit(path, [layout.relist(file, old, items)])
    else:
        sourced = [link.statement for link in links(file) if link.source]
        # A component's script may be indented.
        line = file.indent(sourced[0].start_byte) + _line(file, wish, item) if sourced else _line(model, wish, item)
        draft.edit(path, [_new_statement(file, wish, line)])


def _line(model: File, wish: Wish, item: str) -> str:
    samples = [model.text(link.statement) for link in links(model) if link.source]
    quoted = samples[0] if samples else model.between(0, len(model.data))
    quote = "'" if quoted.count("'") > quoted.count('"') else '"'
    semicolon = samples[0].endswith(";") if samples else b";" in model.data
    pad = "" if any(re.search(r"\{\w", each) for each in samples) else " "
    what = f"{{{pad}{item}{pad}}}"
    if wish.name == "*":
        what = f"* as {wish.local}" if wish.local else "*"
    elif wish.name == "default" and not wish.exports:
        what = wish.local
    keyword = ("export" if wish.exports else "import") + (" type" if wish.is_type else "")
    return f"{keyword} {what} from {quote}{wish.source}{quote}{';' if semicolon else ''}\n"


def _new_statement(file: File, wish: Wish, line: str) -> Edit:
    """The edit that adds a statement: in its sorted place, else by the one it replaces, else after the last."""
    sourced = {link.statement: link for link in links(file) if link.source}
    kin = [link for link in sourced.values() if link.exports == wish.exports]
    group = [link for link in kin if link.source.startswith(".") == wish.source.startswith(".")]
    orders = (str.lower, lambda source: (-source.count("../"), source.lower()), str)
    key = layout.order_of([[link.source for link in group]], orders) if len(group) > 1 else None
    if key and (later := [link for link in group if key(link.source) > key(wish.source)]):
        return layout.inserted(file, file.line_start(later[0].statement.start_byte), line)
    if kin and not group and not wish.source.startswith("."):
        return layout.inserted(file, file.line_start(kin[0].statement.start_byte), line)
    replaced = [link for link in kin if link.source == wish.near and not key]
    if anchors := replaced or group or kin or [link for link in sourced.values() if not link.exports]:
        last = anchors[-1]
        return layout.inserted(file, file.line_end(last.statement.end_byte), line, last.exports != wish.exports)
    first = next((each for each in children(file.root) if not re.match(r"""#!|["']use \w+""", text(each))), None)
    return layout.inserted(file, layout.with_comments(file, first)[0] if first else len(file.data), line, 1, 1)


def _is_listed(link: Link) -> bool:
    return link.node.type.endswith("specifier")
