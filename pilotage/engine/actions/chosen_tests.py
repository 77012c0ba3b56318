"""What a plan can do about tests: run some of them, and contest a failure."""

import json
from collections import Counter
from contextlib import closing, suppress

from pilotage.critic.nearest import Nearest
from pilotage.critic.subject import Subject
from pilotage.engine.actions import outside_edits
from pilotage.engine.actions.check import due_checks
from pilotage.engine.actions.trials import ChecksChanged, Trials
from pilotage.engine.approvals import check_approval, gates
from pilotage.engine.approvals.kinds import ContestGate
from pilotage.engine.approvals.policies import Policies
from pilotage.engine.session import Log, Tree
from pilotage.llm.tokens import clip
from pilotage.records.changes import FileChange
from pilotage.records.errors import ToolError
from pilotage.records.events import Contested
from pilotage.records.evidence import Selection, Test
from pilotage.tools.tree.contents import tree_hash

_DETAIL_TOKENS = 500


def try_tests(log: Log, tree: Tree, policies: Policies, names: list[str]) -> tuple[str, str]:
    """The id of the records of some files' or ids' tests, failures first, and their counts in words."""
    workspace, names = tree.workspace, [tree.secrets.unmask(name) for name in names]
    wanted = ["::".join([workspace.resolve(name.partition("::")[0]), *name.split("::")[1:]]) for name in names]
    places = list(dict.fromkeys(name.partition("::")[0] for name in wanted))
    versions = {path: workspace.whole(path).version for path in places}
    subject = Subject(workspace, tuple(FileChange(p, v, v) for p in versions for v in [workspace.version(p)]))
    due = [check for check in due_checks(log, tree, subject) if check.essential]
    if not (places and (due := check_approval.approved(log, tree, policies, due))):
        raise ToolError("No check here runs tests from those files. Name test files or ids, or use shell().")
    others = tuple(path for path in Nearest(subject).test_files if path not in places)
    selection, found, trouble = Selection(tuple(places), (), others), list[Test](), "The checks were changed."
    with (
        suppress(ChecksChanged),
        closing(Trials(log, tree, tree_hash(outside_edits.contents(log, tree)), {})) as trials,
    ):
        for check in due:
            reading = trials.on_new(check, selection, "chosen tests")
            found += [test for test in reading.tests.values() if any(_covers(name, test) for name in wanted)]
            trouble = f"`{check.label}` printed:\n{clip(reading.output.strip(), _DETAIL_TOKENS)}"
    if not found:
        raise ToolError(f"No test of {', '.join(names)} was reported. {trouble}")
    found.sort(key=lambda test: not test.fails)
    records = [{"id": test.id, "outcome": test.outcome, "detail": clip(test.detail, _DETAIL_TOKENS)} for test in found]
    counts = ", ".join(f"{count} {outcome}" for outcome, count in Counter(test.outcome for test in found).items())
    return log.texts.put(json.dumps(records)), counts


def _covers(name: str, test: Test) -> bool:
    is_within = test.id == name or test.id.startswith((f"{name}::", f"{name}[", f"{name} "))
    return is_within or (test.outcome == "unloaded" and name.startswith(test.file))


def contest(log: Log, name: str, reason: str) -> None:
    """Set aside what blocks the run. The person is asked; with nobody there, the run can end only as unverified."""
    evidence = log.state.evidence
    blocking = (*evidence.failing, *evidence.lost) if evidence else ()
    chosen = [each for each in blocking if each.name == name] or [each for each in blocking if name in each.name]
    if not (name.strip() and chosen):
        listed = ", ".join(each.name for each in blocking[:10]) or "none"
        raise ToolError(f"{name!r} is not among the failures that block the run. Those are: {listed}.")
    if not reason.strip():
        raise ToolError("Give a reason: the user will read it.")
    names, is_attended = tuple(each.name for each in chosen), log.settings.mode != "auto"
    if is_attended:
        content = "\n".join([*names, f"The Planner says: {reason}"])
        gates.require(log, ContestGate(name, content, clip(chosen[0].detail, _DETAIL_TOKENS)))
    log.emit(Contested(names, reason, agreed=is_attended))
