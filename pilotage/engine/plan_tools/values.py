"""Tool arguments and results in their three forms: ours, a plan's, and the log's."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, assert_never

from pydantic_monty import MontyNamedTuple

from pilotage.engine.session import Log, Tree
from pilotage.records import codec
from pilotage.records.errors import ToolError
from pilotage.records.events import ResultType, ToolCalled
from pilotage.records.fragments import Fragment
from pilotage.records.reports import Report
from pilotage.tools.secrets import MaskCharacters
from pilotage.tools.text.source import readable
from pilotage.tools.tree.objects import LostContent
from pilotage.tools.tree.workspace import Workspace

MAX_DEPTH = 50
MAX_BITS = 10_000
_FIELDS = ("path", "start", "end", "name", "text", "version")


class Result(NamedTuple):
    """A command's result. `output` is the id of a stored text; a plan gets the text itself."""

    exit_code: int
    output: str


class Data(NamedTuple):
    """The result of a tool that a program added: the id of a stored text of JSON."""

    output: str


def from_plan(workspace: Workspace, masks: MaskCharacters, value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ToolError(f"An argument is nested over {MAX_DEPTH} deep, the limit.")
    if isinstance(value, MontyNamedTuple):
        if value._fields == _FIELDS:
            return _fragment(workspace, value)
        return from_plan(workspace, masks, value._asdict(), depth)
    if isinstance(value, list | tuple | set | frozenset):
        items = [from_plan(workspace, masks, item, depth + 1) for item in value]
        return items if isinstance(value, list | tuple) else sorted(items, key=repr)
    if isinstance(value, int) and value.bit_length() > MAX_BITS:
        raise ToolError(f"A number is over {MAX_BITS:,} bits, the limit.")
    if isinstance(value, dict):
        return {masks.unpack(str(key)): from_plan(workspace, masks, item, depth + 1) for key, item in value.items()}
    if isinstance(value, int | float | bytes | None):
        return value
    return masks.unpack(str(getattr(value, "attributes", value)))


def to_plan(log: Log, tree: Tree, masks: MaskCharacters, value: Any) -> Any:
    """A plan never sees a secret, so it cannot pass one on in a form that masking would miss."""
    if isinstance(value, Fragment):
        text = masks.pack(tree.secrets.mask_lines(tree.workspace.text(value)))
        fields = (readable(value.path), value.start, value.end, value.name, text, value.version)
        return MontyNamedTuple("Fragment", _FIELDS, fields)
    if isinstance(value, Result):
        return MontyNamedTuple("Result", Result._fields, (value.exit_code, masks.pack(log.texts.get(value.output))))
    if isinstance(value, Data):
        return json.loads(masks.pack(log.texts.get(value.output)))
    if isinstance(value, Report):
        parts = (readable(value.summary), list(value.broken), to_plan(log, tree, masks, list(value.leftovers)))
        return MontyNamedTuple("Report", ("summary", "broken", "leftovers"), parts)
    if isinstance(value, list):
        return [to_plan(log, tree, masks, item) for item in value]
    return masks.pack(log.mask(readable(value))) if isinstance(value, str) else value


def from_log(call: ToolCalled) -> Any:
    match call.result_type:
        case "plain":
            return call.result
        case "fragment":
            return Fragment(**call.result)
        case "fragments":
            return [Fragment(**each) for each in call.result]
        case "report":
            return codec.load(Report, call.result)
        case "command":
            return Result(**call.result)
        case "data":
            return Data(**call.result)
        case _:
            assert_never(call.result_type)


def plain(value: Any) -> Any:
    """A value as the log, policies and added tools get it: a fragment is a dict."""
    if isinstance(value, Fragment | Report):
        return codec.dump(value)
    if isinstance(value, Result | Data):
        return value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value


def type_of(result: Any) -> ResultType:
    if isinstance(result, list) and result and isinstance(result[0], Fragment):
        return "fragments"
    types: dict[type, ResultType] = {Fragment: "fragment", Report: "report", Result: "command", Data: "data"}
    return types.get(type(result), "plain")


def paths_in(workspace: Workspace, tool: str, given: dict[str, Any]) -> tuple[str, ...]:
    """The files and folders that a call which only reads names."""
    named = [given["path"]] if given.get("path") else []
    if tool in ("find_definition", "find_references"):
        named += [text.rpartition(":")[0] for text in given.values() if isinstance(text, str) and "/" in text]
    return tuple(dict.fromkeys([*map(workspace.resolve, named), *(each.path for each in fragments_in(given))]))


def fragments_in(value: Any) -> Iterator[Fragment]:
    if isinstance(value, Fragment):
        yield value
    elif isinstance(value, Report):
        yield from value.leftovers
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from fragments_in(item)


def text_of(value: Any) -> str:
    """What a value holds apart from its fragments."""
    if isinstance(value, dict):
        parts = {key: text_of(item) for key, item in value.items()}
        return "\n".join(f"{key}:{chr(10) if chr(10) in text else ' '}{text}" for key, text in parts.items() if text)
    if isinstance(value, list):
        return "\n".join(
            filter(
                None, (text_of(item).replace("\n", ", ") if isinstance(item, list) else text_of(item) for item in value)
            )
        )
    return "" if isinstance(value, Fragment) else str(value)


def signature(tool: str, args: list[Any], kwargs: dict[str, Any]) -> str:
    """A call, short enough for one line."""
    return f"{tool}({', '.join([*map(brief, args), *(f'{key}={brief(value)}' for key, value in kwargs.items())])})"


def brief(value: Any) -> str:
    if isinstance(value, Fragment):
        return value.place
    if isinstance(value, Report):
        code, unread = len(value.code_leftovers), f" Unread files: {len(value.unread)}." if value.unread else ""
        counts = f"Leftovers: {code} in code, {len(value.leftovers) - code} in text.{unread}"
        return f"{' '.join(value.summary.split())} {counts}"
    if isinstance(value, Result):
        return f"exit {value.exit_code}"
    if isinstance(value, Data):
        return "a value"
    if value and isinstance(value, list | dict) and not any(fragments_in(value)) and len(repr(value)) <= 200:
        return repr(value)
    if isinstance(value, list):
        if len(value) < 2:
            return brief(value[0]) if value else "nothing"
        return f"{len(value)} {'fragments' if isinstance(value[0], Fragment) else 'items'}"
    if isinstance(value, str):
        return repr(value if len(value) <= 80 else f"{value[:77]}...")
    return "{...}" if isinstance(value, dict) else repr(value)[:80]


def _fragment(workspace: Workspace, value: MontyNamedTuple) -> Fragment:
    """A plan can make up a fragment, so nothing in one is taken on trust."""
    path, start, end, name, _, version = value
    with suppress(TypeError, LostContent):
        if re.fullmatch(r"[0-9a-f]{40}", version) and isinstance(name, str) and type(start) is type(end) is int:
            last = len(workspace.source_of(version).lines)
            return Fragment(workspace.resolve(path), max(start, 1), min(end, last), version, name)
    raise ToolError("That is not a fragment that a tool returned.")


def symbols_in(given: str | list[str] | Fragment | list[Fragment]) -> list[str]:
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
