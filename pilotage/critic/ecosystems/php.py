"""PHP: PHPUnit."""

from collections.abc import Iterator

from pilotage.critic.ecosystems.package import Ecosystem, Package, absent
from pilotage.records.checks import Check

_SETTINGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")


def _checks(package: Package) -> Iterator[Check]:
    options = '--do-not-cache-result --log-junit "$CHECK_JUNIT"'
    if not package.has(*_SETTINGS):
        if "phpunit/phpunit" not in package.read("composer.json") or not package.has("tests"):
            return
        options += " tests"
    if vendor := package.nearest("vendor/bin/phpunit"):
        yield package.slow(f"{package.word(vendor.folder / 'vendor/bin/phpunit')} {options}", absent("php"))
    else:
        yield package.slow(f"phpunit {options}", absent("phpunit"))


PHPUNIT = Ecosystem("php", ("composer.json", *_SETTINGS), _checks)
