"""What a script does to files, computed as one Change. Line numbers mean the lines as shown, and never shift."""

from collections.abc import Mapping

from pilotage.coder.script import Edit
from pilotage.records.changes import Change, Version
from pilotage.records.errors import ToolError
from pilotage.records.fragments import Shown
from pilotage.tools.changes.arithmetic import effective
from pilotage.tools.changes.edits import spans
from pilotage.tools.text.source import Source, body
from pilotage.tools.tree.workspace import Workspace


def interpret(
    workspace: Workspace, edits: list[Edit], versions: Mapping[str, str], shown: Mapping[str, Shown] | None = None
) -> Change:
    """`versions` are the contents that the numbers refer to, where those may not be today's.

    With `shown`, existing files may be touched only on those lines.
    """
    drafts: dict[str, tuple[Version | None, _Draft]] = {}
    for edit in edits:
        if (path := workspace.resolve(edit.path)) not in drafts:
            before = Version(versions[path]) if path in versions else workspace.version(path)
            if not before and (edit.verb, edit.start) not in (("a", 0), ("a", None)):
                raise edit.refusal("there is no such file. To create it, use :0a.")
            if before and shown is not None and path not in shown:
                raise edit.refusal("this file exists, and was not shown. Use :need to ask for it.")
            source = workspace.text_of(path, before.blob) if before else Source()
            drafts[path] = before, _Draft(source, shown[path].lines if before and shown else None)
        drafts[path][1].apply(edit)
    return effective(
        workspace.changed_to(path, before, draft.result().data) for path, (before, draft) in drafts.items()
    )


class _Draft:
    """Edits to one file. Gap N lies between lines N and N + 1."""

    def __init__(self, source: Source, editable: frozenset[int] | None) -> None:
        self._source = source
        self._editable = editable
        self._rewritten: dict[int, list[str]] = {}
        self._owners: dict[int, Edit] = {}
        self._inserted: dict[int, list[tuple[Edit, list[str]]]] = {}

    def apply(self, edit: Edit) -> None:
        last = len(self._source.lines)
        start, end, target = (last if number is None else number for number in (edit.start, edit.end, edit.target))
        if not (0 if edit.verb in "ai" else 1) <= start <= end <= last or target > last:
            raise edit.refusal(f"the file has {last} lines." if start <= end else "the range runs backwards.")
        span = range(start, end + 1)
        if edit.guard and start and not self._guard_holds(edit.guard, start):
            raise self._refusal(edit, f"line {start} does not start with {edit.guard!r}.", span[:1])
        if edit.verb in "ai":
            gap = end if edit.verb == "a" else max(end - 1, 0)
            self._insert(edit, gap, self._source.retyped(gap + 1, gap, edit.text))
        elif edit.verb in "mt":
            self._carry(edit, span, target)
        elif edit.verb in "cd":
            self._take(edit, span, self._source.retyped(start, end, edit.text))
        else:
            self._adjust(edit, span)

    def result(self) -> Source:
        lines: list[str] = []
        for gap in range(len(self._source.lines) + 1):
            # What is appended to a line stays with it, ahead of what is inserted before the next.
            for edit, text in sorted(self._inserted.get(gap, ()), key=lambda each: each[0].verb == "i"):
                owner = self._owners.get(gap)
                if owner and owner.verb in "cdm" and owner is self._owners.get(gap + 1):
                    raise edit.refusal(f"it lands inside the lines of `{owner.written}`. Edits may not overlap.")
                lines += text
            lines += self._rewritten.get(gap + 1, self._source.lines[gap : gap + 1])
        return self._source.with_lines(lines)

    def _guard_holds(self, guard: str, line: int) -> bool:
        # Writers often close the quote, though the comment needs no end.
        return self._source.line(line).strip().startswith((guard, guard.removesuffix('"').rstrip() or guard))

    def _insert(self, edit: Edit, gap: int, lines: list[str]) -> None:
        if self._editable is not None and self._source.lines and not self._editable & {gap, gap + 1}:
            raise self._unshown(edit, gap)
        self._inserted.setdefault(gap, []).append((edit, lines))

    def _carry(self, edit: Edit, span: range, target: int) -> None:
        self._require_shown(edit, span)
        if edit.verb == "m":
            self._take(edit, span, [])
        self._insert(edit, target, list(self._source.lines[span.start - 1 : span.stop - 1]))

    def _take(self, edit: Edit, span: range, lines: list[str]) -> None:
        self._require_shown(edit, span)
        for number in span:
            self._own(edit, number)
            self._rewritten[number] = lines if number == span.start else []

    def _adjust(self, edit: Edit, span: range) -> None:
        """Substitute or indent. These may follow one another on a line."""
        unit, matched = self._source.indent_unit if edit.verb != "s" else "", False
        for number in span:
            [line] = self._rewritten.get(number, [])[:1] or [self._source.lines[number - 1]]
            text = body(line)
            if edit.verb == "s" and edit.old not in text + "\n" + body(self._source.lines[number - 1]):
                continue
            self._require_shown(edit, range(number, number + 1))
            self._own(edit, number)
            matched = matched or edit.verb != "s" or edit.old in text
            adjusted = (
                text.replace(edit.old, edit.new, -1 if edit.every else 1) if edit.old else _shifted(text, edit, unit)
            )
            self._rewritten[number] = [adjusted + line[len(text) :]]
        if not matched:
            raise self._refusal(edit, f"{edit.old!r} is not in these lines. It is literal text.", span)

    def _own(self, edit: Edit, number: int) -> None:
        if (owner := self._owners.get(number)) and (owner.verb in "cdm" or edit.verb in "cdm"):
            reason = f"line {number} is also changed by `{owner.written}`. Edits may not overlap."
            raise self._refusal(edit, reason, range(number, number + 1))
        self._owners[number] = edit

    def _require_shown(self, edit: Edit, span: range) -> None:
        if self._editable is not None and (hidden := [number for number in span if number not in self._editable]):
            raise self._unshown(edit, hidden[0])

    def _unshown(self, edit: Edit, number: int) -> ToolError:
        shown = ", ".join(f"{span.start}-{span[-1]}" for span in spans(self._editable or ())[:20])
        return edit.refusal(f"line {number} is outside the lines shown whole ({shown}). Use :need to ask for more.")

    def _refusal(self, edit: Edit, reason: str, span: range) -> ToolError:
        near = range(max(span.start - 1, 1), min(span.stop, span.start + 10, len(self._source.lines)) + 1)
        real = "".join(f"\n{number}|{self._source.line(number)[:300]}" for number in near)
        return edit.refusal(f"{reason} The lines are:{real}")


def _shifted(text: str, edit: Edit, unit: str) -> str:
    if edit.verb.startswith(">"):
        return text and unit * len(edit.verb) + text
    indent = len(text) - len(text.lstrip(" \t"))
    return text[min(indent, len(unit) * len(edit.verb)) :]
