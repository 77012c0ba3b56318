"""What a run does about the lines and files that its refactorings could not prove."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from pilotage.api import Assistant
from pilotage.batch import job
from pilotage.bridges.mcp_server import Tools
from pilotage.engine.actions import mend_leftovers
from pilotage.places import home
from pilotage.records.commands import Start
from pilotage.records.reports import Leftover, Report
from pilotage.refactor import operations
from pilotage.refactor.report import Refactoring
from pilotage.tools.changes import edits
from tests.engine.leftover_shop import RENAME, USE, plan, shop


@pytest.fixture
def computed(repo, monkeypatch, user_settings, no_sandbox):
    return shop(repo, monkeypatch, user_settings)


def places(outcome):
    return {each["number"]: f"{each['path']}:{each['line']}" for each in outcome.status["leftovers"]}


def test_open_leftovers_exit_5_follow_their_lines_and_are_closed_by_an_edit_or_a_decision(repo, computed):
    told = repo.cli(*RENAME, "--auto")
    assert (told.code, len(computed), repo["use.py"]) == (5, 1, USE)
    assert re.search(
        r"1\. use.py:2: the type of x is unknown\s+is: +return x.total\(\)\s+take: +return x.amount", told.out
    )
    assert "3 leftovers in code are open." in told.out

    repo["use.py"] = "# é\r\n" + USE.replace("return y.total()", "return y.amount()").replace("    ", "\t")
    assert places(again := repo.json("resume")) == {1: "use.py:3", 3: "use.py:11"}
    assert again.code == 5
    for words, complaint in (
        ("--take 2", "no open leftover 2"),
        ("--take 3", "no suggestion"),
        ("--take 1 --leave 1", "both"),
        ("--take 3-1", "not a list"),
        ("--accept-unread", "no unread file"),
        ("--approve --take 1", "alone"),
    ):
        refused = repo.cli("answer", *words.split())
        assert (refused.code, complaint in refused.err) == (2, True), refused.err

    assert repo.cli("undo").code == 0
    assert repo.json("show").status["leftovers"] == []
    assert repo.cli("undo").code == 0
    done = repo.approve("--take", "1", "--leave", "rest")
    assert (done.code, done.status["leftovers"], done.status["calls"]) == (0, [], 0)
    assert repo["use.py"].startswith("# é\r\ndef first(x):\r\n\treturn x.amount()\r\n")


def test_decisions_at_the_gate_hold_and_the_refactoring_is_computed_again_only_if_it_must_be(repo, computed):
    waiting = repo.json(*RENAME)
    assert (waiting.code, len(places(waiting))) == (3, 3)
    repo["notes.md"] = "Nothing of interest.\n"
    assert repo.cli("answer", "--take", "2", "--leave", "3").code == 0
    assert (repo.json("resume").code, len(computed)) == (3, 1)
    ended = repo.approve()
    assert (ended.code, places(ended), len(computed)) == (5, {1: "use.py:2"}, 1)
    assert "y.amount()" in repo["use.py"]

    repo.add({"cart.py": repo["cart.py"].replace("amount", "total"), "use.py": USE})
    assert repo.json(*RENAME).code == 3
    repo["use.py"] = "def early(z):\r\n    return z.total()\r\n" + USE
    ended = repo.approve("--approve", "--take", "1-2", "--leave", "3")
    assert (ended.code, places(ended), len(computed)) == (5, {4: "use.py:2"}, 3)
    assert repo["use.py"].count(".amount()") == 2

    repo["cart.py"] = repo["cart.py"].replace("amount", "total")
    assert repo.json(*RENAME).code == 3
    assert (rejected := repo.approve("--reject")).status["leftovers"] == []
    assert rejected.code == 1


def test_a_new_mention_outside_code_has_it_computed_again_and_a_failing_check_outranks_leftovers(repo, computed):
    repo.json(*RENAME, "--check", "grep total cart.py")
    repo["page.html"] = "{{ x.total }}\n"
    failed = repo.approve()
    assert (failed.code, len(computed), len(places(failed))) == (1, 2, 3)
    assert failed.status["summary"].endswith("3 leftovers in code are open.")


def test_a_batch_tells_of_leftovers_and_finishes_them_on_a_second_try(repo, computed, model, committer):
    repo.commit()
    model.script(coder=":e use.py\n:2s/total/amount/\n:leave 2,3 strangers")

    def batch(**options):
        start = Start(repo.root, "exec", plan(), {"mode": "auto", "commit": True} | options, worktree=True, group="b")
        return job.work(job.Job(start, home()))

    first, again, last = batch(), batch(), batch(finish=True)
    assert (first.exit_code, len(first.leftovers), again.skipped) == (5, 3, True)
    assert (last.exit_code, last.leftovers, model.roles) == (0, (), ["coder"])
    assert "x.amount()" in repo.git("show", f"{last.branch}:use.py")


def test_a_run_that_was_paused_before_results_and_kinds_were_stored_goes_on(repo, computed, tmp_path):
    assert repo.json(*RENAME).code == 3
    with closing(sqlite3.connect(tmp_path / "home/pilotage.db")) as store, store:
        [(data,)] = store.execute("SELECT data FROM events WHERE json_extract(data, '$.basis') IS NOT NULL")
        report = json.loads(data)["report"]
        lines = [
            {key: each[key] for key in ("path", "start", "end", "version", "name")} for each in report["leftovers"]
        ]
        old = {"report": {"summary": report["summary"], "broken": [], "leftovers": lines}}
        store.execute("UPDATE events SET data = ? WHERE data = ?", (json.dumps(old), data))
    assert repo.json("show").status["leftovers"] == []
    assert len(places(repo.approve())) == 3
    assert "def amount" in repo["cart.py"]


def test_a_line_that_another_refactoring_rewords_or_moves_stays_open(repo, computed):
    repo["use.py"] = "def rate():\n    return 2\n\n\ndef first(x):\n    return x.total() * rate() * x.size()\n"
    repo["cart.py"] += "\n    def size(self):\n        return 1\n"
    steps = 'rename_symbol("cart.py:Cart.size", "length")\nrename_symbol("use.py:rate", "tax")\n'
    outcome = repo.exec(f'{plan()}\n{steps}move_symbols("use.py:first", "other.py")')
    assert [(each["path"], each["suggestion"].strip()) for each in outcome.status["leftovers"]] == [
        ("other.py", "return x.amount() * tax() * x.size()"),
        ("other.py", "return x.total() * tax() * x.length()"),
    ]
    assert repo.approve("--take", "1,2").code == 0
    assert "return x.amount() * tax() * x.length()" in repo["other.py"]


def test_run_hands_leftovers_to_the_coder_with_no_planner_round(repo, computed, model):
    model.script(planner=plan(), coder=":e use.py\n:2s/total/amount/\n:leave 3 a key of the API\n:6s/total/amount/")
    assert repo.json("run", "Call it amount", "--manual").code == 3
    repo.approve()
    waiting = repo.approve()
    assert (waiting.code, "+    return x.amount()" in waiting.status["gate"]["content"]) == (3, True)
    assert (repo.approve().code, model.roles) == (0, ["planner", "coder", "summarizer"])
    [prompt] = model.prompts("coder")
    for part in ("Renamed", "+    def amount", "1|def first(x):", "1. use.py:2: the type of x is unknown"):
        assert part in prompt
    for part in ("suggestion: return x.amount()", "Never change a stranger", "value that a test expects"):
        assert part in prompt
    assert "use.py:10 (the Coder: a key of the API)" in model.prompts("summarizer")[0]
    assert "edit only what imports, scopes or types prove" in model.requests[0]["system"]


def test_what_the_coder_cannot_decide_goes_to_the_planner_once_and_then_to_the_person(repo, computed, model):
    model.script(
        planner=[plan(), 'memento(read("cart.py"))\nanswer("Look again.")'],
        coder=[":need the callers", ":leave 1-2 3rd-party objects"],
    )
    outcome = repo.json("run", "Call it amount", "--auto")
    assert (outcome.code, places(outcome)) == (5, {3: "use.py:10"})
    assert model.roles == ["planner", "coder", "planner", "coder", "summarizer"]
    for part in ("the Coder went through 3 leftovers", "use.py:2: the type of x is unknown", "It needs: the callers"):
        assert part in model.prompts("planner")[1]
    assert "## cart.py" in model.prompts("coder")[1]
    assert repo.approve("--leave", "3").code == 0


def test_finish_works_in_bounded_batches_within_the_budget(repo, computed, model, monkeypatch):
    def leave_all(prompt):
        return f":leave {','.join(re.findall(r'^([0-9]+)[.] ', prompt, re.M))} strangers"

    repo["use.py"] = "".join(f"def f{n}(x):\n    return x.total()\n" for n in range(70))
    model.script(coder=leave_all)
    monkeypatch.setattr(mend_leftovers, "MOST_BATCHES", 2)
    assert (repo.json(*RENAME, "--auto").code, model.roles) == (5, [])
    assert (repo.json("resume", "--finish", "--budget", "0").code, model.roles) == (4, [])
    stopped = repo.json("resume", "--budget", "5")
    assert (stopped.code, stopped.status["summary"]) == (0, "")
    assert [prompt.count("suggestion: ") for prompt in model.prompts("coder")] == [30, 30, 10]

    repo["cart.py"] = repo["cart.py"].replace("amount", "total")
    stopped = repo.json(*RENAME, "--auto", "--finish")
    assert (stopped.code, len(places(stopped)), "10 remain" in stopped.status["summary"]) == (1, 10, True)


def test_an_edit_of_the_coders_that_the_person_rejects_stays_open(repo, computed, model):
    model.script(coder=":e use.py\n:2s/total/amount/\n:leave 2,3 strangers")
    repo.json(*RENAME, "--finish")
    repo.approve()
    rejected = repo.approve("--reject")
    assert (rejected.code, len(places(rejected)), repo["use.py"]) == (1, 3, USE)
    assert (repo.approve("--leave", "2-3").code, model.roles) == (5, ["coder"])
    assert (repo.json("resume", "--finish", "--auto").code, model.roles) == (0, ["coder", "coder"])


def test_a_link_is_kept_from_the_coder_and_its_suggestion_or_a_notebooks_can_be_taken(
    repo, computed, model, monkeypatch
):
    def move(workspace, *_):
        link, cells = workspace.version("latest").blob, workspace.whole("n.ipynb").version
        found = (
            Leftover("latest", 1, 1, link, "", "code", "a link to it", "basket.py"),
            Leftover("n.ipynb", 2, 2, cells, "", "code", "a string", "load('basket')"),
        )
        return Refactoring(edits.write(workspace, "basket.py", "", {}), Report("Moved.", (), found))

    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": 7, "source": ["load('cart')"]}
    repo["n.ipynb"] = notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    (repo.root / "latest").symlink_to("cart.py")
    monkeypatch.setattr(operations, "move_file", move)
    model.script(coder=":need more")
    assert places(repo.json("move", "cart.py", "basket.py", "--auto", "--finish")) == {1: "latest:1", 2: "n.ipynb:2"}
    assert ["latest" in prompt for prompt in model.prompts("coder")] == [False]
    assert places(repo.approve("--take", "1,2")) == {}
    assert (str((repo.root / "latest").readlink()), repo["n.ipynb"]) == (
        "basket.py",
        notebook.replace("cart", "basket"),
    )


def test_finish_with_no_key_changes_nothing(repo, computed):
    assert (repo.cli(*RENAME, "--auto", "--finish").code, computed) == (2, [])


def test_unread_files_block_until_accepted_and_a_commit_says_what_is_open(repo, computed, committer):
    repo["wide.py"] = "x.total()\n".encode("utf-16")
    repo.commit()
    with Assistant(repo.root) as assistant:
        run = assistant.start("rename", plan=plan(), mode="auto", commit=True)
        assert (run.exit_code, run.unread, len(run.leftovers)) == (5, ("wide.py: it is in UTF-16",), 3)
        assert "It is unfinished. 3 leftovers" in repo.git("log", "-1")
        assistant.settle(run.id, take=[1, 2], leave=[3])
        assert assistant.resume(run.id).summary == "1 file that may hold a use could not be read."
    assert "wide.py: it is in UTF-16" in repo.cli("show").out
    assert repo.approve("--accept-unread").code == 0
    assert (repo.git("status", "--porcelain", "-uno"), repo.git("log", "--oneline").count("\n")) == ("", 3)


def test_another_assistant_is_given_the_leftovers_and_no_model_is_called(repo, computed, monkeypatch):
    monkeypatch.setenv("PILOTAGE_FINISH", "true")
    with closing(Tools(repo.root)) as tools:
        assert "1. use.py:2" in tools.rename_symbol("cart.py:Cart.total", "amount", preview=True)
        told = tools.rename_symbol("cart.py:Cart.total", "amount")
    assert ("It is unverified." in told, "3. use.py:10" in told) == (True, True)
