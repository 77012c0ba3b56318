"""Secrets that their place gives away: after a telling name, in an address, in a header.

The rules know no language and anchor on no line start, so they also read numbered lines, diffs and search hits.
"""

import re
import string
from collections.abc import Iterator

from pilotage.tools.secrets import values
from pilotage.tools.secrets.names import STEMS, Kind, kind_of
from pilotage.tools.secrets.values import Found

# The lookahead only saves time: it passes over the many names that no link can follow.
_NAME_END = re.compile(rf"""(?:{STEMS})[\w.-]{{0,40}}+(?=[\s\\"'`=>|?]|:(?!:)|\([\\"'`]|\[\d*\] *=)""")
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_QUOTE = r"""\\*+["'`]"""  # inside a JSON string it is escaped
_NEXT_LINE = r"\r?\n[^\n]{0,160}?"
_LINKS = (
    # a name and a value as two fields or attributes
    rf"(?:{_QUOTE})?,?[ \t]*(?:{_NEXT_LINE})?\bvalue(?:{_QUOTE})?[ \t]*[:=][ \t]*",
    # a block with a default, as in Terraform
    r'"[ \t]*\{[^{}]{0,400}?\bdefault[ \t]*=[ \t]*',
    # a value on a line of its own, as in YAML
    rf":[ \t]*[|>]-?{_NEXT_LINE}[ \t](?=\S+\r?$)",
    rf"[ \t]*=[ \t]*[(\\]?{_NEXT_LINE}[ \t](?=[\"'])",
    # a variable's fallback
    rf"{_QUOTE}[ \t]*,[ \t]*(?:default[ \t]*[=:][ \t]*)?(?=b?{_QUOTE})",
    rf"(?:{_QUOTE}[\])])?[ \t]*(?:\|\||\?\?|\?:| or )[ \t]*(?={_QUOTE})",
    # a declaration with a type
    rf"(?::[ \t]*[\w&'.\[\]|? ]{{1,30}}?| string|\[\d*\])[ \t]*=[ \t]*(?=b?{_QUOTE})",
    # a setter, an element, an assignment, and last a mere space
    rf"\((?={_QUOTE})",
    r'"?>(?=[^<\s]+</)',
    rf"(?:{_QUOTE}\]?)?[ \t]*(?::=|=>|\?=|:-|={{1,3}}|:)[ \t]*",
    r"[ \t]+",
)
_QUOTED = r"""(?P<quoted>(?:[^\s"'`\\\0]|\\[^\s"'`nrt\0]){4,8000}+)"""
_BARE = r"""(?P<bare>[\w+/.-]{200,8000}+=*|[^\s"'`\\<\0]{6,200}+)"""
_WRAPPER = r"(?:[\w.:\[\]]{0,20}(?:byte|Str|String|from|Secret)\(|[bru@])?"
_VALUE = re.compile(rf"(?P<link>{'|'.join(_LINKS)})(?:{_WRAPPER}{_QUOTE}{_QUOTED}{_QUOTE}|{_BARE})", re.MULTILINE)
_NEXT_FIELD = re.compile(r"[&;,][\w.]+[=:]|&#?\w+;")
_SEPARATOR = re.compile(r"[,;]|&#?\w+[=;]")
_CODE = re.compile(r"[-+*&!@$:]*[\w.:$>?!-]*[(\[{]|[-+*&!@$:]*[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)+!?$|[/|=]+$")
_VARIABLE = re.compile(r"[*&@$:]*(?:[a-z]+(?:[A-Z][a-z]+)+|[A-Za-z]*(?:_[A-Za-z]+\d*)+)\d*")

_PASSWORD = r"""[^\s"'`\\/<>\0]{3,200}"""
_IN_ADDRESS = re.compile(rf"""://(?P<user>[^\s"'`\\/:<>\0]{{0,100}}+)(?::(?P<value>{_PASSWORD}))?@(?=[\w$\[{{])""")
# Each has a text that must be there for its pattern to be worth trying.
_PHRASES = (
    ("@tcp(", re.compile(r""":(?P<value>[^\s"'`:]{3,200})@tcp\("""), Kind.PASSWORD),
    ("curl ", re.compile(r"""curl [^\n]{0,300}?(?:-u|--user) +["']?[\w.@-]*:(?P<value>[^\s"'\\]+)"""), Kind.PASSWORD),
    ("mysql", re.compile(r"""mysql\w* [^\n]{0,200}?(?<= )-p["']?(?P<value>[^\s"'\\]+)"""), Kind.PASSWORD),
    ("identified by", re.compile(r"identified by '(?P<value>[^\s']+)'"), Kind.PASSWORD),
    ("bearer ", re.compile(r"bearer (?P<value>[\w.~+/=-]{12,})"), Kind.TOKEN),
    ("basic ", re.compile(r"basic (?P<value>[a-z0-9+/]{12,}=*)"), Kind.TOKEN),
    ("sig=", re.compile(r"sig=(?P<value>[\w%+/=-]{20,})"), Kind.KEY),
    ("/webhooks/", re.compile(r"/webhooks/\d+/(?P<value>[\w-]{20,})"), Kind.KEY),
)
_DOCUMENT_BREAK = re.compile(r"---\r?\n|\0")
_DATA = re.compile(r"\b(?:data|stringData):\r?\n((?:[^\n]*  [\w.-]+: [^\n]*\n?)+)")
_ENTRY = re.compile(r""" ([\w.-]+): +["']?([^\s"']+)["']?\r?$""", re.MULTILINE)


def find(text: str) -> Iterator[Found]:
    lower = text.encode("ascii", "replace").lower().decode()  # of the same length, which str.lower() does not promise
    done = 0
    for name in _NAME_END.finditer(lower):
        if name.end() > done and (match := _VALUE.match(text, name.end())) and (secret := _after_name(text, match)):
            done = secret.start + len(secret.value)
            yield secret
    yield from in_addresses(text)
    for needed, pattern, kind in _PHRASES:
        for match in pattern.finditer(lower) if needed in lower else ():
            if values.is_secret(value := text[match.start("value") : match.end("value")], kind):
                yield values.found(match.start("value"), value, "password")
    if "kind: Secret" in text:
        yield from _in_kubernetes_secrets(text)


def in_addresses(text: str, shortest: int = values.SHORTEST) -> Iterator[Found]:
    """The password of each URL, or a token that stands for its user."""
    for match in _IN_ADDRESS.finditer(text):
        user, password = match["user"], match["value"] or ""
        if values.is_secret(user, Kind.KEY):
            yield Found(match.start("user"), user)
        is_example = password == user or values.is_reference(password) or values.is_stand_in(password)
        if len(password) >= shortest and not is_example:
            yield values.found(match.start("value"), password, user or "password")


def _after_name(text: str, match: re.Match[str]) -> Found | None:
    before = text[max(match.start() - 60, 0) : match.start()]
    name = before[len(before.rstrip(_NAME_CHARACTERS)) :]
    if not (kind := kind_of(name)):
        return None
    value = match["quoted"] or _bare_value(text, match)
    if values.is_secret(value, kind) and _is_assigned(before.removesuffix(name), name, match, value):
        return values.found(match.start("quoted" if match["quoted"] else "bare"), value, name)
    return None


def _bare_value(text: str, match: re.Match[str]) -> str:
    """A value with no quotes, without what follows it. It is empty if it is code."""
    ends_line = text[match.end() : match.end() + 1] in ("", "\r", "\n") and len(match["bare"]) < 100
    value = (_NEXT_FIELD if ends_line else _SEPARATOR).split(match["bare"])[0].rstrip(",;.:)]}")
    is_code = "==" in match["link"] or (_CODE.match(value) and not values.is_long_and_random(value))
    return "" if is_code else value


def _is_assigned(before: str, name: str, match: re.Match[str], value: str) -> bool:
    """Whether the value is given to the name, and is not just the next word, list item or variable."""
    link, is_random = match["link"].strip(), values.is_random(value)
    if link[1:].strip() == ",":
        return before.endswith(("'", '"')) and (is_random or kind_of(name) is Kind.PASSWORD)
    if match["quoted"]:
        # After `"Bad token "`, the closing quote looks like an opening one.
        return bool(link) or not value.startswith((",", "+", ".", ")", ";"))
    if _VARIABLE.fullmatch(value):
        return (name.isupper() and match["link"] == "=") or values.is_long_and_random(value)
    return bool(link) or is_random or name.startswith(("-", "requirepass")) or before.endswith("ENV ")


def _in_kubernetes_secrets(text: str) -> Iterator[Found]:
    """Every entry of a Secret's data, whatever its name."""
    start = 0
    for end in [*(match.end() for match in _DOCUMENT_BREAK.finditer(text)), len(text)]:
        if re.search(r"kind: Secret\b", text[start:end]):
            for block in _DATA.finditer(text, start, end):
                for entry in _ENTRY.finditer(text, *block.span(1)):
                    if values.is_secret(entry[2], Kind.PASSWORD):
                        yield values.found(entry.start(2), entry[2], entry[1])
        start = end
