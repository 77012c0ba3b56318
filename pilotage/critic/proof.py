"""Proof of a change: its new and changed tests on the old code, and its hunks taken back one by one."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pilotage.critic.examination import Examination
from pilotage.critic.subject import Subject, is_prose, is_test_path
from pilotage.records.evidence import EVERYTHING, Evidence, Reading, Remark, Test
from pilotage.tools.changes import hunks
from pilotage.tools.tree.other_tree import Files


def prove(exam: Examination) -> Evidence:
    """Try the new and changed tests that pass now on the old code."""
    subject = exam.subject
    files = subject.old_code_with_new_tests
    if not exam.passed or not files or files == subject.old_tree:
        return Evidence()
    paths = {file.path for file in subject.change if file.after and files.get(file.path, file.after) != file.before}
    if not (paths := {path for path in paths if path.endswith(".rs") or any(t.file == path for t in exam.passed)}):
        return Evidence()
    there = exam.bench.on_other(exam.check, files, exam.only(paths), "the new tests, on the old code")
    before = exam.changed_before if there.narrowed else exam.bench.on_old(exam.check, EVERYTHING).tests
    former, results = exam.former_ids(before), there.tests
    is_sure = not exam.bench.doubt(exam.check, baseline_counts=False)
    proven, by_loading, unproven = [], [], []
    for test in exam.passed:
        old, result = before.get(former.get(test.id, test.id)), results.get(test.id) or results.get(test.file)
        if not result or (old and old.fails) or (there.narrowed and test.file not in paths):
            continue
        if result.outcome == "failed":
            proven.append(test.id)
        elif result.outcome == "unloaded" and is_sure and not old and test.file not in before:
            by_loading.append(test.id)
        elif result.outcome == "passed" and is_sure and not old and test.file not in before:
            unproven.append(test.id)
    return Evidence(proven=tuple(proven), proven_by_loading=tuple(by_loading), unproven=tuple(unproven))


def mended(exam: Examination, before: Mapping[str, Test]) -> list[str]:
    return [test.id for test in exam.passed if (old := before.get(test.id) or before.get(test.file)) and old.fails]


def take_back_hunks(subject: Subject, exams: Sequence[Examination], found: Evidence, seconds: float) -> Evidence:
    """The evidence, with what the tests make of each hunk's absence."""
    workspace, deadline = subject.workspace, time.monotonic() + seconds
    testing = [exam for exam in exams if exam.passed or (exam.passed_as_a_whole and exam.may_run_unseen_tests)]
    split, noticed, unnoticed, untried = hunks.split(workspace, subject.change), 0, [], []
    for number, hunk in enumerate(split, 1):
        if is_test_path(hunk.file.path) or is_prose(hunk.file.path):
            continue
        place = hunk.file.path if hunk.whole else f"{hunk.file.path}:{hunk.new.start + 1}-{hunk.new.stop}"
        others = [at for at, each in enumerate(split, 1) if each.file is hunk.file and at != number]
        files = {hunk.origin.path: hunk.origin.before, hunk.file.path: hunk.file.before}
        files |= {file.path: file.after for file in hunks.select(workspace, split, others, {})}
        try:
            if not testing:
                raise _Inconclusive("no test passed")
            if any(_notices(exam, files, place, deadline) for exam in testing):
                noticed += 1
            elif doubt := next(filter(None, (e.bench.doubt(e.check, baseline_counts=False) for e in testing)), ""):
                raise _Inconclusive(f"no test fails without it, but {doubt}")
            else:
                unnoticed.append(place)
        except _Inconclusive as why:
            untried.append(Remark(f"taking back {place}", str(why)))
    return replace(found, noticed=noticed, unnoticed=tuple(unnoticed), not_run=(*found.not_run, *untried))


class _Inconclusive(Exception):
    """Why it is not known whether a test notices a hunk."""


def _notices(exam: Examination, files: Files, place: str, deadline: float) -> bool:
    narrows = any(runner.narrows for runner in exam.runners) and exam.nearest.first
    for selection in [exam.only(exam.nearest.first), EVERYTHING] if narrows else [EVERYTHING]:
        if (left := deadline - time.monotonic()) <= 0:
            raise _Inconclusive("the time is up (the setting prove_timeout)")
        reading = exam.bench.on_other(exam.check, files, selection, f"without {place}", left)
        if _is_worse(exam, reading):
            return True
        if reading.stopped:
            raise _Inconclusive(f"the check {reading.stopped}")
        if not reading.narrowed:
            break
    return False


def _is_worse(exam: Examination, reading: Reading) -> bool:
    results = reading.tests
    if any((result := results.get(test.id) or results.get(test.file)) and result.fails for test in exam.passed):
        return True
    return bool(reading.unexplained) and not (reading.stopped or reading.narrowed or exam.readings[-1].unexplained)
