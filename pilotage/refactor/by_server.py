"""Refactorings that rest on a language server, and what can still be done by name when there is none."""

from contextlib import suppress

from tree_sitter import Node

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft, File
from pilotage.refactor.layout import renamed
from pilotage.refactor.targets import Target
from pilotage.refactor.typescript.ties import Ties
from pilotage.tools import symbols, syntax
from pilotage.tools.grammars import grammar_for
from pilotage.tools.servers import diagnostics
from pilotage.tools.servers.pool import Servers
from pilotage.tools.suffixes import SCRIPT

Site = tuple[File, Node]


def rename(draft: Draft, servers: Servers, target: Target, new: str, suffixes: tuple[str, ...]) -> str:
    holders = draft.original.holders(target.word, suffixes)
    _refuse_collision(draft, target, new, suffixes)
    with servers.session(target.path, [(file.path, file.data) for file in holders]) as server:
        if not server:
            for file, nodes in _by_file(_by_name(draft, servers, target, suffixes)).items():
                draft.edit(file.path, [renamed(node, new) for node in nodes])
            return ""
        if suffixes == SCRIPT:
            ties = Ties(draft.original, server, target, new)
            ties.report(draft)
            texts, moves = ties.texts(), {}
        else:
            edits = server.rename((target.path, _offset(draft, target)), new)
            texts, moves = edits.texts, edits.moves
        if not texts:
            raise ToolError(f"{server.name} cannot rename {target}. Does the project build?")
        changed = {(path, start, end) for path, each in texts.items() for start, end, _ in each}
        others = [
            (file, node)
            for file, node in _identifiers(holders, target.word)
            if not target.parameter
            and not any(p == file.path and a < node.end_byte and node.start_byte <= b for p, a, b in changed)
        ]
        _mark_untyped(
            draft, others, server.definitions([(file.path, node.start_byte) for file, node in others]), changed
        )
    for path, each in texts.items():
        if path not in draft:
            raise ToolError(f"{server.name} wants to edit {path}, which git ignores. Nothing was changed.")
        draft.edit(path, each)
    for source, destination in moves.items():
        for path in [path for path in draft.origins if path == source or path.startswith(f"{source}/")]:
            draft.move(path, destination + path[len(source) :])
    if (
        not target.parameter
        and not target.word.startswith(("_", "#"))
        and not (target.path.endswith(".go") and target.word[0].islower())
    ):
        draft.broken.append(str(target))
    return server.name


def references(draft: Draft, servers: Servers, target: Target, suffixes: tuple[str, ...]) -> tuple[list[Site], str]:
    """The names that mean the target, its own included, and the server that said so."""
    holders = draft.original.holders(target.word, suffixes)
    with servers.session(target.path, [(file.path, file.data) for file in holders]) as server:
        if not server:
            return _by_name(draft, servers, target, suffixes), ""
        found = set(server.references((target.path, target.offset)))
        sites = _identifiers(holders, target.word)
        # What would have to share a new name has to share a new signature.
        ties = Ties(draft.original, server, target, f"{target.word}_tried")
        found |= {(file.path, node.start_byte) for file, node in sites if ties.covers(file.path, node.start_byte)}
        others = [(file, node) for file, node in sites if (file.path, node.start_byte) not in found]
        answers = server.definitions([(file.path, node.start_byte) for file, node in others])
        _mark_untyped(draft, others, answers, {(path, offset, offset) for path, offset in found})
    return [site for site in sites if site not in others], server.name


def mark_new_errors(draft: Draft, servers: Servers, path: str) -> None:
    """Calls that are all mended can still upset an overload, or the order in which types are inferred."""
    with suppress(ToolError), servers.session(path) as server:
        if not server:
            return
        paths = [each for each in sorted(draft.touched) if server.serves(each)][: diagnostics.MOST_FILES]
        before, after = ({p: tree.file(p).data for p in paths} for tree in (draft.original, draft))
        for error in (new := diagnostics.added(server, before, after)):
            draft.mark(draft.file(error.path), error.offset)
        for error in new[:3]:
            first = error.message.partition("\n")[0][:200]
            draft.note(f"{server.name} sees a new error at {error.path}:{error.line}: {first}")


def unsure(draft: Draft, file: File, node: Node, why: str) -> None:
    unsure_at(draft, file, node.start_byte, why)


def unsure_at(draft: Draft, file: File, offset: int, why: str) -> None:
    """Mark a place, and give the reason once."""
    draft.mark(file, offset)
    if not any(note.startswith(why) for note in draft.notes):
        draft.note(f"{why}: see {file.place(offset)}.")


def _mark_untyped(
    draft: Draft, sites: list[Site], answers: list[list[tuple[str, int]]], mine: set[tuple[str, int, int]]
) -> None:
    starts = {(path, start) for path, start, _ in mine}
    for (file, node), found in zip(sites, answers, strict=True):
        if (not found and not _is_definition(file, node)) or starts & set(found):
            unsure(
                draft,
                file,
                node,
                "Some uses of the name were left alone, because the server cannot tell what they mean",
            )


def _identifiers(files: list[File], word: str) -> list[Site]:
    return [
        (file, node)
        for file in files
        if grammar_for(file.path)
        for node in file.named(word)
        if "identifier" in node.type or node.type == "constant"
    ]


def _is_definition(file: File, node: Node) -> bool:
    grammar = grammar_for(file.path)
    definitions = syntax.outline(grammar, file.data).definitions if grammar else ()
    return any(each.name_byte == node.start_byte for each in definitions)


def _by_file(sites: list[Site]) -> dict[File, list[Node]]:
    return {
        file: [node for holder, node in sites if holder is file] for file in dict.fromkeys(file for file, _ in sites)
    }


def _by_name(draft: Draft, servers: Servers, target: Target, suffixes: tuple[str, ...]) -> list[Site]:
    """With no server, every identifier of that name is taken to mean it, unless something else is so called."""
    holders = draft.original.holders(target.word, suffixes)
    advice = f"It takes a language server to tell them apart: {servers.advice(target.path)}."
    if not grammar_for(target.path):
        raise ToolError(f"There is no grammar and no language server for {target.path}: {servers.advice(target.path)}.")
    if target.parameter:
        home, (start, end) = draft.original.file(target.path), _extent(draft, target)
        return [
            (home, node)
            for node in home.named(target.word)
            if node.type == "identifier" and start <= node.start_byte < end and not _follows_dot(node)
        ]
    found = symbols.definitions_in(draft.workspace, [(file.path, file.data) for file in holders], target.word)
    # A constructor has its class's name, and C declares in a header what it defines elsewhere.
    rivals = [
        each
        for each in found
        if each.name not in (target.name, f"{target.name}.{target.word}")
        or (each.path != target.path and not suffixes[0].startswith(".c"))
    ]
    if rivals:
        raise ToolError(f"{rivals[0].path}:{rivals[0].name} has the same name as {target}. {advice}")
    draft.note(
        f"No language server answered, so every identifier {target.word} was taken to mean it. For proof: "
        f"{servers.advice(target.path)}."
    )
    sites = _identifiers(holders, target.word)
    is_member = "." in target.name and target.path.endswith((".ts", ".tsx", ".js", ".jsx"))
    return [
        (file, node)
        for file, node in sites
        if not is_member or ("property" in node.type and "shorthand" not in node.type)
    ]


def _follows_dot(node: Node) -> bool:
    return bool(node.prev_sibling and node.prev_sibling.type in (".", "->", "::"))


def _extent(draft: Draft, target: Target) -> tuple[int, int]:
    node = draft.original.file(target.path).node_at(target.offset)
    while node.parent and not node.child_by_field_name("body"):
        node = node.parent
    return node.byte_range


def _offset(draft: Draft, target: Target) -> int:
    """A parameter is declared at its first mention after the function's name."""
    if not target.parameter:
        return target.offset
    file, (_, end) = draft.original.file(target.path), _extent(draft, target)
    if found := [node.start_byte for node in file.named(target.parameter) if target.offset < node.start_byte < end]:
        return found[0]
    raise ToolError(f"{target.name} has no parameter {target.parameter}.")


def _refuse_collision(draft: Draft, target: Target, new: str, suffixes: tuple[str, ...]) -> None:
    """Not every server checks. The new name may not be a sibling's, nor be in use in a function that uses the old."""
    sibling, folder = target.name.removesuffix(target.word) + new, target.path.rpartition("/")[0]
    for file in draft.original.holders(new, suffixes):
        if not (grammar := grammar_for(file.path)):
            continue
        outline = syntax.outline(grammar, file.data)
        near = file.path == target.path or (file.path.endswith(".go") and file.path.rpartition("/")[0] == folder)
        taken = [
            each.name_byte for each in outline.definitions if near and each.name == sibling and not target.parameter
        ]
        if target.parameter or "." not in target.name:
            start, end = _extent(draft, target) if target.parameter else (0, len(file.data))
            plain = {
                word: [n for _, n in _identifiers([file], word) if start <= n.start_byte < end and not _follows_dot(n)]
                for word in (target.word, new)
            }
            users = (
                {outline.around(node.start_point[0] + 1) for node in plain[target.word]}
                if near or not target.parameter
                else set()
            )
            taken += [
                node.start_byte for node in plain[new] if outline.around(node.start_point[0] + 1) in users - {None}
            ]
        if taken:
            raise ToolError(f"{new} is taken: see {file.place(taken[0])}. Choose another name.")
