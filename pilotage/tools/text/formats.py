"""The formats that a file's name promises, and the first place where a text breaks one."""

import ast
import json
import re
import tomllib
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from xml.parsers import expat

from pilotage.tools.symbols.grammars import PYTHON, Grammar, grammar_for, parse
from pilotage.tools.symbols.syntax import lines, text, walk
from pilotage.tools.text.source import Source

# A line, and what is wrong there.
Fault = tuple[int, str]
# What a newer Python than ours may accept: type parameters, nested quotes in f-strings, t-strings, `except A, B`.
_NEWER_PYTHON = re.compile(r"""^\s*(type \w+|(async )?def \w+\[|class \w+\[|except\*? .*,)|\b[rR]?[fFtT][rR]?["']""")
# Helm, Jinja and ERB make YAML and XML from files that are neither. `${{` is a plain value in a CI workflow.
_TEMPLATE = re.compile(r"(?<!\$)\{\{|\{%|<%")


@dataclass(frozen=True)
class Format:
    """A file format. `endings` are those of file names, or whole names after a slash.

    Many a file named .json or .yaml is a dialect or a template, so such a format binds only a file that kept to it.
    """

    endings: tuple[str, ...]
    fault: Callable[[Source], Fault | None]
    binds_new_files: bool = False


def formats_of(path: str) -> list[Format]:
    """The formats that a file's name promises, the strictest first."""
    return [form for form in _FORMATS if f"/{path.lower()}".endswith(form.endings)]


def tree_faults(grammar: Grammar, source: Source) -> Iterator[Fault]:
    for node in walk(parse(grammar, source.data).root_node, lambda each: each.has_error and not each.is_error):
        if node.is_missing:
            yield lines(node).start, f"missing {node.type}"
        elif node.is_error:
            yield lines(node).start, f"cannot parse {text(node)[:40]!r}"


def python_fault(source: Source) -> Fault | None:
    """The fault that Python finds. tree-sitter lets wrong indentation through, the commonest slip in an edit."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _fault_of(ast.parse, source)
    except SyntaxError as error:
        line = error.lineno or 1
        newer = not isinstance(error, IndentationError) and _NEWER_PYTHON.search(source.text(line, line))
        return None if newer and not any(tree_faults(PYTHON, source)) else (line, error.msg)


def _json_with_comments(source: Source) -> Fault | None:
    """The fault in JSON with comments and trailing commas, which is still an expression in JavaScript."""
    grammar = grammar_for("expression.js")
    assert grammar
    return next(tree_faults(grammar, Source(("(", *source.lines, "\n)"))), None)


def _json_lines(source: Source) -> Fault | None:
    for number, line in enumerate(source.lines, 1):
        if line.strip() and (fault := _fault_of(json.loads, Source((line,)))):
            return number, fault[1].partition(": line ")[0]
    return None


def _yaml(source: Source) -> Fault | None:
    """The fault in YAML. Only the syntax is read, so that tags of any kind pass and aliases are not expanded."""
    import yaml

    try:
        deque(yaml.parse(source.text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)), maxlen=0)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        return _unless_template(source, (line, str(error.problem)))
    except yaml.YAMLError as error:
        return 1, str(error).partition("\n")[0]
    return None


def _xml(source: Source) -> Fault | None:
    try:
        return _fault_of(lambda whole: expat.ParserCreate().Parse(whole, True), source)
    except expat.ExpatError as error:
        return _unless_template(source, (error.lineno, expat.ErrorString(error.code)))


def _unless_template(source: Source, fault: Fault) -> Fault | None:
    return None if _TEMPLATE.search(source.text()) else fault


def _fault_of(read: Callable[[str], object], source: Source) -> Fault | None:
    try:
        read(source.text())
    except (ValueError, RecursionError, MemoryError) as error:
        return int((re.findall(r"line (\d+)", str(error)) or [1])[0]), str(error)
    return None


_JSON = (
    *(".json", ".geojson", ".jsonld", ".webmanifest", ".avsc", ".arb", ".har", ".map"),
    *("/composer.lock", "/pipfile.lock", "/flake.lock", "/deno.lock", "/.babelrc", "/.eslintrc", "/.swcrc"),
)
_XML = (
    *(".xml", ".xsd", ".xsl", ".xslt", ".svg", ".plist", ".xaml", ".resx"),
    *(".csproj", ".fsproj", ".vbproj", ".vcxproj", ".props", ".targets"),
)
_TOML = (".toml", "/pipfile", "/cargo.lock", "/poetry.lock", "/uv.lock")
_FORMATS = (
    Format((".py", ".pyi", ".pyw"), python_fault, binds_new_files=True),
    Format(_TOML, partial(_fault_of, tomllib.loads), binds_new_files=True),
    Format((".ipynb",), partial(_fault_of, json.loads), binds_new_files=True),
    Format(_JSON, partial(_fault_of, json.loads)),
    Format((*_JSON, ".jsonc", ".json5", ".code-workspace"), _json_with_comments),
    Format((".jsonl", ".ndjson"), _json_lines),
    Format((".yaml", ".yml"), _yaml),
    Format(_XML, _xml),
)
