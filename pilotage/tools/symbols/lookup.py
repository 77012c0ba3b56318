"""Definitions and references, sharpened by a language server where there is one. Each answer says who gave it."""

from collections.abc import Iterable
from dataclasses import dataclass

from pilotage.records.errors import ToolError
from pilotage.records.fragments import Fragment
from pilotage.tools.servers.pool import Servers
from pilotage.tools.servers.positions import BOM
from pilotage.tools.symbols import by_name, syntax
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.symbols.suffixes import family
from pilotage.tools.text.notebooks import is_notebook
from pilotage.tools.tree.search import MAX_RESULTS, on_lines
from pilotage.tools.tree.unread import unread
from pilotage.tools.tree.workspace import Workspace

_MOST_QUESTIONS = 500
BY_NAME = "tree-sitter"


@dataclass(frozen=True)
class Found:
    """An answer, and who gave it. `unproven` are the fragments that use the name on something of unknown type."""

    fragments: list[Fragment]
    by: str = BY_NAME
    unproven: frozenset[Fragment] = frozenset()
    advice: str = ""

    @property
    def remark(self) -> str:
        unproven = f", {len(self.unproven)} only by name" if self.unproven else ""
        return f"by {self.by}{unproven}" + (f": {self.advice}" if self.advice else "")


def definitions(workspace: Workspace, servers: Servers, symbol: str) -> Found:
    """A symbol's definitions. For `path:Name` where the file only uses the name, a server says what it means."""
    path, name = by_name.split_symbol(symbol)
    if (found := by_name.find_definition(workspace, symbol)) or not path or not (grammar := grammar_for(path)):
        return Found(found)
    whole, word = workspace.whole(path), name.rpartition(".")[2]
    data = workspace.objects.get(whole.version).removeprefix(BOM)
    if not (uses := syntax.uses(grammar, data, word)):
        return Found([])
    with servers.session(whole.path) as server:
        if not server:
            namesakes = by_name.find_definition(workspace, name)
            return Found(namesakes, advice="by name alone, as there is no language server")
        places = server.definitions([(whole.path, uses[-1].start_byte)])[0]
    for each, content in workspace.scan({each for each, _ in places if each}):
        lines = _lines_of(places, each, content)
        named = [f for f in by_name.outline(workspace, each) if f.start in lines and f.name]
        found += [
            d for f in named for d in by_name.definitions_in(workspace, [(each, content)], f.name) if d.name == f.name
        ] or on_lines(workspace, each, content, lines)
    return Found(list(dict.fromkeys(found)), server.name)


def references(workspace: Workspace, servers: Servers, symbol: str) -> Found:
    """The server's references, and the untyped uses of the name, which a server leaves out without a word."""
    path, name = by_name.split_symbol(symbol)
    word = name.rpartition(".")[2]
    pattern = syntax.word_pattern(word)
    holders = [(each, data) for each, data in workspace.scan(workspace.files()) if pattern.search(data)]
    within = [each for each in holders if not path or each[0] == path or each[0].endswith(f"/{path}")]
    defined = by_name.definitions_in(workspace, within, name) or (
        definitions(workspace, servers, symbol).fragments if path else []
    )
    if path and not defined:
        raise ToolError(f"{path} does not define {name}. See its outline.")
    defined = [each for each in defined if path and each.name == name] or defined
    namesakes = by_name.references_in(workspace, holders, name)
    if len(namesakes) > MAX_RESULTS:
        raise ToolError(f"Over {MAX_RESULTS} lines use {name}. Search with a glob instead.")
    if not defined or len(defined) > 10 or len(namesakes) > _MOST_QUESTIONS:
        return Found(namesakes, advice="by name alone, as it is not one symbol that a server could be asked about")
    with servers.session(defined[0].path, holders) as server:
        if not server:
            return Found(namesakes, advice=f"by name alone; for a language server, {servers.advice(defined[0].path)}")
        origins = {place for each in defined if server.serves(each.path) for place in _places(workspace, each, word)}
        proven = {place for origin in origins for place in server.references(origin)}
        sites = [
            (each, node.start_byte)
            for each, data in holders
            if server.serves(each) and (grammar := grammar_for(each))
            for node in syntax.uses(grammar, data.removeprefix(BOM), word)
        ]
        asked = [site for site in sites if site not in proven]
        answers = dict(zip(asked, server.definitions(asked), strict=True))
    proven |= {site for site, found in answers.items() if origins & set(found)}
    sure = _fragments(workspace, proven - origins)
    untyped = {site for site, found in answers.items() if not found}
    unproven = [each for each in _fragments(workspace, untyped) if each not in sure]
    unproven += [
        each
        for each in namesakes
        if is_notebook(each.path) or not (grammar_for(each.path) or each.path.endswith(family(defined[0].path)))
    ]
    ordered = sorted(sure + unproven, key=lambda each: (by_name.is_test(each.path), each.path, each.start))
    return Found(ordered, server.name, frozenset(unproven))


def not_looked_at(workspace: Workspace, symbol: str) -> list[str]:
    """The files that could not be read and may hold a symbol's name, each as `path: why`."""
    return unread(workspace, [by_name.split_symbol(symbol)[1].rpartition(".")[2]])


def _places(workspace: Workspace, definition: Fragment, word: str) -> list[tuple[str, int]]:
    data, line = workspace.objects.get(definition.version).removeprefix(BOM), by_name.naming_line(workspace, definition)
    offsets = (match.start() for match in syntax.word_pattern(word).finditer(data))
    return [(definition.path, offset) for offset in offsets if data.count(b"\n", 0, offset) + 1 == line][:1]


def _fragments(workspace: Workspace, places: set[tuple[str, int]]) -> list[Fragment]:
    files = workspace.scan({path for path, _ in places})
    return [hit for path, data in files for hit in on_lines(workspace, path, data, _lines_of(places, path, data))]


def _lines_of(places: Iterable[tuple[str, int]], path: str, data: bytes) -> list[int]:
    """The line of each of the places that is in one file."""
    return [data.removeprefix(BOM).count(b"\n", 0, offset) + 1 for each, offset in places if each == path]
