"""Rust: Cargo."""

from collections.abc import Iterator

from pilotage.critic.ecosystems.package import Ecosystem, Package, absent
from pilotage.records.checks import Check


def _checks(package: Package) -> Iterator[Check]:
    """The whole workspace is compiled, since other members may use this one."""
    workspace = next((each for each in package.outer() if "[workspace" in each.read("Cargo.toml")), package)
    yield workspace.fast("cargo check -q --workspace --tests --message-format short", absent("cargo"))
    yield package.slow("cargo test --no-fail-fast", absent("cargo"))


CARGO = Ecosystem("rust", ("Cargo.toml",), _checks)
