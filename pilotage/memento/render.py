"""The memento as prompt text within a token budget.

Pinned entries are served first, then the newest step's, and so on back. Entries of one rank share fairly.
Each file is printed once, its fragments merged, and whatever is left out is marked.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from pilotage.llm.tokens import clip, estimate, estimate_up_to, share
from pilotage.memento.entries import Current
from pilotage.records.fragments import Fragment, Shown
from pilotage.tools.changes.edits import spans
from pilotage.tools.symbols import syntax
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.text import notebooks
from pilotage.tools.tree.workspace import Workspace

LONGEST_LINE = 1000
_MARK_TOKENS = 12
_NAMED_CUTS = 2


@dataclass(frozen=True)
class Rendered:
    """`shown` holds the lines that were printed whole. `complete` says that no fragment was cut."""

    text: str
    shown: dict[str, Shown]
    complete: bool


def render(workspace: Workspace, entries: list[Current], budget: int, terse: bool = False) -> Rendered:
    """With `terse`, entries of nothing but code are named only if they were cut."""
    room = budget
    while True:
        rendered = _Page(workspace).fill(entries, room, terse)
        # Marks and headings are only guessed at while filling.
        if (excess := estimate(rendered.text) - budget) <= 0:
            return rendered
        if room <= 0:
            return Rendered(clip(rendered.text, budget), {}, complete=False)
        room -= max(excess, room // 20)


def weight(workspace: Workspace, entry: Current) -> int:
    """The tokens an entry would take if nothing were cut."""
    return _Page(workspace).want(entry, 10_000_000)


class _Page:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._versions: dict[str, str] = {}
        self._lines: dict[str, set[int]] = {}

    def fill(self, entries: list[Current], budget: int, terse: bool) -> Rendered:
        def rank(each: Current) -> tuple[int, ...]:
            return () if each.entry.pinned else (-each.entry.step, -each.entry.priority)

        values: dict[str, str] = {}
        budget -= sum(estimate(each.entry.tag) + _MARK_TOKENS for each in entries)
        for _, members in groupby(sorted(entries, key=rank), rank):
            wants = sorted(((self.want(each, budget), each) for each in members), key=lambda pair: pair[0])
            for done, (_, each) in enumerate(wants):
                allowance = share([want for want, _ in wants[done:]], budget)[0]
                text_room = share([estimate_up_to(each.text, budget), self._fragment_want(each, budget)], allowance)[0]
                values[each.entry.tag] = clip(each.text, text_room, each.whole)
                used = estimate(values[each.entry.tag])
                budget -= used + self._take(each.fragments, allowance - used)
        parts = [
            self._heading(each) + _block(values[each.entry.tag])
            for each in entries
            if not terse or each.text or each.stale
        ]
        if terse and (cut := [each.entry.tag for each in entries if any(map(self._missing, each.fragments))]):
            parts.append(f"[cut for room: {'; '.join(cut)}]")
        parts += [self._file(path) for path in self._lines]
        complete = not any(self._missing(fragment) for each in entries for fragment in each.fragments)
        return Rendered("\n".join(parts), {path: self._shown(path) for path in self._lines}, complete)

    def want(self, entry: Current, limit: int) -> int:
        return estimate_up_to(entry.text, max(limit, 0)) + self._fragment_want(entry, limit)

    def _fragment_want(self, entry: Current, limit: int) -> int:
        want = 0
        for _, _, cost in self._new_lines(entry.fragments):
            if (want := want + cost) > limit:
                break
        return want

    def _take(self, fragments: tuple[Fragment, ...], allowance: int) -> int:
        used = 0
        for fragment, number, cost in self._new_lines(fragments):
            if used + cost > allowance:
                break
            used += cost
            self._versions[fragment.path] = fragment.version
            self._lines.setdefault(fragment.path, set()).update([number] if number else [])
        return used

    def _new_lines(self, fragments: tuple[Fragment, ...]) -> Iterator[tuple[Fragment, int, int]]:
        """The lines not yet on the page, each with its cost. Line 0 stands for an empty file."""
        counted: dict[str, set[int]] = {}
        for fragment in fragments:
            path, source = fragment.path, self._workspace.source_of(fragment.version)
            heading = 0 if path in counted or path in self._lines else estimate(path) + 8
            heading += estimate(notebooks.LEGEND) if heading and notebooks.is_notebook(path) else 0
            seen, label = counted.setdefault(path, set(self._lines.get(path, ()))), 4
            if not source.lines:
                yield fragment, 0, heading
            for number in range(fragment.start, fragment.end + 1):
                if number not in seen:
                    seen.add(number)
                    yield fragment, number, heading + label + estimate(_numbered(number, source.line(number))) + 1
                    heading = label = 0

    def _missing(self, fragment: Fragment) -> bool:
        lines = self._lines.get(fragment.path)
        return lines is None or not lines.issuperset(range(fragment.start, fragment.end + 1))

    def _heading(self, current: Current) -> str:
        notes = []
        if fragments := current.fragments:
            paths = len({fragment.path for fragment in fragments})
            many = f"{len(fragments)} fragments in {fragments[0].path if paths == 1 else f'{paths} files'}"
            notes.append(fragments[0].place if len(fragments) == 1 else many)
        if cut := [fragment for fragment in fragments if self._missing(fragment)]:
            notes.append("cut for room" + ("" if len(fragments) == 1 else f": {_some(cut)}"))
        if current.stale:
            notes.append(f"stale, the code is gone: {_some(current.stale)}")
        if not notes and not current.text:
            notes.append("empty")
        return f"[{current.entry.tag}]{' (pinned)' if current.entry.pinned else ''} {'; '.join(notes)}".rstrip()

    def _file(self, path: str) -> str:
        source, grammar = self._workspace.source_of(self._versions[path]), grammar_for(path)
        legend = f"; {notebooks.LEGEND}" if notebooks.is_notebook(path) and not notebooks.is_json(source.data) else ""
        out, label = [f"## {path} ({len(source.lines)} lines{legend})"], ""
        for index, span in enumerate(spans(self._lines[path])):
            around = grammar and syntax.outline(grammar, source.data).around(span.start)
            name = around.name if around and around.line < span.start and around.line not in self._lines[path] else ""
            if name and name != label:
                out.append(f"... in {name}")
            elif index:
                out.append("...")
            label = name
            out += [_numbered(number, source.line(number)) for number in span]
        return "\n".join(out)

    def _shown(self, path: str) -> Shown:
        source = self._workspace.source_of(self._versions[path])
        return Shown(
            self._versions[path], frozenset(n for n in self._lines[path] if len(source.line(n)) <= LONGEST_LINE)
        )


def _numbered(number: int, line: str) -> str:
    return f"{number}|{line}" if len(line) <= LONGEST_LINE else f"{number}|{line[:200]} [rest of the line cut]"


def _block(text: str) -> str:
    return f"\n{text.rstrip()}" if text.strip() else ""


def _some(fragments: list[Fragment] | tuple[Fragment, ...]) -> str:
    more = len(fragments) - _NAMED_CUTS
    return ", ".join(fragment.place for fragment in fragments[:_NAMED_CUTS]) + (f" and {more} more" if more > 0 else "")
