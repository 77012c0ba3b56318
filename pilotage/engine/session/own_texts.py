"""What a person wrote in place of a prompt's sections, or of a model's reply."""

import json
from collections.abc import Callable

from pilotage.engine.session.log import Log
from pilotage.records import codec
from pilotage.records.errors import ToolError
from pilotage.records.events import ModelCalled
from pilotage.records.prompts import Prompt, Reply, Role, Usage

# These roles are asked again when their reply cannot be used.
_ASKED_AGAIN = ("coder", "summarizer")
_MOST_CHARS = 1500


class OwnTexts:
    """For one piece of a role's work, which may take several calls."""

    def __init__(self, log: Log, role: Role, model: str) -> None:
        self._log, self._role, self._model = log, role, model
        self._answered: dict[str, Prompt] = {}

    def edited(self, prompt: Prompt) -> Prompt:
        return prompt.edited(self._log.state.overrides(self._role, _share(prompt)))

    def reply(self, build: Callable[[], Prompt]) -> Reply | None:
        """The person's reply, if they wrote one for this call. If it was refused, no model is asked to do better."""
        log, own = self._log, self._log.state.amended
        if not (self._answered or (own and own.role == self._role)):
            return None
        prompt = build()
        if (earlier := self._answered.get(_share(prompt))) and self._role in _ASKED_AGAIN:
            news = "\n".join(each.text for each in prompt.sections if each not in earlier.sections)
            raise ToolError(f"Your reply could not be used.\n{news[-_MOST_CHARS:]}")
        if not (own and own.role == self._role and own.share in ("", _share(prompt))):
            return None
        self._answered[_share(prompt)] = prompt
        name = log.texts.put(json.dumps(codec.dump(prompt)))
        log.emit(ModelCalled(self._role, self._model, name, own.text, Usage(), 0.0, 0.0, amended=True))
        return Reply(own.text)


def _share(prompt: Prompt) -> str:
    """It tells apart Coders that work side by side."""
    return prompt.named().get("Your share", "")
