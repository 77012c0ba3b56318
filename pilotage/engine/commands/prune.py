"""Bounding the store: deleting old runs, and then whatever no run refers to."""

import re
import shutil
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from pilotage.engine.core.fold import fold
from pilotage.engine.session import journal
from pilotage.engine.session.budget import start_of_today
from pilotage.engine.session.services import Services
from pilotage.places import private_folder
from pilotage.records.events import Stored
from pilotage.store.tree_lock import tree_lock
from pilotage.tools.secrets import vault

_ID = re.compile(r'"([0-9a-f]{40}|[0-9a-f]{20})"')
_DAY = 86_400


@dataclass(frozen=True)
class Pruned:
    """`unfinished` runs are kept for as long as they are younger than the limit in days."""

    deleted: int
    kept: int
    unfinished: int
    freed_bytes: int
    store_bytes: int


def prune(services: Services, days: float, megabytes: float | None) -> Pruned:
    """Delete runs untouched for `days`, then the oldest that have ended until the store fits."""
    database, home = services.database, services.home
    before, roots = _size(home), database.roots()
    with ExitStack() as locks:
        for root in set(roots.values()):
            locks.enter_context(tree_lock(home, root))
        # A crash left these in the middle of something, and their snapshots are still needed.
        crashed = {run for root in set(roots.values()) if root.is_dir() for run in journal.unsettled(database, root)}
        logs = {run: _last_word(database.events(run)) for run in roots}
        spare = sorted(roots.keys() - crashed, key=lambda run: logs[run][0])
        doomed = [run for run in spare if logs[run][0] <= time.time() - days * _DAY]
        ended = [run for run in spare if logs[run][1] and run not in doomed]
        while True:
            # Files go first: on a full disk, the database needs room even to delete.
            _sweep(services, set(doomed), set(roots.values()), {roots[run] for run in crashed})
            database.delete_runs(doomed, start_of_today())
            if megabytes is None or _size(home) <= megabytes * 1e6 or not ended:
                break
            doomed, ended = ended[: len(ended) // 5 + 1], ended[len(ended) // 5 + 1 :]
        kept = database.roots()
    unfinished = sum(run in logs and not logs[run][1] for run in kept)
    return Pruned(len(roots.keys() - kept), len(kept), unfinished, max(before - _size(home), 0), _size(home))


def _last_word(events: list[Stored]) -> tuple[float, bool]:
    """When a run was last touched, and whether it has ended."""
    return events[-1].time, bool(fold(events).ended)


def _sweep(services: Services, doomed: set[str], roots: set[Path], spared: set[Path]) -> None:
    wanted = {name for data in services.database.all_data(without=doomed) for name in _ID.findall(data)}
    for file in services.texts.folder.glob("*"):
        if file.stem not in wanted:
            file.unlink()
    in_use = {root for run, root in services.database.roots().items() if run not in doomed}
    for root in roots - spared:
        folder = private_folder(services.home, root)
        shutil.rmtree(folder / "tmp", ignore_errors=True)
        if root not in in_use:
            (folder / vault.FILE).unlink(missing_ok=True)
        # The index would name objects that are gone. The next snapshot builds it anew.
        (folder / "git/snapshot").unlink(missing_ok=True)
        for file in folder.glob("git/objects/??/*"):
            if file.parent.name + file.name not in wanted:
                file.unlink()
        for file in folder.glob("git/large/*"):
            if file.name not in wanted:
                file.unlink()


def _size(home: Path) -> int:
    """Worktrees lie here too, but are not the store's to bound."""
    files = (*home.glob("pilotage.db*"), *home.glob("texts/*"), *home.glob("trees/**/*"))
    return sum(file.lstat().st_size for file in files if file.is_file())
