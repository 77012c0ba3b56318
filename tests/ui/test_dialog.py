"""Gates, answered at a real terminal."""

import os
import pty
import select

import pytest

from tests.engine import leftover_shop


@pytest.fixture
def converse(repo):
    def at_a_terminal(arguments, *turns, editor="false"):
        """Each turn waits for some text, then types a line."""
        ours, theirs = pty.openpty()
        env = os.environ | {"EDITOR": editor, "TERM": "xterm"}
        process = repo.spawn(*arguments, stdin=theirs, stdout=theirs, stderr=theirs, env=env)
        screen, seen = b"", 0
        for expected, typed in [*turns, ("model call", "")]:
            while expected.encode() not in screen[seen:]:
                assert select.select([ours], [], [], 60)[0], screen.decode()
                screen += os.read(ours, 65536)
            seen = len(screen)
            os.write(ours, f"{typed}\n".encode())
        code = process.wait()
        os.close(ours)
        os.close(theirs)
        return code, screen.decode()

    return at_a_terminal


def test_a_plan_and_a_change_can_be_rejected_edited_and_approved(repo, model, converse):
    model.script(planner=['write("wrong", "1")', 'write("a", "draft 1\\n")'])

    code, screen = converse(
        ["run", "task", "--manual", "--check", "true"],
        *[("[p]ause", "n"), ("note", "call it a"), ("[p]ause", "e"), ("[p]ause", "what?"), ("[p]ause", "e")],
        editor="perl -pi -e 's/draft (\\d)/\"draft \" . ($1 + 1)/e'",
    )

    assert (code, repo.tree()) == (0, {"a": b"draft 3\n"})
    assert "call it a" in model.prompts("planner")[1]
    assert "\x1b[32m+draft 2" in screen


def test_a_question_is_answered_and_a_gate_can_be_left_open(repo, converse):
    plan = repo.plan('write("a", ask("Colour?", ["red", "blue"]))')

    code, screen = converse(["exec", plan], ("Your answer", "2"), ("[p]ause", "e"), ("[p]ause", "p"))

    assert (code, "exited with 1" in screen, repo.tree()) == (3, True, {})
    assert (converse(["resume"], ("[p]ause", "y"))[0], repo["a"]) == (5, "blue")


def test_a_change_is_taken_hunk_by_hunk(repo, converse):
    repo["a"] = middle = "".join(f"line {number}\n" for number in range(1, 31))
    plan = repo.plan('edit(":e a\\n:1c\\nfirst\\n.\\n:15c\\nmiddle\\n.\\n:30c\\nlast\\n.")')

    _, screen = converse(
        ["exec", plan],
        *[("[p]ause", "h"), ("[e]dit", "y"), ("[e]dit", "n"), ("note", "not this"), ("[e]dit", "e")],
        editor="perl -pi -e s/last/final/",
    )

    assert repo["a"] == middle.replace("line 1\n", "first\n").replace("line 30", "final")
    assert "Hunk 3 of 3, in a" in screen


def test_a_review_is_walked_unit_by_unit(repo, model, converse):
    repo["a.py"] = "def f():\n    return 1\n\n\ndef g():\n    return 2\n"
    model.script(reviewer='{"path": "a.py", "line": 6, "severity": "high", "claim": "Two is wrong."}')

    code, _ = converse(
        ["review"], ("Unit 1 of 2", "a"), ("[l]ater", "e"), ("Unit 2", "s"), editor="perl -pi -e s/high/low/"
    )

    again = repo.json("review")
    assert (code, [each["name"] for each in again.of("unit")], again.of("finding")[0]["severity"]) == (0, ["g"], "low")


def test_leftovers_are_decided_one_by_one_before_the_change_is_approved(repo, converse, monkeypatch, user_settings):
    leftover_shop.shop(repo, monkeypatch, user_settings)
    assert repo.json(*leftover_shop.RENAME).code == 3
    code, _ = converse(["resume"], ("[p]ause", "l"), ("[d]one", "t"), ("[d]one", "r"), ("[p]ause", "y"))
    assert (code, repo["use.py"]) == (0, leftover_shop.USE.replace("x.total", "x.amount"))
