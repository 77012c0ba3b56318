"""pytest, unittest and mypy. Their hooks in `hooks/python` load into every Python of a check, with no install."""

import re
import shlex
from collections.abc import Callable
from functools import partial

from pilotage.critic.runners.hooked import read_hooked
from pilotage.critic.runners.launch import Launch, Runner, Words, has_program

_ASSIGNED = re.compile(r"(?<![\w$])PYTHONPATH=")


def _install(launch: Launch) -> None:
    folder = str(launch.hooks / "python")
    if folder in launch.environment.get("PYTHONPATH", ""):
        return
    launch.prepend("PYTHONPATH", folder)
    launch.prepend("TOX_OVERRIDE", "testenv.pass_env+=PYTHONPATH", ";")
    # A command or a Makefile that sets the variable itself would shut the hooks out.
    if not re.search(r"""["'][^"']*PYTHONPATH=""", launch.command):
        launch.command = _ASSIGNED.sub(lambda _: f"PYTHONPATH={shlex.quote(folder)}:", launch.command)
    for program in ("python", "python3", "pytest"):
        launch.intercept(program, "python")


def _prepare_pytest(launch: Launch) -> None:
    _install(launch)
    if launch.selection.listing:  # rewriting assertions is most of the time that collecting takes
        launch.prepend("PYTEST_ADDOPTS", "--assert=plain", " ")


def _calls_unittest(words: Words) -> bool:
    """Whether a command starts unittest, or Django's runner, which is built on it."""
    is_django = "test" in words and has_program(words, "manage.py", "django-admin", "django")
    return is_django or has_program(words, "unittest", "runtests.py")


def _runner(name: str, is_called: Callable[[Words], bool], prepare: Callable[[Launch], None], *, tests: bool) -> Runner:
    """An adapter for one of these runners. All that run `tests` can list them, and be held to chosen files."""
    read = partial(read_hooked, runner=name)
    return Runner(name, is_called, prepare, read, runs_tests=tests, narrows=tests, lists=tests, language="python")


PYTEST = _runner("pytest", lambda words: has_program(words, "pytest", "py.test"), _prepare_pytest, tests=True)
UNITTEST = _runner("unittest", _calls_unittest, _install, tests=True)
MYPY = _runner("mypy", lambda words: has_program(words, "mypy"), _install, tests=False)
