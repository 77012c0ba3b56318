"""The `locate` tool: a cheap model reads so that the Planner need not."""

import re
from collections import Counter
from contextlib import suppress
from importlib.resources import files
from itertools import chain
from math import log

from pilotage.llm.tokens import estimate
from pilotage.memento.entries import Current, lines_of
from pilotage.memento.render import render, weight
from pilotage.records.errors import ToolError
from pilotage.records.fragments import Entry, Fragment
from pilotage.records.prompts import Ask, Prompt
from pilotage.tools.symbols import by_name, syntax
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree import search
from pilotage.tools.tree.workspace import Workspace

MOST_TOKENS = 40_000
MOST_TOKENS_OF_A_FOLDER = 6000
MOST_FILES = 12
MOST_PLACES = 20


def locate(workspace: Workspace, question: str, path: str, ask: Ask) -> list[Fragment]:
    """Files are shown whole if they fit, and else by their outlines."""
    paths = _likeliest(workspace, question, search.files(workspace, path)) or [workspace.whole(path).path]
    system = files(__package__).joinpath("locate.md").read_text("utf-8")

    def build(room: int) -> Prompt:
        most = MOST_TOKENS if len(paths) == 1 else MOST_TOKENS_OF_A_FOLDER
        budget = min(most, room - estimate(system + question) - 20)
        entry = Current(Entry(path), tuple(map(workspace.whole, paths)))
        if weight(workspace, entry) > budget:
            outlines = (f for each in paths for f in by_name.outline(workspace, each) or [workspace.whole(each)])
            entry = Current(Entry(path), tuple(outlines))
        return Prompt.of(system, {"Code": render(workspace, [entry], budget).text, "Question": question})

    reply = ask(build)
    if reply.cut_off:
        raise ToolError("The reply to locate was cut off at the output limit. Ask a narrower question.")
    found = []
    for name, start, end in re.findall(r"^[-*`\s]*(.+?):(\d{1,9})(?:-(\d{1,9}))?", reply.text, re.MULTILINE):
        if name in paths:
            with suppress(ToolError):  # the model named lines that are not there
                found.append(_completed(workspace, lines_of(workspace, name, int(start), int(end or start))))
    return list(dict.fromkeys(found))[:MOST_PLACES]


def _likeliest(workspace: Workspace, question: str, paths: list[str]) -> list[str]:
    words = {word[:6].encode() for word in re.findall(r"\w{4,}", question.lower())}
    held = {
        path: {word for word in words if word in text}
        for path, data in workspace.scan(paths)
        for text in [data.lower()]
    }
    # A word that few files hold says more.
    worth = {word: log((len(held) + 1) / count) for word, count in Counter(chain(*held.values())).items()}
    scores = {
        path: sum(worth[word] * (3 if word in path.lower().encode("utf-8", "replace") else 1) for word in found)
        for path, found in held.items()
    }
    ranked = sorted(scores, key=lambda path: (not grammar_for(path), by_name.is_test(path), -scores[path]))
    return ranked[:MOST_FILES]


def _completed(workspace: Workspace, fragment: Fragment) -> Fragment:
    """The line that names a definition stands for all of it."""
    if fragment.start == fragment.end and (grammar := grammar_for(fragment.path)):
        around = syntax.outline(grammar, workspace.objects.get(fragment.version)).around(fragment.start)
        if around and around.line == fragment.start:
            return Fragment(fragment.path, around.start, around.end, fragment.version, around.name)
    return fragment
