"""Java, Kotlin, Scala and Groovy: Maven and Gradle."""

import shlex
from collections.abc import Iterator

from pilotage.critic.ecosystems.package import Ecosystem, Package, absent
from pilotage.records.checks import Check

_GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_GRADLE_BUILDS = ("build.gradle", "build.gradle.kts")
_INIT_SCRIPT = '"$TMPDIR/builds.gradle"'
_MOVE_BUILDS = (
    'allprojects { layout.buildDirectory = new File(System.getenv("TMPDIR"), "build" + path.replace(":", "_")) }'
)


def _maven(package: Package) -> Iterator[Check]:
    """Maven's check. A module is built from the top of its reactor, with the modules that it needs."""
    top = [each for each in package.outer() if each == package or "<module>" in each.read("pom.xml")][-1]
    module = "" if top == package else f" -pl {shlex.quote(str(package.folder.relative_to(top.folder)))} -am"
    if top.has("mvnw"):
        yield top.slow(f"./mvnw -B{module} test")
    else:
        yield top.slow(f"mvn -B{module} test", absent("mvn"))


def _gradle(package: Package) -> Iterator[Check]:
    """Gradle's check. A subproject is named by its folder, as its name may be any. `buildSrc` bears on them all."""
    if package.folder.name == "buildSrc" and len(package.outer()) > 1:
        package = package.outer()[1]
    if package.has("pom.xml") and not package.nearest("gradlew"):  # one build of the same code is enough
        return
    wrapper = package.nearest("gradlew")
    top = wrapper or package.nearest(*_GRADLE_SETTINGS) or package
    command = f"{'./gradlew' if wrapper else 'gradle'} --no-daemon --console=plain --continue --no-build-cache"
    if top != package:
        command += f" -p {top.word(package.folder)}"
    if not top.ignores(".gradle"):
        command += ' --project-cache-dir "$TMPDIR/gradle-cache"'
    if not package.ignores("build"):
        command = f"echo '{_MOVE_BUILDS}' > {_INIT_SCRIPT} && {command} -I {_INIT_SCRIPT}"
    # Tests that Gradle takes for up to date would neither run nor leave a report.
    yield top.slow(f"{command} cleanTest test", "" if wrapper else absent("gradle"))


GRADLE = Ecosystem("jvm", (*_GRADLE_SETTINGS, *_GRADLE_BUILDS), _gradle)
MAVEN = Ecosystem("jvm", ("pom.xml",), _maven)
