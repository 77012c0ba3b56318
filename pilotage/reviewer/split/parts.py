"""A change as units that can be taken one by one, and what its files hold once some of them are."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace

from pilotage.records.changes import LINK, FileChange, Version
from pilotage.records.reviews import Unit
from pilotage.reviewer import folding, pieces, units
from pilotage.reviewer.pieces import Piece
from pilotage.reviewer.scope import Subject
from pilotage.reviewer.sides import Side
from pilotage.reviewer.split import imports
from pilotage.reviewer.split.partial_file import Mark, PartialFile, Switch
from pilotage.tools.changes import diffs
from pilotage.tools.text.notebooks import is_notebook
from pilotage.tools.text.source import Source
from pilotage.tools.tree.workspace import Workspace

MANIFEST = re.compile(r"pyproject\.toml|package\.json|Cargo\.toml|go\.mod|Gemfile|Pipfile|composer\.json")
_LOCK = re.compile(r"\.lockb?$|-lock\.(json|yaml)$|(^|/)go\.sum$")


@dataclass(frozen=True)
class _File:
    """It is at `old_path` until the unit `rest` is taken, which stands for all that no line shows.

    One with no `partial` cannot be divided.
    """

    old_path: str
    path: str
    units: frozenset[str]
    rest: str
    modes: tuple[int, int] = (0, 0)
    partial: PartialFile | None = None


@dataclass(frozen=True)
class Contents:
    """The paths that are as after the whole change, and those that hold something in between."""

    finished: set[str]
    partial: dict[str, Version]


class Parts:
    """`not_after` has, for each unit, those that must be in the same commit or an earlier one."""

    def __init__(self, workspace: Workspace, subject: Subject) -> None:
        self._workspace = workspace
        found = units.open_units(workspace, subject, lambda _: None).units
        self.units = {unit.id: unit for unit in found}
        self._pieces: dict[str, list[Piece]] = defaultdict(list)
        self._marked: dict[str, list[str]] = defaultdict(list)
        self._removed: dict[str, dict[int, Mark]] = defaultdict(dict)
        self._added: dict[str, dict[int, Mark]] = defaultdict(dict)
        self._find_pieces(subject)
        self._mark_lines()
        self._files = [self._file(origin, file) for origin, file in diffs.paired(workspace, subject.change)]
        self._files += [self._unread_file(each.path, each.reason) for each in subject.skipped]
        self.not_after: dict[str, set[str]] = {name: set() for name in self.units}
        for earlier, later in (*self._uses(), *self._ties()):
            self.not_after[later] |= {earlier} - {later}
        self.units = {name: self._with_needs(unit) for name, unit in self.units.items()}

    def contents(self, taken: Set[str]) -> Contents:
        found = Contents(set(), {})
        for file in self._files:
            if file.units <= taken:
                found.finished.update({file.old_path, file.path})
            elif file.partial and file.units & taken:
                has_rest = file.rest in taken
                blob = self._workspace.objects.put(file.partial.data(taken))
                found.partial[file.path if has_rest else file.old_path] = Version(blob, file.modes[has_rest])
                found.finished.update({file.old_path} - {file.path} if has_rest else ())
        return found

    def in_file(self, path: str) -> set[str]:
        return {unit for file in self._files if path in (file.old_path, file.path) for unit in file.units}

    def _find_pieces(self, subject: Subject) -> None:
        holders = {part: unit.id for unit in self.units.values() for part in unit.parts}
        groups = folding.groups(self._workspace, subject.change)
        ids = units.piece_ids([piece for group in groups for piece in group.pieces])
        for group in groups:
            for piece in group.pieces:
                self._pieces[holders[ids[id(piece)]]].append(piece)
            self._marked[group.path] += [holders[mark] for mark in group.marks]

    def _mark_lines(self) -> None:
        """A unit of imports that all follow other units is no unit here."""
        importing: dict[str, Piece] = {}
        needed: set[str] = set()
        for name, own in self._pieces.items():
            for piece in own:
                other = piece
                if not self.units[name].is_mechanical:
                    importing[name], other = imports.divided(piece)
                    other = _without_head(other)
                if other.before or other.after:
                    needed.add(name)
                    self._mark(other, imports.ImportEdit(list(other.before), list(other.after)), _switch(name))
        found = [
            (name, piece, edit, imports.switch_of(piece, edit, self._removed[piece.old.path], self._added[piece.path]))
            for name, piece in importing.items()
            for edit in imports.edits_of(piece)
        ]
        for name, piece, edit, switch in found:
            self._mark(piece, edit, switch or _switch(name))
        for name in importing.keys() - needed - {name for name, _, _, switch in found if not switch}:
            del self.units[name], self._pieces[name]

    def _mark(self, piece: Piece, edit: imports.ImportEdit, switch: Switch) -> None:
        mark = Mark(object(), switch)
        self._removed[piece.old.path] |= dict.fromkeys(edit.before, mark)
        self._added[piece.path] |= dict.fromkeys(edit.after, mark)

    def _file(self, origin: FileChange, file: FileChange) -> _File:
        removed, added = self._removed[origin.path], self._added[file.path]
        owners = sorted({unit for mark in (*removed.values(), *added.values()) for unit in mark.switch.units})
        if not (every := [*self._marked[file.path], *owners]):
            return self._unread_file(file.path, "changed")
        whole = _File(origin.path, file.path, frozenset(every), every[0])
        versions = [each for each in (origin.before, file.after) if each]
        if len(whole.units) == 1 or is_notebook(file.path) or any(each.mode == LINK for each in versions):
            return whole
        old, new = self._side(origin.path, origin.before), self._side(file.path, file.after)
        is_converted = len(versions) == 2 and _form(old.source) != _form(new.source)
        if is_converted or (new.grammar and pieces.is_reordered(old, new)):
            return whole
        # What has no unit of its own, such as a new file's docstring, stays for as long as the file does.
        rest = _switch(whole.rest) if len(versions) == 2 else Switch(whole.units, needs_all=not file.after)
        partial = PartialFile(old, new, removed, added, rest)
        return replace(whole, modes=(versions[0].mode, versions[-1].mode), partial=partial)

    def _side(self, path: str, version: Version | None) -> Side:
        return Side(path, self._workspace.source_of(version.blob) if version else Source())

    def _unread_file(self, path: str, reason: str) -> _File:
        name = f"u{max((int(each[1:]) for each in self.units), default=0) + 1}"
        self.units[name] = Unit(name, "changed", f"{path}: {reason}", path, 1, "", (), ())
        return _File(path, path, frozenset({name}), name)

    def _uses(self) -> Iterator[tuple[str, str]]:
        """A new definition comes before its uses, and a removed one goes after the last of them."""
        removed = {
            unit.name: name for name, unit in self.units.items() if unit.kind == "removed" and unit.name.isidentifier()
        }
        added = {(unit.path, unit.name): name for name, unit in self.units.items() if unit.kind == "added"}
        for name, unit in self.units.items():
            yield from ((used, name) for used in unit.needs if used in self.units and self.units[used].kind == "added")
            for piece in self._pieces[name]:
                yield from ((name, removed[word]) for word in piece.old.names(piece.before) & removed.keys())
                named = {(piece.path, word) for word in piece.new.names(piece.after)}
                yield from ((added[symbol], name) for symbol in named & added.keys())

    def _ties(self) -> Iterator[tuple[str, str]]:
        """Units that only go together, as pairs in both orders."""
        tied = [set(file.units) for file in self._files if not file.partial]
        by_path = {path: file for file in self._files for path in (file.old_path, file.path)}
        tied += self._whole_classes()
        for path, file in by_path.items():
            # A file that takes a folder's place, or a lock file with its manifest.
            others = [by_path[folder] for folder in _folders(path) if folder in by_path]
            beside = (each for each in by_path if posixpath.dirname(each) == posixpath.dirname(path))
            if _LOCK.search(path):
                others += [by_path[each] for each in beside if MANIFEST.fullmatch(posixpath.basename(each))]
            tied += [set(file.units | other.units) for other in others]
        for first, *rest in map(sorted, tied):
            yield from (pair for other in rest for pair in ((first, other), (other, first)))

    def _whole_classes(self) -> Iterator[set[str]]:
        """A class that comes into a file or leaves it does so with its members, which would else land in another."""
        named = [(unit, piece) for unit, own in self._pieces.items() for piece in own if piece.name]
        holders = {(side.path, piece.name): unit for unit, piece in named for side in (piece.old, piece.new)}
        files = {file.path: file for file in self._files} | {file.old_path: file for file in self._files}
        passing = {
            (side.path, piece.name)
            for _, piece in named
            for side in (piece.old, piece.new)
            if not (piece.before and piece.after) or files[piece.old.path] is not files[piece.path]
        }
        for (path, name), unit in holders.items():
            if (owner := (path, name.rpartition(".")[0])) in passing:
                yield {unit, holders[owner]}

    def _with_needs(self, unit: Unit) -> Unit:
        needs = [name for name in (*unit.needs, *sorted(self.not_after[unit.id])) if name in self.units]
        return replace(unit, needs=tuple(dict.fromkeys(needs)))


def _without_head(piece: Piece) -> Piece:
    """The lines above the first definition of a new or deleted file, such as its docstring, go with the file."""
    if piece.name or (piece.old.source.lines and piece.new.source.lines):
        return piece
    side = piece.new if piece.new.source.lines else piece.old
    first = min((each.start for each in side.outline.definitions), default=0)
    before, after = (tuple(number for number in lines if number > first) for lines in (piece.before, piece.after))
    return replace(piece, before=before, after=after)


def _switch(unit: str) -> Switch:
    return Switch(frozenset({unit}))


def _form(source: Source) -> tuple[str, bool]:
    return source.bom, any(line.endswith("\r\n") for line in source.lines)


def _folders(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path):
        yield path
