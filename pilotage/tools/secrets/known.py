"""The secrets that have been found so far, and where they stand in a text, whole or cut."""

import json
import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from urllib.parse import quote

import ahocorasick

from pilotage.tools.secrets.values import DISTINCTIVE, LONG, SEQUENCES, is_random

Span = tuple[int, int]
_PIECE = DISTINCTIVE
_LEAD = 160
_LETTER_BEFORE = re.compile(r"(?<!\\)[A-Za-z0-9]\Z")  # not that of an escape, such as \n
_PUBLIC = re.compile(
    r"-----BEGIN (?:CERTIFICATE|[A-Z ]*PUBLIC KEY)[A-Z ]*-----(?:(?!-----).){0,20000}-----END", re.DOTALL
)
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{40,}")


class Known:
    """The secrets found so far. All are looked for in one pass, however many there are."""

    def __init__(self) -> None:
        # For each value, the names after which it is a secret. The empty name stands for everywhere.
        self._names: dict[str, set[str]] = {}
        # For each text to look for, the values that hold it, and at what offset.
        self._needles: dict[str, list[tuple[str, int]]] = {}
        self._automaton: ahocorasick.Automaton | None = None

    def __contains__(self, value: str) -> bool:
        return value in self._names

    def add(self, value: str, name: str) -> bool:
        """Remember a value as a secret after a name, and say whether this was news."""
        if self._names.get(value, set()) & {"", name}:
            return False
        for spelling in {value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")}:
            self._names.setdefault(spelling, set()).add(name)
            self._needles.setdefault(spelling, []).append((spelling, 0))
        if not name and len(value) >= LONG and is_random(value):
            # A line that was cut for room may hold only a piece of a secret.
            for offset in {*range(0, len(value) - _PIECE, _PIECE), len(value) - _PIECE}:
                self._needles.setdefault(value[offset : offset + _PIECE], []).append((value, offset))
        self._automaton = None
        return True

    def spans(self, text: str) -> Iterator[Span]:
        if not self._needles:
            return
        public = [block.span() for block in _PUBLIC.finditer(text)]
        if self._automaton is None:
            self._automaton = automaton_for(self._needles)
        for last, needle in self._automaton.iter(text):
            start = last + 1 - len(needle)
            for value, offset in self._needles[needle]:
                if _is_public_half(value, start, public):
                    continue
                if needle == value:
                    if self._stands_as_secret(text, start, value):
                        yield start, last + 1
                elif span := _piece(text, start, value, offset):
                    yield span

    def _stands_as_secret(self, text: str, start: int, value: str) -> bool:
        names, end = self._names[value], start + len(value)
        if "" in names and (len(value) >= LONG or is_random(value)):
            return True
        if _is_in_a_word(text, start, end):
            return False
        before = text[max(start - _LEAD, 0) : start]
        lead = before.rstrip("\"'\\ \t=:>]")
        return "" in names or (lead != before and lead.endswith(tuple(names)))


def automaton_for(words: Iterable[str]) -> ahocorasick.Automaton:
    """A searcher whose `iter` gives each of the words in a text, after the offset of its last letter."""
    automaton = ahocorasick.Automaton()
    for word in words:
        automaton.add_word(word, word)
    automaton.make_automaton()
    return automaton


def _piece(text: str, start: int, value: str, offset: int) -> Span | None:
    """As much of a value as stands around one of its needles, unless that is only a prefix that many share."""
    if start >= offset and text.startswith(value, start - offset):
        return None  # all of it is there
    before = _shared_start(text[max(start - offset, 0) : start][::-1], value[:offset][::-1])
    after = _shared_start(text[start : start + len(value) - offset], value[offset:])
    start, end = start - before, start + after
    piece = text[start:end]
    # A short piece that goes on in other letters is a chance likeness, as between two keys of one format.
    if len(piece) < 2 * LONG and _is_in_a_word(text, start, end):
        return None
    return (start, end) if is_random(piece) and piece.lower() not in SEQUENCES else None


def _is_public_half(value: str, at: int, public: list[Span]) -> bool:
    """Whether a private key's line stands in a certificate or a public key, which repeat a part of it."""
    block = bisect(public, (at, at)) - 1
    return block >= 0 and at < public[block][1] and bool(_KEY_LINE.fullmatch(value))


def _shared_start(one: str, other: str) -> int:
    differences = (at for at, (mine, theirs) in enumerate(zip(one, other, strict=False)) if mine != theirs)
    return next(differences, min(len(one), len(other)))


def _is_in_a_word(text: str, start: int, end: int) -> bool:
    return bool(_LETTER_BEFORE.search(text[max(start - 2, 0) : start])) or text[end : end + 1].isalnum()
