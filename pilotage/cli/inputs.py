"""Texts that a command takes from a file or standard input."""

import sys
from contextlib import nullcontext
from pathlib import Path

from pilotage.records.errors import UsageError

_MOST_INPUT_BYTES = 2_000_000


def read_text(name: str) -> str:
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            data = file.read(_MOST_INPUT_BYTES + 1)
        if len(data) > _MOST_INPUT_BYTES:
            raise UsageError(f"{name} is over {_MOST_INPUT_BYTES:,} bytes. Shorten it.")
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
