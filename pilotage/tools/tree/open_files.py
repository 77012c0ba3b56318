"""The files of a tree that running programs have open for writing, such as a server's database or its log.

To replace such a file is to lose all that the program writes from then on. Only Linux shows them.
"""

import glob
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pilotage.tools.tree import ignored
from pilotage.tools.tree.workspace import status_of

_EDITORS_SWAP = re.compile(r"(?:.*/)?\.[^/]+\.sw[a-p]")


class OpenFiles:
    """The open files: `logs`, which a program only adds to, and `databases`, which it also reads and relies on."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.logs: set[str] = set()
        self.databases: set[str] = set()
        for path, is_read in _open_for_writing(root):
            if ".git" not in path.split("/") and not _EDITORS_SWAP.fullmatch(path):
                (self.databases if is_read and not ignored.is_log(path) else self.logs).add(path)

    def __contains__(self, path: str) -> bool:
        return path in self.logs or self.is_database(path)

    def is_database(self, path: str) -> bool:
        """Whether a program reads and writes a file. Another user's, as in a container, shows only by its locks."""
        if path in self.databases or path in self.logs:
            return path in self.databases
        if not (status := status_of(self._root, path)):
            return False
        inode = f"{os.major(status.st_dev):02x}:{os.minor(status.st_dev):02x}:{status.st_ino}"
        return inode in self._locked

    @cached_property
    def _locked(self) -> set[str]:
        """The inodes that have a lock. The kernel is slow to list these, so they are read only when needed."""
        try:
            return set(re.findall(r"\b[0-9a-f]+:[0-9a-f]+:\d+\b", Path("/proc/locks").read_text()))
        except OSError:
            return set()


def _open_for_writing(root: Path) -> Iterator[tuple[str, bool]]:
    """Each path, with whether it is open for reading too. The mode of a link in /proc tells how it was opened."""
    top = f"{root}/"
    for link in glob.iglob("/proc/[0-9]*/fd/*"):  # noqa: PTH207
        with suppress(OSError):
            if (file := os.readlink(link)).startswith(top):  # noqa: PTH115
                mode = os.lstat(link).st_mode
                if mode & stat.S_IWUSR and Path(file).is_file():
                    yield file.removeprefix(top), bool(mode & stat.S_IRUSR)
