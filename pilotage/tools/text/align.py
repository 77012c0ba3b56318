"""Lining up two versions of a file, and merging two sets of edits to one."""

import os
import subprocess
import tempfile
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from unidiff.patch import PatchSet

from pilotage.tools.git.command import GitError

# difflib needs no process, but its time grows with the pairs of lines or faster. Beyond this many, git is asked.
_MOST_PAIRS_FOR_DIFFLIB = 200 * 200
_GIT_DIFF = ("git", "diff", "--no-index", "--unified=0", "--no-indent-heuristic", "old", "new")


class Block(NamedTuple):
    """A stretch that is the same in both versions or differs, as indexes into the old and the new lines."""

    same: bool
    old: range
    new: range


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Block]:
    """Both versions, cut into blocks that are the same in both and blocks that differ."""
    most = min(len(old), len(new))
    head = next((i for i in range(most) if old[i] != new[i]), most)
    tail = next((i for i in range(most - head) if old[-1 - i] != new[-1 - i]), most - head)
    a, b = old[head : len(old) - tail], new[head : len(new) - tail]
    blocks, old_at, new_at = [], 0, 0
    for removed, added in _differences(a, b):
        blocks.append(Block(True, range(old_at, head + removed.start), range(new_at, head + added.start)))
        old_at, new_at = head + removed.stop, head + added.stop
        blocks.append(Block(False, range(head + removed.start, old_at), range(head + added.start, new_at)))
    blocks.append(Block(True, range(old_at, len(old)), range(new_at, len(new))))
    return [block for block in blocks if block.old or block.new]


def _differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[range, range]]:
    """The lines removed and added, place by place."""
    found = list(_by_difflib(old, new) if len(old) * len(new) <= _MOST_PAIRS_FOR_DIFFLIB else _by_git(old, new))
    if len(old) != len(new):
        return found
    # Among repeated lines many alignments are as short. One in which no line moves keeps merged edits in their place.
    runs = (list(run) for differs, run in groupby(range(len(old)), lambda at: old[at] != new[at]) if differs)
    in_place = [range(run[0], run[-1] + 1) for run in runs]
    if sum(map(len, in_place)) <= sum(len(removed) for removed, _ in found):
        return [(lines, lines) for lines in in_place]
    return found


def _by_difflib(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[range, range]]:
    for tag, i1, i2, j1, j2 in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            yield range(i1, i2), range(j1, j2)


def _by_git(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[range, range]]:
    """The differences by `git diff`. It gets a number for each distinct line, so no text of the user's is written."""
    numbers: dict[Hashable, int] = {}
    # No settings and no repository may bear on the result.
    environment = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": os.devnull}
    with tempfile.TemporaryDirectory(prefix="pilotage-") as folder:
        for name, lines in (("old", old), ("new", new)):
            Path(folder, name).write_text("".join(f"{numbers.setdefault(line, len(numbers))}\n" for line in lines))
        done = subprocess.run(_GIT_DIFF, cwd=folder, env=environment, capture_output=True, check=False)
    if done.returncode != 1 or not done.stdout:  # 1 says that they differ, as they do
        raise GitError(f"git diff failed: {done.stderr.decode('utf-8', 'replace')}")
    for hunk in PatchSet(done.stdout, metadata_only=True)[0]:
        yield _indexes(hunk.source_start, hunk.source_length), _indexes(hunk.target_start, hunk.target_length)


def _indexes(start: int, count: int) -> range:
    """A hunk's lines, counted from 0. One with no lines names the line before it."""
    return range(start - 1, start - 1 + count) if count else range(start, start)


def merge(base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> tuple[list[str], bool]:
    """Both sides' edits to `base`, and whether they were free of conflict. In a conflict `ours` stands.

    Unlike git, it takes edits to neighbouring lines as independent.
    """
    mine, other = _edits(base, ours), _edits(base, theirs)
    spans = list(mine)
    fitting = {span: lines for span, lines in other.items() if not _collides(span, spans)}
    clean = all(span in fitting or mine.get(span) == lines for span, lines in other.items())
    merged: list[str] = []
    done = 0
    for span, lines in sorted((mine | fitting).items()):
        merged += [*base[done : span.start], *lines]
        done = span.stop
    return [*merged, *base[done:]], clean


class _Span(NamedTuple):
    start: int
    stop: int


def _edits(base: Sequence[str], changed: Sequence[str]) -> dict[_Span, Sequence[str]]:
    return {_Span(a.start, a.stop): changed[b.start : b.stop] for same, a, b in align(base, changed) if not same}


def _collides(span: _Span, others: list[_Span]) -> bool:
    """Whether a span meets one of `others`. Those are in order and apart, so only its neighbours can."""
    at = bisect_left(others, span)
    near = others[max(at - 1, 0) : at + 2]
    return any(span == other or (span.start < other.stop and other.start < span.stop) for other in near)
