"""The tools that rename, move and rewrite. Each imports its work when it is called, as that would slow every start."""

# ruff: noqa: B006  (no tool changes its arguments, and these defaults read best in a prompt)
from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Concatenate, ParamSpec

from pilotage.engine.actions import refactoring
from pilotage.engine.plan_tools.tool import Fragments, ToolContext, tool
from pilotage.engine.plan_tools.values import brief, symbols_in
from pilotage.records.errors import ToolError
from pilotage.records.reports import Report
from pilotage.refactor.report import Refactoring
from pilotage.refactor.signatures import Request
from pilotage.tools.servers.pool import Servers
from pilotage.tools.tree.workspace import Workspace

P = ParamSpec("P")


@tool(acts=True, judged="by_effects", told="planner")
def rename_symbol(session: ToolContext, symbol: str | Fragments, new_name: str, mentions: bool = False) -> Report:
    """proven uses; mentions: in comments and docs too"""
    from pilotage.refactor import operations

    return _refactor(session, operations.rename_symbol, _symbol(symbol), new_name, mentions)


@tool(acts=True, judged="by_effects", told="planner")
def move_file(session: ToolContext, source: str, target: str) -> Report:
    """or a folder; mends proven imports"""
    from pilotage.refactor import operations

    return _refactor(session, operations.move_file, source, target)


@tool(acts=True, judged="by_effects", told="planner")
def move_symbols(
    session: ToolContext,
    symbols: str | list[str] | Fragments,
    target: str,
    helpers: bool = False,
    reexport: bool = False,
    into_class: str = "",
) -> Report:
    """symbols="path:A,B"; helpers: also what they use"""
    from pilotage.refactor import operations

    return _refactor(session, operations.move_symbols, symbols_in(symbols), target, reexport, helpers, into_class)


@tool(acts=True, judged="by_effects", told="planner")
def change_signature(
    session: ToolContext,
    symbol: str | Fragments,
    add: list[str] = [],
    remove: list[str] = [],
    rename: dict[str, str] = {},
    order: list[str] = [],
    values: dict[str, str | dict[str, str]] = {},
) -> Report:
    """add=["n: int = 0"]; values={"n": "1"} or {"n": {"tests/*": "2"}} is for calls; keyword-only: * in order"""
    from pilotage.refactor import operations

    by_path = {name: {"*": value} if isinstance(value, str) else value for name, value in values.items()}
    request = Request(add, remove, rename, order, by_path)
    return _refactor(session, operations.change_signature, _symbol(symbol), request)


@tool(acts=True, judged="by_effects", told="planner")
def rewrite(session: ToolContext, pattern: str, replacement: str, glob: str = "") -> Report:
    """each match of find_pattern; adds no import"""
    from pilotage.refactor.rewrite import rewrite

    wanted = session.tree.secrets.unmask(pattern)
    return _refactor(session, lambda workspace, _: Refactoring(*rewrite(workspace, wanted, replacement, glob)))


def _refactor(
    session: ToolContext,
    operation: Callable[Concatenate[Workspace, Servers, P], Refactoring],
    *args: P.args,
    **kwargs: P.kwargs,
) -> Report:
    call, tree = session.call, session.tree
    written = f"{call.tool}({', '.join(f'{name}={brief(value)}' for name, value in call.input.items())})"
    work = partial(operation, tree.workspace, tree.servers, *args, **kwargs)
    return refactoring.refactor(session.log, tree, session.policies, call, written, work)


def _symbol(given: str | Fragments) -> str:
    if len(found := symbols_in(given)) > 1:
        raise ToolError(f"That is {len(found)} symbols. Name one of: {', '.join(found[:10])}")
    return found[0]
