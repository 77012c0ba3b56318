"""Dotted paths that a regular expression splits, as in `a\\.b\\.(C|D)` or `(a\\.b\\.)?C`."""

import re
from collections.abc import Callable, Iterator

from pilotage.refactor.draft import Edit, File

_HEAD = r"(?P<head>(?:[A-Za-z_]\w*(?P<dot>\\{1,2}\.))+)"
_CHOICE = re.compile(rf"(?<![\w.]){_HEAD}(?P<open>\((?:\?:)?)(?P<names>\w+(?:\|\w+)+)\)".encode())
_OPTIONAL = re.compile(rf"(?P<open>\((?:\?:)?){_HEAD}\)\?(?P<names>\w+)".encode())


def rewritten(file: File, word: str, rewrite: Callable[[int, str], str | None]) -> Iterator[Edit]:
    """`rewrite` is given each full path that ends in the word."""
    for match in (*_CHOICE.finditer(file.data), *_OPTIONAL.finditer(file.data)) if b"\\." in file.data else ():
        head, dot, opening, names = (match[each].decode() for each in ("head", "dot", "open", "names"))
        old = [head.replace(dot, ".") + name for name in names.split("|")]
        new = [(each.endswith(f".{word}") and rewrite(match.start(), each)) or each for each in old]
        heads, _, lasts = zip(*(each.replace(".", dot).rpartition(dot) for each in new), strict=True)
        if new == old:
            continue
        if match.re is _OPTIONAL:
            yield *match.span(), f"{opening}{heads[0]}{dot})?{lasts[0]}"
        elif len(set(heads)) == 1:
            yield *match.span(), f"{heads[0]}{dot}{opening}{'|'.join(lasts)})"
        else:
            yield *match.span(), f"{opening}{'|'.join(each.replace('.', dot) for each in new)})"
