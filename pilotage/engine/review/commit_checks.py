"""Running the checks on a tree that is on the way from HEAD to the working tree. The user's files are not touched."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pilotage.critic import identity
from pilotage.critic.nearest import Nearest
from pilotage.critic.running import runners_of
from pilotage.critic.script_commands import unfold
from pilotage.critic.subject import Subject
from pilotage.engine.actions.trials import Trials
from pilotage.records.checks import Check
from pilotage.records.evidence import EVERYTHING, Reading, Remark, Selection
from pilotage.tools.tree.other_tree import Files

_TAIL_CHARS = 2000


@dataclass
class Outcome:
    """`own` are failures that only this tree has. `lasting` ones are new too, but the whole change has them as well."""

    passed: list[str] = field(default_factory=list)
    own: list[Remark] = field(default_factory=list)
    lasting: list[Remark] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


class CommitChecks:
    """`subject` is the whole change. Each tree is given by what it has instead of the working tree's files."""

    def __init__(self, subject: Subject, checks: Sequence[Check], trials: Trials, last: Files) -> None:
        self._subject, self._checks, self._trials, self._last = subject, checks, trials, last

    def outcome(self, files: Files, own: Subject, purpose: str) -> Outcome:
        """`own` is the commit's own change, whose nearest tests stand for a slow check."""
        outcome = Outcome(gaps=[] if self._checks else ["no check ran. Name one in the setting `checks`."])
        for check in self._checks:
            if selection := self._selection(check, files, own):
                self._judge(check, files, selection, purpose, outcome)
            if outcome.own:
                break
        if not (outcome.passed or outcome.own or outcome.lasting or outcome.gaps):
            outcome.passed.append("no test is near it")
        return outcome

    def _selection(self, check: Check, files: Files, own: Subject) -> Selection | None:
        runners = runners_of(unfold(check.command, check.folder, self._subject.new_text))
        if not (check.slow and any(runner.narrows for runner in runners)):
            return EVERYTHING
        nearest = Nearest(own)
        present = [path for path in nearest.test_files if files.get(path, True)]
        inside = [path for path in present if check.folder == "." or path.startswith(f"{check.folder}/")]
        wanted = {*nearest.first, *nearest.second}.intersection(inside)
        others = tuple(path for path in present if path not in wanted)
        return Selection(tuple(sorted(wanted)), skip=others) if wanted else None

    def _judge(self, check: Check, files: Files, selection: Selection, purpose: str, outcome: Outcome) -> None:
        reading = self._trials.on_other(check, files, selection, purpose)
        if reading.stopped:
            outcome.gaps.append(f"`{check.label}` {reading.stopped}")
            return
        if new := self._failures(check, reading, Reading(0)):
            old = self._trials.on_other(check, self._subject.old_tree, selection, "on HEAD")
            if not (new := self._failures(check, reading, old)) and reading.unexplained:
                outcome.gaps.append(f"`{check.label}` fails on HEAD too, so it proves nothing")
                return
        if new:
            last = self._trials.on_other(check, self._last, selection, "on the whole change")
            own = self._failures(check, reading, last)
            outcome.own += [each for each in new if each in own]
            outcome.lasting += [each for each in new if each not in own]
        elif files != self._last and (doubt := self._trials.doubt_beforehand(check)):
            outcome.gaps.append(f"`{check.label}` passed, but {doubt}")
        else:
            outcome.passed.append(_passed(check, reading))

    def _failures(self, check: Check, reading: Reading, other: Reading) -> list[Remark]:
        """Those that another tree does not have."""
        known = {test.id for test in other.tests.values() if test.fails}
        found = [Remark(test.id, test.detail) for test in reading.tests.values() if test.fails and test.id not in known]
        origins = self._subject.origins  # the other tree may have moved a file as well
        there = [replace(each, file=origins.get(each.file, each.file)) for each in other.diagnostics]
        found += [Remark(str(each)) for each in identity.new_diagnostics(self._subject, there, reading.diagnostics)]
        if reading.unexplained and not other.unexplained:
            found.append(Remark(check.label, reading.output[-_TAIL_CHARS:]))
        return found


def _passed(check: Check, reading: Reading) -> str:
    """A runner's name is shorter than its command."""
    name = ", ".join(dict.fromkeys(report.runner for report in reading.reports)) or check.label
    count = sum(test.outcome == "passed" for test in reading.tests.values())
    tests = f"{count:,} {'near ' if reading.narrowed else ''}{'test' if count == 1 else 'tests'}" if count else ""
    notes = ", ".join(filter(None, [tests, "apart from old failures" if reading.exit_code else ""]))
    return f"{name} ({notes})" if notes else name
