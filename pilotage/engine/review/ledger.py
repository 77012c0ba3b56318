"""Every finding that a repository's reviews have made, by its key. None is ever taken out by a review."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pilotage.engine.session import Tree
from pilotage.engine.session.facts import Facts
from pilotage.records import codec
from pilotage.records.ledger import Anchor, Remembered
from pilotage.records.reviews import Finding
from pilotage.reviewer.anchors import line_hash


class Ledger:
    """A person may judge a finding while a review is at work. So each change is made to the entry as it is stored."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self._facts = tree, tree.facts
        adopt_older_memory(tree.facts)

    def all(self) -> list[Remembered]:
        return entries(self._facts)

    def get(self, key: str) -> Remembered | None:
        data = self._facts.get("ledger", key)
        return codec.load(Remembered, data) if data else None

    def saying(self, finding: Finding) -> Remembered | None:
        """A finding of a run from before the ledger has no key there, and is known by its line's text and its claim."""
        wanted = finding.path, finding.quote.strip()
        here = (each for each in self.all() if (each.finding.path, each.finding.quote.strip()) == wanted)
        return next((each for each in here if finding.claim in (each.finding.claim, *each.claims)), None)

    def __getitem__(self, key: str) -> Remembered:
        entry = self.get(key)
        assert entry
        return entry

    def put(self, entry: Remembered) -> None:
        masked = replace(entry, finding=self._tree.secrets.mask_record(entry.finding))
        self._facts.remember("ledger", entry.finding.key, value=codec.dump(masked))

    def forget(self, key: str) -> None:
        self._facts.remember("ledger", key, value=None)

    def update(self, key: str, change: Callable[[Remembered], Remembered]) -> None:
        with self._facts.transaction():
            if (entry := self.get(key)) and (changed := change(entry)) != entry:
                self.put(changed)


def amended(entry: Remembered, **fields: Any) -> Remembered:
    """With other values for some of its finding's fields."""
    return replace(entry, finding=replace(entry.finding, **fields))


def key_of(finding: Finding) -> str:
    return finding.key or codec.digest(finding.path, finding.line, finding.quote.strip(), finding.claim)


def by_quote(finding: Finding) -> Remembered:
    """An entry for a finding of which only its line's text is known. The next review that finds the line anchors it."""
    return Remembered(replace(finding, key=key_of(finding), id="", unit=""), Anchor(line_hash(finding.quote)))


def entries(facts: Facts) -> list[Remembered]:
    return [codec.load(Remembered, data) for data in facts.all("ledger").values() if data]


def adopt_older_memory(facts: Facts) -> None:
    """Stores from before the ledger hold findings with their unit, and discarded ones by their file."""
    with facts.transaction():
        older = []
        for key, own in facts.all("findings").items():
            if own:
                older += [codec.load(Finding, data) for _, data in own]
                facts.remember("findings", *key, value=None)
        for (path,), pairs in facts.all("discarded").items():
            if pairs:
                older += [Finding(path, 1, "low", claim, quote=quote, status="discarded") for quote, claim in pairs]
                facts.remember("discarded", path, value=None)
        # A finding was stored anew with each version of its unit. What the person said of it counts.
        older.sort(key=lambda finding: ("open", "discarded", "kept").index(finding.status))
        for entry in map(by_quote, {(each.path, each.quote.strip(), each.claim): each for each in older}.values()):
            if not facts.get("ledger", entry.finding.key):
                facts.remember("ledger", entry.finding.key, value=codec.dump(replace(entry, due=entry.finding.stands)))
