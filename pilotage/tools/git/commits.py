"""Committing a run's Changes and nothing else, whatever the user has staged or edited."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from pilotage.records.changes import LINK, Change, FileChange, Version
from pilotage.records.errors import PilotageError
from pilotage.tools.changes.arithmetic import merge
from pilotage.tools.git import repository
from pilotage.tools.git.command import GitError, git, ignored_among, names
from pilotage.tools.shell.guardian import Guardian
from pilotage.tools.tree.workspace import MAX_FILE_BYTES, Workspace

_GONE = "0"
# For each path, its mode and blob as git writes them.
_Index = dict[str, str]


def commit(workspace: Workspace, changes: Sequence[Change], message: str) -> str:
    """The commit that holds the changes. If HEAD has them already, as after a crash, no other is made."""
    root, edits = workspace.root, _by_path(workspace, changes)
    if repository.is_amid_merge(root):
        raise PilotageError("A merge, rebase, revert or cherry-pick is under way.")
    with tempfile.TemporaryDirectory() as scratch:
        own = {"GIT_INDEX_FILE": f"{scratch}/index"}
        parent, is_new = repository.head(root), True
        git(root, "read-tree", parent or "--empty", env=own)
        head = _read(root, own)
        laid = {path: _laid_over(workspace, files, head.get(path, _GONE)) for path, files in edits.items()}
        if mixed := [path for path, entry in laid.items() if not entry]:
            raise PilotageError(f"The change to {mixed[0]} cannot be told apart from your own uncommitted work there.")
        try:
            if is_new := any(entry != head.get(path, _GONE) for path, entry in laid.items()):
                _write(root, laid, own)
                commit_index(root, own, message)
        finally:  # a signal may have come once the commit was made
            if repository.head(root) != parent or (parent and not is_new):
                _follow_in_index(workspace, edits, head, _read(root, own))
    return repository.head(root)


def commit_index(root: Path, index: dict[str, str], message: str) -> None:
    """Commit an index of ours. git ends with this, whatever the signal: with no index it would commit an empty tree."""
    with tempfile.TemporaryFile() as output, closing(Guardian()) as guardian:
        Path(text := f"{index['GIT_INDEX_FILE']}.message").write_bytes(message.encode("utf-8", "replace"))
        command, environment = ["git", "commit", "-q", "-F", text], {**os.environ, **index, **guardian.mark}
        process = subprocess.Popen(
            command, cwd=root, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        try:
            process.wait()
            guardian.dismiss()
        finally:
            process.terminate()
            process.wait()
        if process.returncode:
            output.seek(0)
            raise GitError(f"git commit failed in {root}: {output.read().decode('utf-8', 'replace').strip()[-2000:]}")


def _follow_in_index(workspace: Workspace, edits: dict[str, list[FileChange]], head: _Index, made: _Index) -> None:
    """Left as it was, the user's index would seem to take the commit back. A hook may have changed what went in."""
    staged = _read(workspace.root, {})
    followed = {
        path: made.get(path, _GONE) if entry == head.get(path, _GONE) else _laid_over(workspace, files, entry)
        for path, files in edits.items()
        for entry in [staged.get(path, _GONE)]
    }
    _write(workspace.root, followed, {})


def _by_path(workspace: Workspace, changes: Sequence[Change]) -> dict[str, list[FileChange]]:
    edits: dict[str, list[FileChange]] = {}
    for file in (file for change in changes for file in change):
        edits.setdefault(file.path, []).append(file)
    nested = workspace.repositories()[1:]
    if inner := [path for path in edits if any(map((workspace.root / path).is_relative_to, nested))]:
        raise PilotageError(f"{inner[0]} is in a submodule or nested repository, which takes its own commits.")
    left_out = ignored_among(workspace.root, list(edits))
    versions = ((path, file.after) for path, files in edits.items() if path not in left_out for file in files)
    if large := [path for path, after in versions if after and workspace.objects.large_file(after.blob)]:
        raise PilotageError(f"{large[0]} is over {MAX_FILE_BYTES:,} bytes, the limit for a commit.")
    return {path: files for path, files in edits.items() if path not in left_out}


def _read(root: Path, env: dict[str, str]) -> _Index:
    listed = (entry.split("\t", 1) for entry in names(git(root, "ls-files", "-sz", env=env)))
    return {path: about.rpartition(" ")[0] for about, path in listed}


def _write(root: Path, entries: _Index, env: dict[str, str]) -> None:
    gone = f"0 {'0' * len(repository.empty_tree(root))}"
    lines = "".join(f"{gone if entry == _GONE else entry}\t{path}\0" for path, entry in entries.items() if entry)
    git(root, "update-index", "-z", "--index-info", env=env, stdin=os.fsencode(lines))


def _laid_over(workspace: Workspace, files: list[FileChange], entry: str) -> str:
    """An index entry with a file's changes made to it, or nothing if they do not fit."""
    get, path = workspace.objects.get, files[0].path
    held = _checked_out(workspace, files[0], entry)

    def content(version: Version | None) -> bytes | None:
        return get(version.blob).replace(b"\r\n", b"\n") if version else None

    for file in [] if content(held) == content(files[-1].after) != content(files[0].before) else files:
        keeps_mode = held and file.before and file.after and file.before.mode == file.after.mode
        after = file.after
        if content(held) not in (content(file.before), content(after)):
            data, clean = merge(workspace, file.before, after, held)
            if not (clean and after):
                return ""
            after = Version(workspace.objects.put(data), after.mode)
        held = Version(after.blob, held.mode) if after and held and keeps_mode else after
    if not held:
        return _GONE
    mode = LINK if held.mode == LINK else 0o100755 if held.mode & 0o100 else 0o100644
    how = "--no-filters" if mode == LINK else f"--path={path}"
    return f"{mode:o} {git(workspace.root, 'hash-object', '-w', '--stdin', how, stdin=get(held.blob)).decode().strip()}"


def _checked_out(workspace: Workspace, first: FileChange, entry: str) -> Version | None:
    """In the form that it has in the working tree."""
    if entry == _GONE:
        return None
    mode, blob = entry.split()
    how = ("blob",) if int(mode, 8) == LINK else ("--filters", f"--path={first.path}")
    data = git(workspace.root, "cat-file", *how, blob)
    if first.before and b"\r\n" in workspace.objects.get(first.before.blob) and b"\r\n" not in data:
        data = data.replace(b"\n", b"\r\n")  # git takes the CRs off on the way in, but need not put them back
    return Version(workspace.objects.put(data), int(mode, 8))
