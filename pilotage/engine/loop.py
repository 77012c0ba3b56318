"""The loop, and the work that it performs."""

import shutil
from typing import assert_never

from pilotage.engine.actions import check, holding, mend_leftovers, outside_edits, plan
from pilotage.engine.actions.code import code_goal
from pilotage.engine.actions.criticise import criticise
from pilotage.engine.actions.summarize import summarize_step
from pilotage.engine.actions.write import write_held
from pilotage.engine.approvals import gates
from pilotage.engine.core.decide import Work, decide
from pilotage.engine.plan_tools.toolbox import Toolbox
from pilotage.engine.review import reviewing, splitting
from pilotage.engine.run import Run
from pilotage.engine.session.log import PauseRequested
from pilotage.engine.workflows import stages
from pilotage.planner.plans import PlanError
from pilotage.records.errors import BudgetError, PilotageError, ToolError, UsageError
from pilotage.records.events import Event, EvidenceLapsed, RunStopped, StepEnded
from pilotage.records.remedies import Remedy


def drive(run: Run) -> None:
    """Go on until the run ends, stops or waits for a person. The caller holds the tree's lock."""
    try:
        if run.log.state.status == "open":
            outside_edits.require_work(run.log, run.tree)
        while (action := decide(run.log.state, run.log.settings)) is not None:
            if isinstance(action, Work):
                run.log.raise_if_paused()
                _attempt(run, action)
                run.log.catch_up()
            else:
                _follow(run, action)
    except KeyboardInterrupt as interrupt:
        run.models.cancel()
        if not isinstance(interrupt, PauseRequested):
            run.log.emit(RunStopped("Interrupted.", cause="interrupted"))
            raise
        run.log.emit(RunStopped("Paused.", cause="paused"))
    except BudgetError as error:
        run.log.emit(RunStopped(str(error), out_of_budget=True, cause=error.limit, remedy=error.remedy, usd=error.usd))
    except PilotageError as error:
        run.log.emit(RunStopped(str(error), cause="error", remedy=error.remedy))
    except OSError as error:
        run.log.emit(RunStopped(str(error), cause="error"))
    finally:
        run.tree.early_snapshot.finish()
        if run.log.state.ended:
            shutil.rmtree(run.tree.temporary_folder, ignore_errors=True)
        run.log.pause_file.unlink(missing_ok=True)


def _follow(run: Run, event: Event) -> None:
    """A note that arrives just now may change the decision, and so may an edit."""
    if (
        isinstance(event, StepEnded)
        and event.result in ("done", "unverified")
        and outside_edits.has_lapsed(run.log, run.tree)
    ):
        run.log.emit(EvidenceLapsed())
        return
    run.log.emit_from(lambda latest: (event,) if decide(latest, run.log.settings) == event else ())


def _attempt(run: Run, work: Work) -> None:
    try:
        gates.honour_rejection(run.log)
        run.tree.workspace.refresh()
        run.tree.secrets.refresh()
        _perform(run, work)
    except gates.Paused:
        return
    except gates.Rejected as rejection:
        if work in (Work.REVIEW, Work.SPLIT):  # they have no step to end
            remedy = Remedy("name_model", "Start again, with --model or --no-model.")
            raise UsageError("The review's model was not approved.", remedy) from None
        run.log.emit(StepEnded("rejected", f"{rejection}{holding.dropped(run.log)}"))
    except (PlanError, ToolError) as error:
        if work in (Work.REVIEW, Work.SPLIT):
            raise
        run.log.emit(StepEnded("failed", f"{error}{holding.dropped(run.log)}"))


def _perform(run: Run, work: Work) -> None:
    match work:
        case Work.CRITICISE:
            criticise(run.log, run.models)
        case Work.PLAN:
            plan.propose(run.log, run.tree, run.models, run.policies, Toolbox(run))
        case Work.RUN_PLAN:
            plan.execute(run.log, run.tree, Toolbox(run))
        case Work.CODE:
            code_goal(run.log, run.tree, run.models, run.policies)
        case Work.WRITE_HELD:
            write_held(run.log, run.tree, run.policies)
        case Work.LIST_LEFTOVERS | Work.FINISH_LEFTOVERS:
            mend_leftovers.advance(
                run.log, run.tree, run.models, run.policies, with_coder=work is Work.FINISH_LEFTOVERS
            )
        case Work.CHECK:
            check.run_checks(run.log, run.tree, run.policies)
        case Work.SUMMARIZE:
            summarize_step(run.log, run.tree, run.models)
        case Work.REVIEW:
            reviewing.review(run.log, run.tree, run.models, run.policies)
        case Work.SPLIT:
            splitting.advance(run.log, run.tree, run.models, run.policies)
        case Work.STAGE:
            stages.advance(run.log, run.tree, run.models, run.policies)
        case _:
            assert_never(work)
