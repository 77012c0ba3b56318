import pytest

from pilotage.config import Settings
from pilotage.engine.core.decide import Work, decide
from pilotage.engine.core.fold import fold
from pilotage.records import events as e
from pilotage.records.evidence import Evidence, Remark
from tests.engine.core.logs import EDITED, PLANNED, log

CHECKED = (*EDITED, e.ChecksEnded(Evidence(passed=3)))
FAILING = (*EDITED, e.ChecksEnded(Evidence(failing=(Remark("test_a", "wrong"),))))


def next_after(*events, settings=None, **start):
    return decide(fold(log(*events, **start)), Settings(**settings or {}))


@pytest.mark.parametrize(
    ("events", "action"),
    [
        ((), e.StepStarted(1)),
        ((e.StepStarted(1),), Work.PLAN),
        (PLANNED, Work.RUN_PLAN),
        ((*PLANNED, e.GateOpened("g1", "plan", "", "plan")), None),
        ((*PLANNED, e.GateOpened("g1", "plan", "", "plan", "critic")), Work.CRITICISE),
        ((*PLANNED, e.PlanEnded()), e.StepEnded("gathered")),
        ((*PLANNED, e.IntentSet("goal", "mend"), e.PlanEnded()), Work.CODE),
        ((*PLANNED, e.IntentSet("answer", "42"), e.PlanEnded()), e.StepEnded("done", "42")),
        ((*EDITED, e.IntentSet("keep_going", "more")), e.StepEnded("continued", "more")),
        (EDITED, Work.CHECK),
        (CHECKED, Work.SUMMARIZE),
        ((*CHECKED, e.EvidenceLapsed()), Work.CHECK),
        ((*CHECKED, e.StepEnded("done", "all well")), e.RunEnded("done", "all well")),
        ((*CHECKED, e.StepEnded("done"), e.Steered("one more thing")), e.StepStarted(2)),
    ],
)
def test_each_state_leads_to_one_action(events, action):
    assert next_after(*events) == action


@pytest.mark.parametrize(
    ("events", "result"),
    [
        ((*CHECKED, e.Summarized("", solved=True, acceptable=True)), "done"),
        ((*CHECKED, e.Summarized("", solved=False, acceptable=True)), "unfinished"),
        ((*CHECKED, e.TodoAdded(1, "later")), "unfinished"),
        (FAILING, "unfinished"),
    ],
)
def test_a_step_is_done_only_if_nothing_objects(events, result):
    assert next_after(*events).result == result


def test_a_plan_of_the_users_own_needs_no_summarizer_and_gets_no_second_step():
    assert next_after(*CHECKED, plan="plan").result == "done"
    assert next_after(*FAILING, e.StepEnded("unfinished", "why"), plan="plan") == e.RunEnded("failed", "why")


@pytest.mark.parametrize("setting", ["max_steps", "max_failures"])
def test_a_limit_stops_the_run_and_resuming_grants_as_much_again(setting):
    steps = [event for number in (1, 2) for event in (e.StepStarted(number), e.StepEnded("failed", "why"))]
    stopped = next_after(*steps, settings={setting: 2})
    assert setting in stopped.reason
    assert next_after(*steps, stopped, e.RunResumed(), settings={setting: 2}) == e.StepStarted(3)
