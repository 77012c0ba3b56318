"""C and C++: CMake and CTest."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pilotage.critic.ecosystems.package import Ecosystem, Package, absent
from pilotage.records.checks import Check

# A new folder each time: objects that were built from another tree could pass for up to date.
_FOLDER = '"$TMPDIR/cmake-build"'
_BUILD = f"cmake -S . -B {_FOLDER} --log-level=WARNING && cmake --build {_FOLDER} -j 4"
_TEST = f'ctest --test-dir {_FOLDER} --output-on-failure --no-tests=error --output-junit "$CHECK_JUNIT"'


def _checks(package: Package) -> Iterator[Check]:
    """A folder is built as part of the outermost project. A Python extension is left to Python's build."""
    projects = [each for each in package.outer() if re.search(r"(?im)^\s*project\s*\(", each.read("CMakeLists.txt"))]
    if not projects or "scikit" in projects[-1].read("pyproject.toml"):
        return
    top = projects[-1]
    if re.search(r"(?im)^\s*(enable_testing\s*\(|include\s*\(\s*CTest)", top.read("CMakeLists.txt", "cmake/*.cmake")):
        yield top.slow(f"{_BUILD} && {_TEST}", absent("cmake", "ctest"))
    elif not re.search(r"(?m)^(test|check)\s*:", top.read("Makefile")):
        yield replace(top.slow(_BUILD, absent("cmake")), essential=False)


CMAKE = Ecosystem("c", ("CMakeLists.txt",), _checks)
