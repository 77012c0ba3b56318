"""The evidence of `pilotage check --prove` for the change under review, gathered without touching the user's tree."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from pilotage.critic.subject import Subject
from pilotage.critic.verification import Terms, Verification
from pilotage.engine.actions.check import due_checks
from pilotage.engine.actions.trials import Trials
from pilotage.engine.approvals import check_approval
from pilotage.engine.review.context import ReviewContext
from pilotage.records.checks import Check
from pilotage.records.evidence import Evidence, Reading, Remark, Selection
from pilotage.records.policies import ToolCall
from pilotage.reviewer import scope
from pilotage.tools.tree.other_tree import Files


def gather(context: ReviewContext) -> Evidence | None:
    """A check that would have to be asked about is not run, and is named."""
    log, tree = context.log, context.tree
    if not context.subject.change:
        return None
    change = context.subject.change
    if context.scope.is_working_tree:
        change, _ = scope.whole_change(tree.workspace, context.scope.base)
    subject = Subject(context.new, change)
    due = [check for check in due_checks(log, tree, subject) if check.essential or not check.missing]
    if context.scope.patch:  # a stranger's code never runs with the user's rights
        due = [replace(check, trusted=False) for check in due]
    cleared = [check for check in due if _may_run(context, check)]
    terms = Terms(affected_only=log.settings.tests == "affected", prove_seconds=log.settings.prove_timeout)
    with closing(_TrialsApart(context, subject.old_tree, cleared)) as trials:
        verification = Verification(subject, cleared, trials, terms)
        for slow in sorted({check.slow for check in cleared}):
            verification.examine(slow)
        found = verification.evidence()
    unapproved = [Remark(check.label, "it was not approved") for check in due if check not in cleared]
    return replace(found, not_run=(*found.not_run, *trials.unfinished.values(), *unapproved))


def _may_run(context: ReviewContext, check: Check) -> bool:
    log, tree, policies = context.log, context.tree, context.policies
    if check_approval.is_jailed(log, tree, check):
        verdict = policies.judge(ToolCall("shell", {"command": check.command})).verdict
        return verdict in ("approve", "defer") or check_approval.is_approved(log, tree, policies, check)
    return not context.scope.patch and check_approval.is_approved(log, tree, policies, check)


class _TrialsApart(Trials):
    """Even the new tree is one of its own: the tree under review, which need not be the working tree."""

    def __init__(self, context: ReviewContext, old: Files, due: Sequence[Check]) -> None:
        super().__init__(context.log, context.tree, context.hash, {**context.new_files, **old}, due)
        self._new = context.new_files

    def on_new(self, check: Check, selection: Selection, purpose: str, attempt: int = 1) -> Reading:
        return self._trial(check, self._new, selection, purpose, attempt)

    def on_other(self, check: Check, files: Files, selection: Selection, purpose: str, timeout: float = 0) -> Reading:
        return super().on_other(check, {**self._new, **files}, selection, purpose, timeout)
