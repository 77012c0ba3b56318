"""The four refactorings: what they refuse, and which language does the work."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from pilotage.records.errors import ToolError
from pilotage.refactor import alignment, mentions, paths, report, symlinks, targets
from pilotage.refactor.draft import Draft
from pilotage.refactor.keywords import is_keyword
from pilotage.refactor.language import CycleError, FileMove, Language, SymbolMove
from pilotage.refactor.lsp import ServedLanguage
from pilotage.refactor.python.backend import Python
from pilotage.refactor.report import Refactoring
from pilotage.refactor.signatures import Request
from pilotage.refactor.targets import Target
from pilotage.refactor.typescript.backend import TypeScript
from pilotage.tools.servers.pool import Servers
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.symbols.suffixes import PYTHON, PYTHON_CODE, SCRIPT, SCRIPT_CODE, family
from pilotage.tools.tree.ignored import irreplaceable, is_log
from pilotage.tools.tree.workspace import Workspace

LANGUAGES: tuple[Language, ...] = (Python(), TypeScript())
_MOST_NAMED = 60


def language_of(path: str) -> Language:
    return next((each for each in LANGUAGES if path.endswith(each.suffixes)), ServedLanguage(family(path)))


def rename_symbol(workspace: Workspace, servers: Servers, symbol: str, new: str, in_prose: bool = False) -> Refactoring:
    """Rename a symbol. With `in_prose`, the name also changes where comments and docs mention it."""
    draft = Draft(workspace, servers)
    target = targets.resolve(draft, symbol)
    language = language_of(target.path)
    _check_name(new, target.path)
    if new == target.word:
        raise ToolError(f"{target} has that name already, so nothing would change.")
    if target.parameter and language in LANGUAGES:
        _change_signature(draft, replace(target, parameter=""), Request(rename={target.parameter: new}))
    else:
        language.rename(draft, target, new)
    alignment.realign(draft)
    if not target.parameter:
        mentions.after_rename(draft, target, new, language.suffixes, in_prose)
    return report.finish(draft, f"Renamed {target} to {new}", [target.short_name], language.suffixes)


def change_signature(workspace: Workspace, servers: Servers, symbol: str, request: Request) -> Refactoring:
    draft = Draft(workspace, servers)
    target = targets.resolve(draft, symbol)
    for name in request.rename.values():
        _check_name(name, target.path)
    if target.parameter:
        raise ToolError(f"{target} is a parameter. Name its function, {target.path}:{target.name}.")
    _change_signature(draft, target, request)
    if not (request.add or request.remove or request.order or request.values):
        alignment.realign(draft)
    suffixes = language_of(target.path).suffixes
    return report.finish(draft, f"Changed the signature of {target}", [target.short_name], suffixes)


def _change_signature(draft: Draft, function: Target, request: Request) -> None:
    language = language_of(function.path)
    language.change_signature(draft, function, request)
    breaks_callers = request.moves_arguments or (request.rename and function.path.endswith(PYTHON_CODE))
    if breaks_callers and not any(part.startswith("_") and part != "__init__" for part in function.name.split(".")):
        draft.findings.broken.append(f"the parameters of {function}")
    if breaks_callers or request.values:
        mentions.after_signature_change(draft, function, language.suffixes)


def move_file(workspace: Workspace, servers: Servers, source: str, target: str) -> Refactoring:
    """Move a file or a folder. A target that ends in a slash is the folder to move into."""
    draft = Draft(workspace, servers)
    move = _file_move(draft, source, target)
    for old, new in move.paths.items():
        draft.move(old, new)
    served = (language_of(path) for path in move.paths if grammar_for(path) or servers.candidates(path))
    languages = list(dict.fromkeys([*(each for each in served if each not in LANGUAGES), *LANGUAGES]))
    paths.rewrite_file_path(draft, move.source, move.target, in_code=False)  # settings decide what imports mean
    for language in languages:
        language.mend_after_move(draft, move)
    symlinks.mend(draft, move)
    paths.rewrite_file_path(draft, move.source, move.target, in_code=True)
    mentions.after_file_move(draft, move.source, move.target)
    draft.findings.unread += [f"{path}: git ignores it, so it stays behind" for path in _left_behind(workspace, move)]
    suffixes = tuple({suffix for path in move.paths for suffix in language_of(path).suffixes})
    return report.finish(draft, f"Moved {move.source} to {move.target}", [paths.module_word(move.source)], suffixes)


def _left_behind(workspace: Workspace, move: FileMove) -> list[str]:
    """The ignored files that the moved code may need. To move them could bring them out from under git's rule."""
    if not (inside := tuple(path for path in workspace.ignored() if path.startswith(f"{move.source}/"))):
        return []
    needed = [path for path in irreplaceable(workspace) if not is_log(path) and not path.endswith(".DS_Store")]
    return [place for place in inside if any(path.startswith(place) for path in needed)]


def _file_move(draft: Draft, source: str, target: str) -> FileMove:
    workspace = draft.workspace
    source = workspace.resolve(source, follow_link=False)
    target = posixpath.join(target, posixpath.basename(source)) if target.endswith("/") else target
    target = workspace.resolve(target, follow_link=False)
    inside = [path for path in draft.origins if path == source or path.startswith(f"{source}/")]
    if not inside:
        raise ToolError(f"{workspace.whole(source).path} is ignored by git. Move it with a shell command.")
    if (workspace.root / target).exists() or (workspace.root / target).is_symlink():
        raise ToolError(f"{target} exists already. Name a new path, or end a folder's name with / to move into it.")
    if target.startswith(f"{source}/") or any((workspace.root / source).rglob(".git")):
        raise ToolError(f"{source} cannot be moved into itself, nor while it holds another git repository.")
    return FileMove(source, target, {path: target + path[len(source) :] for path in inside})


def move_symbols(
    workspace: Workspace,
    servers: Servers,
    symbols: Sequence[str],
    target: str,
    reexport: bool = False,
    helpers: bool = False,
    into_class: str = "",
) -> Refactoring:
    """Move symbols to another module. A path among them stands for all that is in that file."""
    draft, target = Draft(workspace, servers), workspace.resolve(target)
    wanted = _by_source(draft, symbols)
    moves = [SymbolMove(path, wanted[path], target, reexport, "along" if helpers else "unasked") for path in wanted]
    _check_moves(draft, moves, into_class)
    try:
        return _move_symbols(draft, moves, into_class)
    except ToolError as error:
        if helpers:  # it may be they that make a cycle, or whose names are taken
            draft = Draft(workspace, servers)
            why = "make an import cycle" if isinstance(error, CycleError) else f"fail: {str(error).partition('. ')[0]}"
            draft.note(f"The helpers stay where they are, because moving them would {why}.")
            with suppress(ToolError):
                return _move_symbols(draft, [replace(move, helpers="staying") for move in moves], into_class)
        raise


def _move_symbols(draft: Draft, moves: list[SymbolMove], into_class: str) -> Refactoring:
    target, moved = moves[0].target, list[str]()
    language = language_of(target)
    for move in moves:
        moved += move.names if move.source == target else language.move_symbols(draft, move)
    if into_class:
        language.gather_into_class(draft, target, [name for move in moves for name in move.names] or moved, into_class)
    what = ", ".join(moved[:_MOST_NAMED]) + (f" and {len(moved) - _MOST_NAMED} more" if moved[_MOST_NAMED:] else "")
    what = f"Moved {what} to {target}:{into_class}" if into_class else f"Moved {what} to {target}"
    for source in (move.source for move in moves):
        mentions.after_symbol_move(draft, moved, source, language.suffixes)
        if source not in draft:
            symlinks.mend(draft, FileMove(source, target, {source: target}))
            for in_code in (False, True):
                paths.rewrite_file_path(draft, source, target, in_code)
            mentions.after_file_move(draft, source, target)
            what += f", and deleted {source}"
    return report.finish(draft, what, moved, language.suffixes)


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
    return wanted


def _check_moves(draft: Draft, moves: list[SymbolMove], into_class: str) -> None:
    for move in moves:
        if family(move.target) not in (PYTHON, SCRIPT) or family(move.source) != family(move.target):
            raise ToolError("Symbols can be moved between Python modules, or TypeScript and JavaScript modules.")
        if move.target not in draft and (draft.workspace.root / move.target).exists():
            raise ToolError(f"{move.target} is a folder, or ignored by git. Name a module.")
        if move.source == move.target and not (into_class and move.names):
            raise ToolError(f"{', '.join(move.names) or 'That'} is in {move.target} already, so nothing would change.")
        if into_class and move.reexport:
            raise ToolError("Methods cannot be re-exported. Choose either into_class or reexport.")
    if into_class:
        _check_name(into_class, moves[0].target)


def _check_name(name: str, path: str) -> None:
    plain = name.replace("$", "_").lstrip("#") if path.endswith(SCRIPT_CODE) else name
    if not (re.sub(r"[?!]$", "", plain) if path.endswith(".rb") else plain).isidentifier():
        raise ToolError(f"{name!r} is not a valid name. Give the new name alone, with no path or dots.")
    if is_keyword(name, ".ts" if path.endswith(SCRIPT_CODE) else path):
        raise ToolError(f"{name} is a keyword. Choose another name.")
