"""A unified diff as files, hunks and rows, with the words that changed marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from typing import Any

from pilotage.records.leftovers import Site
from pilotage.web.marking import Span

_RANGES = re.compile(r"@@ -(\d+),(\d+) \+(\d+),(\d+) @@")
_WORDS = re.compile(r"\w+|\s+|.", re.DOTALL)
_MAX_WORDS = 300
_MAX_CHARS = 2000
_LEAST_ALIKE = 0.4


@dataclass
class _Row:
    sign: str
    number: int | None
    spans: list[Span]


@dataclass
class _File:
    old: str
    new: str
    is_whole: bool
    hunks: list[list[_Row]] = field(default_factory=lambda: [[]])


def files(diff: str, starts: Sequence[int] = ()) -> list[dict[str, Any]]:
    """`starts` are a gate's hunks: a file that is taken whole is one hunk, however many places in it change."""
    lines, found, wholes = diff.removesuffix("\n").split("\n"), list[_File](), set(starts)
    old = new = old_end = new_end = 0
    for at, line in enumerate(lines if diff else ()):
        # Within a hunk, a removed line that starts with two dashes looks like a file's head.
        is_outside = old >= old_end and new >= new_end
        if is_outside and line.startswith("--- ") and lines[at + 1 : at + 2] and lines[at + 1].startswith("+++ "):
            found.append(_File(line[4:], lines[at + 1][4:], at in wholes))
        elif is_outside and line.startswith("+++ ") and found and found[-1].hunks == [[]]:
            continue
        elif ranges := _RANGES.match(line):
            old, old_count, new, new_count = map(int, ranges.groups())
            old_end, new_end, file = old + old_count, new + new_count, found[-1]
            if not file.is_whole and any(row.sign == "@" for row in file.hunks[-1]):
                file.hunks.append([])
            file.hunks[-1].append(_Row("@", None, [("", line)]))
        else:
            sign = line[:1] if line[:1] in ("+", "-", " ", "\\") else ""
            number = {"-": old, "+": new, " ": new}.get(sign)
            found[-1].hunks[-1].append(_Row(sign, number, [("", line[len(sign) :])]))
            old, new = old + (sign in ("-", " ")), new + (sign in ("+", " "))
    return [_shown(file) for file in found]


def excerpt(text: str) -> list[Any]:
    """The rows of a review's excerpt."""
    rows = []
    for line in text.split("\n"):
        match = re.fullmatch(r"([-+ ])(\d*)\|(.*)", line, re.DOTALL)
        sign, number, rest = match.groups() if match else ("@", "", line)
        rows.append(_Row(sign, int(number) if number else None, [("", rest)]))
    return _marked(rows)


def suggested(site: Site) -> list[Any]:
    """The rows of a leftover: its line, and under it what its suggestion would make of it."""
    text, suggestion = site.text[:_MAX_CHARS], site.suggestion[:_MAX_CHARS]
    signed = [("-", text), ("+", suggestion)] if suggestion else [(" ", text)]
    return _marked([_Row(sign, site.line, [("", line)]) for sign, line in signed])


def _shown(file: _File) -> dict[str, Any]:
    signs = [row.sign for hunk in file.hunks for row in hunk]
    old, new = (name[2:] if name != "/dev/null" else "" for name in (file.old, file.new))
    return {
        "path": new or old,
        "fate": "new" if not old else "deleted" if not new else f"moved from {old}" * (old != new),
        "added": signs.count("+"),
        "removed": signs.count("-"),
        "hunks": [_marked(hunk) for hunk in file.hunks],
    }


def _marked(rows: list[_Row]) -> list[Any]:
    runs = [list(run) for _, run in groupby(rows, lambda row: row.sign)]
    for removed, added in pairwise(runs):
        if (removed[0].sign, added[0].sign) == ("-", "+"):
            at = 0
            for row in removed:
                # A line or two may have been put in above the one that was reworded.
                at = next((n + 1 for n in range(at, min(at + 4, len(added))) if _mark_words(row, added[n])), at)
    return [(row.sign, row.number, row.spans) for row in rows]


def _mark_words(removed: _Row, added: _Row) -> bool:
    old, new = (_WORDS.findall(row.spans[0][1]) for row in (removed, added))
    if max(len(old), len(new)) > _MAX_WORDS:
        return False
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    before = [("" if tag == "equal" else "word", "".join(old[a:b])) for tag, a, b, _, _ in blocks if b > a]
    after = [("" if tag == "equal" else "word", "".join(new[a:b])) for tag, _, _, a, b in blocks if b > a]
    shared = sum(len(text.strip()) for look, text in before if not look)
    if shared < _LEAST_ALIKE * min(len("".join(old).strip()), len("".join(new).strip())):
        return False
    removed.spans, added.spans = before, after
    return True
