"""Custom slash commands, as every front end lists and expands them. A front end's own commands come first."""

import re
from pathlib import Path

from pilotage import config, places
from pilotage.tools.git.command import find_root
from pilotage.tools.guidance import commands
from pilotage.tools.guidance.commands import CustomCommand as CustomCommand
from pilotage.tools.tree.workspace import open_workspace


def listed(folder: Path) -> list[CustomCommand]:
    """Those of the user and of the repository around a folder, by name. The files are read anew each time."""
    root = find_root(folder)
    workspace = open_workspace(places.home(), root, config.load(root, {}).settings.exclude)
    return list(commands.find(workspace).values())


def expand(folder: Path, line: str) -> str | None:
    """The message that a line such as `/fix 412` stands for; None if it names no custom command."""
    if not (match := re.fullmatch(r"/([^\s/]+)(\s.*|)", line.strip(), re.DOTALL)) or commands.is_expanded(line):
        return None
    command = next((each for each in listed(folder) if each.name == match[1]), None)
    return command.expand(match[2].strip()) if command else None
