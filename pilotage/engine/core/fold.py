"""Folding events into a state. Nothing here has an effect."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import Any

from pilotage.engine.core import fold_leftovers, fold_words
from pilotage.engine.core.fold_files import backups, files
from pilotage.engine.core.fold_flows import flows, reviews
from pilotage.engine.core.state import Pending, State, Step
from pilotage.records import events as e
from pilotage.records.changes import Change
from pilotage.records.options import ADDED_UP

# These show that a run which the person had left at rest was moved on.
_WORK = (
    e.RunResumed | e.RunStopped | e.StepStarted | e.ModelAsked | e.ToolCalled | e.PlanEnded | e.GateOpened
    | e.ChangeApplied | e.CommandBegan | e.CheckBegan
)  # fmt: skip


def fold(events: list[e.Stored], tip: int | None = None) -> State:
    """The state on the newest branch, or as a retry from the event `tip` would find it."""
    first, *later = events
    start = first.event
    assert isinstance(start, e.RunStarted)
    state = State(first.run, start, first.time, start.options, first.seq, start.task)
    forks = {tip, *(stored.parent for before, stored in pairwise(events) if stored.parent != before.seq)}
    states: dict[int | None, State] = {first.seq: state}
    for stored in later:
        state = apply(state if stored.parent == state.head else _rewound(states[stored.parent], state), stored)
        if stored.seq in forks:
            states[stored.seq] = state
    return _rewound(states[tip], state) if tip else state


def _rewound(then: State, latest: State) -> State:
    """An earlier state, with all that belongs to the run and not to a branch."""
    state = replace(then, spend=latest.spend, held=latest.held, asking=latest.asking)
    state = replace(state, backup=latest.backup, overwritten=latest.overwritten)
    state = replace(state, gates_opened=latest.gates_opened, retries=latest.retries)
    return fold_words.carried_over(state, latest)


def caught_up(state: State, news: list[e.Stored], all_events: Callable[[], list[e.Stored]]) -> State:
    """The state after some more events. A retry starts a new branch, so all up to there are then folded again."""
    if any(isinstance(stored.event, e.Retried) for stored in news):
        return fold([stored for stored in all_events() if stored.seq <= news[-1].seq])
    return reduce(apply, news, state)


def apply(state: State, stored: e.Stored) -> State:
    after, event = state, stored.event
    for part in (_money, _options, fold_leftovers.leftovers, files, backups, _checks, _run, flows, reviews, _rest):
        after = part(after, event)
    after = fold_words.words(after, event, before=state)
    return replace(after, head=stored.seq, step=fold_leftovers.step(_step(after.step, state.gate, event), event))


def _money(state: State, event: e.Event) -> State:
    match event:
        case e.ModelAsked():
            return replace(state, held=state.held + event.reserved, asking=(*state.asking, event))
        case e.ModelCalled(amended=False):
            ended = next((each for each in state.asking if each.prompt == event.prompt), None)
            asking = tuple(each for each in state.asking if each is not ended)
            held = round(state.held - event.released, 10)
            return replace(state, spend=state.spend.plus(event), held=held, asking=asking)
    return state


def _options(state: State, event: e.Event) -> State:
    match event:
        case e.Steered(options=options) if options:
            return replace(state, options=_merged(state.options, options))
        case e.Retried(step, options):
            return replace(
                state, options=options, counted_from=max(step - 1, 0), stopped=None, retries=state.retries + 1
            )
    return state


def _rest(state: State, event: e.Event) -> State:
    """How the person left the run, until it works again."""
    match event:
        case e.Undone():
            return replace(state, rest=state.how_far_undone or "paused")
        case e.Retried(stayed=stayed):
            return replace(state, rest="partly undone" if stayed else "paused")
        case e.GateAnswered(by="person"):
            return replace(state, rest="paused")
        case _ if state.rest and isinstance(event, _WORK):
            return replace(state, rest=None)
    return state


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
        case e.TodoClosed() if state.start.stepwise:  # each step of an accepted plan has the limits to itself
            return replace(state, counted_from=max(state.step.number - 1, state.counted_from))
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
    declined = () if answer.approved else {"checks": gate.choices, "unsandboxed": (gate.key,)}.get(gate.kind, ())
    return replace(state, gate=None, declined_checks=state.declined_checks | {*declined})


def _step(step: Step, gate: e.GateOpened | None, event: e.Event) -> Step:
    pending = step.pending
    match event:
        case e.PlanProposed():
            own_text = event.plan if event.own else step.own_text
            return replace(step, plan=event, seen=event.seen, approved=event.own, own_text=own_text)
        case e.ModelCalled(amended=True):
            return replace(step, own_text=event.reply)
        case e.GateAnswered(approved=True, text=text) if gate and gate.kind == "plan" and step.plan:
            step = step if text is None else replace(step, plan=replace(step.plan, plan=text), own_text=text)
            return replace(step, approved=True)
        case e.GateAnswered() if gate:
            return replace(step, pending=replace(pending, answers=(*pending.answers, (gate, event))))
        case e.ToolCalled():
            return replace(step, calls=(*step.calls, event), pending=Pending(), seen={**step.seen, **_versions(event)})
        case e.PlanPrinted(text):
            return replace(step, printed=text)
        case e.PlanEnded():
            own_text = step.own_text if step.held and "goal" not in step.intents else ""
            return replace(step, plan_ended=True, pending=Pending(), own_text=own_text)
        case e.IntentSet(intent, text):
            return replace(step, intents={**step.intents, intent: text})
        case e.Refactored():
            return replace(step, pending=replace(pending, refactored=event))
        case e.ChangeHeld(change):
            return replace(step, held=(*step.held, event), pending=Pending(is_held=True), seen=_seen(step, change))
        case e.ChangeProposed(change):
            own_text = "" if step.plan_ended else step.own_text
            return replace(step, pending=replace(pending, proposal=change), own_text=own_text)
        case e.Undone() if step.number and not step.ended:  # its plan was written for files that are now gone
            return replace(step, ended=e.StepEnded("rejected", "The user's undo ended this step."))
        case e.ChangeApplied(change):
            # Held edits are written ahead of a call, which then begins afresh. One that was cut down ends the plan.
            goes_on = step.held and not (step.plan_ended or any(answer.rejected for _, answer in pending.answers))
            return _changed(replace(step, held=()), change, Pending() if goes_on else replace(pending, applied=change))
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
            return replace(step, opinion=event, own_text="")
        case e.StepEnded():
            return replace(step, ended=event)
    return step


def _changed(step: Step, change: Change, pending: Pending) -> Step:
    changed = step.changed | {file.path for file in change}
    return replace(step, pending=pending, changed=changed, seen=_seen(step, change))


def _seen(step: Step, change: Change) -> dict[str, str]:
    seen = {**step.seen, **{file.path: file.after.blob if file.after else "" for file in change}}
    return {path: blob for path, blob in seen.items() if blob}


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
