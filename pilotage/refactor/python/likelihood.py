"""How likely an attribute of an untyped object is to mean a member. This orders leftovers, and never causes an edit."""

import datetime
import io
import logging
import pathlib
import re
import socket
import threading

from tree_sitter import Node

from pilotage.refactor.files import File
from pilotage.refactor.findings import Rank
from pilotage.refactor.layout import children
from pilotage.refactor.python.names import Names, Ref
from pilotage.tools.symbols.syntax import text

_EVERYDAY_TYPES = (
    *(str, bytes, int, list, dict, set, io.StringIO, io.BufferedReader, pathlib.Path, re.Match, re.Pattern),
    *(datetime.datetime, logging.Logger, socket.socket, threading.Thread, threading.Condition),
)


def is_everyday(name: str) -> bool:
    """Whether common standard types have a member of that name."""
    return any(hasattr(each, name) for each in _EVERYDAY_TYPES)


def rank(names: Names, file: File, use: Node, owners: list[Ref], rivals: set[Ref]) -> Rank:
    """`rivals` are the other classes that have a member of that name."""
    owner = children(use.parent)[0]
    word = _last_word(re.sub(r"s\[[^][:]*\]$|\([^()]*\)$", "", text(owner)))
    is_ours, is_theirs = (word in {_last_word(ref.name) for ref in side} for side in (owners, rivals))
    if word and is_ours != is_theirs:
        return Rank.LIKELY if is_ours else Rank.UNLIKELY
    while owner.type in ("call", "attribute", "subscript"):
        owner = owner.children[0]
    if is_everyday(text(use)) or any(ref.is_foreign for ref in names.of(file, owner)):
        return Rank.UNLIKELY
    return Rank.POSSIBLE if rivals else Rank.LIKELY


def _last_word(name: str) -> str:
    """`renderer` in `md.renderer`, and in `HtmlRenderer`."""
    return "".join(re.findall(r"[A-Z]?[a-z]{2,}(?=_*$)", name[-80:])).lower()
