"""Running checks for the critic, on this tree or another. A trial that is in the log is not run again."""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pilotage.critic import checks, doubts
from pilotage.critic.running import Site, run_check
from pilotage.critic.subject import text_in
from pilotage.engine.approvals import check_approval
from pilotage.engine.session import journal
from pilotage.engine.run import Run
from pilotage.records import codec, events as e
from pilotage.records.checks import Check
from pilotage.records.evidence import EVERYTHING, LISTING, SKIPPED, Reading, Remark, Selection
from pilotage.store.database import branch_to
from pilotage.tools.tree import ignored
from pilotage.tools.shell import running
from pilotage.tools.shell.sandbox import Jail
from pilotage.tools.shell.sandbox_paths import jail_for
from pilotage.tools.tree.other_tree import Files, OtherTree, Overlaid, can_overlay
from pilotage.tools.tree import backup

Pulse = Callable[[int], str | None]
BASELINE = "the baseline"
_OLD = "on the old tree"
_TELL_SECONDS = 0.25
# A baseline is taken anew after this long, since what is installed may have changed.
_BASELINE_SECONDS = 900


class ChecksChanged(Exception):
    """The person has named other checks while one was running."""


def has_overlay(run: Run) -> bool:
    return check_approval.has_sandbox(run) and can_overlay(run.workspace)


class Trials:
    """The critic's Bench. `tree` is the hash of the working tree, and `old` what the old tree has instead.

    `due` are all the checks, of which the fast ones may build what the slow ones test.
    `unfinished` lists the trials on the old tree that were cut short.
    """

    def __init__(self, run: Run, tree: str, old: Files, due: Sequence[Check] = ()) -> None:
        self._run, self._tree, self._old, self._due = run, tree, old, due
        self._others: dict[str, OtherTree] = {}
        self._built: set[tuple[OtherTree, Check]] = set()
        self._readings: dict[str, Reading] = {}
        self._jail: Jail | None = None
        self._backup: backup.Backup | None = None
        self._doubts: dict[Check, str] = {}
        self._named = checks.configured(run.config)
        self._background, self._is_closed = ThreadPoolExecutor(1), False
        self._listings: dict[str, Future[Reading]] = {}
        self.unfinished: dict[Check, Remark] = {}

    def close(self) -> None:
        self._is_closed = True
        self._background.shutdown()
        for tree in self._others.values():
            tree.close()
        if self._run.state.backup:
            journal.compare_backup(self._run)

    def on_new(self, check: Check, selection: Selection, purpose: str, attempt: int = 1) -> Reading:
        return self._trial(check, {}, selection, purpose, attempt)

    def on_old(self, check: Check, selection: Selection) -> Reading:
        if baseline := self._run.state.baselines.get(check):
            return self._load(baseline)
        reading = self._trial(check, self._old, selection, _OLD)
        if reading.stopped:
            self.unfinished[check] = Remark(f"{check.label} {_OLD}", f"it {reading.stopped}")
        return reading

    def begin_listing(self, check: Check) -> None:
        key = self._key(check, self._old, LISTING, 1)
        if has_overlay(self._run) and not self.has_baseline(check) and key not in self._run.state.trials:
            self._back_up()
            tree = self._other_tree(check, self._old)

            def pulse(_: int) -> str | None:
                return "is no longer needed" if self._is_closed else None

            self._listings[key] = self._background.submit(self._run_check, check, tree, self._old, LISTING, pulse)

    def on_other(self, check: Check, files: Files, selection: Selection, purpose: str, timeout: float = 0) -> Reading:
        return self._trial(check, files, selection, purpose, timeout=timeout)

    def has_baseline(self, check: Check) -> bool:
        return check in self._run.state.baselines

    def doubt(self, check: Check, baseline_counts: bool = True) -> str:
        if baseline_counts and self.has_baseline(check):
            return ""
        if check not in self._doubts:
            self._doubts[check] = self.doubt_beforehand(check) or doubts.about_dependencies(
                check, self._old, self._written_by_commands(since_change=True).keys() - self._old.keys()
            )
        return self._doubts[check]

    def doubt_beforehand(self, check: Check) -> str:
        """The doubts that a baseline would remove."""
        run, settings = self._run, self._run.settings
        is_open = not check_approval.is_jailed(run, check) or settings.network
        can_reach_out = bool(is_open or settings.sandbox_ports or settings.sandbox_sockets)
        return doubts.about_the_tree(run.workspace, check, has_overlay(run), can_reach_out)

    def blame(self, check: Check, text: str) -> str:
        if not check_approval.is_jailed(self._run, check):
            return ""
        self._jail = self._jail or self._jail_with(self._run.temporary_folder)
        return self._jail.blame(text)

    def take_baseline(self, check: Check) -> None:
        """The working tree is still the old tree."""
        run = self._run
        kept = run.services.database.fact(run.root, *self._baseline_key(check))
        if kept and time.time() - kept["time"] < _BASELINE_SECONDS:
            run.emit(replace(codec.load(e.CheckTried, kept["trial"]), check=check, purpose=BASELINE, baseline=True))
        else:
            self._perform(check, {}, EVERYTHING, BASELINE, 1, 0)

    def rewritten_by(self, ran: Sequence[Check], files: Files) -> set[str]:
        """Of some files with their earlier contents, those that the checks turn into what they hold now."""
        root, tree = self._run.root, OtherTree(self._run.workspace, files, has_overlay(self._run))
        now = {path: (root / path).read_bytes() for path in files if (root / path).is_file()}
        same: set[str] = set()
        try:
            for check in ran:
                self._run_check(check, tree, files, EVERYTHING, self._pulse(check, "to see what it rewrites"))
                if (same := {path for path in now if tree.written(path) == now[path]}) == now.keys():
                    break
        finally:
            tree.close()
        return same

    def _trial(
        self, check: Check, files: Files, selection: Selection, purpose: str, attempt: int = 1, timeout: float = 0
    ) -> Reading:
        for wanted in (selection, EVERYTHING) if selection.only or selection.listing else (selection,):
            if tried := self._run.state.trials.get(self._key(check, files, wanted, attempt)):
                return self._load(tried)
        return self._perform(check, files, selection, purpose, attempt, timeout)

    def _perform(
        self, check: Check, files: Files, selection: Selection, purpose: str, attempt: int, timeout: float
    ) -> Reading:
        run = self._run
        self._back_up()
        run.emit(e.CheckBegan(check, purpose))
        tree = self._other_tree(check, files) if files else None
        if listing := self._listings.pop(self._key(check, files, selection, attempt), None):
            reading = listing.result()
        else:
            reading = self._run_check(check, tree, files, selection, self._pulse(check, purpose), timeout)
        run.workspace.refresh()  # the check may have made files
        run.secrets.scan()
        output, reading = run.texts.put(reading.output), run.secrets.mask_record(replace(reading, output=""))
        is_whole = not reading.narrowed
        tried = e.CheckTried(
            check,
            self._key(check, files, EVERYTHING if is_whole else selection, attempt),
            purpose,
            run.texts.put(json.dumps(codec.dump(replace(reading, seconds=0)))),
            output,
            reading.seconds,
            clean=not (reading.exit_code or reading.unexplained),
            baseline=purpose == BASELINE and not reading.stopped,
        )
        run.emit(tried)
        if is_whole and not files and not (reading.unexplained or reading.stopped) and not has_overlay(run):
            kept = {"time": time.time(), "trial": codec.dump(tried)}
            run.services.database.remember(run.root, *self._baseline_key(check), value=kept)
        self._readings[tried.reading + output] = self._comparable(replace(reading, output=run.texts.get(output)))
        return self._load(tried)

    def _back_up(self) -> None:
        """Before the first check runs. The run's own files are in the store already."""
        if not self._backup:
            run = self._run
            self._backup = backup.take(run.workspace, without={*run.state.files, *run.state.litter})
            if self._backup.manifest:
                run.emit(e.BackupTaken(self._backup.manifest))

    def _jail_with(self, temporary: Path) -> Jail:
        """What has no backup is read-only on the old tree too, or a test that writes to it would seem newly broken."""
        run = self._run
        unsaved = self._backup.unsaved if self._backup else []
        return jail_for(run.workspace, run.settings, temporary).guarding(run.root, unsaved)

    def _pulse(self, check: Check, purpose: str) -> Pulse:
        """While a check runs: tell of its progress, and hear whether it is to end."""
        run, began, told, skips = self._run, time.monotonic(), 0.0, self._run.state.skips

        def pulse(results: int) -> str | None:
            nonlocal told
            journal.pulse(run)
            if (now := time.monotonic()) - told > _TELL_SECONDS:
                told, figures = now, [purpose, f"{results:,} tests" if results else "", f"{now - began:.0f} s"]
                run.progress(f"check ({', '.join(filter(None, figures))}): {check.label}")
                run.catch_up()
                if checks.configured(run.config) != self._named:
                    raise ChecksChanged
            return SKIPPED if run.state.skips > skips else None

        return pulse

    def _run_check(
        self, check: Check, tree: OtherTree | None, files: Files, selection: Selection, pulse: Pulse, timeout: float = 0
    ) -> Reading:
        run = self._run
        root = tree.root if tree else run.root

        def enclose(scratch: Path) -> running.Enclosure | None:
            if not check_approval.is_jailed(run, check):
                return Overlaid(root, tree.mount, scratch / "tmp") if tree and tree.mount else None
            jail = self._jail_with(scratch / "tmp")
            if tree and not tree.mount:  # a copy, whose links lead into the real tree
                others = tuple(path for path in jail.writable if path != run.root)
                return replace(jail, writable=(*others, root, scratch), readable=(*jail.readable, run.root))
            return replace(jail, writable=(*jail.writable, scratch), mounted={root: tree.mount} if tree else {})

        # Cargo goes by the times of files, so in a shared folder it would take one tree's build for the other's.
        variables = {"CARGO_TARGET_DIR": str(root / check.folder / "target")} if tree else {}
        site = Site(root, lambda path: text_in(run.workspace, files, path), enclose, variables)
        limit = min(timeout or run.settings.check_timeout, run.settings.check_timeout)
        unmask = run.secrets.unmask
        unmasked = replace(check, command=unmask(check.command))
        return run_check(unmasked, site, replace(selection, ids=tuple(map(unmask, selection.ids))), limit, pulse)

    def _other_tree(self, check: Check, files: Files) -> OtherTree:
        """The old tree is kept, with what was built in it. Of the others, only the latest is."""
        while wait(self._listings.values(), _TELL_SECONDS).not_done:  # an overlay takes one user at a time
            self._run.heed()
        name, old = _digest(files), _digest(self._old)
        for other in self._others.keys() - {name, old}:
            self._others.pop(other).close()
        if name not in self._others:
            self._others[name] = OtherTree(self._run.workspace, files, has_overlay(self._run))
        tree = self._others[name]
        for earlier in self._due[: self._due.index(check)] if check in self._due else ():
            if (tree, earlier) not in self._built and doubts.may_build(self._run.workspace, earlier):
                self._run_check(earlier, tree, files, EVERYTHING, self._pulse(earlier, "building the old tree"))
                self._built.add((tree, earlier))
        return tree

    def _load(self, tried: e.CheckTried) -> Reading:
        if (name := tried.reading + tried.output) not in self._readings:
            reading = codec.load(Reading, json.loads(self._run.texts.get(tried.reading)))
            reading = replace(reading, output=self._run.texts.get(tried.output), seconds=tried.seconds)
            self._readings[name] = self._comparable(reading)
        return self._readings[name]

    def _comparable(self, reading: Reading) -> Reading:
        """A secret may be found between two trials. So what tells one record from another is taken unmasked."""
        unmask, reports = self._run.secrets.unmask, []
        for report in reading.reports:
            tests = tuple(replace(test, id=unmask(test.id)) if "[" in test.id else test for test in report.tests)
            reports.append(replace(report, tests=tests, diagnostics=codec.with_texts(report.diagnostics, unmask)))
        return replace(reading, reports=tuple(reports))

    def _key(self, check: Check, files: Files, selection: Selection, attempt: int) -> str:
        return _digest(self._baseline_key(check), self._installed, files, selection, attempt)

    def _baseline_key(self, check: Check) -> tuple[str, ...]:
        sandbox = self._run.settings.model_dump(include={"network", "check_timeout", *_SANDBOX_LISTS})
        return "baseline", self._tree, _digest(check, check_approval.is_jailed(self._run, check), sandbox)

    @cached_property
    def _installed(self) -> dict[str, float]:
        """A command that installs or builds something leaves the tree's hash as it is, and changes what tests do."""
        return self._written_by_commands(since_change=False)

    def _written_by_commands(self, since_change: bool) -> dict[str, float]:
        run, spans, began = self._run, [], 0.0
        has_changed = not since_change
        for stored in branch_to(run.services.database.events(run.state.run)) if run.state.commands else ():
            if isinstance(stored.event, e.ChangeApplied | e.CommandEnded) and stored.event.change:
                has_changed = True
            if isinstance(stored.event, e.CommandBegan):
                began = stored.time
            elif isinstance(stored.event, e.CommandEnded) and has_changed:
                spans.append((began - 0.01, stored.time))  # files are stamped by a coarser clock
        return ignored.written_during(run.workspace, spans)


_SANDBOX_LISTS = ("sandbox_read", "sandbox_write", "sandbox_ports", "sandbox_sockets")


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]
