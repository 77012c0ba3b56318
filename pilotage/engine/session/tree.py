"""The working tree of a run, and all that is kept about it. Each part is made when it is first used."""

from functools import cached_property
from pathlib import Path

from pilotage.engine.session.facts import Facts
from pilotage.engine.session.head_start import HeadStart
from pilotage.engine.session.log import Log
from pilotage.engine.session.services import Services
from pilotage.planner.layout import Layout
from pilotage.records.changes import Change
from pilotage.tools.changes.arithmetic import total
from pilotage.tools.secrets import Secrets
from pilotage.tools.servers.pool import Servers
from pilotage.tools.tree.contents import Contents
from pilotage.tools.tree.listing import Lister
from pilotage.tools.tree.other_tree import scratch_folder
from pilotage.tools.tree.workspace import Workspace, open_workspace


class Tree:
    def __init__(self, services: Services, log: Log) -> None:
        self._services, self._log = services, log
        self.root = Path(log.state.start.root)
        self.facts = Facts(services.database, self.root)
        self.early_snapshot, self.early_server = HeadStart(), HeadStart()
        self.layout = Layout()

    @cached_property
    def workspace(self) -> Workspace:
        return self.new_workspace()

    def new_workspace(self) -> Workspace:
        """One for another thread, since a workspace keeps lists of files."""
        return open_workspace(self._services.home, self.root, self._log.settings.exclude)

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.workspace)

    @cached_property
    def lister(self) -> Lister:
        return Lister(self.workspace)

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(self.workspace, self._log.state.start.keyed_masks)

    @property
    def servers(self) -> Servers:
        """The language servers. They outlive a pause at a gate, as long as the process does."""
        settings, running = self._log.settings, self._services.servers
        key = self.root, repr((settings.servers, settings.server_timeout, settings.exclude))
        if key not in running:
            running[key] = Servers(self.new_workspace(), settings)
        return running[key]

    @property
    def temporary_folder(self) -> Path:
        """What this run's sandboxed commands see as /tmp."""
        return scratch_folder(self.workspace) / self._log.state.run

    def change(self) -> Change:
        """All that the run has changed, and nothing that anyone else has."""
        return total(self.workspace, self._log.state.changes)
