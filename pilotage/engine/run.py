"""A run in the hands of this process: its log, and all that performing an action needs."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pilotage import config
from pilotage.config import Config, Settings
from pilotage.engine.session.budget import Budget
from pilotage.engine.session.extensions import Extensions
from pilotage.engine.core.fold import apply, fold
from pilotage.engine.session.head_start import HeadStart
from pilotage.engine.core.state import State, Step
from pilotage.llm import catalog, choice
from pilotage.llm.client import Client
from pilotage.llm.transport import Transport
from pilotage.memento.entries import Current, refresh
from pilotage.places import private_folder
from pilotage.planner.briefing import Layout
from pilotage.records import codec
from pilotage.records.changes import Change
from pilotage.records.events import Event, ModelCalled, Progress, Retried, Stored
from pilotage.records.fragments import Fragment
from pilotage.records.prompts import Ask, Prompt, PromptBuilder, Reply, Role, Section, Usage
from pilotage.store.database import Database
from pilotage.store.texts import Texts
from pilotage.tools.changes.arithmetic import total
from pilotage.tools.tree.contents import Contents
from pilotage.tools.changes.follow import Follower
from pilotage.tools.tree.other_tree import scratch_folder
from pilotage.tools.secrets import Secrets
from pilotage.tools.servers.pool import Servers
from pilotage.tools.tree.listing import Lister
from pilotage.tools.tree.workspace import Workspace, open_workspace

if TYPE_CHECKING:
    from pilotage.llm.llama import Server

Listener = Callable[[Stored | Progress], None]
# A password that one of these makes up, say for a test, is no secret. It must reach the gate and the file as written.
_AUTHORS = ("planner", "coder")
_MOST_LEFTOVERS = 500


class PauseRequested(KeyboardInterrupt):
    """All that is safe against Ctrl-C is safe against this."""


@dataclass(frozen=True)
class Services:
    home: Path
    database: Database
    texts: Texts
    transport: Transport
    listener: Listener
    extensions: Extensions
    servers: dict[tuple[Path, str], Servers] = field(default_factory=dict)
    model_servers: dict[str, "Server"] = field(default_factory=dict)

    def close(self) -> None:
        self.extensions.mcp.close()
        for server in self.model_servers.values():
            server.close()
        for servers in self.servers.values():
            servers.close()


class Run:
    def __init__(self, services: Services, run: str) -> None:
        self.services = services
        self.texts = Texts(services.home, self.mask)
        self.state: State = fold(services.database.events(run))
        self.root = Path(self.state.start.root)
        self.early_snapshot, self.early_server = HeadStart(), HeadStart()
        self.layout = Layout()
        self._config: tuple[object, Config] | None = None

    @property
    def step(self) -> Step:
        return self.state.step

    @cached_property
    def sources(self) -> config.Sources:
        """Read once, so that a command cannot change the rules by writing a settings file."""
        return config.read(self.root)

    @property
    def config(self) -> Config:
        if not self._config or self._config[0] is not self.state.options:
            self._config = self.state.options, self.sources.config(self.state.options)
        return self._config[1]

    @property
    def settings(self) -> Settings:
        return self.config.settings

    @cached_property
    def workspace(self) -> Workspace:
        return self.new_workspace()

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.workspace)

    @cached_property
    def lister(self) -> Lister:
        return Lister(self.workspace)

    @property
    def temporary_folder(self) -> Path:
        """What this run's sandboxed commands see as /tmp."""
        return scratch_folder(self.workspace) / self.state.run

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(self.workspace, self.state.start.keyed_masks)

    def mask(self, text: str) -> str:
        return self.secrets.mask(text)

    @property
    def servers(self) -> Servers:
        """They outlive a pause at a gate, as long as the process does."""
        key = self.root, repr((self.settings.servers, self.settings.server_timeout, self.settings.exclude))
        if key not in self.services.servers:
            self.services.servers[key] = Servers(self.new_workspace(), self.settings)
        return self.services.servers[key]

    def new_workspace(self) -> Workspace:
        """A workspace keeps lists of files, so each thread needs its own."""
        return open_workspace(self.services.home, self.root, self.settings.exclude)

    @cached_property
    def client(self) -> Client:
        services, timeout = self.services, self.settings.model_timeout
        return Client(services.transport, timeout, self.texts.put, Budget(self), services.listener, self.heed)

    @cached_property
    def pause_file(self) -> Path:
        """Another thread or process makes it to ask for a pause."""
        return private_folder(self.services.home, self.root) / f"pause-{self.state.run}"

    def heed(self) -> None:
        if self.pause_file.exists():
            raise PauseRequested

    def emit(self, *events: Event) -> None:
        self.emit_from(lambda _: events)

    def emit_from(self, make: Callable[[State], tuple[Event, ...]], below: int | None = None) -> None:
        """Store events made from the very latest state, which other processes may have added to.

        They follow the newest event, or start a branch `below` an earlier one.
        """
        database, mask = self.services.database, self.secrets.mask_record
        with database.exclusive:
            with database.transaction():
                news = database.events(self.state.run, after=self.state.head)
                state = self._after(self.state, news)
                for event in make(state):
                    if isinstance(event, ModelCalled) and event.role in _AUTHORS and not event.amended:
                        self.secrets.note(event.reply, "invented")
                    news.append(database.append(state.run, below or state.head, mask(event)))
                    state, below = self._after(state, news[-1:]), None
            self.state = state
            for stored in news:
                self.services.listener(stored)

    def catch_up(self) -> None:
        """Take in what other processes have said."""
        if self.services.database.events(self.state.run, after=self.state.head):
            self.emit()

    def _after(self, state: State, news: list[Stored]) -> State:
        if any(isinstance(stored.event, Retried) for stored in news):
            return fold(self.services.database.events(state.run))
        for stored in news:
            state = apply(state, stored)
        return state

    def progress(self, activity: str) -> None:
        self.services.listener(Progress(self.mask(activity)))

    def choose_models(self) -> None:
        """Name the models, before anything is sent to them."""
        chosen = choice.choose(self.settings, self.state.models)
        if not self.state.models or chosen.models != self.state.models.models:
            self.emit(chosen)

    def ask(self, role: Role) -> Ask:
        self.choose_models()
        assert self.state.models
        model, client = self._ready(self.state.models.models[role]), self.client

        def ask(build: PromptBuilder) -> Reply:
            def final(room: int) -> Prompt:
                return self.secrets.mask_record(build(room).edited(self.state.sections.get(role, {})))

            if (amended := self.state.amended) and amended.role == role:
                prompt = final(client.room(model))
                if not amended.share or Section("Your share", amended.share) in prompt.sections:
                    name = self.texts.put(json.dumps(codec.dump(prompt)))
                    self.emit(ModelCalled(role, model.name, name, amended.text, Usage(), 0.0, 0.0, amended=True))
                    return Reply(amended.text)
            return client.ask(role, model, final)

        return ask

    def _ready(self, name: str) -> catalog.Model:
        """A model on the user's own machine may have to be loaded first, and only then is its context known."""
        model, settings = catalog.describe(name, self.settings), self.settings
        if model.provider == "local":
            from pilotage.engine.session.local_model import served

            return served(self, model)
        if model.provider in catalog.OLLAMA:
            from pilotage.llm.ollama import sized

            return sized(model)
        if model.provider == "lm_studio":
            from pilotage.llm.lm_studio import loaded

            context_given = name in settings.models and settings.models[name].context is not None
            return loaded(model, context_given, settings.model_timeout, self.progress)
        return model

    def memento(self) -> list[Current]:
        return refresh(self.workspace, self.texts, list(self.state.memento.values()))

    def briefing(self) -> list[Current]:
        return refresh(self.workspace, self.texts, list(self.state.briefing or ()))

    def change(self) -> Change:
        """All that the run has changed, and nothing that anyone else has."""
        return total(self.workspace, self.state.changes)

    def change_by_hand(self) -> Change:
        """What the task at hand changed, but for exact refactorings, which a line describes as well as a diff."""
        changes, edited = [], set[str]()
        for at in self.state.task_changes:
            # Taken out from between two edits, a refactoring would leave a "before" that never was.
            changes.append(tuple(f for f in self.state.changes[at] if at not in self.state.exact or f.path in edited))
            edited |= {file.path for file in changes[-1]}
        return total(self.workspace, changes)

    def leftovers(self) -> list[Fragment]:
        """The first lines that refactorings left over, and that nothing has changed and nobody has left since."""
        code = [Fragment(site.path, site.line, site.line, site.version) for site in self.state.open_leftovers]
        texts = [each for report in self.state.reports for each in report.leftovers if each.kind == "text"]
        follower = Follower(self.workspace)
        followed = ((each, follower.follow(each)) for each in [*code, *texts][:_MOST_LEFTOVERS])
        return [now for then, now in followed if now and self.workspace.text(now) == self.workspace.text(then)]

    def notes(self) -> str:
        return "\n".join(self.state.notes)
