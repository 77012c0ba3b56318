"""Gathering the evidence on a change, in the order that brings bad news soonest:

fast checks -> nearest tests -> new tests on the old code -> all tests -> lost cover
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pilotage.critic import cover, proof
from pilotage.critic.bench import Bench
from pilotage.critic.detect import language_of
from pilotage.critic.examination import Examination
from pilotage.critic.nearest import Nearest
from pilotage.critic.runners.registry import RUNNERS
from pilotage.critic.subject import Subject
from pilotage.critic.wording import count_of_tests
from pilotage.records.checks import Check
from pilotage.records.evidence import EVERYTHING, Evidence, Remark
from pilotage.tools.shell import sandbox

# A second round of near tests pays only while it is a small part of them all.
_NEAR_SHARE = 0.1
# With fewer, the suite may be so quick that it is simply run on the old tree too.
_MANY_FILES = 30


@dataclass(frozen=True)
class Terms:
    """How to verify. `affected_only` leaves out tests that the change cannot reach. With `doubt_tests`, new tests that
    pass on the old code too end the examination. `prove_seconds` is the time for taking back hunks, if that is wanted.
    """

    contested: Mapping[str, bool] = field(default_factory=dict)
    affected_only: bool = False
    doubt_tests: bool = False
    prove_seconds: float = 0


class Verification:
    def __init__(self, subject: Subject, checks: Sequence[Check], bench: Bench, terms: Terms) -> None:
        self._subject, self._terms, self._nearest = subject, terms, Nearest(subject)
        self.exams = [Examination(check, bench, subject, self._nearest, terms.contested) for check in checks]
        self._proofs: dict[Check, Evidence] = {}
        self._mended: list[str] = []
        self._doubted = False

    @property
    def is_blocked(self) -> bool:
        return self._doubted or any(exam.failing for exam in self.exams)

    def examine(self, slow: bool) -> None:
        """Run and judge the fast checks, or the slow ones."""
        exams = [exam for exam in self.exams if exam.check.slow == slow]
        if self.is_blocked:
            return
        for exam in exams:
            self._nearest_tests(exam)
        if self.is_blocked:
            return
        self._proofs |= {exam.check: proof.prove(exam) for exam in exams if not exam.stopped}
        proofs = self._proofs.values()
        is_shown = any(each.proven or each.proven_by_loading for each in proofs)
        if self._terms.doubt_tests and self._subject.sources and any(p.unproven for p in proofs) and not is_shown:
            self._doubted = not any(self._mends(exam) for exam in exams)
        for exam in exams:
            if not (self.is_blocked or exam.whole or exam.stopped):
                self._other_tests(exam)
            if not self.is_blocked and exam.readings:
                self._conclude(exam)

    def evidence(self) -> Evidence:
        exams, proofs = self.exams, self._proofs.values()
        found = Evidence(
            passed=sum(len(exam.passed) for exam in exams),
            passed_checks=tuple(exam.check.label for exam in exams if exam.passed_as_a_whole),
            mended=tuple(self._mended),
            failing=tuple(each for exam in exams for each in exam.failing),
            lost=tuple(each for exam in exams for each in exam.lost),
            old=tuple(each for exam in exams for each in exam.old),
            flaky=tuple(each for exam in exams for each in exam.flaky),
            not_run=tuple(each for exam in exams for each in self._not_run(exam)),
            set_aside=tuple(each for exam in exams for each in exam.set_aside),
            proven=tuple(name for each in proofs for name in each.proven),
            proven_by_loading=tuple(name for each in proofs for name in each.proven_by_loading),
            unproven=tuple(name for each in proofs for name in each.unproven),
            doubted=self._doubted,
            gaps=tuple(each for exam in exams for each in exam.gaps),
        )
        if self.is_blocked:
            return found
        found = replace(found, not_run=(*found.not_run, *self._never_run()), gaps=found.gaps or (*self._uncovered(),))
        if self._terms.prove_seconds and not found.lost:
            return proof.take_back_hunks(self._subject, exams, found, self._terms.prove_seconds)
        return found

    def _nearest_tests(self, exam: Examination) -> None:
        if not any(runner.narrows for runner in exam.runners):
            exam.take(EVERYTHING, "")
            return
        nearest = self._nearest
        every, first, second = (_within(exam, paths) for paths in (nearest.test_files, nearest.first, nearest.second))
        if len(first) == len(every):
            exam.take(EVERYTHING, "all tests")
        elif first:
            exam.take(exam.only(first), "the nearest tests")
        is_worth_it = second and len(second) <= max(len(every) * _NEAR_SHARE, 1)
        if is_worth_it and not (exam.failing or exam.whole or exam.stopped):
            exam.take(exam.only(second), "other near tests")

    def _other_tests(self, exam: Examination) -> None:
        if self._terms.affected_only:
            every, affected = _within(exam, self._nearest.test_files), _within(exam, self._nearest.affected)
            if 0 < len(affected) < len(every):
                if not {test.file for test in exam.tests.values()} >= set(affected):
                    exam.take(exam.only(affected), "the affected tests")
                if not any(reading.unexplained for reading in exam.readings):
                    why = 'the change does not reach them, so they are left to your CI (tests = "affected")'
                    exam.not_run += [] if exam.whole else [Remark(f"{len(every) - len(affected)} test files", why)]
                    return
        if exam.can_list and len(self._nearest.test_files) > _MANY_FILES:
            exam.bench.begin_listing(exam.check)
        # The near ones run again: one of them may now leave something behind that breaks a far one.
        exam.take(EVERYTHING, "all tests")

    def _conclude(self, exam: Examination) -> None:
        if not exam.stopped:
            before = cover.old_results(exam)
            cover.find_lost(exam, before)
            self._mended += proof.mended(exam, before)
        if exam.kept_out and (blocked := self._kept_out_that_matters(exam)):
            exam.note_sandbox_gap(blocked)
        elif not (exam.passed or exam.passed_as_a_whole or exam.not_run or exam.set_aside or exam.flaky):
            exam.proves_nothing("no test passed" if exam.tests else "it ran no test")

    def _mends(self, exam: Examination) -> bool:
        """Whether the change makes a near test pass. Then a fix needs no new test to show it."""
        files = {test.file for test in exam.tests.values() if test.file in self._nearest.first}
        return bool(files and proof.mended(exam, exam.bench.on_old(exam.check, exam.only(files)).tests))

    def _kept_out_that_matters(self, exam: Examination) -> str:
        """What the sandbox keeps tests from, if they are near or many. A few far ones are only reported."""
        is_near = any(exam.tests[name].file in self._nearest.first for name in exam.kept_out)
        matters = is_near or len(exam.kept_out) >= len(exam.passed)
        return Counter(exam.kept_out.values()).most_common(1)[0][0] if matters else ""

    def _not_run(self, exam: Examination) -> list[Remark]:
        if not exam.readings:
            return [Remark(exam.check.label, "its turn had not come")]
        found = list(exam.not_run)
        for blocked, count in Counter(exam.kept_out.values()).items():
            why = f"the sandbox keeps them from {blocked}. {sandbox.remedy(blocked)}"
            found.append(Remark(count_of_tests(count), why))
        outcomes = Counter[str](test.outcome for test in exam.tests.values())
        for outcome, why in (("skipped", "skipped or expected to fail"), ("listed", "not reached")):
            found += [Remark(count_of_tests(outcomes[outcome]), why)] if outcomes[outcome] else []
        if self.is_blocked and not exam.whole:
            found.append(Remark("the tests that are further away", "their turn had not come"))
        return found

    def _uncovered(self) -> list[str]:
        """The gap, if some changed file of code has nothing that passed and bears on it."""
        passing = [exam for exam in self.exams if exam.passed or exam.passed_as_a_whole]
        if not passing:
            return ["No check passed." if self.exams else "No check ran. Name one in the setting `checks`."]
        code = [file.path for file in self._subject.change if language_of(file.path)]
        if bare := [path for path in code if not any(_bears_on(exam, path) for exam in passing)]:
            return [f"Nothing that passed bears on {', '.join(bare[:5])}. Name one that does in the setting `checks`."]
        working = {test.file for exam in self.exams for test in exam.passed}
        traceable = self._traceable_test_files()
        if traceable <= working or any(exam.may_run_unseen_tests for exam in passing):
            return []
        for path in self._subject.sources:
            users = self._nearest.reaching([path]) & traceable
            if users and not (users | {path}) & working:
                return [f"None of the tests that use {path} passed: {', '.join(sorted(users)[:5])}."]
        return []

    def _traceable_test_files(self) -> set[str]:
        """The test files in the languages of those checks whose records name each test's file."""
        languages = {language_of(t.file) for exam in self.exams if _knows_files(exam) for t in exam.tests.values()}
        return {path for path in self._nearest.test_files if language_of(path) in languages} if languages else set()

    def _never_run(self) -> list[Remark]:
        """Near tests that a check leaves out, or that are in another package."""
        if not all(exam.whole for exam in self.exams) or not (known := self._traceable_test_files()):
            return []
        silent = known - {test.file for exam in self.exams for test in exam.tests.values()}
        near = [*self._nearest.first, *self._nearest.second]
        return [Remark(path, "no check ran it") for path in near if path in silent]


def _within(exam: Examination, paths: list[str]) -> list[str]:
    return [path for path in paths if _bears_on(exam, path)]


def _knows_files(exam: Examination) -> bool:
    reported = {report.runner for reading in exam.readings for report in reading.reports}
    return any(runner.narrows for runner in RUNNERS if runner.name in reported)


def _bears_on(exam: Examination, path: str) -> bool:
    check = exam.check
    languages = {check.language}
    if not check.language and len(exam.runners) == len(exam.steps):
        languages = {runner.language for runner in exam.runners} or languages
    return (check.folder == "." or path.startswith(f"{check.folder}/")) and bool(languages & {"", language_of(path)})
