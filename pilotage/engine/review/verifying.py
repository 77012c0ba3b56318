"""`review --verify`: a probe for each finding that has none that counts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from pilotage.critic import checks
from pilotage.critic.detect import detect, language_of
from pilotage.engine.review import asking, probe_runs
from pilotage.engine.review.context import ReviewContext
from pilotage.engine.review.following import Following
from pilotage.engine.review.ledger import amended
from pilotage.engine.review.lookups import Lookups
from pilotage.llm.tokens import clip, estimate_up_to
from pilotage.records.errors import ModelError
from pilotage.records.evidence import Reading
from pilotage.records.fragments import Fragment
from pilotage.records.ledger import Remembered
from pilotage.records.reviews import SEVERITIES, Finding, Probe, Unit, Verification
from pilotage.reviewer import opinions, probes, showing
from pilotage.reviewer.anchors import Likeness
from pilotage.reviewer.pieces import row
from pilotage.reviewer.sides import module_name
from pilotage.tools.symbols.by_name import is_test

MOST_FINDINGS = 20
_LOOKUP_FACTOR = 2
# A file that is only named like a test, or only helps tests, holds none of these.
_TEST = re.compile(
    rb"^[ \t]*(?:(?:async )?def test|func Test|(?:it|test|describe)(?:\(|\.\w+\(| ['\"])"
    rb"|#\[[\w:]*test|@Test|\[(?:Fact|Test))|function test",
    re.MULTILINE,
)
_UNIT_TOKENS, _FILE_TOKENS, _OUTLINE_TOKENS, _EXAMPLE_TOKENS, _HEAD_TOKENS = 4000, 3500, 1000, 1000, 300


def verify(context: ReviewContext, following: Following, units: Sequence[Unit]) -> None:
    """The worst first. One that was probed on this very tree is not probed again."""
    if not context.log.state.start.needs_model:
        return
    due = [
        following.shown(entry)
        for entry in following.entries()
        if entry.finding.stands and not entry.finding.proof and entry.probed != context.hash
        if following.places[entry.finding.key].likeness > Likeness.GONE
    ]
    due.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    for number, finding in enumerate(due, 1):
        why_not = probe_runs.why_impossible(context)
        why_not = why_not or (f"A review probes {MOST_FINDINGS} findings at most." if number > MOST_FINDINGS else "")
        verification, probed = Verification("unchecked", why_not), ""
        if not why_not:
            context.log.progress(f"probing finding {number} of {len(due)}")
            try:
                verification, probed = _probed(context, finding, units), context.hash
            except ModelError as error:
                verification = Verification("unchecked", str(error))
        context.ledger.update(finding.key, partial(_with_result, verification=verification, probed=probed))
        if verification.result != "unchecked":
            following.confirm(finding.key, "")
            following.keep_listed(finding.key)


def _with_result(entry: Remembered, verification: Verification, probed: str) -> Remembered:
    """What the person has kept or deferred is not dropped, whatever a probe says."""
    is_dropped = verification.result == "refuted" and entry.finding.status == "open"
    status = "discarded" if is_dropped else entry.finding.status
    return amended(replace(entry, probed=probed), verification=verification, status=status)


def _probed(context: ReviewContext, finding: Finding, units: Sequence[Unit]) -> Verification:
    def run(probe: Probe, on_old: bool) -> Reading:
        probe_runs.require_new_file(context, probe)
        return probe_runs.run(context, probe, on_old)

    own = [unit for unit in units if unit.id == finding.unit]
    related = [unit for unit in units if unit not in own and any(_are_linked(unit, each) for each in own)]
    code = showing.as_text(own + related) or context.code.rows(finding.path, finding.line, whole=True)
    sections = {
        "Task of the change": asking.task_of(context),
        "How tests are run here": _commands(context, finding.path),
        "Fixtures, and a test of this project": _example(context, finding),
        f"{finding.path}, after the change": _whole_or_outline(context, finding.path),
        "Change (rows are +added, -removed or unchanged)": clip(code, _UNIT_TOKENS),
        "Finding": opinions.listed([finding]),
    }
    lookups = Lookups(context, context.scope.lookups * _LOOKUP_FACTOR)
    return probes.verify(sections, context.models.ask("reviewer"), lookups, run)


def _are_linked(one: Unit, other: Unit) -> bool:
    return one.id in other.needs or other.id in one.needs or one.path == other.path


def _commands(context: ReviewContext, path: str) -> str:
    """They name the interpreter and the import path. A Python project with no tests is asked as if it had one."""
    named = checks.configured(context.log.config) or []
    pretended = {"tests/test_probe.py": b""} if path.endswith(".py") else {}
    detected = [check for check in detect(context.tree.root, [path], pretended) if check.slow and not check.missing]
    top = sorted({name.partition("/")[0] + ("/" if "/" in name else "") for name in context.new.files()})
    lines = [f"$ {check.label}" for check in dict.fromkeys([*named, *detected])]
    return "\n".join([*lines, f"At the root: {clip(' '.join(top), _HEAD_TOKENS)}"])


def _example(context: ReviewContext, finding: Finding) -> str:
    """How the code is imported and set up: the beginning of the test that is most about it, and the shared fixtures."""
    language, module = language_of(finding.path), re.escape(module_name(finding.path))
    paths = [each for each in context.new.files() if is_test(each) and language_of(each) == language and language]
    paths = [each.path for each in context.policies.readable(Fragment(each, 1, 1, "") for each in paths)]
    helpers = [each for each in paths if PurePosixPath(each).name == "conftest.py"]
    symbol = context.ledger[finding.key].anchor.symbol.partition(".")[0] or module_name(finding.path)

    def closeness(path: str, text: str) -> tuple[int, int, int]:
        is_imported = re.search(rf"^.*\b(?:import|from|require|use)\b.*\b{module}\b", text, re.MULTILINE)
        folders = set(PurePosixPath(path).parts[:-1]) & set(PurePosixPath(finding.path).parts[:-1])
        return (
            2 * bool(is_imported) + bool(re.search(module, path)) + (symbol in text),
            len(folders),
            text.count(symbol),
        )

    tests = context.new.scan(each for each in paths if each not in helpers)
    if not (
        ranked := [
            (closeness(path, data.decode("utf-8", "replace")), path) for path, data in tests if _TEST.search(data)
        ]
    ):
        return ""
    best = max(ranked)[1]
    near = (each for each in helpers if PurePosixPath(best).is_relative_to(PurePosixPath(each).parent))
    parts = [f"{path}\n{_whole_or_outline(context, path)}" for path in near]
    return "\n".join([*parts, f"{best}\n{clip(context.code.side(best).source.text(1, 60), _EXAMPLE_TOKENS)}"])


def _whole_or_outline(context: ReviewContext, path: str) -> str:
    """A short file whole. Of a long one, its imports and the line that names each definition."""
    side = context.code.side(path)
    if estimate_up_to(text := side.source.text(), _FILE_TOKENS) <= _FILE_TOKENS:
        return text
    numbers = {
        *(number for lines in side.outline.imports for number in lines),
        *(each.line for each in side.outline.definitions),
    }
    rows = "\n".join(row(" ", number, side.source.line(number)) for number in sorted(numbers))
    return f"Its outline:\n{clip(rows, _OUTLINE_TOKENS)}"
