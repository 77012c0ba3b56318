"""The files that a search of the tree passes over though they may hold text, each as `path: why`."""

import codecs
import os
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pilotage.records.changes import LINK
from pilotage.tools.git.command import GitError, git, names
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.symbols.syntax import word_pattern
from pilotage.tools.text.source import is_binary
from pilotage.tools.tree.workspace import MAX_FILE_BYTES, Workspace

_HEAD_BYTES = 8000
_LARGEST_LOOKED_INTO = 200_000_000
_BLOBS_A_CALL = 1000
_MOST_BLOBS = 50_000
_SUBMODULE = 0o160000
# A partial clone would download each blob that it lacks.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
# The mark of UTF-32 LE starts with that of UTF-16 LE.
_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32"),
    (codecs.BOM_UTF32_BE, "UTF-32"),
    (codecs.BOM_UTF16_LE, "UTF-16"),
    (codecs.BOM_UTF16_BE, "UTF-16"),
)

# A path, why it is passed over, and its content if that can be had some other way.
_Passed = tuple[str, str, bytes | None]


def unread(workspace: Workspace, words: Sequence[str] = (), suffixes: Collection[str] | None = None) -> list[str]:
    """The unread files with one of the suffixes that may hold one of the words, whole. With no words, all of them."""
    endings, patterns = tuple(suffixes or ()), [word_pattern(word) for word in words]
    return unread_where(
        workspace,
        lambda path: suffixes is None or path.endswith(endings),
        lambda data: not patterns or any(pattern.search(data) for pattern in patterns),
    )


def unread_where(workspace: Workspace, is_wanted: Callable[[str], bool], holds: Callable[[bytes], bool]) -> list[str]:
    """The unread files that are wanted and may match. `holds` gets each content that can be had, in UTF-8."""

    def passed_over() -> Iterator[_Passed]:
        listed, locked = workspace.files(), {}
        for path in filter(is_wanted, listed):
            try:
                yield from _unusable(workspace, path)
            except OSError as error:
                locked[path] = error
        for folder in workspace.repositories():
            yield from _tracked(workspace, folder, is_wanted, set(listed), locked)
        yield from ((path, _why(error), None) for path, error in locked.items())

    return sorted(f"{path}: {why}" for path, why, data in passed_over() if data is None or holds(data))


def in_words(files: Sequence[str], most: int = 10) -> str:
    """A line on such files; empty if there are none."""
    more = f"; and {len(files) - most} more" if len(files) > most else ""
    return f"Could not read {'; '.join(files[:most])}{more}." if files else ""


def _unusable(workspace: Workspace, path: str) -> Iterator[_Passed]:
    """A file that is there, if `Workspace.scan` cannot use its text."""
    # Strings and descriptors, not Paths: this runs for every file of the repository.
    file = f"{workspace.root}/{path}"
    try:
        status = os.lstat(file)
    except FileNotFoundError:
        return
    if not stat.S_ISREG(status.st_mode):
        return
    with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0) as stream:
        head = stream.read(_HEAD_BYTES)
    if encoding := _wide_encoding(head):
        why = f"it is in {encoding[:6]}"
    elif is_binary(head) and grammar_for(path):
        why = "it holds NUL bytes"
    elif status.st_size > MAX_FILE_BYTES and not is_binary(head):
        why = f"it is over {MAX_FILE_BYTES:,} bytes"
    else:
        return
    yield path, why, _in_utf8(Path(file).read_bytes()) if status.st_size <= _LARGEST_LOOKED_INTO else None


def _tracked(
    workspace: Workspace, folder: Path, is_wanted: Callable[[str], bool], listed: set[str], locked: dict[str, OSError]
) -> Iterator[_Passed]:
    """One repository's files that cannot be opened. Those that it accounts for are taken out of `locked`."""
    prefix = "" if folder == workspace.root else f"{folder.relative_to(workspace.root).as_posix()}/"
    sparse, unopened = [], {}
    for entry in _git_names(folder, "ls-files", "-z", "-t", "--stage"):
        about, _, name = entry.partition("\t")
        if ((path := prefix + name) in listed and path not in locked) or not is_wanted(path):
            continue
        tag, mode, blob, _ = about.split()
        if int(mode, 8) in (LINK, _SUBMODULE) or not workspace.may_hold(path):
            continue
        try:
            os.lstat(folder / name)
        except PermissionError as error:  # its folder is locked, so it is not even listed
            locked[path] = error
        except OSError:
            if tag == "S":
                sparse.append((path, "it is outside the sparse checkout", blob))
        else:
            if path in locked and tag == "H":
                unopened[name] = blob
    if unopened:
        # Taking away the right to read changes a file's mode and ctime, but not what it holds.
        lenient = ("-c", "core.checkStat=minimal", "-c", "core.filemode=false")
        for name in _git_names(folder, *lenient, "ls-files", "-z", "--modified"):
            unopened.pop(name, None)
    same = [(prefix + name, _why(locked.pop(prefix + name)), blob) for name, blob in unopened.items()]
    yield from _from_git(folder, same + sparse)


def _from_git(folder: Path, files: list[tuple[str, str, str]]) -> Iterator[_Passed]:
    """Each path and reason with the content of its blob, but for binary files."""
    for start in range(0, len(files), _BLOBS_A_CALL):
        batch = files[start : start + _BLOBS_A_CALL]
        contents = _blobs(folder, [blob for _, _, blob in batch]) if start < _MOST_BLOBS else {}
        for path, why, blob in batch:
            data = _in_utf8(contents[blob]) if blob in contents else None
            if data is None or not is_binary(data) or grammar_for(path):
                yield path, why, data


def _blobs(folder: Path, blobs: list[str]) -> dict[str, bytes]:
    try:
        output = git(folder, "cat-file", "--batch", env=_OFFLINE, stdin="\n".join([*blobs, ""]).encode())
    except GitError:
        return {}
    found, at = {}, 0
    while at < len(output):
        end = output.index(b"\n", at)
        blob, _, *size = output[at:end].decode().split()
        at = end + 1
        if size:  # one that is missing has none
            found[blob] = output[at : at + int(size[0])]
            at += int(size[0]) + 1
    return found


def _git_names(folder: Path, *arguments: str) -> list[str]:
    with suppress(GitError, OSError):
        if (folder / ".git").exists():
            return names(git(folder, *arguments, env=_OFFLINE))
    return []


def _wide_encoding(head: bytes) -> str:
    """UTF-16 or UTF-32, by a byte order mark, or by a start that is plain ASCII in one of them. Otherwise empty."""
    if marked := next((name for mark, name in _MARKS if head.startswith(mark)), ""):
        return marked
    for name in ("UTF-32-LE", "UTF-32-BE", "UTF-16-LE", "UTF-16-BE") if b"\0" in head[:64] else ():
        text = "".join(head[:256].decode(name, "replace").split())
        if text.isprintable() and sum(map(str.isascii, text)) > len(text) / 2:
            return name
    return ""


def _in_utf8(data: bytes) -> bytes:
    encoding = _wide_encoding(data[:_HEAD_BYTES])
    return data.decode(encoding, "replace").encode() if encoding else data


def _why(error: OSError) -> str:
    return (error.strerror or "it cannot be opened").lower()
