"""Reading import statements, and restating them."""

from collections.abc import Mapping
from dataclasses import dataclass

from tree_sitter import Node

from pilotage.refactor.files import Edit, File
from pilotage.refactor.layout import ancestors, children, enclosing, has_own_lines, relist, renamed, without_statements
from pilotage.tools.symbols.syntax import text

STATEMENTS = ("import_statement", "import_from_statement", "future_import_statement")


@dataclass(frozen=True)
class Spec:
    """`from module import name as alias`; with no name, `import module as alias`."""

    module: str
    name: str = ""
    alias: str = ""

    @property
    def bound(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]

    @property
    def head(self) -> str:
        return f"from {self.module} import " if self.name else "import "

    @property
    def item(self) -> str:
        return (self.name or self.module) + (f" as {self.alias}" if self.alias else "")


@dataclass(frozen=True)
class Import:
    statement: Node
    node: Node
    spec: Spec


def statements(file: File) -> list[Node]:
    return [node.parent for node in file.named("import") if node.parent and node.parent.type in STATEMENTS]


def entries(statement: Node) -> list[Import]:
    source = statement.child_by_field_name("module_name")
    module = "".join(text(source).split()) if source else "__future__"
    found = []
    for node in statement.children_by_field_name("name") or children(statement)[-1:]:
        name, alias = node.child_by_field_name("name") or node, node.child_by_field_name("alias")
        named = (text(name), "") if statement.type == "import_statement" else (module, text(name))
        found.append(Import(statement, node, Spec(*named, text(alias) if alias else "")))
    return found


def imports(file: File) -> list[Import]:
    if "imports" not in file.memo:
        file.memo["imports"] = [each for statement in statements(file) for each in entries(statement)]
    return list(file.memo["imports"])


def import_at(node: Node) -> Import | None:
    """The entry that an identifier is part of."""
    found = entries(statement) if (statement := enclosing(node, *STATEMENTS)) else []
    return next((each for each in found if each.node.start_byte <= node.start_byte < each.node.end_byte), None)


def has_lazy_annotations(file: File) -> bool:
    return any(each.spec.name == "annotations" for each in imports(file))


def is_guarded(statement: Node) -> bool:
    """Whether only type checkers read a statement."""
    owners = (each.parent for each in ancestors(statement) if each.parent and each.type == "block")
    return any(each.type == "if_statement" and text(each.children[1]).endswith("TYPE_CHECKING") for each in owners)


def restate(file: File, changes: Mapping[Import, Spec | None]) -> list[Edit]:
    """Edits that replace or remove entries. Those that come to have another module get a statement of their own."""
    touched = {each.statement for each in changes}
    gone = {each for each in touched if not any(changes.get(entry, entry.spec) for entry in entries(each))}
    edits = [edit for each in touched - gone for edit in _restated(file, each, changes)]
    for block in {each.parent for each in gone if each.parent and each.parent.type == "block"}:
        if not gone.issuperset(inside := children(block)):
            continue
        gone -= set(inside)
        around = block.parent
        if around and is_guarded(inside[0]) and around.type == "if_statement" and around.children[-1] == block:
            gone.add(around)
        else:
            edits.append((inside[0].start_byte, inside[-1].end_byte, "pass"))
    return edits + without_statements(file, gone)


def _restated(file: File, statement: Node, changes: Mapping[Import, Spec | None]) -> list[Edit]:
    old = entries(statement)
    groups: dict[str, list[tuple[Node, Spec]]] = {old[0].spec.head: []}
    for each in old:
        if spec := changes.get(each, each.spec):
            groups.setdefault(spec.head, []).append((each.node, spec))
    filled = [group for group in groups.values() if group]
    lines = [group[0][1].head + ", ".join(spec.item for _, spec in group) for group in filled]
    module, first = statement.child_by_field_name("module_name"), filled[0][0][1]
    if bool(module) != bool(first.name) or not has_own_lines(file, statement):
        separator = "\n" + file.indent(statement.start_byte) if has_own_lines(file, statement) else "; "
        return [renamed(statement, separator.join(lines))]
    edits = [relist(file, [each.node for each in old], [(node, spec.item) for node, spec in filled[0]])]
    if module:
        edits.append(renamed(module, first.module))
    end = file.line_end(statement.end_byte)
    # Whatever a linter was told about these names still holds for them.
    remark = file.between(statement.end_byte, end).rstrip() if "noqa" in file.between(statement.end_byte, end) else ""
    more = "".join(f"{file.indent(statement.start_byte)}{line}{remark}\n" for line in lines[1:])
    if more:
        edits.append((end, end, more if file.data[:end].endswith(b"\n") else f"\n{more}"))
    return edits
