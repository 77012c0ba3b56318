"""Symbolic links that point at what has moved, or that have moved themselves."""

import posixpath

from pilotage.refactor.draft import Draft
from pilotage.refactor.language import FileMove


def mend(draft: Draft, move: FileMove) -> None:
    """Keep each link pointing at the same thing, absolute or relative as it was."""
    root = str(draft.workspace.root)
    source, target = posixpath.join(root, move.source), posixpath.join(root, move.target)
    for path, origin in draft.origins.items():
        if not origin or draft.file(path).data or not (link := draft.workspace.root / origin).is_symlink():
            continue
        written = str(link.readlink())
        was, unmended = (posixpath.normpath(posixpath.join(root, each, "..", written)) for each in (origin, path))
        meant = target + was[len(source) :] if f"{was}/".startswith(f"{source}/") else was
        if meant != unmended:
            folder = posixpath.dirname(posixpath.join(root, path))
            draft.relink(path, meant if posixpath.isabs(written) else posixpath.relpath(meant, folder))
