"""Correcting a run from outside: a note, an undo, or a new branch from an earlier point."""

import json
from collections.abc import Sequence
from dataclasses import replace

from pilotage.engine.session import journal
from pilotage.engine.workflows import placeholders
from pilotage.engine.core.fold import fold
from pilotage.engine.run import Run
from pilotage.engine.core.state import State
from pilotage.planner import plans
from pilotage.records import codec, events as e
from pilotage.records.changes import Change, FileChange, Folders
from pilotage.records.commands import Retry, Steer, Undo
from pilotage.records.errors import PilotageError, UsageError
from pilotage.records.flows import StageBegan
from pilotage.records.prompts import SYSTEM, Prompt, Role
from pilotage.store.database import branch_to
from pilotage.tools.changes import diffs
from pilotage.tools.tree import ignored
from pilotage.tools.changes.arithmetic import carry, inverse
from pilotage.tools.git.command import ignored_among
from pilotage.tools.tree import folders
from pilotage.tools.tree.open_files import OpenFiles

MAX_NOTE_CHARS = 10_000


def steer(run: Run, command: Steer) -> None:
    event = _steered(command.note, command.todo, command.options)
    if event == e.Steered():
        raise UsageError("Nothing to say. Give a note, a --todo, or a mode such as --auto.")
    run.sources.config(command.options)

    def unless_ended(state: State) -> tuple[e.Event, ...]:
        if state.ended:
            raise UsageError(f"Run {state.run} has ended. Go back into it with `pilotage retry {state.run} --note N`.")
        return (event,)

    run.emit_from(unless_ended)


def skip(run: Run, is_at_work: bool) -> None:
    def if_checking(state: State) -> tuple[e.Event, ...]:
        if not (is_at_work and state.step.checking):
            raise UsageError("No check is running, so there is nothing to skip.")
        return (e.CheckSkipped(),)

    run.emit_from(if_checking)


def undo(run: Run, command: Undo) -> None:
    if command.unsure and command.step is None and run.state.overwritten:
        for change in run.state.overwritten:
            run.secrets.learn(change)
        run.emit(e.OverwritesAdopted(run.state.overwritten))
    state, what = run.state, f"Run {command.run}" if command.step is None else f"Step {command.step}"
    overwritten = state.overwritten_paths if command.step is None else []
    scope = [place for place, step in state.edits.items() if command.step in (None, step)]
    if not (scope or overwritten):
        steps = ", ".join(map(str, sorted(set(state.edits.values()))))
        raise PilotageError(
            f"{what} changed no file, so there is nothing to undo." + f" These steps did: {steps}." * bool(steps)
        )
    doubtful = [place for place in scope if place in state.unsure - state.undone and not command.unsure]
    left = sorted({*state.paths_of(doubtful), *overwritten})
    if not (scope := [place for place in scope if place not in doubtful]):
        raise PilotageError(f"Nothing was undone. {_left_alone(state, left)}")
    if live := [place for place in scope if place not in state.undone]:
        changes, edits = inverse([state.changes[place] for place in live]), live
    else:
        latest = next(each for each in reversed(state.undos) if not each.redo and set(each.edits) & set(scope))
        edits = [place for place in latest.edits if place in scope]
        changes = (
            inverse([latest.change]) if len(edits) == len(latest.edits) else [state.changes[each] for each in edits]
        )
    series = [state.folders.get(place, ()) for place in edits]
    _restore(
        run,
        changes,
        folders.inverse(series) if live else series,
        edits,
        redo=not live,
        skip_conflicts=command.skip_conflicts,
    )
    if live and left:
        run.emit(e.Warned(_left_alone(state, left)))
    ended = (stored.event for stored in branch_to(run.services.database.events(state.run)))
    if live and (lost := [path for event in ended if isinstance(event, e.CommandEnded) for path in event.lost]):
        remedy = "If one was only renamed, undo again to get it back under its new name."
        run.emit(e.Warned(f"No snapshot held {', '.join(lost[:10])}, which a command removed. {remedy}"))


def _left_alone(state: State, paths: Sequence[str]) -> str:
    return (
        "These changed while a command or a check ran, and are left as they are in case that was you: "
        f"{', '.join(paths[:20])}. To take them back too: pilotage undo {state.run} --unsure"
    )


def retry(run: Run, command: Retry) -> None:
    """The files are restored on the old branch, so a crash leaves either an undo there or the new branch."""
    events, old = run.services.database.events(run.state.run), run.state
    point, call = branching_point(events, command)
    new = fold(events, point)
    role: Role = call.role if call else "planner"
    prompt = _prompt(run, call) if call else None
    edits = [*_sections(role, prompt, command), *_stand_in(new, role, prompt, command)]
    _check_rewording(new, edits)
    shared = next((at for at, (a, b) in enumerate(zip(old.changes, new.changes, strict=False)) if a != b), None)
    shared = min(len(old.changes), len(new.changes)) if shared is None else shared
    doubtful = sorted(place for place in old.unsure - old.undone if place >= shared)
    sure = [change for place, change in enumerate(old.changes) if place >= shared and place not in doubtful]
    if changes := [*inverse(sure), *new.changes[shared:]]:
        live = [place for place in old.edits if place >= shared and place not in {*old.undone, *doubtful}]
        series = folders.inverse(old.folders.get(place, ()) for place in live)
        series += [each for place, each in new.folders.items() if place >= shared and place not in new.undone]
        _restore(run, changes, series, live, redo=False, skip_conflicts=command.skip_conflicts)
    left = f"These changed while a command ran, and stay in case that was you: {', '.join(old.paths_of(doubtful)[:20])}"

    def branch(latest: State) -> tuple[e.Event, ...]:
        notes = [replace(each, options={}) for each in latest.steers if each not in new.steers]
        notes += [_steered(command.note)] * bool(command.note.strip())
        read = len(new.steers) + len(notes)
        later = [replace(each, steers=read) if isinstance(each, e.PlanProposed) else each for each in edits]
        # A new text for the notes replaces those that its prompt showed, and no others.
        sections = [each for each in later if isinstance(each, e.SectionSet)]
        return (e.Retried(new.step.number, dict(latest.options)), *sections, *notes, *later[len(sections) :])

    run.emit_from(branch, below=point)
    if doubtful:
        run.emit(e.Warned(left))


def _steered(note: str, todo: str = "", options: dict[str, object] | None = None) -> e.Steered:
    if max(len(note), len(todo)) > MAX_NOTE_CHARS:
        raise UsageError(f"That is over {MAX_NOTE_CHARS:,} characters. Put it in a file and name the file.")
    return e.Steered(note.strip(), todo.strip(), options or {})


def _restore(
    run: Run, changes: Sequence[Change], series: list[Folders], edits: list[int], redo: bool, skip_conflicts: bool
) -> None:
    files = (file for change in changes for file in change)
    has = run.workspace.objects.has
    if lost := sorted({file.path for file in files if file.after and not has(file.after.blob)}):
        if not skip_conflicts:
            raise PilotageError(
                f"The store has lost the earlier contents of {', '.join(lost[:20])}, so nothing was written. "
                "Get them from git or a backup. --skip-conflicts leaves these files as they are."
            )
        changes = [tuple(file for file in change if file.path not in lost) for change in changes]
    change, conflicts = carry(run.workspace, changes)
    open_files = OpenFiles(run.root)
    in_use = [file.path for file in change if file.path in open_files]
    skipped = [*(file.path for file in conflicts), *in_use]
    if not skip_conflicts:
        # A log that has grown since is no reason to keep all the rest.
        logs = ignored_among(run.root, [path for path in skipped if ignored.is_log(path) or path in open_files.logs])
        _refuse(run, [file for file in conflicts if file.path not in logs], sorted(set(in_use) - set(logs)))
    change = tuple(file for file in change if file.path not in in_use)
    undone = e.Undone(change, diffs.unified(run.workspace, change), tuple(edits), redo, (*skipped, *lost))
    journal.write(run, e.WriteBegan(change, undone, folders=folders.carry(run.root, series)))


def _refuse(run: Run, conflicts: list[FileChange], in_use: list[str]) -> None:
    if conflicts:
        paths = ", ".join(file.path for file in conflicts)
        raise PilotageError(
            f"Conflict: since the run wrote {paths}, the same lines were changed again.\n"
            f"{run.mask(diffs.unified(run.workspace, tuple(conflicts)))}"
            "Nothing was written. Take those edits out, or leave these files as they are with --skip-conflicts."
        )
    if in_use:
        raise PilotageError(
            f"Another program has {', '.join(in_use[:20])} open, and would lose what it writes from now on. "
            "Nothing was written. Stop that program, or leave these files as they are with --skip-conflicts."
        )


def branching_point(events: list[e.Stored], command: Retry) -> tuple[int, e.ModelCalled | None]:
    """The event to branch from, and the model call that came next."""
    calls = [(stored, stored.event) for stored in events if isinstance(stored.event, e.ModelCalled)]
    if command.call is not None:
        if not 0 < command.call <= len(calls):
            raise UsageError(f"There is no call {command.call}; the run made {len(calls)}. See `pilotage log`.")
        stored, call = calls[command.call - 1]
        asking = (e.ModelAsked, e.ModelCalled, e.ReplyAmended)
        return next(s.seq for s in reversed(branch_to(events, stored.seq)) if not isinstance(s.event, asking)), call
    branch = branch_to(events)
    starts = {stored.event.step: stored.seq for stored in branch if isinstance(stored.event, e.StepStarted)}
    if isinstance(number := len(starts) if command.step is None else command.step, str):
        number = _step_of(branch, number)
    if number not in starts:
        raise UsageError(f"There is no step {number}; the run has taken {len(starts)}. See `pilotage show`.")
    # What the person set for this step on an earlier retry stays.
    kept = (e.Retried, e.SectionSet, e.Steered, e.RunResumed)
    point = starts[number]
    for stored in branch:
        point = stored.seq if stored.parent == point and isinstance(stored.event, kept) else point
    within = (s.event for s in branch if point < s.seq < starts.get(number + 1, s.seq + 1))
    leading = ("planner", "analyst", "reviewer")
    return point, next((each for each in within if isinstance(each, e.ModelCalled) and each.role in leading), None)


def _step_of(branch: list[e.Stored], label: str) -> int:
    """The step in which a workflow's stage last began."""
    steps: dict[str, int] = {}
    number = 0
    for event in (stored.event for stored in branch):
        number = event.step if isinstance(event, e.StepStarted) else number
        steps |= {event.label: number} if isinstance(event, StageBegan) else {}
    if label not in steps:
        raise UsageError(f"No step called {label!r} has run. These have: {', '.join(steps) or 'only numbered ones'}.")
    return steps[label]


def _check_rewording(state: State, edits: list[e.Event]) -> None:
    flow, stages = state.start.flow, state.stages
    if not flow:
        return
    label = stages.open.label if stages.open else stages.last.next if stages.last else flow.labels[0]
    at = flow.labels.index(label)
    for edit in edits:
        if isinstance(edit, e.PlanProposed) and flow.stages[at].kind != "task":
            raise UsageError(f"{label} is no task, so it takes no plan. Give it a new --prompt.")
        if isinstance(edit, e.SectionSet) and edit.name == "Task" and not stages.open:
            for name in placeholders.names(edit.text):
                if fault := placeholders.fault(name, flow.labels[:at], flow.labels[at:]):
                    raise UsageError(fault)
            placeholders.filled_command(edit.text if flow.stages[at].kind == "shell" else "", str)


def _prompt(run: Run, call: e.ModelCalled) -> Prompt:
    return codec.load(Prompt, json.loads(run.texts.get(call.prompt)))


def _sections(role: Role, prompt: Prompt | None, command: Retry) -> list[e.Event]:
    names = [*(prompt.named() if prompt else [SYSTEM]), "Task", "Notes"]
    events: list[e.Event] = []
    for given, text in command.sections.items():
        matching = [name for name in names if name.lower() == given.lower()]
        if not (matching := matching or [name for name in names if name.lower().startswith(given.lower())]):
            raise UsageError(f"That prompt has no section {given!r}. It has: {', '.join(dict.fromkeys(names))}.")
        events.append(e.SectionSet(role, matching[0], text.strip()))
    return events


def _stand_in(state: State, role: Role, prompt: Prompt | None, command: Retry) -> list[e.Event]:
    """The person's own plan or reply."""
    if command.plan is not None:
        if state.step.plan or not command.plan.strip():
            raise UsageError("A plan must not be empty, and goes with a step or a call of the Planner.")
        if problem := plans.oversize(command.plan):
            raise UsageError(problem)
        return [e.PlanProposed(command.plan, own=True)]
    if command.reply is not None:
        return [e.ReplyAmended(role, command.reply, prompt.named().get("Your share", "") if prompt else "")]
    return []
