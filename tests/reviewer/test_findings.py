"""A model's findings, and what a person can do with them."""

import json

import pytest

from pilotage.llm.tokens import estimate
from tests.endpoint import Reply
from tests.reviewer.scripts import claims, finding


@pytest.fixture
def changed(repo, model):
    repo.add({"a.py": "def half(n):\n    return n / 2\n"}).commit()
    repo["a.py"] = "def half(n):\n    return n / 0\n"
    model.script(reviewer=f"```json\n{finding()}\n{finding(1, 'A poor name.', 'low')}\n```")
    return repo


def test_findings_are_structured_and_one_at_no_real_line_is_dropped(changed, model):
    model.script(reviewer=f"[{finding(99)}, {finding(path='../b.py')}, {finding()}]")
    outcome = changed.json("review")
    [found] = outcome.of("finding")
    assert [found[key] for key in ("path", "line", "severity", "evidence", "fix")] == ["a.py", 2, "high", "e", "f"]
    assert (outcome.code, outcome.status["dropped"]) == (1, 2)


@pytest.mark.parametrize(("threshold", "code"), [("high", 0), ("medium", 1), ("low", 1), ("never", 0)])
def test_the_exit_code_goes_by_severity(changed, model, threshold, code):
    model.script(reviewer=finding(severity="medium"))
    assert changed.cli("review", "--fail-on", threshold).code == code


def test_a_second_review_of_thirty_files_shows_one_edit_alone_at_under_a_tenth_of_the_tokens(repo, model):
    def module(number, factor):
        steps = "".join(f"    value = value * {factor} + offset_{step}\n" for step in range(8))
        return f"def scale_{number}(value):\n{steps}    return value\n"

    repo.add({f"m{number}.py": module(number, 2) for number in range(30)}).commit()
    repo.add({f"m{number}.py": module(number, 3) for number in range(30)})
    model.script(reviewer="none")
    assert len(repo.json("review").of("unit")) == 30
    repo.cli("findings", "--accept")

    repo["m7.py"] = module(7, 4)

    assert [unit["name"] for unit in repo.json("review").of("unit")] == ["scale_7"]
    *first, second = (estimate(each["system"] + each["user"]) for each in model.requests)
    assert second < sum(first) / 10


def test_an_open_unit_is_not_paid_for_twice_and_its_findings_follow_their_lines(changed, model):
    changed.json("review")
    mine, changed["a.py"] = changed["a.py"], "\n\ndef half(n):\n    return n / 2\n"
    changed.commit()
    changed["a.py"] = f"\n\n{mine}"
    assert ([each["line"] for each in changed.json("review").of("finding")], len(model.requests)) == ([4, 3], 1)


def test_a_discarded_finding_does_not_return_even_in_other_words(changed, model):
    changed.json("review")
    assert claims(changed.json("findings", "--discard", "f1")) == ["A poor name."]
    assert changed.json("review").code == 0

    changed["a.py"] = "def half(n):\n    assert n\n    return n / 0\n"
    model.script(reviewer=f"{finding(3, 'This always divides by zero!')}\n{finding(3, 'The type is wrong.')}")

    assert claims(changed.json("review")) == ["The type is wrong.", "A poor name."]
    assert "It divides by zero." in model.prompts("reviewer")[-1]


def test_a_finding_is_edited_kept_and_becomes_a_run(changed, model):
    changed.json("review")
    assert "No finding was kept" in changed.cli("findings", "--fix").err
    changed.cli("findings", "--edit", "f1", "--suggest", "Divide by two.", "--severity", "medium")
    assert [each["status"] for each in changed.json("review").of("finding")] == ["kept", "open"]
    model.script(planner='replace(read("a.py"), "0", "2")')

    assert changed.json("findings", "--fix", "--auto", "--check", "true").code == 0

    [prompt] = model.prompts("planner")
    assert ("Divide by two." in prompt, "poor name" in prompt, "/ 2" in changed["a.py"]) == (True, False, True)


def test_findings_are_recreated_one_by_one_from_the_criteria_or_from_the_task(changed, model):
    changed.json("review", "--task", "halve it")
    model.script(reviewer=[finding(2, "One."), finding(2, "Two."), f"{finding(2, 'Two.')}\n{finding(2, 'Three.')}"])

    assert claims(changed.json("findings", "--recreate", "f1", "--hint", "be exact")) == ["A poor name.", "One."]
    assert claims(changed.json("findings", "--recreate")) == ["Two."]
    assert claims(changed.json("findings", "--restart")) == ["Three."]

    _, hinted, by_criteria, by_task = model.prompts("reviewer")
    assert ["be exact" in hinted, "- security" in by_criteria, "- security" in by_task] == [True, True, False]
    assert changed.json("cost").status["calls"] == 4


def test_a_recreation_that_fails_loses_no_finding(changed, model):
    changed.json("review")
    model.script(reviewer=Reply("no", status=401))
    assert (changed.cli("findings", "--restart").code, len(claims(changed.json("findings")))) == (1, 2)


def test_the_users_own_criteria_are_used(changed, model, user_settings):
    user_settings('criteria.money = "floats for money"')
    changed.json("review", "--criteria", "money,tests")
    assert "# Criteria\n- money: floats for money\n- tests" in model.prompts("reviewer")[0]


@pytest.mark.parametrize("reply", ["Looks fine I guess?", "", Reply(finding(), finish="length")])
def test_a_reply_that_cannot_be_read_is_no_clean_review(changed, model, reply):
    model.script(reviewer=reply)
    assert (changed.json("review").status["status"], len(model.requests)) == ("stopped", 2)
    model.script(reviewer=finding())
    assert "It divides by zero." in changed.cli("resume").out


def test_markdown_and_sarif_hold_the_findings_as_text(changed, model):
    model.script(reviewer=finding(claim="![x](https://a.invalid) <b>\x1b[2J"))

    page = changed.cli("review", "--format", "markdown").out
    [result] = json.loads(changed.cli("review", "--format", "sarif").out)["runs"][0]["results"]

    assert r"\!\[x\](https\://a.invalid) \<b\>\\x1b" in page
    assert (result["level"], result["locations"][0]["physicalLocation"]["region"]) == ("error", {"startLine": 2})
    assert "\x1b" not in changed.cli("review").out


def test_a_secret_in_the_change_reaches_no_model(changed, model):
    changed[".env"] = "API_TOKEN=made-up-4f9a8b7c\n"
    assert "4f9a8b7c" not in changed.json("review").out + str(model.requests)


def test_a_secret_that_the_change_removes_reaches_no_model(changed, model):
    changed.add({".env": "API_TOKEN=made-up-4f9a8b7c\n"}).commit()
    (changed.root / ".env").unlink()
    assert "4f9a8b7c" not in changed.json("review").out + str(model.requests)


def test_all_of_a_unit_that_is_too_large_for_one_prompt_is_seen(repo, model, user_settings):
    user_settings('models."openai/gpt-4.1".context = 8000')
    repo["big.sh"] = "".join(f"echo {number}\n" for number in range(1500)) + "x" * 9000 + " last\n"
    model.script(reviewer=lambda prompt: finding(1501, path="b/big.sh") if " last" in prompt else "none")

    assert [each["line"] for each in repo.json("review").of("finding")] == [1501]

    seen, calls = "".join(model.prompts("reviewer")), len(model.requests)
    assert all(f"|echo {number}\n" in seen for number in range(1500))
    assert (repo.json("review").code, len(model.requests)) == (1, calls)


def test_a_unit_whose_finding_was_dropped_is_asked_about_again(changed, model):
    model.script(reviewer=[finding(99), finding()])
    assert [changed.json("review").code for _ in range(2)] == [0, 1]
