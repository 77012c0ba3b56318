"""Every adapter. A new one is a file beside this, and a line here."""

from pilotage.critic.runners import mypy, pytest, ruff, unittest
from pilotage.critic.runners.launch import Runner

RUNNERS: tuple[Runner, ...] = (
    pytest.PYTEST,
    unittest.UNITTEST,
    ruff.RUFF,
    mypy.MYPY,
)
