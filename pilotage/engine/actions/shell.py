"""Shell commands and added tools: approved, run on a stage or between two snapshots, and never run twice unasked."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from pilotage.engine.actions import background, overlay
from pilotage.engine.actions.write import write_change
from pilotage.engine.approvals import check_approval, gates
from pilotage.engine.approvals.kinds import CommandGate, InterruptedGate, ToolGate, UnsandboxedGate
from pilotage.engine.approvals.policies import WAIVABLE, Policies
from pilotage.engine.session import Log, Tree, journal
from pilotage.planner import plans
from pilotage.records.errors import ToolError
from pilotage.records.events import CommandBegan
from pilotage.records.policies import Decision, Tool, ToolCall
from pilotage.tools.mcp_client import ServerLost
from pilotage.tools.shell import running
from pilotage.tools.shell.background import refuse_if_full, started
from pilotage.tools.shell.sandbox import Jail, remedy
from pilotage.tools.shell.sandbox_paths import jail_for
from pilotage.tools.tree import authorship, backup, snapshots
from pilotage.tools.tree.other_tree import can_overlay

_UNKNOWN = "This began and was cut short, so its outcome is unknown. Approve to run it again."


def run_command(
    log: Log, tree: Tree, policies: Policies, command: str, timeout: float, in_background: bool = False
) -> tuple[int, str]:
    """The exit code, and the id of the output. For a background process, these are of the time until it is up."""
    run = partial(_start, log, tree) if in_background else partial(_shell, log, tree, policies, timeout)
    if not log.step.pending.began:
        command, by_name = _approved(log, tree, policies, command, in_background)
        tree.secrets.search_named(command)
        run(command, check_approval.has_sandbox(log), by_name)
    while True:
        began, ended = log.step.pending.began, log.step.pending.finished
        assert ended
        command, attempt = began[-1].command, str(len(began))
        if ended.exit_code is None:
            gates.require(log, InterruptedGate(attempt, command, _UNKNOWN))
            run(command, began[-1].sandboxed, by_name=True)
            continue
        if ended.refused:
            raise ToolError(f"The command ran, and what it wrote was thrown away. {ended.refused}")
        if proposal := log.step.pending.proposal:  # a policy asks about what it wrote
            write_change(log, tree, policies, overlay.edit_call(command), lambda: proposal)
        if not ended.blocked or proposal:
            return ended.exit_code, ended.output
        output, hint = log.texts.get(ended.output), f"The sandbox seems to have kept it from {ended.blocked}."
        warning = (
            f"{output.strip()[-500:]}\n{hint} {remedy(ended.blocked)} A yes runs all of it again, with your rights."
        )
        if not gates.require(log, UnsandboxedGate(attempt, command, warning)).approved:
            return ended.exit_code, log.texts.put(f"{output}\n[{hint} The user keeps it so.]")
        run(command, sandboxed=False, by_name=True)


def restart(log: Log, tree: Tree, command: str, sandboxed: bool, number: int) -> None:
    """Start a background process again that this step has had approved."""
    jail = _jail(log, tree, command, by_name=False, in_background=True) if sandboxed else None
    finished = background.start(log, tree, command, jail, number)
    if not background.running_as(tree, command):
        raise ToolError(f"`{command}` did not start again.\n{finished.output[-2000:]}")


def call_added(log: Log, tree: Tree, policies: Policies, tool: Tool, call: ToolCall) -> str:
    """Call a tool that a program or an MCP server added. Gives the id of its result, as JSON."""

    def invoke(*_: object) -> running.Finished:
        try:
            return running.Finished(0, json.dumps(tool.function(**call.input)), 0.0)
        except ServerLost:
            raise
        except Exception as error:  # a program's own code
            return running.Finished(1, f"{call.tool}() failed. {type(error).__name__}: {error}", 0.0)

    began, ended = log.step.pending.began, log.step.pending.finished
    if not began:
        policies.admit(call, by_default=tool.reads_only or log.settings.mode == "auto")
    elif ended and ended.exit_code is None:
        gates.require(log, InterruptedGate(str(len(began)), began[-1].command, _UNKNOWN))
    if tool.reads_only:
        code, output = (finished := invoke()).exit_code, log.texts.put(finished.output)
    else:
        if not ended or ended.exit_code is None:
            _once(log, tree, f"{call.tool}({json.dumps(dict(call.input), default=repr)[1:-1]})", False, invoke)
        assert log.step.pending.finished
        code, output = log.step.pending.finished.exit_code or 0, log.step.pending.finished.output
    if code:
        raise ToolError(log.texts.get(output))
    return output


def _approved(log: Log, tree: Tree, policies: Policies, command: str, in_background: bool) -> tuple[str, bool]:
    """The command to run, and whether a person let this very one through, by hand or by a rule."""
    if tree.secrets.withheld(command):
        raise ToolError("The command holds the mask of a secret. Have it read the variable or the file instead.")
    log.catch_up()
    step, mode = log.step, log.settings.mode
    decision = policies.enforce(ToolCall("shell", {"command": command}))
    if in_background and decision.verdict == "defer" and _guards_paths(log):
        decision = Decision("request", "Your policies on paths do not see what a background process writes.")
    if not (answer := gates.answer_to(log, CommandGate, command)):
        if decision.verdict == "approve":
            return command, True
        asked = decision.verdict == "request"
        if not asked and step.approved and step.plan and command in plans.commands(step.plan.plan):
            return command, mode in ("guided", "manual")
        if not asked and mode == "auto" and check_approval.has_sandbox(log):
            return command, False
        warning = "\n".join(
            filter(None, [decision.reason, "" if check_approval.has_sandbox(log) else "It runs with no sandbox."])
        )
        always = not asked or decision in WAIVABLE
        answer = gates.require(log, CommandGate(command, command, warning, always=always, for_person=asked))
    return command if answer.text is None else answer.text, answer.by == "person"


def _guards_paths(log: Log) -> bool:
    rules = (rule for rule in log.settings.policies if rule.decision in ("reject", "request"))
    return any(rule.path or "shell_writes" in rule.tool or "change" in rule.tool for rule in rules)


def _jail(log: Log, tree: Tree, command: str, by_name: bool, in_background: bool = False) -> Jail:
    """Only a git command that a person approved may write to `.git`. A stored text that it names can be read.

    A nested repository may be moved or removed as a whole, which undo can take back.
    """
    named = re.findall(rf"{re.escape(str(log.texts.folder))}/([0-9a-f]+)\.txt", command)
    texts = [log.texts.path(name) for name in named]
    git_writes = by_name and authorship.writes_to_git(command)
    joins = in_background or bool(started(tree.root))
    jail = jail_for(tree.workspace, log.settings, tree.temporary_folder, git_writes, texts, joins)
    targets = authorship.Targets(tree.root, command)
    nested = tree.workspace.repositories()[1:]
    return jail.releasing([top for top in nested if targets.takes_away(str(top.relative_to(tree.root)))])


def _start(log: Log, tree: Tree, command: str, sandboxed: bool, by_name: bool) -> None:
    """In the real tree, where it sees later edits. Snapshots tell what it wrote until it was up."""
    jail = _jail(log, tree, command, by_name, in_background=True) if sandboxed else None

    def act(unsaved: list[str]) -> running.Finished:
        return background.start(log, tree, command, jail and jail.guarding(tree.root, unsaved))

    refuse_if_full(tree.root)
    _once(log, tree, command, sandboxed, act)


def _shell(
    log: Log, tree: Tree, policies: Policies, timeout: float, command: str, sandboxed: bool, by_name: bool
) -> None:
    jail = _jail(log, tree, command, by_name) if sandboxed else None
    # git's index, refs and stash change at once, so the files that go with them cannot wait on a stage.
    if jail and can_overlay(tree.workspace) and not (by_name and authorship.writes_to_git(command)):
        can_repeat = not (jail.network or jail.ports or jail.routes or jail.sockets or log.settings.sandbox_write)
        if overlay.run_staged(log, tree, policies, command, timeout, jail, can_repeat):
            return

    def act(unsaved: list[str]) -> running.Finished:
        guarded = jail and jail.guarding(tree.root, unsaved)
        return running.run(tree.secrets.unmask(command), tree.root, timeout, guarded, lambda: journal.pulse(log, tree))

    _once(log, tree, command, sandboxed, act)


def _once(log: Log, tree: Tree, label: str, sandboxed: bool, act: Callable[[list[str]], running.Finished]) -> None:
    """`act` is told what the snapshot could not save."""
    log.progress("taking a snapshot")
    tree.early_snapshot.finish()
    before = snapshots.take(tree.workspace)
    doomed, listing = backup.take_doomed(tree.workspace, label), tree.lister.now()
    unsaved = [*snapshots.unsaved(tree.workspace, before), *doomed.unsaved]
    if unsaved and not sandboxed:
        _warn_of(log, tree, label, unsaved)
    log.emit(CommandBegan(label, replace(before, manifest=doomed.manifest), sandboxed))
    log.progress(label)
    try:
        journal.pulse(log, tree)
        finished = act(unsaved)
    except (KeyboardInterrupt, OSError):
        journal.end_command(log, tree, None, listing=listing)
        raise
    journal.end_command(
        log, tree, finished.exit_code, finished.output, finished.blocked, listing, finished.keeps_running
    )


def _warn_of(log: Log, tree: Tree, label: str, unsaved: list[str]) -> None:
    """With no sandbox nothing keeps a command from what is too large to save, so the person is asked, once."""
    if tree.facts.get("approved", "unsaved", *unsaved):
        return
    warning = f"These are too large to save, and undo could not bring them back: {', '.join(unsaved[:10])}"
    gates.require(log, ToolGate("unsaved", label, f"{warning}\nA yes is remembered for them.", for_person=True))
    tree.facts.remember("approved", "unsaved", *unsaved)
