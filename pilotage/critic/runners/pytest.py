"""pytest, through a plugin: `hooks/python/pilotage_pytest.py`."""

from pilotage.critic.runners import python_hooks
from pilotage.critic.runners.hooked import read_hooked
from pilotage.critic.runners.launch import Launch, Runner, has_program


def _prepare(launch: Launch) -> None:
    python_hooks.install(launch)
    if launch.selection.listing:  # rewriting assertions is most of the time that collecting takes
        launch.prepend("PYTEST_ADDOPTS", "--assert=plain", " ")


PYTEST = Runner(
    "pytest",
    lambda words: has_program(words, "pytest", "py.test"),
    _prepare,
    lambda launch: read_hooked(launch, "pytest"),
    narrows=True,
    lists=True,
    language="python",
)
