"""The tree as a refactoring would leave it. A Draft can be edited and parsed again many times, and never writes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

from tree_sitter import Node

from pilotage.records.changes import Change, FileChange, Version
from pilotage.records.errors import ToolError
from pilotage.tools.align import align
from pilotage.tools.changes import effective
from pilotage.tools.grammars import grammar_for, parse
from pilotage.tools.servers.positions import BOM
from pilotage.tools.syntax import walk, word_pattern
from pilotage.tools.workspace import Workspace

Edit = tuple[int, int, str]


@dataclass(eq=False)
class File:
    """One content of one file, without its BOM. `memo` keeps what was worked out about it."""

    path: str
    data: bytes
    memo: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def root(self) -> Node:
        grammar = grammar_for(self.path)
        assert grammar
        root = parse(grammar, self.data).root_node
        if root.has_error and grammar.name in ("typescript", "tsx"):
            mended = parse(grammar, _with_semicolons(self.data, root)).root_node
            return root if mended.has_error else mended
        return root

    def text(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)

    def between(self, start: int, end: int) -> str:
        return self.data[start:end].decode("utf-8", "surrogateescape").replace("\r\n", "\n")

    def offsets(self, word: str) -> list[int]:
        return [match.start() for match in word_pattern(word).finditer(self.data)]

    def node_at(self, offset: int) -> Node:
        return self.root.descendant_for_byte_range(offset, offset + 1) or self.root

    def named(self, word: str) -> list[Node]:
        """The tokens that are exactly this word, the whole content of a string included."""
        if ("named", word) not in self.memo:
            size, nodes = len(word.encode()), ((offset, self.node_at(offset)) for offset in self.offsets(word))
            self.memo["named", word] = [node for at, node in nodes if node.byte_range == (at, at + size)]
        return list(self.memo["named", word])

    def line_start(self, offset: int) -> int:
        return self.data.rfind(b"\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        """Where the next line starts."""
        return self.data.find(b"\n", offset) + 1 or len(self.data)

    def indent(self, offset: int) -> str:
        line = self.between(self.line_start(offset), self.line_end(offset))
        return line[: len(line) - len(line.lstrip(" \t"))]

    def place(self, offset: int) -> str:
        line = self.data.count(b"\n", 0, offset) + 1
        return f"{self.path}:{line}"


def _with_semicolons(data: bytes, root: Node) -> bytes:
    """The grammar reads a line that opens with `<T>(` as part of the type above it, unless a blank becomes `;`."""
    mended = bytearray(data)
    for last, token in pairwise(node for node in walk(root) if not node.children and node.type != "comment"):
        opens_line = token.type == "<" and last.end_point[0] < token.start_point[0] and token.start_point[1]
        if opens_line and re.fullmatch(rb"\w+|[>)\]}]", last.text or b"") and data[token.start_byte - 1] in b" \t":
            mended[token.start_byte - 1] = ord(";")
    return bytes(mended)


class Draft:
    """`marks` are places that a person should look at. `notes` and `broken` go into the report."""

    def __init__(self, workspace: Workspace, contents: dict[str, bytes] | None = None) -> None:
        self.workspace = workspace
        self._disk = dict(workspace.scan(workspace.files())) if contents is None else contents
        self._files: dict[str, File] = {}
        self.origins: dict[str, str | None] = {path: path for path in workspace.files()}
        self.touched: set[str] = set()
        self.marks: dict[str, list[int]] = {}
        self.notes: list[str] = []
        self.broken: list[str] = []

    @cached_property
    def original(self) -> "Draft":
        """The tree before any edit."""
        return Draft(self.workspace, self._disk)

    def frozen(self) -> "Draft":
        """The tree as it is at this moment, whatever is done to the draft later."""
        copy = Draft(self.workspace, self._disk)
        copy.origins, copy._files = dict(self.origins), dict(self._files)
        return copy

    def __contains__(self, path: str) -> bool:
        return path in self.origins

    def file(self, path: str) -> File:
        if path not in self._files:
            self._files[path] = File(path, self._disk.get(self.origins[path] or "", b"").removeprefix(BOM))
        return self._files[path]

    def holders(self, text: str, suffixes: tuple[str, ...] = ("",)) -> list[File]:
        needle = text.encode("utf-8", "surrogateescape")
        return [
            self.file(path)
            for path, origin in self.origins.items()
            if path.endswith(suffixes)
            and needle in (self._files[path].data if path in self._files else self._disk.get(origin or "", b""))
        ]

    def edit(self, path: str, edits: Iterable[Edit]) -> None:
        """Apply edits that do not overlap. New text takes the file's line ends."""
        if not (ordered := sorted(dict.fromkeys(edits), key=lambda edit: edit[:2])):
            return
        data, parts, done, shifts = self.file(path).data, [], 0, []
        newline = "\r\n" if data.count(b"\r\n") * 2 > data.count(b"\n") else "\n"
        for start, end, text in ordered:
            if start < done:
                raise ToolError(f"Two edits meet at {self.file(path).place(start)}. Nothing was changed.")
            new = text.replace("\r\n", "\n").replace("\n", newline).encode("utf-8", "surrogateescape")
            parts += [data[done:start], new]
            shifts.append((start, end, len(new)))
            done = end
        self.marks[path] = [
            mark + sum(size - (end - start) if end <= mark else min(start - mark, 0) for start, end, size in shifts)
            for mark in self.marks.get(path, ())
        ]
        self.replace(path, b"".join([*parts, data[done:]]))

    def replace(self, path: str, data: bytes, keep_marks: bool = False) -> None:
        """With `keep_marks`, each mark goes to the line that now stands for its own."""
        if keep_marks:
            old, new = (each.split(b"\n") for each in (self.file(path).data, data))
            lines = {i: b.start + min(i - a.start, max(len(b) - 1, 0)) for _, a, b in align(old, new) for i in a}
            moved = (lines[self.file(path).data.count(b"\n", 0, mark)] for mark in self.marks.get(path, ()))
            self.marks[path] = [sum(len(line) + 1 for line in new[:index]) for index in moved]
        self.origins.setdefault(path, None)
        self._files[path] = File(path, data)
        self.touched.add(path)

    def move(self, source: str, target: str) -> None:
        if source in self._files:
            self._files[target] = File(target, self._files.pop(source).data)
        self.origins[target], self.marks[target] = self.origins.pop(source), self.marks.pop(source, [])
        self.touched |= {source, target}

    def delete(self, path: str) -> None:
        del self.origins[path]
        self._files.pop(path, None)
        self.marks.pop(path, None)
        self.touched.add(path)

    def mark(self, file: File, offset: int) -> None:
        self.marks.setdefault(file.path, []).append(offset)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def content(self, path: str) -> bytes:
        """A text file's bytes as they would be written."""
        return BOM * self._disk.get(self.origins[path] or "", b"").startswith(BOM) + self.file(path).data

    def change(self) -> Change:
        """Deletions come last, so that nothing is ever only in the journal."""
        files = [FileChange(path, self._before(path), self._after(path)) for path in sorted(self.touched)]
        return effective(sorted(files, key=lambda file: not file.after))

    def _before(self, path: str) -> Version | None:
        """As it was read, not as it is now, so that an edit made meanwhile is noticed."""
        now = self.workspace.version(path)
        return Version(self.workspace.objects.put(self._disk[path]), now.mode) if now and path in self._disk else now

    def _after(self, path: str) -> Version | None:
        if path not in self.origins:
            return None
        origin = self.origins[path]
        before = self._before(origin) if origin else None
        if before and origin not in self._disk and not self.file(path).data:  # binary, a link or empty
            return before
        return self.workspace.changed_to(path, before, self.content(path)).after
