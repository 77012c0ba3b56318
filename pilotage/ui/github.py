"""A review as the body of GitHub's request to create one for a pull request."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pilotage.engine.core.review_state import Review
from pilotage.records.pull_requests import Place
from pilotage.records.reviews import Finding
from pilotage.ui.text import count, safe

# The action posts only a review that has this in its body.
HAS_NEWS = "<!-- pilotage: new findings -->"
# GitHub takes 65,536 characters in a body, and times out on a review with very many comments.
_MOST_BODY_CHARS = 60_000
_MOST_COMMENTS = 50
_MOST_FIELD_CHARS = 2000
_CODE_SPAN = re.compile(r"(?<!`)(`[^`]+`)(?!`)")
_NO_WIDTH = "&#8203;"


def review_request(review: Review, places: Mapping[str, Place]) -> str:
    """A finding that an earlier review had is only counted. One with no place in the diff is told in the body."""
    new = [each for each in review.standing if not each.known]
    placed = [each for each in new if each.id in places][:_MOST_COMMENTS]
    request = {
        "event": "COMMENT",
        "body": _body(review, new, [each for each in new if each not in placed]),
        "comments": [_comment(each, places[each.id]) for each in placed],
    }
    return json.dumps(request, indent=2) + "\n"


def _body(review: Review, new: Sequence[Finding], unplaced: Sequence[Finding]) -> str:
    head = f"**Pilotage:** {count(len(new), 'new finding') if new else 'no new findings'}."
    if review.ready and review.ready.error:
        head = f"**Pilotage:** the review failed. {_text(review.ready.error)}"
    if known := len(review.standing) - len(new):
        head += f" Still open from earlier reviews: {known}."
    rows = [head, *([HAS_NEWS] if new else [])]
    rows += [f"{_text(f'{each.path}:{each.line}')}: {' '.join(_paragraphs(each))}" for each in unplaced]
    rows += [f"Not reviewed: {_text(f'{each.path} ({each.reason})')}" for each in review.found.skipped]
    room = _MOST_BODY_CHARS
    kept = [row for row in rows if (room := room - len(row) - 2) >= 0]
    return "\n\n".join([*kept, *([f"There is no room for {len(rows) - len(kept):,} more."] if room < 0 else [])])


def _comment(finding: Finding, place: Place) -> dict[str, Any]:
    parts, code = list(_paragraphs(finding)), finding.suggestion.rstrip("\r\n")
    if place.takes_suggestion and 0 < len(code) <= _MOST_FIELD_CHARS and safe(code) == code:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        parts.append(f"{fence}suggestion\n{code}\n{fence}")
    return {"path": finding.path, "line": finding.line, "side": place.side, "body": "\n\n".join(parts)}


def _paragraphs(finding: Finding) -> Iterator[str]:
    yield f"**{finding.severity}{', reproduced' if finding.proof else ''}:** {_text(finding.claim)}"
    for name, text in (("Evidence", finding.evidence), ("Fix", finding.fix)):
        if text:
            yield f"{name}: {_text(text)}"


def _text(text: str) -> str:
    """One line in which nothing but code in backticks is markup. It links to nothing, and mentions nobody."""
    parts = _CODE_SPAN.split(" ".join(safe(text[:_MOST_FIELD_CHARS]).split()))
    return "".join(part if at % 2 else _escaped(part) for at, part in enumerate(parts))


def _escaped(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]<>|!&~$#]", r"\\\g<0>", text)
    return re.sub(r"[@#]|:(?=//)|(?i:www)(?=\.)", rf"\g<0>{_NO_WIDTH}", text)
