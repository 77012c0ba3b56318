"""Workflows."""

import json

import pytest

from pilotage.engine.workflows import flow_files
from tests.endpoint import Reply

FINDING = json.dumps({"path": "calc.py", "line": 2, "severity": "low", "claim": "It may overflow."})
REVIEW = f"## Analysis\nIt is sound.\n\ndigest: Sound, mostly.\n```json\n{FINDING}\n```"


def flow(repo, *steps):
    def written(value):
        return (
            "{" + ", ".join(f'{k} = "{v}"' for k, v in value.items()) + "}"
            if isinstance(value, dict)
            else json.dumps(value)
        )

    tables = ("[[steps]]\n" + "".join(f"{key} = {written(value)}\n" for key, value in step.items()) for step in steps)
    repo["../flow.toml"] = "".join(tables)
    return str(repo.root.parent / "flow.toml")


def step(label, kind, text, **more):
    return {"label": label, "type": kind, "command" if kind == "shell" else "prompt": text, **more}


@pytest.fixture
def feature(buggy, model):
    model.script(analyst=["The analysis.", "The design.", "A better design."], reviewer=REVIEW)
    return buggy


def test_the_feature_workflow_pauses_at_each_review_and_passes_notes_on(feature, model):
    paused = feature.json("flow", "feature", "mend double", "--auto")
    [ready] = paused.of("review_ready")
    assert (paused.code, ready["analysis"], ready["digest"]) == (3, "## Analysis\nIt is sound.", "Sound, mostly.")
    assert (ready["input_tokens"], ready["usd"] > 0, len(ready["findings"])) == (100, True, 1)
    assert ["2|    return n + 2" in model.prompts("analyst")[0], "The analysis." in model.prompts("analyst")[1]] == [
        True
    ] * 2
    assert "5,000" in feature.cli("answer", "--approve", "--note", "x" * 5001).err

    assert feature.approve("--approve", "--note", "keep it short").code == 3

    assert all(text in model.prompts("planner")[0] for text in ("keep it short", "The design.", "Sound, mostly."))
    assert "+2|    return n * 2" in model.prompts("reviewer")[1]
    ended = feature.approve().status
    assert [ended[key] for key in ("status", "kind", "task", "steps")] == ["done", "flow", "feature: mend double", 5]


def test_an_earlier_step_is_retried_with_an_edited_prompt(feature, model):
    feature.json("flow", "feature", "mend double", "--auto")
    feature.approve()
    assert (
        "has not run by then" in feature.cli("retry", "--step", "Design", "--prompt", "{{steps.Implement.output}}").err
    )

    feature.cli("retry", "--step", "Design", "--prompt", "Think again about {{steps.Analyse.digest}}")

    assert ("n + 2" in feature["calc.py"], feature.json("resume").status["iterations"]) == (True, 2)
    assert "Think again about The analysis." in model.prompts("analyst")[2]
    assert "A better design." in model.prompts("reviewer")[-1]
    assert "Iterations" in feature.cli("runs").out


def test_a_review_pauses_also_when_its_model_fails(buggy, model):
    model.script(reviewer=Reply("bad key", status=401))
    paused = buggy.json("flow", flow(buggy, step("R", "review", "Look.", system="You are the Reviewer of my own.")))
    assert (paused.code, "bad key" in paused.of("review_ready")[0]["error"]) == (3, True)
    assert model.requests[0]["system"].startswith("You are the Reviewer of my own.")
    assert buggy.approve("--reject").status["status"] == "failed"


def test_later_steps_get_the_findings_as_the_person_left_them_and_a_short_digest(buggy, model):
    other = FINDING.replace("overflow", "underflow")
    model.script(reviewer=f"Fine.\ndigest: {'word ' * 900}\n{FINDING}\n{other}", analyst="ok")
    later = step("P", "prompt", "{{steps.R.output}}|{{ steps.R.notes }}|{{ jinja }}|{{steps.R.digest}}")
    buggy.json("flow", flow(buggy, step("R", "review", "Look."), later))
    buggy.cli("findings", "--discard", "f1")

    buggy.approve("--approve", "--note", "{{task}}")

    output, notes, jinja, digest = model.prompts("analyst")[0].partition("# Task\n")[2].split("|")
    assert ("overflow" in output, "underflow" in output, notes, jinja) == (False, True, "{{task}}", "{{ jinja }}")
    assert 50 < len(digest.split()) < 200


@pytest.mark.parametrize("written", ["{{task}}", '"{{task}}"', "'{{task}}'", '"$(printf %s {{task}})"'])
def test_a_value_stays_one_argument_of_a_command(repo, written):
    nasty = 'a  b\'; touch m; "$(touch m)" `touch m` * \\\nend'
    file = flow(repo, step("S", "shell", f"printf '<%s>' {written} > out"))
    assert (repo.json("flow", file, nasty, "--allow", "*").code, repo.tree()) == (0, {"out": f"<{nasty}>".encode()})


def test_an_answer_chooses_the_next_step_and_no_key_is_needed(repo):
    again = step("Again", "ask", "Again?", choices=["yes", "no"], goto={"yes": "Count", "no": "end"})
    file = flow(repo, step("Count", "shell", "echo x >> log"), again, step("Never", "shell", "touch m"))
    repo.json("flow", file, "--allow", "*")
    repo.approve("--text", "yes")
    ended = repo.approve("--text", "2")
    assert (ended.code, ended.status["iterations"], repo.tree()) == (0, 2, {"log": b"x\nx\n"})
    assert (repo.cli("undo").code, repo.tree()) == (0, {})


def test_commands_pass_policies_and_one_that_fails_ends_the_workflow(repo):
    file = flow(repo, step("A", "shell", "false", may_fail=True), step("B", "shell", "echo {{steps.A.output}}; exit 7"))
    assert repo.json("flow", file).status["gate"]["content"] == "false"
    repo.approve()
    ended = repo.approve()
    assert (ended.code, ended.status["summary"]) == (1, "At B: The command exited with 7.\n[exit code 1]")


def test_each_task_of_a_workflow_is_judged_by_its_own_changes_under_one_budget(repo, model):
    model.script(planner=['write("a", "first")', 'write("b", "second")'])
    file = flow(repo, step("A", "task", "one"), step("B", "task", "two"))
    assert repo.json("flow", file, "--auto", "--budget", "0").code == 4
    assert repo.json("resume", "--budget", "5").code == 5
    assert ["+first" in prompt for prompt in model.prompts("summarizer")] == [True, False]
    assert "Steps so far" not in model.prompts("planner")[1]


@pytest.mark.parametrize(
    ("second", "said"),
    [
        (step("B", "prompt", "{{steps.Frist.output}}"), ":8: in step 2: There is no step 'Frist'. Did you mean First?"),
        (
            step("B", "prompt", "{{steps.Last.output}}"),
            ":8: in step 2: {{steps.Last.output}} refers to a step that has",
        ),
        (step("B", "prompt", "{{steps.First.outptu}}"), ":8: in step 2: {{steps.First.outptu}} is no placeholder"),
        (
            step("B", "review", "x", sytem="y"),
            ":9: in step 2: A review step has no key `sytem`. Did you mean `system`?",
        ),
        (step("B", "ask", "x", goto={"a": "Lats"}), ":9: in step 2: There is no step 'Lats'"),
        (step("B", "ask", "x", choices="yes"), ":9: in step 2: `choices` must be a list"),
        (step("First", "task", "x"), ":6: in step 2: `label` must be"),
        (step("B", ["shell"], "x"), ":7: in step 2: `type` must be a text"),
        (step("B", "tsak", "x"), ":7: in step 2: `type` must be one of"),
        (step("B", "shell", "echo $(( {{task}} ))"), ":8: in step 2: A placeholder must be an argument"),
        (step("B", "shell", "cat <<E\n{{task}}\nE"), ":8: in step 2: A placeholder must be an argument"),
    ],
)
def test_a_fault_is_reported_with_its_place_before_anything_is_spent(repo, model, second, said):
    outcome = repo.cli("flow", flow(repo, step("First", "prompt", "x"), second, step("Last", "task", "x")), "task")
    assert (outcome.code, model.requests) == (2, [])
    assert f"flow.toml{said}" in outcome.err


@pytest.mark.parametrize("name", ["feature", "refactor", "security"])
def test_each_shipped_workflow_runs_to_its_end_also_as_a_copy_saved_on_windows(feature, name):
    feature["../copy.toml"] = "\ufeff" + flow_files.shipped()[name].replace("\n", "\r\n")
    outcome = feature.json("flow", str(feature.root.parent / "copy.toml"), "mend double", "--auto")
    while outcome.code == 3:
        outcome = feature.approve(*["--text", "yes"] * (outcome.status["gate"]["kind"] == "question"))
    assert (outcome.code, outcome.status["files"]) == (0, ["calc.py"])


@pytest.mark.parametrize("label", ["Cafe\u0301", "जाँच", "Q&A"])
def test_a_label_may_be_in_any_script(repo, label):
    steps = step(label, "shell", "echo hi"), step("B", "ask", f"{{{{steps.{label}.output}}}}?")
    assert repo.json("flow", flow(repo, *steps), "--allow", "*").status["gate"]["content"].startswith("hi")


def test_a_label_with_a_dot_is_refused(repo):
    assert "no dot" in repo.cli("flow", flow(repo, step("a.b", "shell", "true"))).err
