"""Which checks may run, and which of them outside the sandbox. A yes to either holds for the repository."""

from pilotage.engine.approvals import gates
from pilotage.engine.approvals import policies
from pilotage.engine.run import Run
from pilotage.records.checks import Check
from pilotage.records.policies import ToolCall
from pilotage.tools.shell import sandbox


def has_sandbox(run: Run) -> bool:
    return run.settings.sandbox and not sandbox.why_unavailable()


def is_jailed(run: Run, check: Check) -> bool:
    return not check.trusted and has_sandbox(run) and not _fact(run, "unsandboxed", check)


def is_cleared(run: Run, check: Check) -> bool:
    verdict = _verdict(run, check)
    is_wanted = run.settings.mode == "auto" or bool(run.state.start.check)
    unasked = (is_wanted and is_jailed(run, check)) or (
        run.config.trusted and check.command in (run.settings.checks or ()) + (run.settings.slow_checks or ())
    )
    remembered = _fact(run, "approved", check) or _fact(run, "unsandboxed", check)
    return verdict == "approve" or (verdict == "defer" and unasked) or (verdict != "reject" and remembered)


def approved(run: Run, due: list[Check]) -> list[Check]:
    due = [check for check in due if _verdict(run, check) != "reject"]
    if asking := [check for check in due if not (is_cleared(run, check) or check.label in run.state.declined_checks)]:
        labels = tuple(check.label for check in asking)
        gates.require(run, "checks", "\n".join(labels), "\n".join(labels), choices=labels)
        for check in asking:
            _remember(run, "approved", check)
    return [check for check in due if is_cleared(run, check)]


def frees(run: Run, check: Check, why: str) -> bool:
    """Offer to run a check outside the sandbox, once in a run."""
    if (key := f"outside: {check.label}") in run.state.declined_checks:
        return False
    warning = (
        f"{why}\nA yes runs this check with your rights from now on. After a no, what was kept out counts as not run."
    )
    if answer := gates.require(run, "unsandboxed", key, check.label, warning=warning).approved:
        _remember(run, "unsandboxed", check)
    return answer


def _verdict(run: Run, check: Check) -> str:
    return "approve" if check.trusted else policies.judge(run, ToolCall("shell", {"command": check.command})).verdict


def _fact(run: Run, kind: str, check: Check) -> bool:
    return bool(run.services.database.fact(run.root, kind, check.folder, check.command))


def _remember(run: Run, kind: str, check: Check) -> None:
    run.services.database.remember(run.root, kind, check.folder, check.command, value=True)
