"""Running a check for a run: in its sandbox, on the working tree or another, with a backup taken first."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

from pilotage.critic import checks, old_tree_doubts
from pilotage.critic.running import Site, run_check
from pilotage.critic.subject import text_in
from pilotage.engine.approvals import check_approval
from pilotage.engine.session import Log, Tree, journal
from pilotage.records import events as e
from pilotage.records.checks import Check
from pilotage.records.codec import digest
from pilotage.records.evidence import EVERYTHING, LISTING, SKIPPED, Reading, Selection
from pilotage.tools.shell import running
from pilotage.tools.shell.sandbox import Jail
from pilotage.tools.shell.sandbox_paths import jail_for
from pilotage.tools.tree import backup
from pilotage.tools.tree.other_tree import Files, OtherTree, Overlaid, can_overlay

Pulse = Callable[[int], str | None]
_TELL_SECONDS = 0.25


class ChecksChanged(Exception):
    """The person has named other checks while one was running."""


def has_overlay(log: Log, tree: Tree) -> bool:
    return check_approval.has_sandbox(log) and can_overlay(tree.workspace)


class CheckRunner:
    """Runs checks. `old` is what the old tree has instead. Of the `due` checks, earlier ones may build for later."""

    def __init__(self, log: Log, tree: Tree, old: Files, due: Sequence[Check]) -> None:
        self._log, self._tree, self._old, self._due = log, tree, old, due
        self._others: dict[str, OtherTree] = {}
        self._built: set[tuple[OtherTree, Check]] = set()
        self._jail: Jail | None = None
        self._backup: backup.Backup | None = None
        self._named = checks.configured(self._log.config)
        self._background, self._is_closed = ThreadPoolExecutor(1), False
        self._listings: dict[str, Future[Reading]] = {}

    def close(self) -> None:
        self._is_closed = True
        self._background.shutdown()
        for other in self._others.values():
            other.close()
        if self._log.state.backup:
            journal.compare_backup(self._log, self._tree)

    def begin_listing(self, check: Check, key: str) -> None:
        """Start listing the old tree's tests in the background. A `run` with the same key gives the result."""
        self._back_up()
        other = self._other_tree(check, self._old)

        def pulse(_: int) -> str | None:
            return "is no longer needed" if self._is_closed else None

        self._listings[key] = self._background.submit(self._run_check, check, other, self._old, LISTING, pulse)

    def run(self, check: Check, files: Files, selection: Selection, purpose: str, key: str, timeout: float) -> Reading:
        self._back_up()
        self._log.emit(e.CheckBegan(check, purpose))
        other = self._other_tree(check, files) if files else None
        if listing := self._listings.pop(key, None):
            return listing.result()
        return self._run_check(check, other, files, selection, self._pulse(check, purpose), timeout)

    def blame(self, check: Check, text: str) -> str:
        if not check_approval.is_jailed(self._log, self._tree, check):
            return ""
        self._jail = self._jail or self._jail_with(self._tree.temporary_folder)
        return self._jail.blame(text)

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

    def _back_up(self) -> None:
        """Save what a check could destroy, once. The run's own files are in the store already."""
        if not self._backup:
            self._backup = backup.take(self._tree.workspace, without={*self._log.state.files, *self._log.state.litter})
            if self._backup.manifest:
                self._log.emit(e.BackupTaken(self._backup.manifest))

    def _jail_with(self, temporary: Path) -> Jail:
        """The sandbox. What has no backup is read-only on both trees, or a test that writes it would seem broken."""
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
        """The tree with these files. The old tree is kept, with what was built in it; of others, the latest."""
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
