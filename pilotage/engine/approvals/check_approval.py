"""Which checks may run, and which of them outside the sandbox. A yes to either holds for the repository."""

from pilotage.engine.approvals import gates
from pilotage.engine.approvals.kinds import ChecksGate, UnsandboxedGate
from pilotage.engine.approvals.policies import Policies
from pilotage.engine.session import Log, Tree
from pilotage.engine.session.facts import Topic
from pilotage.records.checks import Check
from pilotage.records.policies import ToolCall
from pilotage.tools.shell import sandbox


def has_sandbox(log: Log) -> bool:
    return log.settings.sandbox and not sandbox.why_unavailable()


def is_jailed(log: Log, tree: Tree, check: Check) -> bool:
    return not check.trusted and has_sandbox(log) and not _fact(tree, "unsandboxed", check)


def is_approved(log: Log, tree: Tree, policies: Policies, check: Check) -> bool:
    verdict = _verdict(policies, check)
    is_wanted = log.settings.mode == "auto" or bool(log.state.start.check)
    unasked = (is_wanted and is_jailed(log, tree, check)) or (
        log.config.trusted and check.command in (log.settings.checks or ()) + (log.settings.slow_checks or ())
    )
    remembered = _fact(tree, "approved", check) or _fact(tree, "unsandboxed", check)
    return verdict == "approve" or (verdict == "defer" and unasked) or (verdict != "reject" and remembered)


def approved(log: Log, tree: Tree, policies: Policies, due: list[Check]) -> list[Check]:
    due = [check for check in due if _verdict(policies, check) != "reject"]
    if asking := [
        check
        for check in due
        if not (is_approved(log, tree, policies, check) or check.label in log.state.declined_checks)
    ]:
        labels = tuple(check.label for check in asking)
        gates.require(log, ChecksGate("\n".join(labels), "\n".join(labels), choices=labels))
        for check in asking:
            _remember(tree, "approved", check)
    return [check for check in due if is_approved(log, tree, policies, check)]


def may_leave_sandbox(log: Log, tree: Tree, check: Check, why: str) -> bool:
    """Offer to run a check outside the sandbox, once in a run."""
    if (key := f"outside: {check.label}") in log.state.declined_checks:
        return False
    warning = (
        f"{why}\nA yes runs this check with your rights from now on. After a no, what was kept out counts as not run."
    )
    if answer := gates.require(log, UnsandboxedGate(key, check.label, warning)).approved:
        _remember(tree, "unsandboxed", check)
    return answer


def _verdict(policies: Policies, check: Check) -> str:
    return "approve" if check.trusted else policies.judge(ToolCall("shell", {"command": check.command})).verdict


def _fact(tree: Tree, kind: Topic, check: Check) -> bool:
    return bool(tree.facts.get(kind, check.folder, check.command))


def _remember(tree: Tree, kind: Topic, check: Check) -> None:
    tree.facts.remember(kind, check.folder, check.command)
