"""The Decider is code: evidence outranks a model's opinion."""

from collections.abc import Mapping

from pilotage.records.events import StepEnded, Summarized
from pilotage.records.evidence import Evidence, Remark

_MOST_LISTED = 20
_DETAIL_CHARS = 1500
_DOUBT = (
    "These new tests pass on the old code too, so they do not show the change: {}. If this is a fix, make one of them "
    "fail without it. If not, say so with answer()."
)


def objections(evidence: Evidence, todos: Mapping[int, str]) -> list[str]:
    """What rules out `done`, whatever the Summarizer would say."""
    found = [_failure(each) for each in evidence.failing[:_MOST_LISTED]]
    if more := len(evidence.failing[_MOST_LISTED:]):
        found.append(f"{more} more fail newly.")
    if evidence.doubted:
        found.append(_DOUBT.format(", ".join(evidence.unproven[:_MOST_LISTED])))
    return found + [f"TODO {number} is open: {text}" for number, text in todos.items()]


def _failure(failure: Remark) -> str:
    """A test's traceback is in the memento. Of a check that fails as a whole, its name says too little."""
    is_told = failure.detail and "::" not in failure.name
    return f"Newly failing: {failure.name}" + (f"\n{failure.detail[-_DETAIL_CHARS:]}" if is_told else "")


def verdict(evidence: Evidence, todos: Mapping[int, str], opinion: Summarized | None, summary: str) -> StepEnded:
    """`opinion` is None where the checks alone decide."""
    reasons = objections(evidence, todos)
    if not (opinion and opinion.loss_was_asked):
        reasons += [f"Lost cover: {each.name} {each.detail}" for each in evidence.lost[:_MOST_LISTED]]
    if opinion and not (opinion.solved and opinion.acceptable):
        judged = "not acceptable" if opinion.solved else "no solution yet"
        reasons.append(f"The reviewer finds the changes {judged}: {opinion.summary}")
    if reasons:
        return StepEnded("unfinished", "\n".join(reasons))
    if evidence.gaps:
        return StepEnded("unverified", "\n".join([summary, *evidence.gaps[:_MOST_LISTED]]))
    return StepEnded("done", summary)
