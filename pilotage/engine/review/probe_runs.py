"""Running a probe: only in the sandbox, and on a tree of its own, so that the user's is not touched."""

from contextlib import closing
from dataclasses import replace

from pilotage.critic.detect import language_of
from pilotage.engine.actions.trials import Trials
from pilotage.engine.approvals import check_approval
from pilotage.engine.review.context import ReviewContext
from pilotage.records.changes import Version
from pilotage.records.checks import Check
from pilotage.records.errors import ToolError
from pilotage.records.evidence import EVERYTHING, Reading
from pilotage.records.policies import ToolCall
from pilotage.records.reviews import Probe
from pilotage.tools.shell import sandbox

PROBE_SECONDS = 120
_MOST_CHARS = 50_000
_SCRIPTS = (".sh", ".bash", ".bats")


def why_impossible(context: ReviewContext) -> str:
    if check_approval.has_sandbox(context.log):
        return ""
    why = sandbox.why_unavailable() or "The setting sandbox is off."
    return f"Probes run only in the sandbox. {why}"


def run(context: ReviewContext, probe: Probe, on_old: bool) -> Reading:
    log, tree, check = context.log, context.tree, Check(probe.command)
    if len(probe.code) + len(probe.command) > _MOST_CHARS:
        raise ToolError(f"It is over {_MOST_CHARS:,} characters, the limit.")
    verdict = context.policies.judge(ToolCall("shell", {"command": probe.command})).verdict
    if verdict in ("reject", "request"):
        raise ToolError("A policy does not let its command run unasked.")
    if not check_approval.is_jailed(log, tree, check):
        raise ToolError("Its command would run outside the sandbox.")
    code = tree.secrets.unmask(probe.code).encode("utf-8", "replace")
    files = {**(context.old_files if on_old else context.new_files)}
    files[tree.workspace.resolve(probe.path)] = Version(tree.workspace.objects.put(code))
    purpose = f"a probe, on the {'old' if on_old else 'new'} tree"
    try:
        with closing(Trials(log, tree, context.hash, {})) as trials:
            reading = trials.on_other(check, files, EVERYTHING, purpose, PROBE_SECONDS)
    except (OSError, ValueError) as error:
        raise ToolError(f"It could not be set up: {error}") from None
    return replace(reading, output=reading.output.replace(f"{tree.root}/", ""))


def require_new_file(context: ReviewContext, probe: Probe) -> None:
    """A probe in another file's place could make the code fail by itself. And a kept one must be no setting."""
    path = context.tree.workspace.resolve(probe.path)
    if not (language_of(path) or path.endswith(_SCRIPTS)) or "/." in f"/{path}" or path.endswith("conftest.py"):
        raise ToolError(f"{probe.path} is no name for a test. Name a new file of source code.")
    taken = {each.finding.proof.path for each in context.ledger.all() if each.finding.proof and each.finding.stands}
    if path in taken or path in context.old_files or (context.tree.root / path).exists():
        raise ToolError(f"{probe.path} exists already. Name a new file.")
