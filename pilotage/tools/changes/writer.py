"""The only code that writes to the user's files.

The caller journals a Change before `write`. Each file is then replaced in one rename, so after a crash
every file is either before or after, and `reverse` can take the whole Change back.
"""

import contextlib
import io
import os
import shutil
import stat
from pathlib import Path

from pilotage.records.changes import LINK, REGULAR, Change, FileChange, Version
from pilotage.records.errors import ToolError
from pilotage.tools.tree.objects import blob_id, file_id
from pilotage.tools.tree.workspace import Workspace

_DRAFT = ".pilotage-draft"


def secure(workspace: Workspace, change: Change) -> None:
    """Make sure that both sides of a Change can be had again, whatever happens next."""
    for file in change:
        for version in filter(None, (file.before, file.after)):
            workspace.objects.flush(version.blob)


def write(workspace: Workspace, change: Change, exact_modes: bool = False) -> None:
    """Write all of a Change, or raise ToolError, after which the caller reverses it.

    Unless modes must be exact, a new file of the usual mode takes the user's umask.
    """
    workspace.refresh()
    links = _hard_links(workspace, change)
    for file in _in_order(change):
        if not (_is_real(workspace, file.path) and _holds(workspace, file, file.before)):
            raise ToolError(f"{file.path} was changed by someone else just now. Nothing was written.")
        by_umask = not (exact_modes or file.before) and file.after is not None and file.after.mode == REGULAR
        _put(workspace, file, file.after, by_umask, links.get(file.path))


def is_written(workspace: Workspace, change: Change) -> bool:
    return all(_holds(workspace, file, file.after) for file in change)


def reverse(workspace: Workspace, change: Change) -> None:
    """Put back the files of a Change that was written in part. A file that someone else changed is left alone."""
    workspace.refresh()
    for file in reversed(_in_order(change)):
        with contextlib.suppress(OSError):
            (workspace.root / file.path).with_name(_DRAFT).unlink()
        if _holds(workspace, file, file.after):
            _put(workspace, file, file.before, by_umask=False)
        elif not file.before:
            _remove_empty_folders(workspace.root, workspace.root / file.path)


def _is_real(workspace: Workspace, path: str) -> bool:
    """A nested repository's own files come and go with it, when a command moves or removes it."""
    top = f"{path}/".partition("/.git/")[0].removesuffix("/")
    is_plain = top == path or (".." not in path.split("/") and not workspace.is_behind_link(path))
    return is_plain and workspace.resolve(top, follow_link=False) == top


def _hard_links(workspace: Workspace, change: Change) -> dict[str, Path]:
    """Names of one file that all get the same content stay one file. This gives the first name for each later one."""
    first: dict[tuple[int, int, Version], str] = {}
    links = {}
    for file in change:
        with contextlib.suppress(OSError):
            if file.before and file.after and (status := (workspace.root / file.path).lstat()).st_nlink > 1:
                links[file.path] = first.setdefault((status.st_dev, status.st_ino, file.after), file.path)
    return {path: workspace.root / name for path, name in links.items() if name != path}


def _in_order(change: Change) -> list[FileChange]:
    """Deletions come last, so that a folder that stays in use is never removed; but first if they make way."""
    made = {file.path for file in change if file.after}
    folders = {str(folder) for path in made for folder in Path(path).parents}

    def turn(file: FileChange) -> int:
        if file.after:
            return 1
        return 0 if file.path in folders or made.intersection(map(str, Path(file.path).parents)) else 2

    return sorted(change, key=turn)


def _holds(workspace: Workspace, file: FileChange, version: Version | None) -> bool:
    """Modes are compared only where nothing else changes. This keeps no content, so it works on a full disk."""
    target = workspace.root / file.path
    try:
        if workspace.is_behind_link(file.path) or stat.S_ISDIR(mode := target.lstat().st_mode):
            return version is None
        now = Version(blob_id(bytes(target.readlink())), LINK) if stat.S_ISLNK(mode) else None
        now = now or (Version(file_id(target), mode) if stat.S_ISREG(mode) else None)
    except OSError as error:
        return version is None and isinstance(error, FileNotFoundError | NotADirectoryError)
    only_mode = file.before and file.after and file.before.blob == file.after.blob
    return bool(now and version and (now == version if only_mode else now.blob == version.blob))


def _put(
    workspace: Workspace, file: FileChange, version: Version | None, by_umask: bool, same_as: Path | None = None
) -> None:
    target = workspace.root / file.path
    try:
        if version is None:
            target.unlink()
            _remove_empty_folders(workspace.root, target)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        draft, data = target.with_name(_DRAFT), workspace.objects.get(version.blob)
        draft.unlink(missing_ok=True)
        if same_as:
            os.link(same_as, draft, follow_symlinks=False)
        elif version.mode == LINK:
            draft.symlink_to(os.fsdecode(data))
        else:
            _write_draft(draft, workspace.objects.large_file(version.blob) or data, target, version.mode, by_umask)
        if target.is_dir() and not target.is_symlink():
            target.rmdir()
        draft.replace(target)
    except OSError as error:
        raise ToolError(f"Cannot write {file.path}: {error.strerror}. Nothing was written.") from None


def _write_draft(draft: Path, data: bytes | Path, target: Path, mode: int, by_umask: bool) -> None:
    first_mode = 0o666 if by_umask else 0o600  # private, until it has its own mode back
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, first_mode), "wb") as out:
        with data.open("rb") if isinstance(data, Path) else io.BytesIO(data) as source:
            shutil.copyfileobj(source, out)
        out.flush()
        os.fsync(out.fileno())
    if not by_umask:
        with contextlib.suppress(FileNotFoundError, PermissionError):
            owner = target.lstat()
            os.chown(draft, owner.st_uid, owner.st_gid)
        draft.chmod(stat.S_IMODE(mode))


def _remove_empty_folders(root: Path, file: Path) -> None:
    for folder in file.parents:
        if folder in (root, Path.cwd()):
            return
        try:
            folder.rmdir()
        except OSError:
            return
