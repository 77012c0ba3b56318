"""One check's examination as a CheckResult: a word, and the lines that a person wants to see with it."""

from pilotage.critic.examination import Examination
from pilotage.llm.tokens import clip
from pilotage.records.checks import CheckResult, Status
from pilotage.records.evidence import Remark
from pilotage.store.texts import Texts

_DETAIL_TOKENS = 400
_LINES_OF_A_TEST = 6


def of(exam: Examination, texts: Texts) -> CheckResult:
    status: Status = "known" if exam.old else "passed"
    lines: list[str] = []
    if exam.failing or exam.lost:
        status = "failed"
        lines = [_failure(exam, each) for each in exam.failing] + [f"{each.name} {each.detail}" for each in exam.lost]
    elif not (exam.passed or exam.passed_as_a_whole):
        status, lines = "inconclusive", [each.detail for each in exam.not_run] or exam.gaps
    last, seconds = exam.readings[-1], round(sum(reading.seconds for reading in exam.readings), 3)
    output = texts.put("\n".join(reading.output for reading in exam.readings))
    detail = clip("\n".join(lines), _DETAIL_TOKENS)
    return CheckResult(exam.check, status, None if last.stopped else last.exit_code, output, seconds, detail)


def _failure(exam: Examination, failure: Remark) -> str:
    """A failure's name and telling lines. Python puts the message of a traceback last, and other languages first."""
    if failure.name == exam.check.label:
        return failure.detail
    lines = [line for line in failure.detail.splitlines() if line.strip()]
    chosen = lines[-_LINES_OF_A_TEST:] if ".py" in failure.name else lines[:_LINES_OF_A_TEST]
    return "\n".join([failure.name, *(f"  {line[:200]}" for line in chosen)])
