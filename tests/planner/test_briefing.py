"""What the Planner is told of a repository unasked."""

from pilotage.planner import briefing
from pilotage.records.changes import FileChange, Version


def test_the_layout_of_a_large_repository_is_listed_again_only_once_the_run_adds_a_file(repo, monkeypatch):
    monkeypatch.setattr(briefing, "_MANY_FILES", 1)
    layout, edit = briefing.Layout(), FileChange("a", Version("1"), Version("2"))
    assert layout.describe(repo.add({"a": ""}).workspace, []) == "a"
    assert layout.describe(repo.add({"b": ""}).workspace, []) == "a b"
    assert layout.describe(repo.add({"c": ""}).workspace, [(edit,)]) == "a b"
    assert layout.describe(repo.workspace, [(edit, FileChange("c", None, Version("3")))]) == "a b c"
