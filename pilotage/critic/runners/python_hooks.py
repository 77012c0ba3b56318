"""Getting `hooks/python` into every Python that a check starts. The runners need not have anything installed."""

import re
import shlex

from pilotage.critic.runners.launch import Launch

_ASSIGNED = re.compile(r"(?<![\w$])PYTHONPATH=")


def install(launch: Launch) -> None:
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
