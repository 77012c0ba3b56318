"""The open units of a change, in the order in which to read them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from pilotage.records.codec import digest
from pilotage.records.reviews import Unit, UnitsFound
from pilotage.reviewer.folding import Group, groups
from pilotage.reviewer.links import Links, Symbol
from pilotage.reviewer.pieces import Piece
from pilotage.reviewer.scope import Subject
from pilotage.tools.symbols.by_name import is_test
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree.workspace import Workspace

# For a part that was accepted, the seals that its callees had then; else None.
Memory = Callable[[str], dict[str, str] | None]
_FOLDED = ("rename", "move", "formatting")


def open_units(workspace: Workspace, subject: Subject, accepted: Memory) -> UnitsFound:
    every = groups(workspace, subject.change)
    links = Links(_code(workspace, subject) if every else {}, (file.path for file in subject.change))
    ids = piece_ids([piece for group in every for piece in group.pieces])
    fresh = {
        _symbol(piece) for group in every if group.kind not in _FOLDED for piece in group.pieces
        if accepted(ids[id(piece)]) is None
    }  # fmt: skip
    units: list[tuple[Unit, set[Symbol]]] = []
    for group in every:
        pieces = [piece for piece in group.pieces if accepted(ids[id(piece)]) is None]
        marks = [mark for mark in group.marks if accepted(mark) is None]
        callees, returned = {}, ""
        if group.kind not in _FOLDED and group.pieces:
            callees = {each: links.seal(each) for each in sorted(links.used(group.pieces[0], calls_only=True))}
            if not pieces and (returned := _why_back(callees, accepted(ids[id(group.pieces[0])]) or {}, fresh)):
                pieces = group.pieces
        if pieces or marks:
            unit = _unit(links, group, pieces, (*(ids[id(piece)] for piece in pieces), *marks), fresh)
            seals = {":".join(symbol): seal for symbol, seal in callees.items()}
            uses = links.used(pieces[0], calls_only=False) if group.kind not in _FOLDED and pieces else set()
            units.append((replace(unit, callees=seals, returned=returned), uses))
    done = sum(len(group.pieces) + len(group.marks) for group in every) - sum(len(unit.parts) for unit, _ in units)
    return UnitsFound(_numbered(_in_order(units)), subject.skipped, done)


def _code(workspace: Workspace, subject: Subject) -> dict[str, bytes]:
    contents = dict(workspace.scan(filter(grammar_for, workspace.files())))
    for path, version in (subject.unstaged | {file.path: file.after for file in subject.change}).items():
        contents.pop(path, None)
        if version and grammar_for(path) and not workspace.excludes(path):
            contents[path] = workspace.objects.get(workspace.shown(path, version.blob))
    return contents


def piece_ids(pieces: list[Piece]) -> dict[int, str]:
    """Two hunks that read the same are still two."""
    seen: Counter[str] = Counter()
    ids = {}
    for piece in pieces:
        seen[piece.id] += 1
        ids[id(piece)] = digest(piece.id, seen[piece.id])
    return ids


def _why_back(callees: dict[Symbol, str], then: dict[str, str], fresh: set[Symbol]) -> str:
    changed = [
        symbol.name
        for symbol, seal in callees.items()
        if (then[key] != seal if (key := ":".join(symbol)) in then else symbol in fresh)
    ]
    return f"It calls {', '.join(changed)}, which changed since you accepted it." if changed else ""


def _unit(links: Links, group: Group, pieces: list[Piece], parts: tuple[str, ...], fresh: set[Symbol]) -> Unit:
    first, is_folded = pieces[0] if pieces else None, group.kind in _FOLDED
    moved = [piece.name for piece in pieces if piece.name and piece.old.path != piece.path and group.kind == "move"]
    title = group.title + (f": {', '.join(name for name in moved if '.' not in name) or moved[0]}" if moved else "")
    changes = tuple(piece.excerpt(0) if is_folded else piece.excerpt() for piece in pieces if piece.name not in moved)
    name = first.name if first and not is_folded else ""
    path, line = (first.path, first.line) if first and not group.marks else (group.path, 1)
    origin = first.origin if first and not is_folded else digest(group.kind, group.title)
    uses = links.definitions(first, fresh) if first and not (is_folded or first.is_prose) else ()
    unit = Unit("", group.kind, title, path, line, name, parts, changes, uses=uses, origin=origin)
    if group.old_name or (first and name and first.before and not first.is_prose):
        callers, more = links.callers(Symbol(group.path, group.old_name or name), fresh)
        return replace(unit, callers=callers, more_callers=more)
    return unit


def _numbered(units: list[tuple[Unit, set[Symbol]]]) -> tuple[Unit, ...]:
    ids = {Symbol(unit.path, unit.name): number for number, (unit, _) in enumerate(units, 1) if unit.name}
    return tuple(
        replace(unit, id=f"u{number}", needs=tuple(f"u{at}" for at in sorted(ids[each] for each in uses & ids.keys())))
        for number, (unit, uses) in enumerate(units, 1)
    )


def _in_order(units: list[tuple[Unit, set[Symbol]]]) -> list[tuple[Unit, set[Symbol]]]:
    """Folded units, then definitions before their uses, and tests last."""
    units = sorted(units, key=lambda each: (each[0].kind not in _FOLDED, is_test(each[0].path), each[0].path))
    places = {Symbol(unit.path, unit.name): at for at, (unit, _) in enumerate(units) if unit.name}
    ordered: dict[int, tuple[Unit, set[Symbol]]] = {}
    stack, begun = list(reversed(range(len(units)))), set()
    while stack:
        if (at := stack[-1]) in begun:
            ordered.setdefault(stack.pop(), units[at])
            continue
        begun.add(at)
        stack += sorted({places[symbol] for symbol in units[at][1] if symbol in places} - begun, reverse=True)
    return list(ordered.values())


def _symbol(piece: Piece) -> Symbol:
    return Symbol(piece.path, piece.name)
