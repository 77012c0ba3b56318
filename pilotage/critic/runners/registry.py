"""Every adapter. A new one is a file beside this, and a line here."""

from pilotage.critic.runners import (
    cargo_check,
    cargo_test,
    eslint,
    go_test,
    go_vet,
    gradle,
    jest,
    junit,
    maven,
    mocha,
    mypy,
    node_test,
    pytest,
    ruff,
    tsc,
    unittest,
    vitest,
)
from pilotage.critic.runners.launch import Runner

RUNNERS: tuple[Runner, ...] = (
    pytest.PYTEST,
    unittest.UNITTEST,
    ruff.RUFF,
    mypy.MYPY,
    jest.JEST,
    vitest.VITEST,
    mocha.MOCHA,
    node_test.NODE_TEST,
    eslint.ESLINT,
    tsc.TSC,
    go_test.GO_TEST,
    go_vet.GO_VET,
    cargo_test.CARGO_TEST,
    cargo_check.CARGO_CHECK,
    maven.MAVEN,
    gradle.GRADLE,
    junit.JUNIT,  # last, as it quotes the command that the others may rewrite
)
