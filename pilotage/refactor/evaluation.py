"""Arguments that run code, which a changed call may drop or evaluate in another order."""

import re
from collections.abc import Iterator
from itertools import combinations

from tree_sitter import Node

from pilotage.refactor.layout import Item
from pilotage.refactor.signatures import Request
from pilotage.tools.symbols.syntax import text, walk

_RUNS = re.compile(r"call|await|yield|named_expression|(call|new|await|yield|update|.*assignment)_expression")
_RUNS_LATER = ("lambda", "arrow_function", "function_expression", "method_definition")


def upset(before: list[Node], after: list[Item], request: Request) -> str:
    """Why a call may no longer do what it did, though each parameter gets the right argument. Else empty."""
    values = {value for globs in request.values.values() for value in globs.values()}
    kept = [node for node, source in after if node and re.sub(r"^\w+=", "", source) not in values]
    for node in before:
        if node not in kept and _runs(node) and text(node) not in (source for _, source in after):
            return f"This call no longer evaluates {_short(node)}, which may have had an effect."
    for first, second in combinations(kept, 2):
        if first.start_byte > second.start_byte and _may_interfere(first, second):
            return f"This call now evaluates {_short(first)} before {_short(second)}, and one may affect the other."
    return ""


def _may_interfere(first: Node, second: Node) -> bool:
    """Both run code, or one does and they share a name."""
    running = [_runs(first), _runs(second)]
    return all(running) or (any(running) and bool(_names(first) & _names(second)))


def _evaluated(argument: Node) -> Iterator[Node]:
    return (node for node in walk(argument, lambda each: each.type not in _RUNS_LATER) if node.is_named)


def _runs(argument: Node) -> bool:
    return any(_RUNS.fullmatch(node.type) for node in _evaluated(argument))


def _names(argument: Node) -> set[str]:
    return {text(node) for node in _evaluated(argument) if node.type in ("identifier", "this")}


def _short(argument: Node) -> str:
    written = " ".join(text(argument).split())
    return written if len(written) <= 60 else f"{written[:57]}..."
