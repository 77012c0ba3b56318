"""`review --patch`: a diff or a mailed series, reviewed and not applied."""

import io
import json
import sys

import pytest

CALC = "def double(n):\n    return n * 2\n" + "\n" * 9 + "def half(n):\n    return n / 2\n"
FAULTY = CALC.replace("n * 2", "n + 2").replace("n / 2", "n // 2")


@pytest.fixture
def proposed(repo):
    """On main, with a branch of two commits that is not checked out."""
    repo.git("checkout", "-qb", "main")
    repo.add({"calc.py": CALC, "user.py": "from calc import double\n\n\ndef use():\n    return double(1)\n"}).commit()
    repo.git("checkout", "-qb", "theirs")
    repo.add({"calc.py": FAULTY}).git("commit", "-qam", "Räume auf")
    repo.git("mv", "user.py", "né e.py")
    repo.add({"né.png": b"\0\1", "calc.py": FAULTY + "\n\ndef third(n):\n    return n / 3\n"}).commit()
    repo.git("checkout", "-q", "main")
    return repo


def review(repo, patch, *options):
    repo["../change.patch"] = patch
    return repo.json("review", "--patch", str(repo.root / "../change.patch"), *options)


def titles(outcome):
    assert outcome.code == 0, outcome.out
    return sorted(unit["title"] for unit in outcome.of("unit"))


def test_a_mailed_series_is_reviewed_as_a_whole_and_nothing_is_written(proposed, model, monkeypatch):
    model.script(reviewer=json.dumps({"path": "calc.py", "line": 2, "severity": "high", "claim": "It adds."}))
    mails = proposed.git("format-patch", "--stdout", "--cover-letter", "main..theirs")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(mails.encode())))
    proposed["notes.txt"] = "my own work\n"
    before = proposed.tree(), proposed.tree(git=True)

    outcome = proposed.json("review", "--patch", "-")

    assert (outcome.code, [each["quote"].strip() for each in outcome.of("finding")]) == (1, ["return n + 2"])
    assert {each["path"] for each in outcome.of("unit")} == {"calc.py", "né e.py"}
    assert outcome.status["not_reviewed"] == [{"path": "né.png", "reason": "binary"}]
    assert "Räume auf" in model.prompts("reviewer")[0]
    assert (proposed.tree(), proposed.tree(git=True)) == before


def test_a_diff_is_read_however_it_was_made_and_saved(proposed):
    plain = proposed.git("diff", "main", "theirs~")
    by_diff = plain[plain.index("--- ") :].replace("a/calc.py", "calc.py.orig\t2026-01-01").replace("b/calc", "calc")
    proposed["calc.py"] = CALC.replace("\n" * 9, "\n" * 12).replace("\n", "\r\n")

    for patch in (
        proposed.git("diff", "--no-prefix", "main", "theirs~"),
        plain.replace("\n", "\r\n").encode("utf-16"),
        f"\ufeff{by_diff}".removesuffix("\n"),
    ):
        assert titles(review(proposed, patch, "--no-model")) == ["calc.py: double changed", "calc.py: half changed"]
    assert len(titles(review(proposed, proposed.git("diff", "-U0", "main", "theirs~"), "--no-model"))) == 2
    whole = review(proposed, proposed.git("diff", "main", "theirs"), "--no-model", "--base", "main")
    assert whole.status["not_reviewed"] == [{"path": "né.png", "reason": "binary"}]
    assert [each["path"] for unit in whole.of("unit") for each in unit["callers"]] == ["né e.py"]


def test_a_patch_that_cannot_be_used_is_refused_with_the_file_and_the_hunk(proposed):
    def refusal(patch, *options):
        outcome = review(proposed, patch, "--no-model", *options)
        assert outcome.code == 2
        return outcome.status["message"]

    plain = proposed.git("diff", "main", "theirs~")
    proposed["calc.py"] = CALC.replace("n / 2", "0")

    assert "hunk 2 of calc.py" in refusal(plain)
    assert "Patch 1 of 2 (Räume auf)" in refusal(proposed.git("format-patch", "--stdout", "main..theirs"))
    assert "other.py: does not exist" in refusal(plain.replace("calc.py", "other.py"))
    assert "../out.py" in refusal("--- /dev/null\n+++ b/../out.py\n@@ -0,0 +1 @@\n+x\n")
    assert "damaged" in refusal(plain[:-30])
    assert "no unified diff" in refusal("Dear all,\n")
    assert "no revision" in refusal(plain, "--base", "nowhere")
    assert "Give one of them" in refusal(plain, "--staged")
