"""Taking the lock on a tree, and settling what crashes have left there."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pilotage.engine.run import Run
from pilotage.engine.session import journal
from pilotage.engine.session.services import Services
from pilotage.records.errors import UsageError
from pilotage.store.tree_lock import tree_lock


@contextmanager
def holding_tree(services: Services, run: Run) -> Iterator[None]:
    log, root = run.log, run.tree.root
    if not root.is_dir():
        raise UsageError(f"The repository of run {log.state.run} is no longer at {root}. Move it back to go on.")
    with tree_lock(services.home, root) as claim:
        log.pause_file.unlink(missing_ok=True)
        claim(log.state.run)
        recover_tree(services, root, run)
        log.catch_up()
        yield


def recover_tree(services: Services, root: Path, mine: Run | None = None) -> None:
    """The caller holds the lock. Its listener hears only of its own run."""
    for name in journal.unsettled(services.database, root):
        crashed = mine if mine and mine.log.state.run == name else Run(replace(services, listener=lambda _: None), name)
        journal.recover(crashed.log, crashed.tree)
