"""The environment, and files that exist to hold credentials. There, even a plain word can be a password."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from pilotage.tools.secrets import nearby, phrases, places, shapes, values
from pilotage.tools.secrets.names import Kind, is_secret_name, kind_of
from pilotage.tools.secrets.values import Found
from pilotage.tools.tree.workspace import Workspace

_FILE = re.compile(
    r"\.env(?:\..+)?|.+\.env|\.envrc|\.npmrc|\.pypirc|\.netrc|\.pgpass|\.git-credentials|credentials(?:\.json|\.toml)?"
    r"|(?P<key>.+\.(?:pem|key|token|secret)|id_(?:rsa|dsa|ecdsa|ed25519))"
)
_TEMPLATE = (".example", ".sample", ".template", ".dist")
_SETTINGS = (".yml", ".yaml", ".properties", ".ini", ".cfg", ".conf", ".cnf")
_YAML_SYNTAX = ("*", "&", "!", "{", "[", "|", ">")
_TRANSLATIONS = re.compile(r"locale|i18n|l10n|lang|translation|messages", re.IGNORECASE)
_ASSIGNMENT = re.compile(
    r"""^[ \t#]*(?:export[ \t]+)?"?([\w./:-]{1,100}?)"?[ \t]*(?:=|:(?=[ \t]))[ \t]*"""
    r"""(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\r\n]*?)(?:[ \t]+#.*)?[ \t\r]*$)""",
    re.MULTILINE,
)
_JSON_PAIR = re.compile(r'"([\w.-]{1,100})"\s*:\s*"((?:[^"\\]|\\.)*)"')
_PASSWORDS = {
    ".netrc": re.compile(r"(?:^|\s)(password)[ \t]+([^\s=:]\S*)"),
    ".pgpass": re.compile(r"^(?:[^:\n]*:){3}([^:\n]+):(\S+)", re.MULTILINE),
}
_WORD = re.compile(r"[\w+/=.-]+")
_BULKY = re.compile(r"(?:^|/)(?:node_modules|\.?venv|target|__pycache__|\.\w+_cache|\.tox|\.git)/$")
MOST_BYTES = 200_000
_NEAR = 2
_SHORTEST = 4


def is_credential_file(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(_FILE.fullmatch(name)) and not name.endswith(_TEMPLATE)


def is_settings_file(path: str) -> bool:
    """Whether it is of a format in which a value needs no quotes."""
    return path.endswith(_SETTINGS) and not _TRANSLATIONS.search(path)


def is_small_file(file: Path) -> bool:
    return file.is_file() and file.stat().st_size <= MOST_BYTES


def is_bulky(folder: str) -> bool:
    """Whether a folder, with its last slash, is named like one of dependencies or caches."""
    return bool(_BULKY.search(folder))


def files_near_the_root(workspace: Workspace) -> list[str]:
    """The credential files of the root and of two levels below it. This asks nothing of git."""
    return list(filter(is_credential_file, _below(workspace.root, "", _NEAR)))


def listed_by_git(workspace: Workspace) -> list[str]:
    """The credential files of the whole tree, ignored ones too."""
    paths = [*workspace.files(), *workspace.ignored()]
    for folder in workspace.ignored():
        if folder.endswith("/") and not is_bulky(folder):
            paths += _below(workspace.root, folder, 1)
    return list(filter(is_credential_file, paths))


def in_environment() -> Iterator[Found]:
    for name, value in os.environ.items():
        yield from phrases.in_addresses(value, _SHORTEST)
        if is_secret_name(name):
            yield from _in_entry(name, value)


def in_file(path: str, text: str) -> Iterator[Found]:
    name = path.rpartition("/")[2]
    yield from shapes.find(text)
    if (match := _FILE.fullmatch(name)) and match["key"]:
        if len(text.split()) == 1 and len(text.strip()) >= values.DISTINCTIVE:
            yield Found(0, text.strip())
        return
    yield from places.find(text)
    yield from phrases.find(text)
    yield from nearby.find(text)
    yield from phrases.in_addresses(text, _SHORTEST)
    for key, value in entries(text):
        yield from _in_entry(key, value)
    for key, password in _PASSWORDS[name].findall(text) if name in _PASSWORDS else ():
        yield values.found(0, password, key)


def in_settings_file(text: str) -> Iterator[Found]:
    """The passwords in a settings file. A bare value is never code here, so it may read like a variable or a phrase."""
    for name, value in entries(text):
        if kind_of(name) is not Kind.PASSWORD or value.startswith(_YAML_SYNTAX):
            continue
        if values.is_secret(value, Kind.PASSWORD, name) or values.is_plain_password(value, name):
            yield values.found(0, value, name)


def entries(text: str) -> Iterator[tuple[str, str]]:
    """The names and values of a file of settings."""
    for match in _ASSIGNMENT.finditer(text):
        yield match[1].rpartition(":")[2], match[2] or match[3] or match[4] or ""
    yield from _JSON_PAIR.findall(text)


def _in_entry(name: str, value: str) -> Iterator[Found]:
    if "PRIVATE KEY" in value:
        yield from shapes.find(value)
    elif value.startswith(("${", "$(", "[secret:")) or values.is_variable(value) or "://" in value or is_path(value):
        return
    elif kind_of(name) in (Kind.PASSWORD, Kind.TOKEN):
        for line in map(str.strip, value.splitlines()):
            if len(line) >= _SHORTEST and line.lower() not in ("true", "false", "none", "null"):
                yield values.found(0, line, name)
    elif values.is_random(value) and (is_secret_name(name) or _is_one_long_word(value)):
        yield Found(0, value)


def _is_one_long_word(value: str) -> bool:
    return bool(_WORD.fullmatch(value)) and values.is_long_and_random(value)


def is_path(value: str) -> bool:
    return value.startswith(("/", "./", "~")) and bool(Path(value[:200]).suffix or os.path.lexists(value))


def _below(root: Path, folder: str, depth: int) -> Iterator[str]:
    try:
        with os.scandir(root / folder) as listing:
            entries = [(folder + entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing]
    except OSError:
        return
    for path, is_folder in entries:
        if not is_folder:
            yield path
        elif depth and not is_bulky(f"{path}/"):
            yield from _below(root, f"{path}/", depth - 1)
