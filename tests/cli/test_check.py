"""`pilotage check`: the verdict on anyone's change."""

import sys

import pytest

from tests.engine.projects import DOUBLE, PYTEST, SHOP, evidence, names

pytestmark = pytest.mark.usefixtures("sandbox")


@pytest.fixture
def shop(repo, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    repo.add(SHOP | {"pytest.ini": "", "tests/test_old.py": "def test_old(): assert False\n"}).commit()
    return repo


@pytest.mark.parametrize(("new", "code", "word"), [("2 * n", 0, "Verified."), ("n + 2", 1, "Failed.")])
def test_it_judges_the_uncommitted_change_and_writes_nothing(shop, new, code, word):
    shop["shop.py"] = SHOP["shop.py"].replace("n * 2", new)
    before = shop.tree(), shop.tree(git=True)
    outcome = shop.cli("check")
    assert (outcome.code, word in outcome.out, (shop.tree(), shop.tree(git=True))) == (code, True, before)


def test_a_committed_branch_needs_a_base(shop):
    shop.git("branch", "trunk")
    shop.add({"shop.py": SHOP["shop.py"].replace("n * 2", "n + 2")}).commit()
    refused = shop.cli("check")
    assert (refused.code, "Nothing differs from HEAD" in refused.err, "--base" in refused.err) == (2, True, True)
    assert names(shop.json("check", "--base", "trunk"), "failing") == [DOUBLE]
    assert shop.cli("check", "--base", "absent").code == 2


def test_prove_lists_the_hunks_that_no_test_notices(shop, monkeypatch):
    gap = "\n" * 10
    shop.add({"shop.py": f"LIMIT = 1{gap}{SHOP['shop.py'].replace('n * 2', 'n + 2')}"}).commit()
    shop["shop.py"] = f"LIMIT = 2{gap}{SHOP['shop.py']}"

    found = evidence(shop.json("check", "--prove"))
    monkeypatch.setenv("PILOTAGE_PROVE_TIMEOUT", "0.01")
    hurried = shop.json("check", "--prove")

    assert (found["unnoticed"], found["noticed"], found["mended"]) == (["shop.py:1-4"], 1, [DOUBLE])
    assert (evidence(hurried)["unnoticed"], len(names(hurried, "not_run"))) == ([], 2)


@pytest.mark.parametrize(("new", "code"), [("2 * n", 5), ("n + 2", 1)])
def test_in_a_mere_copy_of_the_old_tree_a_regression_shows_but_no_failure_is_called_old(shop, no_sandbox, new, code):
    shop["shop.py"] = SHOP["shop.py"].replace("n * 2", new)
    outcome = shop.json("check", "--check", PYTEST)
    assert (outcome.code, evidence(outcome)["old"]) == (code, [])


def test_undo_passes_over_a_check(shop):
    shop.exec('write("notes.md", "x")', "--auto", "--check", "true")
    shop.cli("check", "--check", "true")
    assert (shop.cli("undo").code, "notes.md" in shop) == (0, False)
