"""Mending specifiers after files have moved."""

import posixpath
import re
from collections.abc import Mapping

from pilotage.refactor.draft import Draft
from pilotage.refactor.findings import Rank
from pilotage.refactor.language import FileMove
from pilotage.refactor.typescript.links import specifiers
from pilotage.refactor.typescript.modules import Modules, may_be_own
from pilotage.tools.symbols.suffixes import SCRIPT_CODE

_OWN_PLACE = re.compile(rb"__dirname|import\.meta\.(glob|dirname)|require\.context|(import|require)\(`\.[^`]*\$\{")


def mend_after_move(draft: Draft, move: FileMove) -> None:
    mend_specifiers(draft, draft.original, move.paths)


def mend_specifiers(draft: Draft, before: Draft, moves: Mapping[str, str]) -> None:
    """Mend the specifiers that no longer work. The draft has the files and the configuration as they will be."""
    old, new = Modules(before), Modules(draft.frozen())
    origins = {target: source for source, target in moves.items() if source not in draft and target not in before}
    for path in [path for path in draft.origins if path.endswith(SCRIPT_CODE)]:
        file, origin, edits = draft.file(path), origins.get(path, path), []
        if path not in origins and not _may_name(file.data, moves):
            continue
        for offset, specifier in specifiers(file):
            if meant := old.resolve(origin, specifier):
                meant = moves.get(meant, meant)
                respelt = specifier if new.resolve(path, specifier) == meant else new.specifier(path, meant, specifier)
                became_relative = respelt.startswith(".") and not specifier.startswith(".")
                if became_relative and new.package(meant) != new.package(path):
                    draft.note(f"{path} now reaches into another package by a relative path. Export it instead.")
            elif specifier.startswith("."):
                respelt = rebased(specifier, origin, path, moves)
            else:
                if lost := next((each for each in moves if may_be_own(specifier, each)), None):
                    reason = f"This import could not be followed, and may mean what is now {moves[lost]}."
                    draft.leave(file, offset, reason, Rank.POSSIBLE)
                continue
            if respelt != specifier:
                edits.append((offset, offset + len(specifier.encode("utf-8", "surrogateescape")), respelt))
        for match in _OWN_PLACE.finditer(file.code) if posixpath.dirname(origin) != posixpath.dirname(path) else ():
            draft.leave(file, match.start(), "This finds things from the file's own place, which has changed.")
        draft.edit(path, edits)


def _may_name(data: bytes, moves: Mapping[str, str]) -> bool:
    """Whether a text may name a moved file: an index file by a dot or an alias, and any other by its stem."""
    stems = {posixpath.basename(path).partition(".")[0] for path in moves}
    return "index" in stems or any(stem.encode("utf-8", "surrogateescape") in data for stem in stems)


def rebased(specifier: str, origin: str, path: str, moves: Mapping[str, str]) -> str:
    """A specifier of a file that we cannot see. Such a file stays where it was, unless its whole folder has moved."""
    meant = posixpath.normpath(posixpath.join(posixpath.dirname(origin), specifier))
    if origin == path or (len(moves) > 1 and meant.startswith(posixpath.commonpath(list(moves)) + "/")):
        return specifier
    relative = posixpath.relpath(meant, posixpath.dirname(path) or ".") + ("/" if specifier.endswith("/") else "")
    return relative if relative.startswith("..") else f"./{relative}"
