"""The four refactorings: what they refuse, which language's code does the work, and the report."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pilotage.records.changes import Change
from pilotage.records.errors import ToolError
from pilotage.records.reports import Leftover, Report
from pilotage.refactor import alignment, by_server, formatting, mentions, targets
from pilotage.refactor.draft import Draft
from pilotage.refactor.keywords import is_keyword
from pilotage.refactor.python import (
    gather as python_gather,
    move_file as python_move_file,
    move_symbols as python_move_symbols,
    rename as python_rename,
    signature as python_signature,
)
from pilotage.refactor.signatures import Request
from pilotage.refactor.targets import CycleError, Helpers, Target
from pilotage.refactor.typescript import (
    gather as script_gather,
    move_file as script_move_file,
    move_symbols as script_move_symbols,
    rename as script_rename,
    signature as script_signature,
)
from pilotage.tools.grammars import grammar_for
from pilotage.tools.search import on_lines
from pilotage.tools.servers.pool import Servers
from pilotage.tools.suffixes import PYTHON, SCRIPT, family
from pilotage.tools.workspace import Workspace

MAX_LEFTOVERS = 500


@dataclass(frozen=True)
class Refactoring:
    change: Change
    report: Report


def rename_symbol(workspace: Workspace, servers: Servers, symbol: str, new: str) -> Refactoring:
    draft = Draft(workspace)
    target = targets.resolve(draft, symbol)
    _check_name(new, target.path)
    if new == target.word:
        raise ToolError(f"{target} has that name already, so nothing would change.")
    suffixes = family(target.path)
    if target.parameter and suffixes in (PYTHON, SCRIPT):
        by = _change_signature(draft, servers, target, Request(rename={target.parameter: new}))
    elif suffixes in (PYTHON, SCRIPT):
        by = (python_rename if suffixes == PYTHON else script_rename).rename(draft, servers, target, new)
    else:
        by = by_server.rename(draft, servers, target, new, suffixes)
    alignment.realign(draft)
    if not target.parameter:
        mentions.list_leftovers(draft, target.word)
        mentions.list_built_names(draft, target.word, suffixes)
    return _finished(draft, f"Renamed {target} to {new}", by, [target.word], suffixes)


def change_signature(workspace: Workspace, servers: Servers, symbol: str, request: Request) -> Refactoring:
    draft = Draft(workspace)
    target = targets.resolve(draft, symbol)
    for name in request.rename.values():
        _check_name(name, target.path)
    if target.parameter or family(target.path) not in (PYTHON, SCRIPT):
        raise ToolError(f"{target} is not a function in Python, TypeScript or JavaScript. Set a coding goal instead.")
    by = _change_signature(draft, servers, target, request)
    if not (request.add or request.remove or request.order or request.values):
        alignment.realign(draft)
    mentions.list_leftovers(draft, target.word, calls_only=True)
    mentions.list_built_names(draft, target.word, family(target.path))
    if family(target.path) == SCRIPT:
        by_server.mark_new_errors(draft, servers, target.path)
    return _finished(draft, f"Changed the signature of {target}", by, [target.word], family(target.path))


def move_file(workspace: Workspace, servers: Servers, source: str, target: str) -> Refactoring:
    """A target that ends in a slash is the folder to move into."""
    draft, into = Draft(workspace), target.endswith("/")
    source = workspace.resolve(source, follow_link=False)
    target = workspace.resolve(
        posixpath.join(target, posixpath.basename(source)) if into else target, follow_link=False
    )
    moves = {
        path: target + path[len(source) :] for path in draft.origins if path == source or path.startswith(f"{source}/")
    }
    if not moves:
        raise ToolError(f"{workspace.whole(source).path} is ignored by git. Move it with a shell command.")
    if (workspace.root / target).exists() or (workspace.root / target).is_symlink():
        raise ToolError(f"{target} exists already. Name a new path, or end a folder's name with / to move into it.")
    if target.startswith(f"{source}/") or any((workspace.root / source).rglob(".git")):
        raise ToolError(f"{source} cannot be moved into itself, nor while it holds another git repository.")
    by = _move_by_server(draft, servers, source, target, moves)
    for old, new in moves.items():
        draft.move(old, new)
    if any(path.endswith(PYTHON) for path in moves):
        python_move_file.mend_after_move(draft, source, target, moves)
    mentions.rewrite_paths(draft, {source: target}, skip=SCRIPT)
    script_move_file.mend_after_move(draft, draft.original, moves)
    word = re.sub(r"(/__init__|/index)?\.[^/]*$", "", source).rpartition("/")[2]
    mentions.list_leftovers(draft, word, but=target)
    if stay := [path for path in workspace.ignored() if path.startswith(f"{source}/") and "__pycache__" not in path]:
        draft.note(f"What git ignores stays behind, such as {stay[0]}.")
    return _finished(draft, f"Moved {source} to {target}", by, [word], family(next(iter(moves))))


def move_symbols(
    workspace: Workspace, symbols: Sequence[str], target: str, reexport: bool, helpers: bool, into_class: str
) -> Refactoring:
    """A path among the symbols stands for all that is in that file."""
    try:
        return _move_symbols(Draft(workspace), symbols, target, reexport, "along" if helpers else "unasked", into_class)
    except ToolError as error:
        if helpers:  # it may be they that make a cycle, or whose names are taken
            draft = Draft(workspace)
            why = (
                "make an import cycle." if isinstance(error, CycleError) else f"fail: {str(error).partition('. ')[0]}."
            )
            draft.note(f"The helpers stay where they are, because moving them would {why}")
            with suppress(ToolError):
                return _move_symbols(draft, symbols, target, reexport, "staying", into_class)
        raise


def _move_symbols(
    draft: Draft, symbols: Sequence[str], target: str, reexport: bool, helpers: Helpers, into_class: str
) -> Refactoring:
    workspace = draft.workspace
    target = workspace.resolve(target)
    wanted = _by_source(draft, symbols)
    if (suffixes := family(target)) not in (PYTHON, SCRIPT) or any(family(source) != suffixes for source in wanted):
        raise ToolError("Symbols can be moved between Python files, or between TypeScript and JavaScript files.")
    if target not in draft and (workspace.root / target).exists():
        raise ToolError(f"{target} is a folder, or ignored by git. Name a module.")
    if into_class and reexport:
        raise ToolError("Methods cannot be re-exported. Choose either into_class or reexport.")
    moved: list[str] = []
    for source, names in wanted.items():
        if source == target and not (into_class and names):
            raise ToolError(f"{', '.join(names) or 'That'} is in {target} already, so nothing would change.")
        move = python_move_symbols.move_symbols if suffixes == PYTHON else script_move_symbols.move_symbols
        moved += names if source == target else move(draft, source, names, target, reexport, helpers)
    if into_class:
        _check_name(into_class, target)
        functions = [name for names in wanted.values() for name in names] or moved
        (python_gather if suffixes == PYTHON else script_gather).gather(draft, target, functions, into_class)
    for source in wanted:
        mentions.list_stale_homes(draft, moved, re.sub(r"(/__init__|/index)?\.[^/]*$", "", source).rpartition("/")[2])
    listed = ", ".join(moved[:60]) + f" and {len(moved) - 60} more" * (len(moved) > 60)
    gone = "".join(f", and deleted {source}" for source in wanted if source not in draft)
    return _finished(
        draft, f"Moved {listed} to {target}{f':{into_class}' * bool(into_class)}{gone}", "", moved, suffixes
    )


def _by_source(draft: Draft, symbols: Sequence[str]) -> dict[str, list[str]]:
    if not symbols:
        raise ToolError("No symbol was given.")
    wanted: dict[str, list[str]] = {}
    for symbol in symbols:
        if ":" not in symbol and grammar_for(symbol):
            wanted.setdefault(draft.workspace.whole(symbol).path, [])
            continue
        if "." in (found := targets.resolve(draft, symbol)).name or found.parameter:
            raise ToolError(f"{found} is not at the top level of its file, so it cannot be moved on its own.")
        wanted.setdefault(found.path, []).append(found.name)
    if broken := [path for path in wanted if draft.file(path).root.has_error and family(path) == PYTHON]:
        raise ToolError(f"{broken[0]} has a syntax error, so its symbols cannot be told apart. Mend it first.")
    return wanted


def _change_signature(draft: Draft, servers: Servers, target: Target, request: Request) -> str:
    function, is_python = Target(target.path, target.name, target.offset), family(target.path) == PYTHON
    breaking = request.moves_arguments or (request.rename and is_python)
    if breaking and not any(part.startswith("_") and part != "__init__" for part in function.name.split(".")):
        draft.broken.append(f"the parameters of {function}")
    change = python_signature.change_signature if is_python else script_signature.change_signature
    return change(draft, servers, function, request)


def _move_by_server(draft: Draft, servers: Servers, source: str, target: str, moves: dict[str, str]) -> str:
    """For languages whose imports we do not follow ourselves."""
    path = next(
        (
            path
            for path in moves
            if family(path) not in (PYTHON, SCRIPT) and (grammar_for(path) or servers.candidates(path))
        ),
        None,
    )
    if not path:
        return ""
    with servers.session(path) as server:
        edits = server.will_move(source, target) if server else None
    for each, texts in edits.texts.items() if edits else ():
        draft.edit(each, texts)
    if not (server and edits and edits.texts):
        why = (
            f"{server.name} offers no edits for this move"
            if server
            else f"there is no language server ({servers.advice(path)})"
        )
        draft.note(f"Only full paths to {source} were mended, because {why}.")
    word = posixpath.basename(source).partition(".")[0]
    for file in draft.holders(word, family(path)):
        for offset in file.offsets(word):
            if re.match(
                rb"\s*(pub )?(import|use|mod|package|using|require|#\s*include)\b",
                file.data[file.line_start(offset) : offset],
            ):
                draft.mark(file, offset)
    return server.name if server and edits else ""


def _check_name(name: str, path: str) -> None:
    valid = name.replace("$", "_").lstrip("#").isidentifier() if family(path) == SCRIPT else name.isidentifier()
    if not (valid or (path.endswith(".rb") and name.rstrip("?!").isidentifier())):
        raise ToolError(f"{name!r} is not a valid name. Give the new name alone, with no path or dots.")
    if is_keyword(name, path):
        raise ToolError(f"{name} is a keyword. Choose another name.")


def _finished(draft: Draft, what: str, by: str, words: list[str], suffixes: tuple[str, ...]) -> Refactoring:
    for word in words:
        mentions.note_unparsed(draft.original, word, suffixes)
    formatting.format_touched(draft)
    if not (change := draft.change()):
        raise ToolError("Nothing would change.")
    leftovers: list[Leftover] = []
    for path in sorted(
        (path for path in draft.marks if draft.marks[path]), key=lambda path: (not grammar_for(path), path)
    ):
        lines = (draft.file(path).data.count(b"\n", 0, offset) + 1 for offset in draft.marks[path])
        leftovers += [Leftover(**vars(each)) for each in on_lines(draft.workspace, path, draft.content(path), lines)]
    files = len({draft.origins.get(file.path) or file.path for file in change})
    head = f"{what}: {files} file{'s' * (files != 1)}, by {by or 'tree-sitter'}."
    if len(leftovers) > MAX_LEFTOVERS:
        draft.note(f"Only {MAX_LEFTOVERS} of {len(leftovers)} leftover mentions are listed.")
    notes = list(dict.fromkeys(draft.notes + draft.original.notes))
    summary = "\n".join([head, *notes[:12], *[f"And {len(notes) - 12} more such notes."] * (len(notes) > 12)])
    return Refactoring(change, Report(summary, tuple(draft.broken), tuple(leftovers[:MAX_LEFTOVERS])))
