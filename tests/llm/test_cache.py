"""Where breakpoints go, what the roles share, and the reasoning that is handed back."""

import json
from dataclasses import replace

import pytest

from pilotage.config import Settings
from pilotage.llm import catalog, layout, responses_transport, routing
from pilotage.llm.transport import Request
from pilotage.records.prompts import Prompt
from tests.llm.wire import SEAL, anthropic, anthropic_error, as_json, openai, responses

CLAUDE, GPT = "anthropic/claude-sonnet-5-5", "openai/responses/gpt-6.2-sol"
RULES = "Use spaces, and never tabs. " * 300
pytestmark = pytest.mark.filterwarnings("ignore:.*`ReadOnly` qualifier")


def prompt(system="Plan.", rules=RULES, steps=1):
    stable = {"Task": "Mend it.", **{f"Step {n}": "Looked." for n in range(steps)}}
    return Prompt.of(system, {"Rules": rules, **stable, "Notes": "None."}).marked(shared=["Rules"], ends=stable)


def outline(turns, mark):
    """Each turn's role, and the first line of each of its blocks that is a breakpoint."""
    return [
        (turn["role"], *(part["text"].strip().split("\n")[0] for part in turn["content"] if mark in part))
        for turn in turns
    ]


def test_at_anthropic_the_roles_begin_alike_and_the_repositorys_text_stays_the_users(wire, ledger):
    wire.replies = [anthropic("text")]
    ledger.ask(CLAUDE, prompt(steps=30))
    ledger.ask(CLAUDE, prompt("Code."))

    planner, coder = (each["body"] for each in wire.requests)
    assert outline(planner["messages"], "cache_control") == [
        ("user", "# Rules"),
        ("system", "Plan."),
        ("assistant",),
        ("user", "# Task", "# Step 29"),
    ]
    assert planner["system"] == coder["system"] == [{"type": "text", "text": layout.OPENING}]
    assert planner["messages"][0] == coder["messages"][0]


@pytest.mark.parametrize(("name", "rules"), [(CLAUDE, "Short."), ("anthropic/claude-sonnet-4-6", RULES)], ids=len)
def test_the_system_text_is_first_where_nothing_can_be_shared(wire, ledger, name, rules):
    wire.replies = [anthropic("text")]
    ledger.ask(name, sent := prompt(rules=rules))

    body = wire.requests[0]["body"]
    assert body["system"] == [{"type": "text", "text": "Plan.", **layout.CACHE_CONTROL}]
    assert outline(body["messages"], "cache_control") == [("user", "# Task", "# Step 0")]
    assert "".join(part["text"] for part in body["messages"][0]["content"]) == sent.user


@pytest.mark.parametrize(
    ("name", "reply", "turns"), [(GPT, responses("text"), "input"), ("openai/mine", openai("text"), "messages")]
)
def test_openai_keeps_every_breakpoint_and_writes_nothing_after_the_last(wire, ledger, name, reply, turns):
    wire.replies = [reply]
    ledger.ask(name, prompt(steps=3), breakpoints="openai")
    ledger.ask(name, prompt("Code."), breakpoints="openai")

    planner, coder = (each["body"] for each in wire.requests)
    assert outline(planner[turns][1:], "prompt_cache_breakpoint") == [
        ("user", "# Rules"),
        ("system", "Plan."),
        ("user", "# Task", "# Step 0", "# Step 1", "# Step 2"),
    ]
    assert planner["prompt_cache_options"] == {"mode": "explicit"}
    assert (planner["prompt_cache_key"], planner[turns][:2]) == (coder["prompt_cache_key"], coder[turns][:2])


def test_only_endpoints_known_to_take_breakpoints_get_them(monkeypatch):
    def laid_out(name):
        return layout.chat_messages(Request("planner", catalog.describe(name, Settings()), prompt(), 1))

    plain = [{"role": "system", "content": "Plan."}, {"role": "user", "content": prompt().user}]
    official = catalog.describe("openai/gpt-6.2-sol", Settings())
    assert (official.breakpoints, routing.transport_for(official)) == ("openai", responses_transport.send)
    assert laid_out("openai/gpt-4.1") == laid_out("gemini/gemini-pro-latest") == plain
    for address in ("http://127.0.0.1:1/v1", "https://api.openai.com.example.invalid/v1"):
        monkeypatch.setenv("OPENAI_API_BASE", address)
        assert laid_out("openai/gpt-6.2-sol") == laid_out("openai/claude-sonnet-5-5") == plain


@pytest.mark.parametrize(
    ("name", "mark"),
    [
        ("openrouter/anthropic/claude-sonnet-5.5", "cache_control"),
        ("litellm_proxy/claude-sonnet-5-5", "cache_control"),
        ("bedrock/us.anthropic.claude-sonnet-5-5", "cachePoint"),
    ],
)
def test_gateways_are_handed_claudes_breakpoints(wire, ledger, name, mark):
    wire.replies = [as_json({"message": "Seen."}, 400)]
    with pytest.raises(Exception, match="Seen"):
        ledger.ask(name, prompt())
    assert json.dumps(wire.requests[0]["body"]).count(f'"{mark}"') == 3


def test_the_share_that_a_cached_token_costs_is_known_only_where_caching_happens():
    names = (CLAUDE, "openai/gpt-4.1", "openai/claude-sonnet-5-5", "openai/unknown", "local")
    assert [catalog.describe(name, Settings()).cached_share for name in names] == pytest.approx([0.04, 0.25, 1, 1, 1])


def test_marks_outlast_a_persons_edit():
    edited = prompt().edited({"Task": "Other.", "Notes": "", "More": "New."})
    assert [(each.name, each.shared, each.ends_prefix) for each in edited.sections] == [
        ("Rules", True, False),
        ("Task", False, True),
        ("Step 0", False, True),
        ("More", False, False),
    ]


def test_images_keep_their_place_behind_the_task():
    request = Request("planner", catalog.describe(CLAUDE, Settings()), prompt(), 1, ("data:image/png;base64,AA",))
    places = [
        [block.is_image for block in layout.turns(replace(request, prompt=prompt(steps=steps)))[-1].blocks].index(True)
        for steps in (1, 5)
    ]
    assert places == [1, 1]


def two_looks_and_an_answer(repo, wire, name, form):
    wire.replies[:0] = [form("```python\nprint(1)\n```"), form("print(json.dumps(2))")]
    wire.replies.append(form('answer("-")'))
    assert repo.json("run", "task", "--auto", "--model", name).code == 0
    return [json.dumps(each["body"]).count(SEAL) for each in wire.requests]


@pytest.mark.parametrize(("name", "form", "turns"), [(CLAUDE, anthropic, "messages"), (GPT, responses, "input")])
def test_the_planners_reasoning_goes_back_behind_the_prompt_that_led_to_it(
    repo, wire, user_settings, name, form, turns
):
    user_settings(f'models."{GPT}".breakpoints = "openai"')
    assert two_looks_and_an_answer(repo, wire, name, form) == [0, 1, 2]
    unmarked = [
        json.dumps(each["body"][turns]).replace(', "cache_control": {"type": "ephemeral"}', "")
        for each in wire.requests
    ]
    assert unmarked[1].startswith(unmarked[0][:-1]) and unmarked[2].startswith(unmarked[1][:-1])


def test_claudes_reasoning_is_left_out_once_what_preceded_it_has_changed(repo, wire):
    wire.replies = [
        anthropic(each) for each in ("print(1)", 'write("a", "1")\nkeep_going()', "print(2)", "give_up('-')")
    ]
    repo.json("run", "task", "--auto", "--model", CLAUDE)
    # The third prompt ended with the changes so far, which the fourth has moved to its own end.
    bodies = [each["body"]["messages"] for each in wire.requests]
    for number, messages in enumerate(bodies):
        for at in (at for at, each in enumerate(messages) if SEAL in json.dumps(each)):
            texts = [
                [[part.get("text") for part in turn["content"]] for turn in each]
                for each in (messages[:at], *bodies[:number])
            ]
            assert texts[0] in texts[1:]
    assert json.dumps(bodies[3]).count(SEAL) < 3


def test_reasoning_that_is_refused_is_done_without(repo, wire):
    refusal = "messages.1.content.0: Invalid `signature` in `thinking` block."
    wire.replies = [as_json(anthropic_error("invalid_request_error", refusal), 400)]
    assert two_looks_and_an_answer(repo, wire, CLAUDE, anthropic) == [0, 1, 2, 0]
