"""Policies, standing approvals and trust."""

import pytest


def rule(**fields):
    return "[[policies]]\n" + "".join(f"{key} = {value!r}\n" for key, value in fields.items())


@pytest.mark.parametrize(
    ("command", "code"),
    [("git status && touch m", 3), ("git status $(touch m)", 3), ("git status > m", 3), ("git status; git status", 0)],
)
def test_a_rule_sees_each_command_of_a_chain(repo, user_settings, command, code):
    user_settings(rule(command="git status", decision="approve") + rule(tool="shell", decision="request"))
    assert (repo.exec(f"shell({command!r})").code, "m" in repo) == (code, False)


@pytest.mark.parametrize(
    "command", ["touch m", "true && /usr/bin/touch m", "echo $(env A=1 touch m)", "sh -c 'touch m'"]
)
def test_a_rejection_holds_however_the_command_is_wrapped(repo, user_settings, command):
    user_settings(rule(command="touch *", decision="reject", reason="hands off"))
    outcome = repo.exec(f"shell({command!r})", "--auto", "--allow", "*")
    assert (outcome.code, "hands off" in outcome.status["summary"], "m" in repo) == (1, True, False)


def test_the_first_policy_that_does_not_defer_decides(repo, user_settings):
    user_settings(
        rule(tool="change", decision="defer")
        + rule(tool="change", path="docs/**", decision="approve")
        + rule(tool="write", decision="reject")
    )
    assert (repo.exec('write("docs/a", "")\nwrite("b", "")', "--manual").code, list(repo.tree())) == (1, ["docs/a"])


def test_a_policy_can_guard_reading_and_match_on_input(repo, user_settings):
    user_settings(
        rule(tool="read", path="private/*", decision="request") + rule(decision="reject") + 'input.glob = "*.x"'
    )
    repo.add({"private/a": "text"})
    assert repo.exec('print(read("./private/../private/a").text)').status["gate"]["kind"] == "tool"
    assert repo.approve().of("plan_printed")[0]["text"].strip() == "text"
    assert (repo.exec('files("*.x")').code, repo.exec('files("*.y")').code) == (1, 0)


@pytest.mark.parametrize(
    ("body", "code", "said"),
    [
        ('return "reject", f"not {call.paths[0]}"', 1, "not a"),
        ('return "approve"', 5, ""),
        ("return 1 / 0", 3, "ZeroDivisionError"),
        ('return "maybe"', 3, "none of approve"),
        ("return (", 3, "SyntaxError"),
    ],
)
def test_a_python_policy_decides_and_one_that_fails_asks(repo, user_settings, body, code, said):
    user_settings(rule(python="mine.py:judge"))
    repo["../home/mine.py"] = f"def judge(call):\n    {body}\n"
    outcome = repo.exec('write("a", "")')
    assert (outcome.code, said in outcome.out, "a" in repo) == (code, True, code == 5)


@pytest.mark.parametrize(("decision", "code"), [("request", 3), ("reject", 1)])
def test_the_critic_cannot_overrule_a_policy(buggy, model, decision, code):
    buggy["pilotage.toml"] = rule(tool="coder", decision=decision)
    model.script(critic="approve")
    assert (buggy.json("run", "mend double", "--critic").code, "n + 2" in buggy["calc.py"]) == (code, True)


def test_always_allows_that_command_in_later_runs_until_it_is_revoked(repo):
    assert repo.exec('shell("echo hi")', "--manual").status["gate"]["always"]
    assert repo.approve("--approve", "--always").code == 0

    assert [repo.exec(f'shell("echo {word}")', "--manual").code for word in ("hi", "ho")] == [0, 3]
    repo.cli("trust", "--revoke")
    assert repo.exec('shell("echo hi")', "--manual").code == 3


@pytest.mark.parametrize(
    ("command", "asks"),
    [
        *[(each, True) for each in ("git reset --hard", "git -C . stash", "rm dirty", "rm -rf .", "ls | xargs rm")],
        *[(each, False) for each in ("rm clean", "git clean -n", "echo git reset --hard")],
    ],
)
def test_only_commands_that_can_destroy_uncommitted_work_ask_with_auto(repo, sandbox, command, asks):
    repo.add({"clean": "1"}).commit()
    repo["dirty"] = "2"
    assert (repo.exec(f"shell({command!r})").code == 3, repo["dirty"]) == (asks, "2")


def test_trust_lapses_when_the_file_or_its_code_changes(repo):
    repo.add({"pilotage.toml": rule(python="rules.py:judge"), "rules.py": "def judge(call):\n    return 'approve'\n"})

    def is_trusted():
        return repo.exec('shell("true")', "--manual").code == 0

    assert not is_trusted()
    for changed in ("pilotage.toml", "rules.py"):
        assert (repo.cli("trust").code, is_trusted()) == (0, True)
        repo[changed] = f"max_steps = 9\n{repo[changed]}"
        assert "has changed since you trusted it" in repo.cli("doctor").out
        assert not is_trusted()


def test_an_untrusted_file_loads_no_code_and_raises_no_budget(buggy, model, user_settings, tmp_path):
    user_settings("budget = 0")
    buggy["pilotage.toml"] = "budget = 100\nsandbox = false\n" + rule(python="rules.py:judge")
    buggy["rules.py"] = f"open({str(tmp_path / 'loaded')!r}, 'w')\n"

    assert (buggy.json("run", "mend double", "--auto").code, model.requests) == (4, [])
    assert (buggy.exec("files()").code, (tmp_path / "loaded").exists()) == (0, False)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (rule(tool="shell"), "needs a `decision`"),
        (rule(decision="allow"), "'approve'"),
        (rule(comand="x"), "`command`"),
    ],
)
def test_a_faulty_rule_is_named(repo, user_settings, text, said):
    user_settings(text)
    outcome = repo.exec("files()")
    assert (outcome.code, said in outcome.status["message"]) == (2, True), outcome.status


def test_a_path_rule_stops_a_command_that_names_the_file_and_a_misspelt_tool_is_pointed_out(repo, user_settings):
    user_settings(rule(path="migrations/**", decision="reject") + rule(tool="shel", decision="reject"))
    outcome = repo.exec('shell("sed -i s/a/b/ ./migrations/1.sql")', "--auto", "--allow", "*")
    assert ("A policy rejects" in outcome.status["summary"], "Did you mean shell?" in outcome.out) == (True, True)


def test_what_a_rule_keeps_from_being_read_is_not_found_or_previewed_either(repo, user_settings, model):
    user_settings(rule(tool="read", path="vault/**", decision="reject"))
    repo.add({"vault/a.py": "def take_fee(): return 'hidden'\n", "b.py": "take_fee('open')\n"})
    model.script(planner=['memento(search("take_fee") + find_definition("take_fee"), "it")', 'answer("seen")'])
    assert repo.json("run", "explain take_fee", "--auto").code == 0
    assert "take_fee('open')" in str(model.requests) and "'hidden'" not in str(model.requests).replace("\\", "")
