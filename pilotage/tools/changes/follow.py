"""Finding a fragment's code again after its file has changed or moved."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from pilotage.records.errors import ToolError
from pilotage.records.fragments import Fragment
from pilotage.tools.symbols import syntax
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.text.align import Block, align
from pilotage.tools.text.source import Source
from pilotage.tools.tree.objects import blob_id
from pilotage.tools.tree.workspace import Workspace


class Follower:
    """Follows fragments to the tree as it is at one moment, reading each file once."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._version, self._blocks = cache(self._read_version), cache(self._align)
        self._moved_file, self._contents = cache(self._find_moved_file), cache(self._read_contents)

    def follow(self, fragment: Fragment) -> Fragment | None:
        """Where the code is now, or None if the fragment is stale."""
        version = self._version(fragment.path)
        if version == fragment.version:
            return fragment
        place = (fragment.path, version) if version else self._moved_file(fragment.path, fragment.version)
        return (place and self._within(fragment, *place)) or self._elsewhere(fragment)

    def follow_all(self, fragments: Iterable[Fragment]) -> list[Fragment]:
        followed = []
        for fragment in fragments:
            if not (found := self.follow(fragment)):
                raise ToolError(f"The fragment {fragment.place} is stale: its code is gone. Find it again.")
            followed.append(found)
        return followed

    def _read_version(self, path: str) -> str | None:
        try:
            return self._workspace.whole(path).version
        except ToolError:
            return None

    def _align(self, old: str, new: str) -> list[Block]:
        return align(*(self._workspace.source_of(version).text().split("\n") for version in (old, new)))

    def _within(self, fragment: Fragment, path: str, version: str) -> Fragment | None:
        old, new = self._workspace.source_of(fragment.version), self._workspace.source_of(version)
        moved = replace(fragment, path=path, version=version)
        if not fragment.name and fragment.start == 1 and fragment.end == len(old.lines):
            return replace(moved, end=len(new.lines))
        if fragment.name and (grammar := grammar_for(path)):
            was, now = (
                [each for each in syntax.outline(grammar, source.data).definitions if each.name == fragment.name]
                for source in (old, new)
            )
            if len(was) == len(now) == 1 and (was[0].start, was[0].end) == (fragment.start, fragment.end):
                return replace(moved, start=now[0].start, end=now[0].end)
        span = _mapped(self._blocks(fragment.version, version), range(fragment.start - 1, fragment.end))
        if not span or not new.text(span.start + 1, span.stop).strip():
            return None
        return replace(moved, start=span.start + 1, end=min(span.stop, len(new.lines)))

    def _find_moved_file(self, origin: str, version: str) -> tuple[str, str] | None:
        """The one file that has the same content, or else the same name and most of the same lines."""
        old, name = self._workspace.source_of(version), origin.rpartition("/")[2]
        contents, lines = self._same_kind(origin), set(old.lines)
        size = len(old.data)
        found = [each for each in contents if len(each[1]) == size and blob_id(each[1]) == version] or [
            (path, data)
            for path, data in contents
            if path.rpartition("/")[2] == name and len(lines & set(Source.of(data).lines)) > len(lines) / 2
        ]
        return (found[0][0], self._workspace.objects.put(found[0][1])) if len(found) == 1 else None

    def _elsewhere(self, fragment: Fragment) -> Fragment | None:
        """The one place that has a fragment's exact text. A single plain line is too weak a sign."""
        text = self._workspace.text(fragment).removesuffix("\n")
        if not fragment.name and "\n" not in text.strip():
            return None
        needle = max(text.split("\n"), key=len).encode()
        holders = [(path, data) for path, data in self._same_kind(fragment.path) if needle in data]
        texts = [(path, data, f"\n{Source.of(data).text()}\n") for path, data in holders]
        places = [each for each in texts for _ in range(each[2].count(f"\n{text}\n"))]
        # A twin that stood in the same file all along is not this code, moved.
        if len(places) != 1 or f"\n{self._workspace.source_of(fragment.version).text()}\n".count(f"\n{text}\n") > 1:
            return None
        path, data, whole = places[0]
        start = whole.count("\n", 0, whole.index(f"\n{text}\n")) + 1
        return Fragment(path, start, start + text.count("\n"), self._workspace.objects.put(data), fragment.name)

    def _same_kind(self, path: str) -> list[tuple[str, bytes]]:
        return self._contents(path.rpartition("/")[2].rpartition(".")[2])

    def _read_contents(self, suffix: str) -> list[tuple[str, bytes]]:
        return list(self._workspace.scan(path for path in self._workspace.files() if path.endswith(suffix)))


def _mapped(blocks: list[Block], span: range) -> range | None:
    """The new lines that stand for some old ones. A rewrite that reaches beyond them says nothing about them."""
    kept: list[int] = []
    first = bisect_right(blocks, span.start, key=lambda block: block.old.stop)
    last = bisect_right(blocks, span.stop, key=lambda block: block.old.start)
    for same, old, new in blocks[first:last]:
        shared = range(max(old.start, span.start), min(old.stop, span.stop))
        if shared and (same or len(old) == len(new)):
            kept += [shared[0] - old.start + new.start, shared[-1] - old.start + new.start]
        elif shared and shared == old:
            kept += [*new[:1], *new[-1:]]
    return range(kept[0], kept[-1] + 1) if kept else None
