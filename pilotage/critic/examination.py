"""One check's part of the evidence: running its tests on the new tree, and asking the old one about each failure."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from pilotage.critic import identity
from pilotage.critic.bench import Bench
from pilotage.critic.nearest import Nearest
from pilotage.critic.runners.launch import Runner
from pilotage.critic.running import NO_TEST, is_of_tests, runners_of
from pilotage.critic.script_commands import unfold
from pilotage.critic.subject import Subject, is_test_path
from pilotage.records.checks import Check
from pilotage.records.evidence import EVERYTHING, SKIPPED, Reading, Remark, Selection, Test
from pilotage.tools.shell import sandbox

# When a change breaks much, so many failures are enough to say so.
_FIRST_COMPARED = 20
_TAIL_LINES = 25


class Examination:
    """One check's results. `tests` has the latest of each test on the new tree, and `whole` says that all were tried.

    `kept_out` are tests that the sandbox keeps from working. Names in `contested` do not block: each is true if the
    person agreed. The other attributes are as in Evidence.
    """

    def __init__(
        self, check: Check, bench: Bench, subject: Subject, nearest: Nearest, contested: Mapping[str, bool]
    ) -> None:
        self.check, self.bench, self.subject, self.nearest, self._contested = check, bench, subject, nearest, contested
        self.steps = unfold(check.command, check.folder, subject.new_text)
        self.runners: list[Runner] = runners_of(self.steps)
        self.readings: list[Reading] = []
        self.tests: dict[str, Test] = {}
        self.whole = self.passed_as_a_whole = False
        self.failing: list[Remark] = []
        self.lost: list[Remark] = []
        self.not_run: list[Remark] = []
        self.set_aside: list[Remark] = []
        self._gaps: list[str] = []
        self._undecided: dict[str, str] = {}
        self.old: dict[str, None] = {}
        self.flaky: list[str] = []
        self.kept_out: dict[str, str] = {}
        self.blocked = ""
        self._settled: set[str] = set()

    @property
    def gaps(self) -> list[str]:
        return [*self._gaps, *self._undecided.values()]

    @property
    def can_list(self) -> bool:
        testing = [runner for runner in self.runners if runner.runs_tests]
        return bool(testing) and all(runner.lists for runner in testing)

    @property
    def stopped(self) -> str:
        return self.readings[-1].stopped if self.readings else ""

    @property
    def passed(self) -> list[Test]:
        """The tests that passed, but for flaky ones and those with a failing subtest."""
        spoilt = {*self.flaky, *(identity.parent_of(t.id, self.tests) for t in self.tests.values() if t.fails)}
        return [test for test in self.tests.values() if test.outcome == "passed" and test.id not in spoilt]

    @property
    def may_run_unseen_tests(self) -> bool:
        """Whether this is a command for tests that tells only its exit code."""
        return self.check.essential and not self.readings[-1].reports

    def only(self, files: Iterable[str], ids: Iterable[str] = ()) -> Selection:
        """A Selection of some files or tests. Some runners can only leave files out, so the others are named too."""
        wanted = set(files)
        if "" in wanted:
            return EVERYTHING
        others = (path for path in self.nearest.test_files if path not in wanted)
        return Selection(tuple(sorted(wanted)), tuple(sorted(ids)), tuple(others))

    def take(self, selection: Selection, purpose: str) -> None:
        """Run some tests, or all, and settle what their failures mean."""
        reading = self.bench.on_new(self.check, selection, purpose)
        self.whole = not reading.narrowed
        if self.whole and not reading.stopped:  # among all the others, a test may fail or pass for another reason
            self._settled -= {*self.old, *self.kept_out, *self._undecided}
            self.tests, self.old, self.kept_out, self._undecided = {}, {}, {}, {}
        self._read(reading, selection)
        if reading.stopped:
            self._cut_short(reading)
        elif self.whole and not self.failing:
            self._settle_exit(reading, selection)

    def block(self, remark: Remark, among: list[Remark]) -> None:
        if remark.name not in self._contested:
            among.append(remark)
        elif self._contested[remark.name]:
            self.set_aside.append(Remark(remark.name, "the user agreed"))
        else:
            self.set_aside.append(Remark(remark.name, "nobody has agreed"))
            self._gaps.append(f"The Planner contests {remark.name}, and nobody has agreed.")

    def note_sandbox_gap(self, blocked: str) -> None:
        self.blocked = blocked
        self._gaps.append(f"The sandbox keeps tests from {blocked}. {sandbox.remedy(blocked)}")

    def proves_nothing(self, why: str) -> None:
        self.not_run.append(Remark(self.check.label, why))
        if self.check.essential:
            self._gaps.append(f"`{self.check.label}` proves nothing: {why}")

    @cached_property
    def changed_before(self) -> dict[str, Test]:
        """What the changed test files gave on the old tree."""
        paths = [file.path for file in self.subject.change if file.before and is_test_path(file.path)]
        return self.bench.on_old(self.check, self.only(paths)).tests if paths else {}

    def former_ids(self, before: Mapping[str, Test]) -> dict[str, str]:
        """For tests that were renamed or moved, the id that they had among those of the old tree."""
        changed = self.subject.old_tree.keys()
        tried = changed | {test.file for test in self.tests.values()}
        gone = [test for test in before.values() if test.id not in self.tests and (self.whole or test.file in tried)]
        # The old tree was not asked about every file, so a test of another one is not new for being unknown there.
        files = changed | {test.file for test in gone}
        appeared = [test for test in self.tests.values() if test.id not in before and test.file in files]
        return {new: old for old, new in identity.successors(self.subject, gone, appeared).items()}

    def _read(self, reading: Reading, selection: Selection) -> None:
        self.readings.append(reading)
        self.tests |= {name: t for name, t in reading.tests.items() if t.outcome != "listed" or name not in self.tests}
        failures = [test for test in reading.tests.values() if test.fails and test.id not in self._settled]
        self._settled |= {test.id for test in failures}
        self._settle_failures(failures[:_FIRST_COMPARED], selection)
        if not self.failing:
            self._settle_failures(failures[_FIRST_COMPARED:], selection)
        elif more := len(failures[_FIRST_COMPARED:]):
            self.not_run.append(Remark(self.check.label, f"{more} more failures were not tried on the old tree"))
        if reading.diagnostics:
            self._settle_diagnostics(reading, selection)

    def _settle_failures(self, failures: list[Test], selection: Selection) -> None:
        if not failures:
            return
        changed, suspects, old_ones = self.subject.old_tree.keys(), [], []
        unchanged = [test for test in failures if not (test.file in changed and is_test_path(test.file))]
        old = self._on_old(unchanged)
        known = old.tests | (self.changed_before if len(unchanged) < len(failures) else {})
        missing = any(test.id not in known for test in failures)
        former, loaded = self.former_ids(known) if missing else {}, {test.file for test in known.values()}
        trouble = f"it {old.stopped}" if old.stopped else "" if old.unexplained == NO_TEST else old.unexplained
        for test in failures:
            before = known.get(former.get(test.id, test.id)) or known.get(test.file)
            if before and before.fails and old.narrowed and not identity.fails_alike(before, test):
                # It may have failed there only for running alone.
                before = self.bench.on_old(self.check, selection).tests.get(before.id, before)
            was_reached = before.outcome != "listed" if before else test.file in loaded or not trouble
            if before and before.fails:
                old_ones.append((test, before))
            elif test in unchanged and not was_reached:
                self._cannot_tell(test.id, f"there {trouble}")
            elif not before and test not in unchanged and (blocked := self.bench.blame(self.check, test.detail)):
                self.kept_out[test.id] = blocked
            else:
                suspects.append(test)
        suspects += self._settle_old(old_ones)
        for test in self._failing_again(suspects, selection):
            self.block(Remark(test.id, test.detail), self.failing)

    def _on_old(self, tests: list[Test]) -> Reading:
        if not tests:
            return Reading(0)
        files = {test.file for test in tests}
        old = self.bench.on_old(self.check, self.only(files, (test.id for test in tests)))
        if old.stopped or {test.id for test in tests} <= old.tests.keys():
            return old
        return self.bench.on_old(self.check, self.only(files))  # an id may differ from run to run

    def _settle_old(self, pairs: list[tuple[Test, Test]]) -> list[Test]:
        """Settle tests that fail on both trees. Gives those that pass once the old tree is clean."""
        clean, shared = self._without_later_files([before for _, before in pairs])
        suspects = []
        for test, before in pairs:
            again = clean.get(before.id)
            if blocked := self.bench.blame(self.check, test.detail):
                self.kept_out[test.id] = blocked
            elif again and again.outcome == "passed":
                suspects.append(test)
            elif doubt := self.bench.doubt(self.check):
                self._cannot_tell(test.id, doubt)
            elif shared and not (again and identity.fails_alike(before, again)):
                self._cannot_tell(test.id, f"it needs {shared}, which was written after the change")
            elif "cross-device link" in before.detail and "cross-device link" not in test.detail:
                self._cannot_tell(test.id, "it renames a folder, which an overlay does not allow")
            else:
                self.old[test.id] = None
        return suspects

    def _without_later_files(self, tests: list[Test]) -> tuple[dict[str, Test], str]:
        """The old tree's results without the ignored files that the new code may have made, and one such file."""
        if not tests or self.bench.has_baseline(self.check) or not (later := self.subject.later_ignored_files()):
            return {}, ""
        files, wanted = {**self.subject.old_tree, **dict.fromkeys(later)}, self.only(test.file for test in tests)
        return self.bench.on_other(self.check, files, wanted, "on the old tree, built anew").tests, later[0]

    def _cannot_tell(self, name: str, why: str) -> None:
        self._undecided[name] = f"{name} fails, and the old tree cannot show whether that is new: {why}."

    def _failing_again(self, suspects: list[Test], selection: Selection) -> list[Test]:
        """The suspects that fail again. The rest are flaky, unless they fail just when they run among the others."""

        def split(tests: list[Test], wanted: Selection, attempt: int) -> tuple[list[Test], list[Test], bool]:
            if not tests:
                return [], [], False
            again = self.bench.on_new(self.check, wanted, "the new failures, again", attempt)
            passed = {name: test for name, test in again.tests.items() if test.outcome == "passed"}
            results, files = again.tests, {test.file for test in passed.values()}
            passing = [test for test in tests if test.id in passed or (test.id not in results and test.file in files)]
            return [test for test in tests if test not in passing], passing, again.narrowed

        alone = self.only((test.file for test in suspects), (test.id for test in suspects))
        failing, flaky, was_alone = split(suspects, alone, 2)
        if was_alone and not failing:
            _, steady, _ = split(flaky, alone, 3)
            failing, _, _ = split(steady, selection, 4)
        self.flaky += [test.id for test in flaky if test not in failing]
        return failing

    def _settle_diagnostics(self, reading: Reading, selection: Selection) -> None:
        old = self.bench.on_old(self.check, selection)
        fresh = identity.new_diagnostics(self.subject, old.diagnostics, reading.diagnostics)
        was_cut_short = old.stopped or any(report.problem for report in old.reports)
        for each in (each for each in reading.diagnostics if str(each) not in self._settled):
            self._settled.add(str(each))
            if each not in fresh:
                self.old[str(each)] = None
            elif was_cut_short and each.file not in self.subject.old_tree:
                self._cannot_tell(str(each), "the check did not finish there")
            else:
                self.block(Remark(str(each)), self.failing)
        if len(fresh) < len(reading.diagnostics) and (doubt := self.bench.doubt(self.check)) and not fresh:
            self._cannot_tell(f"`{self.check.label}`", doubt)

    def _settle_exit(self, reading: Reading, selection: Selection) -> None:
        """Judge by the exit code alone what the records leave unexplained."""
        if reading.unexplained:
            old = self.bench.on_old(self.check, EVERYTHING)
            if old.unexplained or old.stopped:
                self.blocked = reading.blocked
                self.proves_nothing(f"{reading.unexplained}, on the old tree too.\n{_cause(reading)}".strip())
                return
            again = self.bench.on_new(self.check, selection, "the new failure, again", 2)
            if again.unexplained or again.stopped:
                self.block(Remark(self.check.label, f"{_tail(reading)}\n[{reading.unexplained}]".strip()), self.failing)
                return
            self.flaky.append(self.check.label)
            self._read(reading := again, selection)
        self.passed_as_a_whole = not any(map(is_of_tests, reading.reports))

    def _cut_short(self, reading: Reading) -> None:
        waiting = [test.id for test in self.tests.values() if test.outcome == "listed"]
        why = f"it {reading.stopped}" + (f", at {waiting[0]}" if waiting else "")
        if reading.stopped == SKIPPED and self.passed:
            self.not_run.append(Remark(self.check.label, why))
        else:
            self.proves_nothing(why)


def _cause(reading: Reading) -> str:
    if reading.blocked:
        return f"{_tail(reading, 3)}\nThe sandbox keeps it from {reading.blocked}. {sandbox.remedy(reading.blocked)}"
    return _tail(reading, 6)


def _tail(reading: Reading, lines: int = _TAIL_LINES) -> str:
    return "\n".join([line[:300] for line in reading.output[-20_000:].splitlines() if line.strip()][-lines:])
