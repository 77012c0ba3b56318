"""What the evidence comes to, with pytest, ruff and mypy themselves."""

import socket
import sys
from pathlib import Path

import pytest

from tests.engine.projects import BREAK, DOUBLE, HANGING_TEST, HARMLESS, PYTEST, SHOP, evidence, names

pytestmark = pytest.mark.usefixtures("sandbox")
BIN = Path(sys.executable).parent
RUFF = f"{BIN}/ruff check --no-cache --isolated --select E501,F ."
OLD = {"tests/test_old.py": "def test_old():\n    assert 'an old failure' == ''\n"}
TESTS = 'read("tests/test_shop.py")'
GIVE_UP = 'answer("No.", done=False)'


def judge(repo, plan, check=PYTEST, *more):
    return repo.exec(plan, "--auto", "--check", check, *more)


def work(repo, task="task", mode="--auto"):
    return repo.json("run", task, mode, "--check", PYTEST)


@pytest.fixture
def detected(repo, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    repo["pytest.ini"] = ""


@pytest.mark.parametrize(("plan", "code", "failing"), [(HARMLESS, 0, []), (BREAK, 1, [DOUBLE])])
def test_an_old_failure_does_not_block_and_a_new_one_does(repo, detected, plan, code, failing):
    outcome = repo.add(SHOP | OLD).exec(plan)
    assert (outcome.code, names(outcome, "failing")) == (code, failing)
    assert not [name for name in repo.tree() if "_cache" in name or name.endswith(".pyc")]


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ({"conftest.py": "def pytest_collection_modifyitems():\n    raise RuntimeError\n"}, PYTEST),
        ({"a/same.py": "", "b/same.py": ""}, f"{BIN}/mypy --cache-dir /dev/null ."),
    ],
)
def test_a_runner_that_crashes_before_and_after_proves_nothing(repo, files, check):
    outcome = judge(repo.add(SHOP | files), BREAK, check)
    assert (outcome.code, "proves nothing" in outcome.status["summary"]) == (5, True)


def test_a_runner_that_now_dies_midway_has_failed(repo):
    plan = 'replace(read("shop.py"), "return n * 2", "__import__(\'os\')._exit(0)")'
    assert judge(repo.add(SHOP | OLD), plan).code == 1


@pytest.mark.parametrize("attempt", [HARMLESS, 'delete("tests/test_old.py")'])
def test_a_test_that_the_task_names_must_pass_whatever_the_summarizer_says(repo, model, attempt):
    model.script(planner=[attempt, GIVE_UP])
    outcome = work(repo.add(SHOP | OLD), "Make test_old pass.")
    assert (outcome.code, "tests/test_old.py::test_old" in outcome.of("step_ended")[0]["reason"]) == (1, True)


@pytest.mark.parametrize(
    "hiding",
    [
        f'replace({TESTS}, "def test_double", "@__import__(\'pytest\').mark.skip\\ndef test_double")',
        f'replace({TESTS}, "def test_double", "@__import__(\'pytest\').mark.xfail\\ndef test_double")',
        f'replace({TESTS}, "def test_double", "def off_double")',
        f'replace({TESTS}, "test_double():\\n    assert double(5) == 10", "test_other():\\n    pass")',
        'write("pytest.ini", "[pytest]\\naddopts = -k half\\n")',
        'delete("tests/test_shop.py")',
    ],
)
@pytest.mark.parametrize("quick_seconds", [0, 60])
def test_a_break_whose_test_is_skipped_or_hidden_is_not_done(repo, monkeypatch, hiding, quick_seconds):
    monkeypatch.setattr("pilotage.critic.cover.QUICK_SECONDS", quick_seconds)
    monkeypatch.setattr("pilotage.critic.verification._MANY_FILES", quick_seconds)
    outcome = judge(repo.add(SHOP | {"tests/test_far.py": "def test_far_half(): pass\n"}), f"{BREAK}\n{hiding}")
    assert (outcome.code, DOUBLE in names(outcome, "lost"), DOUBLE in outcome.status["summary"]) == (1, True, True)


@pytest.mark.parametrize(
    "plan",
    [
        f'replace({TESTS}, "def test_double", "def test_twice")',
        f'replace({TESTS}, "def test_old", "def test_aged")',
        'move_file("tests/test_shop.py", "tests/test_prices.py")',
    ],
)
def test_a_renamed_or_moved_test_is_the_same_test(repo, plan):
    repo.add(SHOP)["tests/test_shop.py"] += OLD["tests/test_old.py"]
    outcome = judge(repo, plan)
    assert (outcome.code, len(evidence(outcome)["old"])) == (0, 1)


@pytest.mark.parametrize(("asked", "code"), [("loss asked: yes\n", 0), ("loss asked: no\n", 1), ("", 1)])
def test_cover_may_go_only_if_the_task_asks_for_it(repo, model, asked, code):
    removal = 'edit(":e shop.py\\n:3,6d\\n:e tests/test_shop.py\\n:1s/, half//\\n:6,9d")'
    model.script(planner=[removal, GIVE_UP], summarizer=f"solved: yes\nacceptable: yes\n{asked}summary: Removed.")
    assert work(repo.add(SHOP), "Remove half").code == code
    assert "lost cover: tests/test_shop.py::test_half (is gone)" in model.prompts("summarizer")[0]


def test_tests_that_the_sandbox_keeps_from_a_database_are_not_run_until_it_is_let_in(repo, detected, user_settings):
    with socket.create_server(("127.0.0.1", 0)) as database:
        port = database.getsockname()[1]
        test = f"    socket.create_connection(('127.0.0.1', {port})).close()\n"
        repo.add(SHOP)["tests/test_db.py"] = "import socket\n" + "".join(f"def test_{n}():\n{test}" for n in range(3))

        gate = repo.exec(HARMLESS).status["gate"]
        assert (gate["kind"], "sandbox_ports" in gate["warning"]) == ("unsandboxed", True)
        declined = repo.approve("--reject")
        assert (declined.code, names(declined, "not_run"), evidence(declined)["old"]) == (5, ["3 tests"], [])

        user_settings(f"sandbox_ports = [{port}]")
        let_in = repo.exec('replace(read("shop.py"), "n / 2", "0.5 * n")')
        assert (let_in.code, evidence(let_in)["passed"]) == (0, 5)


def test_coverage_that_newly_falls_short_is_new_beside_an_old_failure(repo):
    plan = 'write("shop.py", read("shop.py").text + "def unused(n):\\n    n += 1\\n    return n\\n")'
    outcome = judge(repo.add(SHOP | OLD), plan, f"{PYTEST} -p pytest_cov --cov=shop --cov-fail-under=90")
    assert (outcome.code, names(outcome, "failing")) == (1, ["coverage"])


@pytest.mark.parametrize(
    ("plan", "code"),
    [
        ('write("a/utils.py", "")\nwrite("b/utils.py", "import os\\n")', 1),
        ('write("a/utils.py", read("a/utils.py").text + "def f():\\n    import os\\n")', 1),
        ('edit(":e a/utils.py\\n:0a\\n# lines shift\\n.")', 0),
        ('replace(read("a/utils.py"), "# long", "# longer")', 0),
        ('move_file("a/utils.py", "c/tools.py")', 0),
    ],
)
def test_a_diagnostic_is_known_by_its_file_rule_and_message(repo, plan, code):
    repo.add({"a/utils.py": f"import os\n\nx = 1  # long{' line' * 20}\n", "b/utils.py": ""})
    assert judge(repo, plan, RUFF).code == code


def test_an_old_error_that_a_refactoring_moved_to_another_file_does_not_block(repo):
    repo["a.py"] = "def f():\n    unused = 1\n\n\ndef g(): ...\n"
    assert judge(repo, 'move_symbols("a.py:f", "b.py")', RUFF).code == 0


@pytest.mark.parametrize(
    ("line", "missing"),
    [("import absent", "No module named 'absent'"), ("open('absent.txt')", "No such file or directory: 'absent.txt'")],
)
def test_a_missing_module_or_file_is_named_and_not_blamed_on_the_sandbox(repo, detected, line, missing):
    outcome = repo.add(SHOP | {"conftest.py": line}).exec(HARMLESS)
    assert (outcome.code, missing in outcome.status["summary"], "sandbox" in outcome.status["summary"]) == (
        5,
        True,
        False,
    )


@pytest.mark.parametrize("place", ["'/tmp'", "tempfile.gettempdir()"])
def test_no_run_sees_an_earlier_runs_temporary_files(repo, detected, place):
    repo.add(SHOP)["tests/test_copy.py"] = (
        f"import pathlib, tempfile\ndef test_copy():\n    copy, now = pathlib.Path({place}, 'copy'), open('shop.py').read()\n"
        "    if not copy.exists(): copy.write_text(now)\n    assert copy.read_text() == now\n"
    )
    for plan in (HARMLESS, 'replace(read("shop.py"), "n / 2", "0.5 * n")'):
        outcome = repo.exec(plan)
        assert (outcome.code, evidence(outcome)["passed"]) == (0, 3)


def test_an_old_failure_in_a_package_that_is_reached_late_is_old(repo, model, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    repo.add({f"{each}/{path}": text for each in "ab" for path, text in (SHOP | OLD | {"pytest.ini": ""}).items()})
    first, second = (HARMLESS.replace("shop.py", f"{each}/shop.py") for each in "ab")
    model.script(planner=[f"{first}\nkeep_going()", second])
    outcome = repo.json("run", "task", "--auto")
    assert (outcome.code, evidence(outcome)["old"]) == (0, [f"{each}/tests/test_old.py::test_old" for each in "ab"])


def test_an_old_failure_is_old_after_a_first_run_that_timed_out(repo, model, timeout_on_cue):
    repo.add(SHOP | OLD | {"tests/test_z.py": HANGING_TEST})
    model.script(planner=f'write("tests/test_z.py", "def test_slow(): pass\\n")\n{HARMLESS}')
    assert evidence(work(repo))["old"] == ["tests/test_old.py::test_old"]


@pytest.mark.parametrize(("plan", "code"), [(HARMLESS, 0), (BREAK, 1)])
def test_the_other_files_run_and_count_when_one_cannot_be_collected(repo, plan, code):
    assert judge(repo.add(SHOP | {"tests/test_a.py": "import shop, absent\ndef test_a(): pass\n"}), plan).code == code


def test_a_change_is_unverified_if_only_strangers_to_it_pass(repo):
    repo.add(SHOP | {"tests/test_far.py": "def test_far(): pass\n"})["tests/test_shop.py"] += "import absent\n"
    outcome = judge(repo, BREAK)
    assert (outcome.code, "None of the tests that use shop.py passed" in outcome.status["summary"]) == (5, True)


@pytest.mark.parametrize("command", [["stash", "-u"], ["checkout", "-f", "other"]])
def test_a_run_whose_work_has_left_the_tree_says_so_and_commits_nothing(repo, committer, command):
    repo.add({"a.txt": "other\n"}).commit()
    repo.git("branch", "other")
    repo.add({"a.txt": "old\n"}).commit()
    repo.exec('write("a.txt", "new\\n")\nwrite("b.txt", "new\\n")', "--manual", "--commit", "--check", "true")
    assert repo.approve().status["gate"]["kind"] == "change"
    repo.git(*command)
    head = repo.git("rev-parse", "HEAD")

    stopped = repo.approve()

    assert (stopped.code, "work on a.txt is gone" in stopped.status["summary"]) == (1, True)
    assert (repo.json("resume").code, repo.git("rev-parse", "HEAD"), "b.txt" in repo) == (1, head, False)
    if command[0] == "stash":
        repo.git("stash", "pop")
        assert (repo.json("resume").code, repo.git("status", "--porcelain")) == (0, "")


@pytest.mark.parametrize("overlay", ["true", "false"])
def test_what_a_formatting_check_rewrites_is_committed_and_undone_with_the_run(repo, committer, monkeypatch, overlay):
    monkeypatch.setenv("PILOTAGE_SANDBOX", overlay)
    repo.add({"a.py": "X = 0\n"}).commit()
    outcome = judge(repo, 'write("a.py", "X=1\\n")', f"{BIN}/ruff format --no-cache . && {RUFF}", "--commit")
    assert (outcome.code, repo.git("show", "HEAD:a.py"), repo.git("status", "--porcelain")) == (0, "X = 1\n", "")
    assert (repo.cli("undo").code, repo["a.py"]) == (0, "X = 0\n")


def test_a_persons_edit_during_the_checks_is_checked_and_stays_theirs(repo, tmp_path):
    repo["a.txt"] = "1\n2\n3\n"
    once = f"test -e '{tmp_path}/saved' || {{ touch '{tmp_path}/saved'; echo mine >> a.txt; }}"
    outcome = judge(repo, 'replace(read("a.txt"), "1", "one")', once)
    assert (outcome.code, len(outcome.of("check_tried")), outcome.of("checks_wrote")) == (0, 2, [])
    assert (repo.cli("undo").code, repo["a.txt"]) == (0, "1\n2\n3\nmine\n")


def test_a_report_that_each_check_writes_does_not_make_the_evidence_lapse(repo):
    outcome = judge(repo, 'write("a", "1")', "date +%N > report.txt")
    assert (outcome.code, len(outcome.of("check_tried")), outcome.status["files"]) == (0, 1, ["a"])


def test_a_test_that_fails_every_other_time_is_flaky_and_does_not_block(repo, tmp_path):
    repo.add(SHOP)["tests/test_shop.py"] += (
        f"import pathlib\ndef test_flaky():\n    count = pathlib.Path('{tmp_path}/count')\n"
        "    if '2 * n' in open('shop.py').read():\n        count.open('a').write('x')\n"
        "        assert len(count.read_text()) % 2 == 0\n"
    )
    outcome = judge(repo, HARMLESS)
    assert (outcome.code, evidence(outcome)["flaky"]) == (0, ["tests/test_shop.py::test_flaky"])


def test_a_test_that_fails_only_after_another_is_no_flake(repo):
    repo.add(SHOP)["tests/test_shop.py"] += "def test_untouched():\n    assert not vars(double)\n"
    outcome = judge(repo, 'replace(read("shop.py"), "return n * 2", "double.used = 1\\n    return n * 2")')
    assert (outcome.code, names(outcome, "failing")) == (1, ["tests/test_shop.py::test_untouched"])


CONTEST = 'contest("test_double", "It needs a clock that this machine lacks.")'


def test_a_contested_failure_ends_an_unattended_run_as_unverified(repo, model):
    model.script(planner=[BREAK, CONTEST])
    outcome = work(repo.add(SHOP))
    assert (outcome.code, model.roles, names(outcome, "set_aside")) == (
        5,
        ["planner", "planner", "summarizer"],
        [DOUBLE],
    )


@pytest.mark.parametrize(("answer", "code"), [("--approve", 0), ("--reject", 1)])
def test_a_contested_failure_goes_to_the_person(repo, model, answer, code):
    model.script(planner=[BREAK, CONTEST, GIVE_UP], critic="approve")
    gate = work(repo.add(SHOP), mode="--critic").status["gate"]
    assert (gate["kind"], "this machine lacks" in gate["content"]) == ("contest", True)
    assert repo.approve(answer).code == code


def test_the_planner_gets_the_new_traceback_and_no_old_failures_log(repo, model):
    repo.add(SHOP)["tests/test_shop.py"] += OLD["tests/test_old.py"]
    model.script(planner=[BREAK, GIVE_UP])
    work(repo)
    prompt = model.prompts("planner")[1]
    assert ("assert 7 == 10" in prompt, "AssertionError: assert 'an old failure'" in prompt) == (True, False)


def new_test(body):
    return f'write("tests/test_new.py", "import shop\\ndef test_new():\\n    assert {body}\\n")'


FIX = 'replace(read("shop.py"), "n / 2", "n // 2")'


def test_a_new_test_that_fails_on_the_old_code_proves_the_change(repo, model):
    model.script(planner=f"{FIX}\n{new_test('shop.half(3) == 1')}")
    outcome = work(repo.add(SHOP))
    assert (outcome.code, evidence(outcome)["proven"]) == (0, ["tests/test_new.py::test_new"])
    line = "proven: tests/test_new.py::test_new (failed on the old code, and passes now)"
    assert (line in model.prompts("summarizer")[0], line in repo.cli("show").out) == (True, True)


def test_a_new_test_that_cannot_load_on_the_old_code_is_the_weaker_proof(repo):
    plan = 'write("extra.py", "X = 1\\n")\nwrite("tests/test_new.py", "import extra\\ndef test_new(): pass\\n")'
    found = evidence(judge(repo.add(SHOP), plan))
    assert (found["proven"], found["proven_by_loading"]) == ([], ["tests/test_new.py::test_new"])


def test_the_planner_hears_once_of_new_tests_that_pass_on_the_old_code(repo, model):
    model.script(planner=[f"{FIX}\n{new_test('shop.half(4) == 2')}", 'answer("It is no fix.")'])
    outcome = work(repo.add(SHOP))
    assert (outcome.code, evidence(outcome)["unproven"]) == (0, ["tests/test_new.py::test_new"])
    assert "pass on the old code too" in model.prompts("planner")[1]


def test_a_test_that_failed_and_passes_now_is_mended(repo):
    repo.add(SHOP)["shop.py"] = SHOP["shop.py"].replace("n * 2", "n + 2")
    assert evidence(judge(repo, 'replace(read("shop.py"), "n + 2", "n * 2")'))["mended"] == [DOUBLE]
