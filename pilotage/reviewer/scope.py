"""What there is to review, read from the user's repository without touching it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pilotage.records.changes import LINK, Change, FileChange, Version
from pilotage.records.errors import ToolError, UsageError
from pilotage.records.reviews import Scope, Skipped
from pilotage.tools.git import blobs, repository
from pilotage.tools.git.command import git, index_of_hook, names
from pilotage.tools.git.trees import SUBMODULE, Trees
from pilotage.tools.text.notebooks import is_notebook
from pilotage.tools.text.source import is_binary
from pilotage.tools.tree.workspace import MAX_FILE_BYTES as MAX_READABLE_BYTES, Workspace

MAX_FILE_BYTES = 500_000
MAX_FILES = 5000
_STAGED = ("--cached", "--ita-invisible-in-index")
_GENERATED_PATH = re.compile(
    r"(\.lock|-lock\.(json|yaml)|\.lockb|(^|/)go\.sum|\.min\.(js|css)|\.(js|css)\.map|_pb2(_grpc)?\.pyi?|\.pb\.go)$"
)
_GENERATED_MARK = re.compile(rb"@generated\b|(?i:generated)\b.*\bDO NOT EDIT")
_HUGE = f"over {MAX_FILE_BYTES:,} bytes"


@dataclass(frozen=True)
class Subject:
    """`unstaged` holds the files whose version under review is not the one in the working tree."""

    change: Change
    skipped: tuple[Skipped, ...] = ()
    unstaged: dict[str, Version | None] = field(default_factory=dict)


def read(workspace: Workspace, scope: Scope) -> Subject:
    if patch := scope.patch:
        subject = reviewable(workspace, patch.change)
        unread = (Skipped(path, reason) for path, reason in patch.unread.items())
        return Subject(subject.change, (*unread, *subject.skipped), {file.path: file.after for file in patch.overlay})
    files, skipped = _differences(workspace, scope, MAX_FILE_BYTES)
    unstaged = {path: index for path, (index, _) in _raw(workspace, "diff-files")} if scope.staged else {}
    ours = _copied(workspace, list(unstaged.items()), MAX_FILE_BYTES)
    unstaged = {path: _stored(index, ours) for path, index in unstaged.items()}
    subject = reviewable(workspace, files)
    return Subject(subject.change, (*skipped, *subject.skipped), unstaged)


def between(workspace: Workspace, trees: Trees, old: str, new: str) -> Subject:
    change, skipped = copied(workspace, trees, old, new)
    subject = reviewable(workspace, change)
    return Subject(subject.change, (*skipped, *subject.skipped))


def copied(workspace: Workspace, trees: Trees, old: str, new: str) -> tuple[Change, list[Skipped]]:
    """What differs between two git trees, with the contents in our store; and the files that cannot be there."""
    change = trees.difference(old, new)
    in_git = {file.path: [each for each in (file.before, file.after) if each] for file in change}
    if len(in_git) > MAX_FILES:
        raise UsageError(f"Over {MAX_FILES:,} files differ, the limit. Let git ignore those that are built.")
    sides = [(path, side) for path, own in in_git.items() for side in own]
    ours = _copied(workspace, sides, MAX_FILE_BYTES, trees.env)
    files, skipped = [], []
    for file in change:
        if any(side.mode == SUBMODULE for side in in_git[file.path]):
            skipped.append(Skipped(file.path, "another repository"))
        elif any(side.blob not in ours for side in in_git[file.path]):
            skipped.append(Skipped(file.path, f"over {_limit(file.path, MAX_FILE_BYTES):,} bytes"))
        else:
            files.append(FileChange(file.path, _stored(file.before, ours), _stored(file.after, ours)))
    return tuple(files), skipped


def whole_change(workspace: Workspace, base: str) -> tuple[Change, list[Skipped]]:
    """All that differs in the working tree, binary and generated files too, and what could not be read."""
    change, skipped = _differences(workspace, Scope(base), MAX_READABLE_BYTES)
    commit = base_of(workspace.root, base)
    return tuple(replace(file, before=_checked_out(workspace, commit, file)) for file in change), skipped


def _checked_out(workspace: Workspace, commit: str, file: FileChange) -> Version | None:
    """The earlier version with the line ends and filters that it had in the working tree."""
    if not file.before or file.before.mode == LINK:
        return file.before
    data = git(workspace.root, "cat-file", "--filters", f"{commit}:{file.path}")
    return Version(workspace.objects.put(data), file.before.mode)


def differs(root: Path, base: str) -> bool:
    return bool(base and base_of(root, base) != repository.head(root)) or repository.is_dirty(root)


def _differences(workspace: Workspace, scope: Scope, most_bytes: int) -> tuple[Change, list[Skipped]]:
    root, base = workspace.root, base_of(workspace.root, scope.base)
    # Plumbing, because `git diff` would refresh the user's index.
    rows = dict(_raw(workspace, "diff-index", *(_STAGED if scope.staged else ()), base))
    for path in () if scope.staged else names(git(root, "ls-files", "-z", "--others", "--exclude-standard")):
        rows.setdefault(path.removesuffix("/"), (None, Version("", SUBMODULE) if path.endswith("/") else None))
    in_git = {path: (before, after) if scope.staged else (before,) for path, (before, after) in rows.items()}
    ours = _copied(workspace, [(path, side) for path, sides in in_git.items() for side in sides], most_bytes)
    files, skipped = [], []
    for path, (before, after) in sorted(rows.items()):
        try:
            if any(side and side.mode == SUBMODULE for side in (before, after)):
                skipped.append(Skipped(path, "another repository"))
            elif any(side and side.blob not in ours for side in in_git[path]):
                skipped.append(Skipped(path, f"over {_limit(path, most_bytes):,} bytes"))
            else:
                now = _stored(after, ours) if scope.staged else _present(workspace, path, before, after, ours)
                files += [FileChange(path, was, now)] if (was := _stored(before, ours)) != now else []
        except ToolError as error:
            skipped.append(Skipped(path, str(error)))
    return tuple(files), skipped


def reviewable(workspace: Workspace, change: Change) -> Subject:
    if len(change) > MAX_FILES:
        raise UsageError(f"Over {MAX_FILES:,} files differ, the limit. Name a nearer base, or review what is staged.")
    marked = _marked_generated(workspace, [file.path for file in change])
    reasons = {file.path: "generated" if file.path in marked else _why_not(workspace, file) for file in change}
    skipped = tuple(Skipped(path, reason) for path, reason in reasons.items() if reason)
    return Subject(tuple(file for file in change if not reasons[file.path]), skipped)


def intent(workspace: Workspace, scope: Scope) -> str:
    """What a branch's commits, or the mails of a patch, say that it is for."""
    if scope.patch:
        return "\n".join(scope.patch.subjects)
    root = workspace.root
    return "\n".join(repository.subjects_since(root, base_of(root, scope.base))) if scope.base else ""


def base_of(root: Path, revision: str) -> str:
    if not (root / ".git").exists():
        raise UsageError(f"{root} is not a git repository, so there is nothing to compare with. Run `git init`.")
    if not revision:
        return repository.head(root) or repository.empty_tree(root)
    if base := repository.merge_base(root, revision):
        return base
    raise UsageError(
        f"{revision!r} is no revision that shares history with HEAD. Check its name, or fetch more history."
    )


def _raw(workspace: Workspace, verb: str, *more: str) -> Iterator[tuple[str, tuple[Version | None, Version | None]]]:
    index = index_of_hook(workspace.root)
    fields = names(git(workspace.root, verb, "--raw", "-z", "--no-renames", "--no-abbrev", *more, env=index))
    for record, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old, new, status = record[1:].split()
        if status == "U" and "--cached" in more:
            raise UsageError(f"{path} has an unresolved merge conflict. Resolve it, then review.")
        before, after = (Version(b, int(m, 8)) if int(m, 8) else None for b, m in ((old, old_mode), (new, new_mode)))
        yield path, (before, after)


def _copied(
    workspace: Workspace,
    versions: Sequence[tuple[str, Version | None]],
    most_bytes: int,
    env: dict[str, str] | None = None,
) -> dict[str, str]:
    """Copy blobs into our own store, and give their names there for those that were small enough."""
    limits = {each.blob: _limit(path, most_bytes) for path, each in versions if each and each.mode != SUBMODULE}
    return blobs.copy_in(workspace, limits, env)


def _stored(in_git: Version | None, ours: dict[str, str]) -> Version | None:
    return Version(ours[in_git.blob], in_git.mode) if in_git and in_git.blob in ours else None


def _limit(path: str, most_bytes: int) -> int:
    """A notebook's size is mostly its outputs, which are not reviewed."""
    return MAX_READABLE_BYTES if is_notebook(path) else most_bytes


def _present(
    workspace: Workspace, path: str, before: Version | None, listed: Version | None, ours: dict[str, str]
) -> Version | None:
    """The file as git would take it: with git's mode, and unchanged if only checking out converted it."""
    if workspace.is_behind_link(path) or (not (file := workspace.root / path).is_symlink() and file.is_dir()):
        return None
    if not (now := workspace.version(path)):
        return None
    usual = now.mode if file.is_symlink() else 0o100755 if now.mode & 0o100 else 0o100644
    if before and now.blob != ours[before.blob] and not file.is_symlink():
        is_converted = git(workspace.root, "hash-object", "--", path).decode().strip() == before.blob
        now = Version(ours[before.blob]) if is_converted else now
    return Version(now.blob, listed.mode if listed else usual)


def _marked_generated(workspace: Workspace, paths: list[str]) -> set[str]:
    """A change to the attributes could hide the rest, so it turns them off."""
    if not (workspace.root / ".git").exists() or any(path.endswith(".gitattributes") for path in paths):
        return set()
    asked = "".join(f"{path}\0" for path in paths).encode("utf-8", "surrogateescape")
    fields = names(git(workspace.root, "check-attr", "-z", "--stdin", "linguist-generated", stdin=asked))
    return {path for path, value in zip(fields[::3], fields[2::3], strict=True) if value in ("set", "true")}


def _why_not(workspace: Workspace, file: FileChange) -> str:
    if workspace.excludes(file.path):
        return "hidden by the setting exclude"
    sides = [workspace.objects.get(workspace.shown(file.path, side.blob)) for side in (file.before, file.after) if side]
    if any(map(is_binary, sides)):
        return "binary"
    if any(len(data) > MAX_FILE_BYTES for data in sides):
        return _HUGE
    # A mark that this very change adds must not hide it.
    is_marked = all(_GENERATED_MARK.search(b"\n".join(data[:1000].split(b"\n")[:5])) for data in sides)
    return "generated" if is_marked or _GENERATED_PATH.search(file.path) else ""
