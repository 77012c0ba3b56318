"""The headers and body fields that the settings add to a model's requests."""

import os
import re
from typing import Any

from pilotage.llm.catalog import Model
from pilotage.records.errors import UsageError


def headers(model: Model) -> dict[str, str]:
    """`${NAME}` stands for a variable, so that no key need be written into a file."""

    def variable(match: re.Match[str]) -> str:
        if not (value := os.environ.get(match[1], "").strip()):
            raise UsageError(f"A header of {model.name} needs the variable {match[1]}. Set it.")
        return value

    filled = {name: re.sub(r"\$\{(\w+)\}", variable, value).strip() for name, value in model.own.headers.items()}
    for name, value in filled.items():
        # The HTTP library's own complaint would show the value.
        if not re.fullmatch(r"[\w.-]+", name, re.ASCII) or not is_sendable(value):
            raise UsageError(f"The header {name!r} of {model.name} cannot be sent. Use printable ASCII on one line.")
    return filled


def is_sendable(value: str) -> bool:
    return value.isascii() and value.isprintable()


def merged(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    """The user's fields win. Tables are merged, so that `reasoning.summary` leaves `reasoning.effort` in place."""
    tables = (key for key, value in theirs.items() if isinstance(value, dict) and isinstance(ours.get(key), dict))
    return ours | theirs | {key: merged(ours[key], theirs[key]) for key in tables}
