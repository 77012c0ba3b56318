"""Guided mode, plans that change nothing, and plans that are carried out a step at a time."""

import re

from pilotage.records import commands as c
from tests.engine.steering import LINES, setting

ASK = 'ask("Go on?")'
PLAN = "1. Edit a\n2. Edit b"


def files_in(gate):
    return re.findall(r"^\+\+\+ b/(.*)", gate.content, re.MULTILINE)


def test_by_default_a_question_takes_no_stop_and_a_command_is_asked(person):
    state = person.start('memento(search("line 7"))', 'answer("In a and b.")', mode=None)
    assert (state.status, state.gates_opened) == ("done", 0)
    assert person.start('shell("ls")', mode=None).gate.kind == "command"


def test_a_feature_in_three_files_takes_one_stop(person, repo, model):
    model.script(coder=lambda prompt: ":e b\n:1c\ncoded\n." if "again" in prompt else "It does not see the edits.")
    before = repo.tree()
    state = person.start(
        'write("new/c", "made\\n")\nreplace(read("a"), "line 30", "last")\n'
        'replace(search("^last"), "last", "again")\nmemento([read("a"), read("b")])\nset_coding_goal("Do b")'
    )
    assert (files_in(state.gate), repo.tree()) == (["a", "b", "new/c"], before)

    state = person.answer()

    assert (state.status, state.gates_opened) == ("unverified", 1)
    assert (repo["a"][-6:], repo["b"][:6], repo["new/c"]) == ("again\n", "coded\n", "made\n")
    assert (person.do(c.Undo).status, repo.tree()) == ("undone", before)


def test_edits_are_written_before_a_command_that_may_depend_on_them(person, repo):
    state = person.start('write("c", "1")\nwrite("d", "2")\nwrite("e", shell("cat c d").output)')
    assert files_in(state.gate) == ["c", "d"]
    assert person.answer().gate.kind == "command"
    assert files_in(person.answer().gate) == ["e"]
    assert (person.answer().gates_opened, repo["e"]) == (3, "12")


def test_manual_mode_asks_about_the_plan_and_each_edit(person):
    state, kinds = person.start('write("c", "1")\nwrite("d", "2")', mode="manual"), []
    while state.gate:
        kinds.append(state.gate.kind)
        state = person.answer()
    assert kinds == ["plan", "change", "change"]


def test_held_edits_are_not_written_if_the_plan_fails_or_the_person_says_no(person, repo):
    closing = 'todo("x")\nwrite("c", "1")\nclose_todo(1)'
    person.start(f'{closing}\ndelete("missing")', f'{closing}\nshell("touch d")', ASK)
    assert "None of this plan's edits to c were written" in person.told
    state = person.answer(False)
    assert ("c" in repo, "d" in repo, state.todos, state.gate.kind) == (False, False, {1: "x"}, "question")


def test_leaving_out_a_held_edit_ends_the_plan(person, repo):
    person.start('write("c", "1")\nwrite("d", "2")\nshell("touch e")', ASK)
    assert (person.answer(hunks=(2,)).gate.kind, "c" in repo, repo["d"]) == ("question", False, "2")


def test_a_syntax_error_goes_back_to_the_planner_but_is_shown_to_the_person_who_wrote_it(person):
    broken = 'write("m.py", "x = (")'
    assert person.start(broken, ASK).gate.kind == "question"
    person.do(c.Retry, step=1, plan=broken)
    assert "new syntax error" in person.do(c.Resume).gate.warning


def test_policies_judge_each_held_edit_as_the_call_that_it_is(person, repo, user_settings):
    rules = {"write": "approve", "delete": "request", "replace": "reject"}
    user_settings(
        "checks = []\n"
        + "".join(f'[[policies]]\ntool = "{tool}"\ndecision = "{verdict}"\n' for tool, verdict in rules.items())
    )
    assert (person.start('write("c", "1")\nwrite("d", "2")').gates_opened, repo["d"]) == (0, "2")
    assert person.start('write("e", "1")\nreplace(read("a"), "1", "2")', ASK).gate.kind == "question"
    person.start('write("e", "1")\ndelete("a")')
    person.do(c.Steer, options={"mode": "auto"})
    gate = person.do(c.Resume).gate
    assert (gate.warning, "e" in repo, repo["a"]) == ("A policy asks for this.", False, LINES)


def test_a_run_that_was_stored_with_no_mode_stays_manual(person, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("pilotage.engine.commands.start.DEFAULT_MODE", "manual")
        person.start("files()", mode=None)
    assert person.answer().gate.kind == "plan"


def test_a_plan_first_run_changes_nothing_and_its_steps_are_then_approved_one_at_a_time(person, repo):
    before = repo.tree()
    acting = ['write("c", "1")', 'shell("touch c")', "files()", 'set_coding_goal("Do it")']
    planned = person.start(*acting, f"answer({PLAN!r})", mode="auto", explores=True)
    assert (planned.status, repo.tree(), "nothing may be changed" in person.told) == ("done", before, True)

    steps = [f"{setting(path, line_1='new')}\nclose_todo({number})" for number, path in enumerate("ab", 1)]
    gate = person.start("\n".join(steps), *steps, after=planned.run, accepts="").gate
    assert (files_in(gate), gate.warning) == (["a"], "Step 1 of 2 of the plan: Edit a")
    assert "do only TODO 1" in person.told
    gate = person.answer().gate
    assert (files_in(gate), gate.warning) == (["b"], "Step 2 of 2 of the plan: Edit b")
    assert person.answer().status == "unverified"
