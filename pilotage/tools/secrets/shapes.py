"""Secrets that their shape gives away wherever they stand: the tokens of services, and private keys."""

import logging
import re
import string
import warnings
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from pilotage.tools.secrets.values import LONG, Found, is_random

_TOKEN_CHARACTERS = (string.ascii_letters + string.digits + "_-").encode()
_AS_RUNS = bytes(ord("a") if byte in _TOKEN_CHARACTERS else ord(" ") for byte in range(256))
_LONG_RUN = re.compile(b"a" * 20 + b"a*")
_UNBROKEN = re.compile(r"[A-Za-z0-9]{12,}")
_NAME = re.compile(r"[a-z]{0,24}+(?:[A-Z]{1,5}+[a-z]{1,24}+){0,8}+[A-Z]{0,5}\d?")
_HASH = re.compile(r"[0-9a-f]+")
_AROUND = 100
_LONGEST_TOKEN = 8000
_REST_OF_TOKEN = re.compile(r"[\w-]*", re.ASCII)
_SIGNATURE = re.compile(r"[\w-]*(?:\.[\w-]+)?", re.ASCII)
# The detectors of detect-secrets whose patterns need no context, by its names for their secrets.
_DETECTORS = (
    *("Discord Bot Token", "GitHub Token", "GitLab Token", "JSON Web Token", "Mailchimp Access Key"),
    *("OpenAI Token", "PyPI Token", "SendGrid API Key", "Slack Token", "Square OAuth Secret"),
    *("Stripe Access Key", "Telegram Bot Token", "Twilio API Key"),
)
# Shapes that detect-secrets lacks. The last is that of most newer tokens: a short prefix, then a long random part.
_MORE_SHAPES = (
    r"AIza[\w-]{35}",
    r"(?:sk-ant-|sk-proj-|github_pat_|GOCSPX-|ya29\.)[\w-]{24,}",
    r"[rs]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"(?<![\w/+.-])(?!sha\d)[a-z][a-z0-9]{1,7}[_-](?=[a-z0-9]*[A-Z])(?=[A-Z0-9]*[a-z])[A-Za-z0-9]{30,}(?![\w/+=-])",
)
_PRIVATE_KEY = re.compile(r"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----((?s:.){0,20000}?)(?:-----|\Z)")
_KEY_LINE = re.compile(r"(?:\\[nr]|(?<![\w/\\]))([A-Za-z0-9/][A-Za-z0-9+/]{7,}+=*+)(?=[\s\\\"',]|$)")


def find(text: str) -> Iterator[Found]:
    for key in _PRIVATE_KEY.finditer(text):
        yield from _key_lines(text, *key.span(1))
    for start, end in _stretches(text):
        for shape in _shapes():
            for match in shape.finditer(text, start, end):
                if token := _token(text, match):
                    yield token


def _key_lines(text: str, start: int, end: int) -> Iterator[Found]:
    """The lines that follow a private key's heading. A line's first + is left out, since in a diff it is the sign."""
    for line in _KEY_LINE.finditer(text, start, end):
        if line.start() - start > 2 * _AROUND:
            return  # the heading stood alone, as in code that reads keys
        if len(line[1]) >= 2 * LONG or is_random(line[1]):
            yield Found(line.start(1), line[1])
            start = line.end()


def _stretches(text: str) -> Iterator[tuple[int, int]]:
    """The surroundings of each long word that may be a token. Few texts have one, and those need no more work."""
    start = end = 0
    for run in _LONG_RUN.finditer(text.encode("ascii", "replace").translate(_AS_RUNS)):
        if len(run[0]) > _LONGEST_TOKEN or not _may_be_token(text[run.start() : run.end()]):
            continue
        if run.start() - _AROUND > end or end - start > _LONGEST_TOKEN:
            if end:
                yield start, end
            start = max(run.start() - _AROUND, 0)
        end = run.end() + _AROUND
    if end:
        yield start, end


def _may_be_token(word: str) -> bool:
    """Whether a long word is more than a name or a hash."""
    return not _HASH.fullmatch(word) and not all(map(_is_name, _UNBROKEN.findall(word)))


@lru_cache(4096)
def _is_name(part: str) -> bool:
    return (len(part) < 20 or bool(_NAME.fullmatch(part))) and not is_random(part)


def _token(text: str, match: re.Match[str]) -> Found | None:
    """The whole word that a shape begins. A match in the middle of a word, as in encoded data, is chance."""
    start = match.start()
    before = text[max(start - 2, 0) : start]
    if before[-1:].isalnum() and before not in ("\\n", "\\t"):
        return None
    is_web_token = match[0].startswith("eyJ")
    rest = (_SIGNATURE if is_web_token else _REST_OF_TOKEN).match(text, match.end())
    token = text[start : rest.end() if rest else match.end()].partition("\\")[0]
    if len(token) < LONG or "xxxxxx" in token.lower():
        return None
    return Found(start, token)


@cache
def _shapes() -> list[re.Pattern[str]]:
    """The patterns of detect-secrets that need no context. Its import takes 0.2 s, so it waits for a first use."""
    shown_by = warnings.showwarning
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: dict[str, type[Any]] = get_mapping_from_secret_type_to_class()
    if warnings.showwarning is not shown_by:
        logging.captureWarnings(False)  # the import turns this on, for the whole program
    return [
        detectors["AWS Access Key"].denylist[0],
        *(shape for name in _DETECTORS for shape in detectors[name].denylist),
        *(re.compile(shape, re.ASCII) for shape in _MORE_SHAPES),
    ]
