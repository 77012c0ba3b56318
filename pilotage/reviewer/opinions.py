"""Asking a model about units, and reading its findings."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any

from pilotage.llm.tokens import clip, estimate, prompt_size
from pilotage.records.errors import ModelError
from pilotage.records.prompts import Ask, Prompt, Reply
from pilotage.records.reviews import SEVERITIES, Excerpt, Finding, Severity, Unit

BATCH_TOKENS = 12_000
DIGEST_TOKENS = 199
ATTEMPTS = 2
_FINDING = (
    '{"path": "a.py", "line": 12, "severity": "high|medium|low", "claim": "the fault, in a sentence", '
    '"evidence": "what shows it", "fix": "what to do"}'
)
_ONLY_FINDINGS = f"Reply with a line of JSON for each finding, or with `none`. Its line must be one shown.\n{_FINDING}"
_WITH_ANALYSIS = (
    "Reply with your analysis in Markdown. Then write a line `digest:` with its gist in under 100 words, "
    f"and last a line of JSON for each fault that stands at a line of a file, if any:\n{_FINDING}"
)
_SYNONYMS: dict[str, Severity] = {"critical": "high", "error": "high", "major": "high", "minor": "low", "info": "low"}
# The text of a line of the repository, or None if there is no such line.
LineAt = Callable[[str, int], str | None]


@dataclass(frozen=True)
class Question:
    """With a `system` prompt of a workflow's step, an analysis is wanted too. `sections` come before the units."""

    sections: Mapping[str, str]
    system: str = ""
    line_at: LineAt = lambda *_: None


@dataclass(frozen=True)
class Opinion:
    findings: tuple[Finding, ...]
    dropped: int
    analysis: str = ""
    digest: str = ""


def prompt_text(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def is_worth_asking(unit: Unit) -> bool:
    return bool(unit.callers or (unit.changes and unit.kind not in ("rename", "formatting")))


def as_text(unit: Unit, printed: set[Excerpt] | None = None) -> str:
    """Callers that were `printed` for an earlier unit are only named."""
    printed = set() if printed is None else printed
    parts = [f"## {unit.title}", unit.returned]
    for each in unit.changes if unit.kind != "rename" else ():
        parts += [f"In {each.path}:" if unit.kind == "move" else "", each.text]
    for each in unit.callers:
        head = f"{'Still uses the old name' if unit.kind == 'rename' else 'Caller'}: {each.path} {each.name}".strip()
        parts += [f"{head} (above)"] if each in printed else [head, each.text]
        printed.add(each)
    return "\n".join(filter(None, [*parts, f"And {unit.more_callers} more callers." if unit.more_callers else ""]))


def batches(units: Sequence[Unit], room: int) -> list[list[Unit]]:
    found: list[list[Unit]] = []
    used, most = 0, min(BATCH_TOKENS, room // 2)
    for unit in (part for whole in units for part in _parts(whole, most)):
        size = estimate(as_text(unit))
        if not found or used + size > most:
            found, used = [*found, []], 0
        found[-1].append(unit)
        used += size
    return found


def _parts(unit: Unit, most: int) -> list[Unit]:
    """A unit that no batch can hold, as several with its id. A long row goes on under the same number."""
    if estimate(as_text(unit)) <= most:
        return [unit]
    excerpts: list[Excerpt] = []
    used = width = max(most // 2, 100)
    for excerpt in unit.changes:
        for head, _, text in (row.partition("|") for row in excerpt.text.split("\n")):
            for row in (f"{head}|{text[at : at + width]}" for at in range(0, len(text) + 1, width)):
                if (used := used + estimate(row) + 1) > most or not excerpts or excerpts[-1].path != excerpt.path:
                    excerpts, used = [*excerpts, replace(excerpt, text="")], estimate(row)
                excerpts[-1] = replace(excerpts[-1], text=f"{excerpts[-1].text}{row}\n")
    parts = [
        replace(unit, title=f"{unit.title} (in part)", changes=(each,), callers=(), more_callers=0) for each in excerpts
    ]
    return parts + ([replace(unit, changes=())] if unit.callers else [])


def opinion(question: Question, units: Sequence[Unit], ask: Ask) -> Opinion:
    form = _WITH_ANALYSIS if question.system else _ONLY_FINDINGS
    system, printed = f"{(question.system or prompt_text('system.md')).strip()}\n\n{form}", set[Excerpt]()
    sections, text = dict(question.sections), "\n\n".join(as_text(unit, printed) for unit in units)

    def build(room: int) -> Prompt:
        return Prompt.of(
            system, sections | {"Change": clip(text, room - prompt_size(Prompt.of(system, sections)) - 10)}
        )

    for _ in range(ATTEMPTS):
        if read := _read(ask(build), question, units):
            return read
        sections["Reminder"] = "Your last reply could not be read, or was cut off. Be brief, and keep to the form."
    raise ModelError("The reviewer gave no reply that could be read. Try another reviewer_model.")


def _read(reply: Reply, question: Question, units: Sequence[Unit]) -> Opinion | None:
    objects = list(_objects(reply.text))
    said_none = re.fullmatch(r"\W*(?:json\W*)?(?:(?:none|no (?:findings|faults))\b.*|\[\]\W*)", reply.text, re.I | re.S)
    if reply.cut_off or not (objects or said_none or (question.system and reply.text.strip())):
        return None
    findings = tuple(filter(None, (_finding(data, question, units) for _, data in objects)))
    if not question.system:
        return Opinion(findings, len(objects) - len(findings))
    prose = reply.text
    for span, _ in reversed(objects):
        prose = prose[: span.start] + prose[span.stop :]
    prose = re.sub(r"```(?:jsonl?)?[\s,\[\]]*```\s*\Z", "", prose)
    analysis, *rest = re.split(r"^[*_#` ]*digest[*_`]*:[*_`]*", prose, maxsplit=1, flags=re.IGNORECASE | re.MULTILINE)
    digest = clip("".join(rest).strip() or analysis.strip(), DIGEST_TOKENS)
    return Opinion(findings, len(objects) - len(findings), analysis.strip(), digest)


def _objects(text: str) -> Iterator[tuple[range, dict[str, Any]]]:
    decoder, done = json.JSONDecoder(strict=False), 0
    for match in re.finditer(r'\{\s*"', text):
        try:
            data, end = decoder.raw_decode(text, match.start()) if match.start() >= done else ({}, done)
        except (ValueError, RecursionError):
            continue
        if "claim" in data:
            yield range(match.start(), done := end), data


def _finding(data: dict[str, Any], question: Question, units: Sequence[Unit]) -> Finding | None:
    path, number = str(data.get("path")).removeprefix("./"), re.match(r"\d{1,9}", str(data.get("line")))
    if not number or not str(data["claim"] or "").strip():
        return None
    said = str(data.get("severity")).lower()
    severity = next((each for each in SEVERITIES if each == said), _SYNONYMS.get(said, "medium"))
    claim, evidence, fix = (str(data.get(key) or "").strip() for key in ("claim", "evidence", "fix"))
    finding = Finding(path, int(number[0]), severity, claim, evidence, fix)
    shown = [(unit, each) for unit in units for each in unit.changes]
    shown += [(unit, each) for unit in units for each in unit.callers]
    for unit, excerpt in shown:
        if path in (excerpt.path, f"a/{excerpt.path}", f"b/{excerpt.path}") and finding.line in excerpt.lines:
            return replace(finding, path=excerpt.path, unit=unit.id, quote=excerpt.lines[finding.line])
    quote = question.line_at(path, finding.line)
    return None if quote is None else replace(finding, quote=quote)
