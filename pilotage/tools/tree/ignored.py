"""Telling apart a tree's files that git does not track: those that can be made again, and the rest."""

import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from pilotage.tools.git.command import ignored_among, tracked
from pilotage.tools.tree.workspace import Workspace

# Whoever uses one of these makes it again when the sources change.
_CACHE = re.compile(
    r"__pycache__|\.\w+_?cache|\.coverage(\..*)?|coverage|htmlcov|\.hypothesis|\.gradle|\.vite.*|target"
)
_BUILT = re.compile(r"_?build|dist|\.cache|out|bin|obj|\.next|\.nuxt|\.turbo|.*\.(tsbuildinfo|egg-info|pyc|o|class)")
_DEPENDENCIES = re.compile(r"node_modules|\.tox|\.nox|vendor|Pods")
# These are nobody's work even where no rule ignores them.
_UNMISTAKABLE = re.compile(r"node_modules|__pycache__|\.(pytest|mypy|ruff)_cache")
# A folder with one of these in it is a Python environment or a cache, whatever its name.
MARKS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
# Inside a folder that is ignored anyway, no rule says that these everyday words stand for build output.
_EVERYDAY = re.compile(r"coverage|target|build|dist|out|bin|obj|vendor")
_LOG = re.compile(r".*\.log(\.\d+)?|(.*/)?(logs?/[^/]+\.(txt|out|err|jsonl|ndjson)|nohup\.out)")


def is_log(path: str) -> bool:
    return bool(_LOG.fullmatch(path))


def is_unmistakable_name(name: str) -> bool:
    return bool(_UNMISTAKABLE.fullmatch(name))


def is_unmistakable(root: Path, path: str) -> bool:
    return is_unmistakable_name(_name(path)) or any(os.path.exists(root / path / mark) for mark in MARKS)  # noqa: PTH110


def is_cache(path: str) -> bool:
    return bool(_CACHE.fullmatch(_name(path)))


def is_remakeable(root: Path, path: str) -> bool:
    """Whether an ignored file or folder is a cache, build output or installed dependencies."""
    return is_cache(path) or bool(_BUILT.fullmatch(_name(path))) or is_dependencies(root, path)


def is_dependencies(root: Path, path: str) -> bool:
    return bool(_DEPENDENCIES.fullmatch(_name(path))) or _is_environment(root / path)


def remakeable(workspace: Workspace, paths: Collection[str], layer: Path) -> dict[str, str]:
    """Those of some files that are or lie in such a place, each with that place. `layer` holds the new ones."""
    root = workspace.root

    @cache
    def place_of(path: str) -> str:
        folder = path.rpartition("/")[0]
        if outer := place_of(folder) if folder else "":
            return outer
        if folder and _is_everyday(root, path) and _is_everyday(layer, path) and is_in_ignored(folder):
            return ""
        return path if is_remakeable(root, path) or _is_environment(layer / path) else ""

    @cache
    def is_in_ignored(folder: str) -> bool:
        return bool(ignored_among(root, [f"{folder}/any name"]))

    @cache
    def is_plain(place: str) -> bool:
        return is_unmistakable_name(_name(place)) or any(_is_environment(top / place) for top in (root, layer))

    if not (places := {path: place for path in paths if (place := place_of(path))}):
        return {}
    plain = {path for path, place in places.items() if is_plain(place)}
    chosen = (plain - tracked(root) if plain else plain) | set(ignored_among(root, sorted(places.keys() - plain)))
    return {path: places[path] for path in chosen}


def irreplaceable(workspace: Workspace) -> Iterator[str]:
    """The ignored files that cannot be made again, as far as names tell."""
    listed = set(workspace.ignored())
    # git also lists a folder in which all happens to be ignored, and then its contents.
    waiting = [path for path in listed if not any(f"{up}/" in listed for up in Path(path).parents)]
    while waiting:
        path = waiting.pop().removesuffix("/")
        is_data = listed.isdisjoint({path, f"{path}/"}) and _is_everyday(workspace.root, path)
        is_output = is_remakeable(workspace.root, path) and not is_data
        if is_output or _name(path) == ".git" or not workspace.may_hold(path):
            continue
        if (file := workspace.root / path).is_symlink() or not file.is_dir():
            yield path
        elif os.access(file, os.R_OK):
            waiting += [f"{path}/{child.name}" for child in file.iterdir()]


def written_during(workspace: Workspace, spans: Sequence[tuple[float, float]]) -> dict[str, float]:
    """The ignored files and folders, caches aside, in which something was written within a span of time, and when."""
    found = {}
    for path in workspace.ignored() if spans else ():
        times = _change_times(workspace.root, path.removesuffix("/"), with_dependencies=True)
        if latest := max((time for _, time in times if any(a <= time <= b for a, b in spans)), default=0):
            found[path] = latest
    return found


def written_since(workspace: Workspace, moment: float) -> list[str]:
    """The ignored files, caches and dependencies aside, that are no older than a moment."""
    walks = (_change_times(workspace.root, path.removesuffix("/"), False) for path in workspace.ignored())
    return sorted({path for walk in walks for path, time in walk if time >= moment})


def _change_times(root: Path, path: str, with_dependencies: bool) -> Iterator[tuple[str, float]]:
    if is_cache(path) or path.endswith(".log"):
        return
    with suppress(OSError):
        if not stat.S_ISDIR((status := os.lstat(f"{root}/{path}")).st_mode):
            yield path, status.st_ctime
        elif with_dependencies or not is_dependencies(root, path):
            for name in os.listdir(f"{root}/{path}"):  # noqa: PTH208
                yield from _change_times(root, f"{path}/{name}", with_dependencies)


def _is_everyday(root: Path, path: str) -> bool:
    return bool(_EVERYDAY.fullmatch(_name(path))) and not is_unmistakable(root, path)


def _is_environment(folder: Path) -> bool:
    return os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta")  # noqa: PTH110


def _name(path: str) -> str:
    return path.removesuffix("/").rpartition("/")[2]
