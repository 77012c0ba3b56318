"""A change's units in groups, in the order in which to read them. Every unit is in exactly one group."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pilotage.llm.tokens import clip, estimate, prompt_size, share
from pilotage.records.errors import ModelError
from pilotage.records.prompts import Ask, Prompt
from pilotage.records.reviews import Group, Unit
from pilotage.reviewer import replies
from pilotage.tools.symbols.by_name import is_test

FORM = (
    '{"group": "a commit subject", "units": "u1-u3,u7", "what": "what changes, in a line", "why": "in a line", '
    '"risk": "only if it is risky: why"}'
)
_MOST_TOKENS = 30_000
_MOST_NAMED = 4
_VERBS = {"added": "Add", "removed": "Remove"}


def by_dependence(units: Sequence[Unit]) -> tuple[Group, ...]:
    """With no model: units that use each other. Lines outside all definitions, such as imports, go with their file."""
    return completed((), units)


def by_purpose(units: Sequence[Unit], task: str, ask: Ask) -> tuple[Group, ...]:
    """In one call, which shows as much of each unit as there is room for."""
    system = f"{replies.prompt_text('walkthrough.md')}\n{FORM}"
    rows = ["\n".join(_changed_rows(unit)) for unit in units]
    heads = [
        f"## {unit.id} {unit.title}" + (f" (uses {', '.join(unit.needs)})" if unit.needs else "") for unit in units
    ]

    def build(room: int) -> Prompt:
        left = room - prompt_size(Prompt.of(system, {"Task": task})) - 10
        shares = share(list(map(estimate, rows)), min(left, _MOST_TOKENS) - estimate("\n\n".join(heads)))
        shown = (
            f"{head}\n{clip(text, most) if most else ''}" for head, text, most in zip(heads, rows, shares, strict=True)
        )
        return Prompt.of(system, {"Task": task, "Change": clip("\n".join(shown), left)})

    for _ in range(2):
        if proposed := read(ask(build).text, units):
            return completed(proposed, units)
    raise ModelError("The reviewer gave no groups that could be read. Try another reviewer_model, or --no-model.")


def read(reply: str, units: Sequence[Unit]) -> list[Group]:
    """The groups that a model wrote, without units that it made up."""
    groups = []
    for _, data in replies.objects(reply, "group"):
        spans = re.findall(r"(\d{1,6})(?:\s*-\s*u?(\d{1,6}))?", str(data.get("units")))
        ids = [unit.id for unit in units if any(int(a) <= int(unit.id[1:]) <= int(b or a) for a, b in spans)]
        title, what, why, risk = (
            " ".join(replies.field(data, key).split()) for key in ("group", "what", "why", "risk")
        )
        if ids and title:
            groups.append(Group(title, what, why, tuple(ids), "" if re.match(r"(?i)(none|no|low)\W*$", risk) else risk))
    return groups


def completed(proposed: Iterable[Group], units: Sequence[Unit]) -> tuple[Group, ...]:
    """A unit that is named twice stays in its first group. Those that are left out are grouped by dependence."""
    left, groups = {unit.id: unit for unit in units}, []
    for group in proposed:
        if own := [left.pop(name) for name in list(left) if name in group.units]:
            mechanical = all(unit.is_mechanical for unit in own)
            groups.append(replace(group, units=tuple(unit.id for unit in own), mechanical=mechanical))
    groups += [_described(own, units) for own in _connected(list(left.values()))]
    return _in_order(sorted(groups, key=lambda group: not group.mechanical), units)


def _connected(units: Sequence[Unit]) -> list[list[Unit]]:
    leader = {unit.id: unit.id for unit in units}

    def find(name: str) -> str:
        while leader[name] != name:
            leader[name] = leader[leader[name]]
            name = leader[name]
        return name

    own = [unit for unit in units if not unit.is_mechanical]
    loose = {unit.path: unit.id for unit in own if not unit.name}
    named = {(unit.path, unit.name): unit.id for unit in own if unit.name}
    for unit in own:
        owner = named.get((unit.path, unit.name.rpartition(".")[0]))
        callers = (named.get((each.path, each.name)) for each in unit.callers)
        for other in (*unit.needs, loose.get(unit.path), owner, *callers):
            if other and other in leader:
                leader[find(other)] = find(unit.id)
    found: dict[str, list[Unit]] = {}
    for unit in units:
        found.setdefault(find(unit.id), []).append(unit)
    return list(found.values())


def _described(own: list[Unit], every: Sequence[Unit]) -> Group:
    ids, first = tuple(unit.id for unit in own), own[0]
    changed = {(unit.path, unit.name) for unit in every}
    users = {
        unit.id: [each.name or each.path for each in unit.callers if (each.path, each.name) not in changed]
        for unit in own
    }
    gone = [name for unit in own if unit.kind in ("removed", "rename") for name in users[unit.id]]
    risk = f"A name that is gone seems to be in use still, in {_some(gone)}." if gone else ""
    paths = [each.path for unit in own for each in unit.changes] or [first.path]
    if first.is_mechanical:
        title = first.title[0].upper() + first.title[1:] if " " in first.title.partition(":")[0] else first.title
        return Group(title, f"In {_some(paths)}.", "The code itself stays the same.", ids, risk, mechanical=True)
    main = [unit for unit in own if not is_test(unit.path)] or own
    names = [unit.name for unit in main if unit.name]
    kinds = {unit.kind for unit in main if unit.name or not names}
    verb = _VERBS.get(kinds.pop(), "Change") if len(kinds) == 1 and names else "Change"
    reach = [name for each in users.values() for name in each]
    why = "These belong together, as they use each other or share a file." if len(own) > 1 else "It stands alone."
    why += f" It reaches {_some(reach)}." if reach else ""
    return Group(f"{verb} {_some(names or [unit.path for unit in main], 2)}", f"In {_some(paths)}.", why, ids, risk)


def _in_order(groups: list[Group], units: Sequence[Unit]) -> tuple[Group, ...]:
    """As they are, but each after those that it uses. Groups that use each other keep their order."""
    needs = {unit.id: unit.needs for unit in units}
    place = {name: at for at, group in enumerate(groups) for name in group.units}
    waiting = {
        at: {place[other] for name in group.units for other in needs[name] if other in place} - {at}
        for at, group in enumerate(groups)
    }
    ordered = []
    while waiting:
        at = next((at for at, used in waiting.items() if waiting.keys().isdisjoint(used)), next(iter(waiting)))
        ordered.append(groups[at])
        del waiting[at]
    return tuple(ordered)


def _changed_rows(unit: Unit) -> Iterator[str]:
    for excerpt in () if unit.is_mechanical else unit.changes:
        yield from (row for row in excerpt.text.split("\n") if row.startswith(("+", "-")))


def _some(names: Iterable[str], most: int = _MOST_NAMED) -> str:
    *others, last = unique = list(dict.fromkeys(names))
    if len(unique) > most + 1:
        others, last = unique[:most], f"{len(unique) - most} more"
    return f"{', '.join(others)} and {last}" if others else last
