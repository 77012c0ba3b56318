"""`pilotage split`: the uncommitted change as a series of commits."""

import ast
import json
import re
import sys
from contextlib import closing

import pytest
from hypothesis import given, settings, strategies as st

from pilotage.engine.engine import Engine
from pilotage.records.changes import FileChange, Version
from pilotage.records.commands import Answer
from pilotage.reviewer.scope import Subject
from pilotage.reviewer.split import drafts
from pilotage.reviewer.split.parts import Parts
from tests.conftest import Repo

SHOP = "import math\n\n\ndef total(prices):\n    return math.fsum(prices)\n\n\ndef label(name):\n    return name\n"
NEW_SHOP = (
    "import string\nfrom tax import rate\n\n\ndef total(prices):\n    return sum(prices) * rate()\n\n\n"
    "def label(name):\n    return string.capwords(name)\n"
)


@pytest.fixture
def shop(repo, committer, user_settings):
    user_settings("checks = []")
    repo.add({"shop.py": SHOP}).commit()
    return repo.add({"shop.py": NEW_SHOP, "tax.py": "def rate():\n    return 2\n"})


def subjects(repo):
    return repo.git("log", "--reverse", "--format=%s").splitlines()


def grouping(**groups):
    """A reviewer who puts into each group the units whose titles match its pattern."""

    def reply(prompt):
        heads = re.findall(r"^## (u\d+) (.*?)(?: \(uses .*)?$", prompt, re.MULTILINE)
        ids = {name: [unit for unit, title in heads if re.search(pattern, title)] for name, pattern in groups.items()}
        rows = ({"group": name, "units": ",".join(own), "what": "What.", "why": "Why."} for name, own in ids.items())
        return "\n".join(map(json.dumps, rows))

    return reply


def hook(repo, name, script):
    repo[f".git/hooks/{name}"] = f"#!/bin/sh\n{script}\n"
    (repo.root / ".git/hooks" / name).chmod(0o755)


def test_the_series_is_shown_first_and_then_each_commit_takes_its_own_lines_and_imports(shop, model):
    model.script(reviewer=grouping(Capitalise="label", Tax="total|rate"))
    shop.git("add", "tax.py")
    files, first, index = shop.tree(), shop.git("rev-parse", "HEAD"), shop.git("ls-files", "-s")

    shown = shop.cli("split", "--check", "true")

    assert (shown.code, subjects(shop), shop.git("ls-files", "-s")) == (3, ["state"], index)
    assert re.search(r"commit Capitalise\n  \| What. Why.\n  u\d+ +shop.py: label changed\n  # passed: true", shown.out)

    done = shop.approve()

    assert (done.code, subjects(shop), len(model.requests)) == (0, ["state", "Capitalise", "Tax"], 1)
    assert shop.git("show", "HEAD~:shop.py") == SHOP.replace("math\n", "math\nimport string\n").replace(
        "return name", "return string.capwords(name)"
    )
    assert (shop.tree(), shop.git("status", "--porcelain"), shop.git("rev-parse", "HEAD~2")) == (files, "", first)
    assert done.status["commit"] == shop.git("rev-parse", "HEAD").strip()


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_with_no_model_every_kind_of_file_is_committed_as_it_stands(tmp_path, committer, user_settings, object_format):
    user_settings("checks = []")
    repo = Repo(tmp_path / "é repo", git=False)
    repo.git("init", "-q", f"--object-format={object_format}")
    two = "\ufeffdef a():\r\n    return 1\r\n\r\n\r\ndef b():\r\n    return 1"
    kept = {".gitignore": "*.log\n", "pyproject.toml": "a = 1\n", "uv.lock": "1\n", "run.sh": "true\n"}
    repo.add({"twö files.py": two, "old.txt": "moved\n", "swap": "file\n", "gone.txt": "x\n", **kept}).commit()
    for path in ("old.txt", "swap", "gone.txt"):
        (repo.root / path).unlink()
    repo.add({"twö files.py": two.replace("1", "2"), "new.txt": "moved\n", "swap/in.txt": "folder\n", "a.log": "no\n"})
    repo.add({"pyproject.toml": "a = 2\n", "uv.lock": "2\n", "logo.png": b"\0\1", "empty": ""})
    (repo.root / "run.sh").chmod(0o755)
    (repo.root / "link").symlink_to("run.sh")
    files = repo.tree()

    outcome = repo.json("split", "--no-model", "--auto")

    assert (outcome.code, repo.tree(), repo.git("status", "--porcelain", "--ignored")) == (5, files, "!! a.log\n")
    listed = repo.git("-c", "core.quotepath=false", "log", "--format=format:", "--name-only", "--no-renames")
    commits = [set(each.strip().split("\n")) for each in listed.split("\n\n")]
    for together in ({"pyproject.toml", "uv.lock"}, {"old.txt", "new.txt"}, {"swap", "swap/in.txt"}, {"logo.png"}):
        assert together in commits
    between = repo.git("log", "--format=%H", "--", "twö files.py").split()[1]
    repo.git("checkout", "-q", between)
    assert repo["twö files.py"] == two.replace("1", "2", 1)


def test_a_new_file_grows_from_its_docstring_with_only_the_imports_in_use(repo, committer, user_settings, model):
    user_settings("checks = []")
    head, first = '"""Sums."""\n\nimport math\n', "\n\ndef root(n):\n    return math.sqrt(n)\n"
    last = "\n\ndef draw():\n    return random.random()\n"
    repo["sums.py"] = f"{head}import random\n{first}{last}"
    model.script(reviewer=grouping(Draw="draw", Root="root"))

    repo.cli("split", "--auto")

    assert repo.git("show", "HEAD~:sums.py") == head.replace("math", "random") + last


def test_a_name_in_the_braces_of_a_string_is_a_use(repo, committer, user_settings):
    user_settings("checks = []")
    repo["a.py"] = 'import os\n\nMARK = "!"\n\n\ndef shout():\n    return f"{os.sep}{MARK}"\n'

    repo.cli("split", "--no-model", "--auto")

    assert len(subjects(repo)) == 1


def test_a_commit_that_fails_by_itself_takes_what_it_lacks_from_a_later_one(repo, committer, model, sandbox):
    test = "import unittest\nimport calc\n\n\nclass Calc(unittest.TestCase):\n    def test_old(self):\n        1 / 0\n"
    calc = "def double(n):\n    return n + 2\n\n\ndef half(n):\n    return n / 2\n"
    repo.add({"calc.py": calc, "test_calc.py": test, ".gitignore": "__pycache__\n"}).commit()
    repo["test_calc.py"] += "\n    def test_double(self):\n        self.assertEqual(vars(calc)['double'](5), 10)\n"
    repo["calc.py"] = calc.replace("+", "*").replace("/", "//")
    model.script(reviewer=grouping(Test="test_", Mend="^calc"))

    outcome = repo.json("split", "--auto", "--check", f"{sys.executable} -m unittest")

    assert (outcome.code, subjects(repo)) == (0, ["state", "Test", "Mend"])
    assert repo.git("show", "HEAD~:calc.py") == calc.replace("+", "*")
    assert "for test_calc.py::Calc::test_double" in outcome.of("series_checked")[0]["text"]
    assert "apart from old failures" in outcome.of("series_checked")[0]["text"]


def test_a_failing_change_or_a_secret_is_put_to_the_person_in_every_mode(shop):
    shop[".env"] = "API_TOKEN=hq7Zp2Lw9Xv4Kd8Rn3Ts6Yb1\n"

    waiting = shop.json("split", "--no-model", "--auto", "--check", "! test -e tax.py")

    warning = waiting.of("gate_opened")[0]["warning"]
    assert (waiting.code, "newly fail" in warning, "a secret, in .env" in warning) == (3, True, True)
    assert "hq7Zp2" not in waiting.out
    assert (shop.approve("--reject").code, subjects(shop)) == (1, ["state"])


def test_the_person_can_reword_and_regroup_the_series_and_a_slip_loses_nothing(shop):
    waiting = shop.json("split", "--no-model")
    ids = {name: unit for unit, name in re.findall(r"(u\d+) +\S+ (\w+)", waiting.of("gate_opened")[0]["content"])}

    def answer(text):
        with closing(Engine()) as engine:
            engine.submit(Answer(waiting.status["run"], approved=True, edited=text))
        return shop.json("resume")

    text = (
        f"\ufeffcommit Add a rate\r\n | - one\r\n | - two\r\n{ids['rate']}\r\n\r\ncommit The rest\r\n{ids['total']} x"
    )
    again = answer(text).of("gate_opened")[0]
    assert (again["content"], "label changed) is in no commit" in again["warning"]) == (text, True)

    assert answer(f"{text}\n{ids['label']}").code == 5
    assert subjects(shop) == ["state", "Add a rate", "The rest"]
    assert shop.git("log", "-1", "--format=%b", "HEAD~").startswith("- one\n- two\n\nPilotage-Run: ")


def test_a_series_is_made_anew_if_files_change_while_it_waits(shop):
    shop.cli("split", "--no-model")
    shop["later.txt"] = "more\n"

    again = shop.approve()

    assert (again.code, subjects(shop)) == (3, ["state"])
    assert "later.txt" in again.of("gate_opened")[0]["content"]


def test_after_a_hook_refuses_a_commit_the_series_goes_on_where_it_was(shop, model):
    model.script(reviewer=grouping(Capitalise="label", Tax="total|rate"))
    hook(shop, "commit-msg", 'if grep -q Tax "$1"; then echo no taxes; exit 1; fi')

    stopped = shop.json("split", "--auto")

    assert re.search("Commit 2 of 2 was refused.*no taxes", stopped.status["summary"])
    assert (subjects(shop), shop.git("status", "--porcelain")) == (["state", "Capitalise"], " M shop.py\n?? tax.py\n")

    hook(shop, "commit-msg", "true")

    assert (shop.json("resume").code, subjects(shop), len(model.requests)) == (5, ["state", "Capitalise", "Tax"], 1)


def test_a_first_commit_can_be_split_and_what_cannot_be_is_refused_with_its_cause(repo, committer, user_settings):
    def refusal():
        outcome = repo.cli("split", "--no-model", "--auto")
        assert outcome.code == 2
        return outcome.err

    user_settings("checks = []")
    repo.add({"a.txt": "a\n", "b.txt": "b\n"}).cli("split", "--no-model", "--auto")
    assert len(subjects(repo)) == 2
    assert "nothing to split" in refusal()
    Repo(repo.root / "inner").add({"c.txt": "c\n"})
    assert "inner/ is a repository of its own" in refusal()
    repo[".git/MERGE_HEAD"] = repo.git("rev-parse", "HEAD")
    assert "is under way" in refusal()


NAMES = ["A.f", "A.g", "h", "B.i", "B.j", "k"]
VERSIONS = st.tuples(*[st.sampled_from([None, 1, 2]) for _ in NAMES])


def module(values):
    lines, owner = ["X = 0\n"], ""
    for name, value in zip(NAMES, values, strict=True):
        if value:
            holder, _, own = name.rpartition(".")
            lines += [f"\n\nclass {holder}:\n    x = 0\n"] if holder and holder != owner else []
            indent, owner = "    " if holder else "", holder
            lines.append(f"\n{indent}def {own}():\n{indent}    y = 0\n\n{indent}    return '{own * 2}', {value}\n")
    return "".join(lines).encode()


def functions(data):
    found = {}
    for node in ast.parse(data).body:
        for each in node.body if isinstance(node, ast.ClassDef) else [node]:
            if isinstance(each, ast.FunctionDef):
                found[each.name if each is node else f"{node.name}.{each.name}"] = ast.dump(each)
    return found


def test_a_file_with_some_units_has_their_new_code_and_the_old_code_of_the_others(repo):
    workspace = repo.workspace

    @settings(max_examples=60)
    @given(VERSIONS, VERSIONS, st.randoms(use_true_random=False))
    def holds(before, after, random):
        old, new = module(before), module(after)
        change = (FileChange("m.py", *(Version(workspace.objects.put(data)) for data in (old, new))),)
        parts = Parts(workspace, Subject(change if old != new else ()))
        taken = drafts.with_needs(parts, [name for name in parts.units if random.random() < 0.5])
        contents = parts.contents(taken)
        data = workspace.objects.get(contents.partial["m.py"].blob) if contents.partial else old
        named = {parts.units[name].name for name in taken}
        expected = {name: functions(new if name in named else old).get(name) for name in NAMES}
        assert functions(new if contents.finished else data) == {name: each for name, each in expected.items() if each}

    holds()
