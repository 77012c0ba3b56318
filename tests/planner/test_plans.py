from contextlib import closing

import pytest

from pilotage.engine.engine import Engine
from pilotage.llm.tokens import estimate
from pilotage.planner import plans
from pilotage.records.commands import Answer
from pilotage.records.errors import UsageError
from pilotage.records.prompts import Reply


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ('write("a", "1")\nread(3)', "Line 2 (`read(3)`): Argument to function `read` is incorrect"),
        ('write("a", "1")\nrename_it()', "Line 2"),
        ('write("a", "1")\nx = (', "Line"),
        ('write("a", "1")\nimport subprocess', "Line 2"),
        ('write("a", "1")\nany(shell(c) for c in ["a", "b"])', "Line 2: a generator"),
        ('x = 1\nfiles()[5]\nwrite("a", "1")', "Line 2 (`files()[5]`): IndexError"),
        ('x = 1\nread("nowhere")\nwrite("a", "1")', 'Line 2 (`read("nowhere")`): There is no file'),
        ('open("a", "w")', "cannot use open"),
        ('import json\nwrite("a", json.loads("1"))', "`text` must be str"),
        ("while True: pass", "time limit"),
        ("while True:\n    try:\n        while True: pass\n    except BaseException: pass", "time limit"),
        ('x = "a" * 10**10', "over 512,000,000 bytes of memory"),
        ('print("a" * 2_000_000)\nwrite("a", "1")', "printed over 1,000,000 bytes"),
        ('while True: print("a" * 1000)', "printed over 1,000,000 bytes"),
        ('raise ValueError("time limit exceeded")', "ValueError"),
        ("def f(): f()\nf()", "RecursionError"),
        ("x = []\nfor _ in range(500): x = [x]\nmemento(x)", "nested"),
    ],
)
def test_a_bad_plan_fails_with_its_line_and_writes_nothing(repo, monkeypatch, plan, message):
    monkeypatch.setenv("PILOTAGE_PLAN_TIMEOUT", "0.3" if plan.startswith("while True") else "60")
    outcome = repo.exec(plan)
    assert (outcome.code, repo.tree()) == (1, {})
    assert message in outcome.status["summary"]


def test_a_plan_that_calls_tools_for_ever_ends_at_the_limit(repo, monkeypatch):
    monkeypatch.setattr("pilotage.planner.sandbox.MAX_CALLS", 20)
    outcome = repo.exec("while True: files()")
    assert (outcome.code, len(outcome.of("tool_called"))) == (1, 20)


HUGE = "x = 1\n" * 166_667


def test_a_plan_over_the_size_limit_is_refused_before_it_is_stored_or_shown(repo, model):
    model.script(planner="files()")
    repo.json("run", "task", "--manual")
    events, plan = repo.json("show").lines, repo.plan(HUGE)

    for command in (
        ["exec", plan],
        ["retry", "--step", "1", "--plan", plan],
    ):
        outcome = repo.cli(*command)
        assert (outcome.code, outcome.out, "plan is over 1,000,000 bytes" in outcome.err) == (2, "", True)
    with closing(Engine()) as engine, pytest.raises(UsageError, match="plan is over"):
        engine.submit(Answer(events[-1]["run"], approved=True, edited=HUGE))
    assert repo.json("show").lines == events


def test_a_plan_too_long_to_check_in_time_is_told_the_time_limit(repo, monkeypatch):
    monkeypatch.setenv("PILOTAGE_PLAN_TIMEOUT", "0.1")
    assert "0.1 s, its time limit" in repo.exec("x = 1\n" * 60_000 + "while True: pass").status["summary"]


def test_a_reply_over_the_size_limit_is_not_parsed(monkeypatch):
    monkeypatch.delattr(plans, "parse")
    with pytest.raises(plans.PlanError, match="over 1,000,000 bytes"):
        plans.extract(Reply(HUGE))


def test_a_plan_may_name_a_variable_after_a_tool_it_does_not_call(repo):
    assert repo.printed('answer = 4\nfor todo in ["a"]: print(todo, answer)') == "a 4"


def test_the_planner_gets_its_error_back_before_any_person_is_asked(repo, model):
    model.script(planner=["x = 1\nread(x)", "files()"])
    assert repo.json("run", "task", "--manual").status["gate"]["content"] == "files()\n"
    assert "Line 2 (`read(x)`)" in model.prompts("planner")[1]


FENCED = 'write("README", """\n```python\nx\n```\n""")\n'


@pytest.mark.parametrize(
    ("reply", "plan"),
    [
        ("files()", "files()\n"),
        ("Sure.\n```python\nfiles()\n```\nThen:\n```\nother()\n```", "files()\n"),
        ("```py\nfiles()", "files()\n"),
        (f"```python\n{FENCED}```", FENCED),
        (FENCED, FENCED),
    ],
)
def test_the_plan_is_found_in_the_reply(reply, plan):
    assert plans.extract(Reply(reply)) == plan


def test_the_first_prompt_carries_what_the_task_mentions(repo, model):
    repo.add(
        {
            "shop/cart.py": "def add_item(cart):\n    return cart\n\n\ndef slugify(text):\n    return text\n\n\ndef change():\n    pass\n",
            "shop/views.py": "from shop.cart import add_item\nimport shop.tax\nadd_item([])\nprint(1)\n",
            "shop/tax.py": "RATE = 2\n",
        }
    )
    model.script(planner='answer("-")')

    repo.json("run", "change add_item() to use slugify and tax.py.", "--auto")

    [prompt] = model.prompts("planner")
    for expected in (
        "1|def add_item(cart):",
        "3|add_item([])",
        "5|def slugify(text):",
        "1|RATE = 2",
        "2|import shop.tax",
    ):
        assert expected in prompt
    assert "def change" not in prompt
    assert "print(1)" not in prompt


def test_the_first_prompt_stays_small_however_much_the_task_points_at(repo, model):
    repo.add({f"p{n}/use.py": "from big import Big_Thing\n" + "Big_Thing()\n" * 50 for n in range(50)})
    repo["big.py"] = "class Big_Thing:\n" + "".join(f"    field_{n} = {n}\n" for n in range(3000))
    model.script(planner='answer("-")')

    repo.json("run", "split Big_Thing in big.py", "--auto")

    assert estimate(model.prompts("planner")[0]) < 1400
    assert "cut for room" in model.prompts("planner")[0]


@pytest.mark.parametrize(
    "tasks",
    [
        ("Rename add_item to put_item", "Benenne add_item in put_item um", "add_itemをput_itemに改名して"),
        ("Let Cart use tax.py", "Lass Cart tax.py nutzen", "Cartでtax.pyを使う"),
    ],
)
def test_the_first_prompt_is_the_same_in_any_language(repo, model, tasks):
    cart = "class Cart:\n    pass\n\n\ndef add_item(cart):\n    return cart\n"
    repo.add({"cart.py": cart, "views.py": "from cart import *\nadd_item(Cart())\n", "tax.py": "RATE = 2\n"})
    model.script(planner='answer("-")')

    for task in tasks:
        repo.json("run", task, "--auto")

    [prompt] = {each.replace(task, "") for each, task in zip(model.prompts("planner"), tasks, strict=True)}
    assert "2|add_item(Cart())" in prompt
