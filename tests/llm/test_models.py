import socket
from dataclasses import replace

import pytest

from pilotage.config import Settings
from pilotage.llm import catalog, choice, routing
from pilotage.llm.client import Client
from pilotage.llm.tokens import clip, estimate
from pilotage.records.prompts import Usage
from tests.endpoint import YES, Reply

ANSWER = 'answer("-")'
PRICES = '[models."openai/mine"]\ninput = 2\ncached_input = 0.2\noutput = 10'


@pytest.fixture(params=["openai", "litellm"])
def model(model, request, monkeypatch):
    """Each test that calls the model runs through both transports."""
    if request.param == "litellm":
        monkeypatch.setattr(routing, "is_direct", lambda _: False)
    return model


def test_cached_tokens_have_their_own_price(repo, model, user_settings):
    user_settings(PRICES)
    model.script(planner=Reply(ANSWER, usage=(10_000, 9_000, 500)))

    status = repo.json("run", "task", "--auto", "--model", "openai/mine").status

    assert [status[key] for key in ("input_tokens", "cached_tokens", "output_tokens", "usd")] == [
        10_000,
        9_000,
        500,
        0.0088,
    ]
    assert all("$0.0088" in repo.cli(command).out for command in ("cost", "runs", "show", "log"))


def test_every_role_and_retry_counts(buggy, model):
    model.script(critic="approve", coder=["nonsense", ":e calc.py\n:2s/+/*/"], summarizer=["?", YES], locate="none")
    model.replies["planner"].insert(0, 'locate("where?")')

    buggy.json("run", "mend double", "--critic")

    total = buggy.json("cost").status
    assert set(model.roles) == {"planner", "locate", "critic", "coder", "summarizer"}
    assert (total["calls"], total["usd"]) == (9, pytest.approx(9 * (100 * 2 + 10 * 8) / 1e6))


def test_an_unknown_price_is_shown_as_unknown(repo, model):
    model.script(planner=ANSWER)
    assert repo.json("run", "task", "--auto", "--model", "openai/gpt-4.1-plausible").status["usd"] is None
    for command in ("cost", "runs", "show", "log"):
        out = repo.cli(command).out
        assert ("unknown" in out, "$0" in out) == (True, False)


def test_cache_writes_and_long_prompts_have_their_own_prices():
    prices = {
        "input_cost_per_token": 1,
        "input_cost_per_token_above_200k_tokens": 2,
        "cache_creation_input_token_cost": 3,
        "output_cost_per_token": 5,
    }
    model = replace(catalog.describe("p/m", Settings()), prices=prices)
    assert model.cost(Usage(100, cache_written=10, output=1)) == 90 + 30 + 5
    assert model.cost(Usage(200_001)) == 400_002


def test_counts_that_the_provider_did_not_give_are_marked_as_estimates(repo, model):
    model.script(planner=Reply(ANSWER, usage=None))
    status = repo.json("run", "task", "--auto").status
    assert (status["estimated"], status["input_tokens"] > 100) == (True, True)


def test_a_reply_that_breaks_off_is_billed_and_not_used(repo, model):
    model.script(planner=[Reply('write("a", "1")\n', finish=None), ANSWER])
    outcome = repo.json("run", "task", "--auto")
    assert (outcome.code, repo.tree(), outcome.of("model_called")[0]["usd"] > 0) == (0, {}, True)


def test_retry_after_is_honoured(repo, model, monkeypatch):
    waits = []
    monkeypatch.setattr(Client, "_sleep", lambda _, seconds: waits.append(seconds))
    model.script(planner=[Reply("slow down", status=429, headers={"Retry-After": "37"}), ANSWER])
    assert (repo.json("run", "task", "--auto").code, waits) == (0, [37])


@pytest.mark.parametrize(
    ("reply", "calls", "message"),
    [
        (Reply("overloaded", status=503), 4, "overloaded"),
        (Reply("bad key", status=401), 1, "Check the API key"),
        (Reply("no such model", status=404), 1, "Check the model's name"),
        (Reply("quota", status=429, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), 1, "Resume later"),
        (Reply("no room", status=400, code="context_length_exceeded"), 2, "too long"),
        (Reply("x\n" * 100, delay=0.05), 4, "model_timeout"),
    ],
)
def test_a_failing_endpoint_gets_a_bounded_number_of_calls_and_the_run_can_go_on(
    repo, model, monkeypatch, reply, calls, message
):
    model.script(planner=reply)
    with monkeypatch.context() as patch:
        patch.setenv("PILOTAGE_MODEL_TIMEOUT", "1" if reply.delay else "60")
        outcome = repo.json("run", "task", "--auto")

    assert (outcome.code, len(model.requests)) == (1, calls)
    assert message in outcome.status["summary"]
    model.script(planner=ANSWER)
    assert repo.json("resume").code == 0


def test_a_dead_endpoint_is_named_as_such(repo, model, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OPENAI_API_BASE", f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")
        outcome = repo.cli("run", "task", "--auto")
    assert (outcome.code, "Check that the endpoint is up" in outcome.out, "Traceback" in outcome.out + outcome.err) == (
        1,
        True,
        False,
    )


def test_a_prompt_that_overflows_is_sent_again_smaller(repo, model):
    repo["big.txt"] = "some words on a line\n" * 5000
    overflow = Reply("the request exceeds the available context size", status=400)
    model.script(planner=['read("big.txt")', lambda prompt: overflow if len(prompt) > 10_000 else ANSWER])
    assert repo.json("run", "task", "--auto").code == 0


def test_each_role_can_have_its_model_and_the_flag_outranks_them(buggy, model, monkeypatch):
    monkeypatch.setenv("PILOTAGE_CODER_MODEL", "openai/cheap")
    buggy.json("run", "mend double", "--auto")
    buggy["calc.py"] = "def double(n):\n    return n + 2\n"
    buggy.json("run", "mend double", "--auto", "--model", "openai/one")
    assert [each["body"]["model"] for each in model.requests] == ["gpt-4.1", "cheap", "gpt-4.1", "one", "one", "one"]


def test_the_default_model_is_named_before_anything_is_sent(repo, model, monkeypatch):
    monkeypatch.delenv("PILOTAGE_MODEL")
    model.script(planner=ANSWER)
    out = repo.cli("run", "task", "--auto").out
    assert out.index("(the default for OPENAI_API_KEY)") < out.index("planner: ")


@pytest.mark.parametrize("provider", choice.PROVIDERS)
def test_every_default_model_has_a_price(monkeypatch, provider):
    monkeypatch.setenv(choice.PROVIDERS[provider].keys[0], "key")
    for name in choice.choose(Settings()).models.values():
        assert name.startswith(provider)
        assert catalog.describe(name, Settings()).cost(Usage(1000, output=1)) > 0


@pytest.mark.parametrize("options", [[], ["--model", "anthropic/claude-sonnet-5-5"]])
def test_with_no_key_the_message_says_what_to_set(repo, options):
    outcome = repo.cli("run", "task", *options)
    assert (outcome.code, "ANTHROPIC_API_KEY" in outcome.err, repo.json("runs").lines) == (2, True, [])


@pytest.mark.parametrize("model", ["litellm"], indirect=True)
def test_a_repositorys_dotenv_is_never_loaded(repo, model, monkeypatch):
    monkeypatch.delenv("LITELLM_MODE", raising=False)
    monkeypatch.setenv("HOSTED_VLLM_API_BASE", model.url)
    repo[".env"] = "HOSTED_VLLM_API_KEY=from-the-repository\n"
    model.script(planner=ANSWER)
    assert repo.spawn("run", "task", "--auto", "--model", "hosted_vllm/any", cwd=repo.root).wait() == 0
    assert "from-the-repository" not in str(model.requests[0]["key"])


def test_a_reasoning_model_gets_its_limit_under_the_name_it_takes(repo, model):
    model.script(planner=ANSWER)
    repo.json("run", "task", "--auto", "--model", "openai/gpt-5.6-luna")
    assert [key for key in model.requests[0]["body"] if key.startswith("max_")] == ["max_completion_tokens"]


@pytest.mark.parametrize("text", ["word " * 5000, "1234567\n" * 5000, "語" * 5000])
def test_clipping_keeps_to_its_budget(text):
    assert 100 < estimate(clip(text, 200, "/some/file.txt")) <= 200
