"""Finding what matters in a reviewer's reply, whatever prose and fences stand around it."""

import json
import re
from collections.abc import Iterator
from importlib.resources import files
from typing import Any


def prompt_text(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8").strip()


def objects(text: str, key: str) -> Iterator[tuple[range, dict[str, Any]]]:
    """The JSON objects that have a key, each with its place."""
    decoder, done = json.JSONDecoder(strict=False), 0
    for match in re.finditer(r'\{\s*"', text):
        try:
            data, end = decoder.raw_decode(text, match.start()) if match.start() >= done else ({}, done)
        except (ValueError, RecursionError):
            continue
        if key in data:
            yield range(match.start(), done := end), data


def field(data: dict[str, Any], key: str) -> str:
    return str(data.get(key) or "").strip()


def blocks(text: str) -> list[tuple[str, str]]:
    """The fenced blocks, each with its language."""
    found = re.findall(r"^(`{3,})[ \t]*([\w+#-]*)[^\n`]*\n(.*?)^\1`*[ \t]*\r?$", text, re.MULTILINE | re.DOTALL)
    return [(language.lower(), body) for _, language, body in found]
