"""Where a variable, a parameter or a container gets its contents from, as far as the syntax of its file shows."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from tree_sitter import Node

from pilotage.refactor.draft import Draft, File
from pilotage.refactor.layout import ancestors, children, is_field
from pilotage.refactor.python import parameters, scopes
from pilotage.refactor.python.calls import arguments_of
from pilotage.tools.syntax import text, walk

_LOOPS = ("for_statement", "while_statement")


def reaching(file: File, variable: Node) -> list[Node]:
    """The bindings that a variable may hold where it stands: the last that is sure to have run, and later ones."""
    if not (scope := scopes.scope_of(file, variable)):
        return []
    bound, around = scopes.bindings(file, text(variable))[scope], set(ancestors(variable))
    if len(bound) == 1 or next(scopes.scopes(variable)) != scope:
        return bound
    earlier = [each for each in bound if _done_at(each) <= variable.start_byte]
    sure = [each for each in earlier if scopes.role(each) == "parameter" or _extent(each) in around][-1:]
    start = sure[0].start_byte if sure else 0
    loops = {each for each in around if each.type in _LOOPS and each.start_byte > start}
    return [each for each in bound if each.start_byte >= start and (each in earlier or loops & set(ancestors(each)))]


def _done_at(binding: Node) -> int:
    return (binding.parent if binding.parent and binding.parent.type == "assignment" else binding).end_byte


def _extent(binding: Node) -> Node | None:
    return next((each for each in ancestors(binding) if each.type in ("block", "module", "for_statement")), None)


def bound_to(target: Node) -> list[tuple[Node, int]]:
    """The expressions and annotations that a target takes, each with how many containers deep it looks into them."""
    holder = target.parent or target
    if is_field(target, "assignment", "left"):
        return [(each, 0) for field in ("type", "right") for each in holder.children_by_field_name(field)]
    if is_field(target, ("for_statement", "for_in_clause"), "left"):
        return [(each, 1) for each in holder.children_by_field_name("right")]
    if is_field(target, "named_expression", "name"):
        return [(children(holder)[-1], 0)]
    if holder.type == "as_pattern_target" and holder.parent and is_field(holder.parent, "with_item", "value"):
        return [(children(holder.parent)[0], 0)]
    if holder.type in ("pattern_list", "tuple_pattern"):
        return [each for source, depth in bound_to(holder) for each in _unpacked(target, source, depth)]
    return []


def _unpacked(target: Node, source: Node, depth: int) -> list[tuple[Node, int]]:
    targets = children(target.parent)
    if not depth and source.type in ("tuple", "expression_list") and len(children(source)) == len(targets):
        return [(children(source)[targets.index(target)], 0)]
    if depth == 1 and source.type == "call" and targets[1:] == [target]:
        callee, given = source.children[0], children(source.children[-1])
        if text(callee) == "enumerate" or text(callee).endswith(".items"):
            return [(each, 1) for each in given[:1] or children(callee)[:1]]
    return []


def stored_in(container: Node) -> list[tuple[Node, int]]:
    """What `container[key] = item` or `container.append(item)` puts in, as `bound_to` gives it."""
    holder = container.parent or container
    if is_field(container, "subscript", "value"):
        return [(each, depth - 1) for each, depth in bound_to(holder)]
    method = children(holder)[-1] if is_field(container, "attribute", "object") else None
    given = children(arguments_of(method))[-1:] if method else []
    if method and text(method) in ("append", "appendleft", "add", "insert", "setdefault"):
        return [(each, -1) for each in given]
    return [(each, 0) for each in given if method and text(method) in ("extend", "update")]


def declared(parameter: Node) -> list[Node]:
    """A parameter's annotation and its default."""
    holder = parameter.parent or parameter
    return [each for field in ("type", "value") for each in holder.children_by_field_name(field)]


def argument(function: Node, name: str, arguments: Node, skipped: int) -> Node | None:
    """What a call passes for a parameter, when it fills the first `skipped` unseen."""
    slots = parameters.slots(parameters.read(function))[skipped:]
    for index, each in enumerate(children(arguments) if arguments.type == "argument_list" else ()):
        if each.type == "list_splat":
            slots = []
        elif each.type == "keyword_argument":
            if text(each.children[0]) == name:
                return children(each)[-1]
        elif slots[index : index + 1] == [name]:
            return each
    return None


def results(function: Node) -> list[tuple[Node, int]]:
    """What a call gives, as `bound_to` gives it. What a fixture or a context manager yields is the result itself."""
    found = [(each, 0) for each in function.children_by_field_name("return_type")]
    is_generator = not re.search(r"fixture|contextmanager", decorators(function))
    for node in walk(function):
        if node.type in ("return_statement", "yield") and node.is_named and next(scopes.scopes(node)) == function:
            is_item = node.type == "yield" and is_generator and not text(node).startswith("yield from ")
            found += [(value, -is_item) for value in children(node)]
    return found


def decorators(function: Node) -> str:
    around = function.parent if function.parent and function.parent.type == "decorated_definition" else None
    return "".join(text(each) for each in children(around)[:-1])


def is_called_by_pytest(function: Node) -> bool:
    return text(function.child_by_field_name("name") or function).startswith("test") or _is_fixture(function)


def _is_fixture(function: Node) -> bool:
    return bool(re.search(r"@(pytest\.)?fixture\b", decorators(function)))


def from_pytest(draft: Draft, file: File, test: Node, name: str) -> Iterator[tuple[File, Node, int]]:
    """What `parametrize` or else a fixture gives to a test's parameter."""
    for decorator in children(test.parent)[:-1] if decorators(test) else ():
        given = children(children(decorator)[0].child_by_field_name("arguments"))
        if "parametrize" in text(decorator) and given[1:] and name in (names := re.findall(r"\w+", text(given[0]))):
            if len(names) == 1:
                yield file, given[1], 1
            for row in children(given[1]) if names[1:] else ():
                cells = children(row.children[-1] if row.type == "call" else row)  # pytest.param(…)
                yield from ((file, each, 0) for each in cells[names.index(name) :][:1])
            return
    shared = (str(folder / "conftest.py") for folder in PurePosixPath(file.path).parents)
    for holder in [file, *(draft.file(path) for path in shared if path in draft)]:
        bound = scopes.bindings(holder, name)
        visible = [*(scopes.scopes(test) if holder is file else [holder.root])]
        for fixture in (node.parent for scope in visible for node in bound.get(scope, ()) if node.parent != test):
            if fixture and fixture.type == "function_definition" and _is_fixture(fixture):
                yield from ((holder, *each) for each in results(fixture))
                return


def is_tested(use: Node) -> bool:
    """Whether the code around an attribute tests the class of its object."""
    return f"isinstance({text(children(use.parent)[0])}," in text(next(scopes.scopes(use)))


def is_computed(file: File, use: Node) -> bool:
    """Whether an attribute's object comes from a call or an index, there or where its variable is set."""
    owner = children(use.parent)[0]
    bound = reaching(file, owner) if owner.type == "identifier" else []
    values = [owner, *(value for each in bound for value, depth in bound_to(each) if not depth)]
    return any(each.type in ("call", "subscript") for each in values)
