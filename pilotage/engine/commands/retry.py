"""Going back to an earlier point of a run, on a new branch of its log."""

import json
from dataclasses import replace

from pilotage.engine.commands.steer import steered
from pilotage.engine.commands.undo import restore
from pilotage.engine.core.fold import branch_to, fold
from pilotage.engine.core.state import State
from pilotage.engine.session import Log, Tree
from pilotage.engine.workflows import placeholders
from pilotage.planner import plans
from pilotage.records import codec, events as e
from pilotage.records.commands import Retry
from pilotage.records.errors import UsageError
from pilotage.records.flows import StageBegan
from pilotage.records.prompts import SYSTEM, Prompt, Role
from pilotage.tools.changes.arithmetic import inverse
from pilotage.tools.tree import folders


def retry(log: Log, tree: Tree, command: Retry) -> None:
    """The files are restored on the old branch, so a crash leaves either an undo there or the new branch."""
    events, old = log.events(), log.state
    point, call = branching_point(events, command)
    new = fold(events, point)
    role: Role = call.role if call else "planner"
    prompt = _prompt(log, call) if call else None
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
        restore(log, tree, changes, series, live, redo=False, skip_conflicts=command.skip_conflicts)
    left = f"These changed while a command ran, and stay in case that was you: {', '.join(old.paths_of(doubtful)[:20])}"

    def branch(latest: State) -> tuple[e.Event, ...]:
        notes = [replace(each, options={}) for each in latest.steers if each not in new.steers]
        notes += [steered(command.note)] if command.note.strip() else []
        read = len(new.steers) + len(notes)
        later = [replace(each, steers=read) if isinstance(each, e.PlanProposed) else each for each in edits]
        # A new text for the notes replaces those that its prompt showed, and no others.
        sections = [each for each in later if isinstance(each, e.SectionSet)]
        return (e.Retried(new.step.number, dict(latest.options)), *sections, *notes, *later[len(sections) :])

    log.emit_from(branch, below=point)
    if doubtful:
        log.emit(e.Warned(left))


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


def _prompt(log: Log, call: e.ModelCalled) -> Prompt:
    return codec.load(Prompt, json.loads(log.texts.get(call.prompt)))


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
