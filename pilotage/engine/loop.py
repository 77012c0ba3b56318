"""The loop, and the work that it performs."""

import shutil
from typing import assert_never

from pilotage.coder.coder import Assignment, code
from pilotage.critic import auto_critic, wording
from pilotage.critic.summarizer import Submission, summarize
from pilotage.engine.approvals import gates
from pilotage.engine.core import history
from pilotage.engine.actions import write
from pilotage.engine.actions import plan
from pilotage.engine.review import reviewing
from pilotage.engine.workflows import stages
from pilotage.engine.actions import check, drift, finish
from pilotage.engine.core.decide import Work, decide
from pilotage.engine.run import PauseRequested, Run
from pilotage.planner.plans import PlanError
from pilotage.records.changes import Change
from pilotage.records.errors import BudgetError, PilotageError, ToolError, UsageError
from pilotage.records.events import Event, EvidenceLapsed, GateReferred, RunStopped, StepEnded
from pilotage.records.policies import ToolCall


def drive(run: Run) -> None:
    """Go on until the run ends, stops or waits for a person. The caller holds the tree's lock."""
    try:
        if run.state.status == "open":
            drift.require_work(run)
        while (action := decide(run.state, run.settings)) is not None:
            if isinstance(action, Work):
                run.heed()
                _attempt(run, action)
                run.catch_up()
            else:
                _follow(run, action)
    except KeyboardInterrupt as interrupt:
        run.client.cancelled.set()
        run.emit(RunStopped("Paused." if isinstance(interrupt, PauseRequested) else "Interrupted."))
        if not isinstance(interrupt, PauseRequested):
            raise
    except BudgetError as error:
        run.emit(RunStopped(str(error), out_of_budget=True))
    except (PilotageError, OSError) as error:
        run.emit(RunStopped(str(error)))
    finally:
        run.early_snapshot.finish()
        if run.state.ended:
            shutil.rmtree(run.temporary_folder, ignore_errors=True)
        run.pause_file.unlink(missing_ok=True)


def _follow(run: Run, event: Event) -> None:
    """A note that arrives just now may change the decision, and so may an edit."""
    if isinstance(event, StepEnded) and event.result in ("done", "unverified") and drift.has_lapsed(run):
        run.emit(EvidenceLapsed())
        return
    run.emit_from(lambda latest: (event,) if decide(latest, run.settings) == event else ())


def _attempt(run: Run, work: Work) -> None:
    try:
        gates.honour_rejection(run)
        run.workspace.refresh()
        run.secrets.refresh()
        _perform(run, work)
    except gates.Paused:
        return
    except gates.Rejected as rejection:
        if work is Work.REVIEW:  # it has no step to end
            raise UsageError("The review's model was not approved. Review again, with --model or --no-model.") from None
        run.emit(StepEnded("rejected", str(rejection)))
    except (PlanError, ToolError) as error:
        if work is Work.REVIEW:
            raise
        run.emit(StepEnded("failed", str(error)))


def _perform(run: Run, work: Work) -> None:
    match work:
        case Work.CRITICISE:
            _criticise(run)
        case Work.PLAN:
            plan.propose(run)
        case Work.RUN_PLAN:
            plan.execute(run)
        case Work.CODE:
            write.land(run, ToolCall("coder", {"goal": run.step.intents["goal"]}), lambda: _code(run))
        case Work.LIST_LEFTOVERS | Work.FINISH_LEFTOVERS:
            finish.advance(run, with_coder=work is Work.FINISH_LEFTOVERS)
        case Work.CHECK:
            check.run_checks(run)
        case Work.SUMMARIZE:
            _summarize(run)
        case Work.REVIEW:
            reviewing.review(run)
        case Work.STAGE:
            stages.advance(run)
        case _:
            assert_never(work)


def _criticise(run: Run) -> None:
    state, gate = run.state, run.state.gate
    assert gate
    if run.settings.mode != "critic":
        run.emit_from(lambda latest: (GateReferred(gate.gate, gate.warning),) if latest.gate == gate else ())
        return
    context = {
        "Task": state.task,
        "Notes": run.notes(),
        "Steps so far": history.lines(state.task_steps),
        "Goal of this step": state.step.intents.get("goal", ""),
    }
    opinion = auto_critic.review(gate, context, run.ask("critic"))
    # A person may have answered meanwhile, and the first answer wins.
    run.emit_from(lambda latest: (opinion,) if latest.gate == gate else ())


def _code(run: Run) -> Change:
    entries = run.memento()
    if not any(each.fragments for each in entries):
        entries += run.briefing()
    task = "" if run.state.own_plan else run.state.task
    assignment = Assignment(task, run.notes(), run.step.intents["goal"], entries, run.settings.memento_tokens)
    return code(run.workspace, assignment, run.ask("coder"), run.secrets.unmask)


def _summarize(run: Run) -> None:
    state, evidence = run.state, run.step.evidence
    assert evidence
    work = Submission(
        state.task,
        run.notes(),
        run.change_by_hand(),
        "\n".join([wording.as_text(evidence, most=20), *evidence.gaps[:5]]).strip(),
        history.commands((*state.task_steps, state.step), run.texts),
        bool(evidence.lost),
        run.step.intents.get("answer", ""),
        history.refactorings(state),
        run.leftovers(),
    )
    run.emit(summarize(run.workspace, work, run.ask("summarizer")))
