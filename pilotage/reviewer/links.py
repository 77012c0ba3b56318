"""Who calls whom after a change, going by names and by what each file mentions. No server is asked."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Set
from functools import cache
from typing import NamedTuple

from pilotage.records.codec import digest
from pilotage.records.reviews import Excerpt
from pilotage.reviewer.pieces import Piece, row
from pilotage.reviewer.sides import Side, module_name
from pilotage.tools.symbols import syntax
from pilotage.tools.symbols.by_name import is_test
from pilotage.tools.symbols.suffixes import family
from pilotage.tools.text.source import Source

MOST_CALLERS = 6
_MOST_DEFINITIONS, _BESIDE = 4, 2
_MOST_FILES = 200
_WHOLE_UP_TO, _WHOLE_CALLER_UP_TO = 20, 10
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize")
EVERYDAY = frozenset(
    {*dir(dict), *dir(list), *dir(set), *dir(str), "read", "write", "open", "close", "push", "map", "filter", "next"}
)
_DOTS = (".", "?.", "->", "::")
_PYTHON_IMPORT = re.compile(r"^[ \t]*(?:from \S+ )?import[ \t]+(\([^)]*\)|(?:.*\\\r?\n)*.*)", re.MULTILINE)
# A name, and what stands before its dot: a word, or `)` for anything else. That is empty if there is no dot.
_Word = tuple[str, str]


class Symbol(NamedTuple):
    path: str
    name: str

    @property
    def is_member(self) -> bool:
        return "." in self.name


class Links:
    """`contents` are the files of code, and `changed` the paths that are under review."""

    def __init__(self, contents: dict[str, bytes], changed: Iterable[str]) -> None:
        self._contents, self._changed = contents, contents.keys() & set(changed)
        self._modules: dict[str, list[str]] = {}
        for path in contents:
            self._modules.setdefault(module_name(path), []).append(path)
        self._side = cache(lambda path: Side(path, Source.of(contents[path])))
        self._words = cache(lambda path: set(re.findall(r"[\w$]+", contents[path].decode("utf-8", "replace"))))
        self._imported = cache(lambda path: _imported_names(contents[path]))

    def used(self, piece: Piece, calls_only: bool) -> set[Symbol]:
        """The symbols that a piece names, in its own file, the changed files and those that it imports."""
        return set(self._named(piece, _words(piece.new, piece.after, calls_only)))

    def definitions(self, piece: Piece, shown: set[Symbol]) -> tuple[Excerpt, ...]:
        """What the changed lines name, old and new, and then what the lines beside them call.

        What only one side names comes first, as the change turns on it.
        """
        removed, added = piece.changed_lines()
        removed = [number for number in removed if not piece.old.is_import(number)]
        added = [number for number in added if not piece.new.is_import(number)]
        old, new = _words(piece.old, removed, calls_only=False), _words(piece.new, added, calls_only=False)
        words = sorted(dict.fromkeys([*new, *old]), key=lambda word: word in old and word in new)
        called = {*_words(piece.old, removed, calls_only=True), *_words(piece.new, added, calls_only=True)}
        # A lower-case word that is not called is mostly a variable, which only shares a definition's name.
        words = [word for word in words if word in called or word[1] or not word[0].islower()]
        edges = piece.excerpt().changed_lines
        beside = [number for number in piece.after if any(abs(number - each) <= _BESIDE for each in edges)]
        called |= {*(calls_beside := _words(piece.new, beside, calls_only=True))}
        words += calls_beside
        symbols = [each for each in self._named(piece, words, most=2) if _is_likely(each, words, called)]
        symbols = [each for each in symbols if each not in shown and not is_test(each.path)]
        symbols = [
            each for each in symbols if each.name in self._side(each.path).owned
        ]  # a field of one line says little
        return tuple(_definition(self._side(each.path), each.name) for each in symbols[:_MOST_DEFINITIONS])

    def _named(self, piece: Piece, words: Iterable[_Word], most: int | None = None) -> list[Symbol]:
        """A word that could mean more than `most` symbols is passed over."""
        if piece.path not in self._contents:
            return []
        sides = (piece.new, piece.old)
        imports = (text for side in sides for lines in side.outline.imports for text in side.texts(lines))
        modules = [self._modules.get(word, []) for word in re.findall(r"[\w$-]+", " ".join(imports))]
        nearby = sorted({piece.path, *self._changed, *(path for paths in modules if len(paths) <= 5 for path in paths)})
        was_imported = _imported_names(piece.old.source.data)
        found = (self._meant(piece.path, word, self._defining(word[0], nearby), was_imported) for word in words)
        symbols = dict.fromkeys(each for meant in found if len(meant) <= (most or len(meant)) for each in meant)
        return [each for each in symbols if each != Symbol(piece.path, piece.name)]

    def seal(self, symbol: Symbol) -> str:
        """A hash of a symbol's code, with its constructor's. Layout and comments are left out."""
        side, names = self._side(symbol.path), [symbol.name, *(f"{symbol.name}.{each}" for each in _CONSTRUCTORS)]
        tokens = side.tokens(number for name in names for number in side.owned.get(name, ()))
        return digest([token for token in tokens if not token.is_prose])

    def callers(self, symbol: Symbol, shown: set[Symbol]) -> tuple[tuple[Excerpt, ...], int]:
        """The first few, and how many more there are. One that is `shown` elsewhere gets a single line."""
        owner, _, word = symbol.name.rpartition(".")
        if word in _CONSTRUCTORS and owner:
            symbol, word = Symbol(symbol.path, owner), owner.rpartition(".")[2]
        pattern, suffixes = syntax.word_pattern(word), family(symbol.path)
        holders = [path for path, data in self._contents.items() if path.endswith(suffixes) and pattern.search(data)]
        holders = sorted(holders, key=lambda path: (is_test(path), path != symbol.path))[:_MOST_FILES]
        candidates = list({symbol, *self._defining(word, holders)})
        found: dict[Symbol, tuple[Side, int]] = {}
        for path in holders:
            side = self._side(path)
            for line, qualifier in self._uses(side, word):
                caller = Symbol(path, side.owners[line - 1])
                if caller != symbol and symbol in self._meant(path, (word, qualifier), candidates):
                    found.setdefault(caller if caller.name else Symbol(path, str(line)), (side, line))
        # Those that the change leaves alone come first, and one from each file before a second.
        turns = {caller: [each.path for each in found][:at].count(caller.path) for at, caller in enumerate(found)}
        first = sorted(found, key=lambda caller: (is_test(caller.path), caller in shown, turns[caller]))[:MOST_CALLERS]
        brief = {caller: caller in shown or is_test(caller.path) for caller in first}
        return tuple(_excerpt(*found[caller], brief[caller]) for caller in first), len(found) - len(first)

    def _defining(self, word: str, paths: Iterable[str]) -> list[Symbol]:
        return [
            Symbol(path, each.name)
            for path in paths
            if word in self._words(path)
            for each in self._side(path).outline.definitions
            if each.name.rpartition(".")[2] == word
        ]

    def _uses(self, side: Side, word: str) -> Iterator[tuple[int, str]]:
        data = side.source.data
        for node in syntax.uses(side.grammar, data, word) if side.grammar else ():
            if not side.is_import(line := syntax.lines(node).start):
                before = data[max(node.start_byte - 100, 0) : node.start_byte].decode("utf-8", "replace")
                yield line, (dot[1] or ")") if (dot := re.search(r"(\w*)(?:\.|->|::)\Z", before)) else ""

    def _meant(self, path: str, use: _Word, candidates: list[Symbol], imported: Set[str] = frozenset()) -> list[Symbol]:
        """`imported` are names that count as imported, beside those that the file imports now."""
        word, dotted = use[0], bool(use[1])
        candidates = [each for each in candidates if each.path.endswith(family(path))]
        # In Python, what stands at the top of another module is reached only through an import.
        if path.endswith(".py") and {use[1] or word, "*"}.isdisjoint(self._imported(path) | imported):
            candidates = [each for each in candidates if each.is_member or each.path == path]
        here = [each for each in candidates if each.path == path and (each.is_member or not dotted)]
        if not dotted and (plain := [each for each in here if not each.is_member] or here):
            return plain
        candidates = [each for each in candidates if dotted or not each.is_member]
        named = [
            each
            for each in candidates
            if (each.name.partition(".")[0] if each.is_member else module_name(each.path)) in self._words(path)
        ]
        if here or named:
            return here + named
        beside = [each for each in candidates if posixpath.dirname(each.path) == posixpath.dirname(path)]
        is_private = word.startswith("_") and path.endswith(".py") and word not in self._imported(path)
        return [] if is_private or (dotted and word in EVERYDAY) else candidates if len(candidates) <= 3 else beside


def _words(side: Side, lines: Iterable[int], calls_only: bool) -> list[_Word]:
    texts = ["", "", *(token.text for token in side.tokens(lines)), ""]
    found = (
        (text, "" if before not in _DOTS else qualifier if qualifier.isidentifier() else ")")
        for qualifier, before, text, after in zip(texts, texts[1:], texts[2:], texts[3:], strict=False)
        if text.isidentifier() and (after == "(" or not calls_only)
    )
    return list(dict.fromkeys(found))


def _is_likely(symbol: Symbol, words: Iterable[_Word], called: Set[_Word]) -> bool:
    """An attribute, or a method with an everyday name, is a class's only on `self` or on something named like it."""
    owner, _, name = symbol.name.rpartition(".")
    return not owner or any(
        ((word, qualifier) in called and word not in EVERYDAY)
        or qualifier in ("", "self", "this", "cls")
        or (len(qualifier) > 2 and qualifier.replace("_", "").lower() in owner.lower())
        for word, qualifier in words
        if word == name
    )


def _imported_names(python: bytes) -> set[str]:
    return set(re.findall(r"\w+|\*", " ".join(_PYTHON_IMPORT.findall(python.decode("utf-8-sig", "replace")))))


def _definition(side: Side, name: str) -> Excerpt:
    """Its first lines. Those of a class are its own, without its methods."""
    found = next(each for each in side.outline.definitions if each.name == name)
    numbers = [number for number in side.owned[name] if side.source.line(number).strip()]
    rows = [row(" ", number, side.source.line(number)) for number in numbers[:_WHOLE_UP_TO]]
    return Excerpt(side.path, name, "\n".join(rows + (["..."] if len(numbers) > len(rows) else [])), found.line)


def _excerpt(side: Side, line: int, brief: bool) -> Excerpt:
    name = side.owners[line - 1]
    own = side.owned[name]
    numbers = [line] if brief else [number for number in own if -2 <= number - line <= 6]
    if name and not brief:
        around = side.outline.around(line)
        numbers = list(own) if len(own) <= _WHOLE_CALLER_UP_TO else sorted({around.line if around else line, *numbers})
    rows = [
        ("...\n" if 0 < last < number - 1 else "") + row(" ", number, side.source.line(number))
        for last, number in zip([0, *numbers], numbers, strict=False)
    ]
    return Excerpt(side.path, name, "\n".join(rows), line)
