"""A conversation at the prompt."""

import pytest

from pilotage.interactive import status
from pilotage.records.processes import Process
from tests.endpoint import Reply

PNG = b"\x89PNG\r\n\x1a\n" + b"\0" * 20
PLAN = "Two parts.\n\n1. Write **a**.\n2. Write b.\n"


@pytest.fixture(autouse=True)
def unchecked(user_settings, no_sandbox):
    user_settings('checks = []\nmode = "auto"')


def test_diff_undo_cost_and_commit_reach_across_a_conversation_and_a_restart(repo, model, sit, committer):
    repo["README"] = "hello\n"
    repo.commit()
    model.script(
        planner=['write("a", "one\\n")', 'write("b", "two\\n")', 'answer("Yes.")'],
        committer="Add a and b\n\nAs agreed.",
    )
    first = sit()
    first.says("never use tabs; write a", "a follow-up")
    first.says("!echo shared-$((6 * 7))", "shared-42")
    first.type("\x04")
    assert (first.ends(), "Go on with: pilotage --continue" in first.text) == (0, True)

    seat = sit("--continue", "--budget", "2", first="has 2 messages")
    seat.sees("a follow-up")
    seat.says("now b", "1 file changed")
    assert all(each in model.prompts("planner")[1] for each in ("never use tabs", "shared-42"))
    seat.sees("$0.0006 of $2.00 · $0.0011 in all")
    seat.says("sure?", "0 files changed")
    assert "+one" in seat.says("/diff", "+two")
    assert "+one" not in seat.says("/diff #3", "+two")
    assert "never use tabs" in seat.says("/history", "sure?")
    seat.says("/cost", "Total")
    seat.sees("$0.0014")

    seat.says("/undo", "#3 (now b) is undone. /redo puts it back, and another /undo takes back #1")
    seat.says("/undo", "/undo again puts it back")
    assert set(repo.tree()) == {"README"}
    seat.says("/redo", "#1 (never use tabs; write a) is put back")
    seat.says("/redo", "#3 (now b) is put back")
    seat.says("/redo", "Nothing is undone")

    (hook := repo.root / ".git/hooks/pre-commit").parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\nrm $0; echo not yet; exit 1\n")
    hook.chmod(0o755)
    seat.says("/commit", "[e]dit")
    seat.says("y", "not yet")
    seat.sees("As agreed.")  # the message is offered again
    seat.says("", "Committed as")
    assert repo.git("show", "--name-only", "--format=%s").split() == ["Add", "a", "and", "b", "a", "b"]


def test_a_plan_is_discussed_edited_and_accepted(repo, model, sit):
    model.script(planner=[f"answer({PLAN!r})", f"answer({PLAN + '3. Write c.'!r})", 'answer("Later.", done=False)'])
    seat = sit("--plan-first", first="a task to plan", EDITOR="perl -pi -e s/Write.b/Skip_b/")
    assert "1 Write a." in seat.says("letters", "/accept carries this plan out")
    seat.sees("plan> ")
    seat.says("and c?", "Write c.")
    seat.sees("/accept carries this plan out")
    seat.says("/plan edit", "This is now the plan")
    assert "TODO 2: Skip_b." in seat.says("/accept quietly", "Not done.")
    seat.sees("a follow-up")

    assert ["Plan first" in each for each in model.prompts("planner")] == [True, True, False]
    assert "quietly" in model.prompts("planner")[2]


def test_images_and_custom_commands_go_with_a_message(repo, model, sit, user_settings, tmp_path):
    repo.add({".claude/commands/explain.md": "Explain $ARGUMENTS simply.", "fake.png": "text"})
    (shot := tmp_path / "my shot.png").write_bytes(PNG)
    model.script(planner='answer("Seen.")')
    seat = sit("--model", "openai/blind")
    seat.says("@fake.png", "is no PNG")
    seat.says(f"what is \x1b[200~'{shot}' \x1b[201~", "not known to read images")
    seat.sees("what is @")
    assert not model.requests

    seat.says("\x15/model openai/gpt-4.1-mini", "The model is")
    seat.says(f'/explain @"{shot}"', "Done.")
    [request] = model.requests
    assert 'my shot.png" simply.' in request["user"]
    assert str(request["body"]).count("data:image/png;base64,") == 1
    seat.says("/help", "/explain")


def test_a_rule_is_remembered_at_a_gate_and_a_process_is_listed_until_it_is_stopped(repo, model, sit):
    model.script(planner='start_process("echo up; sleep 600")\nanswer("Started.")')
    seat = sit("--guided", "--allow", "*")
    assert "+- never use tabs" in seat.says("/remember never use tabs", "[p]ause")
    seat.says("y", "1 file changed")
    seat.says("serve", "0 files changed")
    seat.says("/processes", "1. echo up; sleep 600: running")
    seat.says("/processes stop 1", "Process 1: stopped")

    assert "never use tabs" in repo["AGENTS.md"]
    assert status.running([Process(1, "npm run dev -- --strict", "r", ("http://localhost:3000",))], 45) == [
        "process 1: npm run de… http://localhost:3000"
    ]


def test_an_answer_is_shown_as_markdown_while_it_arrives(repo, model, sit):
    endless = 'answer("""# Title\n\nFirst **bold** part.\n\n- one\n- two' + "\n" * 2000
    model.script(planner=Reply(endless, delay=0.05))
    seat = sit()
    shown = seat.says("explain", "• two")
    seat.type("\x03")
    seat.sees("Paused.")

    assert ("\nTitle\n" in shown, "\nFirst bold part.\n" in shown) == (True, True)
