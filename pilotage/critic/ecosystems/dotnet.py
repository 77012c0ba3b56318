"""C#, F# and Visual Basic: the dotnet command."""

import re
from collections.abc import Iterator
from pathlib import Path

from pilotage.critic.ecosystems.package import Ecosystem, Package, absent
from pilotage.records.checks import Check

_SOLUTIONS = ("*.sln", "*.slnx")
_PROJECTS = ("*.csproj", "*.fsproj", "*.vbproj")
_TEST_PROJECT = re.compile(r"(?i)Microsoft\.NET\.Test\.Sdk|<IsTestProject>true|xunit|\bnunit|mstest|\btunit")


def _checks(package: Package) -> Iterator[Check]:
    """The checks of a project's solution, or with none, of the test projects nearby that name it."""
    if top := package.nearest(*_SOLUTIONS):
        # Of several, the one with the shortest name tends to hold everything.
        solution = min(top.find(*_SOLUTIONS), key=lambda path: len(path.name))
        names = re.findall(r'"([^"]+\.(?:cs|fs|vb)proj)"', package.tree.read(solution))
        has_tests = any(_holds_tests(top, top.folder / name.replace("\\", "/")) for name in names)
        yield _check(top, solution, has_tests)
        return
    for project in package.find(*_PROJECTS):
        nearby = [
            path
            for each in package.outer()[:3]
            for path in each.find(*(f"{folder}/{name}" for folder in ("*", "test*/*") for name in _PROJECTS))
            if project.name in package.tree.read(path)
        ]
        tests = [path for path in dict.fromkeys([project, *nearby]) if _holds_tests(package, path)]
        for path in tests or [project]:
            yield _check(Package(package.tree, path.parent), path, bool(tests))


def _holds_tests(package: Package, project: Path) -> bool:
    return bool(re.search(r"Tests?\b", project.stem) or _TEST_PROJECT.search(package.tree.read(project)))


def _check(package: Package, target: Path, has_tests: bool) -> Check:
    options = package.word(target)
    if not (package.ignores("bin") and package.ignores("obj")):
        options += ' --artifacts-path "$TMPDIR/dotnet-build"'
    if has_tests:
        return package.slow(f"dotnet test {options}", absent("dotnet"))
    return package.fast(f"dotnet build {options}", absent("dotnet"))


DOTNET = Ecosystem("dotnet", (*_SOLUTIONS, *_PROJECTS), _checks)
