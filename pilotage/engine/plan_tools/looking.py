"""The tools that find and read code."""

from __future__ import annotations

import re

from pilotage.engine.plan_tools.tool import Fragments, ToolContext, tool
from pilotage.engine.plan_tools.values import symbols_in
from pilotage.memento.entries import lines_of
from pilotage.planner.locate import locate as locate_by_model
from pilotage.records.events import EntryAdded
from pilotage.records.fragments import Entry, Fragment
from pilotage.tools.symbols import by_name, lookup
from pilotage.tools.tree import search as searching, unread


@tool(acts=False, judged="by_findings")
def find_definition(session: ToolContext, name: str) -> list[Fragment]:
    """f, Class.method or path:Name"""
    if not (found := lookup.definitions(session.workspace, session.tree.servers, name).fragments):
        _name_unread(session, lookup.not_looked_at(session.workspace, name))
    return found


@tool(acts=False, judged="by_findings")
def find_references(session: ToolContext, symbol: str | Fragments) -> list[Fragment]:
    """the Coder sees each whole call"""
    found = [lookup.references(session.workspace, session.tree.servers, each) for each in symbols_in(symbol)]
    _name_unread(
        session, [file for each in symbols_in(symbol) for file in lookup.not_looked_at(session.workspace, each)]
    )
    session.remarks.append(found[0].remark)
    return list(dict.fromkeys(fragment for each in found for fragment in each.fragments))


@tool(acts=False)
def outline(session: ToolContext, path: str) -> list[Fragment]:
    return by_name.outline(session.workspace, path)


@tool(acts=False, judged="by_findings")
def search(session: ToolContext, pattern: str, glob: str = "", context: int = 0) -> list[Fragment]:
    """regex; glob like src/**/*.ts"""
    pattern = session.tree.secrets.unmask(pattern, re.escape)
    found = searching.search(session.workspace, pattern, glob, context)
    _name_unread(session, searching.not_searched(session.workspace, pattern, glob))
    return found


@tool(acts=False, judged="by_findings")
def find_pattern(session: ToolContext, pattern: str, glob: str = "") -> list[Fragment]:
    """ast-grep, like f($A, $$$REST)"""
    from pilotage.tools.symbols import patterns

    found = patterns.find(session.workspace, pattern := session.tree.secrets.unmask(pattern), glob)
    _name_unread(session, patterns.not_searched(session.workspace, pattern, glob))
    return found


@tool(acts=False)
def read(session: ToolContext, path: str, start: int = 1, end: int = 0) -> Fragment:
    return lines_of(session.workspace, path, start, end)


@tool(acts=False)
def files(session: ToolContext, glob: str = "") -> list[str]:
    return searching.files(session.workspace, glob)


@tool(acts=False, judged="by_findings")
def locate(session: ToolContext, question: str, path: str = "") -> list[Fragment]:
    """by a model: dear, so only if search cannot"""
    return locate_by_model(session.workspace, question, path, session.models.ask("locate"))


def _name_unread(session: ToolContext, files: list[str]) -> None:
    """The person sees the remark beside the call. For the Planner, whose list of calls is cut, it is kept."""
    if told := unread.in_words(list(dict.fromkeys(files))):
        session.remarks.append(told.removesuffix("."))
        if session.log.state.has_planner:
            session.log.emit(
                EntryAdded(Entry("not searched", (), session.log.texts.put(told), session.log.step.number))
            )
