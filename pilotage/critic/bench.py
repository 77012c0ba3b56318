"""What the critic needs from its caller: a way to run a check on the new tree, and on others."""

from typing import Protocol

from pilotage.records.checks import Check
from pilotage.records.evidence import Reading, Selection
from pilotage.tools.tree.other_tree import Files


class Bench(Protocol):
    """Runs checks. The same request gets the same Reading, unless it is another `attempt`. `purpose` is for people."""

    def on_new(self, check: Check, selection: Selection, purpose: str, attempt: int = 1) -> Reading: ...

    def on_old(self, check: Check, selection: Selection) -> Reading: ...

    def begin_listing(self, check: Check) -> None:
        """Start listing the old tree's tests, to be asked for later. That runs none, so it may go on meanwhile."""

    def on_other(
        self, check: Check, files: Files, selection: Selection, purpose: str, timeout: float = 0
    ) -> Reading: ...

    def has_baseline(self, check: Check) -> bool: ...

    def doubt(self, check: Check, baseline_counts: bool = True) -> str:
        """Why the new code may be what runs on another tree. It is empty if that cannot happen."""

    def blame(self, check: Check, text: str) -> str:
        """What the sandbox seems to have kept a failing test from."""
