"""A JSON text: its values, where they stand and how they are laid out, so that one can be replaced in its manner."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

_BETWEEN = re.compile(r"[\s,:]*")
_HEAD = re.compile(r'\{(\s*)"[^"]*"(\s*:\s*)')
_NON_ASCII_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*\\u(?!00[0-7])")


def json_object(text: str) -> dict[str, Any]:
    """The object that a text holds; an empty one if it holds anything else, or is no JSON."""
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def members(text: str, start: int) -> Iterator[tuple[str, slice]]:
    """The key and the place of each value in the valid object that opens at `start`. In an array the keys are empty."""
    decoder, at = json.JSONDecoder(), start + 1
    while text[at := _next_value(text, at)] not in "]}":
        key = ""
        if text[start] == "{":
            key, at = decoder.raw_decode(text, at)
        begin = _next_value(text, at)
        at = decoder.raw_decode(text, begin)[1]
        yield key, slice(begin, at)


@dataclass(frozen=True)
class Layout:
    """How a JSON text is laid out. `indent` is one level's, or None if all stands on one line."""

    indent: str | None
    newline: str
    colon: str
    escapes_non_ascii: bool

    @classmethod
    def of(cls, text: str) -> "Layout":
        """The layout of an object, going by its first member."""
        head = _HEAD.search(text)
        space, colon = head.groups() if head else ("", ": ")
        indent = space.rpartition("\n")[2] if "\n" in space else None
        escapes = text.removeprefix("\ufeff").isascii() and "\\u" in text and bool(_NON_ASCII_ESCAPE.search(text))
        return cls(indent, "\r\n" if "\r\n" in space else "\n", colon, escapes)

    def dumps(self, value: object, depth: int) -> str:
        separators = (self._comma, self.colon)
        text = json.dumps(value, indent=self.indent, separators=separators, ensure_ascii=self.escapes_non_ascii)
        return text.replace("\n", self._margin(depth))

    def array(self, old: str, items: list[str], depth: int) -> str:
        """An array of items that are JSON already, with the spaces of the `old` one as far as it has them."""
        if not items:
            return "[]"
        spans = [span for _, span in members(old, 0)]
        opening = old[: spans[0].start] if spans else f"[{self._margin(depth + 1)}"
        closing = old[spans[-1].stop :] if spans else f"{self._margin(depth)}]"
        gaps = [opening, *(old[one.stop : other.start] for one, other in pairwise(spans))]
        gaps += [self._comma + self._margin(depth + 1)] * (len(items) - len(gaps))
        return "".join(gap + item for gap, item in zip(gaps, items, strict=False)) + closing

    @property
    def _comma(self) -> str:
        return ", " if self.indent is None and self.colon.endswith(" ") else ","

    def _margin(self, depth: int) -> str:
        return "" if self.indent is None else self.newline + self.indent * depth


def _next_value(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    return between.end() if between else at
