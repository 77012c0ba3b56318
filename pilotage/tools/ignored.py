"""Telling a tree's ignored files apart: caches, build output, and the rest, on which tests may depend."""

import os
import re
from collections.abc import Iterator, Sequence

from pilotage.tools.workspace import Workspace

# Whoever uses one of these makes it again when the sources change.
_CACHE = re.compile(
    r"__pycache__|\.\w*_?cache|\.coverage.*|coverage|htmlcov|\.hypothesis|\.gradle|\.vite.*|target|.*\.log"
)
_BUILT = re.compile(r"build|dist|out|bin|obj|\.next|.*\.tsbuildinfo")


def is_cache(path: str) -> bool:
    return bool(_CACHE.fullmatch(_name(path)))


def is_built(path: str) -> bool:
    return bool(_BUILT.fullmatch(_name(path)))


def written_during(workspace: Workspace, spans: Sequence[tuple[float, float]]) -> dict[str, float]:
    """The ignored files and folders, caches aside, in which something was written within a span of time, and when."""
    found = {}
    for path in workspace.ignored() if spans else ():
        times = _change_times(os.path.join(workspace.root, path.removesuffix("/")))  # noqa: PTH118
        if latest := max((time for time in times if any(a <= time <= b for a, b in spans)), default=0):
            found[path] = latest
    return found


def _change_times(path: str) -> Iterator[float]:
    if is_cache(path):
        return
    try:
        if os.path.islink(path) or not os.path.isdir(path):  # noqa: PTH112, PTH114
            yield os.lstat(path).st_ctime
            return
        for name in os.listdir(path):  # noqa: PTH208
            yield from _change_times(f"{path}/{name}")
    except OSError:
        return


def _name(path: str) -> str:
    return path.removesuffix("/").rpartition("/")[2]
