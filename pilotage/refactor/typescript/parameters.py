"""A TypeScript or JavaScript parameter list, and what a requested change makes of it."""

import re
from dataclasses import dataclass, replace

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.files import File
from pilotage.refactor.layout import children
from pilotage.refactor.signatures import Request
from pilotage.refactor.targets import Target
from pilotage.tools.symbols.syntax import text


@dataclass(frozen=True)
class Parameter:
    """One parameter. `index` is its place before the change, and None for a new one."""

    name: str
    index: int | None
    optional: bool
    source: str

    @property
    def is_rest(self) -> bool:
        return self.source.startswith("...")


def written(function: Node) -> list[Node]:
    lone = function.child_by_field_name("parameter")
    found = [lone] if lone else children(function.child_by_field_name("parameters"))
    return [node for node in found if node.type != "decorator" and not re.match(r"this\b", text(node))]


def read(node: Node, index: int | None) -> Parameter:
    pattern = node.child_by_field_name("pattern") or node.child_by_field_name("left") or node
    optional = node.type in ("optional_parameter", "assignment_pattern") or bool(node.child_by_field_name("value"))
    return Parameter(text(pattern).removeprefix("..."), index, optional or text(pattern).startswith("..."), text(node))


def of(function: Node) -> list[Parameter]:
    return [read(node, index) for index, node in enumerate(written(function))]


def in_own_names(request: Request, old: list[Parameter], overloads: list[Node]) -> Request:
    """The request in the implementation's names. It may have named a parameter as any overload does."""
    own = [each.name for each in old]
    pairs = (pair for function in overloads for pair in zip(written(function), old, strict=False))
    alias = {name: each.name for node, each in pairs if (name := read(node, None).name) not in own and not each.is_rest}
    for name in (*request.rename.values(), *(re.split(r"[^\w$]", each)[0] for each in request.add)):
        alias.pop(name, None)
    return replace(
        request,
        remove=[alias.get(name, name) for name in request.remove],
        rename={alias.get(name, name): new for name, new in request.rename.items()},
        order=[alias.get(name, name) for name in _folded(list(request.order), old, overloads)],
        values={alias.get(name, name): value for name, value in request.values.items()},
    )


def _folded(order: list[str], old: list[Parameter], overloads: list[Node]) -> list[str]:
    """An order with the rest parameter in place of an overload's own, if those stay last and in their order."""
    if not old or not old[-1].is_rest or old[-1].name in order:
        return order
    for function in overloads:
        spelt = [each.name for each in of(function)[len(old) - 1 :]]
        if (named := [name for name in order if name in spelt]) and order[-len(named) :] == spelt[: len(named)]:
            head = order[: -len(named)]
            if not any(each.name in head for other in overloads for each in of(other)[len(old) - 1 :]):
                return [*head, old[-1].name]
    return order


def _parsed(source: str) -> Node:
    """The tree of a file with one function, which has these parameters."""
    return File("added.ts", f"function f({source}) {{}}".encode()).root


def changed(old: list[Parameter], request: Request, target: Target) -> list[Parameter]:
    added = []
    for source in request.add:
        root = _parsed(source)
        if root.has_error or len(nodes := written(root.children[0])) != 1:
            raise ToolError(f"{source!r} is not a parameter.")
        added.append(read(nodes[0], None))
    request.check([each.name for each in old], [each.name for each in added], str(target))
    kept = (each for each in old if each.name not in request.remove)
    new = [replace(each, name=request.rename.get(each.name, each.name)) for each in kept]
    for each in added:
        blocks = (i for i, other in enumerate(new) if other.is_rest or (other.optional and not each.optional))
        new.insert(next(blocks, len(new)), each)
    new = [{each.name: each for each in new}[name] for name in request.ordered([each.name for each in new])]
    if rest := next((each for each in new[:-1] if each.is_rest), None):
        raise ToolError(f"{rest.name} takes the remaining arguments, so it must stand last. Choose another order.")
    return new


def without_default(source: str) -> str:
    """A parameter for a signature with no body: `name?: type` in place of `name: type = value`."""
    node = written(_parsed(source).children[0])[0]
    if not (value := node.child_by_field_name("value")):
        return source
    guessed = {"number": "number", "string": "string", "true": "boolean", "false": "boolean"}.get(value.type, "unknown")
    kind = node.child_by_field_name("type")
    return f"{text(node.child_by_field_name('pattern') or node)}?{text(kind) if kind else f': {guessed}'}"


def well_ordered(sources: list[str]) -> list[str]:
    """The parameters, with `name: type | undefined` for each `name?: type` before a required one."""
    result, is_followed = [], False
    for given in reversed(sources):
        source = given
        optional = re.fullmatch(r"([\w$ ]+)\?\s*(?::\s*(.*))?", source, re.DOTALL)
        if optional and is_followed:
            kind = f"({optional[2]})" if re.search(r"=>|\bextends\b", optional[2] or "") else optional[2]
            kind = kind if not kind or kind.endswith("undefined") else f"{kind} | undefined"
            source = f"{optional[1]}: {kind}" if kind else optional[1]
        is_followed = is_followed or not all(each.optional for each in of(_parsed(source).children[0]))
        result.append(source)
    return result[::-1]


def before_tail(old: list[Parameter], new: list[Parameter], start: int) -> list[Parameter] | None:
    """The new parameters in front of the old ones from `start` on, if those still stand last and in their order."""
    tail = [each.index for each in old[start:]]
    head = new[: len(new) - len(tail)]
    return head if [each.index for each in new[len(head) :]] == tail else None
