"""The one way from a computed Change to the disk: gate, journal, writer."""

from collections.abc import Callable
from dataclasses import replace

from pilotage.engine.actions import holding
from pilotage.engine.actions.check import take_baseline
from pilotage.engine.approvals import gates
from pilotage.engine.approvals.kinds import ChangeGate
from pilotage.engine.approvals.policies import DEFER, Policies
from pilotage.engine.core.state import State
from pilotage.engine.session import Log, Tree, journal
from pilotage.records.changes import Change
from pilotage.records.errors import ToolError
from pilotage.records.events import ChangeHeld, ChangeProposed, WriteBegan
from pilotage.records.policies import Decision, ToolCall
from pilotage.tools.changes import diffs, hunks
from pilotage.tools.changes.arithmetic import fingerprint, rebase, total
from pilotage.tools.changes.syntax_errors import new_syntax_errors

ONLY_PLANNING = (
    "The user wants a plan first, so nothing may be changed or run. Read what you need, and answer() with it."
)


def write_change(
    log: Log,
    tree: Tree,
    policies: Policies,
    call: ToolCall,
    compute: Callable[[], Change],
    recompute: bool = False,
    is_approved: bool = False,
) -> Change:
    """Write a Change once it is approved, and return what was written, or is held to be written later.

    If the tree moves on while the Change waits, it is carried over to the new tree. With `recompute` it is
    computed again instead, which suits one that is not bound to line numbers. If it then differs, it is shown again.
    One that the person has asked for line by line `is_approved`, though policies still hold.
    """
    if log.state.start.explores:
        raise ToolError(ONLY_PLANNING)
    if (applied := log.step.pending.applied) is not None:
        return applied
    if holding.can_hold(log, call.tool):
        return _hold(log, tree, policies, call, compute)
    change = _approved(log, tree, policies, call, compute, recompute, is_approved)
    if change and not log.state.only_remembers and take_baseline(log, tree, policies, change):
        change = _approved(log, tree, policies, call, compute, recompute, is_approved)
    journal.write(log, tree, WriteBegan(change))
    gates.honour_rejection(log)
    return change


def write_held(log: Log, tree: Tree, policies: Policies) -> None:
    write_change(log, tree, policies, ToolCall("change", {}), lambda: ())


def _hold(log: Log, tree: Tree, policies: Policies, call: ToolCall, compute: Callable[[], Change]) -> Change:
    """The caller sees the tree with the edits that are held already."""
    if not log.step.pending.is_held:
        change = rebase(tree.workspace, tree.secrets.restored(compute()))
        decision = _decision(log, tree, policies, call, change) if change else Decision("approve")
        request = decision.reason if decision.verdict == "request" else None
        log.emit(ChangeHeld(change, request, is_allowed=decision.verdict == "approve"))
    return log.step.held[-1].change


def _approved(
    log: Log,
    tree: Tree,
    policies: Policies,
    call: ToolCall,
    compute: Callable[[], Change],
    recompute: bool,
    is_approved: bool,
) -> Change:
    workspace, earlier = tree.workspace, log.step.pending.proposal
    workspace.refresh()
    answers = [answer for gate, answer in log.step.pending.answers if gate.kind == ChangeGate.kind]
    if answers and answers[-1].change is not None:  # the person's own version; what they left out cannot be in its way
        return rebase(workspace, answers[-1].change)
    if not (change := rebase(workspace, _computed(log, tree, compute) if recompute or earlier is None else earlier)):
        return ()
    log.catch_up()
    key, errors = fingerprint(workspace, change), new_syntax_errors(workspace, change)
    answer = gates.answer_to(log, ChangeGate, key)
    if errors and not answer and not _shows_errors(log):
        raise ToolError(f"Nothing was written. {errors}")
    decision = _decision_with_held(log, tree, policies, call, change)
    if change != earlier:
        log.emit(ChangeProposed(change))
    asked, is_free = decision.verdict == "request", log.settings.mode == "auto" or decision.verdict == "approve"
    if not answer and (asked or answers or errors or not (is_approved or is_free)):
        again = "The files have changed since this was approved, and so has the change." if answers else ""
        remarks = [_plan_step(log.state), decision.reason if asked else "", again, journal.report(log, tree), errors]
        starts = tuple(hunk.line for hunk in hunks.split(workspace, change))
        diff, warning = diffs.unified(workspace, change), "\n".join(filter(None, remarks))
        answer = gates.require(log, ChangeGate(key, diff, warning, hunks=starts, for_person=asked))
    return rebase(workspace, answer.change) if answer and answer.change is not None else change


def _computed(log: Log, tree: Tree, compute: Callable[[], Change]) -> Change:
    if not log.step.held:
        return tree.secrets.restored(compute())
    with holding.as_if_written(log, tree):
        own = rebase(tree.workspace, tree.secrets.restored(compute()))
    return total(tree.workspace, [holding.held_change(log, tree), own])


def _shows_errors(log: Log) -> bool:
    """Whether a change that breaks a file's syntax is put to the person, and not sent back to its author."""
    is_theirs = log.state.own_plan or bool(log.step.own_text)
    return log.settings.mode == "manual" or (log.settings.mode == "guided" and is_theirs)


def _decision(log: Log, tree: Tree, policies: Policies, call: ToolCall, change: Change) -> Decision:
    diff = log.mask(diffs.unified(tree.workspace, change))
    return policies.enforce(replace(call, paths=tuple(file.path for file in change), diff=diff))


def _decision_with_held(log: Log, tree: Tree, policies: Policies, call: ToolCall, change: Change) -> Decision:
    """Each held edit was judged as the call that it was. The strictest decision stands."""
    if not (held := log.step.held):
        return _decision(log, tree, policies, call, change)
    judged = holding.held_change(log, tree)
    own = tuple(file for file in change if file not in judged) if call.tool != "change" else ()
    decision = _decision(log, tree, policies, call, own) if own else Decision("approve")
    requests = [each.request for each in held if each.request is not None]
    if requests := requests + ([decision.reason] if decision.verdict == "request" else []):
        return Decision("request", "\n".join(dict.fromkeys(requests)))
    return decision if all(each.is_allowed for each in held) else DEFER


def _plan_step(state: State) -> str:
    """Which step of an accepted plan a change is for."""
    numbers = [*state.step.closed, *state.todos]
    steps = [word for word in state.words if word.kind == "todo" and not word.step]
    if not (state.start.stepwise and numbers):
        return ""
    places = (at for at, word in enumerate(steps) if state.todo_numbers[word.id] == min(numbers))
    return next((f"Step {at + 1} of {len(steps)} of the plan: {steps[at].text}" for at in places), "")
