import base64
import re
from contextlib import closing

import pytest

from pilotage.engine.core import messages
from pilotage.engine.engine import Engine
from pilotage.llm.tokens import estimate
from pilotage.planner import prose_plans
from pilotage.records import commands as c
from pilotage.records.errors import UsageError

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)
RULE = "House rule: never use tabs."
PLAN = "Two parts.\n\n1. Add a.py\n   - with a test\n2. Add b.py\n\nRisks:\n- one\n- two\n- three\n"


@pytest.fixture
def engine():
    with closing(Engine()) as opened:
        yield opened


@pytest.fixture
def say(repo, model, engine, user_settings, no_sandbox):
    """Send the conversation's next message, with the plan that answers it."""
    user_settings('checks = []\nmode = "auto"')
    repo.add({"cart.py": "TAX = 1\n", "shop.py": "OPEN = 9\n"}).commit()
    runs = [""]

    def send(task, plan, **fields):
        model.script(planner=plan)
        state = engine.submit(c.Start(repo.root, task, after=runs[-1], **fields))
        runs.append(state.run)
        return state

    return send


def test_every_role_that_judges_or_acts_knows_what_was_said(say, model):
    say(f"{RULE} What could we do?", 'answer("1. Round it\\n2. Raise the tax to 7")')
    model.script(coder=":e cart.py\n:1s/1/7/", critic="approve")
    say("The second option", 'memento(read("cart.py"))\nset_coding_goal("Do it")', options={"mode": "critic"})
    for role in ("planner", "coder", "critic", "summarizer"):
        assert RULE in model.prompts(role)[-1] and "2. Raise the tax to 7" in model.prompts(role)[-1]
    first, second = (request["system"] for request in model.requests if request["role"] == "planner")
    assert "recall" not in first and "recall" in second


def test_an_old_answer_shrinks_and_can_be_opened_again(say, model):
    say("Explain", f"answer({'Long. ' * 100 + 'The very end.'!r})")
    say("Change it", 'write("cart.py", "TAX = 2\\n")')
    say("Thanks", 'answer("Welcome")')
    assert "The very end." in model.prompts("planner")[-1] and "+TAX = 2" in model.prompts("planner")[-1]
    say("Again", ["print(recall(1), recall(2))", 'answer("There")'])
    before, after = model.prompts("planner")[-2:]
    assert "The very end." not in before and "+TAX = 2" not in before and "changed cart.py" in before
    assert "The very end." in after and "+TAX = 2" in after


def test_a_part_of_an_earlier_message_is_reverted_around_later_edits(say, repo, engine):
    say("Two things", 'write("cart.py", "TAX = 2\\n")\nwrite("shop.py", "OPEN = 8\\n")')
    repo["shop.py"] = "OPEN = 8\n\n\nMINE = 1\n"
    last = say("Revert the shop part", 'revert(1, ["shop.py"])')
    assert (repo["cart.py"], repo["shop.py"]) == ("TAX = 2\n", "OPEN = 9\n\n\nMINE = 1\n")
    assert re.findall(r"^[-+]\w.*", engine.conversation_diff(last.run), re.M) == ["-TAX = 1", "+TAX = 2"]


def test_after_a_hundred_messages_the_prompt_is_bounded_and_holds_the_first_rule(say, model, repo, engine):
    first = say(RULE, 'answer("Noted")')
    ended = say("Filler", f"answer({'An answer of some length. ' * 80!r})")
    talk = [first, *[ended] * 98, engine.submit(c.Share(repo.root, "seq 100000", first.run))]
    pasted = say("A log: " + "error at line 7\n" * 5000, 'answer("Seen")')
    for earlier, room in (([*talk, pasted], 100_000), ([*talk, pasted], 8000), (talk * 30, 100_000)):
        told = messages.told(earlier, room)
        assert told.startswith(f"[1] User: {RULE}\n") and f"[{len(earlier)}] User: " in told
        assert estimate(told) <= min(messages.MOST_WORDS_TOKENS + messages.MOST_REPLIES_TOKENS + 200, room * 0.42)
    assert messages.told([*talk, pasted], 100_000).count("User: Filler\n") == 98


def test_diff_undo_cost_and_commit_reach_across_a_conversation(say, repo, model, engine, committer):
    first = say("One", 'write("cart.py", "TAX = 2\\n")')
    second = say("Two", 'write("cart.py", "TAX = 2\\n\\n\\nFEE = 3\\n")')
    third = say("Three", 'write("new.py", "NEW = 1\\n")')
    last = say(f"{RULE} Why?", 'answer("Because")')
    assert engine.conversation_spend(first.run).calls == len(model.requests)
    assert engine.next_to_undo(last.run) == third.run
    engine.submit(c.Undo(third.run))
    assert engine.next_to_undo(last.run) == second.run
    engine.submit(c.Undo(first.run))
    assert re.findall(r"^[-+]\w.*", engine.conversation_diff(last.run), re.M) == ["+FEE = 3"]

    repo["shop.py"] = "MINE = 1\n"
    model.script(committer="```\nAdd a fee\n\nAs decided.\n```")
    message = engine.commit_message(last.run)
    assert all(part in model.prompts("committer")[0] for part in ("[2] User: Two", RULE, "+FEE = 3"))
    made = engine.submit(c.Commit(last.run, message)).commit
    assert repo.git("log", "-1", "--format=%H %B").startswith(f"{made} Add a fee\n\nAs decided.")
    assert repo.git("status", "--porcelain") == " M shop.py\n"
    with pytest.raises(UsageError, match="nothing to commit"):
        engine.submit(c.Commit(last.run, "Again"))
    engine.submit(c.Commit(say("More", 'write("more.py", "")').run, "More"))
    assert repo.git("show", "--format=", "--name-only") == "more.py\n"


def test_a_plan_is_discussed_edited_and_accepted(say, model, engine):
    with pytest.raises(UsageError, match="no plan to accept"):
        say("", "", accepts="")
    say("Add two files", f"answer({PLAN!r})", explores=True)
    discussed = say("Why two?", f"answer({PLAN!r})")
    assert discussed.start.explores and engine.proposed_plan(discussed.run) == PLAN.strip()
    plans = ['write("a.py", "")\nclose_todo(1)', 'write("c.py", "")\nclose_todo(2)']
    done = say("", plans, accepts=PLAN.replace("b.py", "c.py"))
    assert "1. Add a.py\n   - with a test\n2. Add c.py" in model.prompts("planner")[2].partition("# Open TODOs")[2]
    assert done.files == ("a.py", "c.py") and not engine.proposed_plan(done.run)
    assert not say("And now?", 'answer("Nothing")').start.explores


@pytest.mark.parametrize(
    ("plan", "steps"),
    [
        ("- a\r\n- b\r\n", ["a", "b"]),
        ("1) v1. first\n\n```\ncode\n```\n\n2) second", ["v1. first", "second"]),
        ("Only words.", []),
    ],
)
def test_steps_are_the_items_of_a_list(plan, steps):
    assert prose_plans.steps(plan) == steps


def test_the_users_own_command_is_shared_and_its_writes_stay_theirs(say, repo, model, engine):
    repo[".env"] = "API_TOKEN=q8Zr2LmX91bTq7Lp\n"
    shared = engine.submit(c.Share(repo.root, "cat .env; touch mine; exit 3", say("Hello", 'answer("Hi")').run))
    assert (shared.status, shared.files, "mine" in repo) == ("failed", (), True)
    say("Why did that fail?", 'answer("It exits")')
    prompt = model.prompts("planner")[-1]
    assert "API_TOKEN=" in prompt and "[exit code 3]" in prompt and "q8Zr2LmX91bTq7Lp" not in prompt


def test_the_command_line_continues_plans_and_accepts(say, repo, model):
    model.script(planner=[f"answer({PLAN!r})", f"answer({PLAN!r})", "close_todo(1)\nclose_todo(2)\nanswer('Done')"])
    for words in ([RULE, "--plan-first"], ["Shorter", "--continue"], ["--accept"]):
        assert repo.json("run", *words).code == 0
    assert all(part in model.prompts("planner")[2] for part in (RULE, "[2] User: Shorter", "2. Add b.py"))
    assert "goes after the command" in repo.cli("--auto", "run", "Task").err


def test_images_reach_a_model_that_sees_and_are_refused_before_any_spending(say, repo, model, engine):
    repo.add({"my shot.png": PNG, "notes.png": "text"})
    model.script(planner='answer("Red")')
    for name, more, error in (
        ("my shot.png", ["--model", "openai/gpt-3.5-turbo"], "not known to read images"),
        ("notes.png", [], "is no PNG"),
        ("gone.png", [], "There is no file"),
    ):
        assert error in repo.cli("run", "What colour?", "--image", str(repo.root / name), *more).err
    assert not model.requests and not engine.runs(None)
    assert repo.cli("run", "What colour?", "--image", str(repo.root / "my shot.png")).code == 0
    picture = model.requests[0]["body"]["messages"][1]["content"][-1]
    assert picture["image_url"]["url"] == f"data:image/png;base64,{base64.b64encode(PNG).decode()}"


def test_each_step_of_an_accepted_plan_is_tested_before_the_next(repo, model, sandbox):
    repo.add({"a.py": "A = 1\n", "test_a.py": "import a\n\n\ndef test_a():\n    assert a.A\n"}).commit()
    model.script(
        planner=['answer("1. Zero\\n2. More")', 'write("a.py", "A = 0\\n")\nclose_todo(1)', 'answer("-", False)']
    )
    repo.json("run", "Plan it", "--plan-first")
    repo.json("run", "--accept", "--auto")
    assert "test_a.py::test_a" in model.prompts("planner")[-1]
