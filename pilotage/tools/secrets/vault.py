"""What the processes that work on one tree share about its secrets: the values met so far, and the key to masks."""

import hmac
import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, NamedTuple

FILE = "secrets"
MASK = re.compile(r"\[secret:[0-9a-f]{8}\]")
# `found` in a file or an output, `given` by the person, or `invented` by a model and so no secret at all.
Origin = Literal["found", "given", "invented"]


class Note(NamedTuple):
    value: str
    name: str
    origin: Origin


class Vault:
    """The stored secrets of a tree. They lie beside the private copies of its files, readable only by the owner."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read = 0

    def mask_of(self, value: str) -> str:
        """A value's mask. The hash is keyed, so that nobody who sees a mask can try passwords against it."""
        digest = hmac.new(self._key, value.encode("utf-8", "surrogatepass"), "sha256").hexdigest()
        return f"[secret:{digest[:8]}]"

    def add(self, notes: list[Note]) -> None:
        # Each line starts afresh, in case a crash cut the one before it short.
        lines = "".join(f"\n{json.dumps(note)}\n" for note in notes)
        privately = partial(os.open, mode=0o600)
        with suppress(OSError), open(self._folder / FILE, "a", opener=privately) as file:  # masking must go on
            file.write(lines)

    def news(self) -> Iterator[Note]:
        """The notes that any process has added since the last call."""
        try:
            with (self._folder / FILE).open("rb") as file:
                file.seek(self._read)
                lines = file.read().rpartition(b"\n")[0]
        except FileNotFoundError:
            return
        self._read += len(lines)
        for line in filter(None, lines.split(b"\n")):
            with suppress(ValueError, TypeError):
                yield Note(*json.loads(line))

    @cached_property
    def _key(self) -> bytes:
        path, key = self._folder / "mask-key", os.urandom(32)
        # Of two processes that race, the first link wins. On a full disk, the key lasts for this process.
        with suppress(OSError):
            if not path.exists():
                with tempfile.NamedTemporaryFile(dir=self._folder, buffering=0) as draft, suppress(FileExistsError):
                    draft.write(key)
                    os.link(draft.name, path)
            return path.read_bytes()
        return key
