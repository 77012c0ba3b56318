"""Git trees that no commit holds yet: the working tree as one, and trees made from others. The user's index is left."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pilotage.records.changes import Change, FileChange, Version
from pilotage.tools.git.command import git, names

SUBMODULE = 0o160000


@dataclass(frozen=True)
class Trees:
    """`env` makes git use an index of our own. Blobs here go by git's names, and have git's line ends."""

    root: Path
    env: dict[str, str]

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return git(self.root, *arguments, env=self.env, stdin=stdin)

    def of_working_tree(self) -> str:
        """What `git add --all` would stage."""
        index, own = _git_path(self.root, "index"), Path(self.env["GIT_INDEX_FILE"])
        own.unlink(missing_ok=True)
        if index.exists():  # it knows which ignored files are tracked, and which files are unchanged
            shutil.copy2(index, own)
        self.git("-c", "core.safecrlf=false", "-c", "core.splitIndex=false", "add", "--all")
        return self.written()

    def of_commit(self, commit: str) -> str:
        if not commit:
            return self._name("hash-object", "-t", "tree", "--stdin")
        return self._name("rev-parse", "--verify", "--end-of-options", f"{commit}^{{tree}}")

    def load(self, tree: str) -> None:
        self.git("-c", "core.splitIndex=false", "read-tree", tree)

    def written(self) -> str:
        """The tree that our index holds."""
        return self._name("write-tree")

    def changed(self, tree: str, files: Mapping[str, Version | None]) -> str:
        """A tree with other versions of some files, and without those that have none."""
        self.load(tree)
        gone = Version("0" * len(tree), 0)
        rows = (f"{(each or gone).mode:o} {(each or gone).blob}\t{path}\0" for path, each in files.items())
        self.git("update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows)))
        return self.written()

    def put(self, data: bytes) -> str:
        return self._name("hash-object", "-w", "--stdin", "--no-filters", stdin=data)

    def difference(self, old: str, new: str) -> Change:
        listed = self.git("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new)
        fields, files = names(listed), []
        for record, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = record[1:].split()
            files.append(FileChange(path, _version(old_blob, old_mode), _version(new_blob, new_mode)))
        return tuple(files)

    def _name(self, *arguments: str, stdin: bytes = b"") -> str:
        return self.git(*arguments, stdin=stdin).decode().strip()


@contextmanager
def opened(root: Path, keeps_objects: bool) -> Iterator[Trees]:
    """Unless it `keeps_objects`, nothing at all is written to the repository, and the trees end with the block."""
    with tempfile.TemporaryDirectory(prefix="pilotage-") as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index"}
        if not keeps_objects:
            Path(scratch, "objects/info").mkdir(parents=True)
            Path(scratch, "objects/info/alternates").write_bytes(bytes(_git_path(root, "objects")))
            env["GIT_OBJECT_DIRECTORY"] = f"{scratch}/objects"
        yield Trees(root, env)


def _git_path(root: Path, name: str) -> Path:
    return root / os.fsdecode(git(root, "rev-parse", "--git-path", name)).removesuffix("\n")


def _version(blob: str, mode: str) -> Version | None:
    return Version(blob, int(mode, 8)) if int(mode, 8) else None
