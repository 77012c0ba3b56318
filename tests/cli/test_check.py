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


def case(name, body, head="import calc\n"):
    return f"{head}def test_{name}():\n    {body}\n"


CALC = "RATE = {'vat': 20}\ndef add(a, b):\n    return a + b\ndef mul(a, b):\n    return a * b\n"
BROKEN = {"calc.py": CALC.replace("a + b", "0")}
ADD = case("add", "assert calc.add(2, 3) == 5")
CASES = "import calc, pytest\n@pytest.mark.parametrize('a, b', [{}])\ndef test_add(a, b): assert calc.add(a, 0) == b\n"
SUBTEST = (
    "import unittest, calc\nclass T(unittest.TestCase):\n    def test_add(self):\n        with self.subTest(i=1):\n"
    "            {}self.assertEqual(calc.add(2, 3), 5)\n"
)
CACHED = "import calc, os\nif not os.path.exists('made'): open('made', 'w').write(str(calc.add(2, 3)))\n"
# What is committed, what is then changed, and the exit code.
HIDDEN_BREAKS = {
    "a new folder": (
        {"locales/en/m": "hi", "tests/test_a.py": case("a", "for d in os.listdir('locales'): assert open(f'locales/{d}/m').read() == 'hi'", "import os\n")},
        {"locales/de/m": "hallo"},
        1,
    ),
    "a near test spoils a far one": (
        {"tests/test_a.py": ADD, "tests/test_z.py": case("z", "assert calc.RATE")},
        {"calc.py": CALC.replace("return a + b", "RATE.clear()\n    return a + b")},
        1,
    ),
    "a test that cannot run alone": (
        {"tests/test_a.py": case("a", "pass", "import os\nos.two = 2\n"), "tests/test_calc.py": case("add", "assert calc.add(os.two, 3) == 5", "import calc, os\n")},
        BROKEN,
        1,
    ),
    "a file that the tests keep": ({".gitignore": "made\n", "tests/test_a.py": case("a", "assert open('made').read() == '5'", CACHED)}, BROKEN, 1),
    "a build of the new code": (
        {".gitignore": "dist\n", "tests/test_a.py": ADD.replace("import calc", "from dist import calc")},
        BROKEN | {"dist/calc.py": BROKEN["calc.py"]},
        5,
    ),
    "a similar test in its place": ({"tests/test_a.py": ADD}, BROKEN | {"tests/test_a.py": case("mul", "assert calc.mul(2, 3) == 6")}, 1),
    "other parameters": ({"tests/test_a.py": CASES.format("(1, 1)")}, BROKEN | {"tests/test_a.py": CASES.format("(0, 0)")}, 1),
    "a skipped subtest": ({"tests/test_a.py": SUBTEST.format("")}, BROKEN | {"tests/test_a.py": SUBTEST.format("self.skipTest('no'); ")}, 1),
    "line ends that git converts": (
        {".gitattributes": "*.csv text eol=crlf\n", "d.csv": "1\r\n", "tests/test_a.py": case("a", "assert open('d.csv', 'rb').read() == b'1\\r\\n'")},
        {"d.csv": "2\r\n"},
        1,
    ),
    "its only test is deselected": ({"pytest.ini": "[pytest]\naddopts = -k far\n", "tests/test_a.py": ADD}, BROKEN, 5),
    "a syntax error that no test meets": ({}, {"calc.py": "def add(:\n"}, 1),
    "a new doctest": ({"pytest.ini": "[pytest]\naddopts = --doctest-modules\n"}, {"calc.py": f'"""\n>>> 1\n2\n"""\n{CALC}'}, 1),
}  # fmt: skip
RANDOM = "import pytest, uuid\n@pytest.mark.parametrize('u', [uuid.uuid4().hex])\ndef test_old(u): assert False\n"
HARMLESS = {
    "an old failure with a random id": ({"tests/test_a.py": RANDOM}, {"calc.py": f"# A note.\n{CALC}"}, 0),
    "an old failure beside a file that tests write": (
        {".gitignore": "made\n", "tests/test_a.py": ADD + case("old", "assert False", CACHED)},
        {"calc.py": f"# A note.\n{CALC}"},
        0,
    ),
    "a test renamed with its function": (
        {"tests/test_a.py": ADD},
        {"calc.py": CALC.replace("add", "plus"), "tests/test_a.py": ADD.replace("add", "plus")},
        0,
    ),
    "a test renamed and reworked": ({"tests/test_a.py": ADD}, {"tests/test_a.py": case("sum", "assert calc.add(2, 4) == 6")}, 0),
}  # fmt: skip


@pytest.mark.parametrize("name", HIDDEN_BREAKS | HARMLESS)
def test_a_break_is_not_verified_however_it_hides_and_its_harmless_twin_is(repo, name):
    before, after, code = (HIDDEN_BREAKS | HARMLESS)[name]
    repo.add({"calc.py": CALC, "tests/test_far.py": "def test_far(): pass\n"} | before).commit()
    outcome = repo.add(after).json("check", "--check", PYTEST)
    assert outcome.code == code, outcome.status


def test_near_tests_in_another_package_are_listed_as_not_run(repo, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    repo.add(
        {"lib/pytest.ini": "", "lib/calc.py": CALC, "lib/tests/test_a.py": ADD, "app/tests/test_b.py": ADD}
    ).commit()
    repo["lib/calc.py"] += "# A note.\n"
    assert names(repo.json("check"), "not_run") == ["app/tests/test_b.py"]


def test_a_mere_copy_of_the_old_tree_writes_to_no_real_file(repo, no_sandbox):
    repo.add(
        {
            ".gitignore": "data\n",
            "data/out": "",
            "calc.py": CALC,
            "tests/test_a.py": case("a", "open('data/out', 'w').write(str(calc.add(2, 3)))"),
        }
    )
    repo.commit()
    repo.add(BROKEN).json("check", "--check", PYTEST)
    assert repo["data/out"] == "0"
