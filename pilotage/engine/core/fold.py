"""Folding events into a state. Nothing here has an effect."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

from pilotage.engine.core import fold_leftovers
from pilotage.engine.core.fold_flows import flows, reviews
from pilotage.engine.core.state import Pending, State, Step
from pilotage.records import events as e
from pilotage.records.changes import Change, Folders
from pilotage.records.options import ADDED_UP

# Starts the key of a question that is no part of the task.
ABOUT_A_MODEL = "model:"


def fold(events: list[e.Stored], tip: int | None = None) -> State:
    """The state on the newest branch, or at the event `tip`. Money, backups and gates' numbers count on any branch."""
    first, *branch = branch_to(events, tip)
    start = first.event
    assert isinstance(start, e.RunStarted)
    state = everywhere = State(first.run, start, first.time, start.options, first.seq, start.task)
    for stored in branch:
        state = apply(state, stored)
    if len(branch) + 1 == len(events):
        return state
    for stored in events:
        everywhere = _backups(_money(everywhere, stored.event), stored.event)
    gates, retries = (sum(isinstance(each.event, kind) for each in events) for kind in (e.GateOpened, e.Retried))
    state = replace(state, spend=everywhere.spend, held=everywhere.held, asking=everywhere.asking)
    state = replace(state, backup=everywhere.backup, overwritten=everywhere.overwritten)
    return replace(state, gates_opened=gates, retries=retries)


def caught_up(state: State, news: list[e.Stored], all_events: Callable[[], list[e.Stored]]) -> State:
    """The state after some more events. A retry starts a new branch, so all up to there are then folded again."""
    if any(isinstance(stored.event, e.Retried) for stored in news):
        return fold([stored for stored in all_events() if stored.seq <= news[-1].seq])
    return reduce(apply, news, state)


def apply(state: State, stored: e.Stored) -> State:
    after, event = state, stored.event
    for part in (_money, _steering, fold_leftovers.leftovers, _files, _backups, _checks, _run, flows, reviews):
        after = part(after, event)
    return replace(after, head=stored.seq, step=fold_leftovers.step(_step(after.step, state.gate, event), event))


def _money(state: State, event: e.Event) -> State:
    match event:
        case e.ModelAsked():
            return replace(state, held=state.held + event.reserved, asking=(*state.asking, event))
        case e.ModelCalled(amended=True):
            return replace(state, amended=None)
        case e.ModelCalled():
            ended = next((each for each in state.asking if each.prompt == event.prompt), None)
            asking = tuple(each for each in state.asking if each is not ended)
            held = round(state.held - event.released, 10)
            return replace(state, spend=state.spend.plus(event), held=held, asking=asking)
    return state


def _steering(state: State, event: e.Event) -> State:
    match event:
        case e.Steered(note, todo, options):
            number = state.todos_added + 1 if todo else state.todos_added
            return replace(
                state,
                options=_merged(state.options, options),
                notes=state.notes + ((f"The user says: {note}",) if note else ()),
                todos={**state.todos, number: todo} if todo else state.todos,
                todos_added=number,
                steers=state.steers + ((event,) if note or todo else ()),
            )
        case e.Retried(step, options):
            return replace(
                state, options=options, counted_from=max(step - 1, 0), stopped=None, retries=state.retries + 1
            )
        # These two keep growing or are shared by the roles, so the new text takes the place of the state's own.
        case e.SectionSet(_, "Task", text) if text:
            return replace(state, task=text, briefing=None)
        case e.SectionSet(_, "Notes", text):
            return replace(state, notes=(text,) if text else ())
        case e.SectionSet(role, name, text):
            return replace(state, sections={**state.sections, role: {**state.sections.get(role, {}), name: text}})
        case e.ReplyAmended():
            return replace(state, amended=event)
    return state


def _files(state: State, event: e.Event) -> State:
    match event:
        case e.WriteBegan():
            return replace(state, writing=event)
        case e.WriteReversed():
            return replace(state, writing=None)
        case e.ChangeApplied(change):
            pending = state.step.pending
            reports = (*state.reports, pending.refactored.report) if pending.refactored else state.reports
            is_refactoring = change and pending.refactored and pending.refactored.report.keeps_behaviour
            is_exact = is_refactoring and all(answer.change is None for _, answer in pending.answers)
            exact = state.exact | {len(state.changes)} if is_exact else state.exact
            return replace(_edited(state, change, event.folders), reports=reports, exact=exact, writing=None)
        case e.CommandEnded():
            return _after_command(state, event)
        case e.ChecksWrote(change, _, litter):
            return replace(_edited(state, change), litter=state.litter.union(litter))
        case e.OverwritesAdopted(changes):
            return reduce(_perhaps_edited, changes, state)
        case e.Undone(change, _, edits, redo):
            steps = ", ".join(str(step) for step in sorted({state.edits[each] for each in edits}))
            return replace(
                state,
                changes=(*state.changes, change),
                undone=state.undone.difference(edits) if redo else state.undone.union(edits),
                undos=(*state.undos, event),
                notes=(*state.notes, f"The user {'put back' if redo else 'undid'} the changes of step {steps}."),
                reports=(),
                exact=frozenset(),
                writing=None,
                gate=None,
            )
    return state


def _backups(state: State, event: e.Event) -> State:
    match event:
        case e.BackupTaken(manifest):
            return replace(state, backup=manifest)
        case e.BackupCompared(change):
            return replace(state, backup="", overwritten=(*state.overwritten, change) if change else state.overwritten)
        case e.OverwritesAdopted():
            return replace(state, overwritten=())
    return state


def _after_command(state: State, ended: e.CommandEnded) -> State:
    sure = tuple(file for file in ended.change if file.path not in ended.unsure)
    if sure or not ended.unsure:
        state = _edited(state, sure, ended.folders)
    state = _perhaps_edited(state, tuple(file for file in ended.change if file.path in ended.unsure), ended.folders)
    touched = state.changed_by_commands | {file.path for file in ended.change}
    return replace(state, changed_by_commands=touched, commands=state.commands + 1, writing=None)


def _perhaps_edited(state: State, change: Change, folders: Folders = ()) -> State:
    return replace(_edited(state, change, folders), unsure=state.unsure | {len(state.changes)}) if change else state


def _edited(state: State, change: Change, folders: Folders = ()) -> State:
    if not (change or folders):
        return state
    place = len(state.changes)
    state = replace(state, folders={**state.folders, place: folders}) if folders else state
    return replace(state, changes=(*state.changes, change), edits={**state.edits, place: state.step.number})


def _merged(options: Mapping[str, Any], newer: Mapping[str, Any]) -> dict[str, Any]:
    lists = {key: [*options.get(key, ()), *newer[key]] for key in ADDED_UP if key in newer}
    return {**options, **newer, **lists}


def _run(state: State, event: e.Event) -> State:
    match event:
        case e.RunResumed(options):
            afresh = state.stopped and not state.stopped.out_of_budget
            steps_ended = state.step.number if state.step.ended else state.step.number - 1
            counted_from = steps_ended if afresh else state.counted_from
            merged = _merged(state.options, options)
            return replace(state, stopped=None, options=merged, counted_from=max(counted_from, 0))
        case e.RunStopped():
            return replace(state, stopped=event)
        case e.RunEnded():
            return replace(state, ended=event)
        case e.Committed(commit):
            return replace(state, commit=commit, committed=len(state.changes))
        case e.ModelsChosen():
            return replace(state, models=event)
        case e.Briefed(entries):
            return replace(state, briefing=entries)
        case e.StepStarted(number):
            return replace(state, earlier=state.steps, step=Step(number))
        case e.GateOpened():
            return replace(state, gate=event, gates_opened=state.gates_opened + 1)
        case e.GateDelivered(gate):
            return replace(state, delivered=gate)
        case e.GateReferred(_, reason) if state.gate:
            return replace(state, gate=replace(state.gate, reviewer="person", warning=reason))
        case e.GateAnswered() if state.gate:
            return _answered(state, state.gate, event)
        case e.EntryAdded(entry):
            pinned = entry.pinned or (entry.tag in state.memento and state.memento[entry.tag].pinned)
            return replace(state, memento={**state.memento, entry.tag: replace(entry, pinned=pinned)})
        case e.EntryPinned(tag, pinned) if tag in state.memento:
            return replace(state, memento={**state.memento, tag: replace(state.memento[tag], pinned=pinned)})
        case e.EntryDropped(tag):
            return replace(state, memento={key: entry for key, entry in state.memento.items() if key != tag})
        case e.TodoAdded(number, text):
            return replace(state, todos={**state.todos, number: text}, todos_added=number)
        case e.TodoClosed(number):
            return replace(state, todos={key: text for key, text in state.todos.items() if key != number})
    return state


def _checks(state: State, event: e.Event) -> State:
    match event:
        case e.CheckTried(baseline=True):
            return replace(state, baselines={**state.baselines, event.check: event})
        case e.CheckTried():
            return replace(state, trials={**state.trials, event.key: event})
        case e.CommandEnded() | e.RunStopped():  # what a check lacked may have been installed since
            return replace(state, trials={key: trial for key, trial in state.trials.items() if trial.clean})
        case e.CheckSkipped():
            return replace(state, skips=state.skips + 1)
        case e.Contested(names, _, agreed):
            return replace(state, contested={**state.contested, **dict.fromkeys(names, agreed)})
    return state


def _answered(state: State, gate: e.GateOpened, answer: e.GateAnswered) -> State:
    """What a person says at a gate stays in every later prompt."""
    stage = state.stages.open
    notes, what = [], f"the {gate.kind} of step {stage.label if stage else state.step.number}"
    if gate.kind == "question" and answer.approved and not gate.key.startswith(ABOUT_A_MODEL):
        notes.append(f"Asked {gate.content!r}, the user said: {answer.text}")
    if answer.edited:
        notes.append(f"The user edited {what} by hand. Keep their edits.")
    if answer.note and answer.by == "person":
        how = "rejecting part of" if answer.rejected else "approving" if answer.approved else "rejecting"
        notes.append(f"The user, {how} {what}: {answer.note}")
    declined = () if answer.approved else {"checks": gate.choices, "unsandboxed": (gate.key,)}.get(gate.kind, ())
    return replace(state, gate=None, notes=(*state.notes, *notes), declined_checks=state.declined_checks | {*declined})


def _step(step: Step, gate: e.GateOpened | None, event: e.Event) -> Step:
    pending = step.pending
    match event:
        case e.PlanProposed():
            return replace(step, plan=event, seen=event.seen, approved=event.own)
        case e.GateAnswered(approved=True, text=text) if gate and gate.kind == "plan" and step.plan:
            return replace(step, approved=True, plan=step.plan if text is None else replace(step.plan, plan=text))
        case e.GateAnswered() if gate:
            return replace(step, pending=replace(pending, answers=(*pending.answers, (gate, event))))
        case e.ToolCalled():
            return replace(step, calls=(*step.calls, event), pending=Pending(), seen={**step.seen, **_versions(event)})
        case e.PlanPrinted(text):
            return replace(step, printed=text)
        case e.PlanEnded():
            return replace(step, plan_ended=True, pending=Pending())
        case e.IntentSet(intent, text):
            return replace(step, intents={**step.intents, intent: text})
        case e.TodoClosed():
            return replace(step, closed_todo=True)
        case e.Refactored():
            return replace(step, pending=replace(pending, refactored=event))
        case e.ChangeProposed(change):
            return replace(step, pending=replace(pending, proposal=change))
        case e.Undone() if step.number and not step.ended:  # its plan was written for files that are now gone
            return replace(step, ended=e.StepEnded("rejected", "The user's undo ended this step."))
        case e.ChangeApplied(change):
            return _changed(step, change, replace(pending, applied=change))
        case e.CommandBegan():
            return replace(step, pending=replace(pending, began=(*pending.began, event), finished=None))
        case e.CommandEnded(change=change):
            return _changed(step, change, replace(pending, finished=event))
        case e.CheckBegan():
            return replace(step, checking=event)
        case e.CheckTried() | e.CheckSkipped():
            return replace(step, checking=None)
        case e.CheckRan(result, baseline=False):
            earlier = (each for each in step.checks if each.check.label != result.check.label)
            return replace(step, checks=(*earlier, result))
        case e.RunStopped() | e.EvidenceLapsed() if not step.ended:  # the files may change before a run is resumed
            return step.unchecked()
        case e.Steered(options=options) if "checks" in options and not step.ended:
            return step.unchecked()
        case e.ChecksEnded(evidence):
            return replace(step, evidence=evidence, checking=None)
        case e.Contested():
            return replace(step, contests=True)
        case e.Summarized():
            return replace(step, opinion=event)
        case e.StepEnded():
            return replace(step, ended=event)
    return step


def _changed(step: Step, change: Change, pending: Pending) -> Step:
    seen = {**step.seen, **{file.path: file.after.blob if file.after else "" for file in change}}
    changed = step.changed | {file.path for file in change}
    return replace(step, pending=pending, changed=changed, seen={path: blob for path, blob in seen.items() if blob})


def _versions(call: e.ToolCalled) -> dict[str, str]:
    found = {"fragment": [call.result], "fragments": call.result}.get(call.result_type, [])
    return {each["path"]: each["version"] for each in found}


def branch_to(events: list[e.Stored], tip: int | None = None) -> list[e.Stored]:
    """An event, by default the newest, and its ancestors, oldest first."""
    by_seq: dict[int | None, e.Stored] = {stored.seq: stored for stored in events}
    branch = [by_seq[tip]] if tip else events[-1:]
    while branch and (parent := by_seq.get(branch[-1].parent)):
        branch.append(parent)
    return branch[::-1]
