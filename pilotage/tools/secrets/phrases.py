"""Secrets that have no name, and that a set phrase gives away: an address, a command, a header, a sentence."""

import re
from collections.abc import Iterator

from pilotage.tools.secrets import values
from pilotage.tools.secrets.names import Kind
from pilotage.tools.secrets.values import Found

_PASSWORD = r"""[^\s"'`\\/<>\0]{3,200}"""
_USER = r"""[^\s"'`\\/:<>\0]{0,100}"""
_IN_ADDRESS = re.compile(rf"""://(?P<user>{_USER})(?::(?P<value>{_PASSWORD}))?@(?=[\w$\[{{])""")
_ARGUMENT = r"""["']?(?P<value>[^\s"'\\]+)"""
# Programs for which `-p` is the password. For most others it is a port or a path.
_TAKE_A_PASSWORD = "login|sshpass|mongo[a-z]*|sqlcmd|cqlsh|cypher-shell|ipmitool"
# Each has a text that must be there for its pattern to be worth trying.
_PHRASES = (
    ("@tcp(", r""":(?P<value>[^\s"'`:]{3,200})@tcp\(""", Kind.PASSWORD),
    ("curl ", rf"""curl [^\n]{{0,300}}?(?:-u|--user) +["']?[\w.@-]*:{_ARGUMENT}""", Kind.PASSWORD),
    ("mysql", rf"mysql\w* [^\n]{{0,200}}?(?<= )-p{_ARGUMENT}", Kind.PASSWORD),
    (" -p ", rf"(?:{_TAKE_A_PASSWORD})\b[^\n|;&]{{0,200}}? -p +{_ARGUMENT}", Kind.QUALIFIED),
    ("redis-cli ", rf"redis-cli [^\n]{{0,200}}?(?<= )-a +{_ARGUMENT}", Kind.PASSWORD),
    ("ldap", rf"ldap[a-z]+ [^\n]{{0,200}}?(?<= )-w +{_ARGUMENT}", Kind.PASSWORD),
    ("chpasswd", r"""echo +["']?[\w-]+:(?P<value>[^\s"']+)["']? *\| *(?:sudo )?chpasswd""", Kind.PASSWORD),
    ("identified ", r"identified (?:with \w+ )?by '(?P<value>[^\s']+)'", Kind.PASSWORD),
    ("bearer ", r"bearer (?P<value>[\w.~+/=-]{12,})", Kind.TOKEN),
    ("basic ", r"basic (?P<value>[a-z0-9+/]{12,}=*)", Kind.TOKEN),
    ("sig=", r"sig=(?P<value>[\w%+/=-]{20,})", Kind.KEY),
    ("/webhooks/", r"/webhooks/\d+/(?P<value>[\w-]{20,})", Kind.KEY),
    (
        "password ",
        r"""password (?:[\w.@-]+ ){0,5}?(?:is|was|to|is now):? ["'`*]*(?P<value>[^\s"'`\\]*[^\s"'`\\.,;)*])""",
        Kind.QUALIFIED,
    ),
)


def find(text: str) -> Iterator[Found]:
    yield from in_addresses(text)
    lower = values.lowered(text)
    for needed, pattern, kind in _PHRASES:
        for match in re.finditer(pattern, lower) if needed in lower else ():
            start, end = match.span("value")
            if values.is_secret(text[start:end], kind):
                yield values.found(start, text[start:end], "password")


def in_addresses(text: str, shortest: int = values.SHORTEST) -> Iterator[Found]:
    """The password of each URL, or a token that stands for its user."""
    for match in _IN_ADDRESS.finditer(text):
        user, password = match["user"], match["value"] or ""
        if values.is_secret(user, Kind.KEY):
            yield Found(match.start("user"), user)
        is_example = password == user or values.is_reference(password) or values.is_stand_in(password)
        if len(password) >= shortest and not is_example:
            yield values.found(match.start("value"), password, user or "password")
