"""Effort, gateways' names, reported costs, and the faults of a set-up."""

import importlib.util
import json
import ssl
import subprocess
import sys

import pytest

from pilotage.config import Settings
from pilotage.llm import catalog, choice, failures, price_list, streaming
from pilotage.records.errors import ModelError, UsageError
from pilotage.records.prompts import Reply, Usage
from tests.llm.wire import Raw, Wire, anthropic, as_json, gemini, gemini_error, openai, responses

CLAUDE, GEMINI, GPT = "anthropic/claude-sonnet-5-5", "gemini/gemini-pro-latest", "openai/gpt-6.2-sol"
ANSWER = 'answer("-")'
pytestmark = pytest.mark.filterwarnings("ignore:.*`ReadOnly` qualifier", "ignore:Pydantic serializer")


@pytest.mark.parametrize(
    ("name", "form", "effort", "sent"),
    [
        (CLAUDE, anthropic, "max", '"adaptive", "display": "summarized"}, "output_config": {"effort": "max"}'),
        (CLAUDE, anthropic, "none", '"effort": "low"'),
        ("anthropic/claude-haiku-4-5", anthropic, "low", '"budget_tokens": 2048'),
        ("anthropic/claude-haiku-4-5", anthropic, "none", '"thinking": {"type": "disabled"}'),
        (GPT, openai, "minimal", '"reasoning_effort": "low"'),
        ("openai/responses/gpt-6.2-sol", responses, "xhigh", '"reasoning": {"effort": "xhigh"}'),
        ("openai/mine", openai, "high", '"reasoning_effort": "high"'),
        ("azure/mine", openai, "high", '"reasoning_effort": "high"'),
        ("openrouter/anthropic/claude-sonnet-5.5", openai, "high", 'effort": "high"'),
        (GEMINI, gemini, "low", '"thinkingConfig"'),
        ("openai/gpt-4.1", openai, "high", None),
    ],
)
def test_an_effort_goes_as_the_nearest_that_the_model_takes(wire, ledger, name, form, effort, sent):
    wire.replies = [form("text")]
    ledger.ask(name, effort=effort)
    body = json.dumps(wire.requests[0]["body"])
    assert sent in body if sent else "effort" not in body


def test_each_role_can_have_its_effort_and_the_flag_outranks_them(buggy, model, monkeypatch):
    monkeypatch.setenv("PILOTAGE_CODER_EFFORT", "low")
    for flags in ([], ["--effort", "high"]):
        buggy["calc.py"] = "def double(n):\n    return n + 2\n"
        buggy.json("run", "mend double", "--auto", "--model", GPT, *flags)
    assert [each["body"].get("reasoning_effort") for each in model.requests] == [None, "low", None, *["high"] * 3]


def test_a_run_goes_up_once_a_check_contradicts_a_step_and_says_so_once(buggy, model, monkeypatch):
    monkeypatch.setenv("PILOTAGE_ESCALATE_MODEL", GPT)
    monkeypatch.setenv("PILOTAGE_ESCALATE_EFFORT", "high")
    buggy["calc.py"] = "def double(n):\n    return n * 2\n"
    model.replies["planner"].insert(0, 'read("misspelt.py")')
    model.script(coder=[":e calc.py\n:2s/2/3/", ":e calc.py\n:2s/3/2  # twice/"])

    outcome = buggy.json("run", "explain double", "--auto")

    calls = [(each["role"], each["model"], each["effort"]) for each in outcome.of("model_called")]
    assert calls[:5] == [
        *((role, "openai/gpt-4.1", "") for role in ("planner", "planner", "coder")),
        *((role, GPT, "high") for role in ("planner", "coder")),
    ]
    assert calls[5:] == [("summarizer", "openai/gpt-4.1", "")]
    assert [each["text"] for each in outcome.of("warned")] == [
        f"Step 2 did not hold up, so the Planner and the Coder go on with {GPT} at high effort."
    ]


@pytest.mark.parametrize(
    ("name", "form"),
    [(CLAUDE, anthropic), (GPT, openai), ("openrouter/x/y", openai), ("azure/x", openai), (GEMINI, gemini)],
)
def test_a_model_gets_its_extra_headers_and_fields(wire, ledger, monkeypatch, name, form):
    monkeypatch.setenv("TEAM", "blue")
    wire.replies = [form("text")]
    ledger.ask(name, headers={"X-Team": "is ${TEAM}"}, body={"extra": {"order": ["a"]}})
    assert (wire.requests[0]["headers"]["X-Team"], wire.requests[0]["body"]["extra"]) == ("is blue", {"order": ["a"]})


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ('headers.X-Key = "${UNSET_KEY}"', "needs the variable UNSET_KEY"),
        ('headers.X-Key = "hidden\\nvalue"', "printable ASCII"),
        ("body.max_tokens = 5", "`max_output`"),
        ("body.when = 2020-01-01", "body.when"),
    ],
)
def test_bad_extras_are_refused_before_anything_is_sent(repo, model, user_settings, setting, said):
    user_settings(f'[models."openai/gpt-4.1"]\n{setting}')
    outcome = repo.cli("run", "task")
    assert (outcome.code, said in outcome.err, "hidden" in outcome.err, model.requests) == (2, True, False, [])


def limits(wire):
    return [each["body"]["max_tokens"] for each in wire.requests]


def test_a_reply_that_was_all_thinking_is_asked_for_again_with_more_room(repo, wire):
    wire.replies = [anthropic(stop="max_tokens"), anthropic(ANSWER)]
    assert repo.json("run", "task", "--auto", "--model", CLAUDE).code == 0
    assert (limits(wire), wire.requests[0]["body"]["messages"]) == (
        [32_000, 64_000],
        wire.requests[1]["body"]["messages"],
    )


def test_thinking_that_is_only_counted_gets_more_room_too(wire, ledger):
    wire.replies = [openai("answ", stop="length", completion_tokens=32_000), openai("whole")]
    assert ledger.ask(GPT) == Reply("whole")


@pytest.mark.parametrize(("own", "tried"), [({}, [32_000, 64_000, 128_000]), ({"max_output": 500}, [500])])
def test_endless_thinking_stops_at_the_ceiling_with_a_remedy(wire, ledger, own, tried):
    wire.replies = [anthropic(stop="max_tokens")]
    with pytest.raises(ModelError, match="lower --effort"):
        ledger.ask(CLAUDE, **own)
    assert limits(wire) == tried


def test_a_budget_that_leaves_no_room_to_think_sends_nothing(repo, wire):
    wire.replies = [anthropic(ANSWER)]
    assert repo.json("run", "task", "--auto", "--model", CLAUDE, "--budget", "0.05").code == 4
    assert (repo.json("resume", "--budget", "0.15").code, len(wire.requests)) == (0, 1)
    assert 5000 <= limits(wire)[0] < 15_000


BYOK = {"is_byok": True, "cost": 0.01, "cost_details": {"upstream_inference_cost": 0.2}}


@pytest.mark.parametrize(
    ("name", "usage", "usd"),
    [
        ("openrouter/anthropic/claude-sonnet-5.5", {"cost": 0.21}, 0.21),
        ("openrouter/unknown/model", BYOK, 0.21),
        ("openrouter/unknown/model", {}, None),
        ("litellm_proxy/mine", {"cost": 0.21}, 0.21),
        ("xai/grok-4.7", {"cost_in_usd_ticks": 2_100_000_000}, 0.21),
        ("openai/mine", BYOK | {"is_byok": False}, 0.01),
        (GPT, {"cost": 0}, 0),
        ("openai/mine", {"cost": {"total_cost": 0.21}}, 0.21),
        *(("openai/mine", {"cost": odd}, None) for odd in (-1, "1", True, float("nan"))),
    ],
)
def test_a_cost_that_the_provider_reports_is_the_cost(wire, ledger, name, usage, usd):
    wire.replies = [openai("text", **usage)]
    ledger.ask(name)
    assert ledger.calls[0].usd == usd


@pytest.mark.parametrize(
    ("name", "base_model"),
    [
        ("openrouter/anthropic/claude-sonnet-5.5", None),
        ("openrouter/anthropic/claude-sonnet-5.5:nitro", None),
        ("bedrock/converse/global.anthropic.claude-sonnet-5-5", None),
        ("bedrock/arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-sonnet-5-5", None),
        ("vertex_ai/claude-sonnet-5-5@20260101", None),
        ("litellm_proxy/anthropic/claude-sonnet-5-5", None),
        ("openai/claude-sonnet-5-5", None),
        ("azure/gpt-6.2-sol", None),
        ("azure/our-deployment", "gpt-6.2-sol"),
        ("litellm_proxy/smart", CLAUDE),
    ],
)
def test_a_name_through_a_gateway_gets_its_models_context_and_price(name, base_model):
    model = catalog.describe(name, Settings(models={name: {"base_model": base_model}}))
    assert (model.context > 900_000, model.cost(Usage(1000, output=100))) == (True, 0.003)


def test_a_free_variant_is_free_and_a_strangers_name_is_not_guessed_at():
    names = ("openrouter/openai/gpt-6.2-sol:free", "hosted_vllm/gpt-6.2-sol", "azure/our-deployment")
    assert [catalog.describe(name, Settings()).cost(Usage(1000)) for name in names] == [0, None, None]
    with pytest.raises(UsageError, match="base_model"):
        catalog.describe("azure/ours", Settings(models={"azure/ours": {"base_model": "gpt-misspelt"}}))


@pytest.mark.parametrize(
    ("name", "refusal", "names"),
    [
        ("azure/ours", None, ["max_completion_tokens"]),
        (
            "azure/ours",
            "Unrecognized request argument supplied: max_completion_tokens",
            ["max_completion_tokens", "max_tokens"],
        ),
        (
            "openai/mine",
            "Unsupported parameter: 'max_tokens' is not supported with this model.",
            ["max_tokens", "max_completion_tokens"],
        ),
    ],
)
def test_the_limit_goes_under_the_name_that_the_endpoint_accepts(wire, ledger, name, refusal, names):
    wire.replies = [as_json({"error": {"message": refusal}}, 400)] if refusal else []
    wire.replies.append(openai("text"))
    ledger.ask(name)
    assert [key for each in wire.requests for key in each["body"] if key.startswith("max_")] == names


def test_a_quota_of_zero_stops_at_once_and_names_a_model_that_works(repo, wire):
    said = "You exceeded your current quota.\n* Quota exceeded for metric: free_tier_requests, limit: 0\nPlease retry in 5s."
    wire.replies = [as_json(gemini_error(429, "RESOURCE_EXHAUSTED", said), 429), gemini(ANSWER)]
    summary = repo.json("run", "task", "--auto", "--model", GEMINI).status["summary"]
    assert (len(wire.requests), "`pilotage resume --model gemini/gemini-flash-latest`" in summary) == (1, True)
    assert repo.json("resume", "--model", "gemini/gemini-flash-latest").code == 0


@pytest.mark.parametrize(
    ("said", "seconds"),
    [
        ("Limit 30000, Used 0. Please try again in 1m26.5s. Visit", 86.5),
        ("Please try again in 20ms.", 0.02),
        ("Please retry after 26 seconds.", 26),
        ("Quota exceeded, limit: 0.5\nPlease retry in 55.8s.", 55.8),
        ("Please wait 2 minutes before retrying.", 120),
        ("Try again in 5 months or so.", None),
    ],
)
def test_a_wait_that_is_stated_in_words_is_honoured(said, seconds):
    error = failures.explained(failures.ProviderError(json.dumps({"error": {"message": said}}), 429))
    assert (error.retryable, error.retry_after) == (True, seconds)


def test_vertex_without_its_libraries_names_the_extra(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name.startswith("google") else find(name))
    with pytest.raises(UsageError, match=r"litellm\[google\]"):
        choice.choose(Settings(model="vertex_ai/gemini-2.5-pro"))


@pytest.fixture
def new_clients():
    """A client reads the variables for proxies and certificates when it is made."""
    streaming._client.cache_clear()
    yield streaming._client.cache_clear
    streaming._client.cache_clear()


def test_an_unknown_authority_is_named_once_and_its_remedy_works(wire, ledger, tmp_path, monkeypatch, new_clients):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = Wire(tls)
    server.replies = [openai("text")]
    try:
        for name in (GPT, "hosted_vllm/any"):
            with pytest.raises(ModelError, match="set SSL_CERT_FILE"):
                ledger.ask(name, api_base=server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        new_clients()
        assert (ledger.ask(GPT, api_base=server.url), len(ledger.calls)) == (Reply("text"), 3)
    finally:
        server.close()


def test_a_proxy_of_an_unknown_kind_names_those_that_work_and_hides_its_password(
    wire, ledger, monkeypatch, new_clients
):
    monkeypatch.setenv("all_proxy", wire.url.replace("http://", "socks://me:hidden@"))
    with pytest.raises(ModelError, match="socks5://") as caught:
        ledger.ask(GPT)
    assert ("hidden" in str(caught.value), len(ledger.calls)) == (False, 1)


def test_a_redirect_is_not_followed_and_a_broken_key_is_not_shown(wire, ledger, monkeypatch):
    wire.replies = [Raw("", 307, headers={"Location": f"{wire.url}/new"})]
    with pytest.raises(ModelError, match=r"has moved to .*/new"):
        ledger.ask(CLAUDE)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "hidden\nkey")
    with pytest.raises(ModelError, match="Copy it again") as caught:
        ledger.ask(CLAUDE)
    assert ("hidden" in str(caught.value), len(wire.requests)) == (False, 1)


def test_no_default_model_is_deprecated():
    for name, provider in choice.PROVIDERS.items():
        for each in (provider.capable, provider.cheap):
            listed = catalog.describe(f"{name}/{each}", Settings()).listed
            assert listed and "deprecation_date" not in listed, each


def test_a_run_with_an_anthropic_key_imports_no_sdk(repo, wire):
    wire.replies = [anthropic(ANSWER)]
    code = "import sys; from pilotage.cli.main import main; main(sys.argv[1:]); print({'openai', 'litellm'} & {*sys.modules})"
    done = subprocess.run(
        [sys.executable, "-c", code, "run", "task", "--auto"], cwd=repo.root, capture_output=True, text=True, check=True
    )
    assert (done.stdout.splitlines()[-1], len(wire.requests)) == ("set()", 1)


def test_an_entry_of_the_price_list_reads_alone_as_it_does_in_the_whole():
    whole = {name: each for name, each in json.loads(price_list._text()).items() if "litellm_provider" in each}
    longest = max(whole, key=lambda name: len(json.dumps(whole[name])))
    assert all(price_list._named(name) == whole[name] for name in [longest, *list(whole)[::100]])
    assert price_list._named("provider_specific_entry") == price_list._named("") == {}
