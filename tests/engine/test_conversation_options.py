"""What a follow-up takes over from the message before it."""


def test_a_follow_up_keeps_the_model_and_the_mode_until_others_are_given(repo, model):
    model.script(planner='answer("Yes")')
    repo.json("run", "One", "--manual", "--model", "openai/gpt-4.1-mini")
    repo.approve()

    assert repo.json("run", "--continue", "Two").status["gate"]["kind"] == "plan"
    repo.approve()
    assert repo.json("run", "--continue", "Three", "--guided").code == 0

    assert [request["body"]["model"] for request in model.requests] == ["gpt-4.1-mini"] * 3
