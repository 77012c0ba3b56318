"""What a run knows of its latest review."""

from dataclasses import dataclass

from pilotage.records.reviews import Finding, ReviewReady, UnitsFound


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
