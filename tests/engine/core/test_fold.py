import pytest

from pilotage.engine.core.fold import caught_up, fold
from pilotage.records import events as e
from pilotage.records.prompts import Usage
from tests.engine.core.logs import CHANGE, EDITED, PLANNED, log

ASKED = e.ModelAsked("planner", "model", "prompt", 100, 0.1, reserved=0.5)
CALLED = e.ModelCalled("planner", "model", "prompt", "reply", Usage(100), 0.2, 1.0, released=0.5)
PLAN_GATE = e.GateOpened("g1", "plan", "", "plan")
# The retry follows the start of the first step, which is event 2.
RETRIED = log(
    e.StepStarted(1), ASKED, CALLED, PLAN_GATE, e.ChangeApplied(CHANGE, ""), (2, e.Retried(1)), e.Steered("no")
)


@pytest.mark.parametrize(
    ("events", "status", "code"),
    [
        ((), "open", 1),
        ((PLAN_GATE,), "waiting", 3),
        ((e.GateOpened("g1", "plan", "", "plan", "critic"),), "open", 1),
        ((e.GateOpened("g1", "plan", "", "plan", "critic"), e.GateReferred("g1", "unsure")), "waiting", 3),
        ((e.RunStopped("no money", out_of_budget=True),), "stopped", 4),
        ((e.RunStopped("paused"), e.RunResumed()), "open", 1),
        ((*EDITED, e.RunEnded("unverified", "")), "unverified", 5),
        ((*EDITED, e.RunEnded("done", ""), e.Undone((), "", (0,))), "undone", 1),
        ((*EDITED, e.RunEnded("done", ""), e.Undone((), "", (0,)), e.Undone((), "", (0,), redo=True)), "done", 0),
    ],
)
def test_the_status_follows_from_the_events(events, status, code):
    state = fold(log(*events))
    assert (state.status, state.exit_code) == (status, code)


def test_money_is_held_until_its_call_has_ended():
    during, after = fold(log(ASKED)), fold(log(ASKED, CALLED))
    assert [(each.held, each.spend.usd) for each in (during, after)] == [(0.5, 0), (0, 0.2)]


def test_a_retry_leaves_the_work_behind_but_not_its_cost_or_its_gates_number():
    state = fold(RETRIED)
    assert (state.files, state.gate, state.spend.usd, state.gates_opened) == ((), None, 0.2, 1)
    assert fold(RETRIED, tip=6).files == ("a.py",)


@pytest.mark.parametrize("known", range(1, len(RETRIED)))
def test_catching_up_gives_what_folding_all_does(known):
    for end in range(known, len(RETRIED) + 1):
        assert caught_up(fold(RETRIED[:known]), RETRIED[known:end], lambda: RETRIED) == fold(RETRIED[:end])


def test_an_edited_plan_takes_the_place_of_the_proposed_one_and_the_note_is_kept():
    state = fold(log(*PLANNED, PLAN_GATE, e.GateAnswered("g1", True, note="be brief", text="mine")))
    assert (state.step.plan.plan, state.step.approved, state.gate) == ("mine", True, None)
    assert state.notes == ("The user, approving the plan of step 1: be brief",)


def test_only_a_result_that_is_a_fragment_counts_as_seen():
    result = {"path": "a.py", "version": "1"}
    calls = (e.ToolCalled("tool", 1, "", "", result, result_type=kind) for kind in ("fragment", "plain"))
    assert [fold(log(*PLANNED, call)).step.seen for call in calls] == [{"a.py": "1"}, {}]
