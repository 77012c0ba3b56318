"""The tool reference for the prompt and the stubs for the type checker, both made from the tools' own signatures."""

import inspect
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

Tools = Mapping[str, Callable[..., Any]]

_STUB_TYPES = """\
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple
class Fragment(NamedTuple):
    path: str
    start: int
    end: int
    name: str
    text: str
class Result(NamedTuple):
    exit_code: int
    output: str
class Report(NamedTuple):
    summary: str
    broken: list[str]
    leftovers: list[Fragment]
Fragments = Fragment | Sequence[Fragment]
"""
_KNOWN_TYPES = frozenset(
    {"str", "int", "float", "bool", "bytes", "list", "dict", "object", "None", "Any", "Literal"}
    | {"Fragment", "Fragments", "Result", "Report"}
)
_TYPES = "Fragment: path, start, end, name, text. Result: exit_code, output. Report: leftovers (Fragments)"


def stubs(tools: Tools) -> str:
    return _STUB_TYPES + "".join(f"def {name}{_signature(tool)}: ...\n" for name, tool in tools.items())


def reference(tools: Tools, brief: Collection[str] = ()) -> str:
    """A line for each tool. The parameters' types are left out, as every prompt would pay for them.

    The `brief` ones share the last line, with only what a call needs.
    """
    lines, mentions = [_TYPES], []
    for name, tool in tools.items():
        parameters = inspect.signature(tool).parameters.values()
        if name in brief:
            mentions.append(f"{name}({', '.join(each.name for each in parameters if each.default is each.empty)})")
            continue
        signature = ", ".join(
            each.name + ("" if each.default is each.empty else f"={each.default!r}") for each in parameters
        )
        returned = type_name(inspect.signature(tool).return_annotation).replace("list[Fragment]", "Fragments")
        summary = (inspect.getdoc(tool) or "").partition("\n")[0]
        lines.append(
            f"{name}({signature})"
            + (f" -> {returned}" if returned != "None" else "")
            + (f" # {summary}" if summary else "")
        )
    return "\n".join([*lines, f"Also: {', '.join(mentions)}"] if mentions else lines)


def type_name(annotation: object) -> str:
    """A type as plans know it. One that they cannot name is Any."""
    written = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation).replace("typing.", "")
    names = re.findall(r"[A-Za-z_][\w.]*", re.sub(r"'[^']*'|\"[^\"]*\"", "", written))
    return written if _KNOWN_TYPES.issuperset(names) else "Any"


def _signature(tool: Callable[..., Any]) -> str:
    signature = inspect.signature(tool)
    parameters = [
        f"{each.name}: {type_name(each.annotation)}" + ("" if each.default is each.empty else " = ...")
        for each in signature.parameters.values()
    ]
    return f"({', '.join(parameters)}) -> {type_name(signature.return_annotation)}"
