"""A unified diff as files, hunks and rows, with the words that changed marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from typing import Any

from pilotage.records.leftovers import Site
from pilotage.tools.text import patches
from pilotage.web.marking import Span

_WORDS = re.compile(r"\w+|\s+|.", re.DOTALL)
_MAX_WORDS = 300
_MAX_CHARS = 2000
_LEAST_ALIKE = 0.4


@dataclass
class _Row:
    sign: str
    number: int | None
    spans: list[Span]


def files(diff: str, starts: Sequence[int] = ()) -> list[dict[str, Any]]:
    """`starts` are a gate's hunks: a file that is taken whole is one hunk, however many places in it change."""
    lines, wholes = diff.split("\n"), set(starts)
    return [_file(patch, lines, patch.lines.start in wholes) for patch in patches.parse(diff)]


def _file(patch: patches.Patch, lines: list[str], is_whole: bool) -> dict[str, Any]:
    hunks, heads = [list[_Row]()], set(patch.hunks)
    for at in patch.lines[2:]:
        if at in heads and at != patch.hunks[0] and not is_whole:
            hunks.append([])
        hunks[-1].append(
            _Row(lines[at][:1], patch.numbers.get(at), [("", lines[at] if at in heads else lines[at][1:])])
        )
    signs = [row.sign for hunk in hunks for row in hunk]
    moved = f"moved from {patch.old}" if patch.old != patch.new else ""
    return {
        "path": patch.new or patch.old,
        "fate": "new" if not patch.old else "deleted" if not patch.new else moved,
        "has_text": bool(patch.new and patch.hunks),
        "added": signs.count("+"),
        "removed": signs.count("-"),
        "hunks": [_marked(hunk) for hunk in hunks],
    }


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
