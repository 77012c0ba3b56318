"""Mending specifiers after files have moved."""

import posixpath
from collections.abc import Mapping

from pilotage.refactor.draft import Draft
from pilotage.refactor.typescript.links import specifiers
from pilotage.refactor.typescript.modules import Modules
from pilotage.tools.suffixes import SCRIPT


def mend_after_move(draft: Draft, before: Draft, moves: Mapping[str, str]) -> None:
    """The draft has the files and the configuration as they will be. A specifier that still works is kept."""
    old, new = Modules(before), Modules(draft.frozen())
    origins = {target: source for source, target in moves.items() if source not in draft and target not in before}
    for path in [path for path in draft.origins if path.endswith(SCRIPT)]:
        file, origin, edits = draft.file(path), origins.get(path, path), []
        if path not in origins and not _may_name(file.data, moves):
            continue
        for offset, specifier in specifiers(file):
            if meant := old.resolve(origin, specifier):
                meant = moves.get(meant, meant)
                respelt = specifier if new.resolve(path, specifier) == meant else new.specifier(path, meant, specifier)
            else:
                respelt = rebased(specifier, origin, path, moves) if specifier.startswith(".") else specifier
            if respelt != specifier:
                edits.append((offset, offset + len(specifier.encode("utf-8", "surrogateescape")), respelt))
                if (
                    respelt.startswith(".")
                    and not specifier.startswith(".")
                    and meant
                    and new.package(meant) != new.package(path)
                ):
                    draft.note(
                        f"{file.place(offset)} now reaches into another package by a relative path. Export it instead."
                    )
        draft.edit(path, edits)
        for offset in (
            draft.file(path).offsets("__dirname") if posixpath.dirname(origin) != posixpath.dirname(path) else ()
        ):
            draft.mark(draft.file(path), offset)
            draft.note(f"{path} finds things from its own place, which has changed.")


def _may_name(data: bytes, moves: Mapping[str, str]) -> bool:
    """An index file can be named by a dot or an alias, and any other only by its stem."""
    stems = {posixpath.basename(path).partition(".")[0] for path in moves}
    return "index" in stems or any(stem.encode("utf-8", "surrogateescape") in data for stem in stems)


def rebased(specifier: str, origin: str, path: str, moves: Mapping[str, str]) -> str:
    """A file that we cannot see, such as a generated one, stays where it was unless its whole folder has moved."""
    meant = posixpath.normpath(posixpath.join(posixpath.dirname(origin), specifier))
    if origin == path or (len(moves) > 1 and meant.startswith(posixpath.commonpath(list(moves)) + "/")):
        return specifier
    relative = posixpath.relpath(meant, posixpath.dirname(path) or ".") + "/" * specifier.endswith("/")
    return relative if relative.startswith("..") else f"./{relative}"
