"""What the page is told about reviews, as JSON data."""

from typing import Any

from pilotage.critic import wording
from pilotage.engine.core.review_state import Review
from pilotage.engine.core.state import State
from pilotage.engine.queries import Queries
from pilotage.engine.review.history import Reviewed, reviews_of
from pilotage.records import codec
from pilotage.records.reviews import Excerpt, Finding, Unit
from pilotage.web import diffs, marking

Data = dict[str, Any]
_CARRIED_OPTIONS = ("model", "budget")


def reviews(queries: Queries, run: str) -> list[Data]:
    again = _again(queries.state(run))
    return [_review(each) | {"again": again} for each in reviews_of(queries.events(run), queries.prompt)]


def _again(state: State) -> Data | None:
    """The command that starts the same review anew. There is none for a workflow's, or for a patch."""
    if not (scope := state.start.review) or scope.patch:
        return None
    options = {name: value for name, value in state.start.options.items() if name in _CARRIED_OPTIONS}
    return {"type": "start", "task": state.start.task, "options": options, "review": codec.dump(scope)}


def _review(reviewed: Reviewed) -> Data:
    review, found, ready = reviewed.review, reviewed.review.found, reviewed.review.ready
    assert ready
    return codec.dump(ready) | {
        "analysis": marking.markdown(ready.analysis),
        "prompt": reviewed.prompt,
        "answer": reviewed.answer and {"approved": reviewed.answer.approved, "note": reviewed.answer.note},
        "evidence": wording.lines(ready.evidence, most=50) if ready.evidence else [],
        "gaps": ready.evidence.gaps if ready.evidence else [],
        "notice": found.notice,
        "better_base": found.better_base,
        "accepted_before": found.accepted,
        "findings": list(map(_finding, review.findings)),
        "skipped": [codec.dump(each) for each in found.skipped],
        "groups": [codec.dump(group) | {"risks": review.risks(group)} for group, _ in review.walkthrough],
        "units": [_unit(review, unit) for unit in found.units],
    }


def _finding(finding: Finding) -> Data:
    rows = diffs.excerpt(finding.code or f" {finding.line}|{finding.quote}") if finding.code or finding.quote else []
    return codec.dump(finding) | {"stands": finding.stands, "refuted": finding.is_refuted, "rows": rows}


def _unit(review: Review, unit: Unit) -> Data:
    return {
        "id": unit.id,
        "title": unit.title,
        "place": f"{unit.path}:{unit.line}",
        "returned": unit.returned,
        "accepted": unit.id in review.accepted,
        "mark": unit.mark,
        "mechanical": unit.is_mechanical,
        "unnoticed": review.unnoticed(unit),
        "changes": list(map(_excerpt, unit.changes)),
        "callers": list(map(_excerpt, unit.callers)),
        "more_callers": unit.more_callers,
        "uses": list(map(_excerpt, unit.uses)),
    }


def _excerpt(excerpt: Excerpt) -> Data:
    return {"path": excerpt.path, "name": excerpt.name, "rows": diffs.excerpt(excerpt.text)}
