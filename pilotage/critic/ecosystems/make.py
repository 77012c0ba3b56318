"""Make, whose targets may cover any language."""

import re
from collections.abc import Iterator

from pilotage.critic.ecosystems.package import Ecosystem, Package, absent
from pilotage.records.checks import Check

_MAKEFILES = ("GNUmakefile", "Makefile", "makefile")


def _checks(package: Package) -> Iterator[Check]:
    targets = re.findall(r"^([\w-]+)\s*:(?!=)", package.read(*_MAKEFILES), re.M)
    if "lint" in targets:
        yield package.fast("make lint", absent("make"))
    if target := next((name for name in ("test", "check") if name in targets), None):
        yield package.slow(f"make {target}", absent("make"))
    elif package.has("*.c", "*.cc", "*.cpp", "src/*.c", "src/*.cc", "src/*.cpp"):
        yield package.fast("make", absent("make"))


MAKE = Ecosystem("", _MAKEFILES, _checks)
