"""One function with the old signature, for all the places that use a changed one as a value.

Unlike an arrow in each place, it has one identity, keeps the overloads, and can be named by `typeof`.
"""

from dataclasses import dataclass

from tree_sitter import Node

from pilotage.refactor import layout
from pilotage.refactor.draft import Draft, Edit, File
from pilotage.refactor.layout import children, is_field, top_statement
from pilotage.refactor.signatures import Request
from pilotage.refactor.typescript import adapters, followers, links, scopes
from pilotage.refactor.typescript.links import Link, Wish
from pilotage.refactor.typescript.names import Names, Ref, Site, is_common_export, link_at
from pilotage.refactor.typescript.parameters import Parameter
from pilotage.tools.source import Source
from pilotage.tools.syntax import text


@dataclass(frozen=True)
class StandIn:
    """`imports` has the link through which each other file got the function itself."""

    name: str
    home: File
    edits: list[tuple[File, Edit]]
    imports: dict[File, Link]

    def add_imports(self, draft: Draft) -> None:
        names = Names(draft.frozen())
        for file, link in self.imports.items():
            is_reached = names.member(names.module(file, link.source), self.name) == Ref(self.home.path, self.name)
            source = link.source if is_reached else names.modules.specifier(file.path, self.home.path, link.source)
            links.add(draft, file.path, Wish(source, self.name, self.name, is_type=link.is_type), file)
            followers.drop_unused(draft, file.path, {link.local})


def plan(
    names: Names, values: list[Site], functions: list[Site], new: list[Parameter], request: Request
) -> StandIn | None:
    """Only for a function at the top of its module, whose uses all lie in its package and get the same arguments."""
    home, last = functions[-1]
    holder = last.parent if is_field(last, "variable_declarator", "value") else last
    own = holder.child_by_field_name("name") if holder else None
    if not own or not scopes.is_variable(own) or scopes.scope_of(home, own) != home.root or adapters.receiver(last):
        return None
    name, imports = f"{text(own)}AsBefore", dict[File, Link]()
    for file, node in [*values, (home, own)]:
        is_alike = all(request.value(each.name, file.path) == request.value(each.name, home.path) for each in new)
        if not scopes.is_variable(node) or is_common_export(node) or adapters.sets_property(node) or not is_alike:
            return None
        if file.offsets(name) or names.modules.package(file.path) != names.modules.package(home.path):
            return None
        if file is not home:
            if not (link := link_at(file, scopes.bindings(file, text(node)).get(file.root, [node])[0])):
                return None
            imports[file] = link
    if any(file is not home for file, _ in functions) or not (
        parts := adapters.forwarding(home, text(own), last, new, request)
    ):
        return None
    lines = _lines(home, [each for _, each in functions], text(own), name, *parts)
    source = "".join(f"{'export ' * bool(imports)}{line}\n" for line in lines)
    edits = [(file, adapters.replaced(node, name)) for file, node in values]
    added = layout.inserted(home, home.line_end(top_statement(last).end_byte - 1), source, 1, 1)
    return StandIn(name, home, [*edits, (home, added)], imports)


def _lines(
    home: File, functions: list[Node], callee: str, name: str, listed: list[str], arguments: list[str]
) -> list[str]:
    *overloads, last = functions
    end = ";" * (b";\n" in home.data or b";\r" in home.data)

    def head(function: Node, parameters: str) -> str:
        generics, result = (adapters.copied(home, function, field) for field in ("type_parameters", "return_type"))
        return f"function {name}{generics}{parameters}{result}"

    generics = [
        text(each.child_by_field_name("name") or each) for each in children(last.child_by_field_name("type_parameters"))
    ]
    # What suits the implementation need not suit any one overload.
    callee = f"({callee} as Function)" if overloads else callee + f"<{', '.join(generics)}>" * bool(generics)
    body = f"{Source.of(home.data).indent_unit}return {callee}({', '.join(arguments)}){end}"
    signatures = [head(each, adapters.copied(home, each, "parameters")) + end for each in overloads]
    return [*signatures, head(last, f"({', '.join(listed)})") + f" {{\n{body}\n}}"]
