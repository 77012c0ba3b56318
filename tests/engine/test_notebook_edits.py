"""Notebooks in whole runs: cells are all that anyone sees, and the rest of the file stays as it is."""

import json
from contextlib import closing

import pytest

from pilotage.engine.engine import Engine
from pilotage.records.commands import Answer
from pilotage.tools.changes import diffs, edits, hunks
from pilotage.tools.changes.syntax_errors import new_syntax_errors
from pilotage.tools.symbols import by_name
from tests.tools.test_notebooks import cell, notebook

FILLER = "".join(f"step{number} = {number}\n" for number in range(9))
SALES = notebook(
    cell("# Ventes d'été", "markdown"),
    cell("%matplotlib inline\ndef double(n):\n    return n + 2"),
    cell(FILLER + "%timeit double(1)\nprint(double(5))"),
)


@pytest.fixture(autouse=True)
def no_checks_or_servers(only_server):
    only_server()


def run_again(data):
    return data.replace(b"PRIVATE ROW", b"LATER ROW").replace(b'"execution_count": 1', b'"execution_count": 7')


def test_no_role_sees_an_output_and_the_coder_edits_a_cell_in_place(repo, model):
    repo["a.ipynb"] = saved = SALES.replace(b"\n", b"\r\n")
    model.script(
        planner='```python\nmemento([read("a.ipynb"), search("ROW")])\nset_coding_goal("Multiply.")\n```',
        coder=":e a.ipynb\n:7s/+/*/",
    )
    assert repo.json("run", "mend double in a.ipynb", "--auto").code == 5
    assert repo.tree() == {"a.ipynb": saved.replace(b"n + 2", b"n * 2")}
    assert "begins a cell" in model.prompts("coder")[0]
    assert "+    return n * 2" in model.prompts("summarizer")[0]
    assert "PRIVATE" not in json.dumps(model.requests)


def test_symbols_are_found_in_cells_and_in_magics(repo):
    workspace = repo.add({"a.ipynb": SALES, "r.ipynb": notebook(kernel="R"), "broken.ipynb": b"{"}).workspace
    assert [(each.start, each.end) for each in by_name.find_definition(workspace, "double")] == [(5, 7)]
    assert "double" in [each.name for each in by_name.outline(workspace, "a.ipynb")]
    assert [line.split(": ")[0] for line in repo.cli("find", "double", "--references").out.splitlines()[:2]] == [
        "a.ipynb:19",
        "a.ipynb:20",
    ]
    assert [workspace.kernel(path) for path in workspace.files()] == ["python", None, "r"]
    assert workspace.source("broken.ipynb").data == b"{"


def test_running_the_notebook_stops_neither_a_choice_of_hunks_nor_undo(repo):
    repo["a.ipynb"] = SALES
    waiting = repo.exec('replace(read("a.ipynb"), "double", "twice")', "--manual")
    assert (waiting.code, "PRIVATE" in waiting.out) == (3, False)
    repo["a.ipynb"] = run_again(SALES)
    repo.approve("--approve", "--hunks", "1")
    assert repo["a.ipynb"].encode() == run_again(SALES).replace(b"def double", b"def twice")
    repo["a.ipynb"] = repo["a.ipynb"].replace("LATER", "LAST").replace("step8 = 8", "mine = 8")
    assert repo.cli("undo").code == 0
    assert repo["a.ipynb"].encode() == run_again(SALES).replace(b"LATER", b"LAST").replace(b"step8 = 8", b"mine = 8")


def test_a_person_edits_the_cells_of_a_waiting_change_and_a_secret_in_them_survives(repo):
    repo["a.ipynb"] = saved = notebook(cell("password = 'Zq8xK2mé\\vT9pLw4'\nx = 1"))
    waiting = repo.exec('write("a.ipynb", read("a.ipynb").text.replace("x = 1", "x = 2"))', "--manual")
    with closing(Engine()) as engine:
        text = engine.proposed_files(run := waiting.status["run"])["a.ipynb"]
        assert text.startswith(b"# %%\npassword = '[secret:")
        engine.submit(Answer(run, approved=True, files={"a.ipynb": text.replace(b"x = 2", b"x = 3")}))
    assert "T9pLw4" not in waiting.out + repo.json("resume").out
    assert repo["a.ipynb"].encode() == saved.replace(b"x = 1", b"x = 3")


@pytest.mark.parametrize(
    ("kernel", "old", "new", "error"),
    [
        ("python", "x = 1", "x = (1", "a.ipynb:2: new syntax error"),
        ("python", "x = 1", "if x:\n# %%\n    pass", "a.ipynb:3: new syntax error"),
        ("python", "x = 1", "if x:\n    !ls\ny = %time f()\nawait y", ""),
        ("python", "not python", "still not python", ""),
        ("R", "x = 1", "x <- function() {}", ""),
    ],
)
def test_each_python_cell_must_parse_unless_it_did_not_before(repo, kernel, old, new, error):
    workspace = repo.add({"a.ipynb": notebook(cell("x = 1"), cell("this is not python !"), kernel=kernel)}).workspace
    change = edits.replace(workspace, [workspace.whole("a.ipynb")], old, new)
    assert new_syntax_errors(workspace, change).partition(": new syntax error")[0] == error.partition(": ")[0]


def test_a_diff_says_when_more_than_the_cells_change_and_is_then_one_hunk(repo):
    workspace = repo.add({"a.ipynb": SALES}).workspace
    change = (workspace.changed_to("a.ipynb", workspace.version("a.ipynb"), run_again(SALES).replace(b"double", b"f")),)
    diff = diffs.unified(workspace, change)
    assert ("such as outputs" in diff, "ROW" in diff, len(hunks.split(workspace, change))) == (True, False, 1)


def test_a_review_reads_cells_however_large_the_outputs(repo):
    large = SALES.replace(b"PRIVATE ROW", b"PRIVATE ROW " * 25_000)
    repo.add({"a.ipynb": large, "b.ipynb": SALES}).commit()
    repo.add({"a.ipynb": large.replace(b"n + 2", b"n * 2"), "b.ipynb": run_again(SALES)})
    shown = repo.cli("review", "--no-model").out
    assert ("double" in shown, "b.ipynb: only outputs" in shown, "ROW" in shown) == (True, True, False)
