"""mypy, through `hooks/python/pilotage_mypy.py`."""

from pilotage.critic.runners import python_hooks
from pilotage.critic.runners.hooked import read_hooked
from pilotage.critic.runners.launch import Runner, has_program

MYPY = Runner(
    "mypy",
    lambda words: has_program(words, "mypy"),
    python_hooks.install,
    lambda launch: read_hooked(launch, "mypy"),
    runs_tests=False,
    language="python",
)
