"""Following single lines through a series of Changes, and on to the tree as it is now."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from pilotage.records.changes import Change, Version
from pilotage.records.errors import ToolError
from pilotage.records.fragments import Fragment
from pilotage.tools.changes.follow import Follower
from pilotage.tools.text.align import Block, align
from pilotage.tools.tree.workspace import Workspace

# The share of a line's words that one in another place must have, to pass for it.
_ALIKE = 0.7


@dataclass(frozen=True)
class Passage:
    """A Change that a line goes through. A `mechanical` one, such as a formatter's, rewords it without judging it."""

    change: Change
    mechanical: bool


class LineTracker:
    """A line is the first of a Fragment. It stays the same line when it is shifted, indented or moved."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._follower = workspace, Follower(workspace)
        self._lines, self._blocks = cache(self._read_lines), cache(self._align)
        self._present = cache(workspace.version)

    def track(self, line: Fragment, passages: Sequence[Passage]) -> Fragment | None:
        """Where a line is now. None if someone has edited or deleted it."""
        found: Fragment | None = line
        for passage in passages:
            found = found and self._through(found, passage)
        return found and self._in_tree(found)

    def _through(self, line: Fragment, passage: Passage) -> Fragment | None:
        file = next((file for file in passage.change if file.path == line.path), None)
        if not (file and file.before):
            return line
        if not (before := self._kept(line, self._blob(file.path, file.before))):
            return line  # it was edited before this change; the tree has the last word
        after = self._blob(file.path, file.after)
        if kept := self._kept(before, after):
            return kept
        in_place = self._in_place(before, after) if passage.mechanical else []
        if len(in_place) == 1 and (reworded := self._most_alike(before, in_place, 1 - _ALIKE)):
            return reworded
        added = [
            each
            for other in passage.change
            for each in self._added(other.path, *(self._blob(other.path, side) for side in (other.before, other.after)))
        ]
        moved = [each for each in added if self._text(each) == self._text(before)]
        if moved:  # twins that move together keep their order
            lines = self._lines(before.version)
            return moved[min(lines[: before.start - 1].count(self._text(before)), len(moved) - 1)]
        if not passage.mechanical:
            return None
        return self._most_alike(before, in_place + added, _ALIKE) or self._most_alike(before, in_place, 0)

    def _in_tree(self, line: Fragment) -> Fragment | None:
        try:
            version = self._blob(line.path, self._present(line.path))
        except ToolError:  # what cannot be read now was not seen to be mended
            return line
        if version:
            return self._kept(line, version)
        whole = self._follower.follow(Fragment(line.path, 1, len(self._lines(line.version)), line.version))
        return whole and self._kept(replace(line, path=whole.path), whole.version)

    def _kept(self, line: Fragment, version: str) -> Fragment | None:
        """The same text in another version of its file."""
        if version == line.version:
            return line
        for same, old, new in self._blocks(line.version, version):
            if same and line.start - 1 in old:
                return _at(line.path, line.start - 1 - old.start + new.start, version)
        added = self._added(line.path, line.version, version)
        return next((each for each in added if self._text(each) == self._text(line)), None)

    def _in_place(self, line: Fragment, version: str) -> list[Fragment]:
        """The lines that took the place of one."""
        for _, old, new in self._blocks(line.version, version):
            if line.start - 1 in old:
                indexes = [line.start - 1 - old.start + new.start] if len(old) == len(new) else new
                return [_at(line.path, index, version) for index in indexes]
        return []

    def _added(self, path: str, before: str, after: str) -> list[Fragment]:
        return [_at(path, index, after) for same, _, new in self._blocks(before, after) if not same for index in new]

    def _most_alike(self, line: Fragment, others: list[Fragment], least: float) -> Fragment | None:
        words = set(re.findall(r"\w+", self._text(line)))

        def likeness(other: Fragment) -> float:
            return len(words.intersection(re.findall(r"\w+", self._text(other)))) / max(len(words), 1)

        best = max(others, key=likeness, default=None)
        return best if best and likeness(best) >= least else None

    def _text(self, line: Fragment) -> str:
        return "".join(self._lines(line.version)[line.start - 1 : line.start])

    def _blob(self, path: str, version: Version | None) -> str:
        return self._workspace.shown(path, version.blob) if version else ""

    def _read_lines(self, version: str) -> list[str]:
        return [line.strip() for line in self._workspace.source_of(version).lines] if version else []

    def _align(self, before: str, after: str) -> list[Block]:
        return align(self._lines(before), self._lines(after))


def _at(path: str, index: int, version: str) -> Fragment:
    return Fragment(path, index + 1, index + 1, version)
