"""What a follow-up takes over from the message before it."""

from contextlib import closing

from pilotage.engine.engine import Engine
from pilotage.records import commands as c


def test_a_follow_up_keeps_the_model_and_the_mode_until_others_are_given(repo, model):
    model.script(planner='answer("Yes")')
    repo.json("run", "One", "--manual", "--model", "openai/gpt-4.1-mini")
    repo.approve()

    assert repo.json("run", "--continue", "Two").status["gate"]["kind"] == "plan"
    repo.approve()
    assert repo.json("run", "--continue", "Three", "--guided").code == 0

    assert [request["body"]["model"] for request in model.requests] == ["gpt-4.1-mini"] * 3


def test_a_command_of_the_persons_own_keeps_the_conversations_time_limit(repo, model):
    model.script(planner='answer("Yes")')
    with closing(Engine()) as engine:
        first = engine.submit(c.Start(repo.root, "One", options={"check_timeout": 0.1}))
        assert "[exit code 124]" in engine.submit(c.Share(repo.root, "sleep 20", first.run)).summary
