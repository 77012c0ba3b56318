"""Correcting a run: hunks, notes, modes and retries."""

import threading

import pytest

LINES = "".join(f"line {number}\n" for number in range(1, 21))
TWO_HUNKS = 'edit(":e a\\n:1c\\nfirst\\n.\\n:20c\\nlast\\n.")'
GO_ON = "\nkeep_going()"


@pytest.mark.parametrize("answer", [("--approve", "--hunks", "1"), ("--reject", "--hunks", "2")])
def test_only_the_accepted_hunk_is_written_and_the_planner_learns_of_the_other(repo, model, answer):
    model.script(planner=[f'{TWO_HUNKS}\nwrite("later", "")', 'ask("Now?")'])
    repo.add({"a": LINES}).json("run", "task", "--manual")
    assert len(repo.approve().status["gate"]["hunks"]) == 2

    repo.approve(*answer, "--note", "the end stays")

    assert repo.tree() == {"a": LINES.replace("line 1\n", "first\n").encode()}
    told = model.prompts("planner")[1]
    assert "the end stays" in told
    assert "+last" in told.partition("were not written")[2]


def test_hunks_that_do_not_exist_are_refused_and_the_gate_stays_open(repo):
    repo.add({"a": LINES}).exec(TWO_HUNKS, "--manual")
    refused = repo.cli("answer", "--approve", "--hunks", "1,3")
    assert (refused.code, "hunks 1 to 2" in refused.err, repo.json("resume").code) == (2, True, 3)


def test_a_note_from_another_process_is_read_at_the_next_step_and_stays(repo, model):
    def interrupted(_):
        assert repo.spawn("steer", "use tabs").wait() == 0
        return 'answer("Nothing to do.")'

    model.script(planner=[interrupted, "files()", 'answer("Tabs it is.")'])

    assert repo.json("run", "task", "--auto").status["summary"] == "Tabs it is."
    assert ["use tabs" in prompt for prompt in model.prompts("planner")] == [False, True, True]


def test_a_note_survives_a_prompt_that_is_short_of_room(repo, model, user_settings):
    user_settings('models."openai/gpt-4.1".context = 4000')
    model.script(planner=['ask("?")\nmemento("word " * 50000)', 'answer("ok")'])
    repo.json("run", "task", "--auto")
    repo.cli("steer", "mind the gap")
    repo.approve("--text", "yes")
    assert ["mind the gap" in model.prompts("planner")[1], " cut" in model.prompts("planner")[1]] == [True, True]


def test_a_todo_keeps_the_run_from_ending_until_it_is_closed(repo, model):
    model.script(planner=['ask("?")\nanswer("early")', 'answer("still early")', 'close_todo(1)\nanswer("now")'])
    repo.json("run", "task", "--auto")
    repo.cli("steer", "--todo", "mend the docs")

    assert repo.approve("--text", "yes").status["summary"] == "now"
    assert "1. mend the docs" in model.prompts("planner")[1]


def test_a_run_switches_mode_but_an_open_gate_stays_open(buggy):
    buggy.json("run", "mend double")
    assert buggy.cli("steer", "--auto").code == 0
    assert buggy.json("resume").code == 3
    assert buggy.approve().code == 0
    assert "has ended" in buggy.cli("steer", "too late").err


def test_a_run_at_work_can_be_switched_to_manual(buggy, model):
    coded = model.replies["coder"][0]
    model.script(coder=lambda _: (buggy.spawn("steer", "--manual").wait(), coded)[1])
    assert buggy.json("run", "mend double", "--auto").status["gate"]["kind"] == "change"


@pytest.fixture
def three_steps(repo, model):
    plans = [f'write("a", "1"){GO_ON}', f'write("b", "2")\ntodo("x"){GO_ON}', 'write("a", "3")\nclose_todo(1)']
    model.script(planner=[*plans, 'write("c", "again")'])
    assert repo.json("run", "the task", "--auto", "--check", "true").code == 0
    return repo


def test_retry_resets_later_steps_pauses_and_still_counts_their_cost(three_steps, model):
    repo = three_steps
    repo["mine"] = "kept"

    paused = repo.json("retry", "--step", "2", "--note", "no b", "--task", "the better task").status
    assert (paused["status"], paused["steps"], paused["calls"]) == ("open", 2, 4)
    assert (repo.tree(), len(model.requests)) == ({"a": b"1", "mine": b"kept"}, 4)

    ended = repo.json("resume").status
    assert (ended["status"], ended["files"], ended["calls"]) == ("done", ["a", "c"], 6)
    prompt = model.prompts("planner")[-1]
    assert ["no b" in prompt, "the better task" in prompt, "TODOs" in prompt] == [True, True, False]
    assert "the better task" in model.prompts("summarizer")[-1]
    assert ["Step 3" in repo.cli("show", *flags).out for flags in ([], ["--branches"])] == [False, True]


def test_retry_takes_the_persons_own_plan(three_steps, model):
    three_steps.cli("retry", "--step", "1", "--plan", three_steps.plan('write("own", "x")'))
    assert (three_steps.json("resume").code, three_steps.tree()) == (0, {"own": b"x"})
    assert len(model.prompts("planner")) == 3


def test_retry_can_go_back_into_a_branch_that_was_left(three_steps):
    three_steps.cli("retry", "--step", "1")
    three_steps.json("resume")
    assert (three_steps.cli("retry", "--call", "3").code, three_steps.tree()) == (0, {"a": b"1", "b": b"2"})


def test_a_section_that_is_edited_or_dropped_stays_so_until_it_is_withdrawn(three_steps, model):
    model.script(planner=["files()", 'answer("ok")'])
    three_steps.cli("retry", "--call", "2", "--drop", "changes", "--set", "Repository=a toy")
    three_steps.json("resume")

    for prompt in model.prompts("planner")[-2:]:
        assert ("# Repository\na toy\n" in prompt, "Changes so far" in prompt) == (True, False)


def test_an_amended_reply_is_used_and_costs_nothing(buggy, model, tmp_path):
    buggy.json("run", "mend double", "--auto")
    (tmp_path / "reply").write_text(":e calc.py\n:2s/n + 2/n + n/")

    buggy.cli("retry", "--call", "2", "--reply", str(tmp_path / "reply"))

    assert (buggy.json("resume").status["calls"], "n + n" in buggy["calc.py"]) == (4, True)
    assert model.roles == ["planner", "coder", "summarizer", "summarizer"]
    assert "amended by you" in buggy.cli("log").out


def test_a_logged_exchange_is_edited_in_the_editor(buggy, model, monkeypatch):
    buggy.json("run", "mend double", "--auto")
    monkeypatch.setenv("EDITOR", "perl -pi -e 's/^Multiply[.]/Use a product./'")

    assert buggy.cli("retry", "--call", "2", "--edit").code == 0
    assert (buggy.json("resume").code, "Use a product." in model.prompts("coder")[1]) == (0, True)


@pytest.mark.parametrize(
    ("flags", "said"),
    [(["--step", "9"], "no step 9"), (["--call", "0"], "no call 0"), (["--drop", "Nonsense"], "It has: System")],
)
def test_a_retry_that_makes_no_sense_changes_nothing(three_steps, flags, said):
    before, refused = three_steps.tree(), three_steps.cli("retry", *flags)
    assert (refused.code, said in refused.err, three_steps.tree()) == (2, True, before)


def test_a_retry_does_not_overwrite_the_users_edit(three_steps):
    three_steps["b"] = "mine"
    assert (three_steps.cli("retry", "--step", "1").code, three_steps["a"], three_steps["b"]) == (1, "3", "mine")


def test_a_question_can_insist_on_its_choices(repo):
    repo.exec('write("a", ask("Colour?", ["red", "blue"], free_text=False))')
    assert "one of: red, blue" in repo.cli("answer", "--text", "green").err
    assert (repo.approve("--text", "2", "--note", "but dark").code, repo["a"]) == (5, "blue")


def test_a_run_at_work_is_paused_from_another_process(repo):
    process = repo.spawn("exec", repo.plan('shell("sleep 600", timeout=600)'), "--auto", "--allow", "*")
    assert any("$ sleep 600" in line for line in process.stdout)

    assert repo.cli("pause").code == 0

    assert ("Paused." in process.communicate()[0], process.returncode) == (True, 1)
    assert "nothing to pause" in repo.cli("pause").err
    assert repo.json("resume").status["gate"]["kind"] == "interrupted"


def test_a_pin_is_in_the_first_prompt_and_a_wrong_one_starts_no_run(buggy, model):
    assert ("no file or symbol" in buggy.cli("run", "x", "--pin", "nope").err, buggy.json("runs").lines) == (True, [])
    buggy.json("run", "task", "--pin", "check.py")
    assert "[check.py] (pinned)" in model.prompts("planner")[0]


def test_a_pause_does_not_wait_for_a_silent_model_whose_prompt_is_still_counted(repo, model):
    over = threading.Event()
    model.script(planner=lambda _: (repo.spawn("pause").wait(), over.wait(90), "")[2])
    status = repo.json("run", "task", "--auto").status
    over.set()
    assert (status["summary"], status["usd"] > 0, status["estimated"]) == ("Paused.", True, True)
