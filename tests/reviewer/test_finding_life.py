"""A finding from one review to the next: only the person, or evidence of a fix, closes it."""

import json
import os
import random
from contextlib import closing
from pathlib import Path

import pytest

from pilotage.engine.session.facts import Facts
from pilotage.store.database import Database
from tests.endpoint import Reply
from tests.reviewer.scripts import claims, finding, recheck, reviewer, statuses

ZERO, TYPE = "It divides by zero.", "It divides a text."
SOUND = "from b import base\n\n\ndef half(n):\n    n = base(n)\n    return n / 2\n"
FAULTY = SOUND.replace("/ 2", "/ 0")


@pytest.fixture
def reviewed(repo, model):
    """One review has found the fault. From then on the model finds nothing."""
    repo.git("checkout", "-qb", "main")
    repo.add({"a.py": SOUND, "b.py": "def base(n):\n    return n\n"}).commit()
    repo.git("checkout", "-qb", "work")
    repo["a.py"] = FAULTY
    model.script(reviewer=finding(6, code="return n / 2"))
    assert repo.json("review").of("finding")[0]["suggestion"] == "    return n / 2"
    model.script(reviewer="none")
    return repo


def test_of_two_like_findings_on_one_line_the_kept_one_stays_and_the_discarded_one_is_counted(repo, model):
    repo.add({"a.py": SOUND}).commit()
    repo["a.py"] = FAULTY
    model.script(reviewer=reviewer(f"{finding(6, ZERO)}\n{finding(6, TYPE)}"))
    repo.json("review")
    repo.json("findings", "--keep", "f1", "--discard", "f2")

    for task in ("", "another task"):
        outcome = repo.json("review", "--task", task)
        assert (statuses(outcome), outcome.status["discarded"]) == ({ZERO: "kept", TYPE: "discarded"}, 1)
    assert TYPE in repo.cli("findings", "--all").out
    assert claims(repo.json("findings", "--restore")) == claims(repo.json("review")) == [ZERO, TYPE]


@pytest.mark.parametrize(
    ("options", "left"),
    [
        (["--keep"], (ZERO, "kept")),
        (["--defer"], (ZERO, "deferred")),
        (["--edit", "f1", "--claim", "Mine."], ("Mine.", "kept")),
    ],
)
def test_a_finding_stays_as_the_person_left_it_and_counts(reviewed, model, options, left):
    def review(*options):
        outcome = reviewed.json("review", *options)
        return outcome.code, [(each["claim"], each["status"], each["known"]) for each in outcome.of("finding")]

    expected = 1, [(*left, True)]
    reviewed.json("findings", *options)
    reviewed["c.py"] = "from a import half\n\nhalf(1)\n"
    assert review() == expected
    model.script(reviewer=finding(6, "Dividing by zero: it divides by 0."))
    assert review("--task", "another text") == expected
    model.script(reviewer="none")
    assert review("--accept-all") == review("--no-model") == expected
    reviewed["b.py"] = "def base(n):\n    return abs(n)\n"
    assert review() == expected


@pytest.mark.parametrize("option", ["--restart", "--recreate"])
def test_what_was_set_aside_to_ask_anew_is_counted_and_is_found_again(reviewed, model, option):
    outcome = reviewed.json("findings", option)
    assert (claims(outcome), outcome.status["discarded"]) == ([], 1)

    model.script(reviewer=finding(6))

    assert statuses(reviewed.json("review")) == {ZERO: "open"}
    assert ZERO not in model.prompts("reviewer")[-1]
    reviewed.json("findings", "--keep")
    model.script(reviewer="none")
    assert statuses(reviewed.json("findings", option)) == {ZERO: "kept"}


def test_an_edit_closes_a_finding_only_with_evidence_and_the_old_code_opens_it_again(reviewed, model):
    reviewed.json("findings", "--keep")
    reviewed["a.py"] = SOUND.replace("/ 2", "* 0.5")
    for options in (["--no-model"], []):
        [found] = reviewed.json("review", *options).of("finding")
        assert (found["quote"], "has changed" in found["note"], found["suggestion"]) == ("    return n * 0.5", True, "")

    model.script(reviewer=reviewer(on_earlier=recheck(fixed=True)))
    outcome = reviewed.json("review")
    assert (outcome.code, statuses(outcome), statuses(reviewed.json("review"))) == (0, {ZERO: "fixed"}, {})

    reviewed["a.py"] = FAULTY
    assert statuses(reviewed.json("review", "--no-model")) == {ZERO: "kept"}
    reviewed.json("findings", "--resolve", "f1")
    assert reviewed.json("review").code == 0


def test_a_committed_branch_with_no_base_is_not_called_clean(reviewed):
    reviewed.json("findings", "--discard")
    reviewed.commit()
    said = " ".join(reviewed.cli("review").out.split())
    assert ["Nothing differs from HEAD" in said, "--base main" in said, "0 findings" in said] == [True, True, False]


def test_a_finding_of_another_branch_is_only_counted_and_a_fix_there_asks_first(reviewed, model):
    reviewed.commit()
    reviewed.git("checkout", "-q", "main")

    refused = reviewed.cli("findings", "--fix", "f1")
    assert (refused.code, "The review was of work, but main is checked out" in refused.err) == (2, True)
    model.script(planner='answer("Nothing to mend.")')
    assert reviewed.cli("findings", "--fix", "f1", "--anyway", "--auto").code == 0
    outcome = reviewed.json("review")
    assert (outcome.code, claims(outcome), outcome.status["elsewhere"]) == (0, [], 1)
    reviewed.git("branch", "-D", "work")
    assert reviewed.json("review").status["elsewhere"] == 0


def test_a_fault_that_is_not_staged_neither_fails_the_commit_nor_passes_for_fixed(reviewed, model):
    reviewed["a.py"] = f"{SOUND}X = 1\n"
    reviewed.git("add", "a.py")
    reviewed["a.py"] = f"{FAULTY}X = 1\n"
    model.script(reviewer=reviewer(on_earlier=recheck(fixed=True)))
    outcome = reviewed.json("review", "--staged")
    assert (outcome.code, statuses(outcome), outcome.status["elsewhere"]) == (0, {}, 1)


def test_a_fixing_run_is_linked_to_its_finding_which_is_looked_at_again_and_an_undo_opens_it(reviewed, model):
    model.script(planner='replace(read("b.py"), "return n", "return 0")', reviewer=reviewer(on_earlier=recheck(True)))

    fixing = reviewed.json("findings", "--fix", "f1", "--auto", "--check", "true")

    [closed] = reviewed.json("findings").of("closed_finding")
    assert (closed["status"], closed["fix_run"]) == ("fixed", fixing.status["run"])
    assert "+    return 0" in model.prompts("reviewer")[-1]
    assert reviewed.cli("undo", fixing.status["run"]).code == 0
    assert statuses(reviewed.json("review", "--no-model")) == {ZERO: "open"}


def test_what_was_kept_or_discarded_before_there_was_a_ledger_still_is(repo, model):
    repo.add({"a.py": SOUND}).commit()
    repo["a.py"] = FAULTY
    old = json.loads(finding(6)) | {"quote": "    return n / 0", "unit": "u1", "id": "f1", "status": "kept"}
    with closing(Database(Path(os.environ["PILOTAGE_HOME"]))) as database:
        Facts(database, repo.root).remember("findings", "0123456789abcdef", value=[[2, old]])
        Facts(database, repo.root).remember("discarded", "a.py", value=[["n = base(n)", "A poor name."]])
    model.script(reviewer=f"{finding(6)}\n{finding(5, 'A poor name.')}")

    assert statuses(repo.json("review")) == {ZERO: "kept", "A poor name.": "discarded"}


def test_a_finding_kept_at_a_design_review_reaches_implement_and_one_at_the_last_can_be_fixed(repo, model):
    repo.add({"a.py": SOUND}).commit()
    model.script(
        analyst="A design.",
        reviewer=[f"Fine.\ndigest: ok\n{finding(6, 'Mind the negatives.')}", f"Hm.\n{finding(6)}", recheck(True)],
        planner=['replace(read("a.py"), "/ 2", "/ 0")', 'replace(read("a.py"), "/ 0", "* 0.5")'],
    )
    repo.json("flow", "feature", "halve", "--auto", "--check", "true")
    for _ in range(2):
        repo.json("findings", "--keep")
        ended = repo.approve()
    assert "Mind the negatives." in model.prompts("planner")[0]
    assert ended.status["status"] == "done"
    assert statuses(repo.json("review", "--no-model")) == {ZERO: "kept"}

    assert repo.json("findings", ended.status["run"], "--fix", "--auto", "--check", "true").code == 0
    assert statuses(repo.json("findings", ended.status["run"])) == {ZERO: "fixed"}


def test_a_review_step_whose_model_fails_does_not_say_that_it_found_nothing(repo, model):
    repo["a.py"] = FAULTY
    model.script(reviewer=Reply("no", status=401))
    for said in (repo.cli("flow", "security", "x").out, repo.cli("findings", "--format", "markdown").out):
        assert ("The review failed" in said, "0 findings" in said) == (True, False)


class Work:
    """A branch with a fault, and things that a person does to it. None of them mends the fault."""

    def __init__(self, repo, dice):
        self.repo, self.dice, self.path, self.name, self.status = repo, dice, "a.py", "half", "open"
        self.count, self.moves = 0, []

    def _edit(self, old, new):
        self.count += 1
        self.repo[self.path] = self.repo[self.path].replace(old, new, 1)

    def _away(self, *there):
        """A review of a tree that lacks the fault."""
        self.repo.git("stash", "-qu")
        has_stashed = self.repo.git("stash", "list")
        self.repo.git("checkout", "-q", *there)
        self.repo.json("review")
        self.repo.git("checkout", "-q", "work")
        if has_stashed:
            self.repo.git("stash", "pop", "-q")

    def shift(self):
        self._edit("def ", f"def other{self.count}(n):\n    return n\n\n\ndef ")

    def edit_beside(self):
        self._edit("    n = base(n)\n", f"    n = base(n)\n    n += {self.count}\n")

    def edit_line(self):
        self._edit("/ 0", f"* {self.count} / 0")

    def rename(self):
        old, self.name = self.name, f"part{self.count}"
        self._edit(f"def {old}(", f"def {self.name}(")

    def move(self):
        self.count += 1
        old, self.path = self.path, f"m{self.count}.py"
        (self.repo.root / old).rename(self.repo.root / self.path)

    def commit(self):
        self.repo.git("add", "-A")
        self.repo.git("commit", "-qm", "work", "--allow-empty")

    def squash(self):
        self.repo.git("reset", "-q", "--soft", self.repo.git("merge-base", "main", "HEAD").strip())
        self.commit()

    def rebase(self):
        self.commit()
        self.count += 1
        self.repo.git("checkout", "-q", "main")
        self.repo.add({f"up{self.count}.py": "UP = 1\n"}).commit()
        self.repo.git("checkout", "-q", "work")
        self.repo.git("rebase", "-q", "main")

    def stash(self):
        self._away("work")

    def visit_main(self):
        self._away("main")

    def review_staged(self):
        self.repo.json("review", "--staged")

    def review(self):
        options = self.dice.choice(
            [[], ["--base", "main"], ["--no-model"], ["--accept-all"], ["--task", f"{self.count}"]]
        )
        outcome = self.repo.json("review", *options)
        assert (outcome.code, [(each["claim"], each["status"]) for each in outcome.of("finding")]) == (
            1,
            [(ZERO, self.status)],
        ), self.moves
        self.status = self.dice.choice(["kept", "deferred"])
        self.repo.json("findings", "--keep" if self.status == "kept" else "--defer")


@pytest.mark.parametrize("seed", range(int(os.environ.get("REVIEW_SEEDS", "3"))))
def test_no_series_of_edits_rebases_and_reviews_loses_an_open_finding(reviewed, model, seed):
    def honest(prompt):
        """It never finds the fault anew, and calls it fixed wherever the tree under review lacks it."""
        if "# Earlier faults" not in prompt:
            return "none"
        is_staged = work.moves[-1] == "review_staged"
        places = reviewed.git("grep", "--cached" if is_staged else "--untracked", "-n", "return").splitlines()
        faults = [place.split(":") for place in places if "/ 0" in place]
        where = {"path": faults[0][0], "line": int(faults[0][1])} if faults else {}
        return json.dumps({"fault": 1, "fixed": not faults, **where})

    model.script(reviewer=honest)
    dice = random.Random(seed)
    work = Work(reviewed, dice)
    for move in [*dice.choices([*(name for name in vars(Work) if name[0] != "_"), "review"], k=10), "review"]:
        work.moves.append(move)
        getattr(work, move)()


def test_findings_are_followed_in_odd_files_and_in_one_that_was_deleted(repo, model):
    odd, name = "\ufeffé = 1\r\nlimit = 10\r\n", "my résumé.cfg"
    repo.add({name: odd, "gone.py": "def needed():\n    return 1\n"}).commit()
    repo[name] = odd.replace("10", "-1")
    (repo.root / "gone.py").unlink()
    model.script(reviewer=f"{finding(2, 'Negative.', path=name)}\n{finding(1, 'Still needed.', path='gone.py')}")
    repo.json("review")

    repo[name] = repo[name].replace("\ufeff", "\ufeff# one\r\n" + "\r\n" * 5)
    outcome = repo.json("review", "--no-model")

    found = [(each["claim"], each["line"], bool(each["unit"])) for each in outcome.of("finding")]
    assert found == [("Still needed.", 1, True), ("Negative.", 8, True)]
    assert outcome.of("finding")[0]["note"] == ""
