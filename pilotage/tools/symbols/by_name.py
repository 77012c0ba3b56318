"""Definitions, references and outlines across a repository. There is no index: files that hold the name are parsed."""

import os
import re
from collections.abc import Iterable, Iterator

from pilotage.records.errors import ToolError
from pilotage.records.fragments import Fragment
from pilotage.tools.symbols import syntax
from pilotage.tools.symbols.grammars import PYTHON, grammar_for
from pilotage.tools.text import notebooks
from pilotage.tools.tree.search import files, line_numbers, on_lines
from pilotage.tools.tree.workspace import Workspace

_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc", ".po", ".lock", "-lock.json", ".svg", ".map", ".min.js", ".csv")
_DEFINING = r"(?:def|defp|fn|fun|func|function|sub|proc|class|struct|enum|trait|interface|type|object|module|val|const)"


def split_symbol(symbol: str) -> tuple[str, str]:
    """The path, which may be empty, and the dotted name of `path:Class.method`."""
    path, _, name = symbol.strip().removesuffix("()").replace("::", ".").replace("#", ".").rpartition(":")
    if not name.rpartition(".")[2]:
        raise ToolError(f"{symbol!r} names no symbol. Write Name, Class.method or path:Name.")
    return path, name


def find_definition(workspace: Workspace, symbol: str) -> list[Fragment]:
    """Definitions, those outside tests first. In a file of a language with no grammar, lines that look like one."""
    path, name = split_symbol(symbol)
    is_file = path and os.path.isfile(workspace.root / path)  # noqa: PTH113
    paths = ((not is_file and files(workspace, path)) or [workspace.whole(path).path]) if path else workspace.files()
    found = definitions_in(workspace, workspace.scan(filter(grammar_for, paths)), name)
    others = (path for path in paths if not grammar_for(path) and not path.endswith(_PROSE))
    return found or mentions(workspace, workspace.scan(others), _looks_defined(name.rpartition(".")[2]))


def definitions_in(workspace: Workspace, contents: Iterable[tuple[str, bytes]], name: str) -> list[Fragment]:
    last = name.rpartition(".")[2].encode("utf-8", "replace")
    word, escaped = syntax.word_pattern(last.decode()), re.escape(last)
    # Most Python files that hold a name only use it, and this spares parsing them.
    python = re.compile(rb"(?:def|class|type)\s+%s|^[\w \t,\x80-\xff]*%s[\w \t,]*[:=]" % (escaped, escaped), re.M)
    found = []
    for path, data in contents:
        grammar = grammar_for(path)
        if not grammar or path.endswith(_PROSE) or not (hits := [match.start() for match in word.finditer(data)]):
            continue
        if grammar is PYTHON and not any(python.search(_line_at(data, hit)) for hit in hits):
            continue
        module = re.sub(r"(/__init__|/index)?\.\w+$", "", path).replace("/", ".")
        found += [
            Fragment(path, definition.start, definition.end, workspace.objects.put(data), definition.name)
            for definition in syntax.outline(grammar, data).definitions
            if f".{module}.{definition.name}".endswith(f".{name}")
        ]
    return sorted(found, key=lambda each: (notebooks.is_notebook(each.path), is_test(each.path), each.name.count(".")))


def references_in(workspace: Workspace, contents: Iterable[tuple[str, bytes]], name: str) -> list[Fragment]:
    """The lines that use a name, whatever it stands for there. Prose and lock files are left out."""
    last = name.rpartition(".")[2]
    word, found = syntax.word_pattern(last), []
    for path, data in contents:
        if path.endswith(_PROSE) or not word.search(data):
            continue
        if grammar := grammar_for(path):
            numbers: Iterable[int] = (syntax.lines(node).start for node in syntax.uses(grammar, data, last))
        else:
            numbers = _matching_lines(word, data)
        if notebooks.is_notebook(path):  # as in `%timeit name()`, which is shown as a comment
            magic = re.compile(rb"^%s[ \t]*%%.*%s" % (notebooks.ESCAPE.encode(), word.pattern), re.M)
            numbers = [*numbers, *_matching_lines(magic, data)]
        found += on_lines(workspace, path, data, numbers)
    return sorted(found, key=lambda fragment: is_test(fragment.path))


def mentions(workspace: Workspace, contents: Iterable[tuple[str, bytes]], pattern: re.Pattern[bytes]) -> list[Fragment]:
    """The lines of any text that match."""
    return [hit for path, data in contents for hit in on_lines(workspace, path, data, _matching_lines(pattern, data))]


def outline(workspace: Workspace, path: str) -> list[Fragment]:
    """The line that names each definition of a file. For Markdown, its headings."""
    whole = workspace.whole(path)
    data = workspace.objects.get(whole.version)
    if not (grammar := grammar_for(whole.path)):
        pattern = re.compile(rb"^#+ ", re.M) if whole.path.endswith((".md", ".mdx")) else _looks_defined("")
        return mentions(workspace, [(whole.path, data)], pattern)
    definitions = syntax.outline(grammar, data).definitions
    return [Fragment(whole.path, each.line, each.line, whole.version, each.name) for each in definitions]


def naming_line(workspace: Workspace, fragment: Fragment) -> int:
    """The line that holds a definition's name, below its comments and decorators."""
    grammar = grammar_for(fragment.path) if fragment.name else None
    definitions = syntax.outline(grammar, workspace.objects.get(fragment.version)).definitions if grammar else ()
    return next((d.line for d in definitions if (d.name, d.start) == (fragment.name, fragment.start)), fragment.start)


def is_test(path: str) -> bool:
    return bool(re.search(r"(^|/)(tests?|__tests__|spec)/|(^|/)test_|[._](test|spec)s?\.\w+$", path))


def _looks_defined(name: str) -> re.Pattern[bytes]:
    word = re.escape(name) if name else r"\w+"
    pattern = rf"^[ \t]*(?:\w+ ){{0,3}}{_DEFINING}[ \t]+{word}\b|^{word}[ \t]*(?:\(\) *\{{|:?=|:)"
    return re.compile(pattern.encode("utf-8", "replace"), re.M)


def _matching_lines(pattern: re.Pattern[bytes], data: bytes) -> Iterator[int]:
    if starts := [match.start() for match in pattern.finditer(data)]:
        yield from line_numbers(data.decode("latin-1"), starts)


def _line_at(data: bytes, offset: int) -> bytes:
    return data[max(data.rfind(b"\n", 0, offset) + 1, offset - 200) : offset + 200].partition(b"\n")[0]
