"""What the person types at a gate, and gates that are answered somewhere else meanwhile."""

import re
from pathlib import Path

import pytest

from tests.conftest import wait_for

SIX = [f"line {number}" for number in range(6)]


@pytest.fixture(autouse=True)
def unchecked(user_settings, no_sandbox):
    user_settings('checks = []\nmode = "manual"')


def test_a_paste_is_one_answer_and_a_typed_number_is_no_label(repo, sit):
    plan = repo.plan("""
        answers = [ask("Marked?"), ask("Unmarked?"), ask("Workers?", ["3", "5", "10"]), ask("More?", ["3", "5"])]
        write("a", repr([*answers, ask("Which?", ["red", "blue"])]))
    """)
    seat = sit("exec", plan, first="Your answer")
    assert b"\x07" in seat.raw
    seat.sees(">")
    seat.says("\x1b[200~" + "\r".join(SIX) + "\x1b[201~", "Unmarked?")
    seat.sees(">")
    seat.says("\r".join(SIX), "b. 5")
    seat.sees("or a letter")
    seat.says("2", "or a letter")
    seat.says("b", "or a number")
    seat.says('"2"', "[p]ause")
    seat.says("no\ryes", "Several lines are no choice")
    seat.sees("[p]ause")
    seat.type("y\r")

    assert (seat.ends(), repo["a"]) == (5, repr(["\n".join(SIX), "\n".join(SIX), "2", "5", "2"]))


def test_a_gate_answered_elsewhere_is_told_at_once_and_the_run_is_followed(repo, sit, tmp_path):
    plan = repo.plan('write("a", ask("Colour?"))\nwrite("b", ask("Size?"))')
    opened, closing = tmp_path / "opened", tmp_path / "closing"
    editor = f'f() {{ echo mine > "$1"; touch {opened}; until [ -e {closing} ]; do sleep 0.05; done; }}; f'
    seat = sit("exec", plan, first="Your answer", EDITOR=editor)
    seat.type("gree")
    seat.sees("gree")

    repo.approve("--text", "red")
    assert "Gate g1 was answered elsewhere.\nYou had typed:\ngree" in seat.sees("[p]ause")
    seat.type("e\r")
    wait_for(opened.exists)
    assert repo.cli("answer", "--approve").code == 0  # and nobody resumes it
    seat.sees("Gate g2 was approved elsewhere. Close the editor")
    closing.touch()
    kept = re.search(r"is kept in\s+(\S+)", seat.sees("wrote a"))[1]
    seat.sees("Your answer")
    seat.says("large", "[p]ause")
    repo.approve()

    assert (seat.ends(), repo["a"], repo["b"], Path(kept).read_text()) == (5, "red", "large", "mine\n")
    assert [seat.text.count(each) for each in ("wrote a", "wrote b", "Changed but unverified")] == [1, 1, 1]


def test_the_prompt_follows_answers_from_elsewhere_and_keeps_what_was_typed(repo, model, sit):
    model.script(planner='answer(ask("Colour?") + ask("Size?"))')
    seat = sit(PILOTAGE_MODE="auto", PILOTAGE_BELL="false")
    seat.says("paint", "Your answer")
    seat.type("gree")
    seat.sees("gree")
    repo.approve("--text", "red")
    seat.sees("Gate g1 was answered elsewhere.")
    seat.sees("Send or clear this line")
    assert "gree" in seat.text.partition("elsewhere.")[2]

    repo.approve("--text", "dish")
    seat.sees("Gate g2 was answered elsewhere.")
    seat.sees("Done. reddish")
    assert b"\x07" not in seat.raw
