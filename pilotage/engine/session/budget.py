"""Budgets as ceilings: the most that a call can cost is set aside, in the log, before it is sent."""

import bisect
import threading
from datetime import datetime

from pilotage.config import Settings
from pilotage.engine.core.state import State
from pilotage.engine.session.log import Log
from pilotage.llm import catalog, images
from pilotage.llm.tokens import prompt_size
from pilotage.llm.transport import Request
from pilotage.places import user_file
from pilotage.records.errors import BudgetError, UsageError
from pilotage.records.events import ModelAsked, ModelCalled, ModelsChosen
from pilotage.records.prompts import Usage
from pilotage.records.remedies import Cause, Remedy
from pilotage.store.database import Database

_FRAMING_TOKENS = 50
_LIMITS: dict[Cause, tuple[str, Remedy]] = {
    "budget": ("budget", Remedy("raise_budget", "Raise it with `pilotage resume --budget USD`.")),
    "daily_budget": (
        "daily budget",
        Remedy("raise_daily_budget", "Raise the setting daily_budget and resume, or wait until tomorrow."),
    ),
    "batch_budget": ("batch's budget", Remedy("raise_batch_budget", "Run the batch again with a higher --budget.")),
}


def require_prices(settings: Settings, chosen: ModelsChosen) -> None:
    if (settings.budget, settings.daily_budget) != (None, None):
        for name in filter(None, (*chosen.models.values(), settings.escalate_model)):
            _require_price(settings, name)


def _require_price(settings: Settings, name: str) -> None:
    if catalog.describe(name, settings).cost(Usage(1)) is None:
        raise UsageError(
            f"A budget needs prices, and those of {name} are unknown. Give `input` and `output`, in dollars per "
            f'million tokens, under [models."{name}"] in {user_file()}.'
        )


def start_of_today() -> float:
    return datetime.now().replace(hour=0, minute=0, second=0, microsecond=0).timestamp()


class Budget:
    def __init__(self, log: Log, database: Database) -> None:
        self._log, self._database = log, database
        self._under_way = 0
        self._turn = threading.Condition()

    def reserve(self, request: Request, prompt_id: str) -> tuple[int, float]:
        """A call that does not fit whole beside our others waits for them, as they will cost less than was held."""
        granted: list[tuple[int, float]] = []

        def ask(state: State) -> tuple[ModelAsked, ...]:
            if not (grant := self._grant(state, request)):
                return ()
            granted.append(grant)
            model, tokens = request.model, prompt_size(request.prompt)
            return (ModelAsked(request.role, model.name, prompt_id, tokens, model.cost(Usage(tokens)), grant[1]),)

        with self._turn:
            self._log.emit_from(ask)
            while not granted:
                self._turn.wait()
                self._log.emit_from(ask)
            self._under_way += 1
        return granted[0]

    def settle(self, call: ModelCalled) -> None:
        with self._turn:
            self._under_way = max(self._under_way - 1, 0)
            self._turn.notify_all()
            self._log.emit_from(lambda state: (call,) if call.prompt in (ask.prompt for ask in state.asking) else ())

    def _grant(self, state: State, request: Request) -> tuple[int, float] | None:
        model, settings = request.model, self._log.sources.config(state.options).settings
        # No tokenizer makes more than a token of a byte.
        most_input = len((request.prompt.system + request.prompt.user).encode()) + _FRAMING_TOKENS
        most_input += len(request.prompt.images) * images.MOST_TOKENS + request.carried_tokens

        def worst(output: int) -> float:
            return model.worst_cost(most_input, output) or 0.0

        limits: list[tuple[float, Cause, float]] = []
        if settings.budget is not None:
            limits.append((settings.budget - state.spend.known_usd - state.held, "budget", settings.budget))
        if settings.daily_budget is not None:
            today = self._database.committed_since(start_of_today())
            limits.append((settings.daily_budget - today, "daily_budget", settings.daily_budget))
        database, group = self._database, state.start.group
        if group and (total := database.budget_of(group)) is not None:
            limits.append((total - database.committed_in(group), "batch_budget", total))
        if not limits:
            return model.max_output, worst(model.max_output)
        _require_price(settings, model.name)
        left, cause, limit = min(limits)
        fitting = bisect.bisect_right(range(1, model.max_output + 1), left, key=worst)
        if fitting < model.max_output and self._under_way:
            return None
        if fitting < (least := model.least_output):
            name, remedy = _LIMITS[cause]
            raise BudgetError(
                f"The {name} of ${limit:g} has ${max(left, 0):.4f} left, and the {request.role}'s next call "
                f"could cost ${worst(least):.4f}.",
                remedy,
                cause,
                limit,
            )
        return fitting, worst(fitting)
