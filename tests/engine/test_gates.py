import pytest

from tests.endpoint import Reply


def test_in_manual_mode_a_person_approves_the_plan_and_the_change(buggy, model):
    waiting = buggy.json("run", "mend double", "--manual")
    assert (waiting.code, waiting.status["gate"]["kind"]) == (3, "plan")
    assert buggy.json("resume", "--auto").status["gate"] == waiting.status["gate"]

    buggy.json("resume", "--manual")
    waiting = buggy.approve()
    assert (waiting.code, waiting.status["gate"]["kind"]) == (3, "change")
    assert "+    return n * 2" in waiting.status["gate"]["content"]
    assert "n + 2" in buggy["calc.py"]

    assert buggy.approve().code == 0
    assert model.roles == ["planner", "coder", "summarizer"]


def test_a_rejection_writes_nothing_and_its_note_stays_in_the_prompts(buggy, model):
    buggy.json("run", "mend double", "--manual")
    buggy.approve()
    buggy.approve("--reject", "--note", "use a shift")
    assert "n + 2" in buggy["calc.py"]
    buggy.approve()

    assert "rejected the change" in model.prompts("planner")[1]
    assert "use a shift" in model.prompts("coder")[1]


def test_the_first_answer_wins(repo):
    repo.exec('write("a", "1")', "--manual")
    assert repo.cli("answer", "--reject", "--gate", "g1").code == 0

    late = repo.cli("answer", "--approve", "--gate", "g1")

    assert (late.code, "not open" in late.err) == (2, True)
    assert repo.json("resume", "--auto").code == 1
    assert "a" not in repo


def test_an_answer_must_fit_its_gate(repo):
    repo.exec('ask("Which?")')
    assert "--text" in repo.cli("answer", "--approve").err
    repo.exec('write("a", "1")', "--manual")
    assert "--note" in repo.cli("answer", "--text", "no, do something else").err


@pytest.mark.parametrize(("reply", "value"), [("2", "blue"), ("red", "red"), ("neither", "neither")])
def test_ask_takes_a_choice_its_number_or_free_text(repo, reply, value):
    waiting = repo.exec('write("a", ask("Colour?", ["red", "blue"]))')
    assert waiting.status["gate"]["choices"] == ["red", "blue"]
    repo.approve("--text", reply)
    assert repo["a"] == value


def test_a_paused_plan_is_replayed_without_repeating_its_effects(repo):
    plan = """
        import random, time
        shell(f"echo {random.random()} {time.time()} >> log")
        write("a", "1")
        write("b", "2")
    """
    assert repo.exec(plan, "--manual", "--allow", "*").code == 3
    assert repo.approve().code == 3
    assert repo.approve().code == 5
    assert (repo["log"].count("\n"), repo["a"], repo["b"]) == (1, "1", "2")


@pytest.mark.parametrize(
    "edit", ['edit(":e a.txt\\n:2s/b/B/")', 'replace(read("a.txt"), "b", "B")', 'write("a.txt", "a\\nB\\n")']
)
@pytest.mark.parametrize("users", ["a\nb\nmine\n", "mine\na\nb\n"])
def test_an_edit_that_waited_and_the_users_own_both_survive(repo, edit, users):
    repo["a.txt"] = "a\nb\n"
    assert repo.exec(edit, "--manual").code == 3
    repo["a.txt"] = users

    assert repo.approve().code == 5
    assert repo["a.txt"] == users.replace("b", "B")


def test_a_conflict_is_shown_and_the_users_line_kept(repo):
    repo["a.txt"] = "a\nb\n"
    repo.exec('edit(":e a.txt\\n:2s/b/B/")', "--manual")
    repo["a.txt"] = "a\nmine\n"

    outcome = repo.approve()

    assert (outcome.code, repo["a.txt"]) == (1, "a\nmine\n")
    assert "Conflict: a.txt" in outcome.status["summary"]


def test_a_change_that_differs_after_waiting_is_shown_again(repo):
    repo["a.txt"] = "a\n"
    repo.exec('delete("a.txt")', "--manual")
    repo["a.txt"] = "a\nnew work\n"

    again = repo.approve()

    assert (again.code, "a.txt" in repo) == (3, True)
    assert "-new work" in again.status["gate"]["content"]


def test_the_planners_line_numbers_mean_the_lines_it_was_shown(repo, model):
    repo["a.txt"] = "a\nb\n"
    model.script(planner='edit(":e a.txt\\n:2d")')
    repo.json("run", "drop b from a.txt", "--manual")
    repo["a.txt"] = "mine\na\nb\n"

    repo.approve()
    repo.approve()

    assert repo["a.txt"] == "mine\na\n"


def test_no_tool_runs_after_a_refusal_that_the_plan_tries_to_catch(repo, no_sandbox):
    plan = """
        try:
            {}
        except BaseException:
            pass
        finally:
            shell("touch after")
    """
    assert repo.exec(plan.format('shell("rm -f x")'), "--auto", "--allow", "touch *").code == 3
    assert repo.approve("--reject").code == 1
    assert repo.exec(plan.format('write("../outside", "x")'), "--auto", "--allow", "touch *").code == 1
    assert repo.tree() == {}


def test_approving_a_plan_approves_only_the_commands_written_out_in_it(repo, model):
    model.script(planner='shell("touch a")\nname = "b"\nshell(f"touch {name}")')
    repo.json("run", "task")

    waiting = repo.approve()

    assert (waiting.status["gate"]["content"], set(repo.tree())) == ("touch b", {"a"})


def test_with_auto_a_command_outside_the_sandbox_needs_approval(repo, model, no_sandbox):
    model.script(planner='shell("touch a")')
    assert repo.json("run", "task", "--auto").status["gate"]["kind"] == "command"
    assert "a" not in repo


def test_a_person_can_overrule_a_syntax_error_and_nobody_else(repo):
    plan = 'write("a.py", "def f(:\\n")'
    assert (repo.exec(plan).code, "a.py" in repo) == (1, False)

    assert "syntax error" in repo.exec(plan, "--manual").status["gate"]["warning"]
    assert (repo.approve().code, repo["a.py"]) == (5, "def f(:\n")


def test_the_critic_approves_in_the_persons_place_and_skips_plans_that_only_read(buggy, model):
    model.replies["planner"].insert(0, "print(files())")
    model.script(critic="approve")

    assert buggy.json("run", "mend double", "--critic").code == 0
    assert model.roles == ["planner", "planner", "critic", "coder", "critic", "summarizer"]


def test_the_critic_sends_a_step_back_with_its_reason(buggy, model):
    model.script(critic=["reject: look at the tests first", "Approve."])
    assert buggy.json("run", "mend double", "--critic").code == 0
    assert "The critic rejected the plan: look at the tests first" in model.prompts("planner")[1]


@pytest.mark.parametrize(
    "reply",
    [
        "ask: this is risky",
        "approve? No, never.",
        "I cannot approve this",
        "",
        Reply("down", status=500),
        Reply("approve", "length"),
    ],
)
def test_a_critic_in_doubt_or_in_trouble_hands_the_gate_to_the_person(buggy, model, reply):
    model.script(critic=reply)

    outcome = buggy.json("run", "mend double", "--critic")

    assert (outcome.code, outcome.status["gate"]["reviewer"]) == (3, "person")
    assert "coder" not in model.roles


def test_a_text_that_was_read_before_a_pause_does_not_undo_what_the_user_wrote_since(repo):
    repo["a.txt"] = "1\n"
    repo.exec('text = read("a.txt").text\nask("Go?")\nwrite("a.txt", text.replace("1", "2"))')
    repo["a.txt"] = "1\nmine\n"
    repo.approve("--text", "yes")
    assert repo["a.txt"] == "2\nmine\n"
