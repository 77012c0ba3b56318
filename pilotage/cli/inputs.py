"""Texts that a command takes from a file or standard input."""

import sys
from contextlib import nullcontext
from pathlib import Path

from pilotage.records.errors import UsageError

_MOST_INPUT_BYTES = 2_000_000


def read_bytes(name: str, most: int = 50_000_000) -> bytes:
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}.") from None
    if len(data) > most:
        raise UsageError(f"{name} is over {most:,} bytes. Shorten it.")
    return data


def read_text(name: str) -> str:
    try:
        return read_bytes(name, _MOST_INPUT_BYTES).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
