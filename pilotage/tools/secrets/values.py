"""What a value looks like: drawn at random, chosen as a password, or everyday words."""

import re
from typing import NamedTuple

from pilotage.tools.secrets.names import Kind

# Whatever passes for a mask, but not a slice such as `rows[secret:end]`.
MASK = re.compile(r"\[secret:(?:[0-9a-f]{8}|(?<![\w)\]]\[secret:)[\w. #-]{1,120})\]")
SHORTEST = 6
# A shorter value would turn up by chance, so it is masked only after its name.
DISTINCTIVE = 8
LONG = 16

_RUN = re.compile(r"[^\s_./:-]{8,}")
_UNBROKEN = re.compile(r"[A-Za-z0-9+/]{12,}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|.")
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f]+", re.IGNORECASE)
_WORDS = re.compile(r"(?:[^\W\d]|[\s./:'-])*[?!]?")
_PASSPHRASE = re.compile(r"[a-z]{3,}(?:-[a-z]{3,}){2,}", re.IGNORECASE)
_TEMPLATE = re.compile(
    r"\$\{|\{\{|\{[\w.\[\]]*\}|#\{|%\(\w+\)[sdr]|^%[sdrv]|^\$\(|^\$[A-Za-z_][\w.:]*$|^%\w+%|^@\w+@$|^<.*>$"
    r"|\*\*\*|\.\.\.|xxxx|XXXX|\[secret:|://|^ENC\[|@[\w-]+\.[a-z]{2,4}$"
)
_PATH = re.compile(r"(?:\.{0,2}|~)/(?:[a-z_.-]+/|.*\.[a-z]{2,4}$)")
_STAND_IN = re.compile(
    r"(?:pass(?:word|wd)?|pwd?|secret|token|key|api|test(?:ing)?|example|sample|change|dummy|fake|invalid|wrong|bad"
    r"|your|my|me|some|new|old|here|foo|bar|baz|abc|user|[\W\d_])++",
    re.IGNORECASE,
)


class Found(NamedTuple):
    """A secret in a text. With a `name`, it is a secret only where it follows that name."""

    start: int
    value: str
    name: str = ""


def is_random(value: str) -> bool:
    """Whether some stretch of a value reads as no words do."""
    return value.isascii() and any(map(_is_random_run, _RUN.findall(value)))


def is_long_and_random(value: str) -> bool:
    return len(value) >= LONG + 4 and any(map(is_random, _UNBROKEN.findall(value)))


def is_words(value: str) -> bool:
    return bool(_WORDS.fullmatch(value)) and not is_random(value)


def is_reference(value: str) -> bool:
    """Whether a value only points to a secret: a variable, a template, a path, an address or a mask."""
    return bool(_TEMPLATE.search(value) or _PATH.match(value))


def is_stand_in(value: str) -> bool:
    """Whether a value is of the sort that examples and tests use, such as `password123`."""
    return len(value) < 100 and bool(_STAND_IN.fullmatch(value))


def is_secret(value: str, kind: Kind) -> bool:
    """Whether a value counts as a secret after a name of that kind."""
    if len(value) < SHORTEST or is_reference(value):
        return False
    if kind is Kind.KEY:
        return is_long_and_random(value)
    if is_random(value):
        return True
    if is_stand_in(value):
        return False
    if kind is Kind.TOKEN:
        return len(value) >= 12 and sum(map(str.isdigit, value)) >= 3
    is_passphrase = _PASSPHRASE.fullmatch(value) and not re.search("pass|secret", value, re.IGNORECASE)
    return bool(is_passphrase) or not is_words(value)


def found(start: int, value: str, name: str) -> Found:
    """A secret, tied to its name if it could also be an everyday word, a number or a name in code."""
    if "_" in value and value.isidentifier() and is_words(value):
        return Found(start, value, name)
    is_everyday = value.isdigit() or is_words(value) or is_stand_in(value)
    return Found(start, value, "" if len(value) >= (LONG if is_everyday else DISTINCTIVE) else name)


def _is_random_run(run: str) -> bool:
    if _HEX.fullmatch(run):
        return True
    # Words and camelCase change between capitals, small letters and digits less often than chance does.
    pieces = _PIECE.findall(run)
    has_scraps = any(piece.isdigit() or (piece.isalpha() and len(piece) < 3) for piece in pieces)
    if has_scraps and len(run) / len(pieces) <= (2.5 if run.isalpha() else 3.0):
        return True
    vowels = sum(map(run.lower().count, "aeiouy"))
    return len(run) >= LONG and not run.isdigit() and vowels < len(run) / 4.5
