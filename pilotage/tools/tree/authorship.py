"""Which changes between two snapshots are surely a command's own. Snapshots cannot tell who wrote a file."""

import fnmatch
import posixpath
import re
from pathlib import Path

from pilotage.records.changes import Change
from pilotage.tools import bash


def unsure(root: Path, command: str, change: Change) -> tuple[str, ...]:
    """The paths that the command does not spell out. A person may have saved any of these while it ran.

    A folder that it names stands for the files that appear or vanish in it, and not for those that are edited.
    """
    words = {word for part in bash.parts(command) for reading in part.readings for word in reading[1:]}
    words = {posixpath.normpath(word.removeprefix(f"{root}/")) for word in words}
    words |= {each for word in words for each in re.findall(r"""['"=]([^'"=\s]+)""", word)}  # as in open('a.txt')
    globs = [word for word in words if re.search(r"[*?\[]", word)]

    def is_named(path: str) -> bool:
        return path in words or any(g.count("/") == path.count("/") and fnmatch.fnmatchcase(path, g) for g in globs)

    return tuple(
        file.path
        for file in change
        if not is_named(file.path)
        if (file.before and file.after) or not any(is_named(str(up)) for up in Path(file.path).parents[:-1])
    )
