"""Lost cover: tests that passed on the old tree, and are now skipped or gone."""

from pilotage.critic import identity
from pilotage.critic.examination import Examination
from pilotage.critic.running import runners_of
from pilotage.critic.script_commands import unfold
from pilotage.critic.subject import is_test_path, may_configure
from pilotage.records.evidence import EVERYTHING, LISTING, Remark, Selection, Test

# Tests that take no longer than this are simply run on the old tree, which also shows what was mended.
QUICK_SECONDS = 3.0


def old_results(exam: Examination) -> dict[str, Test]:
    """The old tree's results, for at least the tests that did not pass now or are no longer there."""
    subject, check = exam.subject, exam.check

    def on_old(selection: Selection) -> dict[str, Test]:
        return exam.bench.on_old(check, selection).tests

    may_have_dropped = any(may_configure(file.path) or is_test_path(file.path) for file in subject.change)
    if not exam.tests:
        had_runner = any(each.runs_tests for each in runners_of(unfold(check.command, check.folder, subject.old_text)))
        return on_old(EVERYTHING) if had_runner and (may_have_dropped or exam.readings[-1].reports) else {}
    if exam.whole and sum(reading.seconds for reading in exam.readings) <= QUICK_SECONDS:
        return on_old(EVERYTHING)
    known, in_question = {}, []
    if exam.whole and exam.can_list:
        known = on_old(LISTING)
        in_question = [test for test in known.values() if test.id not in exam.tests and test.outcome == "listed"]
    elif exam.whole and _may_hide_tests(exam):
        return on_old(EVERYTHING)
    known |= exam.changed_before
    if (near := exam.readings[0]).narrowed and (near.seconds <= QUICK_SECONDS or not exam.can_list):
        known |= on_old(exam.only(test.file for test in near.tests.values())) if near.tests else {}
    in_question += [t for t in exam.tests.values() if t.outcome == "skipped" or identity.is_named(t, subject.task)]
    asked = [test for test in in_question if test.id not in known or known[test.id].outcome == "listed"]
    return known | (on_old(exam.only((t.file for t in asked), (t.id for t in asked))) if asked else {})


def _may_hide_tests(exam: Examination) -> bool:
    """Whether the change is to more than code, and test files whose own results tell."""
    files = {test.file for test in exam.tests.values()}
    paths = (file.path for file in exam.subject.change if file.path not in files)
    return any(may_configure(path) or is_test_path(path) for path in paths)


def find_lost(exam: Examination, before: dict[str, Test]) -> None:
    """Note the tests that passed and are now skipped or gone, and those that the task names and that do not pass."""
    task, tried = exam.subject.task, {test.file for test in exam.tests.values()} | exam.subject.old_tree.keys()
    successor = _true_successors(exam, before)
    for old in before.values():
        now = exam.tests.get(successor.get(old.id, old.id)) or _fate_of_file(exam, old)
        is_a_demand = not old.file and "::" not in old.id  # such as coverage
        if is_a_demand or not (exam.whole or old.file in tried) or (now and now.outcome not in ("skipped", "listed")):
            continue
        # A subtest is known only when it fails or is skipped.
        if not now and old.fails and identity.parent_of(old.id, exam.tests):
            continue
        fate = f"is now skipped: {now.detail}".removesuffix(": ") if now and now.outcome == "skipped" else "is gone"
        if old.outcome == "passed":
            exam.block(Remark(old.id, "was not reached" if now and now.outcome == "listed" else fate), exam.lost)
        elif old.fails and identity.is_named(old, task):
            exam.block(Remark(old.id, f"failed, and {fate}"), exam.lost)
    for test in exam.tests.values():
        is_newly_skipped = test.outcome == "skipped" and test.id not in before and test.id not in successor.values()
        if is_newly_skipped and (parent := identity.parent_of(test.id, before)) and before[parent].outcome == "passed":
            if "::" not in test.id.removeprefix(parent):  # Go reports the subtests that pass, so this one is new
                exam.block(Remark(test.id, f"is now skipped: {test.detail}"), exam.lost)
        elif test.id in exam.old and identity.is_named(test, task):
            del exam.old[test.id]
            exam.block(Remark(test.id, f"{test.detail}\n[The task names this test, and it still fails.]"), exam.failing)


def _fate_of_file(exam: Examination, test: Test) -> Test | None:
    """The result of a test's whole file, if that failed to load or was skipped. Merely exiting well does not count."""
    whole = exam.tests.get(test.file)
    return whole if whole and whole.outcome != "passed" else None


def _true_successors(exam: Examination, before: dict[str, Test]) -> dict[str, str]:
    """The new id of each old test. One that only resembles it takes its place if the old one would still pass."""
    subject, found = exam.subject, {old: new for new, old in exam.former_ids(before).items()}
    passed = (before[old] for old in found if before[old].outcome == "passed")
    if unlike := [old for old in passed if not identity.is_plainly_the_same(subject, old, exam.tests[found[old.id]])]:
        files, wanted = subject.new_code_with_old_tests, exam.only(test.file for test in unlike)
        results = exam.bench.on_other(exam.check, files, wanted, "the old tests, on the new code").tests
        for old in unlike:
            if (result := results.get(old.id) or results.get(old.file)) and result.fails:
                del found[old.id]
    return found
