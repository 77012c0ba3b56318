from itertools import pairwise

import pytest

from pilotage.ui import plan_text
from pilotage.ui.plan_text import Row

BODY = "def café():\n    return 'one of several lines'\n"


@pytest.mark.parametrize(
    ("plan", "purpose"),
    [("import re\n#  Find  the callers\n# more\nx = 1", "Find the callers"), ('write("a", """\n# no\n""")', "")],
)
def test_the_purpose_is_the_comment_that_a_plan_begins_with(plan, purpose):
    assert plan_text.purpose(plan) == purpose


def test_long_strings_read_as_text_and_lines_keep_their_numbers():
    plan = f'replace("é.py", """{BODY}""", {BODY!r})  # both\r\nprint(f"{{x}}{"y" * 200}", "short\\nlines")\n'

    first, second = plan_text.rows(plan)

    assert first == Row(1, 'replace("é.py", [text 1], [text 2])  # both', (("[text 1]", BODY), ("[text 2]", BODY)))
    assert second == Row(4, plan.splitlines()[-1])
    assert plan_text.rows("oops(\n1") == [Row(1, "oops("), Row(2, "1")]


def test_only_a_plan_that_does_nothing_else_is_an_answer():
    plans = ['# Why\nanswer("a" "b")', 'answer(text="c")', 'answer("d", done=False)', 'answer("e")\ndelete("f")']
    assert [plan_text.only_answer(plan) for plan in plans] == ["ab", "c", None, None]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ('```python\n# Say so\nanswer(\n  "A \\"b\\"\\n"\n  \'caf\\u00e9 \\\\u\'\n)\n```', 'A "b"\ncafé \\u'),
        ('<think>\nanswer("draft")</think>\nanswer(text=r"""a "b" \\d\nc""")', 'a "b" \\d\nc'),
        ('delete("a")\nanswer("It is gone.")', ""),
    ],
)
def test_an_answer_is_read_as_it_arrives_and_never_taken_back(reply, answer):
    stages = [plan_text.answer_so_far(reply[:end]) for end in range(len(reply) + 1)]
    assert stages[-1] == answer
    assert all(later.startswith(earlier) for earlier, later in pairwise(stages))


def test_an_answer_streams_after_words_before_the_fence_but_not_out_of_a_string():
    assert plan_text.answer_so_far("I'll say it.\n```python\n# Say\nanswer('So f") == "So f"
    assert plan_text.answer_so_far('write("a.md", """\n```python\nanswer("So f') == ""
