"""Secrets that stand near a telling word, in syntax that no rule knows: a default, a list, a wrapper, an argument.

The hint is weak, so the value itself must look like a secret.
"""

import re
from collections.abc import Iterator
from functools import cache

import ahocorasick

from pilotage.tools.secrets import values
from pilotage.tools.secrets.known import automaton_for
from pilotage.tools.secrets.names import Kind, kind_of, name_at
from pilotage.tools.secrets.values import Found

_SECRET_WORD = re.compile(r"(?:pass|pwd|secret|token|cred|(?:api|access|private|signing)[_.-]?key)[\w-]{0,40}+")
_SIGNING_CALL = re.compile(
    r"(?:connect(?:ion)?|log_?in|\.sign(?:_?in)?|auth(?:enticate)?|credentials?|hmac(?:\.new)?)(?: ?= ?)?\("
    r"|(?:user|account|client|pdo|mysqli|ftp|smtp|imap|ldap|bind)\(|securestring "
)
# How those two can begin. To look for these first is several times faster.
_BEGINNINGS = (
    "pass pwd secret token cred api access private signing connect log .sign auth hmac "
    "user( account( client( pdo( mysqli( ftp( smtp( imap( ldap( bind( securestring"
)
_REST_OF_STATEMENT = re.compile(r"(?:[(\[][ \t]*\r?\n|[^\n;\0]){0,200}")
_OTHER_FIELD = re.compile(r"""[,\s]\s*\\?["']?(?!default|value|fallback)[a-z][\w-]*\\?["']?(?:=|: )""", re.IGNORECASE)
_NAMED = re.compile(r"[=:>]\s*\Z")  # such an argument is judged by its own name
_STRING = re.compile(r"""(?<=[\s(\[{,=:|>])[b@]?\\?(["'`])(?P<value>[^\s"'`\\]{8,200})\\?\1(?!\s*(?::|=>))""")
# In YAML: the items of a list, or a default among other fields.
_ITEMS = re.compile(r":[ \t]*\r?\n(?:(?:[^\n]{0,160}?  )?- \S++(?<!:)\r?(?:\n|\Z))+")
_ITEM = re.compile(r"""- ["']?(?P<value>[^\s"']+)["']?\r?$""", re.MULTILINE)
_DEFAULT = re.compile(r""":[ \t]*\r?\n(?:[^\n]*: [^\n]*\n){0,4}?[^\n]*\b[Dd]efault: ["']?(?P<value>[^\s"']+)""")


def find(text: str) -> Iterator[Found]:
    lower = values.lowered(text)
    starts = [last - len(word) + 1 for last, word in _beginnings().iter(lower)]
    for word in filter(None, (_SECRET_WORD.match(lower, start) for start in starts)):
        name = name_at(text, word.end())
        if kind_of(name.removesuffix("s").removesuffix("S")) in (Kind.PASSWORD, Kind.TOKEN):
            yield from _secrets_among([*_before_other_fields(text, word.end()), *_fields_below(text, word.end())])
    for call in filter(None, (_SIGNING_CALL.match(lower, start) for start in starts)):
        strings = _strings_after(text, call.end() - 1)
        yield from _secrets_among([each for each in strings if not _NAMED.search(text, call.end(), each.start())])


@cache
def _beginnings() -> ahocorasick.Automaton:
    return automaton_for(_BEGINNINGS.split())


def _strings_after(text: str, start: int) -> list[re.Match[str]]:
    rest = _REST_OF_STATEMENT.match(text, start)
    return list(_STRING.finditer(text, *rest.span())) if rest else []


def _before_other_fields(text: str, start: int) -> list[re.Match[str]]:
    return [each for each in _strings_after(text, start) if not _OTHER_FIELD.search(text, start, each.start())]


def _fields_below(text: str, start: int) -> list[re.Match[str]]:
    if items := _ITEMS.match(text, start):
        return list(_ITEM.finditer(text, *items.span()))
    return [default] if (default := _DEFAULT.match(text, start)) else []


def _secrets_among(candidates: list[re.Match[str]]) -> Iterator[Found]:
    return (Found(each.start("value"), each["value"]) for each in candidates if values.is_chosen(each["value"]))
