import subprocess

import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from pilotage.config import Settings
from pilotage.interactive import mentions, status
from pilotage.interactive.completing import Completions


@pytest.mark.parametrize(
    ("line", "targets"),
    [
        ("see @a.py, (@b.py:10-20) and @Cart.total().", ("a.py", "b.py:10-20", "Cart.total")),
        ('@"my notes.md" and @f\'s callers, @f', ("my notes.md", "f")),
        ("mail a@b.org about `@property` @ noon\n```\n@cache\n```", ()),
    ],
)
def test_mentions_are_told_from_other_uses_of_the_at_sign(line, targets):
    assert mentions.targets(line) == targets


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("see @car", ["@shop/cart.py", "@shop/cart.py:Cart", "@shop/cart.py:Cart.total"]),
        ("@tot", ["@shop/cart.py:Cart.total"]),
        ("@shop/cart.py:Cart.", ["@shop/cart.py:Cart.total"]),
        ("@not", ['@"my notes.md"']),
        ("@ignored", []),
        ("a@car", []),
        ("/mo", ["/mode", "/model"]),
        ("/git", ["/git:tidy"]),
        ("/dif", ["/diff"]),
        ("/mode c", ["critic"]),
        ("/memento drop b", ["bug"]),
        ("/memento add my", ["my notes.md"]),
    ],
)
def test_paths_symbols_commands_and_tags_complete(repo, typed, offered):
    repo.add({"shop/cart.py": "class Cart:\n    def total(self): ...\n", "my notes.md": "", "not\x1b[2J": ""})
    repo.add({".gitignore": "ignored.py", "ignored.py": "def ignored(): ...\n"})
    repo.add({".claude/commands/git/tidy.md": "Tidy up.", ".claude/commands/diff.md": "Not ours."})
    completer = Completions(lambda: repo.workspace, lambda: ["bug", "other"])
    assert [each.text for each in completer.get_completions(Document(typed), CompleteEvent())] == offered


def test_the_status_line_fits_any_width_and_keeps_the_budget_longest():
    lines = {width: status.figures(None, Settings(budget=0.5), "openai/模型", width) for width in range(1, 90)}
    assert all(len(line) + 2 * ("模型" in line) <= width for width, line in lines.items())
    assert (lines[30], lines[89][-2:]) == ("ready  0 tok  $0.0000/$0.50", "模型")


def test_with_no_terminal_or_with_json_the_prompt_names_run(repo):
    plain, as_json = repo.cli(), repo.json()
    assert (plain.code, "pilotage run TASK" in plain.err) == (2, True)
    assert (as_json.code, "pilotage run TASK" in as_json.status["message"]) == (2, True)


@pytest.mark.parametrize(("words", "offered"), [("pilotage ret", "retry"), ("pilotage run --cri", "--critic")])
def test_bash_completes_commands_and_options(repo, words, offered):
    script = f"""{repo.cli("completion", "bash").out}
COMP_WORDS=({words}); COMP_CWORD={words.count(" ")}
$(complete -p pilotage | sed -E 's/.*-F ([^ ]+).*/\\1/'); echo "${{COMPREPLY[@]}}"
"""
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout.split() == [
        offered
    ]
