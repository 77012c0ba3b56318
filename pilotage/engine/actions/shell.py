"""Shell commands and added tools: approved, run on a stage or between two snapshots, and never run twice unasked."""

import json
import re
from collections.abc import Callable
from dataclasses import replace

from pilotage.engine.approvals import check_approval
from pilotage.engine.approvals import gates
from pilotage.engine.session import journal
from pilotage.engine.approvals import policies
from pilotage.engine.actions import overlay
from pilotage.engine.actions.write import land
from pilotage.engine.run import Run
from pilotage.engine.plan_tools.values import Data
from pilotage.planner import plans
from pilotage.records.errors import ToolError
from pilotage.records.events import CommandBegan
from pilotage.records.policies import Tool, ToolCall
from pilotage.tools.shell import running
from pilotage.tools.tree import snapshots
from pilotage.tools.shell.sandbox import Jail, remedy
from pilotage.tools.shell.sandbox_paths import jail_for
from pilotage.tools.mcp_client import ServerLost
from pilotage.tools.tree.other_tree import can_overlay
from pilotage.tools.tree import authorship, backup

_UNKNOWN = "This began and was cut short, so its outcome is unknown. Approve to run it again."


def run_command(run: Run, command: str, timeout: float) -> tuple[int, str]:
    """The exit code, and the id of the output."""
    if not run.step.pending.began:
        command, by_name = _approved(run, command)
        run.secrets.search_named(command)
        _shell(run, command, timeout, check_approval.has_sandbox(run), by_name)
    while True:
        began, ended = run.step.pending.began, run.step.pending.finished
        assert ended
        command, attempt = began[-1].command, str(len(began))
        if ended.exit_code is None:
            gates.require(run, "interrupted", attempt, command, warning=_UNKNOWN)
            _shell(run, command, timeout, began[-1].sandboxed, by_name=True)
            continue
        if ended.refused:
            raise ToolError(f"The command ran, and what it wrote was thrown away. {ended.refused}")
        if proposal := run.step.pending.proposal:  # a policy asks about what it wrote
            land(run, overlay.edit_call(command), lambda: proposal)
        if not ended.blocked or proposal:
            return ended.exit_code, ended.output
        output, hint = run.texts.get(ended.output), f"The sandbox seems to have kept it from {ended.blocked}."
        warning = (
            f"{output.strip()[-500:]}\n{hint} {remedy(ended.blocked)} A yes runs all of it again, with your rights."
        )
        if not gates.require(run, "unsandboxed", attempt, command, warning=warning).approved:
            return ended.exit_code, run.texts.put(f"{output}\n[{hint} The user keeps it so.]")
        _shell(run, command, timeout, sandboxed=False, by_name=True)


def call_added(run: Run, tool: Tool, call: ToolCall) -> Data:
    def invoke(*_: object) -> running.Finished:
        try:
            return running.Finished(0, json.dumps(tool.function(**call.input)), 0.0)
        except ServerLost:
            raise
        except Exception as error:  # a program's own code
            return running.Finished(1, f"{call.tool}() failed. {type(error).__name__}: {error}", 0.0)

    began, ended = run.step.pending.began, run.step.pending.finished
    if not began:
        policies.admit(run, call, by_default=tool.reads_only or run.settings.mode == "auto")
    elif ended and ended.exit_code is None:
        gates.require(run, "interrupted", str(len(began)), began[-1].command, warning=_UNKNOWN)
    if tool.reads_only:
        code, output = (finished := invoke()).exit_code, run.texts.put(finished.output)
    else:
        if not ended or ended.exit_code is None:
            _once(run, f"{call.tool}({json.dumps(dict(call.input), default=repr)[1:-1]})", False, invoke)
        assert run.step.pending.finished
        code, output = run.step.pending.finished.exit_code or 0, run.step.pending.finished.output
    if code:
        raise ToolError(run.texts.get(output))
    return Data(output)


def _approved(run: Run, command: str) -> tuple[str, bool]:
    """The command to run, and whether a person let this very one through, by hand or by a rule."""
    if run.secrets.withheld(command):
        raise ToolError("The command holds the mask of a secret. Have it read the variable or the file instead.")
    run.catch_up()
    step, mode = run.step, run.settings.mode
    decision = policies.enforce(run, ToolCall("shell", {"command": command}))
    if not (answer := gates.answer_to(run, "command", command)):
        if decision.verdict == "approve":
            return command, True
        asked = decision.verdict == "request"
        if not asked and step.approved and step.plan and command in plans.commands(step.plan.plan):
            return command, mode == "manual"
        if not asked and mode == "auto" and check_approval.has_sandbox(run):
            return command, False
        warning = "\n".join(
            filter(None, [decision.reason, "It runs with no sandbox." * (not check_approval.has_sandbox(run))])
        )
        always = not asked or decision in policies.WAIVABLE
        answer = gates.require(run, "command", command, command, for_person=asked, warning=warning, always=always)
    return command if answer.text is None else answer.text, answer.by == "person"


def _jail(run: Run, command: str, by_name: bool) -> Jail:
    """Only a git command that a person approved may write to `.git`. A stored text that it names can be read.

    A nested repository may be moved or removed as a whole, which undo can take back.
    """
    named = re.findall(rf"{re.escape(str(run.texts.folder))}/([0-9a-f]+)\.txt", command)
    texts = [run.texts.path(name) for name in named]
    git_writes = by_name and authorship.writes_to_git(command)
    jail = jail_for(run.workspace, run.settings, run.temporary_folder, git_writes, texts)
    targets = authorship.Targets(run.root, command)
    nested = run.workspace.repositories()[1:]
    return jail.releasing([top for top in nested if targets.takes_away(str(top.relative_to(run.root)))])


def _shell(run: Run, command: str, timeout: float, sandboxed: bool, by_name: bool) -> None:
    jail = _jail(run, command, by_name) if sandboxed else None
    # git's index, refs and stash change at once, so the files that go with them cannot wait on a stage.
    if jail and can_overlay(run.workspace) and not (by_name and authorship.writes_to_git(command)):
        can_repeat = not (jail.network or jail.ports or jail.sockets or run.settings.sandbox_write)
        if overlay.run_staged(run, command, timeout, jail, can_repeat):
            return

    def act(unsaved: list[str]) -> running.Finished:
        guarded = jail and jail.guarding(run.root, unsaved)
        return running.run(run.secrets.unmask(command), run.root, timeout, guarded, lambda: journal.pulse(run))

    _once(run, command, sandboxed, act)


def _once(run: Run, label: str, sandboxed: bool, act: Callable[[list[str]], running.Finished]) -> None:
    """`act` is told what the snapshot could not save."""
    run.progress("taking a snapshot")
    run.early_snapshot.finish()
    before = snapshots.take(run.workspace)
    doomed, listing = backup.take_doomed(run.workspace, label), run.lister.now()
    unsaved = [*snapshots.unsaved(run.workspace, before), *doomed.unsaved]
    if unsaved and not sandboxed:
        _warn_of(run, label, unsaved)
    run.emit(CommandBegan(label, replace(before, manifest=doomed.manifest), sandboxed))
    run.progress(label)
    try:
        journal.pulse(run)
        finished = act(unsaved)
    except (KeyboardInterrupt, OSError):
        journal.end_command(run, None, listing=listing)
        raise
    journal.end_command(run, finished.exit_code, finished.output, finished.blocked, listing)


def _warn_of(run: Run, label: str, unsaved: list[str]) -> None:
    """With no sandbox nothing keeps a command from what is too large to save, so the person is asked, once."""
    if run.services.database.fact(run.root, "approved", "unsaved", *unsaved):
        return
    warning = f"These are too large to save, and undo could not bring them back: {', '.join(unsaved[:10])}"
    gates.require(run, "tool", "unsaved", label, for_person=True, warning=f"{warning}\nA yes is remembered for them.")
    run.services.database.remember(run.root, "approved", "unsaved", *unsaved, value=True)
