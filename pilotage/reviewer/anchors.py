"""Following a finding's code through edits, renames and rebases, by its content alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import IntEnum
from functools import cache
from pathlib import PurePosixPath

from pilotage.records.codec import digest
from pilotage.records.errors import ToolError
from pilotage.records.ledger import Anchor
from pilotage.records.reviews import Finding
from pilotage.reviewer.pieces import row
from pilotage.reviewer.sides import Side
from pilotage.tools.text.source import Source
from pilotage.tools.tree.workspace import Workspace

_REACH = 3
_DISTINCTIVE_CHARS = 20
_ALIKE = 0.7
_WHOLE_UP_TO = 80


class Likeness(IntEnum):
    """How much of the code at an anchor is still there. Stores hold these numbers."""

    GONE = 0
    SIMILAR = 1
    SAME_LINE = 2
    SAME_CODE = 3
    SAME_TREE = 4


@dataclass(frozen=True)
class Place:
    path: str
    line: int
    likeness: Likeness
    seal: str = ""


def line_hash(text: str) -> str:
    return digest(text.strip())


class Code:
    """The files of one tree, each read once. `tree` is a hash of it, and `changed` the paths under review."""

    def __init__(self, workspace: Workspace, tree: str = "", changed: Iterable[str] = ()) -> None:
        self._workspace, self._tree, self._changed = workspace, tree, list(changed)
        self.side, self._hashes = cache(self._read), cache(self._hash_lines)

    def anchor(self, path: str, line: int, cause: tuple[str, ...] = ()) -> Anchor:
        if not self.has(path, line):
            return Anchor("", cause=cause, tree=self._tree)
        hashes, symbol = self._hashes(path), self.side(path).owners[line - 1]
        around = tuple(sorted(self._near(path, line)))
        is_unique = hashes.count(hashes[line - 1]) == 1
        return Anchor(hashes[line - 1], around, symbol, cause, self.seal(path, line, cause), self._tree, is_unique)

    def locate(self, finding: Finding, anchor: Anchor, everywhere: bool) -> Place:
        """In its own file, or else in a changed one. With `everywhere`, last in any file that holds its line."""
        if not anchor.line:  # it is about a deletion, which lasts while the file is not there
            is_back = bool(self.side(finding.path).owners)
            return Place(finding.path, 1 if is_back else finding.line, Likeness.GONE if is_back else Likeness.SAME_CODE)
        found = self._best(finding, anchor, [finding.path])
        if not (found and found.likeness > Likeness.SIMILAR) and not self._has_symbol(finding.path, anchor):
            found = self._best(finding, anchor, [finding.path, *self._changed])
        if not found and everywhere:
            found = self._best(finding, anchor, self._holders(finding))
        return found or Place(finding.path, finding.line, Likeness.GONE)

    def has(self, path: str, line: int) -> bool:
        return 0 < line <= len(self.side(path).owners)

    def line(self, path: str, number: int) -> str | None:
        return self.side(path).source.line(number) if self.has(path, number) else None

    def rows(self, path: str, line: int, whole: bool = False) -> str:
        """The lines around one, as in an Excerpt; or the `whole` definition, as far as that is not too long."""
        if not self.has(path, line):
            return ""
        side, reach = self.side(path), _WHOLE_UP_TO // 2 if whole else _REACH
        own = side.owned[name] if whole and (name := side.owners[line - 1]) else (1, len(side.owners))
        numbers = range(max(line - reach, own[0]), min(line + reach, own[-1]) + 1)
        return "\n".join(row(" ", number, side.source.line(number)) for number in numbers)

    def seal(self, path: str, line: int, cause: tuple[str, ...]) -> str:
        """A hash of the definition around a line, or of the lines near it, and of the definition that is the cause."""
        side = self.side(path)
        if symbol := side.owners[line - 1]:
            return self.seal_of(path, symbol, cause)
        return digest(self._hashes(path)[line - 1], sorted(self._near(path, line)), self._definition(*cause))

    def seal_of(self, path: str, symbol: str, cause: tuple[str, ...]) -> str:
        return digest(self._definition(path, symbol), self._definition(*cause))

    def _definition(self, path: str = "", name: str = "") -> list[str]:
        side = self.side(path) if name else None
        return [text.rstrip() for text in side.texts(side.owned.get(name, ()))] if side else []

    def _has_symbol(self, path: str, anchor: Anchor) -> bool:
        return bool(anchor.symbol) and anchor.symbol in self.side(path).owned

    def _best(self, finding: Finding, anchor: Anchor, paths: Iterable[str]) -> Place | None:
        scored = [
            (score, path == finding.path, -abs(line - finding.line), path, line)
            for path in dict.fromkeys(paths)
            for line in self._candidates(path, anchor, path == finding.path)
            if (score := self._score(finding, anchor, path, line))
        ]
        if not scored:
            return None
        *_, path, line = max(scored)
        seal = self.seal(path, line, anchor.cause)
        if self._hashes(path)[line - 1] != anchor.line:
            return Place(path, line, Likeness.SIMILAR, seal)
        if anchor.seal not in (seal, ""):
            return Place(path, line, Likeness.SAME_LINE, seal)
        return Place(path, line, Likeness.SAME_TREE if anchor.tree == self._tree else Likeness.SAME_CODE, seal)

    def _candidates(self, path: str, anchor: Anchor, is_own: bool) -> Iterable[int]:
        hashes = self._hashes(path)
        same = [number for number, each in enumerate(hashes, 1) if each == anchor.line]
        if self._has_symbol(path, anchor):
            return [*self.side(path).owned[anchor.symbol], *(same if anchor.unique else ())]
        if same:
            return same
        return range(1, len(hashes) + 1) if is_own or not set(hashes).isdisjoint(anchor.around) else ()

    def _score(self, finding: Finding, anchor: Anchor, path: str, line: int) -> float:
        """Nothing, if too little speaks for this line. A short line or a namesake could be anywhere."""
        side, is_own = self.side(path), path == finding.path
        text, quote = side.source.line(line).strip(), finding.quote.strip()
        is_same = self._hashes(path)[line - 1] == anchor.line
        in_symbol = bool(anchor.symbol) and side.owners[line - 1] == anchor.symbol
        near = len(self._near(path, line).intersection(anchor.around)) / max(len(anchor.around), 1)
        alike = 1.0 if is_same else SequenceMatcher(None, quote[:200], text[:200]).ratio()
        is_distinctive = len(quote) >= _DISTINCTIVE_CHARS
        speaks_for_it = (
            (in_symbol and (is_own or near > 0 or alike >= _ALIKE))
            or (is_same and (is_distinctive or near >= 0.5 or (is_own and not anchor.symbol)))
            or (near >= 0.5 and (is_own or alike >= _ALIKE))
            or (is_own and is_distinctive and alike >= _ALIKE)
        )
        return 1 + 4 * is_same + 3 * in_symbol + 2 * near + 3 * alike if speaks_for_it else 0

    def _near(self, path: str, line: int) -> set[str]:
        hashes = self._hashes(path)
        return {*hashes[max(line - 1 - _REACH, 0) : line - 1], *hashes[line : line + _REACH]} - {line_hash("")}

    def _holders(self, finding: Finding) -> list[str]:
        suffix, quote = PurePosixPath(finding.path).suffix, finding.quote.strip().encode("utf-8", "replace")
        paths = (path for path in self._workspace.files() if path.endswith(suffix))
        return [path for path, data in self._workspace.scan(paths) if quote in data] if quote else []

    def _hash_lines(self, path: str) -> list[str]:
        source = self.side(path).source
        return [line_hash(source.line(number)) for number in range(1, len(source.lines) + 1)]

    def _read(self, path: str) -> Side:
        """A file that is not there, or is no text, has no lines."""
        try:
            return Side(path, self._workspace.source(path))
        except ToolError:
            return Side(path, Source())
