"""When checks run: a baseline before the first write, fast checks after each step, slow ones before done."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from pilotage.critic import checks, decider
from pilotage.critic.detect import detect
from pilotage.critic.failures import linter_lines, ran_tests
from pilotage.engine import clearing
from pilotage.engine.run import Run
from pilotage.llm.tokens import clip
from pilotage.memento.entries import places_in
from pilotage.planner import plans
from pilotage.records import codec
from pilotage.records.changes import Change
from pilotage.records.checks import Check, CheckResult
from pilotage.records.errors import ToolError
from pilotage.records.events import CheckRan, ChecksEnded, EntryAdded, EntryDropped, Event
from pilotage.records.fragments import Entry
from pilotage.tools import shell, snapshots
from pilotage.tools.jailing import jail_for
from pilotage.tools.leftovers import leftover_mentions
from pilotage.tools.servers.diagnostics import new_errors
from pilotage.tools.validity import new_syntax_errors

FAILURE_TAG = "failing check"
_MOST_FORESEEN = 8
_OUTPUT_TOKENS = 1500


def take_baseline(run: Run, paths: list[str], uncertain: bool = False) -> bool:
    """Run the checks for these paths if the run has changed nothing yet. Says whether any ran.

    This is the last chance, so packages that the plan or the memento point at are included. `uncertain` paths
    are only guesses at what a command will touch.
    """
    if run.state.changes and run.change():
        return False
    due = _configured(run)
    if due is None:
        due = detect(run.root, ["file"] if uncertain else paths)
        due += [each for each in detect(run.root, _foreseen(run, paths)) if each not in due][:_MOST_FORESEEN]
    due = clearing.approved(run, [check for check in due if check not in run.state.baselines])
    run.progress("baseline")
    run.early_checks.finish(due)
    if not due:
        return False
    database, tree = run.services.database, snapshots.take(run.workspace).tree
    for check in due:
        if cached := database.fact(run.root, *_key(run, tree, check)):
            run.emit(CheckRan(replace(codec.load(CheckResult, cached), check=check), baseline=True, cached=True))
            continue
        run.progress(f"baseline: {check.label}")
        result = _run(run, check)
        _cache(run, tree, result)
        run.emit(CheckRan(result, baseline=True))
    return True


def begin_baseline(run: Run) -> None:
    """Guess at the checks from the task. Only sandboxed ones start early, as they are safe to cut short."""
    named = _configured(run)
    paths = [fragment.path for entry in run.state.briefing or () for fragment in entry.fragments[:1]]
    guessed = detect(run.root, paths[:1] or ["file"]) if named is None else named
    due = [check for check in guessed if clearing.is_jailed(run, check) and clearing.is_cleared(run, check)]

    def work() -> None:
        workspace = run.new_workspace()
        tree = snapshots.take(workspace).tree
        for check in due:
            if not run.services.database.fact(run.root, *_key(run, tree, check)):
                pulse = partial(run.early_checks.unless_unwanted, check)
                jail = jail_for(workspace, run.settings, workspace.objects.folder.with_name("tmp"))
                finished = shell.run(check.command, run.root / check.folder, run.settings.check_timeout, jail, pulse)
                _cache(run, tree, checks.judged(check, finished, run.texts))

    if guessed:
        run.early_checks.begin(work)


def _key(run: Run, tree: str, check: Check) -> tuple[str, ...]:
    return "baseline", tree, check.folder, check.command, str(clearing.is_jailed(run, check))


def _cache(run: Run, tree: str, result: CheckResult) -> None:
    if checks.is_lasting(result, run.texts):
        value = codec.dump(codec.with_texts(result, run.mask))
        run.services.database.remember(run.root, *_key(run, tree, result.check), value=value)


def run_checks(run: Run) -> None:
    change = run.change()
    due = _configured(run)
    if due is None:
        # A check that the baseline had still counts, so that deleting its configuration does not pass it.
        folders = {str(folder) for file in change for folder in PurePosixPath(file.path).parents}
        due = detect(run.root, [file.path for file in change])
        nearest = {check.folder for check in due} or folders
        due += [check for check in run.state.baselines if check not in due and check.folder in nearest]
    approved = clearing.approved(run, due)
    for check in sorted(due, key=lambda check: check.slow):
        if check.slow and decider.objections(run.step.checks, {} if run.state.own_plan else run.state.todos):
            break
        if all(result.check != check for result in run.step.checks):
            run.emit(CheckRan(_result(run, check, check in approved)))
    if all(result.status == "inconclusive" for result in run.step.checks):
        run.emit(*map(CheckRan, _stand_ins(run, change)))
    run.emit(*_evidence(run), ChecksEnded())


def _stand_ins(run: Run, change: Change) -> list[CheckResult]:
    """Syntax and diagnostics can show that something broke, but never that all is well."""
    # Edits were parsed before they were written; what commands wrote was not.
    unparsed = tuple(file for file in change if file.path in run.state.changed_by_commands)
    if errors := new_syntax_errors(run.workspace, unparsed):
        return [CheckResult(Check("syntax"), "failed", 1, run.texts.put(errors), detail=errors)]
    if checks.configured(run.config) == []:
        return []
    run.progress("diagnostics")
    # A person may have let a syntax error through, and is not asked about it twice.
    parsed = tuple(file for file in change if not new_syntax_errors(run.workspace, (file,)))
    bystanders = sorted({each.path for each in leftover_mentions(run.workspace, change)})[:20]
    try:
        found = new_errors(run.workspace, run.servers, parsed, bystanders)
    except ToolError as error:
        return [CheckResult(Check("diagnostics", essential=False), "inconclusive", detail=str(error))]
    return [
        CheckResult(check, "failed", 1, run.texts.put(detail), detail=clip(detail, _OUTPUT_TOKENS))
        if (detail := "\n".join(lines))
        else CheckResult(check, "inconclusive", detail="it sees no new error, but runs nothing")
        for server, lines in found.items()
        for check in [Check(f"{server} diagnostics", essential=False)]
    ]


def _result(run: Run, check: Check, approved: bool) -> CheckResult:
    if not approved:
        return CheckResult(check, "inconclusive", None, detail="it was not approved")
    run.progress(f"check: {check.label}")
    moved = {file.path for at in run.state.exact for file in run.state.changes[at]}
    return checks.compare(_run(run, check), run.state.baselines.get(check), run.texts, moved)


def _configured(run: Run) -> list[Check] | None:
    named = checks.configured(run.config)
    return named and codec.with_texts(named, run.mask)


def _run(run: Run, check: Check) -> CheckResult:
    temporary = run.workspace.objects.folder.with_name("tmp")
    jail = jail_for(run.workspace, run.settings, temporary) if clearing.is_jailed(run, check) else None
    command, folder = run.secrets.unmask(check.command), run.root / check.folder
    finished = shell.run(command, folder, run.settings.check_timeout, jail, run.heed)
    result = checks.judged(check, finished, run.texts)
    if not finished.blocked:
        return result
    hint = f"The sandbox seems to have kept it from {finished.blocked}."
    if not checks.is_lasting(result, run.texts) and clearing.frees(run, check, f"{hint}\n{result.detail}"):
        return _run(run, check)
    return replace(result, detail=f"{result.detail}\n{hint}")


def _evidence(run: Run) -> list[Event]:
    """A failing check's output and the lines it points at go into the memento, which saves a plan that only looks."""
    failing = (r for r in run.step.checks if r.status == "failed" or (r.status == "known" and _tested(run, r)))
    if not (result := min(failing, key=lambda r: r.status, default=None)) or run.state.own_plan:
        return [EntryDropped(FAILURE_TAG)] if FAILURE_TAG in run.state.memento else []
    # Where a linter had old complaints, the step's reason lists the new ones, and the rest would mislead.
    output = run.texts.get(result.output)
    if not ran_tests(output) and len(linter_lines(output)) > len(linter_lines(result.detail)):
        output = ""
    run.workspace.refresh()
    places = places_in(run.workspace, f"{result.detail}\n{output}", result.check.folder)
    text = clip(output, _OUTPUT_TOKENS, str(run.texts.path(result.output)))
    return [EntryAdded(Entry(FAILURE_TAG, places, run.texts.put(text), run.step.number))]


def _tested(run: Run, result: CheckResult) -> bool:
    return ran_tests(run.texts.get(result.output))


def _foreseen(run: Run, paths: list[str]) -> Iterable[str]:
    written = plans.strings(run.step.plan.plan) if run.step.plan else set()
    scripted = {line.strip()[3:] for text in written for line in text.split("\n") if line.strip().startswith(":e ")}
    kept = {fragment.path for entry in run.state.memento.values() for fragment in entry.fragments}
    for text in {*paths, *written, *scripted, *kept, *run.step.seen}:
        if len(text) < 200 and "\n" not in text and ("/" in text or "." in text):
            try:
                path = run.workspace.resolve(text)
            except ToolError:
                continue
            if (run.root / path).is_file() or ("/" in path and (run.root / path).parent.is_dir()):
                yield path
