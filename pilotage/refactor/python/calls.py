"""Reading a Python call, and fitting its arguments to a changed parameter list."""

import re
from dataclasses import dataclass
from itertools import takewhile

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor import evaluation
from pilotage.refactor.files import Edit, File
from pilotage.refactor.layout import Item, children, is_field, relist, renamed, spliced
from pilotage.refactor.python import decorators, parameters, scopes
from pilotage.refactor.python.parameters import Parameter
from pilotage.refactor.signatures import Request
from pilotage.tools.symbols.syntax import text


@dataclass(frozen=True)
class Call:
    """A call to mend. It `is_inside` if it stands within one of the functions that change."""

    file: File
    arguments: Node
    is_inside: bool

    @property
    def spreads(self) -> bool:
        return any(node.type == "list_splat" for node in children(self.arguments))


def expression(node: Node) -> Node:
    return node.parent if node.parent and scopes.role(node) == "attribute" else node


def arguments_of(node: Node) -> Node | None:
    callee = expression(node)
    call = callee.parent if is_field(callee, "call", "function") else None
    return call.child_by_field_name("arguments") if call else None


def may_call(use: Node, definition: Node) -> bool:
    """Whether a use may mean a method. It is false only for a call that the method would reject."""
    function, arguments = definition.parent, arguments_of(use)
    if not (arguments and function and is_field(definition, "function_definition", "name")) or decorators.of(function):
        return True
    taken = parameters.read(function)
    written = children(arguments) if arguments.type == "argument_list" else [arguments]
    keywords, kinds = set(map(_keyword, written)) - {""}, {each.kind for each in taken}
    plain = [each for each in written if each.type not in ("keyword_argument", "list_splat", "dictionary_splat")]
    slots = [each for each in taken if each.kind in ("positional", "either")]
    # On a class, the first argument is the object.
    may_be_class = re.search(r"(cls|[ck]lass_*|\b[A-Z]\w*|\btype\(.*\))$", text(children(use.parent)[0])[-80:])
    is_unbound = may_be_class or [text(each) for each in plain[:1]] == ["self"]
    has_too_many = len(plain) > len(slots) - (0 if is_unbound else 1) and "star" not in kinds
    if has_too_many or (keywords - {each.name for each in taken} and "stars" not in kinds):
        return False
    missing = [each for each in slots[1 + len(plain) :] if not each.has_default and each.name not in keywords]
    return not missing or len(plain) + len(keywords) < len(written)


def hides_arguments(call: Call, old: list[Parameter], new: list[Parameter], request: Request) -> bool:
    """Whether `*args` or `**kwargs` may hold an argument that has to change."""
    given = _Given(call, old, new)
    unseen = {*request.remove, *request.rename} - {*given.by_position, *map(_keyword, given.keywords)}
    has_stars = any(node.type == "dictionary_splat" for node in given.keywords)
    return (call.spreads and given.is_shifted) or (bool(unseen) and has_stars)


def refitted(
    call: Call, old: list[Parameter], new: list[Parameter], request: Request, edits: list[Edit]
) -> tuple[Edit, str]:
    """The edit to a call's arguments, and what it may upset. It takes in those of the `edits` that lie inside them."""
    file, given = call.file, _Given(call, old, new)
    items, named = _placed(call, given, new, request, edits)
    items += [(node, spliced(file, *node.byte_range, edits)) for node in given.surplus]
    kept = _kept_keywords(call, given, new, request, edits)
    stars = [item for item in kept if item[1].startswith("**")]
    items += [item for item in named if item[0]] + [item for item in kept if item not in stars]
    items += [item for item in named if not item[0]] + stars
    for node in given.written:  # edits inside an argument that is gone
        spliced(file, *node.byte_range, edits)
    upset = evaluation.upset(given.written, items, request)
    if call.arguments.type != "generator_expression":
        return relist(file, given.written, items, call.arguments.start_byte + 1), upset
    if [node for node, _ in items] == given.written and items[0][1][0] == "(":
        return renamed(call.arguments, items[0][1]), upset
    return renamed(call.arguments, f"({', '.join(source for _, source in items)})"), upset


class _Given:
    """A call's arguments, matched with the old parameters. `ahead` are the new ones in front of what `*args` fills."""

    def __init__(self, call: Call, old: list[Parameter], new: list[Parameter]) -> None:
        self.written = [call.arguments] if call.arguments.type == "generator_expression" else children(call.arguments)
        plain = [node for node in self.written if node.type not in ("keyword_argument", "dictionary_splat")]
        self.keywords = [node for node in self.written if node not in plain]
        slots = parameters.slots(old)
        self.by_position = dict(zip(slots, takewhile(lambda node: node.type != "list_splat", plain), strict=False))
        self.surplus = plain[len(self.by_position) :]
        # What `*args` fills stays right if those parameters still stand last, and all before them are passed in order.
        unseen = slots[len(self.by_position) :]
        filled = [each for each in new if each.kind in ("positional", "either") and (each.was or not each.has_default)]
        self.ahead = filled[: max(len(filled) - len(unseen), 0)]
        self.is_shifted = [each.was for each in filled[len(self.ahead) :]] != unseen


def _placed(
    call: Call, given: _Given, new: list[Parameter], request: Request, edits: list[Edit]
) -> tuple[list[Item], list[Item]]:
    """The arguments that go by position, and those that come to need a keyword."""
    by_position: list[Item] = []
    named: list[Item] = []
    in_order = True
    for each in (each for each in new if each.kind in ("positional", "either", "keyword")):
        value, node = _value(call, each, request), given.by_position.get(each.was)
        if value is None and not each.was and not each.has_default:
            raise ToolError(
                f"{call.file.place(call.arguments.start_byte)} needs an argument for {each.name}. "
                "Give it in `values`, or give a default."
            )
        source = value if value is not None else spliced(call.file, *node.byte_range, edits) if node else None
        must = each.kind == "positional" or (given.surplus and not call.spreads)
        if (each.was and each.was in map(_keyword, given.keywords)) or source is None:
            in_order = in_order and each.kind == "keyword"
        elif (
            in_order
            and each.kind != "keyword"
            and (node or must or not each.has_default)
            and (node or not call.spreads or (each in given.ahead and not given.is_shifted))
        ):
            by_position.append((node, source))
        else:
            in_order = False
            is_walrus = value is None and node and node.type == "named_expression"
            named.append((node, f"{each.name}=({source})" if is_walrus else f"{each.name}={source}"))
    return by_position, named


def _kept_keywords(call: Call, given: _Given, new: list[Parameter], request: Request, edits: list[Edit]) -> list[Item]:
    renamed_to = {each.was: each for each in new if each.was}
    kept: list[Item] = []
    for node in (node for node in given.keywords if _keyword(node) not in request.remove):
        source = spliced(call.file, *node.byte_range, edits)
        if now := renamed_to.get(_keyword(node)):
            value = _value(call, now, request)
            source = now.name + (f"={value}" if value else source[len(now.was) :])
        kept.append((node, source))
    return kept


def _value(call: Call, parameter: Parameter, request: Request) -> str | None:
    """A parameter's new argument. A function that gains the parameter itself, as in recursion, passes it on."""
    if call.is_inside and not parameter.was:
        return parameter.name
    return request.value(parameter.name, call.file.path)


def _keyword(node: Node) -> str:
    return text(node.children[0]) if node.type == "keyword_argument" else ""
