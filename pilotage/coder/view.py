"""What the Coder is shown: the memento's fragments, whole statements and their files' imports, split if large."""

from dataclasses import dataclass, replace

from pilotage.memento.entries import Current
from pilotage.memento.render import weight
from pilotage.records.fragments import Entry, Fragment
from pilotage.tools.changes.edits import spans
from pilotage.tools.symbols import syntax
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree.workspace import Workspace

FILES_A_PART = 12
MAX_PARTS = 25
_MOST_IMPORT_LINES = 60
_LAST_ARGUMENTS = 4


@dataclass(frozen=True)
class Part:
    """The share of one Coder: what it sees, the files it may edit, and the files that others edit.

    The first part `creates` the new files. One that holds only uses of a name is `independent` of its like.
    """

    entries: list[Current]
    own: frozenset[str]
    others: tuple[str, ...]
    creates: bool
    independent: bool


def split(workspace: Workspace, entries: list[Current], budget: int) -> list[Part]:
    """Code that may belong together is split only if it exceeds the budget. Single lines of many files come last."""
    with_code = {f.path for each in entries for f in each.fragments if f.name or f.end > f.start}
    entries = [
        replace(each, fragments=tuple(part for f in each.fragments for part in _widened(workspace, f)))
        for each in entries
    ]
    by_path: dict[str, list[Fragment]] = {}
    for fragment in (fragment for each in entries for fragment in each.fragments):
        by_path.setdefault(fragment.path, []).append(fragment)
    imports = {path: _imports(workspace, fragments[0]) for path, fragments in by_path.items()}
    groups: list[list[str]] = [[]]
    used = 0
    for path in sorted(by_path, key=lambda path: path not in with_code):
        size = weight(workspace, _entry("", (*by_path[path], *imports[path]), 0))
        is_full = path not in with_code and len(set(groups[-1]) - with_code) >= FILES_A_PART
        if groups[-1] and (is_full or used + size > budget * 0.8):
            groups.append([])
            used = 0
        groups[-1].append(path)
        used += size
    return [
        Part(
            _share(entries, group) + [_entry("imports", lines, -1) for lines in [_chain(imports, group)] if lines],
            frozenset(group),
            tuple(path for path in by_path if path not in group),
            creates=group is groups[0],
            independent=not with_code.intersection(group),
        )
        for group in groups
    ]


def extended(workspace: Workspace, part: Part, needed: list[Fragment]) -> Part:
    """With more code that its Coder asked for. Of the files that were nobody's, the first Coder may edit each."""
    firsts = {each.path: each for each in reversed(needed) if each.path not in part.others}
    new = [each for path, each in firsts.items() if path not in part.own] if part.creates else []
    imports = tuple(line for each in new for line in _imports(workspace, each))
    latest = max((each.entry.step for each in part.entries), default=0)
    added = _entry(f"asked for, {len(part.entries)}", (*needed, *imports), latest + 1)
    return replace(part, entries=[*part.entries, added], own=part.own | {each.path for each in new})


def _share(entries: list[Current], group: list[str]) -> list[Current]:
    """A part's own fragments, and after them, as room allows, the definitions and pins that every part may need."""
    own = [replace(each, fragments=tuple(f for f in each.fragments if f.path in group)) for each in entries]
    common = [
        fragment
        for each in entries
        for fragment in each.fragments
        if fragment.path not in group and (each.entry.pinned or (fragment.name and len(each.fragments) <= 3))
    ]
    return [each for each in own if each.fragments or each.text] + (
        [_entry("for reference", tuple(common), -2)] if common else []
    )


def _widened(workspace: Workspace, fragment: Fragment) -> list[Fragment]:
    """A line's statement. Of a call that is too long for that, the last arguments too."""
    if fragment.start != fragment.end or fragment.name or not (grammar := grammar_for(fragment.path)):
        return [fragment]
    data = workspace.source_of(fragment.version).data
    lines = syntax.statement_around(grammar, data, fragment.start)
    end = syntax.end_of_call(grammar, data, fragment.start)
    tail = [replace(fragment, start=max(end - _LAST_ARGUMENTS, lines.stop), end=end)] if end >= lines.stop else []
    return [replace(fragment, start=lines.start, end=lines[-1]), *tail]


def _imports(workspace: Workspace, file: Fragment) -> tuple[Fragment, ...]:
    """The import lines, or with none the lines down to the first definition, so that there is a place to add one."""
    if not (grammar := grammar_for(file.path)):
        return ()
    source = workspace.source_of(file.version)
    outline = syntax.outline(grammar, source.data)
    numbers = {number for lines in outline.imports for number in lines}
    if not numbers:
        first = outline.definitions[0].start if outline.definitions else 1
        numbers = set(range(max(first - 10, 1), first))
    numbers |= {n + 1 for n in numbers if n + 2 in numbers and not source.line(n + 1).strip()}
    runs = spans(sorted(numbers)[:_MOST_IMPORT_LINES])
    return tuple(Fragment(file.path, run.start, run[-1], file.version) for run in runs)


def _chain(imports: dict[str, tuple[Fragment, ...]], group: list[str]) -> tuple[Fragment, ...]:
    return tuple(fragment for path in group for fragment in imports[path])


def _entry(tag: str, fragments: tuple[Fragment, ...], step: int) -> Current:
    return Current(Entry(tag, step=step), fragments)
