"""Runs that mend findings: their task, their link to the findings, and the judgement of what they did."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from pilotage.engine.approvals.policies import Policies
from pilotage.engine.core.typed import FINDINGS_HEADING
from pilotage.engine.review import findings, rechecking
from pilotage.engine.review.context import ReviewContext
from pilotage.engine.review.following import Following
from pilotage.engine.review.ledger import Ledger, amended, key_of
from pilotage.engine.session import Log, Models, Tree
from pilotage.engine.session.facts import Facts
from pilotage.engine.session.services import Services
from pilotage.llm.tokens import clip
from pilotage.records.codec import digest
from pilotage.records.errors import PilotageError, UsageError
from pilotage.records.events import Warned
from pilotage.records.remedies import Remedy
from pilotage.records.reviews import Finding, OtherBranchError
from pilotage.reviewer import branches
from pilotage.reviewer.opinions import listed
from pilotage.tools.changes import diffs

_DIFF_TOKENS = 4000


def task(log: Log, tree: Tree, ids: Sequence[str], anyway: bool) -> str:
    """For a run that mends these findings, or else all that were kept. A run with this task is taken for theirs."""
    review = findings.finished(log.state)
    if not (chosen := findings.named(review, ids) if ids else review.kept):
        raise UsageError("No finding was kept. Name one by its id, or keep some first.")
    reviewed, here = review.found.branch, branches.current(tree.root)
    if reviewed and reviewed != here and not anyway:
        raise OtherBranchError(
            f"The review was of {reviewed}, but {here or 'no branch'} is checked out.",
            Remedy("other", "Go back to what was reviewed, or fix it here with `pilotage findings --fix --anyway`."),
        )
    text = FINDINGS_HEADING + "\n".join(listed([each]) + _probe_text(tree, each) for each in chosen)
    text = log.mask(text)
    tree.facts.remember("fixing", digest(text), value={"run": log.state.run, "keys": [key_of(each) for each in chosen]})
    return text


@contextmanager
def followed(services: Services, log: Log, tree: Tree, models: Models, policies: Policies) -> Iterator[None]:
    """Around the work of any run. If it is a fix, its findings link to it, and are looked at again when it ends."""
    start = log.state.start
    link = Facts(services.database, Path(start.origin or start.root)).get("fixing", digest(start.task))
    if not link or start.only_looks or not services.database.events(link["run"]):
        yield
        return
    review_log, had_ended = Log(services, link["run"], lambda: tree.secrets), log.state.ended
    review = review_log.state.review
    chosen = [each for each in (review.findings if review else ()) if key_of(each) in link["keys"]]
    if unlinked := [replace(each, fix_run=log.state.run) for each in chosen if each.fix_run != log.state.run]:
        findings.publish(review_log, unlinked)
        for key in link["keys"]:
            Ledger(tree).update(key, lambda entry: amended(entry, fix_run=log.state.run))
    yield
    if chosen and log.state.ended and not had_ended and log.state.changes:
        _judge(ReviewContext(log, tree, models, policies), review_log, link["keys"])


def _judge(context: ReviewContext, review_log: Log, keys: list[str]) -> None:
    """If that fails now, the findings stay due, and the next review looks at them."""
    log, tree, ledger = context.log, context.tree, context.ledger
    for key in keys:
        ledger.update(key, lambda entry: replace(entry, due=entry.finding.stands))
    tree.workspace.refresh()
    with suppress(PilotageError):
        following, diff = Following(context, ()), diffs.unified(tree.workspace, tree.change())
        rechecking.look_again(
            context, following, [key for key in keys if key in following.places], clip(diff, _DIFF_TOKENS)
        )
    review_log.catch_up()
    judged = []
    for finding in findings.finished(review_log.state).findings:
        if key_of(finding) in keys and (entry := ledger.get(key_of(finding))):
            note = "The next review looks at it again." if entry.due else entry.finding.note
            judged.append(replace(finding, status=entry.finding.status, note=note))
    findings.publish(review_log, judged)
    log.emit(
        *(Warned(f"Finding {each.id} {'is not closed' if each.stands else 'is fixed'}. {each.note}") for each in judged)
    )


def _probe_text(tree: Tree, finding: Finding) -> str:
    if not (finding.verification and (probe := finding.proof)):
        return ""
    if (tree.root / probe.path).is_file():
        return f"\n  {probe.path} fails while this fault is there. Make it pass without changing it."
    return (
        "\n  This probe, which is not in the repository, fails while the fault is there, and will judge the fix:\n"
        f"````\n{probe.code.rstrip()}\n````\n  It printed:\n````\n{finding.verification.new}\n````"
    )
