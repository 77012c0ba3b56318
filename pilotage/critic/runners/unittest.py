"""unittest, and Django's runner, which is built on it: `hooks/python/pilotage_unittest.py`."""

from pilotage.critic.runners import python_hooks
from pilotage.critic.runners.hooked import read_hooked
from pilotage.critic.runners.launch import Runner, Words, has_program


def _is_called(words: Words) -> bool:
    is_django = "test" in words and has_program(words, "manage.py", "django-admin", "django")
    return is_django or has_program(words, "unittest", "runtests.py")


UNITTEST = Runner(
    "unittest",
    _is_called,
    python_hooks.install,
    lambda launch: read_hooked(launch, "unittest"),
    narrows=True,
    lists=True,
    language="python",
)
