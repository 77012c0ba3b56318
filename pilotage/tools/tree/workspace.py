"""A working tree: which paths belong to it, and reading them. No path leads outside the root or into `.git`."""

import difflib
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from pilotage.places import private_folder
from pilotage.records.changes import LINK, FileChange, Version
from pilotage.records.errors import ToolError
from pilotage.records.fragments import Fragment
from pilotage.tools.git.command import GitError, git, names, tracked
from pilotage.tools.text import globs, notebooks
from pilotage.tools.text.source import Source, is_binary
from pilotage.tools.tree.objects import MAX_FILE_BYTES as MAX_FILE_BYTES, Objects

MAX_FILES = 500_000
_READ_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
# In a home folder, these hold keys and logins.
_PRIVATE = ".ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .password-store .config/gh .config/gcloud"


class Workspace:
    """A working tree. `store` is our own data folder. Should it lie inside the tree, it is no part of it.

    Nor are the paths that the `exclude` globs match. Of a tree that holds the user's home folder, only tracked files
    are listed, and its `private` paths are never read.

    A notebook is read as the text of its cells: that is what `scan` gives and what a fragment's version names.
    A Version in a Change always names the file's own bytes.

    `opened` has the path, where known, and the blob of each file that was read and is yet to be searched for secrets.
    """

    def __init__(self, root: Path, objects: Objects, store: Path, exclude: Iterable[str] = ()) -> None:
        self.root = root
        self.exclude = [globs.compiled(glob) for glob in exclude]
        home = Path.home().resolve()
        inside = _PRIVATE.split() if home.is_relative_to(root) else []
        self.private = [(home / name).relative_to(root).as_posix() for name in inside]
        self._store = f"{store.resolve()}/"
        self.objects = objects
        self.source_of = lru_cache(256)(self._source_of)
        self._cells_of = lru_cache(256)(self._store_cells)
        self.opened: set[tuple[str, str]] = set()
        self._files: list[str] | None = None
        self._ignored: list[str] | None = None
        self._repositories: list[str] = []

    def resolve(self, path: str, follow_link: bool = True) -> str:
        """The path of the real file, relative to the root."""
        given = self.root / path
        try:
            real = given.resolve() if follow_link or given.name == ".." else given.parent.resolve() / given.name
        except (OSError, RuntimeError, ValueError) as error:
            raise ToolError(f"{path!r:.200} is not a usable path: {error}.") from None
        if not real.is_relative_to(self.root):
            raise ToolError(f"{path} is outside the repository's root. Use a path below {self.root}.")
        relative = real.relative_to(self.root)
        if any(part.lower() == ".git" for part in relative.parts):
            raise ToolError(f"{path} is git's own. Use a git command instead.")
        if self._is_ours(str(real)):
            raise ToolError(f"{path} is in Pilotage's own data folder.")
        if self.excludes(relative.as_posix()):
            raise ToolError(f"{path} is hidden by the setting `exclude`. Do without it.")
        return relative.as_posix()

    def is_behind_link(self, path: str) -> bool:
        """Whether one of the folders in a path is a link."""
        folder = str((self.root / path).parent)
        return os.path.realpath(folder) != folder or os.path.islink(folder)  # noqa: PTH114

    def excludes(self, path: str) -> bool:
        is_private = any(f"{path}/".startswith(f"{each}/") for each in self.private)
        return is_private or any(glob.fullmatch(path) for glob in self.exclude)

    def may_hold(self, path: str) -> bool:
        return not (self.excludes(path) or self.is_store(path))

    def is_store(self, path: str) -> bool:
        return self._is_ours(f"{self.root}/{path}")

    def repositories(self) -> list[Path]:
        """The root, and the repositories nested in it when it was last listed."""
        if not self._repositories:
            self.files()
        return [self.root / prefix for prefix in self._repositories]

    def files(self) -> list[str]:
        """Tracked and untracked files that are not ignored, those of nested repositories too."""
        if self._files is None:
            self._repositories = []
            self._files = sorted(set(self._list("")))
            if len(self._files) > MAX_FILES:
                raise ToolError(f"{self.root} holds over {MAX_FILES:,} files. Name a smaller folder with -C.")
        return self._files

    def ignored(self) -> list[str]:
        """Ignored files, and folders that are ignored whole (these end in a slash)."""
        self.files()
        if self._ignored is None:
            options = ("--ignored", "--directory")
            self._ignored = [top + name for top in self._repositories for name in self._ls_files(top, *options)]
        return self._ignored

    def refresh(self) -> None:
        """Forget the list of files, which anyone may have changed."""
        self._files = self._ignored = None

    def version(self, path: str) -> Version | None:
        """What is at a resolved path now. The content is kept, so that the version can be read later."""
        file = self.root / path
        try:
            status = file.lstat()
            if stat.S_ISLNK(status.st_mode):
                return Version(self.objects.put(bytes(file.readlink())), LINK)
            if not stat.S_ISREG(status.st_mode):
                raise ToolError(f"{path} is {'a folder' if file.is_dir() else 'not a regular file'}. Name a file.")
            if status.st_size > MAX_FILE_BYTES:
                raise ToolError(f"{path} is over {MAX_FILE_BYTES:,} bytes, the limit. Use a shell command on it.")
            return Version(self.keep(path, file.read_bytes()), status.st_mode)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise ToolError(f"Cannot read {path:.200}: {error.strerror}.") from None

    def present(self, path: str) -> Version | None:
        """As `version`, for a file of any size. A folder, or what lies behind a link, is no file."""
        file = self.root / path
        is_file = not self.is_behind_link(path) and (file.is_symlink() or file.is_file())
        return self.objects.keep(file) if is_file else None

    def keep(self, path: str, data: bytes) -> str:
        """Store what was read from a file, and return its blob."""
        self.opened.add((path, blob := self.objects.put(data)))
        return blob

    def whole(self, path: str) -> Fragment:
        """All of a text file."""
        real = self.resolve(path)
        if not (version := self.version(real)):
            raise ToolError(f"There is no file {path}.{self._suggestion(real)}")
        return Fragment(real, 1, len(self.text_of(real, version.blob).lines), self.shown(real, version.blob))

    def source(self, path: str) -> Source:
        """A text file as it is read now."""
        return self.source_of(self.whole(path).version)

    def kernel(self, path: str) -> str | None:
        """The language of a notebook's code, in lower case. None for any other file."""
        version = self.version(path) if notebooks.is_notebook(path) else None
        return notebooks.language(self.objects.get(version.blob)) if version else None

    def shown(self, path: str, blob: str) -> str:
        """The blob that is read in place of a file's: the same one, but for a notebook."""
        return self._cells_of(blob) if notebooks.is_notebook(path) else blob

    def stored(self, path: str, version: Version) -> Version:
        """The file's own version for one that was read: a notebook as it is now, with the cells that were shown."""
        if not notebooks.is_notebook(path) or notebooks.is_json(text := self.objects.get(version.blob)):
            return version
        now = self.version(path)
        if now and now.blob == version.blob:
            return version
        if not now or self.shown(path, now.blob) == now.blob:
            raise ToolError(f"{path} is no longer the notebook that was read. Nothing was written. Read it again.")
        return replace(version, blob=self.objects.put(notebooks.with_text(self.objects.get(now.blob), text)))

    def text_of(self, path: str, blob: str) -> Source:
        source = self.source_of(self.shown(path, blob))
        if "\0" in "".join(source.lines[:200]):
            raise ToolError(f"{path} is binary or UTF-16. Only text in UTF-8 or a one-byte encoding can be used.")
        return source

    def text(self, fragment: Fragment) -> str:
        return self.source_of(fragment.version).text(fragment.start, fragment.end)

    def scan(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The contents of those paths that are regular text files, without keeping them."""
        for path in paths:
            # Strings, not Paths: this runs for every file of the repository.
            with suppress(OSError), os.fdopen(os.open(f"{self.root}/{path}", _READ_FLAGS), "rb") as file:
                if 0 < os.fstat(file.fileno()).st_size <= MAX_FILE_BYTES and not is_binary(data := file.read()):
                    cells = notebooks.as_text(data) if notebooks.is_notebook(path) else None
                    yield path, data if cells is None else cells

    def changed_to(self, path: str, before: Version | None, data: bytes) -> FileChange:
        """A change to new content. For a notebook, `before` and `data` may each be its JSON or its cells' text."""
        if notebooks.is_notebook(path):
            before = before and self.stored(path, before)
            data = self._notebook(path, before, data)
        if len(data) > MAX_FILE_BYTES:
            raise ToolError(f"{path} would be over {MAX_FILE_BYTES:,} bytes, the limit.")
        blob = self.objects.put(data)
        return FileChange(path, before, Version(blob, before.mode) if before else Version(blob))

    def amended(self, file: FileChange, data: bytes) -> FileChange:
        """The same change with another result. A notebook keeps the outputs that it was to have."""
        return replace(file, after=self.changed_to(file.path, file.after or file.before, data).after)

    def _notebook(self, path: str, before: Version | None, data: bytes) -> bytes:
        old = self.objects.get(before.blob) if before else b""
        if notebooks.is_json(data) or (old.strip() and not notebooks.is_json(old)):
            return data
        try:
            return notebooks.with_text(old if old.strip() else b"", data)
        except ToolError as error:
            raise ToolError(f"{path}: {error}") from None

    def _store_cells(self, blob: str) -> str:
        text = notebooks.as_text(self.objects.get(blob))
        return blob if text is None else self.objects.put(text)

    def _is_ours(self, path: str) -> bool:
        return f"{path}/".startswith(self._store) and not f"{self.root}/".startswith(self._store)

    def _source_of(self, blob: str) -> Source:
        source = Source.of(self.objects.get(blob))
        self.opened.add(("", blob))
        return source

    def _list(self, prefix: str) -> Iterator[str]:
        self._repositories.append(prefix)

        @cache
        def is_real(folder: str) -> bool:
            foreign = folder and (os.path.islink(top + folder) or self._is_ours(top + folder))  # noqa: PTH114
            return not folder or (not foreign and is_real(folder.rpartition("/")[0]))

        top = f"{self.root}/"
        for name in self._ls_files(prefix, "--cached"):
            path = prefix + name.removesuffix("/")
            if not (status := status_of(self.root, path)):  # deleted, or outside a sparse checkout
                continue
            # A tracked file's folder may have become a link.
            if not is_real(path.rpartition("/")[0]) or ((self.exclude or self.private) and self.excludes(path)):
                continue
            if not stat.S_ISDIR(status.st_mode):
                yield path
            elif (self.root / path / ".git").exists():
                yield from self._list(f"{path}/")

    def _ls_files(self, prefix: str, *options: str) -> list[str]:
        folder, arguments = self.root / prefix, ("ls-files", "-z", "--others", "--exclude-standard", *options)
        if self.private and not prefix:
            return sorted(tracked(folder)) if "--cached" in options else []
        if (folder / ".git").exists():
            with suppress(GitError):  # damaged, or another user's: treat it as a plain folder
                return names(git(folder, *arguments))
        return names(self.objects.git(folder, *arguments, index="empty"))

    def _suggestion(self, path: str) -> str:
        name = path.rpartition("/")[2]
        namesakes = [file for file in self.files() if file.rpartition("/")[2] == name]
        siblings = [file for file in self.files() if file.rpartition("/")[0] == path.rpartition("/")[0]]
        close = difflib.get_close_matches(path, namesakes, 3, 0) or difflib.get_close_matches(path, siblings, 3, 0.8)
        return f" Did you mean {' or '.join(close)}?" if close else ""


def status_of(root: Path, path: str) -> os.stat_result | None:
    """The `lstat` of a path, or None if that fails."""
    try:
        return os.lstat(f"{root}/{path}")  # a string, not a Path: this runs for every file of the repository
    except OSError:
        return None


def open_workspace(home: Path, root: Path, exclude: tuple[str, ...] = ()) -> Workspace:
    return Workspace(root, Objects(private_folder(home, root)), home, exclude)
