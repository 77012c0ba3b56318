"""Paths on the command line start where the user stands; everywhere else they start at the root."""

import os
from pathlib import Path

from pilotage.tools.git.command import find_root


def from_root(folder: Path, argument: str, like: str | None = None) -> str:
    """Respell a `PATH` or `PATH:NAME`. One that does not exist from the user's folder is taken to start at the root.

    A path that is yet to be made is read in the same way as the existing one that it is `like`.
    """
    path, colon, name = argument.partition(":")
    here = (like or path).partition(":")[0]
    if not os.path.lexists(folder / here):
        return argument
    return (
        os.path.relpath(folder.resolve() / path, find_root(folder)) + ("/" if path.endswith("/") else "") + colon + name
    )
