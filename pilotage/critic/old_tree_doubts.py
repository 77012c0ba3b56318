"""Reasons why a check on the old tree may yet meet the new code. A failure there is then not known to be old."""

import re
from collections.abc import Collection
from functools import partial

from pilotage.critic.runners.launch import has_program
from pilotage.critic.running import runners_of
from pilotage.critic.script_commands import unfold
from pilotage.critic.subject import text_in
from pilotage.records.checks import Check
from pilotage.tools.shell.listeners import serves_from
from pilotage.tools.tree.workspace import Workspace

# These hand their work to a process that sees the real tree, or another machine's.
_DELEGATING = (
    *("docker", "docker-compose", "podman", "kubectl", "ssh", "vagrant", "devcontainer"),
    *("bazel", "bazelisk", "buck2", "pants", "nx", "dmypy", "mvnd", "sbt", "spring"),
)
# A build in these languages takes its code from the folder that it runs in, and its dependencies from the manifest.
_SELF_CONTAINED = ("go", "rust", "jvm")
_PINS = re.compile(r"(\.lock|\.lockb|-lock\.(json|yaml)|(^|/)(requirements|constraints)[^/]*\.txt)$")


def about_the_tree(workspace: Workspace, check: Check, has_overlay: bool, can_reach_out: bool) -> str:
    steps = unfold(check.command, check.folder, partial(text_in, workspace, {}))
    if can_reach_out and (program := next((p for p in _DELEGATING if any(has_program(s[:2], p) for s in steps)), "")):
        return f"{program} may have used the working tree instead"
    if can_reach_out and serves_from(workspace.root):
        return "a server that runs from the working tree may have answered the tests"
    if not has_overlay and check.language not in _SELF_CONTAINED:
        return "the old tree is only a copy here, from which an install may lead to the new code"
    return ""


def about_dependencies(check: Check, changed: Collection[str], written_by_commands: Collection[str]) -> str:
    """A doubt from what both trees share: the ignored files, and whatever is installed. Empty if there is none."""
    if written_by_commands:
        return f"a command changed {min(written_by_commands)}, which both trees share"
    if check.language not in _SELF_CONTAINED and (pins := next(filter(_PINS.search, changed), "")):
        return f"{pins} has changed, and both trees use what is installed now"
    return ""


def may_build(workspace: Workspace, check: Check) -> bool:
    """Whether a later check could depend on what this one writes."""
    steps = unfold(check.command, check.folder, partial(text_in, workspace, {}))
    emits = any(has_program(words, "tsc") and "--noEmit" not in words for words in steps)
    return not check.slow and (emits or len(runners_of(steps)) < len(steps))
