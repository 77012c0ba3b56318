"""Finding a project's own programs: language servers and formatters, which run without approval."""

import shutil
from pathlib import PurePosixPath

from pilotage.tools.tree.workspace import Workspace

_LOCAL = ("node_modules/.bin", ".venv/bin", "venv/bin")


def find_program(workspace: Workspace, name: str, near: str = "") -> str | None:
    """A program installed in the project at or above the file `near`, or else on the PATH.

    One that is among the repository's own files is passed over: it came from the repository, not from the user.
    """
    for folder in [*PurePosixPath(near).parents] or [PurePosixPath()]:
        for path in (str(folder / local / name) for local in _LOCAL):
            if shutil.which(workspace.root / path) and path not in workspace.files():
                return str(workspace.root / path)
    return shutil.which(name)
