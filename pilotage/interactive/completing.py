"""Completion of slash commands, paths and symbols."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from pilotage.engine.commands import custom
from pilotage.interactive import mentions
from pilotage.interactive.slash import COMMANDS
from pilotage.records.errors import PilotageError
from pilotage.tools.symbols import by_name, syntax
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree.workspace import Workspace
from pilotage.ui.text import one_line, safe

_NAME = re.compile(r"/[\w:.-]*")
_MOST = 30
_SEARCH_SECONDS = 1.0


def is_due(before: str) -> bool:
    """Whether the text before the cursor ends in something that completes without a Tab."""
    return bool(_NAME.fullmatch(before) or (mentions.UNFINISHED.search(before) and not before.startswith("!")))


class Completions(Completer):
    """It may be called in any thread. `workspace` gives one that no other thread uses."""

    def __init__(self, workspace: Callable[[], Workspace], tags: Callable[[], Iterable[str]]) -> None:
        self._workspace, self._tags = workspace, tags

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        with suppress(PilotageError, OSError):  # the same fault is reported when the line is sent
            for each in self._all(document.text_before_cursor):
                if each.text == safe(each.text) and not re.search(r"[\n\t]", each.text):
                    yield each

    def _all(self, before: str) -> Iterator[Completion]:
        if _NAME.fullmatch(before):
            for name, command in COMMANDS.items():
                if name.startswith(before[1:]):
                    yield Completion(f"/{name}", -len(before), display_meta=command.summary)
            for each in custom.listed(self._workspace().root):
                if each.name.startswith(before[1:]) and each.name not in COMMANDS:
                    about = one_line(f"{each.usage} {each.description}")
                    yield Completion(f"/{each.name}", -len(before), display_meta=about)
        elif match := re.fullmatch(r"/memento +(?:pin|unpin|drop) +(.*)", before):
            yield from _starting(match[1], self._tags())
        elif match := mentions.UNFINISHED.search(before):
            for target, name, where in self._targets(match[1] or match[2] or ""):
                if '"' not in target:
                    yield Completion(mentions.spelled(target), -len(match[0]), name, where)
        elif match := re.fullmatch(r"/memento +add +(.*)", before):
            yield from (
                Completion(target, -len(match[1]), name, where) for target, name, where in self._targets(match[1])
            )
        elif (match := re.fullmatch(r"/(\w+) +(?:\S+ +)*?(\S*)", before)) and match[1] in COMMANDS:
            yield from _starting(match[2], COMMANDS[match[1]].words)

    def _targets(self, typed: str) -> Iterator[tuple[str, str, str]]:
        """Each as it is pinned, then its name and its place for the menu."""
        workspace = self._workspace()
        files, (path, colon, name) = workspace.files(), typed.rpartition(":")
        if colon:
            return _symbols(workspace, [path] if path in files else [], name)
        low = typed.lower()

        def rank(file: str) -> tuple[bool, bool, int]:
            begins = file.lower().startswith(low) or file.lower().rpartition("/")[2].startswith(low)
            return not begins, file.startswith("."), file.count("/")

        paths = sorted((file for file in files if low in file.lower()), key=rank)[:_MOST]
        named = _symbols(workspace, files, typed) if re.fullmatch(r"[\w.]{2,}", typed) else ()
        return chain(((file, file, "") for file in paths), islice(named, _MOST))


def _starting(typed: str, words: Iterable[str]) -> Iterator[Completion]:
    return (Completion(word, -len(typed)) for word in words if word.startswith(typed))


def _symbols(workspace: Workspace, paths: list[str], typed: str) -> Iterator[tuple[str, str, str]]:
    """There is no index, so only files that hold the word are parsed, and a huge tree only in part."""
    low, deadline = typed.lower(), time.monotonic() + _SEARCH_SECONDS
    word = typed.rpartition(".")[2].encode("utf-8", "replace").lower()
    for path, data in workspace.scan(sorted(filter(grammar_for, paths), key=by_name.is_test)):
        if time.monotonic() > deadline:
            return
        if word in data.lower() and (grammar := grammar_for(path)):
            for name in dict.fromkeys(each.name for each in syntax.outline(grammar, data).definitions):
                if name.lower().startswith(low) or name.rpartition(".")[2].lower().startswith(low):
                    yield f"{path}:{name}", name, path
