"""A Change: files before and after, named by content hash."""

from dataclasses import dataclass

REGULAR = 0o100644
LINK = 0o120000


@dataclass(frozen=True)
class Version:
    """A file's content hash and its mode as git writes it. A link's content is its target."""

    blob: str
    mode: int = REGULAR


@dataclass(frozen=True)
class FileChange:
    """`before` is None for a new file, `after` for a deleted one."""

    path: str
    before: Version | None
    after: Version | None


Change = tuple[FileChange, ...]


@dataclass(frozen=True)
class FolderChange:
    """A folder's mode before and after; None where it is not there."""

    path: str
    before: int | None
    after: int | None


Folders = tuple[FolderChange, ...]


@dataclass(frozen=True)
class Snapshot:
    """The working tree as a tree object, a blob that lists the paths left out of it, and one of the modes that git
    cannot hold. `manifest` lists the copies of further files, which the command at hand is to move or remove.
    """

    tree: str
    left_out: str
    modes: str
    manifest: str = ""
