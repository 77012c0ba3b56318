"""Running a command of the person's own, and keeping it as a message of the conversation."""

from pilotage import config
from pilotage.engine.commands import follow_up
from pilotage.engine.core import messages
from pilotage.engine.run import Run
from pilotage.engine.session.services import Services
from pilotage.llm.tokens import clip
from pilotage.records.conversations import Share
from pilotage.records.errors import UsageError
from pilotage.records.events import Progress, RunEnded, RunStarted
from pilotage.tools.git.command import find_root
from pilotage.tools.secrets import Secrets
from pilotage.tools.shell import running
from pilotage.tools.tree.workspace import open_workspace

_MOST_OUTPUT_TOKENS = 20_000


def share(services: Services, command: Share) -> Run:
    """The run is stored only once the command has ended, so there is never one to resume."""
    if not command.command.strip():
        raise UsageError("The command is empty. Write it after the !, as in !git status.")
    root = find_root(command.folder)
    folder = command.folder.resolve().relative_to(root).as_posix()
    first = RunStarted(f"!{command.command}", str(root), folder, group=command.group, keyed_masks=True, shared=True)
    earlier = follow_up.conversation_of(services, command.after) if command.after else []
    if earlier:
        first = follow_up.continuing(first, earlier)
    root = root / first.root
    settings = config.load(root, messages.options(earlier) | command.options).settings
    services.listener(Progress("running your command"))
    finished = running.run(command.command, root / folder, settings.check_timeout)
    secrets = Secrets(open_workspace(services.home, root, settings.exclude))
    secrets.note(first, "given")
    secrets.scan()
    stored = services.database.create_run(root, secrets.mask_record(first))
    services.listener(stored)
    run = Run(services, stored.run)
    run.tree.secrets = secrets
    output = clip(secrets.mask(finished.output).rstrip(), _MOST_OUTPUT_TOKENS)
    failure = f"{output}\n[exit code {finished.exit_code}]".lstrip("\n")
    run.log.emit(RunEnded("failed", failure) if finished.exit_code else RunEnded("done", output))
    return run
