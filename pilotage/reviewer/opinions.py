"""Asking a model about units, and reading its findings."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pilotage.llm.tokens import clip
from pilotage.records.errors import ModelError
from pilotage.records.prompts import Ask, Reply
from pilotage.records.reviews import SEVERITIES, Finding, Group, Severity, Unit
from pilotage.reviewer import replies, showing, walkthrough
from pilotage.reviewer.inquiry import Inquiry, Lookups

DIGEST_TOKENS = 199
_FINDING = (
    '{"path": "a.py", "line": 12, "severity": "high|medium|low", "claim": "one sentence", '
    '"evidence": "the case, briefly", "fix": "briefly", "code": "the line anew, only if that mends it"}'
)
_ONLY_FINDINGS = f"Reply with only a line of JSON for each finding, or `none`. Its line must be one shown.\n{_FINDING}"
_WITH_ANALYSIS = (
    "Reply with your analysis in Markdown. Then write a line `digest:` with its gist in under 100 words, "
    f"and last a line of JSON for each fault that stands at a line of a file, if any:\n{_FINDING}"
)
_WITH_GROUPS = (
    f"After that, in either case, group all units by purpose, in reading order, a line for each:\n{walkthrough.FORM}"
)
_SAID_NONE = re.compile(r"^\W*(?:json\W*)?(?:none\W*$|no (?:findings|faults)\b|\[\]\W*$)|\A\W*none\b", re.I | re.M)
_SYNONYMS: dict[str, Severity] = {"critical": "high", "error": "high", "major": "high", "minor": "low", "info": "low"}
# The text of a line of the repository, or None if there is no such line.
LineAt = Callable[[str, int], str | None]


@dataclass(frozen=True)
class Question:
    """With a `system` prompt of a workflow's step, an analysis is wanted too. `sections` come before the units.

    `line_at` gives those lines, beyond the units' own, at which a finding may stand.
    """

    sections: Mapping[str, str]
    system: str = ""
    line_at: LineAt = lambda *_: None
    lookups: Lookups | None = None
    with_groups: bool = False


@dataclass(frozen=True)
class Opinion:
    findings: tuple[Finding, ...] = ()
    dropped: int = 0
    analysis: str = ""
    digest: str = ""
    groups: tuple[Group, ...] = ()


def opinion(question: Question, units: Sequence[Unit], ask: Ask) -> Opinion:
    form = _WITH_ANALYSIS if question.system else _ONLY_FINDINGS
    form += f"\n{_WITH_GROUPS}" if question.with_groups else ""
    system = f"{question.system.strip() or replies.prompt_text('system.md')}\n\n{form}"
    inquiry = Inquiry(system, {**question.sections, "Change": showing.as_text(units)}, ask, question.lookups)
    if found := inquiry.answer(lambda reply: _read(reply, question, units)):
        return found
    raise ModelError("The reviewer gave no reply that could be read. Try another reviewer_model.")


def listed(findings: Iterable[Finding]) -> str:
    return "\n".join(
        f"- {each.path}:{each.line} ({each.severity}): {each.claim}"
        + (f" Evidence: {each.evidence}" if each.evidence else "")
        + (f" Suggested fix: {each.fix}" if each.fix else "")
        for each in findings
    )


def _read(reply: Reply, question: Question, units: Sequence[Unit]) -> Opinion | None:
    objects, groups = list(replies.objects(reply.text, "claim")), tuple(walkthrough.read(reply.text, units))
    is_garbled = not objects and '"claim"' in reply.text
    is_clean = bool(_SAID_NONE.search(reply.text) or groups) and not is_garbled
    is_analysis = bool(question.system and reply.text.strip()) and not reply.text.lstrip().startswith("```lookup")
    if not (objects or is_clean or is_analysis):
        return None
    findings = tuple(filter(None, (_finding(data, question, units) for _, data in objects)))
    found = Opinion(findings, len(objects) - len(findings), groups=groups)
    return _with_analysis(found, reply.text) if question.system else found


def _with_analysis(found: Opinion, prose: str) -> Opinion:
    for key in ("claim", "group"):
        for span, _ in reversed(list(replies.objects(prose, key))):
            prose = prose[: span.start] + prose[span.stop :]
    prose = re.sub(r"```(?:jsonl?)?[\s,\[\]]*```\s*\Z", "", prose)
    analysis, *rest = re.split(r"^[*_#` ]*digest[*_`]*:[*_`]*", prose, maxsplit=1, flags=re.IGNORECASE | re.MULTILINE)
    digest = clip("".join(rest).strip() or analysis.strip(), DIGEST_TOKENS)
    return replace(found, analysis=analysis.strip(), digest=digest)


def _finding(data: dict[str, Any], question: Question, units: Sequence[Unit]) -> Finding | None:
    path, number = str(data.get("path")).removeprefix("./"), re.match(r"\d{1,9}", str(data.get("line")))
    claim, evidence, fix = (replies.field(data, key) for key in ("claim", "evidence", "fix"))
    if not (number and claim):
        return None
    said = str(data.get("severity")).lower()
    severity = next((each for each in SEVERITIES if each == said), _SYNONYMS.get(said, "medium"))
    finding = _placed(Finding(path, int(number[0]), severity, claim, evidence, fix), question, units)
    return finding and replace(finding, suggestion=_suggestion(str(data.get("code") or ""), finding.quote))


def _placed(finding: Finding, question: Question, units: Sequence[Unit]) -> Finding | None:
    shown = [(unit, each) for unit in units for each in unit.changes]
    shown += [(unit, each) for unit in units for each in (*unit.callers, *unit.uses)]
    for unit, excerpt in shown:
        if finding.path in (excerpt.path, f"a/{excerpt.path}", f"b/{excerpt.path}") and finding.line in excerpt.lines:
            return replace(finding, path=excerpt.path, unit=unit.id, quote=excerpt.lines[finding.line])
    if (quote := question.line_at(finding.path, finding.line)) is None:
        return None
    words = set(re.findall(r"[\w$]+", f"{finding.claim} {finding.evidence} {quote}"))
    causes = [unit for unit in units if unit.name.rpartition(".")[2] in words] or units
    return replace(finding, quote=quote, unit=causes[0].id if causes else "")


def _suggestion(code: str, quote: str) -> str:
    """Models often leave out the indentation of the line that they replace."""
    if not code.strip() or code.strip() == quote.strip():
        return ""
    indentation = quote[: len(quote) - len(quote.lstrip())]
    if code[0].isspace() or f"\n{indentation}" in code:
        return (code if code[0].isspace() else indentation + code).rstrip()
    return "\n".join(indentation + line for line in code.rstrip().split("\n"))
