"""What the working tree holds, as a hash for each file. Unlike a snapshot it stores nothing."""

import hashlib
import os
import stat
import time
from collections.abc import Collection, Mapping

from pilotage.tools.tree.objects import blob_id
from pilotage.tools.tree.workspace import MAX_FILE_BYTES, Workspace

# A file that was written this recently could be written again without its times showing it.
UNSETTLED_NANOSECONDS = 2_000_000_000


class Contents:
    """Hashes the tree's files. It reads one again only if its size or times have changed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[str, tuple[tuple[int, ...], str]] = {}

    def now(self, also: Collection[str] = ()) -> dict[str, str]:
        """The hash of each file. `also` are paths that count even if they are ignored."""
        self._workspace.refresh()
        return {path: blob for path in {*self._workspace.files(), *also} if (blob := self._hash(path))}

    def _hash(self, path: str) -> str:
        file = f"{self._workspace.root}/{path}"
        try:
            status = os.lstat(file)
            stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
            if (known := self._known.get(path)) and known[0] == stamp:
                return known[1]
            if stat.S_ISLNK(status.st_mode):
                blob = blob_id(os.fsencode(os.readlink(file)))  # noqa: PTH115
            elif stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
                with open(file, "rb") as stream:  # noqa: PTH123
                    blob = blob_id(stream.read()) + ("x" if status.st_mode & stat.S_IXUSR else "")
            else:
                blob = str(stamp)
        except OSError:
            return ""
        if time.time_ns() - status.st_ctime_ns > UNSETTLED_NANOSECONDS:
            self._known[path] = stamp, blob
        return blob


def tree_hash(contents: Mapping[str, str]) -> str:
    return hashlib.sha256(ascii(sorted(contents.items())).encode()).hexdigest()[:16]
