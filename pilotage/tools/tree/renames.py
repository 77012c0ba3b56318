"""Letting a program on an overlay rename a folder.

Without root's rights, an overlay renames only those folders that were made on it. So a seccomp filter holds each
rename until we have looked at it. If it is of one of the tree's own folders, that is first rebuilt on the overlay,
entry by entry, and the program's call then goes through. The filter forbids nothing, and is no part of the sandbox.
"""

import ctypes
import errno
import fcntl
import os
import platform
import secrets
import select
import shutil
import struct
import subprocess
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class _Machine(NamedTuple):
    """The kernel's numbers for a processor and its system calls. `renames_at` take a folder ahead of the path."""

    architecture: int
    seccomp: int
    renames: tuple[int, ...]
    renames_at: tuple[int, ...]


_MACHINES = {
    "x86_64": _Machine(0xC000003E, 317, (82,), (264, 316)),
    "aarch64": _Machine(0xC00000B7, 277, (), (38, 276)),
}
# From linux/prctl.h, linux/filter.h, linux/seccomp.h and linux/fcntl.h.
_NO_NEW_PRIVILEGES, _SET_FILTER, _WITH_LISTENER, _NO_MITIGATIONS = 38, 1, 8, 4
_LOAD, _IF_EQUAL, _RETURN, _ALLOW, _NOTIFY = 0x20, 0x15, 0x06, 0x7FFF0000, 0x7FC00000
_RECEIVE, _SEND, _CONTINUE, _CURRENT_FOLDER = 0xC0502100, 0xC0182101, 1, -100
_CALL, _ANSWER = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_PATH_BYTES = 4096


class Renames:
    """The filter for one command, which is started through `start`. Where the system offers none, it runs without.

    A folder that holds one of the sandbox's `mounts` is left alone, so that what they guard stays where it is.
    `in_the_way` is such a mount, once a program has tried to rename a folder around it.
    """

    def __init__(self, root: Path, mounts: Iterable[Path]) -> None:
        self._fixed = {folder: path for path in mounts for folder in path.parents}
        self.in_the_way: Path | None = None
        self._root, self._machine = root, _MACHINES.get(platform.machine())
        # A filter stays with the thread that sets it, and bubblewrap ends with the thread that starts it.
        self._starter = ThreadPoolExecutor(1)
        self._listener = self._starter.submit(_set_filter, self._machine).result() if self._machine else None
        self._closing, self._closer = os.pipe()
        self._server = threading.Thread(target=self._serve, daemon=True)
        self._server.start()

    @property
    def is_active(self) -> bool:
        return self._listener is not None

    def start(self, popen: Callable[[], subprocess.Popen[bytes]]) -> subprocess.Popen[bytes]:
        return self._starter.submit(popen).result()

    def close(self) -> None:
        self._starter.shutdown()
        os.close(self._closer)
        self._server.join()
        os.close(self._closing)

    def _serve(self) -> None:
        if self._listener is None:
            return
        poll = select.poll()
        for each in (self._listener, self._closing):
            poll.register(each, select.POLLIN)
        try:
            while poll.poll() == [(self._listener, select.POLLIN)]:
                with suppress(OSError):  # the program may have ended meanwhile
                    self._answer(self._listener)
        finally:
            os.close(self._listener)

    def _answer(self, listener: int) -> None:
        assert self._machine
        fcntl.ioctl(listener, _RECEIVE, call := bytearray(_CALL.size))
        ticket, process, _, number, _, _, first, second, *_ = _CALL.unpack(call)
        at, address = (_CURRENT_FOLDER, first) if number in self._machine.renames else (first, second)
        with suppress(OSError, OverflowError):
            self._prepare(Path(f"/proc/{process}"), ctypes.c_int(at).value, address)
        fcntl.ioctl(listener, _SEND, _ANSWER.pack(ticket, 0, 0, _CONTINUE))

    def _prepare(self, process: Path, at: int, address: int) -> None:
        with (process / "mem").open("rb", buffering=0) as memory:
            given = os.fsdecode(os.pread(memory.fileno(), _PATH_BYTES, address).partition(b"\0")[0])
        start = "root" if given.startswith("/") else "cwd" if at == _CURRENT_FOLDER else f"fd/{at}"
        source = Path(f"{process}/{start}/{given}")
        if source.name == ".." or source.is_symlink() or not source.is_dir():
            return
        parent = os.open(source.parent, os.O_PATH | os.O_DIRECTORY)
        try:
            held = Path(f"/proc/self/fd/{parent}")
            # An absolute link on the way leads out of the program's view, and into ours.
            overlay, real = Path(f"{process}/root{self._root}").stat().st_dev, held.readlink() / source.name
            devices = os.fstat(parent).st_dev, (held / source.name).lstat().st_dev
            is_on_overlay = devices == (overlay, overlay) and overlay != self._root.stat().st_dev
            if is_on_overlay and real in self._fixed:
                self.in_the_way = self._fixed[real]
            elif is_on_overlay and real.is_dir():
                _rebuild(held / source.name)
        finally:
            os.close(parent)


def _rebuild(folder: Path) -> None:
    """Put a new folder with the same contents in its place. If an entry cannot be moved, the others go back."""
    new, moved = folder.with_name(f".pilotage-{secrets.token_hex(4)}"), []
    status = folder.stat()
    new.mkdir()
    try:
        shutil.copymode(folder, new)
        for entry in list(folder.iterdir()):
            _move(entry, new / entry.name)
            moved.append(entry.name)
        os.utime(new, ns=(status.st_atime_ns, status.st_mtime_ns))
        new.rename(folder)
    except OSError:
        for name in moved:
            (new / name).rename(folder / name)
        new.rmdir()
        raise


def _move(source: Path, target: Path) -> None:
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV or not source.is_dir():
            raise
        _rebuild(source)
        source.rename(target)


def _set_filter(machine: _Machine) -> int | None:
    """The descriptor that tells of the renames by this thread and all that it starts; None if the kernel refuses."""
    numbers = (*machine.renames, *machine.renames_at)
    # Each is an operation, how far to jump if it holds and if not, and its operand.
    steps = [
        (_LOAD, 0, 0, 4),
        (_IF_EQUAL, 0, len(numbers) + 1, machine.architecture),
        (_LOAD, 0, 0, 0),
        *((_IF_EQUAL, len(numbers) - at, 0, number) for at, number in enumerate(numbers)),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _NOTIFY),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program, libc = struct.pack("HP", len(steps), ctypes.addressof(code)), ctypes.CDLL(None)
    libc.prctl(*map(ctypes.c_ulong, (_NO_NEW_PRIVILEGES, 1, 0, 0, 0)))
    arguments = map(ctypes.c_long, (machine.seccomp, _SET_FILTER, _WITH_LISTENER | _NO_MITIGATIONS))
    listener: int = libc.syscall(*arguments, program)
    return listener if listener >= 0 else None
