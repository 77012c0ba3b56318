"""File contents by hash, in a git directory of our own that the user's repository never sees."""

import hashlib
import os
import shutil
import stat
import tempfile
import zlib
from pathlib import Path

from pilotage.records.changes import LINK, Version
from pilotage.records.errors import PilotageError
from pilotage.tools.git.command import git

MAX_FILE_BYTES = 20_000_000
_CONFIG = "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tlooseCompression = 1\n[gc]\n\tauto = 0\n"
# Without these, line-end conversion and filters would make a snapshot differ from the bytes on disk.
_ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding\n"
# Left out of a folder that is no git repository, where there may be no .gitignore to say so.
_EXCLUDE = "node_modules/\n.venv/\nvenv/\n__pycache__/\n.*_cache/\n.tox/\ntarget/\n.hg/\n.svn/\n"


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def file_id(file: Path) -> str:
    """As `blob_id`, without reading all of it into memory."""
    with file.open("rb") as stream:
        head = b"blob %d\0" % os.fstat(stream.fileno()).st_size
        return hashlib.file_digest(stream, lambda: hashlib.sha1(head, usedforsecurity=False)).hexdigest()


class LostContent(PilotageError):
    """The store no longer holds a content that it was given."""


class Objects:
    """The store of contents. Objects stay loose, so that single ones are read and written without starting git."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "git"
        # HEAD is written last. A full disk may have left it empty.
        if not (self.folder / "HEAD").exists() or not (self.folder / "HEAD").stat().st_size:
            for name in ("objects", "refs", "info"):
                (self.folder / name).mkdir(parents=True, exist_ok=True)
            (self.folder / "config").write_text(_CONFIG)
            (self.folder / "info/attributes").write_text(_ATTRIBUTES)
            (self.folder / "info/exclude").write_text(_EXCLUDE)
            (self.folder / "HEAD").write_text("ref: refs/heads/none\n")

    def put(self, data: bytes) -> str:
        blob = blob_id(data)
        if not self.has(blob):
            (path := self._path(blob)).parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
                draft.write(zlib.compress(b"blob %d\0" % len(data) + data, 1))
            Path(draft.name).replace(path)
        return blob

    def keep(self, file: Path) -> Version:
        """Store a regular file or a link, of any size."""
        status = file.lstat()
        if stat.S_ISLNK(status.st_mode):
            return Version(self.put(bytes(file.readlink())), LINK)
        if status.st_size <= MAX_FILE_BYTES:
            return Version(self.put(file.read_bytes()), status.st_mode)
        if not self.has(blob := file_id(file)):
            (folder := self.folder / "large").mkdir(exist_ok=True)
            shutil.copyfile(file, folder / "draft")
            (folder / "draft").replace(folder / blob)
        return Version(blob, status.st_mode)

    def has(self, blob: str) -> bool:
        """Whether a blob is stored. A full disk or a power cut may have left its file empty."""
        return any(path.is_file() and path.stat().st_size for path in (self._path(blob), self.folder / "large" / blob))

    def large_file(self, blob: str) -> Path | None:
        """Where a content that is too large to be read into memory is kept."""
        return path if (path := self.folder / "large" / blob).is_file() else None

    def get(self, blob: str) -> bytes:
        """A blob's content. A large file reads as a few bytes that stand for it, and that count as binary."""
        try:
            return zlib.decompress(self._path(blob).read_bytes()).partition(b"\0")[2]
        except (FileNotFoundError, zlib.error):
            if self.large_file(blob):
                return b"\0" + blob.encode()
            self._path(blob).unlink(missing_ok=True)  # so that it can be stored again
            raise LostContent(
                f"The store {self.folder} has lost a file's earlier contents. New runs are not affected."
            ) from None

    def flush(self, blob: str) -> None:
        """Make a blob survive a power cut."""
        with (self.large_file(blob) or self._path(blob)).open("rb") as file:
            os.fsync(file.fileno())

    def damaged(self) -> list[Path]:
        files = (*self.folder.glob("objects/??/*"), self.folder / "snapshot")
        return [file for file in files if file.exists() and not file.stat().st_size]

    def git(self, tree: Path, *arguments: str, index: str, stdin: bytes = b"") -> bytes:
        """Run git on a working tree with our directory, our index and none of the user's configuration."""
        env = {
            "GIT_DIR": str(self.folder),
            "GIT_WORK_TREE": str(tree),
            "GIT_INDEX_FILE": str(self.folder / index),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        return git(tree, *arguments, env=env, stdin=stdin)

    def _path(self, blob: str) -> Path:
        return self.folder / "objects" / blob[:2] / blob[2:]
