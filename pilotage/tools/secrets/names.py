"""What the name of a variable or a setting says about its value."""

import re
import string
from enum import Enum, auto
from functools import lru_cache


class Kind(Enum):
    """What a name stands for. The further down, the more its value must look like a secret to count as one."""

    PASSWORD = auto()  # a person may have chosen it
    TOKEN = auto()  # a service gave it out
    QUALIFIED = auto()  # either of those with more words after it, which may or may not change the subject
    KEY = auto()  # as often the key of a table or a cache


# Every name that has a Kind holds one of these.
STEMS = "pass|pw|psk|secret|token|key|auth|credential|salt"

_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PASSWORD = re.compile(
    r"(?:pass(?:word|wd|phrase|code)|(?: |[a-z]{2})pass| pwd?|(?:root|admin|bind|user|db)pwd?| psk|secret"
    r"|(?:secret|signing|encryption|master|shared) ?key(?: base)?)$"
)
_TOKEN = re.compile(r"(?:token|(?:api|access|private|account|auth|license) ?key| auth| credentials?| salt)$")
# These only say which of several secrets is meant.
_WHICH = re.compile(
    r"(?: (?:prod|production|live|stag(?:e|ing)|dev|development|test|qa|uat|local|sandbox|old|new|previous|current"
    r"|primary|secondary|backup|replica|admin|root|default|value|plain|plaintext|raw|b|base|hex|v))+$| for .*"
)
_KEY = re.compile(r"(?:key|token|secret|password)s?\b")
_NOT_LAST = re.compile(
    r"(?:pass(?:word|wd|phrase)| pwd| secret|(?:api|access|auth) ?(?:key|token)| \w+ (?:pass|token)) "
)
# These say something about a secret, or name a key that is none.
_HARMLESS = re.compile(
    r" (?:file|path|dir|name|id|url|uri|type|header|prefix|field|label|hash|algorithm|arn|ref|fingerprint)s?$"
    r"| (?:public|pub|publishable|site|primary|foreign|cache|sort|partition|idempotency|gpg|host) ?key"
    r"| (?:by|com|encom|sur|over|under|tres|low|high|band|multi|sub|render|get|ask)pass$"
    r"| (?:csrf|page|next|continuation) ?token"
)
_MESSAGE = re.compile(
    r" (?:err|error|msg|message|text|hint|help|title|prompt|invalid|missing|wrong|bad|incorrect|enter|forgot)\b"
)
_WITHHELD = re.compile(
    r"(?:^|[_.:-])(?:\w*KEY|\w*TOKEN|\w*SECRET|\w*PASS(?:WORD|WD|PHRASE)|PASS|CREDENTIALS?|DSN|PAT|SALT|AUTH$)"
    r"(?:$|[_.-](?!(?:FILE|PATH|DIR|NAME|URL|TYPE|HEADER|PREFIX|\d+)$))|_PWD$",
    re.IGNORECASE,
)


@lru_cache(4096)
def kind_of(name: str) -> Kind | None:
    words = _spelt_out(name)
    if _HARMLESS.search(words):
        return None
    for subject in (words, _WHICH.sub("", words)):
        if _PASSWORD.search(subject):
            return Kind.PASSWORD
        if _TOKEN.search(subject):
            return Kind.TOKEN
    if _NOT_LAST.search(words):
        return Kind.QUALIFIED
    return Kind.KEY if _KEY.search(words) else None


def name_at(text: str, end: int) -> str:
    """The name that ends at an offset."""
    before = text[max(end - 60, 0) : end]
    return before[len(before.rstrip(_NAME_CHARACTERS)) :]


def is_setting(name: str) -> bool:
    """Whether a name is written as those of environment variables are, and is not that of a message."""
    return name.isupper() and not _MESSAGE.search(_spelt_out(name))


def words_of(name: str) -> list[str]:
    return _spelt_out(name).split()


def is_secret_name(name: str) -> bool:
    """Whether an environment variable may hold a secret, going by its name alone."""
    return bool(_WITHHELD.search(name)) and not name.upper().endswith(("_FILE", "_PATH", "_DIR"))


def _spelt_out(name: str) -> str:
    """A name as words in small letters: `dbPassword` and `DB_PASSWORD_2` both become ` db password`."""
    return "".join(f" {word.lower()}" for word in _WORD.findall(name))
