"""What the Planner is told of a repository unasked."""

from pilotage.planner import layout as layouts
from pilotage.planner.briefing import brief
from pilotage.planner.layout import Layout, overview
from pilotage.records.changes import FileChange, Version


def test_the_layout_of_a_large_repository_is_listed_again_only_once_the_run_adds_a_file(repo, monkeypatch):
    monkeypatch.setattr(layouts, "_MANY_FILES", 1)
    layout, edit = Layout(), FileChange("a", Version("1"), Version("2"))
    assert layout.describe(repo.add({"a": ""}).workspace, []) == "a"
    assert layout.describe(repo.add({"b": ""}).workspace, []) == "a b"
    assert layout.describe(repo.add({"c": ""}).workspace, [(edit,)]) == "a b"
    assert layout.describe(repo.workspace, [(edit, FileChange("c", None, Version("3")))]) == "a b c"


def previewed(repo, task):
    return [fragment.place for entry in brief(repo.workspace, task) for fragment in entry.fragments]


STORY = "It has gone wrong for a long time on all of our machines, and nobody here can tell the first reason for that."


def test_a_long_task_shows_the_message_that_it_quotes_and_no_namesakes_of_its_prose(repo):
    repo["a.py"] = "def reason():\n    return 1\n"
    repo["b.py"] = "x = 1\n" * 20 + 'raise ValueError(f"{x} must be a name that no step has.")\n'
    assert previewed(repo, f'It says "7 must be a name that no step has". {STORY}') == ["b.py:15-21"]
    assert "a.py:1-2" in previewed(repo, "mend reason")


def test_a_name_is_found_through_the_package_that_hands_it_on(repo):
    repo["src/shop/carts.py"] = "class Cart:\n    pass\n"
    assert "src/shop/carts.py:1-2" in previewed(repo, "Extend shop.Cart")


def test_the_layout_names_source_files_while_they_are_few(repo):
    repo.add({f"shop/module_{n}.py": "" for n in range(31)} | {"tests/test_a.py": ""})
    assert "module_30.py" in overview(repo.workspace, True) and "test_a" not in overview(repo.workspace, True)
    repo.add({f"shop/more/module_{n}.py": "" for n in range(90)})
    assert overview(repo.workspace, True).endswith("\nshop/ shop/more/")
