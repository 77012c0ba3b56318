"""When checks run, with whose approval, and on which tree."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from pilotage.engine.engine import Engine
from pilotage.engine.session import head_start
from pilotage.records.commands import Skip, Steer
from pilotage.records.errors import UsageError
from pilotage.tools.servers.connection import Connection
from tests.conftest import wait_for
from tests.engine.projects import BREAK, HANGING_TEST, HARMLESS, PYTEST, SHOP, evidence


def purposes(outcome):
    return [each["purpose"] for each in outcome.of("check_began")]


@pytest.mark.parametrize(
    ("check", "why"),
    [
        ("no-such-program", "could not start"),
        (f"{sys.executable} -m no_such_module", "No module named no_such_module"),
        ("sleep 30", "timed out"),
        (f"{sys.executable} -m unittest", "ran no test"),
        (f"{sys.executable} -c 'import unittest; unittest.main()'", "ran no test"),
        (f"{sys.executable} -m pytest -q -p no:cacheprovider", "ran no test"),
    ],
)
def test_a_check_that_proves_nothing_leaves_the_run_unverified(repo, monkeypatch, check, why):
    monkeypatch.setenv("PILOTAGE_CHECK_TIMEOUT", "0.2" if "sleep" in check else "60")
    outcome = repo.exec('write("a", "1")', "--auto", "--check", "true", "--check", check)
    assert outcome.code == 5
    assert why in outcome.status["summary"]


def test_detected_checks_are_approved_once_for_a_repository(repo, no_sandbox):
    repo["Makefile"] = "test:\n\t@true\n"
    waiting = repo.exec('write("a", "1")')
    assert (waiting.status["gate"]["content"], waiting.of("check_began")) == ("make test", [])

    assert repo.approve().code == 0
    assert repo.exec('write("a", "2")').code == 0


def test_declined_checks_do_not_run(repo, no_sandbox):
    repo["Makefile"] = "test:\n\t@touch ran\n"
    repo.exec('write("a", "1")')
    assert (repo.approve("--reject").code, set(repo.tree())) == (5, {"Makefile", "a"})


def test_a_repositorys_own_settings_cannot_approve_anything(repo):
    repo["pilotage.toml"] = 'checks = ["touch ran"]\nallow = ["*"]\nmode = "auto"\n'

    waiting = repo.json("exec", repo.plan('write("a", "1")'))

    assert (waiting.status["gate"]["kind"], len(waiting.of("warned"))) == ("change", 1)
    assert (repo.approve().status["gate"]["content"], "ran" in repo) == ("touch ran", False)


def test_removing_a_check_does_not_pass_it(repo):
    repo["Makefile"] = "lint:\n\t@true\ntest:\n\t@true\n"
    assert repo.exec('edit(":e Makefile\\n:3,4d")', "--auto", "--allow", "make *").code == 1


@pytest.mark.parametrize(
    "check",
    [f"{PYTEST} typo.py", f"{PYTEST} --no-such-flag", f"{sys.executable} typo.py", "make tset", "false && true"],
)
def test_an_old_failure_that_keeps_the_rest_from_running_proves_nothing(repo, check):
    repo["test_a.py"] = "def test_old(): assert False\ndef test_other(): pass\n"
    assert repo.exec('write("a", "1")', "--auto", "--check", check).code == 5


def test_a_check_that_passed_before_and_cannot_start_now_has_failed(repo):
    repo["check.sh"] = "true\n"
    assert repo.exec('write("check.sh", "no-such-program\\n")', "--auto", "--check", "sh check.sh").code == 1


def test_checks_run_again_after_a_stop(buggy, model):
    model.script(summarizer="?")
    buggy.json("run", "mend double", "--auto")
    buggy["calc.py"] = "def double(n):\n    return undefined\n"
    model.script(planner='answer("No.", done=False)', summarizer="solved: yes\nacceptable: yes")
    assert buggy.json("resume").code == 1


def test_a_server_that_started_while_the_model_thought_does_the_rename(repo, model, monkeypatch):
    monkeypatch.setattr(head_start, "DELAY_SECONDS", 0)
    started, start = [], Connection.start
    monkeypatch.setattr(Connection, "start", lambda self: started.append(start(self)))
    repo["a.py"] = "class A:\n    def old_name(self): ...\nA().old_name()\n"
    model.script(planner=lambda _: wait_for(lambda: started) or 'rename_symbol("A.old_name", "new")')

    repo.json("run", "rename old_name", "--auto")

    assert (len(started), repo["a.py"].count("new")) == (1, 2)


def test_the_write_comes_first_and_a_passing_command_runs_once(repo, sandbox):
    kinds = [line["type"] for line in repo.exec('write("a", "1")', "--auto", "--check", "true").lines]
    assert [kind for kind in kinds if kind in ("change_applied", "check_began")] == ["change_applied", "check_began"]


@pytest.mark.parametrize("plan", ['answer("ok")', 'shell("python3 -V")\nanswer("ok")'])
def test_a_question_or_a_command_that_changes_nothing_starts_no_check(repo, model, sandbox, monkeypatch, plan):
    monkeypatch.setattr(head_start, "DELAY_SECONDS", 0)
    repo["Makefile"] = "test:\n\ttouch began\n"
    model.script(planner=plan)
    assert (repo.json("run", "task", "--auto").code, "began" in repo) == (0, False)


def test_a_tree_that_was_just_checked_is_not_checked_again(repo, model, sandbox):
    model.script(
        planner=['write("a", "1")', 'shell("python3 -V")\nanswer("It is all there.")'],
        summarizer=["solved: no\nacceptable: yes\nsummary: Is it?", "solved: yes\nacceptable: yes"],
    )
    outcome = repo.json("run", "task", "--auto", "--check", "true")
    assert (outcome.code, len(outcome.of("checks_ended")), purposes(outcome)) == (0, 2, [""])
    assert "shell('python3 -V') -> exit 0\nPython 3" in model.prompts("summarizer")[-1]


def test_evidence_lapses_when_someone_edits_before_the_verdict(repo, model, sandbox):
    def edit_meanwhile(_):
        repo["b"] = "bad"
        return "solved: yes\nacceptable: yes"

    model.script(planner='write("a", "1")', summarizer=edit_meanwhile)
    outcome = repo.json("run", "task", "--auto", "--check", "test ! -e b")
    assert (outcome.code, len(outcome.of("evidence_lapsed"))) == (5, 1)


FAR = {f"tests/test_far_{n}.py": f"def test_far():\n    open('ran-{n}', 'a').write('x')\n" for n in range(3)}
FAR[".gitignore"] = "ran-*\n"


def test_a_regression_in_the_nearest_tests_ends_the_step_at_once(repo, sandbox):
    outcome = repo.add(SHOP | FAR).exec(BREAK, "--auto", "--check", PYTEST)
    assert (outcome.code, "ran-0" in repo) == (1, False)
    assert purposes(outcome) == ["the nearest tests", "on the old tree", "the new failures, again"]


def test_the_rest_run_once_before_done(repo, sandbox):
    outcome = repo.add(SHOP | FAR).exec(HARMLESS, "--auto", "--check", PYTEST)
    assert (outcome.code, repo["ran-0"], evidence(outcome)["passed"]) == (0, "x", 5)


def test_only_affected_tests_run_if_the_settings_say_so(repo, user_settings, sandbox):
    user_settings('tests = "affected"')
    repo.add(SHOP | FAR | {"till.py": "import shop\n", "tests/test_till.py": "import till\ndef test_till(): pass\n"})

    outcome = repo.exec(HARMLESS, "--auto", "--check", PYTEST)

    assert (outcome.code, "ran-0" in repo, evidence(outcome)["passed"]) == (0, False, 3)
    assert "left to your CI" in evidence(outcome)["not_run"][0]["detail"]


def test_the_old_code_runs_through_an_editable_install_and_builds_nothing_in_the_real_tree(repo, monkeypatch, sandbox):
    monkeypatch.setenv("PYTHONPATH", str(repo.root / "src"))
    repo.add({"src/shop.py": SHOP["shop.py"], ".gitignore": "built\n"})
    repo["tests/test_shop.py"] = (
        "import shop\nopen('built', 'w').write(str(shop.double(5)))\n" + SHOP["tests/test_shop.py"]
    )
    outcome = repo.exec(BREAK.replace("shop.py", "src/shop.py"), "--auto", "--check", PYTEST)
    assert (outcome.code, repo["built"]) == (1, "7")


@pytest.mark.parametrize(("plan", "code"), [(HARMLESS, 0), (BREAK, 1)])
def test_with_no_overlay_the_baseline_comes_first(repo, no_sandbox, plan, code):
    outcome = repo.add(SHOP | {"tests/test_old.py": "def test_old(): assert False\n"}).exec(
        plan, "--auto", "--check", PYTEST
    )
    kinds = [line["type"] for line in outcome.lines]
    assert (outcome.code, purposes(outcome)[0]) == (code, "the baseline")
    assert kinds.index("check_tried") < kinds.index("change_applied")


def test_the_tree_that_one_run_checked_is_the_next_ones_baseline(repo, no_sandbox):
    assert purposes(repo.exec('write("a", "1")', "--auto", "--check", "true")) == ["the baseline", ""]
    assert purposes(repo.exec('write("b", "1")', "--auto", "--check", "true")) == [""]


def test_the_baseline_comes_first_while_a_server_runs_from_the_tree(repo, sandbox):
    with socket.create_server(("127.0.0.1", 0)) as listening:
        server = subprocess.Popen(["sleep", "60"], cwd=repo.root, pass_fds=[listening.fileno()])
        try:
            assert purposes(repo.exec('write("a", "1")', "--auto", "--check", "true"))[0] == "the baseline"
        finally:
            server.kill()
            server.wait()


def test_a_failure_is_not_called_old_once_a_command_has_changed_what_both_trees_share(repo, sandbox):
    repo.add(SHOP | {".gitignore": "node_modules\n", "node_modules/lib": "1"})
    repo["tests/test_lib.py"] = "def test_lib(): assert open('node_modules/lib').read() == '1'\n"
    outcome = repo.exec(f'{HARMLESS}\nshell("printf 2 > node_modules/lib")', "--auto", "--check", PYTEST)
    assert (outcome.code, "a command changed node_modules/" in outcome.status["summary"]) == (5, True)


def test_the_old_tree_is_built_before_its_tests_run(repo, user_settings, sandbox):
    user_settings(f'checks = ["cp shop.py built.py"]\nslow_checks = ["{PYTEST}"]')
    repo.add(SHOP | {".gitignore": "built.py\n"})
    repo["tests/test_shop.py"] = SHOP["tests/test_shop.py"].replace("from shop", "from built")
    assert repo.exec(BREAK).code == 1


SLOW = {"tests/test_slow.py": "import time\ndef test_slow():\n    open('began', 'w')\n    time.sleep(600)\n"}
SLOW[".gitignore"] = "began\n"


@pytest.mark.parametrize("command", [Skip, lambda run: Steer(run, options={"checks": ["true"]})])
def test_a_running_check_can_be_skipped_or_replaced(repo, sandbox, command):
    process = repo.add(SHOP | SLOW).spawn("exec", repo.plan(HARMLESS), "--auto", "--check", PYTEST)
    wait_for(lambda: "began" in repo)
    engine = Engine()
    [run] = engine.runs(repo.root)

    engine.submit(command(run))

    assert process.wait(60) == 0
    found = engine.state(run).evidence
    if command is Skip:
        assert (found.passed, "skipped by the user, at tests/test_slow.py" in found.not_run[0].detail) == (2, True)
    else:
        assert found.passed_checks == ("true",)
    with pytest.raises(UsageError, match="No check is running"):
        engine.submit(Skip(run))


def test_what_finished_before_a_timeout_counts_and_the_rest_is_not_run(repo, timeout_on_cue, sandbox):
    outcome = repo.add(SHOP | {"tests/test_slow.py": HANGING_TEST}).exec(HARMLESS, "--auto", "--check", PYTEST)
    assert (outcome.code, evidence(outcome)["passed"], "timed out" in outcome.status["summary"]) == (5, 2, True)


def test_a_linter_that_is_not_installed_is_mentioned_once(repo, sandbox):
    repo.add({"pyproject.toml": "[tool.ruff]\n", "a.py": "", ".gitignore": ".venv\n"})
    (repo.root / ".venv/bin").mkdir(parents=True)
    (repo.root / ".venv/bin/python").symlink_to(Path(sys.executable).resolve())
    outcomes = [repo.exec(f'write("a.py", "x = {n}")') for n in (1, 2)]
    assert [["ruff" in each["text"] for each in outcome.of("warned")] for outcome in outcomes] == [[True], []]


@pytest.mark.parametrize(
    ("report", "code", "said"),
    [
        ("cp good.xml report.xml", 0, ""),
        ("true", 5, "report"),
        ("head -c 40 good.xml > report.xml", 5, "report"),
    ],
)
def test_a_command_can_name_a_junit_file(repo, user_settings, sandbox, report, code, said):
    user_settings(f'checks = ["{report}"]\njunit."{report}" = "report.xml"')
    repo["good.xml"] = repo["report.xml"] = '<testsuite><testcase classname="A" name="b"/></testsuite>'
    os.utime(repo.root / "report.xml", (0, 0))
    outcome = repo.exec('write("a", "1")')
    assert (outcome.code, said in outcome.status["summary"], evidence(outcome)["passed"]) == (code, True, int(not code))


@pytest.mark.parametrize(("new", "code"), [(" />", 0), ("><failure/></testcase>", 1), ("><skipped/></testcase>", 1)])
def test_the_records_of_a_junit_file_are_compared_like_any_others(repo, user_settings, sandbox, new, code):
    user_settings('checks = ["sh test.sh"]\njunit."sh test.sh" = "out/*.xml"')
    old = '<testcase classname="A" name="old"><failure/></testcase><testcase classname="A" name="c"/>'
    repo.add({"test.sh": "mkdir -p out; cp results out/a.xml; exit 1", ".gitignore": "out"})
    repo["results"] = f'<testsuite>{old}<testcase classname="A" name="b"/></testsuite>'
    assert repo.exec(f"""replace(read("results"), '"b"/>', '"b"{new}')""").code == code


def test_a_plan_can_run_chosen_tests(repo, sandbox):
    repo.add(SHOP | FAR)
    plan = 'print([(t["id"], t["outcome"]) for t in try_tests(["tests/test_shop.py::test_double"])])'
    assert repo.printed(plan, "--auto", "--check", PYTEST) == "[('tests/test_shop.py::test_double', 'passed')]"
    assert "ran-0" not in repo
    assert "No test of" in repo.exec('try_tests(["shop.py"])', "--auto", "--check", PYTEST).status["summary"]


@pytest.mark.parametrize(
    ("plan", "code"),
    [
        ('move_file("code/lib/pkg/a.py", "code/lib/pkg/b.py")', 5),
        ('move_symbols("code/lib/pkg/a.py:f", "code/lib/pkg/b.py")', 5),
        ('write("use.py", read("use.py").text + "import pkg.typo\\n")', 1),
    ],
)
def test_a_module_that_the_server_could_never_resolve_is_no_new_error_under_another_name(repo, plan, code):
    repo.add({"code/lib/pkg/__init__.py": "", "code/lib/pkg/a.py": "def f(): ...\ndef g(): ...\n"})
    repo["use.py"] = "from pkg.a import f, g\nf(), g()\n"
    outcome = repo.exec(plan)
    assert (outcome.code, "pkg.b" in repo["use.py"]) == (code, code == 5), outcome.status["summary"]
