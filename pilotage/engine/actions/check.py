"""The checks of a step: which are due, the evidence that they give, and what the Planner is shown of it."""

from contextlib import closing, suppress
from dataclasses import replace

from pilotage.critic import checks, results
from pilotage.critic.subject import Subject
from pilotage.critic.verification import Terms, Verification
from pilotage.engine.actions import fallback_checks, outside_edits
from pilotage.engine.actions.trials import ChecksChanged, Trials
from pilotage.engine.approvals import check_approval
from pilotage.engine.approvals.policies import Policies
from pilotage.engine.session import Log, Tree
from pilotage.llm.tokens import clip
from pilotage.memento.entries import places_in
from pilotage.records import events as e
from pilotage.records.changes import Change
from pilotage.records.checks import Check, CheckResult
from pilotage.records.evidence import SKIPPED, Evidence, Remark
from pilotage.records.fragments import Entry
from pilotage.reviewer import scope
from pilotage.tools.changes.arithmetic import standing
from pilotage.tools.shell import sandbox
from pilotage.tools.tree.contents import tree_hash

FAILURE_TAG = "failing check"
_FAILURE_TOKENS = 1500
_MOST_TRACEBACKS = 3
_MOST_ROUNDS = 3


def take_baseline(log: Log, tree: Tree, policies: Policies, change: Change) -> bool:
    """Before a run's first write, run those checks that could not be trusted on the old tree later. Says if any ran."""
    if (log.state.changes and tree.change()) or checks.configured(log.config) == []:
        return False
    probe = Trials(log, tree, "", {})
    due = [check for check in due_checks(log, tree, Subject(tree.workspace, change)) if not check.missing]
    due = [check for check in due if check not in log.state.baselines and probe.doubt_beforehand(check)]
    if not (due := check_approval.approved(log, tree, policies, due)):
        return False
    with (
        suppress(ChecksChanged),
        closing(Trials(log, tree, tree_hash(outside_edits.contents(log, tree)), {})) as trials,
    ):
        for check in due:
            trials.take_baseline(check)
    return True


def run_checks(log: Log, tree: Tree, policies: Policies) -> None:
    """Gather a step's evidence. If the person names other checks meanwhile, it ends with none, and so runs again."""
    outside_edits.require_work(log, tree)
    with suppress(ChecksChanged):
        watch = outside_edits.Watch(log, tree)
        for turn in range(1, _MOST_ROUNDS + 1):
            if outcome := _examine(log, tree, policies, watch, is_last=turn == _MOST_ROUNDS):
                found, evidence = outcome
                log.emit(*map(e.CheckRan, found), *_for_the_planner(log, tree, evidence), e.ChecksEnded(evidence))
                return


def _subject(log: Log, tree: Tree) -> Subject:
    state = log.state
    if state.start.check:
        change, unread = scope.whole_change(tree.workspace, state.start.check.base)
        return Subject(tree.workspace, change, unread=[f"{each.path} ({each.reason})" for each in unread])
    refactored = {file.path for at in state.exact for file in state.changes[at]}
    task = state.task if state.has_planner else ""
    return Subject(tree.workspace, standing(tree.workspace, tree.change()), task, refactored)


def due_checks(log: Log, tree: Tree, subject: Subject) -> list[Check]:
    """The checks for a change, the fast ones first."""
    return sorted(tree.secrets.mask_record(checks.due(log.config, subject)), key=lambda check: check.slow)


def _examine(
    log: Log, tree: Tree, policies: Policies, watch: outside_edits.Watch, is_last: bool
) -> tuple[list[CheckResult], Evidence] | None:
    """One round of the checks; None if the tree changed under them."""
    subject, state = _subject(log, tree), log.state
    due = _installed(log, tree, due_checks(log, tree, subject))
    # With TODOs open, done is not in sight. But each step of an accepted plan is to stand by itself.
    if state.todos and state.has_planner and not state.start.stepwise:
        due = [check for check in due if not check.slow]
    cleared = check_approval.approved(log, tree, policies, due)
    if cleared:
        watch.begin(subject.change)
    with closing(Trials(log, tree, watch.hash, subject.old_tree, cleared)) as trials:
        verification, is_steady = Verification(subject, cleared, trials, _terms(log, tree)), True
        for slow in sorted({check.slow for check in cleared}):
            verification.examine(slow)
            is_steady = watch.is_steady(trials, [exam.check for exam in verification.exams if exam.readings])
            if not (is_steady or is_last):
                return None
        for exam in (exam for exam in verification.exams if exam.blocked and not verification.is_blocked):
            why = f"The sandbox seems to keep it from {exam.blocked}. {sandbox.remedy(exam.blocked)}"
            if check_approval.may_leave_sandbox(log, tree, exam.check, why):
                return _examine(log, tree, policies, watch, is_last)
        evidence = replace(verification.evidence(), tree=watch.hash)
    found = [results.of(exam, log.texts) for exam in verification.exams if exam.readings]
    left_out = [check for check in due if check not in cleared]
    found += [CheckResult(check, "inconclusive", None, detail="it was not approved") for check in left_out]
    not_run = [*trials.unfinished.values(), *(Remark(check.label, "it was not approved") for check in left_out)]
    gaps = [f"`{check.label}` was not approved." for check in left_out if check.essential]
    gaps += [f"{each.name}: {each.detail}." for each in trials.unfinished.values() if SKIPPED not in each.detail]
    gaps += [f"The change to {each} could not be taken back for comparison." for each in subject.unread]
    gaps += [] if is_steady else ["Files kept changing while the checks ran, so their results are not of one tree."]
    evidence = replace(evidence, not_run=(*evidence.not_run, *not_run), gaps=(*gaps, *evidence.gaps))
    if not evidence.failing:
        nothing_passed = not (evidence.passed or evidence.passed_checks)
        standing_in = fallback_checks.results(log, tree, subject.change, nothing_passed)
        found += standing_in
        failed = (Remark(each.check.label, each.detail) for each in standing_in if each.status == "failed")
        evidence = fallback_checks.with_failures(evidence, list(failed), state.contested)
    return found, evidence


def _terms(log: Log, tree: Tree) -> Terms:
    state, settings = log.state, log.settings
    return Terms(
        contested={**state.contested, **{tree.secrets.unmask(name): yes for name, yes in state.contested.items()}},
        affected_only=settings.tests == "affected",
        doubt_tests=state.has_planner and not any(step.evidence and step.evidence.doubted for step in state.task_steps),
        prove_seconds=settings.prove_timeout if state.start.check and state.start.check.prove else 0,
    )


def _installed(log: Log, tree: Tree, due: list[Check]) -> list[Check]:
    """The checks without linters that are not installed, which are mentioned once. Missing tests stay, as a gap."""
    absent = [check for check in due if check.missing and not check.essential]
    for name in sorted({check.missing for check in absent}):
        if not tree.facts.get("missing", name):
            log.emit(
                e.Warned(f"{name} is configured here but not installed, so it does not run. Install it if it should.")
            )
            tree.facts.remember("missing", name)
    return [check for check in due if check not in absent]


def _for_the_planner(log: Log, tree: Tree, evidence: Evidence) -> list[e.Event]:
    """What newly fails, and the lines that it points at, go into the memento. That saves a plan that only looks."""
    if not (evidence.failing and log.state.has_planner):
        return [e.EntryDropped(FAILURE_TAG)] if FAILURE_TAG in log.state.memento else []
    told = [each for each in evidence.failing if "::" in each.name][:_MOST_TRACEBACKS]
    text = "\n\n".join(f"{each.name}\n{clip(each.detail, _FAILURE_TOKENS // len(told))}" for each in told)
    pointers = "\n".join(f"{each.name}\n{each.detail}" for each in evidence.failing)
    tree.workspace.refresh()
    folders = dict.fromkeys([".", *(tried.check.folder for tried in log.state.trials.values())])
    places = dict.fromkeys(place for folder in folders for place in places_in(tree.workspace, pointers, folder))
    return [e.EntryAdded(Entry(FAILURE_TAG, tuple(places), log.texts.put(text), log.step.number))]
