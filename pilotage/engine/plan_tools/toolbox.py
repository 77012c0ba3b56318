"""The tools that plans call. Their signatures are public, and the first line of each docstring is in every prompt."""

# ruff: noqa: B006  (no tool changes its arguments, and these defaults read best in a prompt)
from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from pilotage.coder.interpreter import interpret
from pilotage.coder.script import parse
from pilotage.engine.approvals import gates
from pilotage.engine.approvals import policies
from pilotage.engine.actions import chosen_tests, refactoring
from pilotage.engine.actions.shell import call_added, run_command
from pilotage.engine.actions.write import land
from pilotage.engine.run import Run
from pilotage.engine.core.state import State
from pilotage.engine.plan_tools.values import Result, fragments_in, paths_in, plain, text_of
from pilotage.memento.entries import lines_of
from pilotage.planner.locate import locate
from pilotage.planner.reference import Tools
from pilotage.records.errors import ToolError
from pilotage.records.events import EntryAdded, EntryDropped, IntentSet, TodoAdded, TodoClosed
from pilotage.records.fragments import Entry, Fragment
from pilotage.records.policies import Tool, ToolCall
from pilotage.records.reports import Report
from pilotage.refactor import operations
from pilotage.refactor.report import Refactoring
from pilotage.refactor.signatures import Request
from pilotage.tools.changes import edits
from pilotage.tools.symbols import lookup
from pilotage.tools.tree import search
from pilotage.tools.symbols import by_name
from pilotage.tools.tree import unread

Fragments = Fragment | list[Fragment]
# A plan that calls none of these only reads.
ACTING = frozenset(
    {"set_coding_goal", "replace", "edit", "write", "delete", "shell"}
    | {"rename_symbol", "move_file", "move_symbols", "change_signature", "rewrite"}
)
_SEARCHES = ("search", "find_pattern", "find_definition", "find_references", "locate")


class Toolbox:
    """The methods below `tools` are the tools. A call that is cut short is made again, so each can be repeated."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._remark = ""
        self._call = ToolCall("")

    def call(self, name: str, given: dict[str, Any]) -> Any:
        """Policies judge an edit once its Change is known, and a command by its parts; other calls here."""
        run, tool = self._run, self.tools()[name]
        self._call = ToolCall(name, plain(given))
        if added := next((each for each in added_tools(run) if each.name == name), None):
            return call_added(run, added, self._call)
        if name not in ACTING or name == "set_coding_goal":
            policies.admit(run, self._call, paths_in(run.workspace, name, given))
        result = tool(**given)
        if name in _SEARCHES and len(shown := policies.readable(run, result)) < len(result):
            self._remark = "a policy holds back some files"
            return shown
        return result

    def take_remark(self) -> str:
        """Who answered the latest call, if that is worth knowing."""
        remark, self._remark = self._remark, ""
        return remark and f" ({remark})"

    @staticmethod
    def names() -> list[str]:
        names = list(vars(Toolbox))
        return [name for name in names[names.index("tools") + 1 :] if not name.startswith("_")]

    def tools(self) -> Tools:
        own = {name: getattr(self, name) for name in self.names()}
        return own | {tool.name: tool.function for tool in added_tools(self._run)}

    def find_definition(self, name: str) -> list[Fragment]:
        """f, Class.method or path:Name"""
        if not (found := lookup.definitions(self._run.workspace, self._run.servers, name).fragments):
            self._name_unread(lookup.not_looked_at(self._run.workspace, name))
        return found

    def find_references(self, symbol: str | Fragments) -> list[Fragment]:
        """the Coder sees each whole call"""
        found = [lookup.references(self._run.workspace, self._run.servers, each) for each in _symbols(symbol)]
        self._remark = found[0].remark
        self._name_unread(
            [file for each in _symbols(symbol) for file in lookup.not_looked_at(self._run.workspace, each)]
        )
        return list(dict.fromkeys(fragment for each in found for fragment in each.fragments))

    def outline(self, path: str) -> list[Fragment]:
        return by_name.outline(self._run.workspace, path)

    def search(self, pattern: str, glob: str = "", context: int = 0) -> list[Fragment]:
        """regex; glob like src/**/*.ts"""
        pattern = self._run.secrets.unmask(pattern, re.escape)
        found = search.search(self._run.workspace, pattern, glob, context)
        self._name_unread(search.not_searched(self._run.workspace, pattern, glob))
        return found

    def find_pattern(self, pattern: str, glob: str = "") -> list[Fragment]:
        """ast-grep, like f($A, $$$REST)"""
        from pilotage.tools.symbols import patterns

        found = patterns.find(self._run.workspace, pattern := self._run.secrets.unmask(pattern), glob)
        self._name_unread(patterns.not_searched(self._run.workspace, pattern, glob))
        return found

    def read(self, path: str, start: int = 1, end: int = 0) -> Fragment:
        return lines_of(self._run.workspace, path, start, end)

    def files(self, glob: str = "") -> list[str]:
        return search.files(self._run.workspace, glob)

    def locate(self, question: str, path: str = "") -> list[Fragment]:
        """by a cheap model"""
        return locate(self._run.workspace, question, path, self._run.ask("locate"))

    def memento(self, value: object, tag: str = "") -> None:
        step = self._run.step
        fragments, text = tuple(dict.fromkeys(fragments_in(value))), self._run.texts.put(text_of(value))
        tag = " ".join(tag.split())[:100] or f"{step.number}.{len(step.calls) + 1}"
        if (kept := self._run.state.memento.get(tag)) and kept.pinned:
            tag = f"{tag} (new)"
        self._run.emit(EntryAdded(Entry(tag, fragments, text, step.number)))

    def forget(self, tag: str) -> None:
        if (kept := self._run.state.memento.get(tag)) and not kept.pinned:
            self._run.emit(EntryDropped(tag))

    def set_coding_goal(self, goal: str) -> None:
        if not goal.strip():
            raise ToolError("The goal is empty. Say what the Coder should do.")
        earlier = self._run.step.intents.get("goal", "")
        self._run.emit(IntentSet("goal", earlier if earlier.endswith(goal) else f"{earlier}\n{goal}".lstrip("\n")))

    def rename_symbol(self, symbol: str | Fragments, new_name: str, mentions: bool = False) -> Report:
        """proven uses; mentions: in comments and docs too"""
        return self._refactor(
            lambda run: operations.rename_symbol(run.workspace, run.servers, _symbol(symbol), new_name, mentions)
        )

    def move_file(self, source: str, target: str) -> Report:
        """or a folder; mends proven imports"""
        return self._refactor(lambda run: operations.move_file(run.workspace, run.servers, source, target))

    def move_symbols(
        self,
        symbols: str | list[str] | Fragments,
        target: str,
        helpers: bool = False,
        reexport: bool = False,
        into_class: str = "",
    ) -> Report:
        """symbols="path:A,B"; helpers: also what they use"""
        return self._refactor(
            lambda run: operations.move_symbols(
                run.workspace, run.servers, _symbols(symbols), target, reexport, helpers, into_class
            )
        )

    def change_signature(
        self,
        symbol: str | Fragments,
        add: list[str] = [],
        remove: list[str] = [],
        rename: dict[str, str] = {},
        order: list[str] = [],
        values: dict[str, str | dict[str, str]] = {},
    ) -> Report:
        """add=["n: int = 0"]; values={"n": "1"} or {"n": {"tests/*": "2"}} is for calls; keyword-only: * in order"""
        by_path = {name: {"*": value} if isinstance(value, str) else value for name, value in values.items()}
        request = Request(add, remove, rename, order, by_path)
        return self._refactor(
            lambda run: operations.change_signature(run.workspace, run.servers, _symbol(symbol), request)
        )

    def rewrite(self, pattern: str, replacement: str, glob: str = "") -> Report:
        """each match of find_pattern; adds no import"""
        from pilotage.refactor.rewrite import rewrite

        wanted = self._run.secrets.unmask(pattern)
        return self._refactor(lambda run: Refactoring(*rewrite(run.workspace, wanted, replacement, glob)))

    def replace(self, fragments: Fragments, old: str, new: str) -> None:
        """literal; fails if nowhere"""
        within = list(fragments_in(fragments))
        land(
            self._run,
            self._call,
            lambda: edits.replace(self._run.workspace, within, self._run.secrets.unmask(old), new),
            recompute=True,
        )

    def edit(self, script: str) -> None:
        r"""ex commands, numbers never shift: ":e a.py\n:3,4c\ntext\n.\n:9a\ntext\n.\n:12d" """
        run = self._run
        land(run, self._call, lambda: interpret(run.workspace, parse(script, run.secrets.unmask), run.step.seen))

    def write(self, path: str, text: str) -> None:
        land(self._run, self._call, lambda: edits.write(self._run.workspace, path, text, self._run.step.seen))

    def delete(self, path: str) -> None:
        land(self._run, self._call, lambda: edits.delete(self._run.workspace, path), recompute=True)

    def shell(self, command: str, timeout: float = 0) -> Result:
        return Result(*run_command(self._run, command, timeout if timeout > 0 else self._run.settings.shell_timeout))

    def try_tests(self, tests: list[str]) -> list[dict[str, str]]:
        """files or ids; gives id, outcome, detail"""
        records, self._remark = chosen_tests.try_tests(self._run, tests)
        return records  # type: ignore[return-value]  # a plan gets the stored list itself

    def contest(self, failure: str, reason: str) -> None:
        """a blocking test is not this change's fault"""
        chosen_tests.contest(self._run, failure, reason)

    def ask(self, question: str, choices: list[str] = [], free_text: bool = True) -> str:
        """only if stuck"""
        only = bool(choices) and not free_text
        answer = gates.require(self._run, "question", question, question, choices=tuple(choices), only_choices=only)
        return answer.text or ""

    def todo(self, text: str) -> int:
        """for a later plan"""

        def add(state: State) -> tuple[TodoAdded, ...]:
            return () if kept in state.todos.values() else (TodoAdded(state.todos_added + 1, text),)

        kept = self._run.mask(text)
        self._run.emit_from(add)
        return next(number for number, todo in self._run.state.todos.items() if todo == kept)

    def close_todo(self, id: int) -> None:
        if not 0 < id <= self._run.state.todos_added:
            raise ToolError(f"There is no TODO {id}. The open ones are {list(self._run.state.todos)}.")
        self._run.emit(TodoClosed(id))

    def keep_going(self, note: str = "") -> None:
        """plan again before checks"""
        self._run.emit(IntentSet("keep_going", note))

    def answer(self, text: str, done: bool = True) -> None:
        """for a question; done=False gives up"""
        self._run.emit(IntentSet("answer" if done else "give_up", text))

    def _name_unread(self, files: list[str]) -> None:
        """The person sees the remark beside the call. For the Planner, whose list of calls is cut, it is kept."""
        run = self._run
        if told := unread.in_words(list(dict.fromkeys(files))):
            self._remark = "; ".join(filter(None, [told.removesuffix("."), self._remark]))
            if run.state.has_planner:
                run.emit(EntryAdded(Entry("not searched", (), run.texts.put(told), run.step.number)))

    def _refactor(self, work: Callable[[Run], Refactoring]) -> Report:
        return refactoring.refactor(self._run, self._call, work)


def added_tools(run: Run) -> list[Tool]:
    """A program's own, and those of MCP servers. None can take a built-in tool's name."""
    extensions, settings = run.services.extensions, run.settings
    offered = extensions.mcp.tools(settings.mcp, run.root, settings.server_timeout)
    tools = (*extensions.tools, *offered)
    return [tool for tool in tools if tool.name not in vars(Toolbox)]


def _symbols(given: str | list[str] | Fragments) -> list[str]:
    """Symbols as text. `path:A,B` stands for two."""
    found = []
    for each in given if isinstance(given, list) else [given]:
        if isinstance(each, Fragment) and not each.name:
            raise ToolError(f"{each.place} is no symbol. Give a name, or what find_definition found.")
        path, colon, names = (f"{each.path}:{each.name}" if isinstance(each, Fragment) else each).rpartition(":")
        found += [path + colon + name.strip() for name in names.split(",")]
    if not found:
        raise ToolError("No symbol was given: the list is empty.")
    return list(dict.fromkeys(found))


def _symbol(given: str | Fragments) -> str:
    if len(found := _symbols(given)) > 1:
        raise ToolError(f"That is {len(found)} symbols. Name one of: {', '.join(found[:10])}")
    return found[0]
