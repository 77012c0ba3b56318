"""A call ends within our limits of time, size and cost, whatever the endpoint sends."""

import json
import signal
from itertools import count, repeat

import pytest

from pilotage.coder.view import FILES_A_PART
from pilotage.llm import routing
from tests.conftest import wait_for
from tests.llm.wire import Raw, anthropic, events, openai

CLAUDE, GPT = "anthropic/claude-sonnet-5-5", "openai/gpt-4.1"
pytestmark = pytest.mark.filterwarnings("ignore:.*`ReadOnly` qualifier", "ignore:Pydantic serializer")


@pytest.fixture(params=["openai", "openai through litellm", "hosted_vllm"])
def compatible(request, wire, monkeypatch, user_settings):
    """A model in OpenAI's format, by each of the ways to one. A token of its output costs a thousandth of a dollar."""
    name = "hosted_vllm/any" if request.param == "hosted_vllm" else GPT
    if request.param == "openai through litellm":
        monkeypatch.setattr(routing, "is_direct", lambda _: False)
    user_settings(f'model = "{name}"\nmax_steps = 1\nmodels."{name}" = {{input = 0, output = 1000, max_output = 100}}')


def keep_alives(body=""):
    return Raw(body, endless=lambda: repeat(": keep-alive\n\n"), delay=0.02)


def has_hung_up(wire):
    wait_for(lambda: wire.hang_ups == len(wire.requests))
    return True


def test_keep_alives_do_not_stretch_the_timeout(repo, wire, compatible, monkeypatch):
    monkeypatch.setenv("PILOTAGE_MODEL_TIMEOUT", "0.5")
    wire.replies = [keep_alives()]
    outcome = repo.json("run", "task", "--auto")
    assert (outcome.code, "model_timeout" in outcome.status["summary"], outcome.status["calls"]) == (1, True, 4)
    assert has_hung_up(wire)


def test_pings_do_not_stretch_the_timeout(repo, wire, monkeypatch):
    monkeypatch.setenv("PILOTAGE_MODEL_TIMEOUT", "0.5")
    wire.replies = [Raw(anthropic(stop=None).body, endless=lambda: repeat(events({"type": "ping"}).body), delay=0.02)]
    assert "model_timeout" in repo.json("run", "task", "--auto", "--model", CLAUDE).status["summary"]
    assert has_hung_up(wire)


@pytest.mark.parametrize("part", ["content", "reasoning_content"])
def test_endless_text_is_cut_off_and_booked_within_the_reservation(repo, wire, compatible, part):
    wire.replies = [Raw("", endless=lambda: (openai(f"files({n})\n", stop=None, part=part).body for n in count()))]

    outcome = repo.json("run", "task", "--auto")

    [asked], [call] = outcome.of("model_asked"), outcome.of("model_called")
    assert (call["cut_off"], call["usage"]["output"], call["usd"]) == (True, 100, asked["reserved"])
    assert (len(call["reply"] + call["thinking"]), outcome.of("plan_proposed")) == (1200, [])
    assert has_hung_up(wire)


@pytest.mark.parametrize(("status", "start"), [(200, "data: "), (500, '{"error": "')])
def test_an_endless_line_or_error_is_left(repo, wire, compatible, status, start):
    wire.replies = [Raw(start, status, endless=lambda: repeat("a" * 50_000))]
    outcome = repo.json("run", "task", "--auto")
    assert (outcome.code, "over 1,200,000 bytes" in outcome.status["summary"], len(wire.requests)) == (1, True, 1)
    assert has_hung_up(wire)


def test_counts_beyond_the_request_are_booked_as_the_provider_gives_them(repo, wire, compatible):
    wire.replies = [openai('answer("-")')]
    [call] = repo.json("run", "task", "--auto", "--budget", "0.2").of("model_called")
    assert (call["usage"]["output"], call["usd"]) == (500, 0.5)


@pytest.mark.parametrize("name", [GPT, CLAUDE])
@pytest.mark.parametrize("how", ["Paused.", "Interrupted."])
def test_coders_that_get_only_keep_alives_can_be_stopped(repo, wire, name, how):
    repo.add({f"f{number}.py": "x = 1\n" for number in range(3 * FILES_A_PART)})
    # The first Coder works alone, and the other two side by side.
    wire.replies = [(anthropic if name == CLAUDE else openai)(":e f0.py\n:1s/1/2/"), keep_alives()]
    plan = repo.plan('memento(search("x"))\nset_coding_goal("Use 2.")')
    with repo.spawn("--json", "exec", plan, "--auto", "--model", name) as process:
        try:
            wait_for(lambda: len(wire.requests) == 3)
            if how == "Paused.":
                repo.cli("pause")
            else:
                process.send_signal(signal.SIGINT)
            process.communicate(timeout=60)
        finally:
            process.kill()
    assert [each["reason"] for each in repo.json("show").of("run_stopped")] == [how]


def test_the_wait_before_another_try_can_be_paused(repo, wire):
    wire.replies = [Raw("{}", 429, headers={"Retry-After": "119"})]
    with repo.spawn("--json", "run", "task", "--auto", "--model", GPT) as process:
        next(line for line in process.stdout if '"model_called"' in line)
        repo.cli("pause")
        assert json.loads(process.stdout.readlines()[-1])["summary"] == "Paused."
    assert len(wire.requests) == 1


PARTS = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}, {"type": "text", "text": "answer("}]
ODD = [
    None,
    7,
    [],
    {"choices": None},
    {"choices": [None]},
    {"choices": 7},
    {"choices": [{"delta": None}]},
    {"choices": [{"delta": {"content": 7}}]},
    {"choices": [{"delta": {"content": [None], "refusal": [], "reasoning": {"a": 1}}, "finish_reason": []}]},
    {"choices": [], "usage": {"prompt_tokens": "many", "completion_tokens": -1, "prompt_tokens_details": 7}},
]


@pytest.mark.parametrize("chunk", ODD, ids=json.dumps)
def test_an_odd_chunk_is_passed_over_or_is_a_failed_call(repo, wire, compatible, chunk):
    whole = openai('answer("read")')
    wire.replies = [Raw(f"data: {json.dumps(chunk)}\n\n{whole.body}"), whole]
    assert repo.json("run", "task", "--auto").status["summary"] == "read"


def test_content_in_parts_and_a_character_in_halves_are_read(repo, wire):
    wire.replies = [openai(PARTS, '"\ud83d', '\ude00\ud83d")')]
    [call] = repo.json("run", "task", "--auto", "--model", GPT).of("model_called")
    assert (call["thinking"], call["reply"]) == ("Hmm.", 'answer("😀\ufffd")')
