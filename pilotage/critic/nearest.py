"""Which test files are nearest to a change. It goes by words, so it may name too many."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath

from pilotage.critic.detect import language_of
from pilotage.critic.subject import Subject, is_prose, is_test_path, may_configure
from pilotage.tools.changes.arithmetic import sides
from pilotage.tools.symbols import syntax
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.text.align import align

_MOST_FIRST = 3
_HOLDS_TESTS = re.compile(
    rb"\b(?:it|test|describe|suite)(?:\.\w+)*\(|\bdef test|\bclass \w*Test|\bfunc Test|[\[@][tT]est"
)
_IMPORT = re.compile(rb"\b(?:import|from|require|use|using|include)\b[^\n(]*(?:\([^)]*\))?")
_WORD = re.compile(rb"[\w-]+")
_FOLDERS_OWN = ("__init__", "index", "mod", "lib")


class Nearest:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    @property
    def test_files(self) -> list[str]:
        return list(self._tests)

    @cached_property
    def first(self) -> list[str]:
        """Changed tests and those that the task names, then the few that have most to say about changed symbols."""
        changed, task = {file.path for file in self._subject.change}, self._subject.task
        named = [syntax.word_pattern(name) for name in set(re.findall(r"\b[Tt]est[_A-Z]\w+", task))]
        own = [path for path, data in self._tests.items() if path in changed or any(w.search(data) for w in named)]
        own += [path for path in self._tests if path in task]
        return list(dict.fromkeys([*own, *self._naming[:_MOST_FIRST]]))

    @cached_property
    def second(self) -> list[str]:
        """The others that name a changed symbol, and those that import a changed file."""
        stems = {stem for path in self._subject.sources for stem in _stems(path)}
        importing = [path for path, data in self._tests.items() if stems & _imported(data)]
        return [path for path in dict.fromkeys([*self._naming, *importing]) if path not in self.first]

    @cached_property
    def affected(self) -> list[str]:
        """All that a change may reach. Where imports cannot tell, that is every test."""
        paths = [file.path for file in self._subject.change if not is_prose(file.path)]
        if any(map(may_configure, paths)):
            return self.test_files
        return sorted({*self.first, *self.second, *self.reaching(paths)}) or self.test_files

    def reaching(self, paths: Iterable[str]) -> set[str]:
        """The test files that import one of these, through any others."""
        reached, waiting = set(paths), list(paths)
        while waiting:
            news = {user for stem in _stems(waiting.pop()) for user in self._importers[stem]} - reached
            reached |= news
            waiting += news
        # pytest's fixtures, and the other files of a Go package, are used without an import.
        below = tuple(path.removesuffix("conftest.py") for path in reached if path.endswith("conftest.py"))
        beside = {PurePosixPath(path).parent for path in reached if path.endswith(".go")}
        return {t for t in self._tests if t in reached or t.startswith(below) or PurePosixPath(t).parent in beside}

    @cached_property
    def _tests(self) -> dict[str, bytes]:
        workspace = self._subject.workspace
        paths = (path for path in workspace.files() if is_test_path(path) and language_of(path))
        return {path: data for path, data in workspace.scan(paths) if _HOLDS_TESTS.search(data)}

    @cached_property
    def _importers(self) -> defaultdict[bytes, set[str]]:
        workspace, found = self._subject.workspace, defaultdict[bytes, set[str]](set)
        for path, data in workspace.scan(filter(language_of, workspace.files())):
            for word in _imported(data):
                found[word].add(path)
        return found

    @cached_property
    def _naming(self) -> list[str]:
        """Test files that name changed symbols, best first. Rare names count more, and a namesake file most."""
        scores = defaultdict[str, float](float)
        for pattern in map(syntax.word_pattern, self._changed_names()):
            hits = {path: count for path, data in self._tests.items() if (count := len(pattern.findall(data)))}
            for path, count in hits.items():
                scores[path] += math.log(1 + count) / len(hits)
        stems = {stem for path in self._subject.sources for stem in _stems(path)}
        for path in self._tests:
            if re.sub(r"^test_|[._]?([Tt]ests?|spec)$", "", PurePosixPath(path).stem).encode(errors="replace") in stems:
                scores[path] += 10
        return sorted(scores, key=lambda path: -scores[path])

    def _changed_names(self) -> list[str]:
        names: set[str] = set()
        for file in self._subject.change:
            if file.path not in self._subject.sources or not (grammar := grammar_for(file.path)):
                continue
            old, new = sides(self._subject.workspace, file)
            blocks = [block for block in align(old.lines, new.lines) if not block.same]
            for source, spans in ((old, [each.old for each in blocks]), (new, [each.new for each in blocks])):
                for each in syntax.outline(grammar, source.data).definitions:
                    if any(span and span.start < each.end and each.start <= span.stop for span in spans):
                        names.add(each.name.rpartition(".")[2])
        return sorted(name for name in names if not name.startswith("__"))[:200]


def _stems(path: str) -> set[bytes]:
    """The words by which a file is imported."""
    file = PurePosixPath(path)
    words = {file.stem, file.parent.name} if file.stem in _FOLDERS_OWN or file.suffix == ".go" else {file.stem}
    return {word.encode(errors="replace") for word in words}


def _imported(data: bytes) -> set[bytes]:
    statements = b" ".join(_IMPORT.findall(data))
    return {*_WORD.findall(re.sub(rb"""["'][./]+["']""", b" index ", statements))}
