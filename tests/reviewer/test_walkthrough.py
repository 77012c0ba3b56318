"""Groups of units, their marks, and going through them at a terminal."""

import json
from contextlib import closing

import pytest

from pilotage.engine.engine import Engine
from pilotage.ui import review_dialog
from pilotage.ui.terminal import Terminal
from tests.reviewer.scripts import finding


def group(title, units, risk=""):
    return json.dumps({"group": title, "units": units, "what": f"What of {title}.", "why": "Why.", "risk": risk})


@pytest.fixture
def large(repo, model):
    """Six changed functions, of which the last uses the first, and a file that is only formatted."""
    files = {f"m{n}.py": f"def f{n}():\n    return {n}\n" for n in range(1, 7)}
    files["m6.py"] = f"from m1 import f1\n{files['m6.py']}"
    repo.add(files | {"style.py": "X = [1,2]\n"}).commit()
    repo.add({path: text.replace("return", "return 10 +") for path, text in files.items()})
    repo.add({"m6.py": files["m6.py"].replace("6\n", "f1()\n"), "style.py": "X = [1, 2]\n"})
    groups = [group("Use it", "u7, u99"), group("Raise them", "u2-u5", risk="All callers shift.")]
    model.script(reviewer="\n".join([finding(path="m3.py"), *groups]))
    return repo


def test_groups_come_with_the_findings_in_reading_order_and_outlast_an_edit(large, model):
    groups = large.json("review").of("group")

    assert [(each["title"], each["units"]) for each in groups[1:]] == [
        ("Raise them", ["u2", "u3", "u4", "u5"]),
        ("Use it", ["u7"]),
        ("Change f5", ["u6"]),
    ]
    assert (groups[0]["mechanical"], groups[1]["risks"]) == (True, ["All callers shift.", "Severe findings: f1."])
    assert len(model.requests) == 1

    large.add({"m1.py": "def f1():\n    return 12\n", "new.py": "def g():\n    pass\n"})
    model.script(reviewer="none")
    again = large.json("review")
    assert again.of("group")[1]["units"] == groups[1]["units"]
    assert {each["name"]: each["mark"] for each in again.of("unit") if each["mark"] != "seen"} == {
        "f1": "changed",
        "g": "new",
    }
    printed = large.cli("review").out
    assert printed.index("Walkthrough") < printed.index("What of Raise them.") < printed.index("10 + 3")
    assert printed.index("10 + 3") < printed.index("It divides") < printed.index("10 + 4")


def test_an_acceptance_is_undone_at_once_or_in_a_later_review(large):
    def open_units(*arguments):
        return [each["name"] for each in large.json(*arguments).of("unit")]

    large.json("review", "--no-model", "--accept-all")
    assert open_units("findings", "--unaccept", "u3") == open_units("review", "--no-model") == ["f2"]
    assert "m4.py" in large.cli("review", "--no-model", "--accepted").out
    large.json("findings", "--unaccept", "u5")
    assert open_units("review", "--no-model") == ["f2", "f4"]


def test_at_a_terminal_groups_are_walked_and_an_acceptance_is_taken_back(large, monkeypatch):
    answers = iter(["accept", "group too", "undo", "accept", "skip", "put off", "accept", "quit"])

    def choose(*words, lead=""):
        answer = next(answers)
        assert answer in words
        return answer

    large.json("review")
    monkeypatch.setattr(review_dialog, "choose", choose)
    monkeypatch.setattr(review_dialog, "drop_typeahead", lambda: None)
    with closing(Engine()) as engine:
        review_dialog.ReviewDialog(Terminal(), engine, run := engine.find_run(large.root, None)).walk()
        review = engine.state(run).review
    assert (sorted(review.accepted), review.findings[0].status) == (["u1", "u2", "u4"], "deferred")
