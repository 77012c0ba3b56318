"""A series as a person reads it, and reading back what they made of it in an editor."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from pilotage.records.errors import UsageError
from pilotage.records.reviews import Unit
from pilotage.records.series import CheckedCommit, Draft

_WIDTH = 72
_MOST_LISTED = 5
_SHORT_ID = 10
_UNIT = re.compile(r"\s*(u\d+(?:,u\d+)*)(?:\s|$)")
_FORM = "A line starts with `commit`, with `|` for the message's body, with the ids of units, or with `#`."


def written(commits: Sequence[CheckedCommit], units: Mapping[str, Unit], first_tree: str) -> str:
    parts, before = [], first_tree
    for commit in commits:
        draft = commit.draft
        lines = [f"commit {draft.subject}", *(f"  | {line}".rstrip() for line in _filled(draft.body).splitlines())]
        lines += [f"  {line}" for line in _unit_lines([units[name] for name in draft.units])]
        remarks = [*commit.moved, *_outcome(commit), f"git diff {before[:_SHORT_ID]} {commit.tree[:_SHORT_ID]}"]
        parts.append("\n".join([*lines, *(f"  # {_one_line(each)}" for each in remarks)]))
        before = commit.tree
    return "\n\n".join(parts) + "\n"


def read(text: str, units: Mapping[str, Unit]) -> list[Draft]:
    """A commit that was left with no unit is dropped."""
    found: list[tuple[str, list[str], list[str]]] = []
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        if not (line := line.strip()) or line.startswith("#"):
            continue
        if line.startswith("commit "):
            found.append((line.removeprefix("commit ").strip(), [], []))
        elif found and line.startswith("|"):
            found[-1][1].append(line[1:].removeprefix(" "))
        elif found and (ids := _UNIT.match(line)):
            found[-1][2].extend(ids[1].split(","))
        else:
            raise UsageError(f"Line {number} cannot be read. {_FORM} The first is a commit with its subject.")
    counts = Counter(name for _, _, names in found for name in names)
    if unknown := [name for name in counts if name not in units]:
        raise UsageError(f"There is no unit {unknown[0]}. Take it out.")
    if odd := [name for name in units if counts[name] != 1]:
        where = "more than one commit" if counts[odd[0]] else "no commit"
        raise UsageError(f"{odd[0]} ({units[odd[0]].title}) is in {where}. Put each unit in exactly one.")
    return [Draft(subject, "\n".join(body).strip(), tuple(names)) for subject, body, names in found if names]


def message(draft: Draft, run: str) -> str:
    return "\n\n".join(filter(None, [draft.subject, _filled(draft.body), f"Pilotage-Run: {run}\n"]))


def some(ids: Sequence[str]) -> str:
    return ",".join(ids) if len(ids) <= _MOST_LISTED else f"{len(ids)} units"


def _filled(body: str) -> str:
    """Lines are broken and never joined, so a list stays one."""
    return "\n".join(
        textwrap.fill(line, _WIDTH, break_long_words=False, break_on_hyphens=False) for line in body.split("\n")
    )


def _unit_lines(units: Sequence[Unit]) -> Iterator[str]:
    """Units with the same title share a line, and so does a new class with its members."""
    by_title: dict[str, list[str]] = {}
    wholes = {(unit.path, unit.name): unit for unit in units if unit.name and unit.kind in ("added", "removed")}
    for unit in sorted(units, key=lambda unit: (unit.path, unit.line)):
        by_title.setdefault(wholes.get((unit.path, unit.name.partition(".")[0]), unit).title, []).append(unit.id)
    for title, names in by_title.items():
        yield f"{','.join(names):<4} {_one_line(title)}"


def _outcome(commit: CheckedCommit) -> Iterator[str]:
    if commit.passed:
        yield f"passed: {'; '.join(commit.passed)}"
    yield from (f"FAILS: {each.name}" for each in commit.failing[:_MOST_LISTED])
    if more := len(commit.failing[_MOST_LISTED:]):
        yield f"FAILS: {more} more"
    yield from (f"not verified: {each}" for each in commit.gaps)


def _one_line(text: str) -> str:
    return " ".join(text.split())
