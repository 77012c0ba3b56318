"""Answers and plans as a terminal shows them."""

import pytest

from pilotage.ui import markdown, plans
from pilotage.ui.answers import ShownAnswer

ANSWER = """# Options

Use **one** of these,
or neither:

1. `first`

2. second
   - inner

```python
def f():

    return 1
```
| a | b |
|---|---|
| 1 | 2 |

The end."""


def shown(rows):
    return "\n".join(row.plain for row in rows)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a List<int> in pkg/__init__.py <!-- all -->", "a List<int> in pkg/__init__.py <!-- all -->"),
        ("[docs](http://a.example/x) ![pic](b.png)", "docs (http://a.example/x) [image: pic] (b.png)"),
        ("[1]: http://a.example", "[1]: http://a.example"),
        ("\x1b[2J &#x202e; [red]x[/red] :smile:", "\\x1b[2J \\u202e [red]x[/red] :smile:"),
        ("```\n" + "x" * 70 + "\n```", f"  {'x' * 58}\n  {'x' * 12}"),
    ],
)
def test_markdown_hides_nothing_and_controls_nothing(source, expected):
    assert shown(markdown.lines(source, 60)) == expected


@pytest.mark.parametrize("piece", [3, 40])
def test_a_streamed_answer_reads_as_it_does_in_one_piece(piece):
    reply, answer = f"answer({ANSWER!r})", ShownAnswer(1)
    early = [row for end in range(0, len(reply), piece) for row in answer.grow(reply[:end], 60)]
    rows, whole = early + answer.finish(reply, 60), markdown.lines(ANSWER, 60)

    assert [row.plain for row in rows if row] == [row.plain for row in whole if row]
    assert ("inner" in shown(early), answer.printed, answer.tail) == (True, ANSWER, [])


def test_a_plan_shows_its_purpose_and_its_long_strings_as_text():
    plan = '# Greet them\nwrite("a.py", "def greet():\\n    print(1)\\n    return \\x1b\\n")\nanswer("ok")\n'
    assert shown(plans.lines(plan)).split("\n") == [
        "  Greet them",
        '  2 write("a.py", [text 1])',
        "      │ def greet():",
        "      │     print(1)",
        "      │     return \\x1b",
        '  3 answer("ok")',
    ]
    assert ("… 2 more lines" in shown(plans.lines(plan, 1)), plans.has_more_than(plan, 3)) == (True, False)
