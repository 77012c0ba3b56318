"""Between byte offsets in a file and the protocol's lines and UTF-16 columns."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from pilotage.tools.text.source import readable

BOM = b"\xef\xbb\xbf"


class Document:
    """Offsets count from after a BOM, which servers are never sent. The protocol ends a line at a lone CR too."""

    def __init__(self, data: bytes) -> None:
        self.data = data.removeprefix(BOM)
        self._starts = [0, *(match.end() for match in re.finditer(rb"\r\n?|\n", self.data))]
        self._places: dict[int, tuple[Sequence[int], Sequence[int]]] = {}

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

    def _places_in(self, line: int) -> tuple[Sequence[int], Sequence[int]]:
        """The offset and the column of each character of a line, and of its end. A long line is asked for often."""
        if line not in self._places:
            start = self._starts[line]
            end = self._starts[line + 1] if line + 1 < len(self._starts) else len(self.data)
            text = _decoded(self.data[start:end]).rstrip("\r\n")
            if text.isascii():
                self._places[line] = range(start, start + len(text) + 1), range(len(text) + 1)
            else:
                sizes = (len(character.encode("utf-8", "surrogateescape")) for character in text)
                self._places[line] = list(accumulate(sizes, initial=start)), [0, *accumulate(map(_units, text))]
        return self._places[line]


def _decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _units(character: str) -> int:
    return 1 + (ord(character) > 0xFFFF)
