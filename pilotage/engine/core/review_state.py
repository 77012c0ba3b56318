"""What a run knows of its latest review."""

from dataclasses import dataclass

from pilotage.records.reviews import Finding, Group, ReviewReady, Unit, UnitsFound


@dataclass(frozen=True)
class Review:
    """The latest review. `findings` are as the person left them, and `accepted` are ids of units."""

    found: UnitsFound
    ready: ReviewReady | None = None
    findings: tuple[Finding, ...] = ()
    accepted: frozenset[str] = frozenset()

    @property
    def standing(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.stands)

    @property
    def kept(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.status == "kept")

    @property
    def suppressed(self) -> tuple[Finding, ...]:
        """Those that were discarded, set aside or refuted."""
        return tuple(finding for finding in self.findings if finding.is_suppressed)

    @property
    def open_units(self) -> tuple[Unit, ...]:
        return tuple(unit for unit in self.found.units if unit.id not in self.accepted)

    @property
    def walkthrough(self) -> list[tuple[Group, list[Unit]]]:
        """Each group with its units. A review that was stored without groups is a single one, with no title."""
        units = {unit.id: unit for unit in self.found.units}
        groups = self.ready.groups if self.ready else ()
        groups = groups or ((Group("", "", "", tuple(units)),) if units else ())
        return [(group, [units[name] for name in group.units]) for group in groups]

    def risks(self, group: Group) -> list[str]:
        """Why a group needs care: what the model said, and its severe findings."""
        severe = [each.id for each in self.standing if each.unit in group.units and each.severity == "high"]
        reasons = [group.risk, f"Severe findings: {', '.join(severe)}." if severe else ""]
        return [each for each in reasons if each]

    def unnoticed(self, unit: Unit) -> list[str]:
        """The places of those of its hunks that can be taken back with no test failing."""
        evidence = self.ready.evidence if self.ready and not unit.is_mechanical else None
        return [place for place in (evidence.unnoticed if evidence else ()) if _holds(unit, place)]


def _holds(unit: Unit, place: str) -> bool:
    """A place is a path, or `path:first-last`."""
    if any(each.path == place for each in unit.changes):
        return True
    path, _, span = place.rpartition(":")
    if not (path and span.replace("-", "", 1).isdecimal()):
        return False
    first, last = sorted(map(int, span.split("-")))
    return any(each.path == path and first <= line <= last for each in unit.changes for line in each.changed_lines)
