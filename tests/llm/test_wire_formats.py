"""Each provider's own wire format, through the real transports."""

import json
import os
import subprocess
import sys

import pytest

from pilotage.config import Settings
from pilotage.llm import catalog, routing
from pilotage.llm.incoming import Incoming
from pilotage.llm.transport import Request, TransportError
from pilotage.records.errors import ModelError
from pilotage.records.prompts import Prompt, Reply, Usage
from tests.llm.wire import (
    Raw,
    anthropic,
    anthropic_error,
    as_json,
    events,
    gemini,
    gemini_error,
    ollama,
    openai,
    responses,
)

CLAUDE, GEMINI, GPT = "anthropic/claude-sonnet-5-5", "gemini/gemini-pro-latest", "openai/gpt-6.2-sol"
VLLM, OLLAMA, RESPONSES = "hosted_vllm/any", "ollama/any", "openai/responses/gpt-6.2-sol"
FORMATS = {CLAUDE: anthropic, GEMINI: gemini, GPT: openai, VLLM: openai, OLLAMA: ollama, RESPONSES: responses}
pytestmark = pytest.mark.filterwarnings("ignore:.*`ReadOnly` qualifier")
PROMPT = Prompt.of("The rules.", {"Task": "The task."})


@pytest.mark.parametrize(
    ("name", "usage"),
    [
        (CLAUDE, Usage(11_000, 8000, 2000, 500)),
        (GEMINI, Usage(11_000, 8000, 0, 500)),
        (GPT, Usage(11_000, 8000, 2000, 500)),
        (RESPONSES, Usage(11_000, 8000, 2000, 500)),
        (VLLM, Usage(11_000, 8000, 2000, 500)),
        (OLLAMA, Usage(11_000, 0, 0, 500)),
    ],
)
def test_thinking_is_counted_but_left_out_and_the_cache_is_accounted_for(wire, ledger, name, usage):
    wire.replies = [FORMATS[name]("one ", "two")]
    assert ledger.ask(name) == Reply("one two")
    assert [call.usage for call in ledger.calls] == [usage]


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        (CLAUDE, anthropic("text")),
        (GEMINI, gemini("text")),
        *(
            (name, Raw(openai("Hm", "m.", stop=None, part=part).body + openai("text").body))
            for name in (GPT, VLLM)
            for part in ("reasoning_content", "reasoning")
        ),
        (OLLAMA, Raw('{"model": "m", "message": {"thinking": "Hmm."}, "done": false}\n' + ollama("text").body)),
    ],
)
def test_thinking_in_a_field_of_its_own_is_kept(wire, ledger, name, reply):
    wire.replies = [reply]
    assert (ledger.ask(name), ledger.calls[0].thinking) == (Reply("text"), "Hmm.")


@pytest.mark.parametrize("name", FORMATS)
def test_tags_are_read_alike_from_every_provider(wire, ledger, name):
    wire.replies = [FORMATS[name]("<think>", "draft", "</th", "ink>", 'find("', "<think>", "</think>", '")')]
    assert ledger.ask(name) == Reply('find("<think></think>")')
    assert ledger.calls[0].thinking.endswith("draft")


@pytest.mark.parametrize("name", [CLAUDE, GEMINI, GPT])
def test_the_cost_is_what_litellm_makes_it(wire, ledger, name):
    from pilotage.llm.litellm_transport import library

    wire.replies = [FORMATS[name]("text")]
    ledger.ask(name)
    written = 0 if name == GEMINI else 2000
    cache = {"cache_read_input_tokens": 8000, "cache_creation_input_tokens": written}
    assert ledger.calls[0].usd == pytest.approx(sum(library().cost_per_token(name, 11_000, 500, **cache)))


def test_thinking_that_is_counted_only_in_the_total_is_billed(wire, ledger):
    wire.replies = [openai("text")]
    wire.replies[0].body = wire.replies[0].body.replace('"completion_tokens": 500', '"completion_tokens": 100')
    ledger.ask(GPT)
    assert ledger.calls[0].usage.output == 500


@pytest.mark.parametrize("name", [OLLAMA, "ollama_chat/any"])
def test_ollama_is_told_the_context_size_and_not_to_cut_and_is_free(wire, ledger, name):
    wire.replies = [ollama("text")]
    ledger.ask(name)
    request = wire.requests[0]
    assert (request["path"], request["body"]["options"]) == ("/api/chat", {"num_ctx": 32_768, "num_predict": 8192})
    assert (request["body"]["truncate"], request["body"]["shift"], ledger.calls[0].usd) == (False, False, 0)
    assert catalog.describe(f"{name}:cloud", Settings()).cost(Usage(1)) is None


def test_prompts_for_ollama_fit_the_models_own_context(repo, wire):
    facts = {"general.architecture": "llama", "llama.context_length": 8192}
    wire.routes, wire.replies = {"/api/show": lambda _: as_json({"model_info": facts})}, [ollama('answer("-")')]
    repo.json("run", "task", "--auto", "--model", "ollama/small")
    assert wire.requests[0]["body"]["options"] == {"num_ctx": 8192, "num_predict": 2048}


def test_anthropic_is_asked_to_cache_the_system_message(wire, ledger):
    wire.replies = [anthropic("text")]
    ledger.ask(CLAUDE)
    request = wire.requests[0]
    assert request["body"]["system"] == [{"type": "text", "text": "The rules.", "cache_control": {"type": "ephemeral"}}]
    assert (request["body"]["max_tokens"], request["headers"]["x-api-key"]) == (32_000, "key-of-anthropic")


def test_gemini_gets_the_system_message_and_the_limit(wire, ledger):
    wire.replies = [gemini("text")]
    ledger.ask(GEMINI)
    body = json.dumps(wire.requests[0]["body"]).replace("_", "").lower()
    assert '"systeminstruction": {"parts": [{"text": "the rules."}]}' in body
    assert '"maxoutputtokens": 32000' in body


@pytest.mark.parametrize(
    ("name", "stop"),
    [
        (CLAUDE, "max_tokens"),
        (CLAUDE, "model_context_window_exceeded"),
        (GEMINI, "MAX_TOKENS"),
        (GPT, "length"),
        (GPT, "model_length"),
        (OLLAMA, "length"),
        (RESPONSES, "max_output_tokens"),
    ],
)
def test_a_reply_at_the_limit_is_cut_off(wire, ledger, name, stop):
    wire.replies = [FORMATS[name]("half", stop=stop)]
    assert (ledger.ask(name), ledger.calls[0].usage.output) == (Reply("half", cut_off=True), 500)


@pytest.mark.parametrize("name", FORMATS)
def test_an_empty_reply_is_billed(wire, ledger, name):
    wire.replies = [FORMATS[name]()]
    assert (ledger.ask(name), ledger.calls[0].usage.input) == (Reply(""), 11_000)


BLOCKED = {
    "promptFeedback": {"blockReason": "PROHIBITED_CONTENT"},
    "usageMetadata": {"promptTokenCount": 11_000, "totalTokenCount": 11_000},
}


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        (CLAUDE, anthropic("half", stop="refusal")),
        (GEMINI, gemini("half", stop="SAFETY")),
        (GEMINI, gemini(stop="RECITATION")),
        (GEMINI, events(BLOCKED)),
        (GPT, openai("half", stop="content_filter")),
        (GPT, openai("I cannot help.", part="refusal")),
        (VLLM, openai("I cannot help.", part="refusal")),
        (RESPONSES, responses("I cannot help.", part="refusal")),
        (RESPONSES, responses("half", stop="content_filter")),
    ],
)
def test_a_refusal_is_named_as_such_billed_and_not_repeated(wire, ledger, name, reply):
    wire.replies = [reply]
    with pytest.raises(ModelError, match="refused"):
        ledger.ask(name)
    assert [(call.usage.input, call.cut_off) for call in ledger.calls] == [(11_000, False)]


@pytest.mark.parametrize(
    ("name", "broken"),
    [
        *((name, form("half", stop=None)) for name, form in FORMATS.items()),
        (CLAUDE, anthropic("half", stop=None, then=[anthropic_error("overloaded_error", "Overloaded")])),
        (CLAUDE, anthropic(stop=None, then=[anthropic_error("api_error", "Internal server error")])),
        (GEMINI, gemini("half", stop=None, then=[gemini_error(503, "UNAVAILABLE", "The model is overloaded.")])),
        (GEMINI, gemini("half", stop="MALFORMED_RESPONSE")),
        (GPT, openai("half", stop=None, then=[{"error": {"message": "The server had an error."}}])),
        (GPT, openai("half", stop="error")),
        (VLLM, openai("half", stop="error")),
        (RESPONSES, responses("half", stop=None, then=[{"type": "error", "code": "server_error", "message": "Oh"}])),
        (RESPONSES, responses("half", stop=None, then=[{"type": "response.failed", "response": {"error": None}}])),
        (OLLAMA, ollama("half", stop=None, then=[{"error": "the runner has stopped"}])),
    ],
)
def test_a_reply_that_fails_midway_is_billed_and_asked_for_again(wire, ledger, name, broken):
    wire.replies = [broken, FORMATS[name]("whole")]
    assert ledger.ask(name) == Reply("whole")
    assert [(bool(call.error), call.usage.input > 0) for call in ledger.calls] == [(True, True), (False, True)]


WAIT = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37s"}
BAD_KEY = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}
TOO_LONG = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."
NO_ROOM = "input length and `max_tokens` exceed context limit: 190000 + 16000 > 200000"
PASSING, OVERFLOW, FINAL = (True, None, False), (False, None, True), (False, None, False)


@pytest.mark.parametrize(
    ("name", "status", "body", "headers", "kind"),
    [
        (CLAUDE, 529, anthropic_error("overloaded_error", "Overloaded"), {}, PASSING),
        (CLAUDE, 429, anthropic_error("rate_limit_error", "Slow down"), {"retry-after": "37"}, (True, 37, False)),
        (CLAUDE, 400, anthropic_error("invalid_request_error", "prompt is too long: 9 > 8 maximum"), {}, OVERFLOW),
        (CLAUDE, 400, anthropic_error("invalid_request_error", NO_ROOM), {}, OVERFLOW),
        (CLAUDE, 413, anthropic_error("request_too_large", "Request exceeds the maximum size"), {}, OVERFLOW),
        (CLAUDE, 400, anthropic_error("invalid_request_error", "Your credit balance is too low"), {}, FINAL),
        (CLAUDE, 401, anthropic_error("authentication_error", "invalid x-api-key"), {}, FINAL),
        (GEMINI, 503, gemini_error(503, "UNAVAILABLE", "The model is overloaded."), {}, PASSING),
        (GEMINI, 429, gemini_error(429, "RESOURCE_EXHAUSTED", "Quota exceeded.", WAIT), {}, (True, 37, False)),
        (GEMINI, 400, gemini_error(400, "INVALID_ARGUMENT", TOO_LONG), {}, OVERFLOW),
        (GEMINI, 400, gemini_error(400, "INVALID_ARGUMENT", "API key not valid.", BAD_KEY), {}, FINAL),
        (GEMINI, 404, gemini_error(404, "NOT_FOUND", "models/x is not found"), {}, FINAL),
        (GPT, 429, {"error": {"message": "Slow down"}}, {"retry-after-ms": "1500"}, (True, 1.5, False)),
        (GPT, 429, {"error": {"message": "Too many tokens, please wait"}}, {}, PASSING),
        (GPT, 429, {"error": {"message": "You exceeded your quota", "code": "insufficient_quota"}}, {}, FINAL),
        (GPT, 429, {"error": {"message": "Request too large for gpt on tokens per min (TPM)"}}, {}, OVERFLOW),
        (GPT, 200, {"error": {"message": "No such endpoint", "code": 404}}, {}, FINAL),
        (OLLAMA, 400, {"error": "the input length exceeds the context length"}, {}, OVERFLOW),
        (OLLAMA, 404, {"error": "model 'any' not found"}, {}, FINAL),
    ],
)
def test_an_error_is_sorted_and_told_in_the_providers_words(wire, name, status, body, headers, kind):
    wire.replies = [events(body) if status == 200 else as_json(body, status, headers)]
    with pytest.raises(TransportError) as caught:
        routing.send(Request("planner", catalog.describe(name, Settings()), PROMPT, 60), Incoming(100, print))

    error, said = caught.value, body["error"] if name == OLLAMA else body["error"]["message"]
    assert (error.retryable, error.retry_after, error.overflow) == kind
    assert (error.message[: len(said)], len(wire.requests)) == (said, 1)


WATCHED = """
import os, sys
from pilotage.config import Settings
from pilotage.llm import catalog, routing
from pilotage.llm.incoming import Incoming
from pilotage.llm.transport import Request
from pilotage.records.prompts import Prompt

def watch(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        print("looked up", arguments[0], flush=True)
        os._exit(1)

sys.addaudithook(watch)
before = dict(os.environ)
for name in sys.argv[1:]:
    routing.send(Request("planner", catalog.describe(name, Settings()), Prompt.of("a", {"b": "c"}), 60), Incoming(100, print))
assert dict(os.environ) == before, {name for name, _ in os.environ.items() ^ before.items()}
"""


def test_litellm_leaves_no_variable_behind_and_fetches_nothing(wire):
    uncounted = openai("c", stop=None, then=[{"id": "1", "choices": [{"delta": {}, "finish_reason": "stop"}]}])
    wire.replies = [anthropic("a"), gemini("b"), uncounted]
    own = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()} | {"LITELLM_MODE": "DEV"}
    command = [sys.executable, "-c", WATCHED, CLAUDE, GEMINI, "hosted_vllm/llama-3-gpt-4o"]
    done = subprocess.run(command, env=own, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout.split(), done.stderr) == (0, ["a", "b", "c"], "")
