"""`review --verify`: probes in the sandbox, fixes that they judge, and the evidence of the checks."""

import json

import pytest

from pilotage.engine.review import probe_runs
from pilotage.records import evidence
from pilotage.reviewer import probes
from tests.reviewer.scripts import claims, finding, reviewer, statuses

SOUND, FAULTY = "def half(n):\n    return n / 2\n", "def half(n):\n    return n // 2\n"
CLAIM = "Odd numbers are rounded down."


def probe(check, path="probe_half.py", command="python3 -S probe_half.py"):
    return f"{json.dumps({'path': path, 'command': command})}\n```python\nfrom a import half\n{check}\n```"


def verdict(result):
    return json.dumps({"verdict": result, "why": "See the output."})


SHOWS_IT = probe("open('a.py', 'a').write('# spoilt')\nassert half(3) == 1.5, half(3)")


@pytest.fixture
def verify(repo, model, sandbox):
    repo.add({"a.py": SOUND}).commit()
    repo["a.py"] = FAULTY

    def run(*replies, options=()):
        model.script(reviewer=reviewer(finding(2, CLAIM), on_finding=replies))
        return repo.json("review", "--verify", "--no-checks", *options)

    return run


def test_a_finding_is_reproduced_once_and_the_tree_is_not_touched(verify, repo, model):
    before = repo.tree()
    replies = ("```lookup\nold('half')\n```", probe("", path="a.py"), SHOWS_IT, verdict("reproduced"))

    [found] = verify(*replies).of("finding")

    assert (found["verification"]["result"], found["verification"]["old"]) == ("reproduced", "")
    assert "AssertionError: 1" in found["verification"]["new"]
    assert repo.tree() == before
    last = model.prompts("reviewer")[-1]
    assert ["return n / 2" in last, "a.py exists already" in last, "On the old tree it passes" in last] == [True] * 3
    assert "python" in last.partition("# How tests are run here")[2].partition("\n\n")[0]
    calls = len(model.requests)
    assert (verify(*replies).of("finding")[0]["verification"], len(model.requests)) == (found["verification"], calls)
    assert "assert half(3) == 1.5" in repo.cli("findings", "--probe", "f1").out


def test_a_refuted_finding_is_dropped_and_counted_and_can_be_restored(verify, repo):
    outcome = verify(probe("assert half(4) == 2"), verdict("refuted"))
    assert (outcome.code, claims(outcome), outcome.status["refuted"]) == (0, [], 1)
    assert "1 refuted" in repo.cli("review").out
    assert claims(repo.json("findings", "--restore")) == [CLAIM]
    assert repo.json("review").code == 1


def test_a_finding_that_the_person_kept_outlasts_its_refutation(verify, repo, model):
    model.script(reviewer=finding(2, CLAIM))
    repo.json("review")
    repo.json("findings", "--keep")
    assert statuses(verify(probe("assert half(4) == 2"), verdict("refuted"))) == {CLAIM: "kept"}


@pytest.mark.parametrize(
    ("replies", "reason"),
    [
        ([probe("assert half(4) == 2"), verdict("reproduced")], "passes on the new tree"),
        ([SHOWS_IT, verdict("refuted")], "fails on the new tree"),
        ([probe("assert half(4) == 3"), verdict("reproduced")], "old tree in the same way"),
        ([probe("", command="no-such-program"), verdict("reproduced")], "cannot run"),
        ([verdict("refuted")], "See the output."),
        ([probe("", path=".github/x.py")], "no name for a test"),
    ],
)
def test_a_verdict_that_no_probe_bears_out_leaves_the_finding_unchecked(verify, replies, reason):
    [found] = verify(*replies).of("finding")
    assert (found["verification"]["result"], reason in found["verification"]["reason"]) == ("unchecked", True)


def test_a_probe_that_hangs_leaves_the_finding_unchecked(verify, monkeypatch):
    monkeypatch.setattr(probe_runs, "PROBE_SECONDS", 0.3)
    outcome = verify(probe("import time; time.sleep(600)"), verdict("reproduced"))
    assert (outcome.code, outcome.of("finding")[0]["verification"]["result"]) == (1, "unchecked")


def test_no_probe_runs_outside_the_sandbox_or_against_a_policy(verify, model, monkeypatch, user_settings):
    monkeypatch.setenv("PILOTAGE_SANDBOX", "false")
    assert "only in the sandbox" in verify(SHOWS_IT).of("finding")[0]["verification"]["reason"]
    assert len(model.requests) == 1
    monkeypatch.delenv("PILOTAGE_SANDBOX")
    user_settings('[[policies]]\ntool = "shell"\ncommand = "python3 *"\ndecision = "request"')
    assert "A policy" in verify(SHOWS_IT).of("finding")[0]["verification"]["reason"]


def test_what_is_staged_is_probed_and_not_the_working_tree(verify, repo):
    repo.git("add", "a.py")
    repo["a.py"] = SOUND
    [found] = verify(SHOWS_IT, verdict("reproduced"), options=["--staged"]).of("finding")
    assert found["verification"]["result"] == "reproduced"


def test_a_fix_is_judged_by_the_probe_which_can_be_kept_as_a_test(verify, repo, model):
    verify(SHOWS_IT, verdict("reproduced"))
    model.script(planner='replace(read("a.py"), "n // 2", "int(n / 2)")', reviewer='{"fault": 1, "fixed": true}')

    assert repo.json("findings", "--fix", "f1", "--auto", "--check", "true").code == 1
    assert "assert half(3) == 1.5" in model.prompts("planner")[0]
    assert repo.json("findings").of("finding")[0]["note"] == "Its probe still fails."

    model.script(planner='replace(read("a.py"), "int(n / 2)", "n * 0.5")', reviewer="none")
    assert repo.json("findings", "--fix", "f1", "--auto", "--check", "true").code == 0
    assert statuses(repo.json("findings", "--keep-probe")) == {CLAIM: "fixed"}
    assert "assert half(3) == 1.5" in repo["probe_half.py"]
    repo["probe_half.py"] = "mine"
    assert ("exists already" in repo.cli("findings", "--keep-probe").err, repo["probe_half.py"]) == (True, "mine")


def test_the_checks_evidence_stands_beside_the_units(repo, sandbox):
    test = (
        "import unittest\nimport a\nclass T(unittest.TestCase):\n    def test(self):\n        assert a.half(4) == {}\n"
    )
    other = "\n" * 9 + "def third(n):\n    return n / {}\n"
    repo.add({"a.py": "def half(n):\n    return n\n" + other.format(3), "test_a.py": test.format(4)}).commit()
    before = repo.add({"a.py": SOUND + other.format(4), "test_a.py": test.format(2)}).tree()
    repo["../home/pilotage.toml"] = 'slow_checks = ["touch litter && python3 -m unittest"]'

    outcome = repo.json("review", "--verify", "--no-model")

    assert {unit["name"]: unit["unnoticed"] for unit in outcome.of("unit") if unit["unnoticed"]} == {
        "third": ["a.py:10-13"]
    }
    assert (outcome.of("evidence")[0]["passed"], repo.tree()) == (1, before)


def test_the_probes_writer_is_shown_the_test_that_imports_the_code_and_its_fixtures(verify, repo, model):
    tests = {"tests/test_sums.py": "from a import half  # like this\ndef test(): pass\n"}
    tests |= {"tests/test_zoo.py": "def test(): a = 'a, a and a'\n", "a_test.py": "from a import half  # no test_zoo\n"}
    repo.add(tests | {"tests/conftest.py": "def shop(tmp_path):\n    pass\n"}).git("add", "tests", "a_test.py")
    repo.git("commit", "-m", "tests")
    verify(verdict("unchecked"))
    prompt = model.prompts("reviewer")[-1]
    assert ["# like this" in prompt, "def shop(tmp_path)" in prompt, "test_zoo" in prompt] == [True, True, False]


def test_of_a_long_output_the_failure_is_kept_and_not_the_banners():
    failed = evidence.Test("t.py::test", "t.py", "failed", "E  assert 1 == 1.5")
    noise = "==== a banner ====\n" * 500
    reports = (evidence.RunnerReport("pytest", (failed,)),)
    assert probes.output(evidence.Reading(1, noise + failed.detail + noise, reports=reports)).endswith(failed.detail)
