import subprocess
import sys
import tempfile

import pytest


@pytest.fixture
def demo_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_the_demo_takes_failing_tests_to_passing_with_recorded_replies(repo, demo_folder):
    outcome = repo.json("demo")
    assert (outcome.code, outcome.lines[0]["recorded"], outcome.status["usd"]) == (0, True, 0)
    assert [each["role"] for each in outcome.of("model_called")] == ["planner", "coder", "summarizer"]
    found = outcome.status["evidence"]
    assert (found["passed"], found["mended"]) == (5, ["test_bills.py::BillTests::test_no_cent_is_lost"])
    assert "recorded replies" in repo.cli("demo").out


def test_the_demo_uses_your_model_if_you_have_one(repo, model, demo_folder):
    model.script(planner='answer("-")')
    assert "It uses your model, openai/gpt-4.1" in repo.cli("demo").out
    assert model.roles == ["planner"]


def test_find_lists_definitions_and_references(repo):
    repo.add({"a.py": "# note\ndef f():\n    pass\n", "b.py": "f()\n"})
    assert repo.cli("find", "f").out == "a.py:2: def f():\n"
    assert [(each["path"], each["line"]) for each in repo.json("find", "f", "--references").lines] == [("b.py", 1)]
    assert repo.cli("find", "g").code == 1


def test_runs_show_log_and_cost_tell_of_a_run(buggy, model):
    run = buggy.json("run", "mend double", "--auto").status["run"]
    buggy.exec("files()")

    assert [each["run"] == run for each in buggy.json("runs").lines] == [False, True]
    assert "+    return n * 2" in buggy.cli("show", run[:6]).out
    logged = [[message["content"] for message in each["messages"]] for each in buggy.json("log", run).lines]
    assert logged == [[each["system"], each["user"]] for each in model.requests]
    assert ":2s/+/*/" in buggy.cli("log", run).out
    assert [each["role"] for each in buggy.json("cost", run).of("cost")] == model.roles
    assert buggy.json("resume", run).code == 0


def test_doctor_says_what_to_mend(repo):
    healthy = repo.json("doctor")
    assert healthy.code == 0
    assert "OPENAI_API_KEY" in next(each["detail"] for each in healthy.lines if each["subject"] == "model")
    repo["pilotage.toml"] = "oops"
    assert repo.cli("doctor").code == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"model = ", "not valid TOML"),
        (b"max_step = 3", "Did you mean `max_steps`?"),
        (b"checks = 'pytest'", "should be a list"),
        (b"max_steps = 0", "`max_steps` cannot be 0"),
        (b"[models.x]\ninptu = 1", "Did you mean `input`?"),
        ("model = 'x'".encode("utf-16"), "Save it as UTF-8"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
    ],
)
def test_a_broken_settings_file_is_named_with_its_fault(repo, content, message):
    repo["pilotage.toml"] = content
    outcome = repo.cli("exec", repo.plan('write("a", "1")'), "--auto")
    assert (outcome.code, "pilotage.toml" in outcome.err, message in outcome.err, "a" in repo) == (2, True, True, False)


def test_flags_outrank_variables_which_outrank_the_repository_and_then_the_user(repo, monkeypatch, user_settings):
    def check(*options):
        return repo.exec('write("a", str(len(files())) + read("a").text)', "--auto", "--allow", "*", *options).of(
            "check_ran"
        )[-1]["result"]["check"]["command"]

    repo["a"] = ""
    user_settings('checks = ["echo user"]')
    assert check() == "echo user"
    repo["pilotage.toml"] = '\ufeff# réglages\r\nchecks = ["echo repository"]\r\n'
    assert check() == "echo repository"
    monkeypatch.setenv("PILOTAGE_CHECKS", "echo variable")
    assert check() == "echo variable"
    assert check("--check", "echo flag") == "echo flag"


@pytest.mark.parametrize(
    "arguments",
    [
        ["run"],
        ["run", " "],
        ["run", "x", "--auto", "--critic"],
        ["exec", "missing.py"],
        ["resume"],
        ["show", "zzz"],
        ["frobnicate"],
        ["-C", "/no/such", "runs"],
    ],
)
def test_bad_usage_exits_2_and_is_json_if_asked(repo, arguments):
    outcome = repo.json(*arguments)
    assert (outcome.code, outcome.status["type"], outcome.err) == (2, "error", "")


def test_a_plan_saved_with_a_bom_and_crlf_works_like_a_clean_one(repo):
    repo["my plan.py"] = '\ufeffwrite("a", """é\r\nb\r\n""")\r\n'
    assert (repo.cli("exec", "my plan.py", "--auto").code, repo["a"]) == (5, "é\nb\n")


def test_text_from_repositories_and_models_cannot_control_the_terminal(repo, model):
    nasty = "\x1b[2J\x1b]0;title\x07[bold]x[/nope]\u202e\r"
    repo["a.txt"] = nasty
    model.script(
        planner=[f'# {nasty[:-1]}\nprint(read("a.txt").text)\ndelete("a.txt")'],
        summarizer=f"solved: yes\nacceptable: yes\nsummary: {nasty}",
    )

    out = "".join(repo.cli(*each).out for each in (["run", nasty, "--auto"], ["show"], ["log"], ["runs"], ["memento"]))

    assert "\\x1b[2J\\x1b]0;title\\x07[bold]x[/nope]\\u202e" in out
    assert not set(out) & set("\x1b\x07\u202e\r")


def test_commands_that_call_no_model_do_not_import_litellm(repo):
    script = """import sys
from pilotage.cli.main import main
for command in (["exec", sys.argv[1], "--auto"], ["runs"], ["show"], ["cost"], ["doctor"]):
    assert main(command) == 0
assert "litellm" not in sys.modules
"""
    assert (
        subprocess.run([sys.executable, "-c", script, repo.plan("files()")], cwd=repo.root, check=False).returncode == 0
    )


def test_a_plan_from_standard_input_can_wait_at_a_gate(repo):
    process = repo.spawn("exec", "-", stdin=subprocess.PIPE)
    out, err = process.communicate('write("a", "1")')
    assert (process.returncode, err, "Write this change?" in out) == (3, "", True)
