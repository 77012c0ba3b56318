"""Go modules."""

from collections.abc import Iterator

from pilotage.critic.ecosystems.package import Ecosystem, Package, absent
from pilotage.records.checks import Check


def _checks(package: Package) -> Iterator[Check]:
    yield package.fast("go vet ./...", absent("go"))
    yield package.slow("go test ./...", absent("go"))


GO = Ecosystem("go", ("go.mod",), _checks)
