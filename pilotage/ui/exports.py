"""A review for other programs: JSON Lines, Markdown and SARIF."""

import json
import re
from typing import Any
from urllib.parse import quote

from pilotage import __version__
from pilotage.engine.core.review_state import Review
from pilotage.records import codec
from pilotage.records.reviews import Finding
from pilotage.tools.text.notebooks import is_notebook
from pilotage.ui import jsonl
from pilotage.ui.reviews import tally
from pilotage.ui.text import safe

_LEVELS = {"high": "error", "medium": "warning", "low": "note"}


def json_lines(review: Review) -> None:
    for unit in review.found.units:
        if unit.id not in review.accepted:
            jsonl.write("unit", **codec.dump(unit))
    for finding in review.standing:
        jsonl.write("finding", **codec.dump(finding))


def markdown(review: Review) -> str:
    parts = ["# Review", tally(review)]
    parts += ["## Findings", "\n".join(map(_item, review.standing))] if review.standing else []
    if review.found.skipped:
        parts += ["## Not reviewed", "\n".join(f"- {_text(f'{s.path}: {s.reason}')}" for s in review.found.skipped)]
    for unit in (unit for unit in review.found.units if unit.id not in review.accepted):
        rows = "\n".join(f"@@ {each.path} @@\n{each.text}" for each in unit.changes)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", rows))])
        parts += [
            f"## {_text(unit.title)}",
            _text(unit.returned),
            f"{fence}diff\n{safe(rows)}\n{fence}" if rows else "",
        ]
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
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": skipped}],
        "results": results,
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _location(path: str, line: int = 0) -> dict[str, Any]:
    """A line of a notebook counts its cells' text, and would point to the wrong one of its JSON."""
    place: dict[str, Any] = {"artifactLocation": {"uri": quote(path, errors="surrogateescape")}}
    return {"physicalLocation": place | ({"region": {"startLine": line}} if line and not is_notebook(path) else {})}


def _message(finding: Finding) -> str:
    details = {"Evidence": finding.evidence, "Fix": finding.fix}
    return finding.claim + "".join(f" {name}: {text}" for name, text in details.items() if text)


def _item(finding: Finding) -> str:
    return f"- **{finding.severity}** {_text(f'{finding.path}:{finding.line}: {_message(finding)}')}"


def _text(text: str) -> str:
    """One line that no Markdown reader takes for markup, a link or an image."""
    return re.sub(r"[\\`*_\[\]<>#|!&~@]|:(?=//)", r"\\\g<0>", " ".join(safe(text).split()))
