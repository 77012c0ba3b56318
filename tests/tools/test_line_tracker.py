import pytest

from pilotage.records.fragments import Fragment
from pilotage.tools.changes import edits
from pilotage.tools.changes.line_tracker import LineTracker, Passage

TEXT = "import a\n\nfirst = x.total(one, two)\nsecond = x.total(one, two)\nlast = 1\n"


@pytest.mark.parametrize(
    ("files", "mechanical", "place"),
    [
        ({"a.py": "# new\nif a:\n    first = x.total(one, two)\r\n"}, False, "a.py:3"),
        ({"a.py": TEXT.replace("first = x.total", "first = x.amount")}, False, None),
        ({"a.py": TEXT.replace("first = x.total(one, two)\n", "")}, False, None),
        ({"a.py": "import a\n", "b.py": "\nfirst = x.total(one, two)\n"}, False, "b.py:2"),
        ({"a.py": TEXT.replace("one", "uno")}, True, "a.py:3"),
        (
            {"a.py": TEXT.replace("(one, two)", "(\n    one,\n    two,\n)").replace("import a", "import a\nimport b")},
            True,
            "a.py:4",
        ),
        ({"a.py": "import a\n", "b.py": "first = x.total(a.one, two)\n"}, True, "b.py:1"),
    ],
)
def test_a_line_is_followed_until_someone_edits_it(repo, files, mechanical, place):
    workspace = repo.add({"a.py": TEXT}).workspace
    line = Fragment("a.py", 3, 3, workspace.whole("a.py").version)
    change = tuple(file for path, text in files.items() for file in edits.write(workspace, path, text, {}))
    repo.add(files)
    found = LineTracker(workspace).track(line, [Passage(change, mechanical)])
    assert (found and found.place) == place


def test_a_line_is_found_in_a_file_that_was_renamed_by_hand(repo):
    workspace = repo.add({"a.py": TEXT}).workspace
    line = Fragment("a.py", 3, 3, workspace.whole("a.py").version)
    (repo.root / "a.py").rename(repo.root / "b.py")
    assert LineTracker(workspace).track(line, []).place == "b.py:3"
