"""Applying a diff or a mailed series to a git tree, and to no file. unidiff reads it, and git applies it."""

import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from pilotage.records.errors import UsageError
from pilotage.tools.git.command import GitError
from pilotage.tools.git.trees import Trees

_MAIL = re.compile(rb"From \S+ .*\n[\w-]+: |(?:[\w-]+: .*\n(?:[ \t].*\n)*)*(?:Subject|From): ")
_CRLF_HEADER = re.compile(rb"^(?:diff --git |\+\+\+ ).*\r$", re.MULTILINE)
_FAILED_HUNK = re.compile(r"patch failed: (.*):(\d+)")
_NO_FILE = "/dev/null"


@dataclass(frozen=True)
class Diff:
    """`subject` is that of its mail, if it came in one."""

    data: bytes
    subject: str = ""


def diffs_in(trees: Trees, data: bytes) -> list[Diff]:
    """A mail with no diff, such as a cover letter, is passed over."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):  # as PowerShell saves it
        data = data.decode("utf-16", "replace").encode()
    data = data.removeprefix(b"\xef\xbb\xbf")
    if _CRLF_HEADER.search(data):
        data = data.replace(b"\r\n", b"\n")
    data = data if data.endswith(b"\n") else data + b"\n"
    found = [each for each in (_mails(trees, data) if _MAIL.match(data) else [Diff(data)]) if _files(each)]
    if not found:
        raise UsageError("The patch holds no unified diff. Make one with `git diff`, `git format-patch` or `diff -u`.")
    return found


def without_content(diffs: list[Diff]) -> list[str]:
    """The binary files of which a diff says only that they differ."""
    files = (file for diff in diffs for file in _files(diff) if file.is_binary_file)
    return sorted({_path(file) for file in files if "GIT binary patch" not in str(file.patch_info)})


def applied(trees: Trees, tree: str, diffs: list[Diff]) -> str:
    """The tree that the diffs lead to. A hunk may have moved, and its line ends may differ."""
    trees.load(tree)
    in_english = replace(trees, env=trees.env | {"LC_ALL": "C"})
    left_out = ["--exclude=" + re.sub(r"[][*?\\]", r"\\\g<0>", path) for path in without_content(diffs)]
    for number, diff in enumerate(diffs, 1):
        files = _files(diff)
        options = ["--cached", "--whitespace=nowarn", "--ignore-whitespace", f"-p{int(_has_prefixes(files))}"]
        if not any(row.is_context for file in files for hunk in file for row in hunk):
            options.append("--unidiff-zero")
        try:
            in_english.git("apply", *options, *left_out, stdin=diff.data)
        except GitError as error:
            which = f"Patch {number} of {len(diffs)} ({diff.subject})" if len(diffs) > 1 else "The patch"
            remedy = "It may be damaged: make it anew."
            if re.search("patch failed|in index", str(error)):
                remedy = "If it was made for another revision, or is applied already, name that revision with --base."
            raise UsageError(f"{which} does not apply: {_cause(files, str(error))}. {remedy}") from None
    return trees.written()


def _mails(trees: Trees, data: bytes) -> Iterator[Diff]:
    """As `git am` reads them, whatever their encoding."""
    with tempfile.TemporaryDirectory(prefix="pilotage-") as folder:
        trees.git("mailsplit", "-b", "--keep-cr", f"-o{folder}", stdin=data)
        for mail in sorted(Path(folder).iterdir()):
            about = trees.git("mailinfo", os.devnull, f"{folder}/diff", stdin=mail.read_bytes())
            subject = re.search(r"^Subject: (.*)", about.decode("utf-8", "replace"), re.MULTILINE)
            yield Diff(Path(folder, "diff").read_bytes(), subject[1] if subject else "")


def _files(diff: Diff) -> list[PatchedFile]:
    lines = re.findall(r".*\n", diff.data.decode("utf-8", "replace"))
    try:
        return list(PatchSet(lines))
    except UnidiffParseError as error:
        where = f" in {diff.subject!r}" if diff.subject else ""
        raise UsageError(f"The patch is damaged{where}: {str(error).strip()[:200]}. Save it anew, whole.") from None


def _path(file: PatchedFile) -> str:
    name: str = file.source_file if file.target_file == _NO_FILE else file.target_file
    if name.startswith('"'):  # as git writes a name with unusual characters
        name = os.fsdecode(name[1:-1].encode().decode("unicode_escape").encode("latin-1"))
    return name.partition("/")[2] if _has_prefixes([file]) else name


def _has_prefixes(files: list[PatchedFile]) -> bool:
    """Whether its paths start with a folder that stands for the old side or the new, such as a/ and b/."""
    old, new = (name.strip('"') for name in (files[0].source_file, files[0].target_file))
    if _NO_FILE in (old, new):
        return old.startswith("a/") or new.startswith("b/")
    return "/" in old and "/" in new and old.partition("/")[0] != new.partition("/")[0]


def _cause(files: list[PatchedFile], complaint: str) -> str:
    if not (failed := _FAILED_HUNK.search(complaint)):
        said = complaint.partition("error: ")[2].partition("\n")[0] or complaint
        return said.replace(" in index", "")
    path, line = failed[1], int(failed[2])
    named = [file for file in files if _path(file) == path] or files
    for file in named:
        for number, hunk in enumerate(file, 1):
            if hunk.source_start == line:
                return f"hunk {number} of {path} (@@ -{line},{hunk.source_length}) does not match the file"
    return f"the hunk at line {line} of {path} does not match the file"
