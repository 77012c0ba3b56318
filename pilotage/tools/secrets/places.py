"""Secrets that their place gives away: after a telling name, or in a Kubernetes Secret.

The rules know no language and anchor on no line start, so they also read numbered lines, diffs and search hits.
"""

import re
from collections.abc import Iterator

from pilotage.tools.secrets import values
from pilotage.tools.secrets.names import STEMS, Kind, is_setting, kind_of, name_at
from pilotage.tools.secrets.values import Found

# The lookahead only saves time: it passes over the many names that no link can follow.
_NAME_END = re.compile(rf"""(?:{STEMS})[\w.-]{{0,40}}+(?=[\s\\"'`=>|?]|:(?!:)|</|\([\\"'`]|\[\d*\] *=)""")
_QUOTE = r"""\\*+["'`]"""  # inside a JSON string it is escaped
_NEXT_LINE = r"\r?\n[^\n]{0,160}?"
_LINKS = (
    # a name and a value as two fields or attributes
    rf"(?:{_QUOTE})?,?[ \t]*(?:{_NEXT_LINE})?\bvalue(?:{_QUOTE})?[ \t]*[:=][ \t]*",
    r"</(?:key|name)>[ \t]*(?:" + _NEXT_LINE + r")?<(?:string|value)>",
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
    rf'"?>(?:[ \t]*(?:{_NEXT_LINE})?<[Vv]alue>)?(?=[^<\s]+</)',
    rf"(?:{_QUOTE}\]?)?[ \t]*(?::=|=>|<-|\?=|:-|={{1,3}}|:)[ \t]*",
    r"[ \t]+",
)
_QUOTED = r"""(?P<quoted>(?! )(?:[^\s"'`\\\0]| (?=[^\s"'`])|\\[^\s"'`nrt\0]){1,8000}+)"""
_BARE = r"""(?P<bare>[\w+/.-]{200,8000}+=*|[^\s"'`\\<\0]{1,200}+)"""
_WRAPPER = r"(?:[\w.:\[\]]{0,20}(?:byte|Str|String|from|Secret)\(|[bru@])?"
_VALUE = re.compile(rf"(?P<link>{'|'.join(_LINKS)})(?:{_WRAPPER}{_QUOTE}{_QUOTED}{_QUOTE}|{_BARE})", re.MULTILINE)
_NEXT_FIELD = re.compile(r"[&;,][\w.]+[=:]|&#?\w+;")
_SEPARATOR = re.compile(r"[,;]|&#?\w+[=;]")
_CODE = re.compile(r"[-+*&!@$:]*[\w.:$>?!-]*[(\[{]|[-+*&!@$:]*[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)+!?$|[/|=]+$")
_VARIABLE = re.compile(r"[*&@$:]*(?:[a-z]+(?:[A-Z][a-z]+)+|[A-Za-z]*(?:_[A-Za-z]+\d*)+)\d*")
_MAY_BE_A_TYPE = re.compile(r"[A-Z][A-Za-z]*\d+(?:[A-Z][a-z]{2,})+")
_NUMBERED = re.compile(r"[a-z]\d{2,}$")
_CODE_GOES_ON = re.compile(r"[,;)<\[?]| [=|{]")
_LINE_END = re.compile(r"[ \t]*(?:#|\r?$|\\n)", re.MULTILINE)
_REST_OF_LINE = re.compile(r"[^\s#]+(?: [^\s#]+){1,9}(?=[ \t]*(?:#|\r?$))", re.MULTILINE)

_DOCUMENT_BREAK = re.compile(r"---\r?\n|\0")
_DATA = re.compile(r"\b(?:data|stringData):\r?\n((?:[^\n]*  [\w.-]+: [^\n]*\n?)+)")
_ENTRY = re.compile(r""" ([\w.-]+): +["']?([^\s"']+)["']?\r?$""", re.MULTILINE)


def find(text: str) -> Iterator[Found]:
    done = 0
    for name in _NAME_END.finditer(values.lowered(text)):
        if name.end() > done and (match := _VALUE.match(text, name.end())) and (secret := _after_name(text, match)):
            done = secret.start + len(secret.value)
            yield secret
    if "kind: Secret" in text:
        yield from _in_kubernetes_secrets(text)


def _after_name(text: str, match: re.Match[str]) -> Found | None:
    name = name_at(text, match.start())
    before = text[max(match.start() - len(name) - 4, 0) : match.start() - len(name)]
    is_mask = name == "secret" and before.endswith("[") and match["link"] == ":"
    if is_mask or not (kind := kind_of(name)):
        return None
    start = match.start("quoted" if match["quoted"] else "bare")
    value = _quoted_value(text, match) if match["quoted"] else _bare_value(text, match)
    if value and not match["quoted"] and is_setting(name) and match["link"].startswith(": "):
        rest = _REST_OF_LINE.match(text, start)
        value = rest[0] if rest and values.is_secret(rest[0], kind, name) else value
    if values.is_secret(value, kind, name):
        is_found = _is_assigned(before, name, match, value)
    else:
        is_found = kind is Kind.PASSWORD and _is_literal(name, match, value) and values.is_plain_password(value, name)
    if not is_found:
        return None
    if not match["quoted"] and _MAY_BE_A_TYPE.fullmatch(value) and not values.is_long_and_random(value):
        return Found(start, value, name)
    return values.found(start, value, name)


def _quoted_value(text: str, match: re.Match[str]) -> str:
    """The value in quotes. It may hold quotation marks of another kind than those around it."""
    start, opening = match.start("quoted"), text[match.start("quoted") - 1]
    whole, closing, _ = text[start : start + 200].partition(opening)
    goes_on = closing and text[match.end() - 1] != opening and text[match.end() : match.end() + 1].isalnum()
    return whole.removesuffix("\\") if goes_on and len(whole.split()) == 1 else match["quoted"]


def _is_literal(name: str, match: re.Match[str], value: str) -> bool:
    """Whether even a plain word is surely the value itself, and no label or variable."""
    link = match["link"].strip(" \t\"'")
    if not is_setting(name):
        return bool(match["quoted"]) and link == "=" and value.islower() and len(value) >= values.SHORTEST
    return link in ("=", ":") and (bool(match["quoted"]) or _is_whole_value(name, match, value))


def _bare_value(text: str, match: re.Match[str]) -> str:
    """A value with no quotes, without what follows it. It is empty if it is code."""
    ends_line = text[match.end() : match.end() + 1] in ("", "\r", "\n") and len(match["bare"]) < 100
    value = (_NEXT_FIELD if ends_line else _SEPARATOR).split(match["bare"])[0].rstrip(",;.:)]}")
    is_code = "==" in match["link"] or (_CODE.match(value) and not values.is_long_and_random(value))
    return "" if is_code else value


def _is_assigned(before: str, name: str, match: re.Match[str], value: str) -> bool:
    """Whether the value is given to the name, and is not just the next word, list item, type or variable."""
    link, is_random = match["link"].strip(), values.is_random(value)
    if link[1:].strip() == ",":
        is_password = kind_of(name) is Kind.PASSWORD and (" " not in value or is_setting(name))
        return before.endswith(("'", '"')) and (is_random or is_password)
    if match["quoted"]:
        if " " in value and link in ("", "("):
            return name.isupper()  # or else it is a message
        # After `"Bad token "`, the closing quote looks like an opening one.
        return bool(link) or not value.startswith((",", "+", ".", ")", ";"))
    if _MAY_BE_A_TYPE.fullmatch(value) and _CODE_GOES_ON.match(match.string, match.start("bare") + len(value)):
        return values.is_long_and_random(value) or (match["link"] == "=" and name != name.lower())
    if _VARIABLE.fullmatch(value) and not values.is_long_and_random(value):
        is_numbered = bool(link) and _NUMBERED.search(value) and not _CODE_GOES_ON.match(match.string, match.end() - 1)
        return bool(is_numbered) or _is_whole_value(name, match, value)
    return bool(link) or is_random or name.startswith(("-", "requirepass")) or before.endswith("ENV ")


def _is_whole_value(name: str, match: re.Match[str], value: str) -> bool:
    """Whether a bare value stands as in a shell or in YAML, after the name of an environment variable."""
    if not name.isupper() or _CODE_GOES_ON.match(match.string, match.start("bare") + len(value)):
        return False
    ends_line = _LINE_END.match(match.string, match.start("bare") + len(value))
    return match["link"] == "=" or (match["link"].strip() == ":" and bool(ends_line))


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
