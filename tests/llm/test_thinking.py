"""Only what follows a model's thinking counts, and the thinking is kept in the log."""

import json

import pytest
from hypothesis import given, strategies as st

from pilotage.llm.thinking import separate
from tests.endpoint import YES, Reply

DRAFT = "```python\ndelete('a.py')\n```\nNo, it's needed."
ANSWER = 'answer("kept")'


@pytest.mark.parametrize(
    ("form", "thinking"),
    [
        ("<think>\n{}\n</think>\n\n", DRAFT),
        ("\n<thinking>{}</thinking> ", DRAFT),
        ("[THINK]{}[/THINK]", DRAFT),
        ("<|channel>thought\n{}<channel|>", DRAFT),
        ("{}\n</think>\n", DRAFT),
        ("{}</think>", DRAFT),
        ("{} </think> ", DRAFT),
        ("{} </think>\n", "delete it, or not"),
        ("<think>{} </think> ", "delete it, or not"),
        ("<think>{}\n</think>\n", "```python\ndelete('a.py')"),
        ("{}\n</think>\n", "```python\ndelete('a.py')"),
        ("<think>{}\n</think>\n", 'write("a", """'),
        ("<think>{}</think>", f'It ends at `</think>`, so split on "</think>". The </think> tag goes.\n{DRAFT}'),
        ("<think>{}</think>", f"```\n</think>\n```\n{DRAFT}"),
        ("<think></think>{}", ""),
        ("{}</think>\n", f"{DRAFT}\n# So it stays."),
        ("{} </think>\n", f"{DRAFT} See # 2 above"),
        ("{}</think>", "delete('a.py')  # no, it is needed."),
        ("{}\n</think>\n", f'{DRAFT} A docstring opens with """.'),
        ("{}\n</think>\n", '```python\nwrite("a", """'),
        ("{}</think>", f'{DRAFT} It is 5" wide.'),
        pytest.param("{}</think>", "No. " + "# " * 50_000 + "no.", id="many signs"),
        ("{}</think>", f"{DRAFT} Keep `a.py."),
    ],
)
@pytest.mark.parametrize("reply", [ANSWER, f"```python\n{ANSWER}\n```", '```python\nanswer("""kept""")\n```'])
def test_only_what_follows_the_thinking_is_the_reply(form, thinking, reply):
    assert separate(form.format(thinking) + reply) == (thinking, reply)


def test_thinking_may_come_in_several_blocks_and_after_a_false_start():
    assert separate("<think>a</think>\nb\n<think>c</think>\n  :e d") == ("a\n\nb\nc", "  :e d")


@pytest.mark.parametrize("text", [f"<think>{DRAFT}", f"<think>{DRAFT} `</think>` x", "<think>a</think>\n" * 99 + "b"])
def test_thinking_that_never_ends_leaves_no_reply(text):
    assert separate(text)[1] == ""


def test_a_text_that_may_be_one_plan_or_a_draft_and_a_plan_leaves_no_reply():
    assert separate(f"delete('a.py')\n# or rather not </think>\n{ANSWER}")[1] == ""


@pytest.mark.parametrize(
    "reply",
    [
        "replace(search('x'), '<think>', '</think>')",
        'write("a.py", "text.split(\\"</think>\\")")',
        'write("a.txt", """\n<think>\na\n</think>\n""")',
        "files()\n# drop all before </think> from it\nfiles()  # up to `</think>`\nfiles()",
        "```python\nfiles()\n# drop all before </think>\nfiles()\n```",
        """print("a.</think>", '"')""",
        "Here:\n```xml\n<think>\na\n</think>\n```\n",
        '```python\nwrite("a.md", """\n```xml\n</think>\n```\n""")\n```',
        ":e a.txt\n:3,4c\n<think>\na\n</think>\n.\n",
        ":e a.txt\n:3s|</think>|</thinking>|\n:4d",
        "solved: yes\nacceptable: yes\nsummary: It drops `<think>` blocks, and a lone </think> too.",
        "solved: yes\nacceptable: yes\nsummary: It cuts at </think>\n",
        json.dumps({"claim": "It misses\n</think>\n"}, indent=1),
    ],
)
def test_a_reply_that_quotes_a_tag_is_left_whole(reply):
    assert separate(reply) == ("", reply)
    assert separate(f"<think>a</think>\n{reply}") == ("a", reply)


@given(st.lists(st.sampled_from(["<think>", "</think>", "```", '"', '"""', "'", "\n", " ", "a", "\\", ":1a", "."])))
def test_the_reply_is_always_the_end_of_the_text(pieces):
    assert "".join(pieces).endswith(separate("".join(pieces))[1])


def test_a_plan_that_was_drafted_and_dropped_is_logged_and_not_run(repo, model):
    repo["a.py"] = "a = 1\n"
    model.script(planner=[Reply(f"<think>{DRAFT}", finish="length"), f"<think>{DRAFT}", f"{DRAFT}</think>{ANSWER}"])

    outcome = repo.json("run", "task", "--auto")

    assert (outcome.status["summary"], "a.py" in repo) == ("kept", True)
    assert [(call["thinking"], call["reply"]) for call in repo.json("log").lines] == [
        (DRAFT, each) for each in ("", "", ANSWER)
    ]
    assert f"--- thinking\n{DRAFT}\n--- reply\n{ANSWER}" in repo.cli("log").out
    assert not any("it's needed" in prompt for prompt in model.prompts("planner"))


def test_no_role_acts_on_its_draft(buggy, model):
    model.replies["planner"].insert(0, 'print(locate("where?"))')
    model.script(
        locate="<think>\ncheck.py:1\n</think>\ncalc.py:1",
        coder="<think>\n:e calc.py\n:1,2d\n</think>\n:e calc.py\n:2s/+/*/",
        critic="<think>reject: no</think>approve",
        summarizer=f"solved: no\nacceptable: no\n</think>\n{YES}",
    )

    outcome = buggy.json("run", "mend double", "--critic")

    assert (outcome.code, buggy["calc.py"]) == (0, "def double(n):\n    return n * 2\n")
    assert "check.py" not in outcome.of("plan_printed")[0]["text"]
    assert [model.roles.count(role) for role in ("coder", "summarizer")] == [1, 1]


def test_places_from_a_reply_that_was_cut_off_are_not_used(buggy, model):
    model.script(locate=Reply("Perhaps\ncheck.py:1\n", finish="length"))
    assert "cut off" in buggy.exec('locate("where?")').status["summary"]
