"""Which ports are listened at, and by whom. Only Linux tells."""

import contextlib
import ipaddress
import os
import struct
from collections.abc import Iterable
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


def loopback_ports(tables: Iterable[str] | None = None) -> set[int]:
    """The TCP ports at which a server can be reached over the loopback."""
    return {port for address, port, _ in listening(tables) if _takes_loopback(address)}


def ports_below(pid: int) -> set[int]:
    """Those of them that a process and its descendants listen at."""
    held = set()
    for each in (pid, *descendants(pid)):
        with contextlib.suppress(OSError):
            for link in Path(f"/proc/{each}/fd").iterdir():
                with contextlib.suppress(OSError):
                    held.add(str(link.readlink()))
    return {port for address, port, inode in listening() if f"socket:[{inode}]" in held and _takes_loopback(address)}


def descendants(pid: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            parent = int((process / "stat").read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(process.name))
    found = children.pop(pid, [])
    for each in found:
        found += children.pop(each, [])
    return found


def listening(tables: Iterable[str] | None = None) -> list[tuple[str, int, str]]:
    """Each listening TCP socket's address, as the kernel prints it, its port and its inode.

    `tables` are the texts of /proc/net/tcp and tcp6, for another network than ours.
    """
    tables = (table.read_text() for table in Path("/proc/net").glob("tcp*")) if tables is None else tables
    rows = (line.split() for table in tables for line in table.splitlines()[1:])
    return [(row[1][:-5], int(row[1][-4:], 16), row[9]) for row in rows if row[3] == _LISTENING]


def _takes_loopback(hexadecimal: str) -> bool:
    """The kernel prints an address as 32-bit numbers, in the machine's own byte order."""
    numbers = struct.iter_unpack(">I", bytes.fromhex(hexadecimal))
    address = ipaddress.ip_address(b"".join(struct.pack("=I", *number) for number in numbers))
    if isinstance(address, ipaddress.IPv6Address):
        address = address.ipv4_mapped or address
    return address.is_loopback or address.is_unspecified
