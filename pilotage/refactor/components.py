"""The scripts of Vue, Svelte and Astro files. They are read in place, with the markup around them blanked."""

import re

from pilotage.tools.symbols.grammars import Grammar, grammar_for

_OPENING = rb"""<script\b((?:"[^"]*"|'[^']*'|[^'">])*)(?<!/)>"""
_SCRIPT_OR_COMMENT = re.compile(rb"<!--.*?-->|%s(.*?)</script\s*>" % _OPENING, re.DOTALL)
_FRONT_MATTER = re.compile(rb"\s*---(.*?\n)---", re.DOTALL)


def scripts(path: str, data: bytes) -> bytes:
    """The same number of bytes and lines, with blanks in place of all that is no script."""
    front = _FRONT_MATTER.match(data) if path.endswith(".astro") else None
    spans = [front.span(1)] if front else []
    for match in _SCRIPT_OR_COMMENT.finditer(data, front.end() if front else 0):
        if match[2] and not re.search(rb"""\btype=["']?[\w/+]*(json|template)""", match[1]):
            spans.append(match.span(2))
    code = bytearray(re.sub(rb"[^\r\n]", b" ", data))
    for start, end in spans:
        code[start:end] = data[start:end]
    return bytes(code)


def grammar(data: bytes) -> Grammar | None:
    """The grammar for a component's scripts. TypeScript's reads plain scripts too."""
    return grammar_for(".tsx" if re.search(rb"""<script[^>]*\blang=["']?[jt]sx""", data) else ".ts")
