"""The change that is judged, and what can be told from it without running anything."""

import math
import os
import re
from collections.abc import Collection
from functools import cached_property
from pathlib import PurePosixPath

from pilotage.critic.detect import language_of
from pilotage.records.changes import Change, Version
from pilotage.tools.changes import diffs
from pilotage.tools.symbols import by_name, syntax
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree import ignored
from pilotage.tools.tree.other_tree import Files
from pilotage.tools.tree.workspace import Workspace

_MORE_TEST_PATHS = re.compile(
    r"(^|/)(testing/|testdata/|__snapshots__/|__mocks__/|(conftest|tests?)\.\w+$)|Tests?\.\w+$"
)
_SETTINGS_IN_CODE = re.compile(
    r"(^|/)(\.[^/]*|[^/]*(config|setup|runtests)[^/]*|noxfile\.py|[^/]*\.gradle(\.kts)?)$", re.I
)
_PROSE = re.compile(r"\.(md|mdx|rst|adoc)$|(^|/)(LICENSE|README|CHANGE|AUTHORS|NEWS)[^/]*$")
_RUST_TESTS = re.compile(rb"^#\[cfg\(test\)\]\s*mod \w+ \{", re.MULTILINE)


def is_test_path(path: str) -> bool:
    """Whether a path is that of a test, or of its helpers or data."""
    return by_name.is_test(path) or bool(_MORE_TEST_PATHS.search(path))


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))


def may_configure(path: str) -> bool:
    """Whether a file could decide which tests run."""
    return not is_prose(path) and (not language_of(path) or bool(_SETTINGS_IN_CODE.search(path)))


class Subject:
    """What is judged. `change` leads from the old tree to the working tree as it is now.

    `task` holds the words that may name tests to mend. Code may have moved between the `refactored` files.
    `unread` describes changed files that are missing from `change`.
    """

    def __init__(
        self,
        workspace: Workspace,
        change: Change,
        task: str = "",
        refactored: Collection[str] = (),
        unread: Collection[str] = (),
    ) -> None:
        self.workspace, self.change, self.task, self.refactored = workspace, change, task, refactored
        self.unread = unread
        self.old_tree: Files = {file.path: file.before for file in change}

    @cached_property
    def sources(self) -> list[str]:
        """The changed files that hold code, tests aside."""
        return [file.path for file in self.change if language_of(file.path) and not is_test_path(file.path)]

    @cached_property
    def origins(self) -> dict[str, str]:
        """For each file that was moved, where it was."""
        return {new.path: old.path for old, new in diffs.paired(self.workspace, self.change) if old.path != new.path}

    @cached_property
    def old_code_with_new_tests(self) -> Files:
        files = {path: version for path, version in self.old_tree.items() if not is_test_path(path)}
        for file in self.change:
            if file.path in files and file.path.endswith(".rs") and file.before and file.after:
                (code, _), (_, tests) = (self._code_and_tests(each) for each in (file.before, file.after))
                files[file.path] = Version(self.workspace.objects.put(code + tests), file.before.mode)
        return files

    @cached_property
    def new_code_with_old_tests(self) -> Files:
        return {path: version for path, version in self.old_tree.items() if is_test_path(path)}

    @cached_property
    def renamed_words(self) -> set[str]:
        """The names that the change's code defines only before it or only after it, those of its files too."""
        old: set[str] = set()
        new: set[str] = set()
        for file in (file for file in self.change if file.path in self.sources):
            for names, version in ((old, file.before), (new, file.after)):
                if version and (grammar := grammar_for(file.path)):
                    defined = syntax.outline(grammar, self.workspace.objects.get(version.blob)).definitions
                    names |= {PurePosixPath(file.path).stem, *(each.name.rpartition(".")[2] for each in defined)}
        return old ^ new if old - new else set()

    def later_ignored_files(self) -> list[str]:
        """The ignored files that were written after the change, and so may have been made from the new code."""
        root = self.workspace.root
        places = (next(filter(os.path.lexists, (root / f.path, *(root / f.path).parents))) for f in self.change)
        began = min((place.lstat().st_mtime for place in places), default=math.inf)
        return [path for path in ignored.written_since(self.workspace, began) if path not in self.old_tree]

    def old_text(self, path: str) -> str:
        return text_in(self.workspace, self.old_tree, path)

    def new_text(self, path: str) -> str:
        return text_in(self.workspace, {}, path)

    def _code_and_tests(self, version: Version) -> tuple[bytes, bytes]:
        """A Rust file cut in two, before the module of tests at its end."""
        data = self.workspace.objects.get(version.blob)
        return (data[: match.start()], data[match.start() :]) if (match := _RUST_TESTS.search(data)) else (data, b"")


def text_in(workspace: Workspace, other: Files, path: str) -> str:
    """A file's text in the tree that has `other` contents for some files. It is empty if there is no such file."""
    if path in other:
        data = workspace.objects.get(workspace.shown(path, version.blob)) if (version := other[path]) else b""
    else:
        data = b"".join(content for _, content in workspace.scan([path]))
    return data.decode("utf-8-sig", "replace")
