"""What the page is told about reviews, as JSON data."""

from typing import Any

from pilotage.engine.queries import Queries
from pilotage.engine.review.history import Reviewed, reviews_of
from pilotage.records import codec
from pilotage.records.reviews import Excerpt
from pilotage.web import diffs, marking

Data = dict[str, Any]


def reviews(queries: Queries, run: str) -> list[Data]:
    return [_review(each) for each in reviews_of(queries.events(run), queries.prompt)]


def _review(reviewed: Reviewed) -> Data:
    found, ready = reviewed.review.found, reviewed.review.ready
    assert ready
    return codec.dump(ready) | {
        "analysis": marking.markdown(ready.analysis),
        "prompt": reviewed.prompt,
        "answer": reviewed.answer and {"approved": reviewed.answer.approved, "note": reviewed.answer.note},
        "findings": [codec.dump(finding) for finding in reviewed.review.findings],
        "skipped": [codec.dump(each) for each in found.skipped],
        "units": [
            {
                "id": unit.id,
                "title": unit.title,
                "place": f"{unit.path}:{unit.line}",
                "returned": unit.returned,
                "accepted": unit.id in reviewed.review.accepted,
                "changes": list(map(_excerpt, unit.changes)),
                "callers": list(map(_excerpt, unit.callers)),
                "more_callers": unit.more_callers,
            }
            for unit in found.units
        ],
    }


def _excerpt(excerpt: Excerpt) -> Data:
    return {"path": excerpt.path, "name": excerpt.name, "rows": diffs.excerpt(excerpt.text)}
