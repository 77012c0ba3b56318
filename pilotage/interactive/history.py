"""The lines typed in a repository, kept in the data folder."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from prompt_toolkit.history import FileHistory

from pilotage.records.errors import PilotageError
from pilotage.tools.secrets import Secrets
from pilotage.tools.tree.workspace import Workspace
from pilotage.ui.text import safe

_MOST = 1000


class PrivateHistory(FileHistory):
    """Lines are stored with their secrets masked. The prompt works on without a file that cannot be read or written."""

    def __init__(self, file: Path, workspace: Callable[[], Workspace]) -> None:
        super().__init__(file)
        self._workspace = workspace

    def load_history_strings(self) -> Iterable[str]:
        try:
            return [safe(line) for line in islice(super().load_history_strings(), _MOST)]
        except OSError:
            return []

    def store_string(self, string: str) -> None:
        with suppress(OSError, PilotageError):
            secrets = Secrets(self._workspace())
            secrets.note(string, "given")  # so that a recalled mask turns back, as the typed value would
            os.close(os.open(self.filename, os.O_CREAT | os.O_WRONLY, 0o600))
            super().store_string(secrets.mask_lines(string))
