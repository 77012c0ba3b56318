"""A review for other programs: JSON Lines, Markdown and SARIF."""

import json
import re
from typing import Any
from urllib.parse import quote

from pilotage import __version__
from pilotage.critic import wording
from pilotage.engine.core.review_state import Review
from pilotage.records import codec
from pilotage.records.reviews import Finding, Group
from pilotage.tools.text.notebooks import is_notebook
from pilotage.ui import jsonl
from pilotage.ui.reviews import tally
from pilotage.ui.text import safe

_LEVELS = {"high": "error", "medium": "warning", "low": "note"}


def json_lines(review: Review) -> None:
    if review.ready and review.ready.evidence:
        jsonl.write("evidence", **codec.dump(review.ready.evidence))
    for group, _ in review.walkthrough:
        if group.title:
            jsonl.write("group", **codec.dump(group), risks=review.risks(group))
    for unit in review.open_units:
        jsonl.write("unit", **codec.dump(unit), unnoticed=review.unnoticed(unit))
    for finding in review.findings:
        jsonl.write("finding" if finding.stands else "closed_finding", **codec.dump(finding))


def json_status(review: Review) -> dict[str, Any]:
    """What a review adds to the `status` line."""
    found, ready = review.found, review.ready
    assert ready
    refuted = sum(each.is_refuted for each in review.findings)
    return {
        "not_reviewed": [codec.dump(each) for each in found.skipped],
        "accepted": found.accepted + len(review.accepted),
        "dropped": ready.dropped,
        "discarded": len(review.suppressed) - refuted,
        "refuted": refuted,
        "fixed": sum(each.status == "fixed" for each in review.findings),
        "elsewhere": ready.elsewhere,
        "notice": found.notice,
        "better_base": found.better_base,
        "review_error": ready.error,
    }


def markdown(review: Review) -> str:
    parts = ["# Review", _text(tally(review))]
    if review.ready and review.ready.evidence:
        rows = wording.lines(review.ready.evidence)
        parts += ["## Checks", "\n".join(f"- {_text(f'{row.heading}: {row.text}')}" for row in rows)]
    if len(review.walkthrough) > 1:
        parts += ["## Walkthrough", "\n".join(_group(review, group) for group, _ in review.walkthrough)]
    parts += ["## Findings", "\n".join(map(_item, review.standing))] if review.standing else []
    if review.found.skipped:
        parts += ["## Not reviewed", "\n".join(f"- {_text(f'{s.path}: {s.reason}')}" for s in review.found.skipped)]
    for finding in review.standing:
        if finding.verification and (probe := finding.proof):
            parts += [f"## Probe of {finding.id}: {_text(probe.path)}", _fenced(probe.code)]
            parts.append(_fenced(f"$ {probe.command}\n{finding.verification.new}"))
    for unit in (unit for _, units in review.walkthrough for unit in units if unit.id not in review.accepted):
        changes = "\n".join(f"@@ {each.path} @@\n{each.text}" for each in unit.changes)
        parts += [f"## {_text(unit.title)}", _text(unit.returned), _fenced(changes, "diff") if changes else ""]
        callers = ", ".join(_text(f"{each.path} {each.name}".strip()) for each in unit.callers)
        parts.append(
            f"Used in: {callers}{f' and {unit.more_callers} more' if unit.more_callers else ''}" if callers else ""
        )
    return "\n\n".join(filter(None, parts)) + "\n"


def sarif(review: Review) -> str:
    skipped = [
        {"level": "warning", "message": {"text": f"Not reviewed: {each.reason}"}, "locations": [_location(each.path)]}
        for each in review.found.skipped
    ]
    results = [
        {
            "ruleId": f"review/{each.severity}",
            "level": _LEVELS[each.severity],
            "message": {"text": re.sub(r"([\[\]\\])", r"\\\1", _message(each))},
            "locations": [_location(each.path, each.line)],
        }
        for each in review.standing
    ]
    rules = [
        {"id": f"review/{name}", "shortDescription": {"text": f"A finding of {name} severity"}} for name in _LEVELS
    ]
    run = {
        "tool": {"driver": {"name": "Pilotage", "version": __version__, "rules": rules}},
        "invocations": [
            {"executionSuccessful": not (review.ready and review.ready.error), "toolExecutionNotifications": skipped}
        ],
        "results": results,
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _location(path: str, line: int = 0) -> dict[str, Any]:
    """A line of a notebook counts its cells' text, and would point to the wrong one of its JSON."""
    place: dict[str, Any] = {"artifactLocation": {"uri": quote(path, errors="surrogateescape")}}
    return {"physicalLocation": place | ({"region": {"startLine": line}} if line and not is_notebook(path) else {})}


def _message(finding: Finding) -> str:
    details = {"Evidence": finding.evidence, "Fix": finding.fix}
    if finding.verification:
        details[finding.verification.result.capitalize()] = finding.verification.reason
    return finding.claim + "".join(f" {name}: {text}" for name, text in details.items() if text)


def _group(review: Review, group: Group) -> str:
    mark = " (risky)" if review.risks(group) else " (mechanical)" if group.mechanical else ""
    return f"1. **{_text(group.title)}**{mark}: {_text(' '.join([group.what, group.why, *review.risks(group)]))}"


def _fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{safe(code.rstrip())}\n{fence}"


def _item(finding: Finding) -> str:
    status = "" if finding.status == "open" else f", {finding.status}"
    return (
        f"- {finding.id} **{finding.severity}{status}** {_text(f'{finding.path}:{finding.line}: {_message(finding)}')}"
    )


def _text(text: str) -> str:
    """One line that no Markdown reader takes for markup, a link or an image."""
    return re.sub(r"[\\`*_\[\]<>#|!&~@]|:(?=//)", r"\\\g<0>", " ".join(safe(text).split()))
