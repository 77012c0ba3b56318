"""The Decider is code: evidence outranks a model's opinion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pilotage.records.events import StepEnded, Summarized
from pilotage.records.evidence import Evidence, Remark
from pilotage.records.leftovers import Site

_MOST_LISTED = 20
_DETAIL_CHARS = 1500
_DOUBT = (
    "These new tests pass on the old code too, so they do not show the change: {}. If this is a fix, make one of them "
    "fail without it. If not, say so with answer()."
)
_OPEN = (
    "The Coder could not decide on these leftovers. Edit their lines; or put what it needs in the memento and call "
    "answer(), and it looks again."
)


@dataclass(frozen=True)
class LooseEnds:
    """The open `code` leftovers of a run's refactorings, and the files that they could not read.

    The Planner can still see to the `mendable` sites, and `troubles` say why the Coder did not.
    """

    sites: Sequence[Site] = ()
    unread: Sequence[str] = ()
    mendable: Sequence[Site] = ()
    troubles: Sequence[str] = ()

    @property
    def gaps(self) -> list[str]:
        sites, files = len(self.sites), len(self.unread)
        said = [f"{sites} {'leftover in code is' if sites == 1 else 'leftovers in code are'} open."] if sites else []
        if files:
            said.append(f"{files} {'file' if files == 1 else 'files'} that may hold a use could not be read.")
        return said


_NONE = LooseEnds()


def objections(evidence: Evidence, todos: Mapping[int, str], loose: LooseEnds = _NONE) -> list[str]:
    """What rules out `done`, whatever the Summarizer would say."""
    found = [_failure(each) for each in evidence.failing[:_MOST_LISTED]]
    if more := len(evidence.failing[_MOST_LISTED:]):
        found.append(f"{more} more fail newly.")
    if evidence.doubted:
        found.append(_DOUBT.format(", ".join(evidence.unproven[:_MOST_LISTED])))
    if loose.mendable:
        listed = (f"{site.place}: {site.reason}" for site in loose.mendable[:_MOST_LISTED])
        found += [_OPEN, *listed, *(trouble[:_DETAIL_CHARS] for trouble in loose.troubles[:3])]
    return found + [f"TODO {number} is open: {text}" for number, text in todos.items()]


def _failure(failure: Remark) -> str:
    """A new failure in words, with its detail if it is a whole check's. A test's traceback is in the memento."""
    is_told = failure.detail and "::" not in failure.name
    return f"Newly failing: {failure.name}" + (f"\n{failure.detail[-_DETAIL_CHARS:]}" if is_told else "")


def verdict(
    evidence: Evidence, todos: Mapping[int, str], opinion: Summarized | None, summary: str, loose: LooseEnds = _NONE
) -> StepEnded:
    """How a step ends: done, unverified or unfinished. `opinion` is None where the checks alone decide."""
    reasons = objections(evidence, todos, loose)
    if not (opinion and opinion.loss_was_asked):
        reasons += [f"Lost cover: {each.name} {each.detail}" for each in evidence.lost[:_MOST_LISTED]]
    if opinion and not (opinion.solved and opinion.acceptable):
        judged = "not acceptable" if opinion.solved else "no solution yet"
        reasons.append(f"The reviewer finds the changes {judged}: {opinion.summary}")
    if reasons:
        return StepEnded("unfinished", "\n".join([*reasons, *loose.gaps]))
    if evidence.gaps or loose.gaps:
        return StepEnded("unverified", "\n".join([summary, *loose.gaps, *evidence.gaps[:_MOST_LISTED]]))
    return StepEnded("done", summary)
