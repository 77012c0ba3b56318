"""What a person says holds, is taken as typed, and reaches the Planner."""

import pytest

from pilotage.records import commands as c
from pilotage.records.errors import TypedTextError, UsageError
from tests.engine.steering import GO_ON, LINES, setting

ASK = 'ask("Go on?")'
CODED = 'memento(read("{0}"), "code")\nset_coding_goal("Goal for {0}")' + GO_ON


@pytest.mark.parametrize(
    ("choices", "said", "taken"),
    [
        (["3", "5", "10"], {"text": "2"}, "2"),
        (["3", "5", "10"], {"choice": 2}, "5"),
        (["red", "blue"], {"text": "2"}, "blue"),
        (["red", "blue"], {"text": "2", "verbatim": True}, "2"),
    ],
)
def test_a_typed_number_stands_for_a_choice_only_where_it_can_mean_nothing_else(person, choices, said, taken):
    person.start(f'answer(ask("How many?", {choices}))')
    assert person.answer(**said).summary == taken


def test_the_planner_is_told_which_command_ran_and_an_erased_one_is_not_allowed(person, repo):
    repo["build/out"] = "x"
    person.start('shell("rm -r build")\nanswer("Removed it.")', 'shell("rm -r build")')
    with pytest.raises(TypedTextError, match="command is empty"):
        person.do(c.Answer, True, edited=" \n", always=True)

    state = person.answer(edited="ls build")

    assert (state.gate.content, repo["build/out"]) == ("rm -r build", "x")
    assert "kept `rm -r build` from running in step 1, and ran instead:\nls build" in person.told
    assert "ls build" in state.earlier[0].calls[0].call


def test_a_rewritten_section_is_for_one_call_unless_it_is_chosen_to_last(person, model):
    model.script(coder=lambda prompt: f":e {'b' if 'Goal for b' in prompt else 'a'}\n:1c\nnew\n.")
    person.start('todo("first")\n' + CODED.format("a"), ASK, mode="auto")

    person.do(c.Retry, call=2, sections={"Goal": "My goal"})
    person.go_on(CODED.format("b"), ASK)
    assert [each.partition("# Goal\n")[2] for each in model.prompts("coder")[1:]] == ["My goal", "Goal for b"]
    assert "another goal in step 1:\nMy goal" in person.told

    person.do(c.Retry, sections={"Open TODOs": "", "Memento": "frozen"}, once=True)
    person.go_on('todo("second")' + GO_ON, ASK)
    once, later = model.prompts("planner")[-2:]
    assert [("frozen" in each, "Open TODOs" in each) for each in (once, later)] == [(True, False), (False, True)]
    assert "2. second" in later and not [word for word in person.state.words if word.kind == "override"]

    person.do(c.Retry, sections={"Open TODOs": ""})
    person.do(c.Retry, step=1)
    person.go_on('todo("third")' + GO_ON, ASK)
    assert "Open TODOs" not in person.told
    assert person.word("override").label == "Open TODOs dropped in every call of the planner"
    person.do(c.Withdraw, person.word("override").id)
    person.answer(text="yes")
    assert "1. third" in person.told


def test_all_that_was_said_holds_after_a_retry(person, repo):
    repo.add({"util.py": "PINNED = 1\n", "noise.py": "DROPPED = 1\n"})
    look = 'memento(read("noise.py"), "noise")'
    person.start(look, 'ask("Which port?")\ndelete("util.py")', ASK)
    person.do(c.Curate, "add", "util.py")
    person.do(c.Curate, "drop", "noise")
    person.do(c.Steer, todo="mend the docs")
    person.answer(text="8042")
    person.answer(False, note="never delete util.py")

    for step in (2, 1):
        person.do(c.Retry, step=step, note=f"again from {step}")
        state = person.go_on(look, 'print("port", ask("Which port?"))', ASK)
        held = ("PINNED = 1", "port 8042", "never delete util.py", "1. mend the docs", "again from 2")
        assert [each for each in held if each not in person.told] == []
        assert ("DROPPED" in person.told, state.gate.content) == (False, "Go on?")

    left = person.engine.left_branches(person.run)
    assert [(each.step, each.note, each.steps) for each in left] == [
        (2, "again from 2", (1, 2, 3)),
        (1, "again from 1", (1, 2, 3, 4)),
    ]
    assert 0 < left[0].time <= left[1].time


def test_a_note_at_a_review_step_holds_after_a_retry(person, repo, model):
    repo["../flow.toml"] = (
        '[[steps]]\nlabel = "Think"\ntype = "prompt"\nprompt = "Think"\n'
        '[[steps]]\nlabel = "Look"\ntype = "review"\nprompt = "Look"\n'
    )
    model.script(analyst="A thought.", reviewer="No findings.")
    assert repo.commit() is None and repo.json("flow", str(repo.root / "../flow.toml")).code == 3
    repo.approve("--approve", "--note", "keep the old API")
    assert repo.cli("retry", "--step", "Think").code == 0
    repo.json("resume")
    assert "keep the old API" in model.prompts("analyst")[-1]


def test_words_are_listed_edited_and_withdrawn_on_the_command_line(person, repo):
    person.start(f'todo("the Planner\'s")\n{ASK}' + GO_ON, ASK, pins=("a",))
    repo.cli("steer", "use tabs", "--todo", "write docs")
    ids = {word["text"]: str(word["id"]) for word in repo.json("words").lines}
    assert list(ids) == ["a", "the Planner's", "use tabs", "write docs"]

    edits = ["--edit", ids["use tabs"], "use spaces", "--edit", ids["a"], "b:2", "--edit", ids["write docs"], "a guide"]
    listed = repo.cli("words", *edits, "--withdraw", ids["the Planner's"]).out
    person.answer(text="yes")

    for text in (listed, person.told):
        assert [each in text for each in ("use spaces", "a guide", "b:2")] == [True, True, True]
        assert [each in text for each in ("use tabs", "write docs")] == [False, False]
    assert (person.state.todos, "a" in person.state.memento) == ({2: "a guide"}, False)
    for wrong, said in ((["--withdraw", "99"], "no word 99"), (["--edit", ids["use tabs"], " "], "is empty")):
        assert said in repo.cli("words", *wrong).err
    assert "is no ID" in repo.cli("words", "--edit", "x", "y").err


def test_a_new_text_for_the_notes_withdraws_only_those_that_it_leaves_out(person):
    person.start(ASK + GO_ON)
    person.do(c.Steer, "one")
    person.do(c.Steer, "two")
    person.answer(False)
    person.do(c.Steer, "said later")
    person.do(c.Retry, sections={"Notes": "The user says: two\nMy own line", "Task": "reworded"})
    assert person.state.notes == ("The user says: two", "The user says: said later", "My own line")
    assert person.do(c.Retry, step=1).task == "reworded"
    assert person.do(c.Withdraw, person.word("task").id).task == "the task"


def test_hunks_are_written_although_the_user_mended_one_that_was_left_out(person, repo):
    person.start(setting("a", line_1="one", line_15="two", line_30="three"), ASK)
    repo["a"] = LINES.replace("line 15\n", "mended\n")
    third = person.engine.hunk_texts(person.run)[2]

    person.answer(hunks=(1, 3), hunk_texts={3: third.replace("three", "drei")})

    assert [repo["a"].splitlines()[at] for at in (0, 14, 29)] == ["one", "mended", "drei"]
    assert "-three\n+drei" in person.told and "+two" in person.told


def test_the_planner_reads_a_note_that_comes_with_a_full_approval_and_sees_edits_on_disk(person, repo):
    person.start(setting("a", line_1="one"), ASK + GO_ON)
    assert person.answer(note="and log it").status == "waiting"
    assert "approving the change of step 1: and log it" in person.told
    repo["a"] = repo["a"].replace("one", "uno")
    person.answer(text="yes")
    assert "-one\n+uno" in person.told


def test_a_typo_is_refused_at_once_and_changes_nothing(person, repo, model):
    repo["m.py"] = "x = 1\n"
    model.script(coder=":e m.py\n:1c\nx = 2\n.")
    person.start(CODED.format("m.py"), ASK, mode="manual")
    with pytest.raises(TypedTextError, match=r"Line 1 .*wirte"):
        person.do(c.Answer, True, edited='wirte("a", "")')
    head = person.answer().head

    for command, fields, said in (
        (c.Answer, {"approved": True, "hunk_texts": {1: "x = (3\n"}}, "m.py:1: new syntax error"),
        (c.Retry, {"plan": 'write("a"'}, "Line"),
        (c.Retry, {"call": 1, "reply": "```python\nwirte()\n```"}, "wirte"),
        (c.Retry, {"call": 2, "reply": ":e m.py\n:1c\nnever ended"}, "cannot be used"),
        (c.Retry, {"sections": {"Task": " "}}, "task is empty"),
    ):
        with pytest.raises(TypedTextError, match=said) as refusal:
            person.do(command, **fields)
        assert ("--" in refusal.value.problem, person.state.head) == (False, head)
    assert "task is empty" in repo.cli("retry", "--task", "").err

    person.answer(hunk_texts={1: "x = (3\n"}, as_is=True)
    assert repo["m.py"] == "x = (3\n"


@pytest.mark.parametrize(
    "own",
    [{"step": 1, "plan": 'delete("missing")'}, {"call": 2, "reply": ":e a\n:1s/absent/x/"}],
    ids=["plan", "reply"],
)
def test_no_model_takes_the_place_of_a_persons_text_that_fails(person, model, own):
    model.script(coder=":e a\n:1c\nnew\n.")
    person.start(CODED.format("a"), ASK, mode="auto")
    asked = len(model.requests)
    person.do(c.Retry, **own)

    state = person.do(c.Resume)

    assert (person.standing, state.stopped.cause, len(model.requests)) == ("stopped", "own_work_failed", asked)
    assert state.step.own_text == own.get("plan", own.get("reply")) and "--" not in state.stopped.problem
    assert person.do(c.Resume).status == "waiting"


def test_what_was_typed_in_the_editor_is_kept_when_a_retry_is_refused(person, repo, monkeypatch, tmp_path):
    person.start(ASK)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("pilotage.ui.editor.edit_text", lambda _, text: f"{text}wirte()\n")
    assert "is kept in" in repo.cli("retry", "--edit").err
    assert next(tmp_path.glob("exchange-*.md")).read_text().endswith("wirte()\n")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("as_typed", [lambda text: text.replace("\r", "\n"), str], ids=["browser", "exact"])
def test_a_lone_carriage_return_in_an_untouched_line_survives_an_edit(person, repo, end, as_typed):
    repo["a"] = f"bar\rfoo{end}old{end}"
    person.start(setting("a", line_2="new"))
    text = as_typed(person.engine.hunk_texts(person.run)[0])
    person.answer(hunk_texts={1: text.replace("new", "mine")})
    assert repo["a"] == f"bar\rfoo{end}mine{end}"


def test_a_stop_at_the_daily_budget_names_that_limit_and_no_other(person, user_settings):
    user_settings("daily_budget = 0.0001")
    stopped = person.start('answer("ok")').stopped
    assert (stopped.cause, stopped.usd, stopped.remedy.action) == ("daily_budget", 0.0001, "raise_daily_budget")
    assert "daily budget of $0.0001" in stopped.problem and "--budget" not in stopped.reason

    state = person.do(c.Resume, {"daily_budget": 5})
    assert (state.status, "budget" in state.options) == ("done", False)


def test_a_choice_that_does_not_exist_is_refused(person):
    person.start('ask("How many?", ["3", "5"], free_text=False)')
    for said in ({"choice": 3}, {"text": "2"}):
        with pytest.raises(UsageError, match=r"no choice 3|one of: 3, 5\."):
            person.do(c.Answer, True, **said)
