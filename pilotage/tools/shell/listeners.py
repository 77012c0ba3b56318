"""Finding out whether a server that was started in a folder is listening. Only Linux tells."""

import contextlib
import os
from pathlib import Path

_LISTENING = "0A"


def serves_from(root: Path) -> bool:
    """Pilotage's own page does not count."""
    sockets = {f"socket:[{inode}]" for _, _, inode in listening()}
    for process in Path("/proc").glob("[0-9]*") if sockets else ():
        with contextlib.suppress(OSError):
            if int(process.name) == os.getpid() or not (process / "cwd").readlink().is_relative_to(root):
                continue
            is_listening = any(str(each.readlink()) in sockets for each in (process / "fd").iterdir())
            if is_listening and b"pilotage\0" not in (process / "cmdline").read_bytes():
                return True
    return False


def listening() -> list[tuple[str, int, str]]:
    """Each listening TCP socket's address, as the kernel prints it, its port and its inode."""
    rows = (line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()[1:])
    return [(row[1][:-5], int(row[1][-4:], 16), row[9]) for row in rows if row[3] == _LISTENING]
