"""Finding code by its shape, with ast-grep. In a pattern `$NAME` stands for one node, and `$$$NAME` for any number."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from ast_grep_py import Config, SgNode, SgRoot

from pilotage.records.errors import ToolError
from pilotage.records.fragments import Fragment
from pilotage.tools.text.notebooks import is_notebook
from pilotage.tools.text.source import Source, readable
from pilotage.tools.tree.search import MAX_RESULTS, files, matcher
from pilotage.tools.tree.unread import unread_where
from pilotage.tools.tree.workspace import Workspace

HOLE = re.compile(r"(?:\$\$\$(?:[A-Z_][A-Z_0-9]*)?|\$[A-Z_][A-Z_0-9]*)(?!\w)")
# Nearly any text parses as one of these, and parentheses group nothing in them.
LENIENT = frozenset({"bash", "css", "html", "json", "markdown", "yaml"})
# Each language with its suffixes. ast-grep panics at any other name.
_KNOWN = """bash:sh,bash c:c,h cpp:cc,cpp,cxx,hh,hpp,hxx csharp:cs css:css dart:dart elixir:ex,exs go:go haskell:hs
hcl:hcl,tf,tfvars html:html,htm java:java javascript:js,jsx,mjs,cjs json:json kotlin:kt,kts lua:lua markdown:md nix:nix
php:php python:py,pyi,ipynb ruby:rb,rake,gemspec rust:rs scala:scala,sc,sbt solidity:sol swift:swift tsx:tsx
typescript:ts,mts,cts yaml:yaml,yml zig:zig"""
LANGUAGES = {suffix: name for name, each in re.findall(r"(\w+):(\S+)", _KNOWN) for suffix in each.split(",")}
# Much code parses only inside something, which takes it in at the `@`. In these a lone call reads as a declaration.
_FIRST_FRAMES = {"go": "func _() {\n@\n}", **dict.fromkeys(("c", "cpp", "dart"), "void _() {\n@;\n}")}
_FRAMES = (
    *("@\n", "@;", "class _ {\n@\n}", "{\n@\n}", "a {\n@;\n}", "@\ndef _(): pass", "@\nclass _ {}", "_ = @\n"),
    *("void _() {\n@;\n}", "fn a() void {\n@;\n}", "function a() {\n@;\n}"),
)


@dataclass(frozen=True)
class Match:
    """One match. `captures` has each hole of the pattern, in order, with the nodes that it took."""

    node: SgNode
    captures: list[tuple[str, list[SgNode]]]


def find(workspace: Workspace, pattern: str, glob: str = "") -> list[Fragment]:
    """The lines of each match."""
    found: dict[Fragment, None] = {}
    for path, source, _, matches in matches_by_file(workspace, pattern, glob):
        version = workspace.keep(path, source.data)
        for node in (match.node for match in matches):
            first = node.range().start.line + 1
            found[Fragment(path, first, first + node.text().rstrip().count("\n"), version)] = None
        if len(found) > MAX_RESULTS:
            raise ToolError(f"Over {MAX_RESULTS} places match. Narrow the pattern, or give a glob.")
    return list(found)


def matches_by_file(workspace: Workspace, pattern: str, glob: str) -> Iterator[tuple[str, Source, str, list[Match]]]:
    """Each file that has a match, with its text and language. An outer match comes before those in it."""
    pattern = readable(pattern).strip()
    if not HOLE.sub("", pattern).strip():
        raise ToolError("The pattern holds no code. Write some, with holes for what varies, as in old($A, $$$REST).")
    if not (paths := files(workspace, glob)):
        return
    known = {path: name for path in paths if (name := LANGUAGES.get(path.rpartition(".")[2]))}
    if not (languages := set(known.values()) - LENIENT or set(known.values())):
        raise ToolError(f"No file in {glob or 'the tree'} has a suffix that patterns work on: {' '.join(LANGUAGES)}.")
    if not (usable := {language for language in languages if framed(pattern, language)}):
        raise ToolError(
            f"The pattern does not parse as {' or '.join(sorted(languages))}. "
            "Write one whole expression, statement or definition. For another language, give a glob."
        )
    for path, data in workspace.scan(path for path in known if known[path] in usable):
        if _has_words(pattern, data) and (not is_notebook(path) or workspace.kernel(path) == "python"):
            source = Source.of(data)
            if matches := list(_matches(pattern, known[path], "".join(source.lines))):
                yield path, source, known[path], matches


def not_searched(workspace: Workspace, pattern: str, glob: str) -> list[str]:
    """The files that may hold a match and were passed over, each as `path: why`."""
    is_named_by_glob = matcher(workspace, glob)
    pages = workspace.scan(path for path in files(workspace, glob) if path.endswith((".vue", ".svelte", ".astro")))
    found = [f"{path}: patterns do not reach its scripts" for path, data in pages if _has_words(pattern, data)]
    return found + unread_where(
        workspace,
        lambda path: path.rpartition(".")[2] in LANGUAGES and is_named_by_glob(path),
        lambda data: _has_words(pattern, data),
    )


def _has_words(pattern: str, data: bytes) -> bool:
    return all(word.encode() in data for word in re.findall(r"\w+", HOLE.sub(" ", pattern)))


@lru_cache(256)
def framed(code: str, language: str) -> tuple[str, str, str] | None:
    """The text to put before and after some code for it to parse as one node, and that node's kind."""
    plain = HOLE.sub(lambda hole: "z" * len(hole[0]), code)
    for frame in filter(None, (_FIRST_FRAMES.get(language), *_FRAMES)):
        before, _, after = frame.partition("@")
        root = parse(before + plain + after, language)
        node = node_around(root, len(before), len(before) + len(plain))
        kind = node.kind()
        is_one = node.parent() and kind not in ("ERROR", "statement_list") and root.find(kind=kind) == node
        # A hole may stand where no name could, as for the cases of a switch.
        is_clean = all(set(fault.text()) == {"z"} for fault in faults(root))
        if is_one and is_clean and node.text().strip() in (plain, f"{plain};"):
            return before, after, kind
    return None


def parse(text: str, language: str) -> SgNode:
    return SgRoot(readable(text), language).root()


def faults(root: SgNode) -> list[SgNode]:
    """What the parser could not place, and the tokens that it had to make up."""
    return [*root.find_all(kind="ERROR"), *(node for node in root.find_all(regex="^$") if not node.is_named())]


def span(node: SgNode) -> tuple[int, int]:
    """Where a node starts and ends, in characters."""
    place = node.range()
    return place.start.index, place.end.index


def node_around(node: SgNode, start: int, end: int) -> SgNode:
    """The smallest named node that holds these characters."""
    while True:
        children = _named_children(node)
        at = bisect_right(children, start, key=lambda child: span(child)[0])
        if not at or span(children[at - 1])[1] < end:
            return node
        node = children[at - 1]


@lru_cache(64)
def _named_children(node: SgNode) -> list[SgNode]:
    return node.named_children()


def _matches(pattern: str, language: str, text: str) -> Iterator[Match]:
    """The matches in a text. Each hole is renamed, as ast-grep keeps no place of a nameless or repeated one."""
    holes, numbers = HOLE.findall(pattern), iter(range(len(pattern)))
    numbered = HOLE.sub(lambda hole: f"{'$' * hole[0].count('$')}H{next(numbers)}", pattern)
    before, after, kind = framed(pattern, language) or ("", "", "")
    rule: Config = {
        "rule": {"pattern": {"context": before + numbered + after, "selector": kind, "strictness": "smart"}}
    }
    try:
        nodes = parse(text, language).find_all(rule)
    except RuntimeError:
        raise ToolError(f"The pattern does not parse as {language}. Let each hole stand for a whole node.") from None
    for node in nodes:
        captures = [
            (hole, node.get_multiple_matches(f"H{number}") if hole.startswith("$$$") else [node[f"H{number}"]])
            for number, hole in enumerate(holes)
        ]
        texts = {(hole, "".join(each.text() for each in taken)) for hole, taken in captures if is_named(hole)}
        if len(texts) == len(dict(texts)):
            yield Match(node, captures)


def is_named(hole: str) -> bool:
    """Whether a hole has a name, and so must take the same text each time. `$_`, `$_X` and `$$$` take any."""
    return hole.lstrip("$")[:1].isalpha()
