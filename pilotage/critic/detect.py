"""The checks of the packages that some paths belong to. Detection reads files, and runs nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from pilotage.critic.ecosystems import c, dotnet, go, javascript, jvm, make, php, python, ruby, rust
from pilotage.critic.ecosystems.package import Ecosystem, Package, Tree
from pilotage.records.checks import Check

_ECOSYSTEMS = (
    python.PYTHON,
    javascript.NODE,
    javascript.DENO,
    rust.CARGO,
    go.GO,
    jvm.MAVEN,
    jvm.GRADLE,
    dotnet.DOTNET,
    c.CMAKE,
    ruby.RSPEC,
    php.PHPUNIT,
)
_FAMILIES = {
    "python": "py pyi",
    "javascript": "js jsx mjs cjs ts tsx mts cts vue svelte",
    "rust": "rs",
    "go": "go",
    "jvm": "java kt kts scala groovy",
    "dotnet": "cs fs fsi vb razor cshtml",
    "c": "c h cc cpp cxx hh hpp hxx cu m mm",
    "ruby": "rb",
    "php": "php",
}
_OTHER_LANGUAGES = "swift dart ex exs erl hs ml clj cljs lua pl pm r jl zig nim elm cr sol f90"


def language_of(path: str) -> str:
    """The family of languages that one runner covers, or else the suffix. Empty for a file that is no source code."""
    suffix = PurePosixPath(path).suffix.removeprefix(".").lower()
    if suffix in _OTHER_LANGUAGES.split():
        return suffix
    return next((family for family, suffixes in _FAMILIES.items() if suffix in suffixes.split()), "")


def detect(root: Path, paths: Iterable[str], instead: Mapping[str, bytes | None] = {}) -> list[Check]:
    """`instead` gives other contents for some files, or None for an absent one, to describe an earlier tree."""
    tree = Tree(root, instead)
    places = {((root / path).parent, Path(path).suffix, language_of(path)) for path in paths}
    found: list[Check] = []
    for folder, suffix, language in sorted(places):
        package = Package(tree, folder)
        checks = _of_source(package, language) if language else _nearest(package, _ECOSYSTEMS, [make.MAKE])
        if not checks and (language == "python" or not suffix):
            # Many small Python projects have tests and no manifest.
            checks = _checks(python.PYTHON, Package(tree, root))
        found += checks
    return list(dict.fromkeys(found))


def _of_source(package: Package, language: str) -> list[Check]:
    """A source file's checks: from the nearest package of its language, else a Makefile, else any package."""
    own = [each for each in _ECOSYSTEMS if each.language == language]
    return _nearest(package, own) or _nearest(package, [make.MAKE]) or _nearest(package, _ECOSYSTEMS)


def _nearest(start: Package, *choices: Iterable[Ecosystem]) -> list[Check]:
    """The checks of the nearest folder that has any. Within a folder, the first choice that has some wins."""
    for package in start.outer():
        for ecosystems in choices:
            present = [each for each in ecosystems if package.has(*each.manifests)]
            if found := [check for each in present for check in _checks(each, package)]:
                return found
    return []


def _checks(ecosystem: Ecosystem, package: Package) -> list[Check]:
    return [replace(check, language=ecosystem.language) for check in ecosystem.checks(package)]
