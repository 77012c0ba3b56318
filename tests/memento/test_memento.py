import re
from pathlib import Path

import pytest

from pilotage.llm.tokens import estimate
from pilotage.memento.entries import Current, lines_of
from pilotage.memento.render import render
from pilotage.records.fragments import Entry
from pilotage.tools.changes.follow import Follower
from pilotage.tools.symbols.by_name import find_definition

CODE = "import os\n\n\ndef f():\n    return 0\n\n\ndef g(a):\n    a += 1\n    return 0\n"
G = CODE[CODE.index("def g") :]


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"a.py": f"# 1\n# 2\n# 3\n{CODE}"}, "a.py:11-13"),
        ({"a.py": CODE.replace("a += 1", "a += 1\n    a += 2")}, "a.py:8-11"),
        ({"a.py": CODE.replace("def g", "def h")}, "a.py:8-10"),
        ({"a.py": CODE.replace("\n", "\r\n")}, "a.py:8-10"),
        ({"a.py": f"{G}\n{CODE.removesuffix(G)}"}, "a.py:1-3"),
        ({"lib/b.py": CODE}, "lib/b.py:8-10"),
        ({"lib/a.py": CODE.replace("import os", "import os\nimport re")}, "lib/a.py:9-11"),
        ({"a.py": CODE.removesuffix(G), "b.py": f"\n{G}"}, "b.py:2-4"),
        ({"a.py": CODE.removesuffix(G)}, None),
        ({}, None),
    ],
)
def test_a_fragment_follows_its_code_or_is_stale(repo, files, place):
    repo["a.py"] = CODE
    [fragment] = find_definition(repo.workspace, "g")
    (repo.root / "a.py").unlink()

    followed = Follower(repo.add(files).workspace).follow(fragment)

    assert (followed and followed.place) == place


def entry(tag, *fragments, step=1, pinned=False, text=""):
    return Current(Entry(tag, step=step, pinned=pinned), fragments, (), text, "whole.txt")


def test_overlapping_fragments_are_printed_once(repo):
    workspace = repo.add({"a.txt": "a\nb\nc\nd\ne\n"}).workspace
    entries = [
        entry(tag, lines_of(workspace, "a.txt", *lines))
        for tag, lines in {"x": (1, 2), "y": (2, 3), "z": (5, 5)}.items()
    ]
    assert render(workspace, entries, 1000).text.endswith("## a.txt (5 lines)\n1|a\n2|b\n3|c\n...\n5|e")


def test_pins_are_served_first_and_then_the_newest(repo):
    workspace = repo.add(dict.fromkeys(("pinned", "old", "new"), "some words here\n" * 50)).workspace
    entries = [
        entry(name, workspace.whole(name), step=step, pinned=not step)
        for step, name in enumerate(("pinned", "old", "new"))
    ]

    rendered = render(workspace, entries, 600)

    assert len(rendered.shown["pinned"].lines) == 50
    assert 0 < len(rendered.shown["new"].lines) < 50
    assert "[old] old:1-50; cut for room" in rendered.text


@pytest.mark.parametrize("budget", [30, 100, 500, 3000])
def test_the_budget_holds_and_only_printed_lines_count_as_shown(repo, budget):
    workspace = repo.add({f"f{n}.py": f"def f{n}():\n" + "    x = 1\n" * 40 for n in range(30)}).workspace
    entries = [entry(path, workspace.whole(path), text="word " * 300) for path in workspace.files()]

    rendered = render(workspace, entries, budget)

    assert estimate(rendered.text) <= budget
    assert sum(len(each.lines) for each in rendered.shown.values()) == len(re.findall(r"^\d+\|", rendered.text, re.M))


def test_huge_output_is_cut_to_fit_a_small_model_and_kept_whole_on_disk(repo, model, user_settings):
    user_settings('[models."openai/gpt-4.1"]\ncontext = 8000')
    model.script(planner=['memento(shell("seq 1 2000000").output, "numbers")', 'answer("-")'])

    assert repo.json("run", "count", "--auto", "--allow", "seq *").code == 0

    request = model.requests[1]
    # No tokenizer needs more than one token for each character of digits and line ends.
    digits = sum(len(line) + 1 for line in request["user"].split("\n") if line.isdigit())
    assert digits + len(request["system"]) / 3 + request["body"]["max_tokens"] < 8000
    assert ("\n1\n2\n" in request["user"], request["user"].endswith("\n2000000")) == (True, True)
    whole = re.search(r"\[\d+ lines cut; the whole is in (.*)\]", request["user"])[1]
    assert Path(whole).read_text().count("\n") == 2_000_000


def test_a_person_can_add_pin_and_drop(repo, model):
    repo.add({"a.py": CODE, "notes.txt": "remember\n"})
    model.script(planner=['memento("K" + "EPT", "x")\nmemento("G" + "ONE", "y")\nask("?")\nforget("x")', 'answer("-")'])
    repo.json("run", "task", "--auto")

    listed = repo.json("memento", "--add", "a.py:g", "--add", "notes.txt", "--pin", "x", "--drop", "y").lines
    repo.approve("--text", "go on")

    assert [(each["tag"], each["pinned"]) for each in listed] == [("x", True), ("a.py:g", True), ("notes.txt", True)]
    prompt = model.prompts("planner")[1]
    assert ["KEPT" in prompt, "GONE" in prompt, "8|def g(a):" in prompt, "1|remember" in prompt] == [
        True,
        False,
        True,
        True,
    ]
    assert "Its tags are: x," in repo.cli("memento", "--drop", "z").err
