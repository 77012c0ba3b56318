"""The one way from a computed Change to the disk: gate, journal, writer."""

from collections.abc import Callable
from dataclasses import replace

from pilotage.engine.actions.check import take_baseline
from pilotage.engine.approvals import gates
from pilotage.engine.approvals.kinds import ChangeGate
from pilotage.engine.approvals.policies import Policies
from pilotage.engine.session import Log, Tree, journal
from pilotage.records.changes import Change
from pilotage.records.errors import ToolError
from pilotage.records.events import ChangeProposed, WriteBegan
from pilotage.records.policies import ToolCall
from pilotage.tools.changes import diffs, hunks
from pilotage.tools.changes.arithmetic import fingerprint, rebase
from pilotage.tools.changes.syntax_errors import new_syntax_errors


def write_change(
    log: Log,
    tree: Tree,
    policies: Policies,
    call: ToolCall,
    compute: Callable[[], Change],
    recompute: bool = False,
    is_approved: bool = False,
) -> Change:
    """Write a Change once it is approved, and return what was written.

    If the tree moves on while the Change waits, it is carried over to the new tree. With `recompute` it is
    computed again instead, which suits one that is not bound to line numbers. If it then differs, it is shown again.
    One that the person has asked for line by line `is_approved`, though policies still hold.
    """
    if (applied := log.step.pending.applied) is not None:
        return applied
    change = _approved(log, tree, policies, call, compute, recompute, is_approved)
    if change and take_baseline(log, tree, policies, change):
        change = _approved(log, tree, policies, call, compute, recompute, is_approved)
    journal.write(log, tree, WriteBegan(change))
    gates.honour_rejection(log)
    return change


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
    if not (change := rebase(workspace, tree.secrets.restored(compute()) if recompute or earlier is None else earlier)):
        return ()
    log.catch_up()
    key, errors, mode = fingerprint(workspace, change), new_syntax_errors(workspace, change), log.settings.mode
    answer = gates.answer_to(log, ChangeGate, key)
    if errors and not answer and mode != "manual":
        raise ToolError(f"Nothing was written. {errors}")
    diff = diffs.unified(workspace, change)
    decision = policies.enforce(replace(call, paths=tuple(file.path for file in change), diff=log.mask(diff)))
    if change != earlier:
        log.emit(ChangeProposed(change))
    was_shown = any(gate.kind == ChangeGate.kind for gate, _ in log.step.pending.answers)
    asked = decision.verdict == "request"
    if not answer and (
        asked or was_shown or errors or not (is_approved or mode == "auto" or decision.verdict == "approve")
    ):
        again = "The files have changed since this was approved, and so has the change." if was_shown else ""
        warning = "\n".join(filter(None, [decision.reason if asked else "", again, journal.report(log, tree), errors]))
        starts = tuple(hunk.line for hunk in hunks.split(workspace, change))
        answer = gates.require(log, ChangeGate(key, diff, warning, hunks=starts, for_person=asked))
    return rebase(workspace, answer.change) if answer and answer.change is not None else change
