"""Any language, through its language server. With no server, only a definition changes and its uses are leftovers."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft
from pilotage.refactor.files import Edit, File, Site
from pilotage.refactor.findings import Doubt, Rank, Uses
from pilotage.refactor.language import FileMove, SymbolMove
from pilotage.refactor.layout import renamed
from pilotage.refactor.signatures import Request
from pilotage.refactor.targets import Target
from pilotage.tools.symbols import syntax

if TYPE_CHECKING:
    from pilotage.tools.servers.server import Server

Place = tuple[str, int]
_IMPORT_LINE = re.compile(rb"\s*(pub )?(import|use|mod|package|using|require|#\s*include)\b")


@dataclass(frozen=True)
class ServedLanguage:
    suffixes: tuple[str, ...]

    def rename(self, draft: Draft, target: Target, new: str) -> None:
        refuse_collision(draft, target, new, self.suffixes)
        holders = draft.original.holders(target.word, self.suffixes)
        with draft.session(target.path, holders) as server:
            if not server:
                rename_uses(draft, without_server(draft, target, holders), new)
                return
            edits = server.rename((target.path, _offset(draft, target)), new)
            apply_rename(draft, server, target, new, holders, edits.texts)
        for source, destination in edits.moves.items():
            for path in [path for path in draft.origins if path == source or path.startswith(f"{source}/")]:
                draft.move(path, destination + path[len(source) :])

    def mend_after_move(self, draft: Draft, move: FileMove) -> None:
        path = next(path for path in move.paths if path.endswith(self.suffixes))
        with draft.session(path) as server:
            edits = server.will_move(move.source, move.target) if server else None
        for each, texts in edits.texts.items() if edits else ():
            draft.edit(move.paths.get(each, each), texts)
        if not server:
            draft.note(f"No language server answered, so only full paths were mended: {draft.servers.advice(path)}.")
        word = posixpath.basename(move.source).partition(".")[0]
        for file in draft.holders(word, self.suffixes):
            for offset in file.offsets(word):
                is_mended = edits and draft.origins[file.path] in edits.texts
                if not is_mended and _IMPORT_LINE.match(file.line_before(offset)):
                    draft.leave(file, offset, f"This may import {move.source}, which is now {move.target}.")

    def change_signature(self, draft: Draft, target: Target, request: Request) -> NoReturn:
        raise ToolError(f"{target} is not a function in Python, TypeScript or JavaScript. Set a coding goal instead.")

    def move_symbols(self, draft: Draft, move: SymbolMove) -> NoReturn:
        raise ToolError("Symbols can be moved only in Python, TypeScript and JavaScript. Set a coding goal instead.")

    def gather_into_class(self, draft: Draft, path: str, functions: list[str], owner: str) -> NoReturn:
        raise ToolError("Only Python, TypeScript and JavaScript functions can be moved into a class.")


def rename_uses(draft: Draft, uses: Uses, new: str) -> None:
    draft.leave_doubts(uses.doubts, new)
    for file in dict.fromkeys(file for file, _ in uses.proven):
        draft.edit(file.path, [renamed(node, new) for holder, node in uses.proven if holder is file])


def apply_rename(
    draft: Draft, server: "Server", target: Target, new: str, holders: list[File], texts: dict[str, list[Edit]]
) -> None:
    """Make a server's edits, and leave the names that it passed over without knowing what they mean."""
    if not texts:
        raise ToolError(f"{server.name} cannot rename {target}. Does the project build?")
    if ignored := [path for path in texts if path not in draft]:
        raise ToolError(f"{server.name} wants to edit {ignored[0]}, which git ignores. Nothing was changed.")
    if not target.parameter:
        sites = identifiers(holders, target.word)
        changed = [(file, node) for file, node in sites if _touches(texts.get(file.path, []), node)]
        draft.leave_doubts(doubts_among(server, sites, changed), new)
        if not target.word.startswith(("_", "#")) and not (target.path.endswith(".go") and target.word[0].islower()):
            draft.findings.broken.append(str(target))
    for path, edits in texts.items():
        draft.edit(path, edits)


def _touches(edits: list[Edit], node: Node) -> bool:
    return any(start < node.end_byte and node.start_byte <= end for start, end, _ in edits)


def doubts_among(server: "Server", sites: list[Site], proven: Collection[Site]) -> list[Doubt]:
    """The other sites, but for those that the server traces to something else."""
    known = {place_of(site) for site in proven}
    doubts = []
    for site, found in definitions(server, [site for site in sites if place_of(site) not in known]).items():
        if found & known:
            doubts.append(Doubt(site, f"{server.name} says that this may mean it, or something else.", Rank.LIKELY))
        elif not found and not _is_definition(*site):
            doubts.append(Doubt(site, f"{server.name} cannot tell what this name means.", Rank.POSSIBLE))
    return doubts


def definitions(server: "Server | None", sites: list[Site]) -> dict[Site, set[Place]]:
    """Where each name is defined. Nowhere if there is no server, or it cannot tell or does not read that file."""
    asked = [site for site in sites if server and server.serves(site[0].path)]
    answers = server.definitions([place_of(site) for site in asked]) if server and asked else []
    return {site: set() for site in sites} | {site: set(found) for site, found in zip(asked, answers, strict=True)}


def place_of(site: Site) -> Place:
    return site[0].path, site[1].start_byte


def identifiers(files: list[File], word: str) -> list[Site]:
    nodes = ((file, node) for file in files if file.grammar for node in file.named(word))
    return [(file, node) for file, node in nodes if "identifier" in node.type or node.type == "constant"]


def without_server(draft: Draft, target: Target, holders: list[File]) -> Uses:
    """The uses as far as no server is needed: the definition, or a parameter within its function."""
    home, advice = draft.original.file(target.path), draft.servers.advice(target.path)
    if not home.grammar:
        raise ToolError(f"There is no grammar and no language server for {target.path}: {advice}.")
    if target.parameter:
        return Uses([(home, node) for node in _plain_names(home, target.word, *_extent(draft, target))])
    draft.note(f"No language server answered, so the uses of {target.word} are leftovers. For proof: {advice}.")
    own = home, home.node_at(target.offset)
    others = [site for site in identifiers(holders, target.word) if site != own]
    rank = Rank.POSSIBLE if any(_is_definition(*site) for site in others) else Rank.LIKELY
    return Uses([own], [Doubt(site, "It takes a language server to tell what this means.", rank) for site in others])


def refuse_collision(draft: Draft, target: Target, new: str, suffixes: tuple[str, ...]) -> None:
    """Refuse a new name that a sibling has, or a function that uses the old one. Not every server checks."""
    sibling, folder = target.name.removesuffix(target.word) + new, posixpath.dirname(target.path)
    for file in draft.original.holders(new, suffixes):
        if not file.grammar:
            continue
        outline, taken = syntax.outline(file.grammar, file.code), []
        is_near = file.path == target.path or (file.path.endswith(".go") and posixpath.dirname(file.path) == folder)
        if is_near and not target.parameter:
            taken += [each.name_byte for each in outline.definitions if each.name == sibling]
        if file.path == target.path if target.parameter else "." not in target.name:
            start, end = _extent(draft, target) if target.parameter else (0, len(file.data))
            old_names, new_names = (_plain_names(file, word, start, end) for word in (target.word, new))
            users = {outline.around(node.start_point[0] + 1) for node in old_names} - {None}
            taken += [node.start_byte for node in new_names if outline.around(node.start_point[0] + 1) in users]
        if taken:
            raise ToolError(f"{new} is taken: see {file.place(taken[0])}. Choose another name.")


def _is_definition(file: File, node: Node) -> bool:
    if "definitions" not in file.memo and file.grammar:
        file.memo["definitions"] = {each.name_byte for each in syntax.outline(file.grammar, file.code).definitions}
    return node.start_byte in file.memo.get("definitions", ())


def _plain_names(file: File, word: str, start: int, end: int) -> list[Node]:
    """The identifiers so spelt in a stretch of a file, but for those after a dot."""
    inside = (node for _, node in identifiers([file], word) if start <= node.start_byte < end)
    return [node for node in inside if not (node.prev_sibling and node.prev_sibling.type in (".", "->", "::"))]


def _extent(draft: Draft, target: Target) -> tuple[int, int]:
    node = draft.original.file(target.path).node_at(target.offset)
    while node.parent and not node.child_by_field_name("body"):
        node = node.parent
    return node.byte_range


def _offset(draft: Draft, target: Target) -> int:
    """Where the target is declared. For a parameter, that is its first mention after the function's name."""
    if not target.parameter:
        return target.offset
    file, (_, end) = draft.original.file(target.path), _extent(draft, target)
    if found := [node.start_byte for node in file.named(target.parameter) if target.offset < node.start_byte < end]:
        return found[0]
    raise ToolError(f"{target.name} has no parameter {target.parameter}.")
