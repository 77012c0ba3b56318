"""What the reviewer is shown unasked, and what it can look up."""

import pytest

from pilotage.llm.tokens import estimate
from tests.reviewer.scripts import finding


def lookup(plan):
    return f"I need more.\n```lookup\n{plan}\n```"


@pytest.fixture
def shop(repo):
    users = {
        f"user{n}.py": f"from a import price\n\ndef use{n}():\n    return price({n})  # far {n}\n" for n in range(6)
    }
    rates = "def checked(n):\n    assert n > 0\n    return n\n\ndef rate():\n    return 7\n"
    price = "from rates import checked\n\ndef price(n):\n    n = {}\n    total = n * 2\n    return total\n"
    repo.add({**users, "rates.py": rates, "a.py": price.format("checked(n)"), "notes.txt": "hush-hush\n"}).commit()
    repo["a.py"] = price.format("int(n)")
    return repo


def test_what_the_changed_lines_call_is_shown_and_most_callers_are_only_named(shop, model):
    model.script(reviewer="none")
    shop["b.py"] = "def namesake(item):\n    return item.price()\n"
    shop.git("add", "b.py")
    shop.git("commit", "-m", "b")
    shop.json("review")
    [prompt] = model.prompts("reviewer")
    assert ("assert n > 0" in prompt, "return 7" in prompt, prompt.count("# far")) == (True, False, 2)
    assert ("Other callers: user2.py:4" in prompt, "b.py" in prompt) == (True, False)


def test_the_reviewer_reads_the_tree_under_review_and_the_old_one_and_can_point_at_what_it_found(shop, model):
    shop.git("add", "a.py")
    shop["rates.py"] = shop["rates.py"].replace("7", "8")
    plan = (
        "for each in find_definition('rate'):\n    read(each.path, each.start, each.end)\nold('price')\nread('rate.py')"
    )
    model.script(reviewer=[lookup(plan), f"{finding(6, path='rates.py')}\n{finding(1, path='notes.txt')}"])

    outcome = shop.json("review", "--staged")

    first, second = model.prompts("reviewer")
    assert second.startswith(first)
    found = second.removeprefix(first)
    assert ["return 7" in found, "n = checked(n)" in found, "Did you mean rates.py" in found] == [True] * 3
    assert ([(each["path"], each["unit"]) for each in outcome.of("finding")], outcome.status["dropped"]) == (
        [("rates.py", "u1")],
        1,
    )


def test_lookups_keep_to_their_budget_and_come_to_an_end(shop, model):
    shop.add({"big.txt": "a line of text\n" * 5000}).git("add", "big.txt")
    shop.git("commit", "-m", "big")
    model.script(reviewer=lookup("read('big.txt')"))

    assert shop.json("review", "--lookups", "500").status["status"] == "stopped"

    first, *_, last = model.prompts("reviewer")
    assert (estimate(last) - estimate(first) < 600, "No lookups are left" in last, len(model.requests)) == (
        True,
        True,
        3,
    )
    model.script(reviewer="none")
    shop.json("review", "--lookups", "0")
    assert "lookup" not in model.requests[-1]["system"]


def test_a_lookup_changes_nothing_and_sees_nothing_that_is_held_back(shop, model, user_settings):
    shop.add({".gitignore": ".env\n", ".env": "API_TOKEN=made-up-4f9a8b7c\n"})
    user_settings('[[policies]]\ntool = "read"\npath = "notes.txt"\ndecision = "reject"')
    before = shop.tree()
    reads = "read('notes.txt')\nsearch('hush')\nread('.env')\nread('../home/pilotage.toml')\nread(1, 2, 3, 4)"
    model.script(reviewer=[lookup(reads), lookup("shell('touch x')"), "none"])

    assert shop.json("review").code == 0

    last = model.prompts("reviewer")[-1]
    assert ["hush-hush" in last, "4f9a8b7c" in last, "decision" in last, shop.tree() == before] == [False] * 3 + [True]
    assert ["A policy holds" in last, "API_TOKEN" in last, "Call it as read(" in last, "plan failed" in last] == [
        True
    ] * 4


def test_beside_a_removal_what_is_called_is_shown_but_no_namesake_of_an_everyday_method(repo, model):
    store = "class Store:\n    def append(self, row):\n        return 'a namesake'\n\ndef total(rows):\n    return 'a sum'\n"
    code = "from store import Store, total\n\ndef f(rows):\n{}    return total(rows)\n"
    repo.add({"store.py": store, "a.py": code.format("    rows.append(0)\n")}).commit()
    repo["a.py"] = code.format("")
    model.script(reviewer="none")
    repo.json("review")
    assert ["a sum" in model.prompts("reviewer")[0], "a namesake" in model.prompts("reviewer")[0]] == [True, False]


def test_of_many_namesakes_a_lookup_shows_only_where_they_are(shop, model):
    shop.add({f"job{n}.py": "def run():\n    return 'a body'\n" for n in range(4)}).git("add", "job*")
    shop.git("commit", "-m", "jobs")
    model.script(reviewer=[lookup("find_definition('run')"), "none"])
    shop.json("review")
    last = model.prompts("reviewer")[-1]
    assert (last.count("def run()"), "a body" in last) == (4, False)
