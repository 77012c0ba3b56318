"""Where a function whose signature changes is passed as a value, what is passed must take the old arguments."""

import re
from dataclasses import dataclass, field

from tree_sitter import Node

from pilotage.refactor.by_server import unsure
from pilotage.refactor.draft import Draft, Edit, File
from pilotage.refactor.layout import children, is_field, renamed
from pilotage.refactor.python import adapters, flows, parameters, scopes, style
from pilotage.refactor.python.calls import expression
from pilotage.refactor.python.classes import Classes, Site
from pilotage.refactor.python.imports import Spec
from pilotage.refactor.python.names import Names, Ref
from pilotage.refactor.python.parameters import Parameter
from pilotage.refactor.signatures import Request
from pilotage.tools.syntax import text

_KEEP_A_FUNCTION = r"(static|class|abstract)method|overload|override|final|(lru_)?cache|contextmanager"


@dataclass
class Handed:
    """`borrowed` has the names that files come to use of `functools`."""

    is_wrapped: bool = False
    borrowed: list[tuple[File, str]] = field(default_factory=list)

    def add_imports(self, draft: Draft, names: Names) -> None:
        for file, name in dict.fromkeys(self.borrowed):
            style.add_import(draft, names.modules, file.path, Spec("functools", name))
            style.tidy(draft, file.path, file)


def mend(
    draft: Draft,
    names: Names,
    values: list[Site],
    functions: list[Site],
    request: Request,
    edits: dict[str, list[Edit]],
) -> Handed:
    """The first of the `functions` is the one that was named."""
    function, handed = functions[0][1], Handed()
    old, receiver = parameters.read(function), parameters.receiver(function)
    new = parameters.changed(old, request, receiver)
    wraps = request.moves_arguments and _stays_a_function(names, *functions[0])
    wraps = wraps and all(adapters.is_only_handed_on(node) for _, node in values)
    # A lambda would hide that it is a coroutine, and would look a method's object up again.
    is_async = any(text(each).startswith("async") for _, each in functions)
    for file, node in values:
        is_bound = wraps and expression(node) != node and _is_bound(names, file, node, function)
        was, now = (each[receiver * is_bound :] for each in (old, new))
        is_steady = not is_bound or adapters.is_steady(file, node)
        more = adapters.adapter(file, node, was, now, request) if wraps and is_steady and not is_async else None
        if wraps and not more and (more := _partial(names, file, node, was, now, request)):
            handed.borrowed.append((file, "partial"))
        if more and _is_asked_its_name(names, file, node):
            more[-1] = renamed(expression(node), f"wraps({text(expression(node))})({more[-1][2]})")
            handed.borrowed.append((file, "wraps"))
        if more:
            edits.setdefault(file.path, []).extend(more)
            unsure(draft, file, node, "Where it is passed as a value, a wrapper keeps the old parameters")
            handed.is_wrapped = True
        else:
            unsure(draft, file, node, "It is also used without being called, so that caller is unchanged")
    return handed


def _stays_a_function(names: Names, file: File, function: Node) -> bool:
    """A wrapper would hide a class, and whatever object a decorator makes of a function."""
    around = function.parent if function.parent and function.parent.type == "decorated_definition" else None
    for written in (children(each)[0] for each in children(around)[:-1]):
        callee = written.children[0] if written.type == "call" else written
        own = (node.parent or node for _, node in names.bound(names.of(file, callee)))
        is_known = re.fullmatch(_KEEP_A_FUNCTION, text(callee).rpartition(".")[2])
        if not is_known and not any(_gives_a_function(each, written.type == "call") for each in own):
            return False
    return not text(function).startswith("def __init__")


def _gives_a_function(decorator: Node, is_called: bool) -> bool:
    """It wraps the function that it is given, or hands it back without setting anything on it."""
    if decorator.type != "function_definition":
        return False
    given = [each.name for each in parameters.read(decorator)[:1] if not is_called]
    results = {text(value) for value, _ in flows.results(decorator) if value.type != "type"}
    is_same = given and results == {*given} and not re.search(rf"\b{given[0]}\.\w+ =|setattr", text(decorator))
    return bool(is_same or re.search(r"@(\w+\.)?wraps\(", text(decorator)))


def _is_asked_its_name(names: Names, file: File, node: Node) -> bool:
    """Whether it is given to a function of the repository that reads or copies a name or a docstring."""
    call = holder.parent if (holder := expression(node).parent) and holder.type == "argument_list" else None
    if not call or call.type != "call" or names.variable(file, node, "wraps") - {Ref("?functools.wraps")}:
        return False
    takers = (each.parent or each for _, each in names.bound(names.of(file, call.children[0])))
    pattern = r"\b(wraps|update_wrapper)\(|\.__(name|qualname|doc)__"
    return any(each.type == "function_definition" and re.search(pattern, text(each)) for each in takers)


def _is_bound(names: Names, file: File, node: Node, function: Node) -> bool:
    """Whether taking the attribute fills the method's first parameter."""
    owner = children(node.parent)[0]
    on_class = bool(re.fullmatch(r"cls|type\(\w+\)|.*\.__class__", text(owner)))
    on_class = on_class or any(map(Classes(names).site, names.of(file, owner)))
    is_class_method = "@classmethod" in text(function.parent or function).partition("def ")[0]
    return bool(parameters.receiver(function)) and (is_class_method or not on_class)


def _partial(
    names: Names, file: File, node: Node, old: list[Parameter], new: list[Parameter], request: Request
) -> list[Edit] | None:
    """It serves where parameters are only added in front. On a class it would not be bound as a method."""
    added, whole = new[: len(new) - len(old)], expression(node)
    values = [request.value(each.name, file.path) for each in added]
    if new[len(added) :] != old or not all(values) or request.values.keys() - {each.name for each in added}:
        return None
    is_set = is_field(whole, "assignment", "right") and re.match(r"(?!self\.)\w+\.", text(whole.parent or whole))
    is_taken = names.variable(file, node, "partial") - {Ref("?functools.partial")}
    if is_set or is_taken or next(scopes.scopes(node)).type == "class_definition":
        return None
    return [renamed(whole, f"partial({', '.join([file.text(whole), *filter(None, values)])})")]
