import re

from tests.endpoint import Reply

TWINS = "import os\n\n\ndef f():\n    return 0\n\n\ndef g():\n    return 0\n"
GOAL = 'memento(find_definition("g"), "g")\nset_coding_goal("Return 1.")'


def test_the_coder_sees_the_fragment_and_imports_and_can_touch_nothing_else(repo, model):
    repo["a.py"] = TWINS
    model.script(coder=[":e a.py\n:5s/0/1/", ":e a.py\n:9s/0/1/"])

    repo.exec(GOAL)

    first, second = model.prompts("coder")
    assert "1|import os\n...\n8|def g():\n9|    return 0" in first
    assert "def f" not in first
    assert "line 5 is outside the lines shown" in second
    assert repo["a.py"] == TWINS[:-2] + "1\n"


def test_a_reply_that_is_cut_off_writes_nothing_is_billed_and_tried_three_times(repo, model):
    repo["a.py"] = TWINS
    model.script(coder=Reply(":e a.py\n:1d\n:9c\n    return", finish="length", usage=(1000, 0, 500)))

    outcome = repo.exec(GOAL)

    assert (outcome.code, repo["a.py"], outcome.status["calls"]) == (1, TWINS, 3)
    assert outcome.status["usd"] == 0.018


def test_a_script_cut_off_between_commands_is_refused_too(repo, model):
    repo["a.py"] = TWINS
    model.script(coder=Reply(":e a.py\n:1d\n", finish="length"))
    assert (repo.exec(GOAL).code, repo["a.py"]) == (1, TWINS)


def test_a_syntax_error_goes_back_with_the_lines_it_would_give(repo, model):
    repo["a.py"] = TWINS
    model.script(coder=[":e a.py\n:9c\nreturn 1\n.", ":e a.py\n:9c\n    return 1\n."])

    assert repo.exec(GOAL).code == 5
    assert "a.py:9: new syntax error: expected an indented block" in model.prompts("coder")[1]


def test_need_goes_back_to_the_planner(repo, model):
    repo["a.py"] = TWINS
    model.script(planner=[GOAL, 'answer("No.", done=False)'], coder=":need the callers of g")

    repo.json("run", "task", "--auto")

    assert model.roles == ["planner", "coder", "planner"]
    assert "It needs: the callers of g" in model.prompts("planner")[1]


def test_a_named_symbol_or_range_is_fetched_without_a_new_plan(repo, model):
    repo.add({"a.py": TWINS, "b.py": "import re\n\n\ndef h():\n    return 5\n"})
    model.script(coder=[":need h\n:need a.py:4-5", ":e a.py\n:5s/0/1/\n:e b.py\n:5s/5/6/"])

    assert repo.exec(GOAL).code == 5

    assert "1|import re" in model.prompts("coder")[1]
    assert (repo["a.py"].count("return 1"), "return 6" in repo["b.py"]) == (1, True)


def test_a_need_that_would_push_out_the_code_at_hand_goes_back(repo, model, user_settings):
    user_settings("memento_tokens = 100")
    repo.add({"a.py": TWINS, "b.py": "x = 1\n" * 200})
    model.script(coder=":need b.py")
    assert "It needs: b.py" in repo.exec(GOAL).status["summary"] and len(model.requests) == 1


def test_what_a_policy_holds_back_is_not_fetched(repo, model, user_settings):
    user_settings('[[policies]]\npath = "private/*"\ndecision = "reject"')
    repo.add({"a.py": TWINS, "private/b.py": "def h():\n    return 5\n"})
    model.script(coder=":need h")
    assert "It needs: h" in repo.exec(GOAL).status["summary"] and len(model.requests) == 1


def test_code_that_belongs_together_is_split_only_if_it_must_be_and_later_coders_see_the_edits(
    repo, model, user_settings
):
    repo.add({f"m{n}.py": "old()\n" + "other(1, 2)\n" * 9 for n in range(14)})
    model.script(coder=lambda prompt: "".join(f":e {p}\n:1s/old/new/\n" for p in re.findall(r"## (\S+)", prompt)))
    plan = 'memento([read(path) for path in files("*.py")])\nset_coding_goal("Rename.")'
    repo.exec(plan)
    assert len(model.requests) == 1
    assert repo.cli("undo").code == 0

    user_settings("memento_tokens = 400")
    repo.exec(plan)

    _, first, second, *_ = model.prompts("coder")
    assert "+new()" not in first and "+new()" in second
    assert all(text.startswith(b"new()") for text in repo.tree().values())


def test_an_edit_lands_on_its_code_when_the_user_shifts_it_during_the_call(repo, model):
    repo["a.py"] = TWINS
    model.script(coder=lambda _: repo.add({"a.py": f"# mine\n\n\n\n{TWINS}"}) and ":e a.py\n:9s/0/1/")
    repo.exec(GOAL)
    assert repo["a.py"] == f"# mine\n\n\n\n{TWINS[:-2]}1\n"


def test_a_use_is_shown_with_the_rest_of_its_statement(repo, model):
    repo["a.py"] = "def f():\n    x = 1\n    return g(\n        x,\n    )\n"
    model.script(coder=":e a.py\n:4s/x/x, 2/")
    assert repo.exec('memento(find_references("g"))\nset_coding_goal("Pass 2.")').code == 5
    assert "... in f\n3|    return g(\n4|        x,\n5|    )" in model.prompts("coder")[0]


def test_a_line_too_long_to_show_cannot_be_retyped(repo, model):
    repo["a.txt"] = "x" * 5000 + "\n"
    model.script(coder=":e a.txt\n:1c\nx\n.")
    assert repo.exec('memento(read("a.txt"))\nset_coding_goal("Shorten.")').code == 1


def test_a_goal_over_many_files_is_split_and_lands_as_one_change(repo, model):
    repo.add({f"m{n}.py": "old()\n" for n in range(30)})
    model.script(coder=lambda prompt: "".join(f":e {p}\n:1s/old/new/\n" for p in re.findall(r"## (\S+)", prompt)))

    outcome = repo.exec('memento(search("old"))\nset_coding_goal("Rename.")')

    assert (len(model.requests), len(outcome.of("change_applied"))) == (3, 1)
    assert set(repo.tree().values()) == {b"new()\n"}


def test_nothing_lands_if_one_part_of_a_split_goal_fails(repo, model):
    before = repo.add({f"m{n}.py": "old()\n" for n in range(13)}).tree()
    model.script(coder=":e m0.py\n:1s/old/new/")
    assert (repo.exec('memento(search("old"))\nset_coding_goal("Rename.")').code, repo.tree()) == (1, before)


def test_the_coder_sees_the_last_arguments_of_a_long_call(repo, model):
    repo["a.js"] = "later(() => {\n" + "  step()\n" * 40 + "}, 0, true)\n"
    model.script(coder=":e a.js\n:42s/0, true/{ repeat: true }/")
    repo.exec('memento(search("later"))\nset_coding_goal("Use options.")')
    assert (repo["a.js"].endswith("}, { repeat: true })\n"), "20|" in model.prompts("coder")[0]) == (True, False)
