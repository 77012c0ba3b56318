"""A run's log: its events, the state that they fold to, and the settings that are in force."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from pilotage import config
from pilotage.config import Config, Settings
from pilotage.engine.core.fold import branch_to, caught_up, fold
from pilotage.engine.core.state import State, Step
from pilotage.engine.session.services import Services
from pilotage.places import private_folder
from pilotage.records.events import Event, ModelCalled, Progress, Stored
from pilotage.store.texts import Texts
from pilotage.tools.secrets import Secrets

# A password that one of these makes up, say for a test, is no secret. It must reach the gate and the file as written.
_AUTHORS = ("planner", "coder")


class PauseRequested(KeyboardInterrupt):
    """Raised when another thread or process asks for a pause. It is handled wherever Ctrl-C is."""


class Log:
    """All that is stored is masked first. `secrets` is called only then, as finding them opens the tree."""

    def __init__(self, services: Services, run: str, secrets: Callable[[], Secrets]) -> None:
        self._services, self._secrets = services, secrets
        self.events = partial(services.database.events, run)
        self.state = fold(self.events())
        self.texts = Texts(services.home, self.mask)
        self._config: tuple[object, Config] | None = None

    @property
    def step(self) -> Step:
        return self.state.step

    @cached_property
    def sources(self) -> config.Sources:
        """The settings files. They are read once, so that a command cannot change the rules by writing one."""
        return config.read(Path(self.state.start.root))

    @property
    def config(self) -> Config:
        if not self._config or self._config[0] is not self.state.options:
            found = self.sources.config(self.state.options)
            if "mode" not in found.settings.model_fields_set:
                found = replace(
                    found, settings=found.settings.model_copy(update={"mode": self.state.start.default_mode})
                )
            self._config = self.state.options, found
        return self._config[1]

    @property
    def settings(self) -> Settings:
        return self.config.settings

    def branch(self) -> list[Stored]:
        """The events that lead to the state, without those that retries left behind."""
        return branch_to(self.events())

    def mask(self, text: str) -> str:
        return self._secrets().mask(text)

    def emit(self, *events: Event) -> None:
        self.emit_from(lambda _: events)

    def emit_from(self, make: Callable[[State], tuple[Event, ...]], below: int | None = None) -> None:
        """Store events made from the very latest state, which other processes may have added to.

        They follow the newest event, or start a branch `below` an earlier one.
        """
        database, secrets = self._services.database, self._secrets()
        with database.exclusive:
            with database.transaction():
                news = self.events(after=self.state.head)
                state = caught_up(self.state, news, self.events)
                for event in make(state):
                    if isinstance(event, ModelCalled) and event.role in _AUTHORS and not event.amended:
                        secrets.note(event.reply, "invented")
                    news.append(database.append(state.run, below or state.head, secrets.mask_record(event)))
                    state, below = caught_up(state, news[-1:], self.events), None
            self.state = state
            for stored in news:
                self._services.listener(stored)

    def catch_up(self) -> None:
        """Take in what other processes have said."""
        if self.events(after=self.state.head):
            self.emit()

    def progress(self, activity: str) -> None:
        self._services.listener(Progress(self.mask(activity)))

    @cached_property
    def pause_file(self) -> Path:
        """Another thread or process makes this file to ask for a pause."""
        return private_folder(self._services.home, Path(self.state.start.root)) / f"pause-{self.state.run}"

    def raise_if_paused(self) -> None:
        if self.pause_file.exists():
            raise PauseRequested
