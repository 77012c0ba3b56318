"""The Coder's work on a batch of leftovers: it edits each one, or says why it stays."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files

from pilotage.coder import view
from pilotage.coder.coder import Assignment, Coder, Readable
from pilotage.llm.tokens import clip, estimate
from pilotage.memento.entries import Current
from pilotage.records.errors import ToolError
from pilotage.records.fragments import Entry, Fragment
from pilotage.records.leftovers import BatchAnswered, Left, Site
from pilotage.records.prompts import Ask, PromptBuilder, Reply
from pilotage.tools.changes.syntax_errors import new_syntax_errors
from pilotage.tools.symbols import syntax
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree.workspace import Workspace

MOST_IN_A_BATCH = 30
_LINES_ABOVE, _LINES_IN_A_DEFINITION, _LINES_BELOW = 6, 20, 3
_DONE_TOKENS = 600
_LINE_CHARS = 300
_LEAVE = re.compile(r"^[ \t]*:leave\b[ \t]*(?P<numbers>(?:\d+\b(?: *[,-] *(?=\d+\b))?)*)(?P<why>.*)\n?", re.MULTILINE)


@dataclass(frozen=True)
class Done:
    """What a refactoring did: in words, and as a part of its diff."""

    words: str
    diff: str


@dataclass(frozen=True)
class Request:
    task: str
    notes: str
    sites: Sequence[Site]
    done: Sequence[Done]
    memento: list[Current]
    budget: int
    readable: Readable


def next_batch(workspace: Workspace, sites: Sequence[Site], budget: int) -> tuple[Site, ...]:
    """The first sites, file by file, for as long as they fit one prompt. Those on one line stay together."""
    rank = {path: at for at, path in enumerate(dict.fromkeys(site.path for site in sites))}
    batch: list[Site] = []
    tokens = 0
    for site in sorted(sites, key=lambda site: (rank[site.path], site.line)):
        tokens += estimate(workspace.text(_surroundings(workspace, site))[:20_000])
        is_full = len(batch) >= MOST_IN_A_BATCH or rank[site.path] >= view.FILES_A_PART or tokens > budget * 0.6
        if batch and is_full and site.place != batch[-1].place:
            break
        batch.append(site)
    return tuple(batch)


def finish(workspace: Workspace, request: Request, ask: Ask, unmask: Callable[[str], str]) -> BatchAnswered:
    said: list[re.Match[str]] = []

    def without_leaves(build: PromptBuilder) -> Reply:
        reply = ask(build)
        said[:] = _LEAVE.finditer(reply.text)
        # A script needs a command, and `:w` is one that does nothing.
        return replace(reply, text=_LEAVE.sub(":w\n", reply.text))

    assignment = Assignment(request.task, request.notes, _goal(request), [], request.budget * 3, request.readable)
    coder = Coder(workspace, assignment, _part(workspace, request), without_leaves, unmask, earlier=())
    try:
        change = coder.work()
    except ToolError as error:
        return BatchAnswered(trouble=str(error))
    if errors := new_syntax_errors(workspace, change):
        return BatchAnswered(trouble=f"The Coder's edits were not written. {errors}")
    # What it was not shown, it cannot have judged.
    seen = [site for site in request.sites if site.path in coder.shown and site.line in coder.shown[site.path].lines]
    left = {
        site.number: Left(site.number, match["why"].strip(" :,-\r")[:_LINE_CHARS] or "no reason given")
        for match in said
        for site in seen
        if _names(match["numbers"], site.number)
    }
    return BatchAnswered(change, tuple(left.values()))


def _names(numbers: str, number: int) -> bool:
    spans = re.findall(r"(\d{1,9})(?: *- *(\d{1,9}))?", numbers)
    return any(int(first) <= number <= int(last or first) for first, last in spans)


def _goal(request: Request) -> str:
    room = _DONE_TOKENS // max(len(request.done), 1)
    parts = {
        "done": "\n".join(f"{clip(each.words, room)}\n{clip(each.diff, room)}".strip() for each in request.done),
        "sites": "\n".join(
            f"{site.number}. {site.place}: {site.reason}"
            + (f"\n   suggestion: {site.suggestion.strip()[:_LINE_CHARS]}" if site.suggestion else "")
            for site in request.sites
        ),
    }
    text = files(__package__).joinpath("leftovers.md").read_text("utf-8").strip()
    return re.sub(r"\{(done|sites)\}", lambda match: parts[match[1]], text)


def _part(workspace: Workspace, request: Request) -> view.Part:
    """One Coder sees the whole batch, and after it the memento as room allows."""
    lines = [Fragment(site.path, site.line, site.line, site.version) for site in request.sites]
    fragments = (*lines, *(_surroundings(workspace, site) for site in request.sites))
    parts = view.split(workspace, [Current(Entry("leftovers", pinned=True), fragments, (), "", "")], request.budget * 3)
    entries = [entry for part in parts[:1] for entry in part.entries] + request.memento
    paths = frozenset(fragment.path for entry in entries for fragment in entry.fragments)
    return view.Part(entries, paths, (), creates=False, independent=True)


def _surroundings(workspace: Workspace, site: Site) -> Fragment:
    """The lines above a use often show what its object is. What a decorator says is used in the lines below it."""
    source, start, end = workspace.source_of(site.version), site.line - _LINES_ABOVE, site.line + _LINES_BELOW
    if (grammar := grammar_for(site.path)) and (around := syntax.outline(grammar, source.data).around(site.line)):
        start = min(max(around.start, site.line - _LINES_IN_A_DEFINITION), site.line - 1)
        if site.line < around.line:
            end = min(around.end, around.line + _LINES_IN_A_DEFINITION)
    return Fragment(site.path, max(start, 1), min(end, len(source.lines)), site.version)
