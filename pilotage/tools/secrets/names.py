"""What the name of a variable or a setting says about its value."""

import re
from enum import Enum, auto
from functools import lru_cache


class Kind(Enum):
    """What a name stands for. The further down, the more its value must look like a secret to count as one."""

    PASSWORD = auto()  # a person may have chosen it
    TOKEN = auto()  # a service gave it out
    KEY = auto()  # as often the key of a table or a cache


# Every name that has a Kind holds one of these.
STEMS = "pass|pw|secret|token|key|auth|credential|salt"

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PASSWORD = re.compile(
    r"(?:pass(?:word|wd|phrase)|(?: |require|db)pass| pwd?|secret|(?:secret|signing|encryption|master) ?key(?: base)?)$"
)
_TOKEN = re.compile(r"(?:token|(?:api|access|private|account|auth|license) ?key| auth| credentials?| salt)$")
_KEY = re.compile(r"(?:key|token|secret|password)s?\b")
# These say something about a secret, or name a key that is none.
_HARMLESS = re.compile(
    r" (?:file|path|dir|name|id|url|uri|type|header|prefix|field|label|hash|algorithm|arn|ref|fingerprint)s?$"
    r"| (?:public|pub|publishable|site|primary|foreign|cache|sort|partition|idempotency|gpg|host) ?key"
    r"| (?:csrf|page|next|continuation) ?token"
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
    if _PASSWORD.search(words):
        return Kind.PASSWORD
    if _TOKEN.search(words):
        return Kind.TOKEN
    return Kind.KEY if _KEY.search(words) else None


def is_secret_name(name: str) -> bool:
    """Whether an environment variable may hold a secret, going by its name alone."""
    return bool(_WITHHELD.search(name)) and not name.upper().endswith(("_FILE", "_PATH", "_DIR"))


def _spelt_out(name: str) -> str:
    """`dbPassword` and `DB_PASSWORD_2` both become ` db password`."""
    return "".join(f" {word.lower()}" for word in _WORD.findall(name))
