"""Which units go into which commit, and what to take from later commits when one does not stand by itself."""

import posixpath
import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

from pilotage.records.evidence import Remark
from pilotage.records.reviews import Group
from pilotage.records.series import Draft
from pilotage.reviewer import walkthrough
from pilotage.reviewer.split.parts import MANIFEST, Parts

_PROSE = (".md", ".mdx", ".rst", ".adoc")


def first(parts: Parts, by_model: Sequence[Group]) -> list[Draft]:
    """A model's groups, and groups by dependence for the units that are in none of those."""
    groups = walkthrough.completed(by_model, list(parts.units.values()))
    if not by_model:
        groups = tuple(sorted(groups, key=lambda group: _turn([parts.units[name].path for name in group.units])))
    titles = {group.title for group in by_model}
    return [
        Draft(each.title, f"{each.what} {each.why}".strip(), each.units)
        if each.title in titles
        else _plain(each, [parts.units[name].path for name in each.units])
        for each in groups
    ]


def _turn(paths: list[str]) -> int:
    """Code may need a new dependency, which no check can show, and prose tells of code."""
    if any(MANIFEST.fullmatch(posixpath.basename(path)) for path in paths):
        return 0
    return 2 if all(path.endswith(_PROSE) for path in paths) else 1


def _plain(group: Group, paths: list[str]) -> Draft:
    """A group's title has names, and a subject must say where they are too."""
    if group.mechanical or any(path in group.title for path in paths):
        return Draft(group.title, "", group.units)
    if len(set(paths)) == 1:
        return Draft(f"{group.title} in {posixpath.basename(paths[0])}", "", group.units)
    return Draft(group.title, group.what, group.units)


def with_needs(parts: Parts, units: Iterable[str]) -> set[str]:
    """These units, and all that must not come after them."""
    found: set[str] = set()
    waiting = list(units)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += parts.not_after[name]
    return found


def taking(draft: Draft, later: Sequence[Draft], units: Set[str]) -> tuple[Draft, list[Draft]]:
    """A draft with some units of later ones, and what is left of those.

    One that is taken whole joins its message to the draft's, and the larger of the two gives the subject.
    """
    left = []
    for other in later:
        is_larger = len(other.units) > len(draft.units)
        draft = replace(draft, units=(*draft.units, *(name for name in other.units if name in units)))
        if kept := tuple(name for name in other.units if name not in units):
            left.append(replace(other, units=kept))
        else:
            main, minor = (other, draft) if is_larger else (draft, other)
            told = f"{minor.subject.removesuffix('.')}. {minor.body}".strip()
            draft = Draft(main.subject, f"{main.body}\n\n{told}".strip(), draft.units)
    return draft, left


def suspects(parts: Parts, later: Sequence[Draft], failing: Sequence[Remark], tried: int) -> set[str]:
    """The later units most likely to mend some failures. Never none, so that mending ends at the whole change.

    Those that the failures name come first, then the rest of the files that they are in, then the next commit.
    """
    waiting = {name: parts.units[name] for draft in later for name in draft.units}
    text = "\n".join(f"{each.name}\n{each.detail}" for each in failing)
    words = set(re.findall(r"[\w$]+", text))
    named = {name for name, unit in waiting.items() if unit.name.rpartition(".")[2] in words}
    paths = {unit.path for unit in parts.units.values() if unit.path in text}
    in_files = waiting.keys() & {name for path in paths for name in parts.in_file(path)}
    return (named & in_files if not tried else set()) or named | in_files or set(later[0].units)
