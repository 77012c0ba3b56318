"""Trials: the runs of checks that the critic asks for, kept in the log so that none is run twice."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from pilotage.critic import old_tree_doubts
from pilotage.engine.actions.check_runner import CheckRunner, ChecksChanged as ChecksChanged, has_overlay
from pilotage.engine.approvals import check_approval
from pilotage.engine.session import Log, Tree
from pilotage.records import codec, events as e
from pilotage.records.checks import Check
from pilotage.records.codec import digest
from pilotage.records.evidence import EVERYTHING, LISTING, Reading, Remark, Selection
from pilotage.tools.tree import ignored
from pilotage.tools.tree.other_tree import Files

BASELINE = "the baseline"
_OLD = "on the old tree"
# A baseline is taken anew after this long, since what is installed may have changed.
_BASELINE_SECONDS = 900


class Trials:
    """The critic's Bench. `tree_hash` is that of the working tree, and `old` what the old tree has instead.

    `unfinished` lists the trials on the old tree that were cut short.
    """

    def __init__(self, log: Log, tree: Tree, tree_hash: str, old: Files, due: Sequence[Check] = ()) -> None:
        self._log, self._tree = log, tree
        self._hash, self._old, self._runner = tree_hash, old, CheckRunner(log, tree, old, due)
        self._readings: dict[str, Reading] = {}
        self._doubts: dict[Check, str] = {}
        self.unfinished: dict[Check, Remark] = {}

    def close(self) -> None:
        self._runner.close()

    def on_new(self, check: Check, selection: Selection, purpose: str, attempt: int = 1) -> Reading:
        return self._trial(check, {}, selection, purpose, attempt)

    def on_old(self, check: Check, selection: Selection) -> Reading:
        if baseline := self._log.state.baselines.get(check):
            return self._load(baseline)
        reading = self._trial(check, self._old, selection, _OLD)
        if reading.stopped:
            self.unfinished[check] = Remark(f"{check.label} {_OLD}", f"it {reading.stopped}")
        return reading

    def begin_listing(self, check: Check) -> None:
        key = self._key(check, self._old, LISTING, 1)
        if has_overlay(self._log, self._tree) and not self.has_baseline(check) and key not in self._log.state.trials:
            self._runner.begin_listing(check, key)

    def on_other(self, check: Check, files: Files, selection: Selection, purpose: str, timeout: float = 0) -> Reading:
        return self._trial(check, files, selection, purpose, timeout=timeout)

    def has_baseline(self, check: Check) -> bool:
        return check in self._log.state.baselines

    def doubt(self, check: Check, baseline_counts: bool = True) -> str:
        if baseline_counts and self.has_baseline(check):
            return ""
        if check not in self._doubts:
            self._doubts[check] = self.doubt_beforehand(check) or old_tree_doubts.about_dependencies(
                check, self._old, self._written_by_commands(since_change=True).keys() - self._old.keys()
            )
        return self._doubts[check]

    def doubt_beforehand(self, check: Check) -> str:
        """The doubts that a baseline would remove."""
        settings = self._log.settings
        is_open = not check_approval.is_jailed(self._log, self._tree, check) or settings.network
        can_reach_out = bool(is_open or settings.sandbox_ports or settings.sandbox_sockets)
        return old_tree_doubts.about_the_tree(
            self._tree.workspace, check, has_overlay(self._log, self._tree), can_reach_out
        )

    def blame(self, check: Check, text: str) -> str:
        return self._runner.blame(check, text)

    def rewritten_by(self, ran: Sequence[Check], files: Files) -> set[str]:
        return self._runner.rewritten_by(ran, files)

    def take_baseline(self, check: Check) -> None:
        """Run a check while the working tree is still the old tree, unless a recent result is known."""
        kept = self._tree.facts.get("baseline", *self._baseline_key(check))
        if kept and time.time() - kept["time"] < _BASELINE_SECONDS:
            self._log.emit(
                replace(codec.load(e.CheckTried, kept["trial"]), check=check, purpose=BASELINE, baseline=True)
            )
        else:
            self._perform(check, {}, EVERYTHING, BASELINE, 1, 0)

    def _trial(
        self, check: Check, files: Files, selection: Selection, purpose: str, attempt: int = 1, timeout: float = 0
    ) -> Reading:
        for wanted in (selection, EVERYTHING) if selection.only or selection.listing else (selection,):
            if tried := self._log.state.trials.get(self._key(check, files, wanted, attempt)):
                return self._load(tried)
        return self._perform(check, files, selection, purpose, attempt, timeout)

    def _perform(
        self, check: Check, files: Files, selection: Selection, purpose: str, attempt: int, timeout: float
    ) -> Reading:
        key = self._key(check, files, selection, attempt)
        reading = self._runner.run(check, files, selection, purpose, key, timeout)
        self._tree.workspace.refresh()  # the check may have made files
        self._tree.secrets.scan()
        output = self._log.texts.put(reading.output)
        reading = self._tree.secrets.mask_record(replace(reading, output=""))
        is_whole = not reading.narrowed
        tried = e.CheckTried(
            check,
            self._key(check, files, EVERYTHING if is_whole else selection, attempt),
            purpose,
            self._log.texts.put(json.dumps(codec.dump(replace(reading, seconds=0)))),
            output,
            reading.seconds,
            clean=not (reading.exit_code or reading.unexplained),
            baseline=purpose == BASELINE and not reading.stopped,
        )
        self._log.emit(tried)
        is_sound = is_whole and not (reading.unexplained or reading.stopped)
        if is_sound and not files and not has_overlay(self._log, self._tree):
            kept = {"time": time.time(), "trial": codec.dump(tried)}
            self._tree.facts.remember("baseline", *self._baseline_key(check), value=kept)
        self._readings[tried.reading + output] = self._comparable(replace(reading, output=self._log.texts.get(output)))
        return self._load(tried)

    def _load(self, tried: e.CheckTried) -> Reading:
        if (name := tried.reading + tried.output) not in self._readings:
            reading = codec.load(Reading, json.loads(self._log.texts.get(tried.reading)))
            reading = replace(reading, output=self._log.texts.get(tried.output), seconds=tried.seconds)
            self._readings[name] = self._comparable(reading)
        return self._readings[name]

    def _comparable(self, reading: Reading) -> Reading:
        """A reading with its names unmasked, since a secret in one may be found between two trials."""
        unmask, reports = self._tree.secrets.unmask, []
        for report in reading.reports:
            tests = tuple(replace(test, id=unmask(test.id)) if "[" in test.id else test for test in report.tests)
            reports.append(replace(report, tests=tests, diagnostics=codec.with_texts(report.diagnostics, unmask)))
        return replace(reading, reports=tuple(reports))

    def _key(self, check: Check, files: Files, selection: Selection, attempt: int) -> str:
        return digest(("baseline", *self._baseline_key(check)), self._installed, files, selection, attempt)

    def _baseline_key(self, check: Check) -> tuple[str, ...]:
        sandbox = self._log.settings.model_dump(include={"network", "check_timeout", *_SANDBOX_LISTS})
        return self._hash, digest(check, check_approval.is_jailed(self._log, self._tree, check), sandbox)

    @cached_property
    def _installed(self) -> dict[str, float]:
        """What commands have installed or built. That changes what tests do, though not the tree's hash."""
        return self._written_by_commands(since_change=False)

    def _written_by_commands(self, since_change: bool) -> dict[str, float]:
        spans, began = [], 0.0
        has_changed = not since_change
        for stored in self._log.branch() if self._log.state.commands else ():
            if isinstance(stored.event, e.ChangeApplied | e.CommandEnded) and stored.event.change:
                has_changed = True
            if isinstance(stored.event, e.CommandBegan):
                began = stored.time
            elif isinstance(stored.event, e.CommandEnded) and has_changed:
                spans.append((began - 0.01, stored.time))  # files are stamped by a coarser clock
        return ignored.written_during(self._tree.workspace, spans)


_SANDBOX_LISTS = ("sandbox_read", "sandbox_write", "sandbox_ports", "sandbox_sockets")
