"""A finding's life from one review to the next: where its code is now, and when it is closed or opened again."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pilotage.engine.review.context import ReviewContext
from pilotage.engine.review.ledger import amended, key_of
from pilotage.records.ledger import Closing, Remembered
from pilotage.records.reviews import Finding, Unit
from pilotage.reviewer.anchors import Likeness, Place

# The share of their words that makes two claims the same: on one line, and elsewhere in one definition.
_SAME_CLAIM, _SAME_CLAIM_NEARBY = 0.3, 0.6


class Following:
    """The remembered findings that belong to the tree under review.

    `places` has where each stands now. `elsewhere` counts the open ones that do not belong to it.
    """

    def __init__(self, context: ReviewContext, units: Sequence[Unit]) -> None:
        self._context, self._ledger, self._units = context, context.ledger, units
        self.places: dict[str, Place] = {}
        self.elsewhere = 0
        self._fresh: set[str] = set()
        self._listed: set[str] = set()
        for entry in self._ledger.all():
            self._follow(entry)

    def entries(self) -> list[Remembered]:
        return [self._ledger[key] for key in self.places]

    def findings(self) -> list[Finding]:
        """Those that stand, were fixed just now, or are suppressed in the code under review."""
        return [
            self.shown(entry) for entry in self.entries() if entry.finding.stands or entry.finding.key in self._listed
        ]

    def shown(self, entry: Remembered) -> Finding:
        """The finding at the line where it stands now."""
        finding, place, code = entry.finding, self.places[entry.finding.key], self._context.code
        finding = replace(finding, known=finding.key not in self._fresh, unit=self._unit_of(entry, place))
        if finding.stands and place.likeness < Likeness.SAME_CODE:
            what = "Its code is gone" if place.likeness == Likeness.GONE else "Its code has changed"
            finding = replace(finding, note=f"{what}, and nothing shows yet that it is fixed.", suggestion="")
        if place.likeness == Likeness.GONE or not code.has(place.path, place.line):
            return finding
        quote, rows = code.line(place.path, place.line) or "", code.rows(place.path, place.line)
        return replace(finding, path=place.path, line=place.line, quote=quote, code=rows)

    def take(self, found: Iterable[Finding], with_set_aside: bool = True) -> None:
        """Add what the model has found. Each finding may be a remembered one, and no two are the same one."""
        found, earlier = list({key_of(each): each for each in found}.values()), self.entries()
        pairs = [(self._sameness(new, old), at, old.finding.key) for at, new in enumerate(found) for old in earlier]
        matches: dict[int, str] = {}
        for sameness, at, key in sorted(pairs, reverse=True):
            if sameness and at not in matches and key not in matches.values():
                matches[at] = key
        for at, finding in enumerate(found):
            if at in matches:
                self._found_again(self._ledger[matches[at]], finding, with_set_aside)
            else:
                self._add(finding, key_of(finding))

    def keep_listed(self, key: str) -> None:
        """Even if it no longer stands."""
        self._listed.add(key)

    def suppresses(self, finding: Finding) -> bool:
        discarded = (each for each in self.entries() if each.finding.status == "discarded" and not each.set_aside)
        return any(self._sameness(finding, each) for each in discarded)

    def confirm(self, key: str, note: str, path: str = "", line: int = 0) -> None:
        """The fault is still there, at its place or at the line given. Its code as it is now becomes its anchor."""
        place = self.places[key]
        if not self._context.code.has(path or place.path, line):
            if place.likeness == Likeness.GONE:
                return
            path, line = place.path, place.line
        self._ledger.update(
            key, lambda entry: amended(self._anchored(replace(entry, due=False), path or place.path, line), note=note)
        )
        self.places[key] = Place(path or place.path, line, Likeness.SAME_TREE, self._ledger[key].anchor.seal)

    def close(self, key: str, note: str) -> None:
        """There is evidence of a fix."""
        context, place = self._context, self.places[key]

        def closed(entry: Remembered) -> Remembered:
            if not entry.finding.stands:
                return entry
            # Old code has no fault either. So a stash or a checkout looks like a fix, and must not be the last word.
            as_before = context.old_code.locate(entry.finding, entry.anchor, everywhere=False).seal == place.seal
            is_doubtful = as_before or context.branch not in entry.branches
            closing = Closing(entry.finding.status, place.likeness, (place.seal or "gone") if is_doubtful else "")
            entry = replace(entry, closing=closing, due=False, branches=_with(entry.branches, context.branch))
            return amended(entry, status="fixed", note=note)

        self._ledger.update(key, closed)
        self._listed.add(key)

    def _follow(self, entry: Remembered) -> None:
        context, finding, key = self._context, entry.finding, entry.finding.key
        is_ours = context.branch in entry.branches or (finding.stands and context.descends_from(entry.commit))
        place = context.code.locate(finding, entry.anchor, everywhere=is_ours and finding.status != "discarded")
        is_touched = not context.changed.isdisjoint([place.path, *entry.anchor.cause[:1]])
        if finding.status == "discarded":
            self.places[key] = place
            if is_touched and place.likeness >= Likeness.SAME_LINE:
                self._listed.add(key)
            return
        if not self._belongs(entry, place, is_ours, is_touched):
            if finding.stands and not context.scope.patch and not context.live_branches.isdisjoint(entry.branches):
                self.elsewhere += 1
            return
        self.places[key] = place
        if finding.status == "fixed":
            self._ledger.update(key, lambda entry: _reconsidered(entry, place))
        elif place.likeness == Likeness.SAME_CODE:
            self._ledger.update(key, lambda entry: self._anchored(entry, place.path, place.line, entry.anchor.tree))

    def _belongs(self, entry: Remembered, place: Place, is_ours: bool, is_touched: bool) -> bool:
        """`is_ours` if it was seen on this branch or its forebear; `is_touched` if its file or its cause's changes."""
        context = self._context
        is_skipped = any(each.path == place.path for each in context.subject.skipped)
        if is_skipped or context.tree.workspace.excludes(place.path) or not (is_touched or context.is_of_whole_tree):
            return False
        if context.scope.patch:
            return is_ours
        if place.likeness >= Likeness.SAME_CODE and entry.anchor.seal:
            return True
        if context.scope.staged and entry.anchor.seal:
            unstaged = context.working_code.locate(entry.finding, entry.anchor, everywhere=False)
            if unstaged.likeness >= Likeness.SAME_CODE and unstaged.likeness > place.likeness:
                return False
        return is_ours or (is_touched and place.likeness >= Likeness.SAME_LINE)

    def _found_again(self, entry: Remembered, finding: Finding, with_set_aside: bool) -> None:
        key, old = entry.finding.key, entry.finding
        is_outdated = old.is_refuted and self.places[key].likeness < Likeness.SAME_CODE
        self._listed.add(key)
        if (entry.set_aside and with_set_aside) or is_outdated:
            self._add(finding, key)
        elif old.status == "fixed":
            self._ledger.update(key, reopened)
            self.confirm(key, "It was found again.", finding.path, finding.line)

    def _add(self, finding: Finding, key: str) -> None:
        unit = next((each for each in self._units if each.id == finding.unit), None)
        side, line = self._context.code.side(finding.path), self._line_of(finding)
        symbol = side.owners[line - 1] if self._context.code.has(finding.path, line) else ""
        cause = (unit.path, unit.name) if unit and (unit.path, unit.name) != (finding.path, symbol) else ()
        if key in self.places and self._ledger[key].finding.stands:
            return
        anchor = self._context.code.anchor(finding.path, line, cause)
        entry = Remembered(replace(finding, key=key, unit="", id=""), anchor)
        self._ledger.put(self._anchored(entry, finding.path, line))
        self.places[key] = Place(finding.path, line, Likeness.SAME_TREE, anchor.seal)
        self._fresh.add(key)

    def _line_of(self, finding: Finding) -> int:
        """When findings are recreated, the file may have been edited since its units were cut."""
        texts = self._context.code.side(finding.path).source
        same = (number for number in range(1, len(texts.lines) + 1) if texts.line(number) == finding.quote)
        return min(same, key=lambda number: abs(number - finding.line), default=finding.line)

    def _anchored(self, entry: Remembered, path: str, line: int, tree: str = "") -> Remembered:
        context, finding = self._context, entry.finding
        anchor = context.code.anchor(path, line, entry.anchor.cause)
        if (quote := context.code.line(path, line)) is not None:
            suggestion = finding.suggestion if anchor.line == entry.anchor.line else ""
            entry = amended(entry, quote=quote, code=context.code.rows(path, line), suggestion=suggestion)
        anchor, branches = replace(anchor, tree=tree or anchor.tree), _with(entry.branches, context.branch)
        commit = "" if context.scope.patch else context.head
        return replace(amended(entry, path=path, line=line), anchor=anchor, branches=branches, commit=commit)

    def _sameness(self, new: Finding, entry: Remembered) -> float:
        """Nothing, if they are two findings."""
        place, code = self.places[entry.finding.key], self._context.code
        if new.path != place.path:
            return 0
        claims = (entry.finding.claim, *entry.claims)
        shared = max(_shared_words(new.claim, claim) for claim in claims)
        is_placed = place.likeness > Likeness.GONE
        if (is_placed and new.line == place.line) or new.quote.strip() == entry.finding.quote.strip():
            is_twin = is_placed and new.line != place.line and code.line(place.path, place.line) == new.quote
            if not is_twin:
                return 3 if new.claim in claims else 1 + shared if shared >= _SAME_CLAIM else 0
        if not (is_placed and code.has(new.path, new.line) and code.has(place.path, place.line)):
            return 1 if new.claim in claims and entry.finding.status == "discarded" else 0
        owners = code.side(new.path).owners
        is_near = owners[new.line - 1] == owners[place.line - 1] and abs(new.line - place.line) <= 10
        return shared if is_near and shared >= _SAME_CLAIM_NEARBY else 0

    def _unit_of(self, entry: Remembered, place: Place) -> str:
        """The unit that holds its line, or else the one that caused it."""
        is_placed = place.likeness > Likeness.GONE
        holders = (
            unit
            for unit in self._units
            if any(each.path == place.path and place.line in each.lines for each in unit.changes) and is_placed
        )
        causes = (unit for unit in self._units if (unit.path, unit.name) == entry.anchor.cause)
        own = (
            unit for unit in self._units if unit.name and (unit.path, unit.name) == (place.path, entry.anchor.symbol)
        )
        return next((unit.id for units in (causes, own, holders) for unit in units), "")


def reopened(entry: Remembered) -> Remembered:
    """With the status that it had before it was closed."""
    status = entry.closing.status if entry.closing else "open"
    return amended(replace(entry, closing=None, set_aside=False, probed=""), status=status, note="")


def _reconsidered(entry: Remembered, place: Place) -> Remembered:
    """A fixed finding is open again if its code has come back, or if the fix was in doubt and the code has changed."""
    if not (closing := entry.closing):
        return entry
    if closing.likeness is None:  # the person closed it
        return replace(entry, closing=replace(closing, likeness=place.likeness))
    if place.likeness > closing.likeness or closing.seal not in ("", place.seal or "gone"):
        return amended(reopened(entry), note="It was taken for fixed, but its code is back.")
    return entry


def _with(branches: tuple[str, ...], branch: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*branches, branch]))


def _shared_words(one: str, other: str) -> float:
    first, second = (set(re.findall(r"\w{4,}", text.lower())) for text in (one, other))
    return 1 if one == other else len(first & second) / max(min(len(first), len(second)), 1)
