"""What a command's own words say that it writes. Snapshots cannot tell who wrote a file, and naming one is no sign."""

import fnmatch
import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from pilotage.records.changes import Change, FileChange
from pilotage.tools.git.command import tracked_by_state
from pilotage.tools.shell import bash

# These write each file that they name.
_EDITS = re.compile(
    r"(?:>|tee|touch|truncate|shred|patch|dos2unix|unix2dos|black|isort|rustfmt|mkdir|rmdir|chmod)\ "
    r"|(?:sed|perl|ruby|clang-format)\ (?:.*\ )?-[a-zA-Z]*i|(?:gofmt|goimports|shfmt)\ (?:.*\ )?-w"
    r"|.*\ (?:--(?:fix|write|in-place)|format|fmt)\ ",
    re.DOTALL,
)
_WRITING_CODE = re.compile(r"""\b(?:write|rename|remove|unlink)\w*\(|,\s*['"][wa]b?['"]\)""")
_RENAMING_CODE = re.compile(r"""\brename\w*\(['"]([^'"(]+)['"],\s*['"]([^'"(]+)['"]""")
_GIT_ONLY_READS = re.compile(
    r"git(?:$|\ (?:status|diff|log|show|grep|blame|shortlog|describe|ls-files|ls-tree|rev-parse|rev-list|cat-file"
    r"|merge-base|check-ignore|stash\ (?:list|show)|apply(?!.*\ (?:--index|--cached|--3way|-3|-N)))(?:\ |$))"
)
_GIT_CHECKS_OUT = re.compile(
    r"git (?:checkout|switch|restore|reset|clean|stash|merge|pull|rebase|cherry-pick|revert|am|apply|mv|rm)(?: |$)"
)


class Targets:
    """The paths, relative to the root and perhaps with wildcards, that a command spells out as its targets.

    It `edits` single files, `removes` paths with all in them, and `copies` or `moves` each source to a target.
    """

    def __init__(self, root: Path, command: str) -> None:
        self._root = root
        self.edits: set[str] = set()
        self.removes: set[str] = set()
        self.copies: set[tuple[str, str]] = set()
        self.moves: set[str] = set()
        self._changes_modes: set[str] = set()
        for words in _readings(command):
            self._read(words[1:] if words[:2] in (("git", "mv"), ("git", "rm")) else words)

    def takes_away(self, path: str) -> bool:
        return any(_inside(path, each) is not None for each in self.removes | self.moves)

    def covers_folder(self, path: str) -> bool:
        within = self._changes_modes | {target for _, target in self.copies}
        is_on_the_way = any(f"{each}/".startswith(f"{path}/") for each in self.edits)
        return is_on_the_way or self.takes_away(path) or any(_inside(path, each) is not None for each in within)

    def covers(self, file: FileChange, removed: set[str]) -> bool:
        """Whether the command spells out this change to a file. `removed` are those that vanished while it ran."""
        if any(_inside(file.path, each) == "" for each in self.edits | self.removes):
            return True
        if not file.after:
            return self.takes_away(file.path)
        if file.before and file.before.blob == file.after.blob:
            return any(_inside(file.path, each) is not None for each in self._changes_modes)
        return any(path in removed or os.path.lexists(self._root / path) for path in self._sources(file.path))

    def _sources(self, path: str) -> Iterator[str]:
        """Where a file may have been copied from, whether the target was a folder already or not."""
        for source, target in self.copies:
            if (rest := _inside(path, target)) is not None:
                yield posixpath.normpath(f"{source}/{rest}")
                if _inside(beside := posixpath.join(posixpath.dirname(source), rest), source) is not None:
                    yield beside

    def _read(self, words: tuple[str, ...]) -> None:
        program, line = words[0], " ".join(words)
        paths = [self._relative(word) for word in words[1:] if word and not word.startswith("-")]
        if program in ("rm", "unlink"):
            self.removes.update(paths)
        elif program in ("mv", "cp", "ln", "install", "rsync") and paths:
            self.edits.add(paths[-1])
            self.copies.update((source, paths[-1]) for source in paths[:-1])
            self.moves.update(paths[:-1] if program == "mv" else ())
        elif _EDITS.match(f"{line} "):
            self.edits.update(paths)
            self._changes_modes.update(paths if program == "chmod" else ())
        for code in filter(_WRITING_CODE.search, words):  # as in open('a.txt', 'w')
            self.edits.update(map(self._relative, re.findall(r"""['"]([^'"\s]+)['"]""", code)))
            for source, target in _RENAMING_CODE.findall(code):
                self._read(("mv", source, target))

    def _relative(self, word: str) -> str:
        return posixpath.normpath(word.removeprefix(f"{self._root}/"))


def unsure(root: Path, command: str, change: Change) -> tuple[str, ...]:
    """The paths that the command is not known to write. A person may have saved any of these while it ran."""
    targets, removed = Targets(root, command), {file.path for file in change if not file.after}
    files = [file for file in change if not targets.covers(file, removed)]
    if files and any(_GIT_CHECKS_OUT.match(" ".join(words)) for words in _readings(command)):
        # What git has written agrees with its index. What a person has saved does not.
        is_edited = tracked_by_state(root)
        files = [file for file in files if (is_edited.get(file.path, True) if file.after else file.path in is_edited)]
    return tuple(file.path for file in files)


def writes_to_git(command: str) -> bool:
    """Whether a command may change git's index, refs or stash."""
    return any(words[0] == "git" and not _GIT_ONLY_READS.match(" ".join(words)) for words in _readings(command))


def _readings(command: str) -> list[tuple[str, ...]]:
    return [words for part in bash.parts(command) for words in part.readings]


def _inside(path: str, pattern: str) -> str | None:
    """The rest of a path below what a pattern matches. It is empty for the match itself, and None if there is none."""
    names, wanted = path.split("/"), [] if pattern == "." else pattern.split("/")
    pairs = zip(names, wanted, strict=False)
    if len(names) >= len(wanted) and all(name == each or fnmatch.fnmatchcase(name, each) for name, each in pairs):
        return "/".join(names[len(wanted) :])
    return None
