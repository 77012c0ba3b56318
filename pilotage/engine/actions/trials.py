"""Running checks for the critic, on this tree or another. A trial that is in the log is not run again."""

import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pilotage.critic import checks, old_tree_doubts
from pilotage.critic.running import Site, run_check
from pilotage.critic.subject import text_in
from pilotage.engine.approvals import check_approval
from pilotage.engine.session import Log, Tree, journal
from pilotage.records import codec, events as e
from pilotage.records.checks import Check
from pilotage.records.codec import digest
from pilotage.records.evidence import EVERYTHING, LISTING, SKIPPED, Reading, Remark, Selection
from pilotage.tools.shell import running
from pilotage.tools.shell.sandbox import Jail
from pilotage.tools.shell.sandbox_paths import jail_for
from pilotage.tools.tree import backup, ignored
from pilotage.tools.tree.other_tree import Files, OtherTree, Overlaid, can_overlay

Pulse = Callable[[int], str | None]
BASELINE = "the baseline"
_OLD = "on the old tree"
_TELL_SECONDS = 0.25
# A baseline is taken anew after this long, since what is installed may have changed.
_BASELINE_SECONDS = 900


class ChecksChanged(Exception):
    """The person has named other checks while one was running."""


def has_overlay(log: Log, tree: Tree) -> bool:
    return check_approval.has_sandbox(log) and can_overlay(tree.workspace)


class Trials:
    """The critic's Bench. `tree_hash` is that of the working tree, and `old` what the old tree has instead.

    `due` are all the checks, of which the fast ones may build what the slow ones test.
    `unfinished` lists the trials on the old tree that were cut short.
    """

    def __init__(self, log: Log, tree: Tree, tree_hash: str, old: Files, due: Sequence[Check] = ()) -> None:
        self._log, self._tree = log, tree
        self._hash, self._old, self._due = tree_hash, old, due
        self._others: dict[str, OtherTree] = {}
        self._built: set[tuple[OtherTree, Check]] = set()
        self._readings: dict[str, Reading] = {}
        self._jail: Jail | None = None
        self._backup: backup.Backup | None = None
        self._doubts: dict[Check, str] = {}
        self._named = checks.configured(self._log.config)
        self._background, self._is_closed = ThreadPoolExecutor(1), False
        self._listings: dict[str, Future[Reading]] = {}
        self.unfinished: dict[Check, Remark] = {}

    def close(self) -> None:
        self._is_closed = True
        self._background.shutdown()
        for other in self._others.values():
            other.close()
        if self._log.state.backup:
            journal.compare_backup(self._log, self._tree)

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
            self._back_up()
            other = self._other_tree(check, self._old)

            def pulse(_: int) -> str | None:
                return "is no longer needed" if self._is_closed else None

            self._listings[key] = self._background.submit(self._run_check, check, other, self._old, LISTING, pulse)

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
        if not check_approval.is_jailed(self._log, self._tree, check):
            return ""
        self._jail = self._jail or self._jail_with(self._tree.temporary_folder)
        return self._jail.blame(text)

    def take_baseline(self, check: Check) -> None:
        """The working tree is still the old tree."""
        kept = self._tree.facts.get("baseline", *self._baseline_key(check))
        if kept and time.time() - kept["time"] < _BASELINE_SECONDS:
            self._log.emit(
                replace(codec.load(e.CheckTried, kept["trial"]), check=check, purpose=BASELINE, baseline=True)
            )
        else:
            self._perform(check, {}, EVERYTHING, BASELINE, 1, 0)

    def rewritten_by(self, ran: Sequence[Check], files: Files) -> set[str]:
        """Of some files with their earlier contents, those that the checks turn into what they hold now."""
        root, other = self._tree.root, OtherTree(self._tree.workspace, files, has_overlay(self._log, self._tree))
        now = {path: (root / path).read_bytes() for path in files if (root / path).is_file()}
        same: set[str] = set()
        try:
            for check in ran:
                self._run_check(check, other, files, EVERYTHING, self._pulse(check, "to see what it rewrites"))
                if (same := {path for path in now if other.written(path) == now[path]}) == now.keys():
                    break
        finally:
            other.close()
        return same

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
        self._back_up()
        self._log.emit(e.CheckBegan(check, purpose))
        other = self._other_tree(check, files) if files else None
        if listing := self._listings.pop(self._key(check, files, selection, attempt), None):
            reading = listing.result()
        else:
            reading = self._run_check(check, other, files, selection, self._pulse(check, purpose), timeout)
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

    def _back_up(self) -> None:
        """Before the first check runs. The run's own files are in the store already."""
        if not self._backup:
            self._backup = backup.take(self._tree.workspace, without={*self._log.state.files, *self._log.state.litter})
            if self._backup.manifest:
                self._log.emit(e.BackupTaken(self._backup.manifest))

    def _jail_with(self, temporary: Path) -> Jail:
        """What has no backup is read-only on the old tree too, or a test that writes to it would seem newly broken."""
        unsaved = self._backup.unsaved if self._backup else []
        return jail_for(self._tree.workspace, self._log.settings, temporary).guarding(self._tree.root, unsaved)

    def _pulse(self, check: Check, purpose: str) -> Pulse:
        """While a check runs: tell of its progress, and hear whether it is to end."""
        began, told, skips = time.monotonic(), 0.0, self._log.state.skips

        def pulse(results: int) -> str | None:
            nonlocal told
            journal.pulse(self._log, self._tree)
            if (now := time.monotonic()) - told > _TELL_SECONDS:
                told, figures = now, [purpose, f"{results:,} tests" if results else "", f"{now - began:.0f} s"]
                self._log.progress(f"check ({', '.join(filter(None, figures))}): {check.label}")
                self._log.catch_up()
                if checks.configured(self._log.config) != self._named:
                    raise ChecksChanged
            return SKIPPED if self._log.state.skips > skips else None

        return pulse

    def _run_check(
        self,
        check: Check,
        other: OtherTree | None,
        files: Files,
        selection: Selection,
        pulse: Pulse,
        timeout: float = 0,
    ) -> Reading:
        root = other.root if other else self._tree.root

        def enclose(scratch: Path) -> running.Enclosure | None:
            if not check_approval.is_jailed(self._log, self._tree, check):
                return Overlaid(root, other.mount, scratch / "tmp") if other and other.mount else None
            jail = self._jail_with(scratch / "tmp")
            if other and not other.mount:  # a copy, whose links lead into the real tree
                others = tuple(path for path in jail.writable if path != self._tree.root)
                return replace(jail, writable=(*others, root, scratch), readable=(*jail.readable, self._tree.root))
            return replace(jail, writable=(*jail.writable, scratch), mounted={root: other.mount} if other else {})

        # Cargo goes by the times of files, so in a shared folder it would take one tree's build for the other's.
        variables = {"CARGO_TARGET_DIR": str(root / check.folder / "target")} if other else {}
        site = Site(root, lambda path: text_in(self._tree.workspace, files, path), enclose, variables)
        limit = min(timeout or self._log.settings.check_timeout, self._log.settings.check_timeout)
        unmask = self._tree.secrets.unmask
        unmasked = replace(check, command=unmask(check.command))
        return run_check(unmasked, site, replace(selection, ids=tuple(map(unmask, selection.ids))), limit, pulse)

    def _other_tree(self, check: Check, files: Files) -> OtherTree:
        """The old tree is kept, with what was built in it. Of the others, only the latest is."""
        while wait(self._listings.values(), _TELL_SECONDS).not_done:  # an overlay takes one user at a time
            self._log.raise_if_paused()
        name, old = digest(files), digest(self._old)
        for stale in self._others.keys() - {name, old}:
            self._others.pop(stale).close()
        if name not in self._others:
            self._others[name] = OtherTree(self._tree.workspace, files, has_overlay(self._log, self._tree))
        other = self._others[name]
        for earlier in self._due[: self._due.index(check)] if check in self._due else ():
            if (other, earlier) not in self._built and old_tree_doubts.may_build(self._tree.workspace, earlier):
                self._run_check(earlier, other, files, EVERYTHING, self._pulse(earlier, "building the old tree"))
                self._built.add((other, earlier))
        return other

    def _load(self, tried: e.CheckTried) -> Reading:
        if (name := tried.reading + tried.output) not in self._readings:
            reading = codec.load(Reading, json.loads(self._log.texts.get(tried.reading)))
            reading = replace(reading, output=self._log.texts.get(tried.output), seconds=tried.seconds)
            self._readings[name] = self._comparable(reading)
        return self._readings[name]

    def _comparable(self, reading: Reading) -> Reading:
        """A secret may be found between two trials. So what tells one record from another is taken unmasked."""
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
        """A command that installs or builds something leaves the tree's hash as it is, and changes what tests do."""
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
