"""A status is true, and only what can work is offered."""

import pytest

from pilotage.records import commands as c
from pilotage.records.errors import ConflictError
from tests.engine.steering import GO_ON, LINES, setting

BOTH = f"# Number them\n{setting('a', line_1='one')}\n{setting('b', line_1='two')}"


def test_an_undo_that_skips_a_file_is_partial_and_can_be_finished(person, repo):
    person.start(BOTH, mode="auto")
    written = repo["b"]
    repo["b"] = written.replace("two", "mine").replace("line 20", "far away")
    with pytest.raises(ConflictError) as refusal:
        person.do(c.Undo)
    (conflict,) = refusal.value.conflicts
    assert ("-two\n+mine" in conflict.diff, "far away" in conflict.diff) == (True, False)
    assert (refusal.value.remedy.action, "--" in refusal.value.problem) == ("skip_conflicts", False)

    assert "Partly undone" in repo.cli("undo", "--skip-conflicts").out
    diff, (row,) = person.engine.diff(person.run), person.engine.undo_rows(person.run)
    assert (person.state.status, person.state.files, "+two" in diff, "+one" in diff) == ("partly undone", ("b",), 1, 0)
    assert (row.label, row.standing, row.undone) == ("Step 1: Number them (a, b)", "partly undone", ("a",))
    assert person.engine.actions(person.run) >= {"undo", "redo"}
    with pytest.raises(ConflictError, match="no other file"):
        person.do(c.Undo, skip_conflicts=True)

    assert person.do(c.Undo, redo=True).status == "unverified"
    repo["b"] = LINES  # they took the edit out themselves
    assert (person.do(c.Undo).status, person.engine.diff(person.run), repo["a"]) == ("undone", "", LINES)
    assert person.engine.actions(person.run) == {"redo", "retry"}


def test_what_a_retry_had_to_leave_is_in_the_diff_and_can_be_undone_later(person, repo):
    person.start(BOTH, mode="auto")
    written = repo["b"]
    repo["b"] = written.replace("two", "mine")

    assert "Partly undone" in repo.cli("retry", "--skip-conflicts").out
    assert (person.standing, person.state.files, repo["a"]) == ("partly undone", ("b",), LINES)
    assert "+two" in person.engine.diff(person.run)
    person.go_on(setting("a", line_2="again"))
    assert "still in b" in person.told

    repo["b"] = written
    assert (person.do(c.Undo).status, repo["a"], repo["b"]) == ("undone", LINES, LINES)


def test_a_step_that_was_undone_stays_so_after_a_retry_from_a_later_one(person, repo):
    person.start(setting("a", line_1="one") + GO_ON, setting("a", line_20="two"), mode="auto")
    assert person.do(c.Undo, 1).status == "partly undone"

    person.do(c.Retry, step=2)
    assert (repo["a"], person.engine.diff(person.run), person.standing) == (LINES, "", "paused")

    state = person.go_on(setting("b", line_1="three"))
    assert (state.status, state.files, "undid the changes of step 1" in person.told) == ("unverified", ("b",), True)
    person.do(c.Undo, 1)
    assert repo["a"].startswith("one\n")


def test_running_waiting_paused_interrupted_and_stopped_are_told_apart(person, model, monkeypatch):
    seen = []

    def look(_):
        run = person.engine.runs(None)[0]
        seen.append((person.engine.standing(run), person.engine.actions(run)))
        return 'ask("Go on?")' + GO_ON

    def ending(error):
        def perform(*_):
            raise error

        with monkeypatch.context() as patch, pytest.raises(error):
            patch.setattr("pilotage.engine.loop._perform", perform)
            person.do(c.Resume, {"mode": "auto"})
        return person.standing

    person.start(look)
    assert seen == [("running", {"pause", "steer"})]
    assert (person.standing, person.engine.actions(person.run)) == ("waiting", {"answer", "steer", "retry"})
    person.do(c.Answer, True, text="yes")
    assert (person.standing, person.engine.actions(person.run)) == ("paused", {"resume", "steer", "retry"})
    assert [ending(SystemExit), ending(KeyboardInterrupt)] == ["interrupted", "interrupted"]
    person.go_on(lambda _: (person.do(c.Pause), "files()")[1])
    assert person.standing == "paused"
    assert (person.go_on("files()").stopped.cause, person.standing) == ("repetition", "stopped")
