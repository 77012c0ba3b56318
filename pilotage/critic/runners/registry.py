"""Every adapter. A new one is a Runner in a file beside this, and a line here."""

from pilotage.critic.runners import cargo_check, cargo_test, go_test, go_vet, gradle, junit, maven, node, python, ruff
from pilotage.critic.runners.launch import Runner

RUNNERS: tuple[Runner, ...] = (
    python.PYTEST,
    python.UNITTEST,
    ruff.RUFF,
    python.MYPY,
    node.JEST,
    node.VITEST,
    node.MOCHA,
    node.NODE_TEST,
    node.ESLINT,
    node.TSC,
    go_test.GO_TEST,
    go_vet.GO_VET,
    cargo_test.CARGO_TEST,
    cargo_check.CARGO_CHECK,
    maven.MAVEN,
    gradle.GRADLE,
    junit.JUNIT,  # last, as it quotes the command that the others may rewrite
)
