"""The reviewer's lookups: plans that can only read, on the trees under review, within a budget of tokens."""

import inspect
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from pydantic import ValidationError, validate_call
from pydantic_monty import MontyNamedTuple

from pilotage.engine.review.context import ReviewContext
from pilotage.llm.tokens import clip, estimate, share
from pilotage.memento.entries import lines_of
from pilotage.planner.plans import PlanError
from pilotage.planner.sandbox import Call, Sandbox
from pilotage.records.errors import ToolError
from pilotage.records.fragments import Fragment
from pilotage.records.policies import ToolCall
from pilotage.reviewer.pieces import row
from pilotage.tools.symbols import by_name
from pilotage.tools.tree import search
from pilotage.tools.tree.workspace import Workspace

MOST_ROUNDS = 2
_MOST_CALLS = 20
_MOST_PLACES, _MOST_NAMESAKES = 40, 3
_LEAST_TOKENS, _TOKENS_A_LINE = 100, 20
_SECONDS = 5
_FIELDS = ("path", "start", "end", "name", "text")
Found = list[Fragment] | list[str]


class Lookups:
    """The result of every call is shown, so a plan need print nothing. A call that fails does not end it."""

    def __init__(self, context: ReviewContext, tokens: int, rounds: int = MOST_ROUNDS) -> None:
        self._context, self._tokens, self._rounds = context, tokens, rounds
        # What is left after a lookup that was cut would show nothing but cuts.
        self._least = max(tokens // 5, _LEAST_TOKENS)
        self._results: list[tuple[str, str]] = []
        self._shown: set[tuple[str, int]] = set()

    @property
    def lines_left(self) -> int:
        return self._tokens // _TOKENS_A_LINE if self._rounds > 0 and self._tokens >= self._least else 0

    def line(self, path: str, number: int) -> str | None:
        return self._context.code.line(path, number) if (path, number) in self._shown else None

    def run(self, plan: str) -> str:
        self._context.log.progress("looking things up")
        self._rounds, self._results = self._rounds - 1, []
        tools = _tools(self._context.new, self._context.old)
        stubs = "from typing import Any\n" + "".join(f"def {name}(*a: Any, **k: Any) -> Any: ...\n" for name in tools)
        sandbox = Sandbox(stubs, _SECONDS, time.time())
        try:
            sandbox.run(plan, lambda call: self._perform(call, tools))
        except PlanError as error:
            self._results.append(("The plan failed", str(error)))
        heads = sum(estimate(head) + 3 for head, _ in self._results)
        shares = share([estimate(text) for _, text in self._results], self._tokens - heads)
        parts = (f"## {head}\n{clip(text, most)}" for (head, text), most in zip(self._results, shares, strict=True))
        text = "\n".join(parts) or "The plan called no tool."
        self._tokens -= estimate(text)
        return text

    def _perform(self, call: Call, tools: dict[str, Callable[..., Found]]) -> Any:
        self._context.log.raise_if_paused()
        if len(self._results) >= _MOST_CALLS:
            raise PlanError(f"It made over {_MOST_CALLS} calls, the limit.")
        if call.tool not in tools:
            raise PlanError(f"There is no tool {call.tool}.")
        arguments = [*map(repr, call.args), *(f"{name}={value!r}" for name, value in call.kwargs.items())]
        head = f"{call.tool}({', '.join(arguments):.200})"
        try:
            found = self._allowed(call, tools[call.tool])
        except ToolError as error:
            self._results.append((head, str(error)))
            return []
        self._results.append((head, "\n".join(self._lines(found, is_old=call.tool == "old")) or "Nothing."))
        values = [self._for_plan(each) for each in found[:_MOST_PLACES]]
        return values[0] if call.tool == "read" and values else values

    def _allowed(self, call: Call, tool: Callable[..., Found]) -> list[Fragment | str]:
        """What a policy would ask about is held back too, since nobody is asked during a review."""
        policies = self._context.policies
        try:
            given = inspect.signature(tool).bind(*call.args, **call.kwargs).arguments
            found: Found = validate_call(tool)(**given)
        except (TypeError, ValidationError):
            raise ToolError(f"Call it as {call.tool}({', '.join(inspect.signature(tool).parameters)}).") from None
        paths = (self._context.new.resolve(given["path"]),) if "path" in given else ()
        if policies.judge(ToolCall(call.tool, given, paths=paths)).verdict in ("reject", "request"):
            raise ToolError("A policy holds this back. Do without it.")
        fragments = policies.readable(each for each in found if isinstance(each, Fragment))
        return [*fragments, *(each for each in found if isinstance(each, str))]

    def _lines(self, found: list[Fragment | str], is_old: bool) -> Iterator[str]:
        path = ""
        for each in found[:_MOST_PLACES]:
            if isinstance(each, str):
                yield each
                continue
            if path != (path := each.path):
                yield f"{path}, before the change" if is_old else path
            source = self._context.new.source_of(each.version)
            for number in range(each.start, each.end + 1):
                yield row(" ", number, source.line(number))
                if not is_old:
                    self._shown.add((each.path, number))
        if len(found) > _MOST_PLACES:
            yield f"And {len(found) - _MOST_PLACES} more."

    def _for_plan(self, found: Fragment | str) -> Any:
        if isinstance(found, str):
            return found
        text = self._context.tree.secrets.mask_lines(self._context.new.text(found))
        return MontyNamedTuple("Fragment", _FIELDS, (found.path, found.start, found.end, found.name, text))


def _tools(new: Workspace, before: Workspace) -> dict[str, Callable[..., Found]]:
    """They go by names alone, as a language server knows only the working tree."""

    def find_definition(name: str) -> Found:
        """Of many namesakes, only the line that names each."""
        if len(found := by_name.find_definition(new, name)) <= _MOST_NAMESAKES:
            return found
        lines = [by_name.naming_line(new, each) for each in found]
        return [replace(each, start=line, end=line) for each, line in zip(found, lines, strict=True)]

    def find_references(name: str) -> Found:
        return by_name.references_in(new, new.scan(new.files()), by_name.split_symbol(name)[1])

    def matching(pattern: str, glob: str = "", context: int = 0) -> Found:
        return search.search(new, pattern, glob, context)

    def read(path: str, start: int = 1, end: int = 0) -> Found:
        return [lines_of(new, path, start, end)]

    def outline(path: str) -> Found:
        return by_name.outline(new, path)

    def files(glob: str = "") -> Found:
        return search.files(new, glob)

    def old(name: str, start: int = 1, end: int = 0) -> Found:
        return [lines_of(before, name, start, end)] if name in before.files() else by_name.find_definition(before, name)

    named = (find_definition, find_references, read, outline, files, old)
    return {tool.__name__: tool for tool in named} | {"search": matching}
