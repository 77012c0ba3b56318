"""A text file as lines, in a form that turns back into exactly the same bytes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from pilotage.records.errors import ToolError
from pilotage.tools.text.align import align

BOM = "\ufeff"
UNREADABLE = "\ufffd"
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_LOSES_A_BYTE = (
    f"{UNREADABLE} stands for a byte that is not UTF-8, and writing it would lose that byte. "
    "Substitute only the rest of such a line."
)


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000]


def readable(text: str) -> str:
    """Text with a mark in place of each byte that was not UTF-8."""
    return _RAW_BYTE.sub(UNREADABLE, text)


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Only a line feed ends one: `str.splitlines` would also break at a form feed."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def body(line: str) -> str:
    return line[:-2] if line.endswith("\r\n") else line.removesuffix("\n")


@dataclass(frozen=True)
class Source:
    """A text file. `lines` keep their own ends, and bytes that are not UTF-8 are carried as lone surrogates."""

    lines: tuple[str, ...] = ()
    bom: str = ""

    @classmethod
    def of(cls, data: bytes) -> "Source":
        text = data.decode("utf-8", "surrogateescape")
        return cls(tuple(split_lines(text.removeprefix(BOM))), BOM if text.startswith(BOM) else "")

    @property
    def data(self) -> bytes:
        return (self.bom + "".join(self.lines)).encode("utf-8", "surrogateescape")

    @cached_property
    def is_binary(self) -> bool:
        return is_binary(self.data)

    @cached_property
    def _has_raw_bytes(self) -> bool:
        return any(map(_RAW_BYTE.search, self.lines))

    def line(self, number: int) -> str:
        """A line as prompts and plans see it."""
        return readable(body(self.lines[number - 1]))

    def text(self, start: int = 1, end: int | None = None) -> str:
        return readable("".join(self.lines[start - 1 : end])).replace("\r\n", "\n")

    def end_near(self, number: int) -> str:
        """The line end for new text at a line: that line's own, or the nearest one's."""
        index = min(max(number, 1), len(self.lines)) - 1
        ended = [line for line in self.lines[max(index - 1, 0) : index + 1] if line.endswith("\n")]
        return "\r\n" if ended and ended[-1].endswith("\r\n") else "\n"

    @cached_property
    def indent_unit(self) -> str:
        indents = [line[: len(line) - len(line.lstrip(" \t"))] for line in self.lines if line.strip()]
        steps = Counter(b[len(a) :] for a, b in pairwise(indents) if b.startswith(a) and b[len(a) :] not in ("", " "))
        return steps.most_common(1)[0][0] if steps else "    "

    def retyped(self, start: int, end: int, texts: Sequence[str]) -> list[str]:
        """Lines to stand in place of `start` to `end`. One that was typed again unchanged keeps its bytes."""
        old = self.lines[start - 1 : end]
        lines: list[str] = []
        # Lines that differ only in bytes that are not UTF-8 look the same, so a retyped one cannot be told apart.
        raw = {body(line) for line in old if _RAW_BYTE.search(line)}
        looks = Counter(map(readable, raw))
        was, now = Counter(readable(body(line)) for line in old), Counter(texts)
        if any(looks[text] > 1 and now[text] != was[text] for text in now):
            raise ToolError(_LOSES_A_BYTE)
        for same, a, b in align([readable(body(line)) for line in old], [readable(text) for text in texts]):
            if same:
                lines += old[a.start : a.stop]
                continue
            for offset, text in enumerate(texts[b.start : b.stop]):
                if UNREADABLE in text and self._has_raw_bytes:
                    raise ToolError(_LOSES_A_BYTE)
                lines.append(text + self.end_near(start + a.start + min(offset, len(a) - 1)))
        return lines

    def with_lines(self, lines: Sequence[str], last_newline: bool | None = None) -> "Source":
        """This file with other lines. Unless told otherwise, it ends in a newline if it did before."""
        if last_newline is None:
            last_newline = not self.lines or self.lines[-1].endswith("\n")
        ended = [line if line.endswith("\n") else line + self.end_near(len(self.lines)) for line in lines]
        if lines and not last_newline and body(lines[-1]):
            ended[-1] = body(lines[-1])
        return Source(tuple(ended), self.bom)

    def rewritten(self, text: str) -> "Source":
        """This file with a whole new text, in its own line ends. A new file takes the text as it is."""
        # A plan reads CR CR LF as CR LF, so in such a file a CR that it writes back is the line's own.
        cut = (lambda line: line.removesuffix("\n")) if "\r\r\n" in "".join(self.lines) else body
        lines = self.retyped(1, len(self.lines), [cut(line) for line in split_lines(text.removeprefix(BOM))])
        if not self.lines:
            return Source(tuple(split_lines(text)), self.bom)
        return self.with_lines(lines, last_newline=text.endswith("\n"))
