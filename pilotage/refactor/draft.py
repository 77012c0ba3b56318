"""The tree as a refactoring would leave it. A Draft can be edited and parsed again many times, and never writes."""

import copy
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING

from pilotage.records.changes import LINK, Change, FileChange, Version
from pilotage.records.errors import ToolError
from pilotage.refactor.files import Edit, File
from pilotage.refactor.findings import Doubt, Findings, Mark, Rank
from pilotage.tools.changes.arithmetic import effective
from pilotage.tools.servers.pool import Servers
from pilotage.tools.servers.positions import BOM
from pilotage.tools.tree.workspace import Workspace

if TYPE_CHECKING:
    from pilotage.tools.servers.server import Server


class Draft:
    """A tree in memory. `origins` has each path that exists now, with the one it had at first; None for a new file.

    The copies that `original` and `frozen` give are for reading. They share this draft's `findings`.
    """

    def __init__(self, workspace: Workspace, servers: Servers) -> None:
        self.workspace, self.servers, self.findings = workspace, servers, Findings()
        self._disk = dict(workspace.scan(workspace.files()))
        self._unedited: dict[str, File] = {}
        self._edited: dict[str, File] = {}
        self._links: dict[str, str] = {}
        self.origins: dict[str, str | None] = {path: path for path in workspace.files()}
        self._first_origins = dict(self.origins)
        self.touched: set[str] = set()

    @cached_property
    def original(self) -> "Draft":
        """The tree before any edit."""
        tree = copy.copy(self)
        tree.origins, tree._edited, tree.touched = self._first_origins, {}, set()
        return tree

    @cached_property
    def doctest_settings(self) -> list[bytes]:
        """The contents of the files that may tell a runner to run doctests."""
        suffixes = (".py", ".toml", ".ini", ".cfg", ".yml", ".yaml", "Makefile")
        return [file.data for file in self.holders("doctest", suffixes)]

    def frozen(self) -> "Draft":
        """The tree as it is at this moment, whatever is done to the draft later."""
        tree = copy.copy(self)
        tree.origins, tree._edited, tree.touched = dict(self.origins), dict(self._edited), set(self.touched)
        return tree

    def __contains__(self, path: str) -> bool:
        return path in self.origins

    def file(self, path: str) -> File:
        if path in self._edited:
            return self._edited[path]
        if path not in self._unedited:
            self._unedited[path] = File(path, self._disk.get(path, b"").removeprefix(BOM))
        return self._unedited[path]

    def holders(self, text: str, suffixes: tuple[str, ...] = ("",)) -> list[File]:
        """The files that hold a text."""
        needle = text.encode("utf-8", "surrogateescape")
        return [
            self.file(path)
            for path in self.origins
            if path.endswith(suffixes)
            and needle in (self._edited[path].data if path in self._edited else self._disk.get(path, b""))
        ]

    def content(self, path: str) -> bytes:
        """A text file's bytes as they would be written."""
        had_bom = self._disk.get(self.origins[path] or "", b"").startswith(BOM)
        return (BOM if had_bom else b"") + self.file(path).data

    @contextmanager
    def session(self, path: str, shown: Iterable[File] = ()) -> Iterator["Server | None"]:
        """The language server for a file, if there is one. It knows the tree as it is on disk."""
        with self.servers.session(path, [(file.path, file.data) for file in shown]) as server:
            if server:
                self.findings.server = server.name
            yield server

    def edit(self, path: str, edits: Iterable[Edit]) -> None:
        """Apply edits that do not overlap. New text takes the file's line ends."""
        if not (ordered := sorted(dict.fromkeys(edits), key=lambda edit: edit[:2])):
            return
        file, parts, done, spans = self.file(path), [], 0, []
        newline = "\r\n" if file.data.count(b"\r\n") * 2 > file.data.count(b"\n") else "\n"
        for start, end, text in ordered:
            if start < done:
                raise ToolError(
                    f"{file.place(start)} is written in a way that this refactoring cannot change safely. Nothing was "
                    "changed. Split that statement into simpler ones, or set a coding goal."
                )
            new = text.replace("\r\n", "\n").replace("\n", newline).encode("utf-8", "surrogateescape")
            parts += [file.data[done:start], new]
            spans.append((start, end, new))
            done = end
        self._succeed(file, File(path, b"".join([*parts, file.data[done:]])), spans)

    def replace(self, path: str, data: bytes) -> None:
        """Give a file another content, or create it."""
        self.origins.setdefault(path, None)
        file = self.file(path)
        self._succeed(file, File(path, data), [(0, len(file.data), data)])

    def move(self, source: str, target: str) -> None:
        file = self.file(source)
        self.origins[target] = self.origins[source]
        self._succeed(file, File(target, file.data), [])
        self.delete(source)

    def delete(self, path: str) -> None:
        del self.origins[path]
        self._edited.pop(path, None)
        self.touched.add(path)

    def relink(self, path: str, destination: str) -> None:
        """Make a symbolic link point elsewhere."""
        self._links[path] = destination
        self.touched.add(path)

    def leave(
        self, file: File, offset: int, reason: str, rank: Rank = Rank.LIKELY, old: str = "", new: str = ""
    ) -> None:
        """Report a place as a leftover. The file may be from any earlier moment of the draft."""
        self.findings.marks.append(Mark(file, offset, reason, rank, old, new))

    def leave_doubts(self, doubts: Iterable[Doubt], new_name: str = "") -> None:
        for doubt in doubts:
            file, node = doubt.site
            self.leave(file, node.start_byte, doubt.reason, doubt.rank, file.text(node), new_name)

    def note(self, text: str) -> None:
        """Add a line to the report's summary."""
        if text not in self.findings.notes:
            self.findings.notes.append(text)

    def change(self) -> Change:
        """The draft as a Change. Deletions come last, so that nothing is ever only in the journal."""
        files = [FileChange(path, self._before(path), self._after(path)) for path in sorted(self.touched)]
        return effective(sorted(files, key=lambda file: not file.after))

    def _succeed(self, old: File, new: File, spans: list[tuple[int, int, bytes]]) -> None:
        old.successor = new, partial(_follow, old.data, spans)
        self._edited[new.path] = new
        self.touched.add(new.path)

    def _before(self, path: str) -> Version | None:
        """A file's version as it was read, not as it is now, so that an edit made meanwhile is noticed."""
        if not (now := self.workspace.version(path)) or path not in self._disk:
            return now
        return self.workspace.stored(path, Version(self.workspace.objects.put(self._disk[path]), now.mode))

    def _after(self, path: str) -> Version | None:
        if path not in self.origins:
            return None
        if path in self._links:
            return Version(self.workspace.objects.put(self._links[path].encode("utf-8", "surrogateescape")), LINK)
        origin = self.origins[path]
        before = self._before(origin) if origin else None
        if before and origin not in self._disk and not self.file(path).data:  # binary, a link or empty
            return before
        return self.workspace.changed_to(path, before, self.content(path)).after


def _follow(data: bytes, spans: list[tuple[int, int, bytes]], offset: int) -> int:
    """Where an offset is after some edits. Within a rewritten stretch, it goes with the word that it points at."""
    shift = 0
    for start, end, new in spans:
        if start <= offset < end:
            word = re.split(rb"\W", data[offset : offset + 100])[0] or data[offset : offset + 1]
            places = [match.start() for match in re.finditer(re.escape(word), new)] or [0]
            return start + shift + places[min(data.count(word, start, offset), len(places) - 1)]
        if end <= offset:
            shift += len(new) - (end - start)
    return offset + shift
