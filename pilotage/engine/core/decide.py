"""What a run does next, from its state alone."""

from enum import Enum, auto

from pilotage.config import Settings
from pilotage.critic import decider
from pilotage.engine.core.state import State, Step
from pilotage.records.events import Event, RunEnded, RunStopped, StepEnded, StepStarted
from pilotage.records.evidence import Evidence
from pilotage.records.flows import END
from pilotage.records.remedies import Cause, Remedy


class Work(Enum):
    """Actions that have effects."""

    CRITICISE = auto()
    PLAN = auto()
    RUN_PLAN = auto()
    CODE = auto()
    WRITE_HELD = auto()
    LIST_LEFTOVERS = auto()
    FINISH_LEFTOVERS = auto()
    CHECK = auto()
    SUMMARIZE = auto()
    REVIEW = auto()
    SPLIT = auto()
    STAGE = auto()


def decide(state: State, settings: Settings) -> Work | Event | None:
    """Work to perform, an event that simply follows, or None when the run is at rest."""
    step = state.step
    if state.status != "open":
        return None
    if state.gate:
        return Work.CRITICISE
    if state.start.review:
        return RunEnded("done", "") if state.review and state.review.ready else Work.REVIEW
    if state.start.split:
        return Work.SPLIT
    if state.start.check:
        return _in_check(state)
    if state.start.flow and (action := _in_flow(state)):
        return action
    if not step.number or step.ended:
        return _between_steps(state, settings)
    if not step.plan:
        return Work.PLAN
    if not step.plan_ended:
        return Work.RUN_PLAN
    if step.has_unwritten_work:
        return Work.CODE if "goal" in step.intents else Work.WRITE_HELD
    if state.leftovers.written and not step.leftovers_checked:
        with_coder = _is_judged(state) and (state.has_planner or settings.finish)
        return Work.FINISH_LEFTOVERS if with_coder else Work.LIST_LEFTOVERS
    if not _is_judged(state):
        return _without_verdict(state)
    todos = {} if state.own_plan else state.todos
    if not step.evidence:
        return Work.CHECK
    loose = _loose_ends(state)
    if not (state.own_plan or step.opinion or decider.objections(step.evidence, todos, loose)):
        return Work.SUMMARIZE
    words = [step.opinion.summary if step.opinion else "", step.intents.get("answer", "")]
    return decider.verdict(step.evidence, todos, step.opinion, "\n".join(filter(None, words)), loose)


def _loose_ends(state: State) -> decider.LooseEnds:
    sites = state.open_leftovers
    mendable = [site for site in sites if state.has_planner and state.leftovers.is_for_coder(site)]
    troubles = [answer.trouble for _, answer in state.step.batches if answer.trouble]
    return decider.LooseEnds(sites, state.unread, mendable, troubles)


def _in_check(state: State) -> Work | Event:
    """`pilotage check` is one step, of checks alone."""
    step = state.step
    if not step.number:
        return StepStarted(1)
    if not step.ended:
        return decider.verdict(step.evidence, {}, None, "") if step.evidence else Work.CHECK
    result, reason = step.ended.result, step.ended.reason.strip()
    return RunEnded(result if result in ("done", "unverified") else "failed", reason)


def _in_flow(state: State) -> Work | Event | None:
    """None leaves it to the main loop, which works on a `task` stage."""
    stages, step = state.stages, state.step
    if not stages.open:
        if step.number and not step.ended:
            return Work.STAGE
        if not stages.last or stages.last.next != END:
            return StepStarted(step.number + 1)
        unverified = any(each.unverified for each in stages.ended.values())
        return RunEnded("unverified" if unverified else "done", stages.last.digest)
    if step.ended and step.ended.result in ("done", "unverified") and not _has_unread_note(state):
        return Work.STAGE
    if stages.open.kind == "task":
        return None
    return RunEnded("failed", f"At {stages.open.label}: {step.ended.reason}") if step.ended else Work.STAGE


def _has_unread_note(state: State) -> bool:
    """One that came after the last plan was written."""
    return not state.own_plan and state.step.plan is not None and state.step.plan.steers < len(state.steers)


def _is_judged(state: State) -> bool:
    step = state.step
    if not state.task_changes or "give_up" in step.intents or state.only_remembers:
        return False
    finishing = step.changed or step.contests or "answer" in step.intents or (step.closed_todo and not state.todos)
    return state.own_plan or (bool(finishing) and "keep_going" not in step.intents)


def _without_verdict(state: State) -> StepEnded:
    intents = state.step.intents
    if "give_up" in intents:
        return StepEnded("given_up", intents["give_up"])
    if state.own_plan:
        return StepEnded("done", intents.get("answer", ""))
    if "keep_going" in intents:
        return StepEnded("continued", intents["keep_going"])
    if "answer" in intents:
        return (
            StepEnded("unfinished", "\n".join(decider.objections(Evidence(), state.todos)))
            if state.todos
            else StepEnded("done", intents["answer"])
        )
    return StepEnded("gathered")


def _between_steps(state: State, settings: Settings) -> Event:
    if (ended := state.step.ended) and not _has_unread_note(state):
        if ended.result in ("done", "unverified"):
            return RunEnded(ended.result, ended.reason.strip())
        if ended.result == "given_up" or state.own_plan:
            return RunEnded("failed", ended.reason)
    steps = state.steps[state.counted_from :]
    return _own_work_failed(steps) or _limit(steps, settings) or StepStarted(state.step.number + 1)


def _own_work_failed(steps: tuple[Step, ...]) -> RunStopped | None:
    """No model takes the place of a plan or a reply that the person wrote, unless they resume."""
    if not (steps and steps[-1].own_text and (ended := steps[-1].ended) and ended.result == "failed"):
        return None
    remedy = Remedy(
        "retry", "Mend it with `pilotage retry --plan FILE` or `--edit`, or `resume` to let the Planner try."
    )
    reason = f"What you wrote for step {steps[-1].number} failed. {ended.reason.strip()} {remedy.in_flags}"
    return RunStopped(reason, cause="own_work_failed", remedy=remedy)


def _limit(steps: tuple[Step, ...], settings: Settings) -> RunStopped | None:
    def stopped(cause: Cause, reason: str) -> RunStopped:
        return RunStopped(reason, cause=cause, remedy=Remedy("resume", ""))

    most = settings.max_failures
    last = [(step, step.ended) for step in steps[-most:] if step.ended]
    if len(last) == most:
        reason = last[-1][1].reason
        if all(ended.result == "failed" for _, ended in last):
            return stopped(
                "max_failures", f"{most} steps in a row failed (the setting max_failures). The last: {reason}"
            )
        if all(ended.result == "unfinished" and ended.reason == reason for _, ended in last):
            return stopped(
                "max_failures", f"{most} steps in a row ended the same way (the setting max_failures): {reason}"
            )
    plans = [step.plan.plan for step in steps if step.plan]
    if plans and plans.count(plans[-1]) >= max(most, 2):
        return stopped(
            "repetition", f"The run repeats itself: the Planner wrote the same plan {plans.count(plans[-1])} times."
        )
    if len(steps) >= settings.max_steps:
        return stopped("max_steps", f"The run took {len(steps)} steps (the setting max_steps).")
    return None
