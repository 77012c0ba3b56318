"""A Python parameter list, and what a requested change makes of it."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.files import File
from pilotage.refactor.layout import children
from pilotage.refactor.python import scopes
from pilotage.refactor.signatures import Request
from pilotage.tools.symbols.syntax import text, walk

Kind = Literal["positional", "either", "keyword", "star", "stars", "marker"]


@dataclass(frozen=True)
class Parameter:
    """One parameter. `was` is its name before the change. A new one has neither that nor a `node`."""

    name: str
    was: str
    kind: Kind
    has_default: bool
    source: str
    node: Node | None


_STAR = Parameter("*", "", "marker", False, "*", None)


def read(function: Node) -> list[Parameter]:
    found = []
    for node in children(function.child_by_field_name("parameters")):
        name = next((text(each) for each in walk(node) if each.type == "identifier"), text(node))
        found.append(Parameter(name, name, "either", "default" in node.type, text(node), node))
    return _with_kinds(found)


def _with_kinds(parameters: list[Parameter]) -> list[Parameter]:
    """Each parameter with the kind that its place gives it."""
    found: list[Parameter] = []
    kind: Kind = "either"
    for each in parameters:
        source = each.source
        own = "marker" if source in "*/" else "stars" if source[:2] == "**" else "star" if source[0] == "*" else kind
        if source == "/":
            found = [replace(other, kind="positional") if other.kind == "either" else other for other in found]
        found.append(replace(each, kind=own))
        kind = "keyword" if source[0] == "*" else kind
    return found


def receiver(function: Node) -> int:
    """1 for a method whose first parameter is filled unseen, and else 0."""
    decorated = function.parent if function.parent and function.parent.type == "decorated_definition" else function
    is_static = "@staticmethod" in text(decorated).partition("def ")[0]
    return int(next(scopes.scopes(function)).type == "class_definition" and not is_static)


def slots(parameters: list[Parameter]) -> list[str]:
    """The names of those that an argument can fill by its position."""
    return [each.name for each in parameters if each.kind in ("positional", "either")]


def are_shuffled(one: list[Parameter], other: list[Parameter]) -> bool:
    """Whether two lists take a parameter of one name at different positions."""
    first, second = slots(one), slots(other)
    return any(name in second and second.index(name) != index for index, name in enumerate(first))


def are_unlike(one: list[Parameter], other: list[Parameter]) -> bool:
    """Whether two lists have different names at some position."""
    return any(name != theirs for name, theirs in zip(slots(one), slots(other), strict=False))


def in_own_names(request: Request, own: list[Parameter], model: list[Parameter]) -> Request:
    """The request as an override takes it. Where that has another name for a parameter, it keeps that name."""
    first, second = slots(model), slots(own)
    names = {each.name for each in model} & {each.name for each in own}
    if len(second) < len(first) or any(each.kind in ("star", "stars") and each.name not in names for each in own):
        return request
    alias = {theirs: ours for theirs, ours in zip(first, second, strict=False) if not names & {theirs, ours}}
    ordered = {request.rename.get(theirs, theirs): ours for theirs, ours in alias.items()}
    # Where it has the same names in other places, it is the places that a caller of the model relies on.
    first, second = ([request.rename.get(name, name) for name in side] for side in (first, second))
    is_whole = sorted(first) == sorted(second) and set(first[1:]) <= set(request.order)
    places = dict(zip(first, second, strict=True)) if is_whole else ordered
    return replace(
        request,
        remove=[alias.get(name, name) for name in request.remove],
        order=[places.get(name, name) for name in request.order],
        values={ordered.get(name, name): value for name, value in request.values.items()},
    )


def additions(request: Request) -> list[Parameter]:
    """The parameters that a request adds. One written after `*, ` can only be passed by keyword."""
    added = []
    for source in request.add:
        _valid(source, f"{source!r} is not a parameter")
        file = File("added.py", f"def f({source}): pass".encode())
        added += [replace(each, was="", node=None) for each in read(file.root.children[0]) if each.kind != "marker"]
    for value in (value for globs in request.values.values() for value in globs.values()):
        _valid(f"x=({value})", f"{value!r} is not an expression")
    return added


def changed(old: list[Parameter], request: Request, receiver: int) -> list[Parameter]:
    """The parameters after a change. `receiver` is 1 for a method, whose first parameter stays where it is."""
    kept = (each for each in old if each.name not in request.remove)
    new = [replace(each, name=request.rename.get(each.name, each.name)) for each in kept]
    for added in additions(request):
        new = _with(new, added, receiver)
    by_name, named = {each.name: each for each in new}, replace(request, order=[n for n in request.order if n != "*"])
    new = [by_name[name] for name in named.ordered(list(by_name))]
    new = _with_kinds(_with_star(new, request.order, receiver) if "*" in request.order else new)
    new = [each for each in new if each.source != "*" or any(other.kind == "keyword" for other in new)]
    new = new[1:] if new and new[0].source == "/" else new
    stars = {"star": "*", "stars": "**"}
    shape = ", ".join(stars.get(each.kind, "") + each.name + ("=..." if each.has_default else "") for each in new)
    _valid(shape, f"({shape}) is not a valid parameter list")
    return new


def _with(parameters: list[Parameter], added: Parameter, receiver: int) -> list[Parameter]:
    """The list with a new parameter: last among its kind, and if required, before those with defaults."""
    starred = any(each.source.startswith("*") and each.kind != "stars" for each in parameters)
    end = next((i for i, each in enumerate(parameters) if each.kind == "stars"), len(parameters))
    if added.kind == "stars":
        return [*parameters, added]
    if added.kind == "keyword" or (added.has_default and any(each.kind == "star" for each in parameters)):
        marker = [] if starred else [_STAR]
        return [*parameters[:end], *marker, replace(added, kind="keyword"), *parameters[end:]]
    is_required = not added.has_default and added.kind != "star"
    blocks = (i for i, each in enumerate(parameters) if each.source[0] == "*" or (each.has_default and is_required))
    index = max(next(blocks, len(parameters)), min(receiver, len(parameters)))
    if any(each.source == "/" for each in parameters[index:]):
        added = replace(added, kind="positional")
    return [*parameters[:index], added, *parameters[index:]]


def _with_star(parameters: list[Parameter], order: Sequence[str], receiver: int) -> list[Parameter]:
    """The star, or `*args`, goes before the parameter that follows it in `order`, or else after the last one there."""
    star = next((each for each in parameters if each.source == "*" or each.kind == "star"), _STAR)
    rest = [each for each in parameters if each != star]
    following = (i for i, each in enumerate(rest) if each.name in order[order.index("*") :])
    index = next(following, max([receiver, *(i + 1 for i, each in enumerate(rest) if each.name in order)]))
    index += [each.source for each in rest[index : index + 1]] == ["/"]
    return [*rest[:index], star, *rest[index:]]


def _valid(parameters: str, problem: str) -> None:
    try:
        compile(ast.parse(f"def f({parameters}\n): pass"), "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise ToolError(f"{problem}: {getattr(error, 'msg', error)}.") from None
