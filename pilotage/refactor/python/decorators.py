"""A definition's decorators, and which of them may call it, or register it under its name."""

import re

from tree_sitter import Node

from pilotage.refactor.files import File
from pilotage.refactor.layout import children
from pilotage.refactor.python.names import Names
from pilotage.tools.symbols.syntax import text

# These neither keep a definition anywhere, nor look at its name or at its arguments.
_TRANSPARENT = re.compile(
    r"(.*\.)?((static|class|abstract)\w*method|\w*property|[gs]etter|deleter|overload|override|final|(lru_)?cache"
    r"|(async)?contextmanager|wraps|dataclass|total_ordering|runtime_checkable|unique|no_type_check|fixture)"
    r"|attrs?\.\w+|(pytest\.)?mark\..*"
)


def of(definition: Node) -> list[Node]:
    """The expressions after each `@`."""
    around = definition.parent if definition.parent and definition.parent.type == "decorated_definition" else None
    return [children(each)[0] for each in children(around)[:-1]]


def callee(decorator: Node) -> Node:
    return decorator.children[0] if decorator.type == "call" else decorator


def has(definition: Node, name: str) -> bool:
    return any(text(callee(each)).rpartition(".")[2] == name for each in of(definition))


def opaque(definition: Node) -> list[Node]:
    """The decorators that may do anything with the definition."""
    return [each for each in of(definition) if not _TRANSPARENT.fullmatch(text(callee(each)))]


def may_read_name(names: Names, file: File, decorator: Node) -> bool:
    """Whether a decorator may use the name. False only for a function of the repository that never asks for one."""
    own = [node.parent or node for _, node in names.bound(names.of(file, callee(decorator)))]
    return not own or any(each.type != "function_definition" or "name__" in text(each) for each in own)
