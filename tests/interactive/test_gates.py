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
    seat.sees(">")  # before that, the terminal would echo what the prompt has not read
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
    seat = sit("--auto", PILOTAGE_BELL="false")
    seat.says("paint", "Your answer")
    seat.sees(">")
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


def test_a_refused_edit_is_kept_and_hunks_are_written_beside_a_line_that_the_person_mended(repo, sit, tmp_path):
    repo["a.py"] = before = "".join(f"v{number} = {number}\n" for number in range(1, 31))
    plan = repo.plan('edit(":e a.py\\n:1c\\nv1 = 100\\n.\\n:15c\\nv15 = 100\\n.\\n:30c\\nv30 = 100\\n.")')
    seat = sit("exec", plan, first="[p]ause", EDITOR="perl -pi -e 's/\\((\\d+)$/$1 + 1/ or s/100$/(100/'")
    seat.says("h", "[e]dit:")
    seat.says("y", "[e]dit:")
    seat.says("n", "A note for the Planner")
    seat.sees(">")
    seat.says("mine is better", "[e]dit:")
    repo["a.py"] = mended = before.replace("v15 = 15", "v15 = 'mine'")
    assert "Your edit breaks the file" in seat.says("e", "[u]se it as it is")
    seat.type("e\r")

    assert (seat.ends(), "took only part of the change: in a.py, mine is better" in seat.text) == (1, True)
    assert repo["a.py"] == mended.replace("v1 = 1\n", "v1 = 100\n").replace("v30 = 30", "v30 = 100 + 1")


def test_the_planner_is_told_the_command_as_edited_and_a_note_typed_at_the_choice(repo, model, sit):
    repo["build/kept"] = "1"
    model.script(planner=['shell("rm -r build")', 'write("a", "1")', 'answer("Seen.")'])
    editor = "perl -pi -e 's/^rm -r build/ls build/'"
    seat = sit("run", "tidy", "--guided", first="[p]ause", EDITOR=editor)
    seat.says("e", "Write this change?")
    seat.sees("[p]ause")
    seat.says("fine, but never delete build", "kept as your note")
    seat.says("c", "never delete build")
    seat.type("\r")

    assert (seat.ends(), repo["build/kept"], repo["a"]) == (5, "1", "1")
    assert "ls build" in model.prompts("planner")[1]
    assert "fine, but never delete build" in model.prompts("planner")[2]


def test_words_are_listed_edited_and_withdrawn_and_a_conflict_shows_its_lines(repo, model, sit):
    repo.add({"a": "old\n", "b": "old\n"})
    model.script(planner=['write("a", "new\\n")\nwrite("b", "new\\n")', 'answer("Again.")'])
    seat = sit("--guided", "--pin", "a", EDITOR="perl -pi -e 's/\\(\\(/(/ ? s/Again/Mine/ : s/answer\\(/answer((/'")
    seat.says("renew", "[p]ause")
    seat.says("p", "The gate stays open")
    seat.says("/todo polish", "your TODO: polish")
    listed = seat.says("/words", "takes it back")
    todo, pin = (re.search(rf"(\d+)\. {each}", listed)[1] for each in ("TODO: polish", "Pinned: a"))
    seat.says(f"/words edit {todo}", f"/words edit {todo} polish")
    seat.says(" gently", "to: polish gently")
    seat.says(f"/words withdraw {pin}", "you withdrew")
    assert "Pinned" not in seat.says("/words", "TODO: polish gently") + seat.sees("takes it back")
    seat.says(f"/words withdraw {todo}", "you withdrew")
    seat.says("/resume", "[p]ause")
    seat.says("y", "2 files changed")

    repo["b"] = "mine\n"
    assert "+mine" in seat.says("/undo", "add --skip-conflicts")
    seat.says("/undo --skip-conflicts", "is partly undone: its changes to b stand")
    assert "partly undone" in seat.says("/history", "renew")

    seat.says("and?", "0 files changed")
    seat.says("/retry --edit", "[e]dit again")
    seat.says("e", "Done. Mine.")
