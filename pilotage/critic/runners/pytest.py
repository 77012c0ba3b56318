"""pytest, through a plugin: `hooks/python/pilotage_pytest.py`."""

from pilotage.critic.runners import python_hooks
from pilotage.critic.runners.hooked import read_hooked
from pilotage.critic.runners.launch import Runner, has_program

PYTEST = Runner(
    "pytest",
    lambda words: has_program(words, "pytest", "py.test"),
    python_hooks.install,
    lambda launch: read_hooked(launch, "pytest"),
    narrows=True,
    lists=True,
    language="python",
)
