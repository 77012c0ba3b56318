"""Between byte offsets in a file and the protocol's lines and UTF-16 columns."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from pilotage.tools.text.source import readable

BOM = b"\xef\xbb\xbf"


class Document:
    """A file's positions. Offsets count from after a BOM, which servers are never sent. A lone CR ends a line too."""

    def __init__(self, data: bytes) -> None:
        self.data = data.removeprefix(BOM)
        self._starts = [0, *(match.end() for match in re.finditer(rb"\r\n?|\n", self.data))]
        self._places_in = cache(self._measure)  # a long line is asked for often

    @property
    def text(self) -> str:
        return readable(_decoded(self.data))

    def position(self, offset: int) -> dict[str, int]:
        line = bisect_right(self._starts, offset) - 1
        offsets, columns = self._places_in(line)
        return {"line": line, "character": columns[bisect_right(offsets, offset) - 1]}

    def offset(self, position: dict[str, Any]) -> int:
        if (line := int(position["line"])) >= len(self._starts):
            return len(self.data)
        offsets, columns = self._places_in(line)
        return offsets[min(bisect_left(columns, position["character"]), len(offsets) - 1)]

    def _measure(self, line: int) -> tuple[Sequence[int], Sequence[int]]:
        """The offset and the column of each character of a line, and of its end."""
        start = self._starts[line]
        end = self._starts[line + 1] if line + 1 < len(self._starts) else len(self.data)
        text = _decoded(self.data[start:end]).rstrip("\r\n")
        if text.isascii():
            return range(start, start + len(text) + 1), range(len(text) + 1)
        sizes = (len(character.encode("utf-8", "surrogateescape")) for character in text)
        units = (2 if ord(character) > 0xFFFF else 1 for character in text)
        return list(accumulate(sizes, initial=start)), list(accumulate(units, initial=0))


def _decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")
