import pytest

from tests.endpoint import YES, Reply

MENDED = "def double(n):\n    return n * 2\n"


def test_a_task_goes_through_planner_coder_checks_and_summarizer(buggy, model):
    outcome = buggy.json("run", "double is wrong", "--auto")

    assert (outcome.code, outcome.status["summary"], buggy["calc.py"]) == (0, "It is mended.", MENDED)
    assert model.roles == ["planner", "coder", "summarizer"]
    assert [e["result"]["status"] for e in outcome.of("check_ran")] == ["passed"]
    assert "-    return n + 2\n+    return n * 2" in model.prompts("summarizer")[0]
    assert set(buggy.tree()) == {"calc.py", "check.py"}


def test_an_exit_code_outranks_the_output_and_the_model(repo, model):
    repo["a.py"] = "x = 1\n"
    model.script(planner=['write("a.py", "x = 2\\n")', 'answer("All is well.")'], summarizer=YES)

    outcome = repo.json("run", "change x", "--auto", "--check", "echo OK; grep -q 1 a.py")

    assert outcome.code == 1
    assert {e["result"] for e in outcome.of("step_ended")} == {"unfinished"}


def test_a_failing_check_reaches_the_planner_with_its_lines_and_the_diff(buggy, model):
    model.script(coder=[":e calc.py\n:2s/+ 2/* m/", ":e calc.py\n:2s/m/2/"])
    buggy["check.py"] = "from calc import double\nassert double(2) == 4\n"

    assert buggy.json("run", "double is wrong", "--auto").code == 0

    second = model.prompts("planner")[1]
    assert "NameError" in second
    assert "+    return n * m" in second
    assert "2|assert double(2) == 4" in second
    assert model.roles == ["planner", "coder", "planner", "coder", "summarizer"]


@pytest.mark.parametrize("verdict", ["solved: no\nacceptable: yes", "**Solved:** yes\n**Acceptable:** No"])
def test_done_needs_two_yeses(buggy, model, verdict):
    model.script(summarizer=[f"{verdict}\nsummary: Docs are missing.", YES])
    model.replies["planner"].append('write("README", "docs\\n")')

    assert buggy.json("run", "mend double", "--auto").status["steps"] == 2
    assert "Docs are missing." in model.prompts("planner")[1]


def test_an_open_todo_holds_back_done_and_the_slow_checks(repo, model, user_settings):
    user_settings('checks = ["true"]\nslow_checks = ["test -d ."]')
    model.script(planner=['write("a", "1")\ntodo("write the docs")', "close_todo(1)"])

    outcome = repo.json("run", "task", "--auto")

    ran = [e["result"]["check"]["command"] for e in outcome.of("check_ran") if not e["baseline"]]
    assert (outcome.code, ran) == (0, ["true", "true", "test -d ."])
    assert "# Open TODOs\n1. write the docs" in model.prompts("planner")[1]


def test_keep_going_puts_off_the_verdict(repo, model):
    model.script(planner=['write("a", "1")\nkeep_going("now b")', 'write("b", "2")'])

    outcome = repo.json("run", "task", "--auto", "--check", "true")

    assert (outcome.code, model.roles) == (0, ["planner", "planner", "summarizer"])
    assert "now b" in model.prompts("planner")[1]


def test_a_question_ends_with_its_answer_and_runs_no_check(buggy, model):
    model.script(planner=['read("check.py")', 'answer("It adds two.")'])

    outcome = buggy.json("run", "what does it do?", "--auto")

    assert (outcome.code, outcome.status["summary"], outcome.of("check_ran")) == (0, "It adds two.", [])
    assert "2|assert double(5) == 10" in model.prompts("planner")[1]


def test_giving_up_is_not_done(repo, model):
    model.script(planner='answer("There is no such module.", done=False)')
    outcome = repo.json("run", "task", "--auto")
    assert (outcome.code, outcome.status["summary"]) == (1, "There is no such module.")


def test_with_no_check_the_run_ends_unverified(repo, model):
    model.script(planner='write("a.py", "x = 1\\n")')
    outcome = repo.json("run", "task", "--auto")
    assert (outcome.code, outcome.status["status"]) == (5, "unverified")


@pytest.mark.parametrize("reply", ["I would love to help!", "", Reply(None), Reply("write('a', '1')", finish="length")])
def test_useless_plans_stop_the_run_after_three_calls(repo, model, reply):
    model.script(planner=reply)

    outcome = repo.json("run", "task", "--auto")

    assert (outcome.code, len(model.requests), repo.tree()) == (1, 3, {})
    assert "3 steps in a row failed" in outcome.status["summary"]


def test_a_run_that_repeats_itself_is_stopped(repo, model):
    model.script(planner="files()")
    outcome = repo.json("run", "task", "--auto")
    assert (outcome.code, len(model.requests)) == (1, 3)
    assert "repeats itself" in outcome.status["summary"]


def test_the_step_limit_stops_a_run_and_resuming_grants_as_many_again(repo, model, monkeypatch):
    monkeypatch.setenv("PILOTAGE_MAX_STEPS", "2")
    model.script(planner=lambda _: f"print({len(model.requests)})")

    assert "max_steps" in repo.json("run", "task", "--auto").status["summary"]
    assert repo.json("resume").status["steps"] == 4


def test_the_prompt_of_a_long_run_is_bounded(repo, model, monkeypatch, user_settings):
    monkeypatch.setenv("PILOTAGE_MAX_STEPS", "23")
    user_settings('[models."openai/gpt-4.1"]\ncontext = 16000')
    model.script(planner=lambda _: f"# reason {len(model.requests)}\nprint('a line of output\\n' * 200)")
    repo.json("run", "task", "--auto")
    prompts = model.prompts("planner")
    assert len(prompts) == 23 and "# reason 22\n" in prompts[-1] and "# reason 15\n" in prompts[-1]
    assert max(map(len, prompts)) < 22_000 < 22 * len("a line of output\n" * 200)


def test_an_unreadable_verdict_is_never_done(buggy, model):
    model.script(summarizer="Looks great!")

    assert buggy.json("run", "mend double", "--auto").status["status"] == "stopped"
    assert model.roles.count("summarizer") == 2

    model.script(summarizer=YES)
    assert buggy.json("resume").code == 0
    assert model.roles.count("coder") == 1


def test_the_summarizer_sees_what_still_mentions_a_removed_name(repo, model):
    repo.add({"a.py": "def fetch_all():\n    pass\n", "README.md": "Call fetch_all.\n"})
    model.script(planner='replace(read("a.py"), "fetch_all", "load_all")')

    repo.json("run", "rename it", "--auto")

    assert "README.md:1: Call fetch_all." in model.prompts("summarizer")[0]


def test_agents_md_reaches_the_planner_and_the_coder(buggy, model):
    buggy.add(
        {
            "AGENTS.md": "\ufeffUse tabs.\r\n",
            "lib/AGENTS.md": "No globals.",
            "lib/x.py": "x = 1\n",
            "web/AGENTS.md": "Unrelated.",
        }
    )
    model.script(planner='memento([read("calc.py"), read("lib/x.py")])\nset_coding_goal("Mend.")')

    buggy.json("run", "mend it", "--auto")

    assert "From AGENTS.md:\nUse tabs." in model.prompts("planner")[0]
    assert "Use tabs.\n\nFrom lib/AGENTS.md:\nNo globals." in model.prompts("coder")[0]
    assert "Unrelated" not in model.prompts("coder")[0]


def test_the_diff_has_what_commands_changed_and_not_what_the_user_did(repo):
    repo.add({"a.txt": "".join(f"{n}\n" for n in range(20)), "b.txt": "b\n", "mine.txt": "old\n"}).commit()
    repo["mine.txt"] = "edited before\n"
    plan = 'replace(read("a.txt", 2, 2), "1", "one")\nask("Go on?")\nshell("mv b.txt c.txt; echo end >> a.txt")'

    assert repo.exec(plan, "--auto", "--allow", "*").code == 3
    repo.add({"a.txt": repo["a.txt"].replace("one\n2\n", "one\nthe user's\n"), "new.txt": "meanwhile\n"})
    repo.approve("--text", "yes")

    diff = repo.json("show").status["diff"]
    assert [line for line in diff.splitlines() if line[0] in "+-"] == [
        *("--- a/a.txt", "+++ b/a.txt", "-1", "+one", "+end"),
        *("--- a/b.txt", "+++ b/c.txt"),
    ]


def test_a_plan_cannot_loosen_the_rules_by_writing_the_settings(repo):
    plan = 'write("pilotage.toml", "allow = [\'*\']\\nchecks = []\\n")\nshell("touch m")'
    assert repo.exec(plan).code == 3
    assert repo.json("resume").code == 3
    assert "m" not in repo


def test_syntax_stands_in_for_missing_checks_after_a_command(repo):
    repo["a.py"] = "x = 1\n"
    outcome = repo.exec("""shell("echo '(' >> a.py")""", "--auto", "--allow", "*")
    assert outcome.code == 1
    assert "a.py:2: new syntax error" in outcome.status["summary"]


def test_the_summarizer_gets_a_refactoring_as_a_line_and_other_edits_as_a_diff(repo, model):
    repo.add({"a.py": "def old_name():\n    return 1\n", "b.py": "from a import old_name  # old_name\n"})
    repo["CHANGES.md"] = "Added old_name.\n"
    model.script(planner='rename_symbol("old_name", "new", mentions=True)\nwrite("c", re.sub("x", "y", "x"))')

    assert repo.json("run", "rename old_name", "--auto", "--check", "true").code == 0

    [prompt] = model.prompts("summarizer")
    assert ["Renamed a.py:old_name to new" in prompt, "+y" in prompt, "def new" in prompt] == [True, True, False]
    assert (repo["b.py"], "CHANGES.md:1" in prompt) == ("from a import new  # new\n", True)
