"""Java, Kotlin, Scala and Groovy: Maven and Gradle."""

import shlex
from collections.abc import Iterator

from pilotage.critic.ecosystems.package import Ecosystem, Package, absent
from pilotage.records.checks import Check


def _maven(package: Package) -> Iterator[Check]:
    """A module is built from the top of its reactor, with the modules that it needs."""
    top = [each for each in package.outer() if each == package or "<module>" in each.read("pom.xml")][-1]
    module = "" if top == package else f" -pl {shlex.quote(str(package.folder.relative_to(top.folder)))} -am"
    if top.has("mvnw"):
        yield top.slow(f"./mvnw -B{module} test")
    else:
        yield top.slow(f"mvn -B{module} test", absent("mvn"))


MAVEN = Ecosystem("jvm", ("pom.xml",), _maven)
