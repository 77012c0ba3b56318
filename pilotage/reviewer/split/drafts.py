"""Which units go into which commit, and what to take from later commits when one does not stand by itself."""

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

from pilotage.records.evidence import Remark
from pilotage.records.reviews import Group
from pilotage.records.series import Draft
from pilotage.reviewer.split.parts import Parts


def of_groups(groups: Iterable[Group], with_reasons: bool) -> list[Draft]:
    """Only a model's reasons are worth a place in a message."""
    return [Draft(each.title, f"{each.what} {each.why}".strip() if with_reasons else "", each.units) for each in groups]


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
    """A draft with some units of later ones, and what is left of those. Of one that it takes whole, it tells too."""
    left = []
    for other in later:
        draft = replace(draft, units=(*draft.units, *(name for name in other.units if name in units)))
        if kept := tuple(name for name in other.units if name not in units):
            left.append(replace(other, units=kept))
        else:
            told = f"{other.subject.removesuffix('.')}. {other.body}".strip()
            draft = replace(draft, body=f"{draft.body}\n\n{told}".strip())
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
