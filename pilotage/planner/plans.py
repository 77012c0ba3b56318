"""Reading a plan without running it."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator

from tree_sitter import Node

from pilotage.records.errors import PilotageError
from pilotage.records.prompts import Reply
from pilotage.tools.symbols.grammars import PYTHON, parse
from pilotage.tools.symbols.syntax import lines, text, walk

MAX_PLAN_BYTES = 1_000_000
_STATEMENTS = ("expression_statement", "block", "module")


class PlanError(PilotageError):
    """A plan that cannot run, or failed. The message names the line where there is one."""


def extract(reply: Reply) -> str:
    """The plan in a reply: all of it, or what its fences hold."""
    if reply.cut_off:
        raise PlanError("The reply was cut off at the output limit, so nothing ran. Write a shorter plan.")
    plan = reply.text
    if problem := oversize(plan):
        raise PlanError(problem)
    if opening := re.search(r"^(`{3,})(?:python3?|py)?[ \t]*\r?\n", plan, re.MULTILINE | re.IGNORECASE):
        rest = plan[opening.end() :]
        # A fence may also stand inside a string of the plan; the plan ends at the first that leaves it whole.
        blocks = [rest[: end.start()] for end in re.finditer(rf"^{opening[1]}", rest, re.MULTILINE)] or [rest]
        if not _is_in_string(plan, opening.start()):
            plan = next((block for block in blocks[:50] if not _root(block).has_error), blocks[0])
    if not plan.strip():
        raise PlanError("The reply held no plan. Reply with Python that calls the tools.")
    # Models take these two for granted, and asking again would cost a whole call.
    used = {text(node.children[0]) for node in walk(_root(plan)) if node.type == "attribute"} & {"json", "re"}
    missing = sorted(name for name in used if not re.search(rf"\bimport\b.*\b{name}\b", plan))
    return "".join(f"import {name}\n" for name in missing) + plan.strip("\n") + "\n"


def oversize(plan: str) -> str:
    """Why a plan is too large, or nothing. Ask before it is parsed, stored or shown, all of which take long."""
    if len(plan.encode("utf-8", "replace")) > MAX_PLAN_BYTES:
        return f"The plan is over {MAX_PLAN_BYTES:,} bytes, the limit. Split it."
    return ""


def vet(plan: str, acting: Collection[str]) -> None:
    """Refuse what the sandbox would run differently from Python. `acting` names the tools that do more than read."""
    if problem := oversize(plan):
        raise PlanError(problem)
    for node in walk(_root(plan)):
        if node.type == "generator_expression" and (found := [n for n, _ in _calls(node) if n in acting]):
            raise PlanError(
                f"Line {lines(node).start}: a generator here runs to its end at once, so every {found[0]}() in it "
                "would be called. Use a for loop."
            )


def names(plan: str) -> set[str]:
    """The functions that a plan calls by name."""
    return {name for name, _ in _calls(_root(plan))}


def commands(plan: str) -> set[str]:
    """The shell commands that are written out in full."""
    arguments = (call.child_by_field_name("arguments") for name, call in _calls(_root(plan)) if name == "shell")
    first = (each.named_children[0] for each in arguments if each and each.named_children)
    return {value for node in first if (value := _literal(node.child_by_field_name("value") or node)) is not None}


def unused_results(plan: str) -> set[tuple[int, str]]:
    """The line and name of each call that is a statement by itself."""
    calls = _calls(_root(plan))
    return {(lines(call).start, name) for name, call in calls if call.parent and call.parent.type in _STATEMENTS}


def strings(plan: str) -> set[str]:
    return {value for node in walk(_root(plan)) if node.type == "string" and (value := _literal(node))}


def _root(plan: str) -> Node:
    return parse(PYTHON, plan.encode("utf-8", "replace")).root_node


def _is_in_string(plan: str, offset: int) -> bool:
    start = len(plan[:offset].encode("utf-8", "replace"))
    node = _root(plan).descendant_for_byte_range(start, start + 1)
    return bool(node and node.type == "string_content") and not _root(plan).has_error


def _calls(root: Node) -> Iterator[tuple[str, Node]]:
    for node in walk(root):
        if node.type == "call" and (function := node.child_by_field_name("function")):
            yield text(function), node


def _literal(node: Node) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(f"({text(node)})")
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return value if isinstance(value, str) else None
