"""The servers of one working tree: started when first needed, and kept until closed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from pilotage.config import Settings
from pilotage.tools.servers import catalog
from pilotage.tools.tree.workspace import Workspace

if TYPE_CHECKING:
    from pilotage.tools.servers.server import Server


class Servers:
    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self._workspace, self._settings = workspace, settings
        self._running: dict[tuple[str, ...], Server] = {}

    def candidates(self, path: str) -> list[catalog.Spec]:
        suffix = PurePosixPath(path).suffix[1:]
        return [spec for spec in catalog.specs(self._settings.servers) if suffix in spec.suffixes]

    def installed(self, path: str) -> catalog.Spec | None:
        located = (catalog.located(self._workspace, spec, path) for spec in self.candidates(path))
        return next(filter(None, located), None)

    def advice(self, path: str) -> str:
        """What to install, to have a server for a file."""
        remedies = " or ".join(spec.install for spec in self.candidates(path))
        return remedies or "name one under `servers` in your settings"

    @contextmanager
    def session(self, path: str, holders: Iterable[tuple[str, bytes]] = ()) -> Iterator["Server | None"]:
        """The server for a file, up to date and shown the `holders`; None if there is none. One that fails is ended."""
        if not (spec := self.installed(path)):
            yield None
            return
        # pygls takes over half a second to import.
        from pilotage.tools.servers.connection import Connection, ServerError
        from pilotage.tools.servers.server import Server

        self._workspace.refresh()
        try:
            if spec.command not in self._running:
                connection = Connection(spec, self._workspace.root, self._settings.server_timeout)
                self._running[spec.command] = Server(self._workspace, connection)
                connection.start()
            server = self._running[spec.command]
            server.catch_up(holders)
            yield server
        except (ServerError, KeyboardInterrupt):
            if failed := self._running.pop(spec.command, None):
                failed.connection.close(politely=False)
            raise

    def close(self) -> None:
        while self._running:
            self._running.popitem()[1].connection.close()
