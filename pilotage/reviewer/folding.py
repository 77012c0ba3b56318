"""Sorting a change's pieces into groups. Pure renames, moves and formatting fold into one group each."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pilotage.records.changes import Change, FileChange
from pilotage.records.codec import digest
from pilotage.records.reviews import UnitKind
from pilotage.reviewer.links import EVERYDAY
from pilotage.reviewer.pieces import Piece, cut, is_reordered, renamed
from pilotage.reviewer.sides import Side, Token, module_name
from pilotage.tools.changes import diffs
from pilotage.tools.changes.arithmetic import sides
from pilotage.tools.symbols.suffixes import PYTHON, SCRIPT, family
from pilotage.tools.text.notebooks import is_notebook
from pilotage.tools.tree.workspace import Workspace

_Pair = tuple[Side, Side]
_IMPORT_WORDS = {"from", "import", "type", "use", "require", "js"}


@dataclass
class Group:
    """`marks` stand for what no line shows, such as a new mode. `old_name` should no longer be in use."""

    kind: UnitKind
    title: str
    path: str
    pieces: list[Piece] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    old_name: str = ""


class _Rename(NamedTuple):
    old: str
    new: str
    path: str
    is_member: bool


def groups(workspace: Workspace, change: Change) -> list[Group]:
    files = [
        (origin, file, (Side(origin.path, old), Side(file.path, new)))
        for origin, file in diffs.paired(workspace, change)
        for old, new in [sides(workspace, FileChange(file.path, origin.before, file.after))]
    ]
    renamings = {each.old: each for *_, pair in files for each in _renames(*pair)}
    renames = {old: each.new for old, each in renamings.items()}
    folded: dict[str, Group] = {}
    rest: list[Piece] = []
    for origin, file, pair in files:
        pieces = [piece for piece in cut(*pair, renames) if not piece.is_blank]
        for group in _of_file(origin, file, pair, bool(pieces)):
            folded.setdefault(group.title, Group(group.kind, group.title, group.path)).marks += group.marks
        for piece in pieces:
            if fold := _fold(piece, renamings):
                folded.setdefault(fold.title, fold).pieces.append(piece)
            else:
                rest.append(piece)
    rest = _without_moves(rest, folded, [pair for *_, pair in files])
    return [*folded.values(), *(Group(_kind(piece), _title(piece), piece.path, [piece]) for piece in rest)]


def _of_file(origin: FileChange, file: FileChange, pair: _Pair, has_pieces: bool) -> Iterator[Group]:
    before, after, path = origin.before, file.after, file.path
    content = digest(origin.path, path, before, after)
    if origin.path != path:
        yield Group("move", _move_title(*pair), path, marks=[digest(origin.path, path)])
    if not (before and after):
        if not has_pieces:
            kind: UnitKind = "added" if after else "removed"
            yield Group(kind, f"{path}: an empty file, {kind}", path, marks=[content])
        return
    if before.mode != after.mode:
        title = f"{path}: mode {before.mode:o} becomes {after.mode:o}"
        yield Group("mode", title, path, marks=[digest(title)])
    if reordered := pair[1].grammar and is_reordered(*pair):
        order = list(pair[1].owned)
        yield Group("move", f"{path}: a new order, {', '.join(filter(None, order))}", path, marks=[digest(path, order)])
    if before.blob != after.blob and not (has_pieces or reordered):
        what = "outputs, metadata or layout" if is_notebook(path) else "empty lines, line ends or a BOM"
        yield Group("formatting", f"{path}: only {what}", path, marks=[content])


def _renames(old: Side, new: Side) -> Iterator[_Rename]:
    """A definition that is gone, and a new one that differs from it only in such names."""
    before, after = ({_last(each.name): each for each in side.outline.definitions} for side in (old, new))
    gone, fresh = before.keys() - after.keys(), after.keys() - before.keys()

    def shape(side: Side, start: int, end: int, names: set[str]) -> tuple[Token, ...]:
        blanks = dict.fromkeys(names, "\0")
        tokens = side.tokens(range(start, end + 1))
        return tuple(token._replace(text=renamed(token.text, blanks)) for token in tokens if not token.is_prose)

    shapes: dict[tuple[Token, ...], list[str]] = {}
    for name, each in after.items() if gone else ():
        if name in fresh:
            shapes.setdefault(shape(new, each.start, each.end, fresh), []).append(name)
    for name, each in before.items() if fresh else ():
        if name in gone and (alike := shapes.get(shape(old, each.start, each.end, gone))):
            yield _Rename(name, alike.pop(0), old.path, "." in each.name)


def _fold(piece: Piece, renames: Mapping[str, _Rename]) -> Group | None:
    old, new = piece.old.tokens(piece.before), piece.new.tokens(piece.after)
    if old == new:
        return Group("formatting", "formatting only", piece.path)
    if len(old) != len(new):
        return None
    used: list[_Rename] = []
    for at in (at for at, token in enumerate(old) if token != new[at]):
        named = [renames[word] for word in sorted(_words(old[at].text)) if word in renames]
        named = [each for each in named if _may_mean(piece, each, old[max(at - 2, 0) : at + 1])]
        if old[at]._replace(text=renamed(old[at].text, {each.old: each.new for each in named})) != new[at]:
            return None
        used += named
    return Group("rename", f"rename {used[0].old} to {used[0].new}", piece.path, old_name=used[0].old)


def _may_mean(piece: Piece, rename: _Rename, tokens: list[Token]) -> bool:
    """Whether the last of some tokens stands for what was renamed, and not for a namesake or for plain text."""
    receiver, dot, text = ["", "", *(token.text for token in tokens)][-3:]
    if tokens[-1].is_prose:
        return True
    if text != rename.old:
        return piece.name == "__all__" or f"{module_name(rename.path)}.{rename.old}" in text
    is_dotted, is_here = dot in (".", "?.", "->", "::"), piece.old.path == rename.path
    if rename.is_member:
        return rename.old not in EVERYDAY or (is_here and (not is_dotted or receiver in ("self", "this", "cls")))
    if is_dotted:
        return receiver == module_name(rename.path)
    has_imports = family(rename.path) in (PYTHON, SCRIPT)
    return (
        is_here or rename.old in _imported(piece.old) or (not has_imports and piece.path.endswith(family(rename.path)))
    )


def _without_moves(pieces: list[Piece], folded: dict[str, Group], pairs: list[_Pair]) -> list[Piece]:
    """Fold symbols that stand unchanged in another file, and the imports that follow them or a moved file."""
    moves = [
        (folded[_move_title(old, new)], old, new, module_name(old.path)) for old, new in pairs if old.path != new.path
    ]
    gone = {(piece.name, *piece.old.tokens(piece.before)): piece for piece in pieces if piece.name and not piece.after}
    taken: set[int] = set()
    for piece in pieces:
        origin = None if piece.before else gone.pop((piece.name, *piece.new.tokens(piece.after)), None)
        if origin and _means_the_same(origin.old, piece):
            title = f"move from {origin.path} to {piece.path}"
            group = folded.setdefault(title, Group("move", title, piece.path))
            group.pieces.append(Piece(origin.old, piece.new, piece.name, origin.before, piece.after))
            taken |= {id(origin), id(piece)}
            moves.append((group, origin.old, piece.new, piece.name))
    for piece in pieces:
        if piece.name or not (
            all(map(piece.old.is_import, piece.before)) and all(map(piece.new.is_import, piece.after))
        ):
            continue
        before, after = (
            _words(*side.texts(lines)) for side, lines in ((piece.old, piece.before), (piece.new, piece.after))
        )
        near = [move for move in moves if move[3] in before | after or piece.path in (move[1].path, move[2].path)]
        known = [_words(old.path, new.path, *old.owned) | _imported(old) for _, old, new, _ in near]
        if near and after - before <= set().union(_IMPORT_WORDS, _imported(piece.old), *known):
            near[0][0].pieces.append(piece)
            taken.add(id(piece))
    return [piece for piece in pieces if id(piece) not in taken]


def _means_the_same(old: Side, piece: Piece) -> bool:
    """A name that the moved code uses may stand for something else in its new file."""
    words = {token.text for token in piece.new.tokens(piece.after)} & old.owned.keys() & piece.new.owned.keys()
    return all(
        old.tokens(old.owned[word]) == piece.new.tokens(piece.new.owned[word])
        for word in words - {piece.name.partition(".")[0]}
    )


def _imported(side: Side) -> set[str]:
    return _words(*side.texts(number for lines in side.outline.imports for number in lines))


def _words(*texts: str) -> set[str]:
    return {word for text in texts for word in re.findall(r"[\w$]+", text)}


def _move_title(old: Side, new: Side) -> str:
    return f"move {old.path} to {new.path}"


def _kind(piece: Piece) -> UnitKind:
    return "changed" if piece.before and piece.after else "added" if piece.after else "removed"


def _title(piece: Piece) -> str:
    return f"{piece.path}: {piece.name or 'lines'} {_kind(piece)}"


def _last(name: str) -> str:
    return name.rpartition(".")[2]
