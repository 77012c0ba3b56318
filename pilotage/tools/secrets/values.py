"""What a value looks like: drawn at random, chosen as a password, or everyday words."""

import re
from functools import lru_cache
from typing import NamedTuple

from pilotage.tools.secrets.names import Kind, is_setting, words_of

SHORTEST = 6
SHORTEST_PLAIN = 4
# A shorter value would turn up by chance, so it is masked only after its name.
DISTINCTIVE = 8
LONG = 16
SEQUENCES = "0123456789012345678 0123456789abcdefghijklmnopqrstuvwxyz0123456789"

_RUN = re.compile(r"[^\s_./:-]{8,}")
_UNBROKEN = re.compile(r"[A-Za-z0-9+/]{12,}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|.")
# Letters that seldom follow each other in words.
_ODD_LETTERS = re.compile(
    r"(?=q[^u]|j[^aeious]|[^aeioubdn]j|z[^aeiouyzl]|[^aeioutnz]z|[^aeioun]x|v[^aeiouy]|[^aeiouscnrl]k|[^aeiousdtkr]w"
    r"|[^aeiouy]{5})"
)
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f]+", re.IGNORECASE)
_WORDS = re.compile(r"(?:[^\W\d]|[\s./:'-])*[?!]?")
_PASSPHRASE = re.compile(r"[a-z]{3,}(?:-[a-z]{3,}){2,}", re.IGNORECASE)
_TEMPLATE = re.compile(
    r"\$\{|\{\{|\{[\w.\[\]]*\}|#\{|%\(\w+\)[sdr]|^%[sdrv]|^\$\(|^%\w+%|^@\w+@$|^<.*>$"
    r"|\*\*\*|\.\.\.|xxxx|XXXX|\[secret:|://|^ENC\[|@[\w-]+\.[a-z]{2,4}$"
)
_VARIABLE = re.compile(r"\$[A-Za-z_][\w.:]*")
# The words of programming that have a number in them, as in `Uint8Array` and `OAuth2Token`.
_TERM = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=[a-z])(?=[A-Z])|(?<=I)(?=[A-Z]))"
    r"(?i:(?:u?int|float|bytes?|utf|base|[uifb])-?(?:8|16|32|58|64|128|256)|(?:sha|aes|crc|[hrep]s|p)-?(?:1|3|32|128|224|256|384|512)"
    r"|(?:o?auth|http|ipv|md|web|saml|tls|pkcs|pbkdf|argon|blake|ec|s|v)\d(?:id|[bis])?|(?:ed|x|curve)(?:25519|448|509)"
    r"|chacha20|poly1305|secp\d{3}[kr]1|[il]1[08]n|k8s)(?![a-z0-9])"
    r"|(?<=[a-z])\$\d$"  # how bundlers tell namesakes apart
)
# What a form may hold, such as `required|min:8`, a regular expression, or a selector.
_RULE = re.compile(
    r"[a-z_]+(?:[:=][^|\s]*+)?(?:\|[a-z_]{2,}(?:[:=][^|\s]*+)?)+|[a-z_]+(?:=[^,\s]*+)?(?:,[a-z_]{2,}(?:=[^,\s]*+)?)+"
    r"|(?:min|max|size|length|len|between)[:=][\d,]+"
    r"|/?\^.*\$/?|\(\?[=:i].*|.*\[(?:a-z|A-Z|0-9).*|[#.]?[a-z_-]*(?:\[[a-z]+=[\w-]+\]|#[a-z_-]*pass[a-z_-]*)"
)
_ABOUT_A_SECRET = re.compile(r"pass|secret|token|\bkey\b|credential", re.IGNORECASE)
_GRAMMAR = re.compile(
    r"\b(?:an?|the|is|are|was|be|not|no|must|should|can|cannot|will|has|have|to|of|for|or|and|if|in|at|with|too|your?"
    r"|this|that|please|required|invalid|optional|characters)\b|[.:?…]$",
    re.IGNORECASE,
)
_PLAIN_WORDS = re.compile(r"[a-z]+(?: [a-z]+){2,}")
_PHRASE = re.compile(r"[\w$!@#*][\w!@#$%^&*+~.-]*(?: [\w!@#$^&*~.-]+){1,9}")
_DIGIT_OR_SYMBOL = re.compile(r"[\d!@#$%^&*+~]")
_LIKE_CODE = re.compile(r"[\w-]+(?:[./:][\w-]+)+|\w+_\w+|.*[(){}<>\[\]\s,=?].*")
_PATH = re.compile(r"(?:\.{0,2}|~)/(?:[a-z_.-]+/|.*\.[a-z]{2,4}$)|(?:[\w.-]+/)++[\w-]+\.[a-z]{2,4}$")
_STAND_IN = re.compile(
    r"(?:pass(?:word|wd)?|pwd?|secret|token|key|api|test(?:ing)?|example|sample|change|dummy|fake|invalid|wrong|bad"
    r"|your|my|me|some|new|old|here|foo|bar|baz|abc|user|[\W\d_])++",
    re.IGNORECASE,
)
_KEYWORDS = {"true", "false", "none", "null", "undefined", "string", "text", "required", "optional", "empty", "todo"}


class Found(NamedTuple):
    """A secret in a text. With a `name`, it is a secret only where it follows that name."""

    start: int
    value: str
    name: str = ""


@lru_cache(1)
def lowered(text: str) -> str:
    """A text in small letters and of the same length, which str.lower() does not promise."""
    return text.encode("ascii", "replace").lower().decode()


def is_random(value: str) -> bool:
    """Whether some stretch of a value reads as no words do."""
    return value.isascii() and any(map(_is_random_run, _RUN.findall(value))) and not is_technical(value)


def is_technical(value: str) -> bool:
    """Whether a value is words, of which some are terms with a number in them."""
    rest, terms = _TERM.subn(" ", value[:100])
    return bool(terms) and len(value) <= 100 and is_words(rest)


def is_long_and_random(value: str) -> bool:
    return len(value) >= LONG + 4 and any(map(is_random, _UNBROKEN.findall(value)))


def is_words(value: str) -> bool:
    return (bool(_WORDS.fullmatch(value)) and not is_random(value)) or is_technical(value)


def is_reference(value: str) -> bool:
    """Whether a value only points to a secret: a variable, a template, a path, an address or a mask."""
    return bool(_TEMPLATE.search(value) or _PATH.match(value)) or is_variable(value)


def is_variable(value: str) -> bool:
    """Whether a value names a variable, as `$DB_PASS_2` and `$dbPassword` do, and `$uperman2019` does not."""
    if not _VARIABLE.fullmatch(value):
        return False
    name = re.sub(r"(?<!\d)\d$", "", value[1:])
    return is_words(name) or is_stand_in(name) or (("_" in name or name.isupper()) and not is_random(name))


def is_stand_in(value: str) -> bool:
    """Whether a value is of the sort that examples and tests use, such as `password123`."""
    return len(value) < 100 and bool(_STAND_IN.fullmatch(value))


def is_chosen(value: str) -> bool:
    """Whether a value looks so much like a password that a weak hint at one is enough."""
    if len(value) < DISTINCTIVE or not is_secret(value, Kind.PASSWORD):
        return False
    if _LIKE_CODE.fullmatch(value):
        return is_long_and_random(value)
    is_mixed = any(map(str.isalpha, value)) and any(map(str.isdigit, value))
    return is_random(value) or (is_mixed and len(_DIGIT_OR_SYMBOL.findall(value)) >= 2)


def is_plain_password(value: str, name: str) -> bool:
    """Whether a value that may be a mere word is a password, given that the name is a setting's and says so."""
    is_about_the_name = _ABOUT_A_SECRET.search(value) or set(words_of(value)) & set(words_of(name))
    is_keyword = value.lower() in _KEYWORDS or value.isupper() or is_technical(value) or is_stand_in(value)
    return len(value) >= SHORTEST_PLAIN and value.isalnum() and not (is_about_the_name or is_keyword)


def is_secret(value: str, kind: Kind, name: str = "") -> bool:
    """Whether a value counts as a secret after a name of that kind."""
    if len(value) < SHORTEST or is_reference(value) or _RULE.fullmatch(value):
        return False
    if " " in value:
        is_named = kind is Kind.PASSWORD or (kind is Kind.QUALIFIED and is_setting(name) and value.islower())
        return is_named and _is_passphrase_with_spaces(value, name)
    if kind is Kind.KEY:
        return is_long_and_random(value)
    if kind is Kind.QUALIFIED:
        return is_chosen(value) or is_long_and_random(value)
    if is_random(value):
        return True
    if value.isdigit():
        return kind is Kind.PASSWORD and len(set(value)) > 3 and value not in SEQUENCES
    if is_stand_in(value):
        return False
    if kind is Kind.TOKEN:
        return len(value) >= 12 and sum(map(str.isdigit, value)) >= 3 and not is_technical(value)
    is_passphrase = _PASSPHRASE.fullmatch(value) and not re.search("pass|secret", value, re.IGNORECASE)
    return bool(is_passphrase) or not is_words(value)


def found(start: int, value: str, name: str) -> Found:
    """A secret, tied to its name if it could also be an everyday word, a number or a name in code."""
    if "_" in value and value.isidentifier() and is_words(value):
        return Found(start, value, name)
    is_everyday = value.isdigit() or is_words(value) or is_stand_in(value)
    return Found(start, value, "" if len(value) >= (LONG if is_everyday else DISTINCTIVE) else name)


def _is_passphrase_with_spaces(value: str, name: str) -> bool:
    """Whether words are a passphrase. A label or a message has the words of grammar, or speaks of the secret."""
    if not _PHRASE.fullmatch(value) or _ABOUT_A_SECRET.search(value) or is_stand_in(value):
        return False
    marks = len(_GRAMMAR.findall(value))
    if is_setting(name):
        return marks < 2
    return not marks and bool(_PLAIN_WORDS.fullmatch(value) or _DIGIT_OR_SYMBOL.search(value.rstrip("!")))


def _is_random_run(run: str) -> bool:
    if _HEX.fullmatch(run):
        return True
    # Words and camelCase change between capitals, small letters and digits less often than chance does.
    pieces = _PIECE.findall(run)
    has_scraps = any(piece.isdigit() or (piece.isalpha() and len(piece) < 3) for piece in pieces)
    if has_scraps and len(run) / len(pieces) <= (2.5 if run.isalpha() else 3.0):
        return True
    if len(run) >= 12 and run.isalnum() and not (run.islower() or run.isupper()):
        oddities = len(_ODD_LETTERS.findall(run.lower())) + sum(len(piece) < 3 for piece in pieces)
        if oddities >= len(run) * (0.3 if len(run) < 24 else 0.22):
            return True
    vowels = sum(map(run.lower().count, "aeiouy"))
    return len(run) >= LONG and not run.isdigit() and vowels < len(run) / 4.5
