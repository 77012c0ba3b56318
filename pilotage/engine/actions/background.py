"""Starting a background process, and waiting until it is up. It is approved and recorded as any shell command is."""

import secrets
import shutil
import time
from dataclasses import replace
from functools import partial

from pilotage.engine.session import Log, Tree, journal
from pilotage.tools.shell import background
from pilotage.tools.shell.background import Background
from pilotage.tools.shell.running import Finished
from pilotage.tools.shell.sandbox import Jail
from pilotage.tools.tree.other_tree import scratch_folder

MAX_SECONDS_TO_START = 30
QUIET_SECONDS = 5.0
_SECONDS_TO_SETTLE = 0.3


def running_as(tree: Tree, command: str) -> Background | None:
    ours = (each for each in background.started(tree.root) if each.exit_code is None)
    return next((each for each in ours if each.launch.command == tree.secrets.unmask(command)), None)


def start(log: Log, tree: Tree, command: str, jail: Jail | None, number: int = 0) -> Finished:
    """The exit code is 0 while it runs. An interrupt before it is up stops it."""
    began = time.monotonic()
    # Its /tmp must outlive the run's.
    temporary = scratch_folder(tree.workspace) / f"process-{secrets.token_hex(4)}"
    temporary.mkdir()
    jail = jail and replace(jail, temporary=temporary)
    clean_up = partial(shutil.rmtree, temporary, ignore_errors=True)
    launch = background.Launch(tree.secrets.unmask(command), tree.root, log.state.run, jail, log.mask, clean_up)
    process = background.start(launch, number)
    try:
        while process.exit_code is None and not _is_up(process) and time.monotonic() < began + MAX_SECONDS_TO_START:
            journal.pulse(log, tree)
            time.sleep(0.05)
    except KeyboardInterrupt:
        process.stop()
        raise
    code, output = process.exit_code, process.output()
    blocked = jail.blame(output) if jail and code else ""
    return Finished(code or 0, output, round(time.monotonic() - began, 3), blocked=blocked, keeps_running=code is None)


def _is_up(process: Background) -> bool:
    """It listens at a port; or, like a watcher, it has said what it had to say."""
    quiet = time.monotonic() - process.last_printed
    return quiet > QUIET_SECONDS or (quiet > _SECONDS_TO_SETTLE and bool(process.describe().urls))
