"""Evidence about what an attribute means when no type tells."""

import datetime
import io
import logging
import pathlib
import re
import socket
import threading

from tree_sitter import Node

from pilotage.refactor.draft import File
from pilotage.refactor.layout import children, is_field
from pilotage.refactor.python import parameters, scopes
from pilotage.refactor.python.calls import arguments_of
from pilotage.tools.syntax import text, walk

_EVERYDAY_TYPES = (
    *(str, bytes, int, list, dict, set, io.StringIO, io.BufferedReader, pathlib.Path, re.Match, re.Pattern),
    *(datetime.datetime, logging.Logger, socket.socket, threading.Thread, threading.Condition),
)


def is_compound(name: str) -> bool:
    return bool(re.search(r"_[^_]|[a-z][A-Z]", name))


def is_everyday(name: str) -> bool:
    return any(hasattr(each, name) for each in _EVERYDAY_TYPES)


def may_be_standard(use: Node) -> bool:
    """Whether an attribute is one of a built-in type, or is taken from something called like a standard type."""
    word = object_name(use).lower()
    is_alike = bool(re.search(r"(file|path|stream|buf(fer)?|match|pattern|date|time|logger|socket|thread|lock)$", word))
    return is_alike or any(hasattr(each, text(use)) for each in _EVERYDAY_TYPES if each.__module__ == "builtins")


def is_named_after(use: Node, class_name: str, wholly: bool = False) -> bool:
    """Whether an attribute is taken from something called like the class, as `md.renderer` is like `HtmlRenderer`."""
    if wholly:
        return object_name(use).replace("_", "").lower() == class_name.replace("_", "").lower()
    words = [re.findall(r"[A-Z]?[a-z]{2,}(?=_*$)", each) for each in (object_name(use), class_name)]
    return all(words) and words[0][0].lower() == words[1][0].lower()


def is_file_like(name: str) -> bool:
    return hasattr(io.StringIO, name)


def object_name(use: Node) -> str:
    """`block` in `md.block.parse`, and in `blocks[0].parse`."""
    return "".join(re.findall(r"\w*$", re.sub(r"s\[[^][:]*\]$", "", text(children(use.parent)[0]))))


def fits(use: Node, definitions: list[Node]) -> bool:
    return not definitions or any(may_call(use, each) for each in definitions)


def may_call(use: Node, definition: Node) -> bool:
    """False only if the use is a call that this method would reject."""
    function, arguments = definition.parent, arguments_of(use)
    if not (arguments and function and is_field(definition, "function_definition", "name")):
        return True
    if function.parent and function.parent.type == "decorated_definition":
        return True
    taken = parameters.read(function)[1:]
    written = children(arguments) if arguments.type == "argument_list" else [arguments]
    keywords = {text(each.children[0]) for each in written if each.type == "keyword_argument"}
    plain = [each for each in written if each.type not in ("keyword_argument", "list_splat", "dictionary_splat")]
    slots, kinds = [each for each in taken if each.kind in ("positional", "either")], {each.kind for each in taken}
    if len(plain) > len(slots) and "star" not in kinds:
        return False
    if keywords - {each.name for each in taken} and "stars" not in kinds:
        return False
    missing = [each for each in slots[len(plain) :] if not each.has_default and each.name not in keywords]
    return not missing or len(plain) + len(keywords) < len(written)


def companions(file: File, use: Node) -> set[str]:
    """The other attributes that the same function takes from the same expression."""
    scope = next((each for each in scopes.scopes(use) if each.type == "function_definition"), None)
    if not scope or not use.parent:
        return set()
    if ("attributes", scope) not in file.memo:
        file.memo["attributes", scope] = [node for node in walk(scope) if node.type == "attribute"]
    owner = text(children(use.parent)[0])
    found = (children(node) for node in file.memo["attributes", scope])
    return {text(parts[-1]) for parts in found if text(parts[0]) == owner} - {text(use)}
