"""The working tree with other contents for some files, for a command to run in. The real tree is not written to.

Where the system allows, it is an overlay at the tree's own path. Editable installs and absolute paths then lead to
the other contents, nothing is copied, and what a build writes stays out of the real build folders. Elsewhere it is
a copy in another place, in which such an install would still lead to the real tree.
"""

import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from pilotage.records.changes import LINK, Version
from pilotage.tools.tree import ignored
from pilotage.tools.tree.folders import parents_of
from pilotage.tools.tree.workspace import Workspace

# For each path, its other version; None if it is not to be there.
Files = Mapping[str, Version | None]
_MOST_IGNORED_BYTES = 200_000_000


class OtherTree:
    """Such a tree, which commands find at `root`. `mount` has bubblewrap's options, and is empty for a copy."""

    def __init__(self, workspace: Workspace, files: Files, overlay: bool) -> None:
        self._workspace = workspace
        self._folder = tempfile.TemporaryDirectory(dir=scratch_folder(workspace), ignore_cleanup_errors=True)
        self._layer = Path(self._folder.name).resolve() / "layer" / workspace.root.name
        self._layer.mkdir(parents=True)
        self.root = workspace.root if overlay else self._layer
        self.mount = _mount(workspace.root, self._layer, self._layer.parents[1]) if overlay else ()
        self._written = self._layer.parents[1] / "upper" if overlay else self._layer
        if not overlay:
            self._copy(files)
        for path, version in files.items():
            if version:
                self._put(path, version)
        for path in sorted(_absent(workspace.root, files)) if overlay else ():
            if not any(files.get(str(folder)) for folder in PurePosixPath(path).parents):
                _hide(self._layer / path)

    def close(self) -> None:
        self._folder.cleanup()

    def written(self, path: str) -> bytes | None:
        """What a file holds here, if a command may have written it."""
        file = self._written / path
        return file.read_bytes() if file.is_file() and not file.is_symlink() else None

    def _put(self, path: str, version: Version) -> None:
        (file := self._layer / path).parent.mkdir(parents=True, exist_ok=True)
        data = self._workspace.objects.get(version.blob)
        if version.mode == LINK:
            file.symlink_to(os.fsdecode(data))
        else:
            file.write_bytes(data)
            file.chmod(stat.S_IMODE(version.mode))

    def _copy(self, replaced: Files) -> None:
        """Copy the tree, and link to dependencies. The real tree's build output is left out, and so is large data."""
        workspace, real = self._workspace, self._workspace.root
        others = sorted((os.lstat(real / path).st_size, path) for path in ignored.irreplaceable(workspace))
        room = _MOST_IGNORED_BYTES
        for path in [*workspace.files(), *(path for size, path in others if (room := room - size) >= 0)]:
            if path not in replaced and ((real / path).is_file() or (real / path).is_symlink()):
                (self._layer / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(real / path, self._layer / path, follow_symlinks=False)
        for path in workspace.ignored():
            if ignored.is_dependencies(real, path) and not os.path.lexists(link := self._layer / path):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(real / path)


@dataclass(frozen=True)
class Overlaid:
    """An overlay for a command that is not sandboxed: all else is as it is outside."""

    root: Path
    mount: tuple[str, ...]
    temporary: Path

    def wrap(self, words: list[str], folder: Path) -> list[str]:
        everything = ("--dev-bind", "/", "/", "--die-with-parent")
        return ["bwrap", *everything, *self.mount, str(self.root), "--chdir", str(folder), "--", *words]

    def environment(self) -> dict[str, str]:
        return {**os.environ, "TMPDIR": str(self.temporary)}

    def blame(self, output: str) -> str:
        return ""


def scratch_folder(workspace: Workspace) -> Path:
    (folder := workspace.objects.folder.with_name("tmp")).mkdir(exist_ok=True)
    return folder


def can_overlay(workspace: Workspace) -> bool:
    """Whether overlays work here. It takes bubblewrap 0.11, and file systems that the kernel accepts as layers."""
    return _can_overlay(workspace.root, scratch_folder(workspace))


@cache
def _can_overlay(root: Path, scratch: Path) -> bool:
    if not shutil.which("bwrap"):
        return False
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as name:
        try:
            _hide(Path(name, "layer", "hidden"))
            trial = Overlaid(root, _mount(root, Path(name, "layer"), Path(name)), scratch).wrap(["true"], root)
            return not subprocess.run(trial, capture_output=True, timeout=20, check=False).returncode
        except (OSError, subprocess.TimeoutExpired):
            return False


def _mount(root: Path, layer: Path, scratch: Path) -> tuple[str, ...]:
    upper, work = scratch / "upper", scratch / "work"
    upper.mkdir()
    work.mkdir()
    return "--overlay-src", str(root), "--overlay-src", str(layer), "--overlay", str(upper), str(work)


def _absent(root: Path, files: Files) -> set[str]:
    """The files that are not to be there, each as the outermost folder that would be left empty without them."""
    gone = {path for path, version in files.items() if not version}
    in_use = parents_of(files.keys() - gone)

    @cache
    def is_absent(path: str) -> bool:
        if path in in_use or not (folder := root / path).is_dir() or folder.is_symlink():
            return path in gone
        return all(ignored.is_cache(child.name) or is_absent(f"{path}/{child.name}") for child in folder.iterdir())

    def outermost(path: str) -> str:
        folder = path.rpartition("/")[0]
        return outermost(folder) if folder and is_absent(folder) else path

    return set(map(outermost, gone))


def _hide(file: Path) -> None:
    """Put into a layer the device that stands for a file that is not there. Any user may make one."""
    if not file.is_dir():
        file.parent.mkdir(parents=True, exist_ok=True)
        os.mknod(file, stat.S_IFCHR, 0)
