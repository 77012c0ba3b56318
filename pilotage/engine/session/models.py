"""Asking a run's models, within its budget and with its secrets masked."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from pilotage.engine.session import escalation
from pilotage.engine.session.budget import Budget
from pilotage.engine.session.conversation import Conversation
from pilotage.engine.session.log import Log
from pilotage.engine.session.own_texts import OwnTexts
from pilotage.engine.session.services import Services
from pilotage.llm import catalog, choice, images, reasoning
from pilotage.llm.client import Client
from pilotage.llm.tokens import estimate
from pilotage.records.events import ModelCalled, ModelsChosen, Warned
from pilotage.records.prompts import Ask, Prompt, PromptBuilder, Reply, Role, Section
from pilotage.tools.secrets import Secrets

_TOLD = ("planner", "coder", "summarizer", "critic")


class Models:
    """`consent` is asked before a local model is downloaded, or loaded from a file that the repository chose."""

    def __init__(
        self,
        services: Services,
        log: Log,
        conversation: Conversation,
        secrets: Callable[[], Secrets],
        consent: Callable[[str, str], None],
    ) -> None:
        self._conversation = conversation
        self._services, self._log, self._secrets, self._consent = services, log, secrets, consent

    @cached_property
    def _client(self) -> Client:
        services, log = self._services, self._log
        budget, timeout = Budget(log, services.database), log.settings.model_timeout
        return Client(services.transport, timeout, log.texts, budget, services.listener, log.raise_if_paused)

    def cancel(self) -> None:
        """Give up the calls that other threads are waiting for."""
        self._client.cancelled.set()

    def choose(self) -> ModelsChosen:
        """Name the models, before anything is sent to them."""
        earlier = self._log.state.models
        chosen = choice.choose(self._log.settings, earlier)
        if not earlier or chosen.models != earlier.models:
            self._log.emit(chosen)
        return chosen

    def room(self, role: Role) -> int:
        """The tokens that the role's prompt may take, the conversation included."""
        return self._client.room(self._ready(self.model(role)))

    def cached_share(self, role: Role) -> float:
        """What a token that the role has sent before costs, as a share of a new one's price."""
        return self.model(role).cached_share

    def model(self, role: Role) -> catalog.Model:
        """The model that plays the role now, at its effort."""
        settings, name = self._log.settings, self.choose().models[role]
        effort = getattr(settings, f"{role}_effort") or settings.effort
        if role in escalation.ROLES and self._has_gone_up():
            name, effort = settings.escalate_model or name, settings.escalate_effort or effort
        return catalog.describe(name, settings, effort)

    def ask(self, role: Role) -> Ask:
        log, model, client = self._log, self._ready(self.model(role)), self._client
        own = OwnTexts(log, role, model.name)

        def ask(build: PromptBuilder) -> Reply:
            def final(room: int) -> Prompt:
                prompt = self._in_conversation(role, model, build, room)
                prompt = self._secrets().mask_record(own.edited(prompt))
                if not any(section.is_reply for section in prompt.sections):
                    return prompt
                calls = [each.event for each in log.branch() if isinstance(each.event, ModelCalled)]
                return reasoning.attach(prompt, model, calls, log.texts, room)

            return own.reply(lambda: final(client.room(model))) or client.ask(role, model, final)

        return ask

    def _has_gone_up(self) -> bool:
        """Whether the run has escalated. The person is told once."""
        log, settings = self._log, self._log.settings
        higher = [settings.escalate_model, settings.escalate_effort and f"{settings.escalate_effort} effort"]
        if not any(higher) or not (reason := escalation.reason(log.state)):
            return False
        told = Warned(f"{reason}, so the Planner and the Coder go on with {' at '.join(filter(None, higher))}.")
        log.emit_from(lambda _: () if any(each.event == told for each in log.branch()) else (told,))
        return True

    def _in_conversation(self, role: Role, model: catalog.Model, build: PromptBuilder, room: int) -> Prompt:
        """Every role that judges or acts knows what was said before, and those that can see are shown its images."""
        if role not in _TOLD:
            return build(room)
        told = self._conversation.told(room)
        diff = "" if role == "coder" else self._conversation.last_diff(room)
        shown = self._conversation.images if model.sees else ()
        prompt = build(room - estimate(told) - estimate(diff) - len(shown) * images.MOST_TOKENS)
        after_shared = next((each.name for each in prompt.sections if not each.shared), "")
        prompt = prompt.with_section(Section("Conversation", told, shared=True), before=after_shared)
        prompt = prompt.with_section(Section("The last message's changes", diff), before=after_shared)
        return replace(prompt, images=shown)

    def _ready(self, model: catalog.Model) -> catalog.Model:
        """A model on the user's own machine may have to be loaded first, and only then is its context known."""
        if model.provider == "local":
            from pilotage.engine.session.local_model import served

            return served(self._log, self._services.model_servers, self._consent, model)
        if model.provider in catalog.OLLAMA:
            from pilotage.llm.ollama import sized

            return sized(model)
        if model.provider == "lm_studio":
            from pilotage.llm.lm_studio import loaded

            return loaded(model, model.own.context is not None, self._log.settings.model_timeout, self._log.progress)
        return model
