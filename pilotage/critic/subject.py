"""The change that is judged, and what can be told from it without running anything."""

import re
from collections.abc import Collection
from functools import cached_property

from pilotage.critic.detect import language_of
from pilotage.records.changes import Change, Version
from pilotage.tools import diffs, symbols
from pilotage.tools.other_tree import Files
from pilotage.tools.workspace import Workspace

_MORE_TEST_PATHS = re.compile(
    r"(^|/)(testing/|testdata/|__snapshots__/|__mocks__/|(conftest|tests?)\.\w+$)|Tests?\.\w+$"
)
_SETTINGS_IN_CODE = re.compile(
    r"(^|/)(\.[^/]*|[^/]*(config|setup|runtests)[^/]*|noxfile\.py|[^/]*\.gradle(\.kts)?)$", re.I
)
_PROSE = re.compile(r"\.(md|mdx|rst|adoc)$|(^|/)(LICENSE|README|CHANGE|AUTHORS|NEWS)[^/]*$")
_RUST_TESTS = re.compile(rb"^#\[cfg\(test\)\]\s*mod \w+ \{", re.MULTILINE)


def is_test_path(path: str) -> bool:
    """Tests, and their helpers and data."""
    return symbols.is_test(path) or bool(_MORE_TEST_PATHS.search(path))


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))


def may_configure(path: str) -> bool:
    """Whether a file could decide which tests run."""
    return not is_prose(path) and (not language_of(path) or bool(_SETTINGS_IN_CODE.search(path)))


class Subject:
    """`change` leads from the old tree to the working tree as it is now.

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

    def old_text(self, path: str) -> str:
        return text_in(self.workspace, self.old_tree, path)

    def new_text(self, path: str) -> str:
        return text_in(self.workspace, {}, path)

    def _code_and_tests(self, version: Version) -> tuple[bytes, bytes]:
        """A Rust file's tests stand in a module at its end."""
        data = self.workspace.objects.get(version.blob)
        return (data[: match.start()], data[match.start() :]) if (match := _RUST_TESTS.search(data)) else (data, b"")


def text_in(workspace: Workspace, other: Files, path: str) -> str:
    """A file's text in the tree that has `other` contents for some files. It is empty if there is no such file."""
    if path in other:
        data = workspace.objects.get(version.blob) if (version := other[path]) else b""
    else:
        data = b"".join(content for _, content in workspace.scan([path]))
    return data.decode("utf-8-sig", "replace")
