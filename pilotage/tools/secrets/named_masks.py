"""The masks in runs that were stored with names in them, such as `[secret:DB_PASSWORD]` or `[secret:password #2]`.

No value was stored with such a run. Each process gave out the names anew, so these rules must stay as they are.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from pilotage.tools.secrets import credentials
from pilotage.tools.secrets.names import is_secret_name
from pilotage.tools.tree.workspace import Workspace

# Any mask in such a run, but not a slice such as `rows[secret:end]`.
MASK = re.compile(r"\[secret:(?:[0-9a-f]{8}|(?<![\w)\]]\[secret:)(?:private key|[\w./:-]{1,120})(?: #\d+)?)\]")
_NEWER_FILE = re.compile(r"\.pgpass|(?!\.env\.).+\.(?:token|secret)")
_KEY_FILE = re.compile(r".+\.(?:pem|key)|id_(?:rsa|dsa|ecdsa|ed25519)")
_NETRC_PASSWORD = re.compile(r"(?:^|\s)password[ \t]+([^\s=:]\S*)")
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?!/)[\w+/=.-]{20,}")
_PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----(.{0,20000}?)(?:-----END|\Z)", re.DOTALL)
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{16,}=*")
_Named = Iterator[tuple[str, str]]


def by_value(workspace: Workspace) -> dict[str, str]:
    masks, counts = dict[str, str](), Counter[str]()
    for name, value in _everywhere(workspace):
        if len(value) >= 4 and value not in masks and value.lower() not in ("true", "false", "none", "null"):
            counts[name] += 1
            masks[value] = f"[secret:{name}]" if counts[name] == 1 else f"[secret:{name} #{counts[name]}]"
    return masks


def _everywhere(workspace: Workspace) -> _Named:
    for name, value in os.environ.items():
        yield from _in_entry(name, value, in_file=False)
    for path in credentials.listed_by_git(workspace) if workspace.root.is_dir() else ():
        file = workspace.root / path
        with suppress(OSError):
            if credentials.is_small_file(file):
                yield from _in_file(file.name, file.read_text("utf-8-sig", "replace"))


def _in_file(name: str, text: str) -> _Named:
    if _KEY_FILE.fullmatch(name):
        if bodies := _PRIVATE_KEY.findall(text):
            yield from _key_lines("private key", "\n".join(bodies))
        elif len(text.split()) == 1:
            yield name, text.strip()
    elif not _NEWER_FILE.fullmatch(name):
        for key, value in credentials.entries(text):
            yield from _in_entry(key, value, in_file=True)
        for password in _URL_PASSWORD.findall(text) + (_NETRC_PASSWORD.findall(text) if name == ".netrc" else []):
            yield "password", password


def _in_entry(name: str, value: str, in_file: bool) -> _Named:
    if url := _URL_PASSWORD.search(value):
        yield name, url[1]
    elif "PRIVATE KEY" in value:
        yield from _key_lines(name, value)
    elif value.startswith(("$", "[secret:")) or credentials.is_path(value):
        return
    elif is_secret_name(name) or (in_file and _RANDOM.fullmatch(value)):
        yield from ((name, line.strip()) for line in value.splitlines())


def _key_lines(name: str, text: str) -> _Named:
    return ((name, line) for line in _KEY_LINE.findall(text.replace("\\n", "\n")))
