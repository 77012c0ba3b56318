"""The lock that lets one run at a time write to a working tree."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pilotage.places import private_folder
from pilotage.records.errors import PilotageError

_NAME_BYTES = 16
_TRIES = 20


@contextmanager
def tree_lock(home: Path, root: Path) -> Iterator[Callable[[str], None]]:
    """Gives a function that names the run at work. The system frees the lock when its process dies."""
    with _open_lock(home, root) as file:
        # `lock_holder` takes the lock for an instant, which must not look like a run at work.
        for _ in range(_TRIES):
            if _takes(file, fcntl.LOCK_EX):
                break
            time.sleep(0.01)
        else:
            run = f" ({name})" if (name := _named(file)) else ""
            raise PilotageError(f"Another run{run} is at work in {root}. Wait until it ends or pauses, then try again.")

        def claim(run: str) -> None:
            os.pwrite(file.fileno(), run.ljust(_NAME_BYTES).encode(), 0)

        claim("")
        yield claim


def lock_holder(home: Path, root: Path) -> str:
    """The run that is at work in a tree, if any."""
    with _open_lock(home, root) as file:
        return "" if _takes(file, fcntl.LOCK_SH) else _named(file)


def _open_lock(home: Path, root: Path) -> BinaryIO:
    return os.fdopen(os.open(private_folder(home, root) / "lock", os.O_RDWR | os.O_CREAT, 0o600), "r+b")


def _takes(file: BinaryIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _named(file: BinaryIO) -> str:
    return os.pread(file.fileno(), _NAME_BYTES, 0).decode().strip()
