"""Prices and sizes of models: litellm's list, read as a file because importing litellm takes seconds."""

import importlib.util
import json
import re
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from pilotage.config import ModelSettings, Settings
from pilotage.records.prompts import Usage

UNKNOWN_CONTEXT = 32_000
SELF_HOSTED_CONTEXT = 32_768
MOST_OUTPUT = 16_000
OLLAMA = ("ollama", "ollama_chat")
SELF_HOSTED = ("local", "lm_studio", *OLLAMA)
_INPUT, _CACHED, _OUTPUT = "input_cost_per_token", "cache_read_input_token_cost", "output_cost_per_token"
_WRITTEN = "cache_creation_input_token_cost"


@dataclass(frozen=True)
class Model:
    name: str
    provider: str
    context: int
    max_output: int
    prices: dict[str, float]
    api_base: str | None = None
    chats: bool = True
    reasons: bool = False
    sees: bool = False
    api_key: str | None = field(default=None, repr=False)

    @property
    def prompt_room(self) -> int:
        return self.context - self.max_output

    def within(self, context: int) -> "Model":
        """The model on a server that takes no more than `context`."""
        if context >= self.context:
            return self
        return replace(self, context=context, max_output=min(self.max_output, context // 4))

    def cost(self, usage: Usage) -> float | None:
        """Dollars, or None if the price is unknown. A request that used nothing is free at any price."""
        if not usage.input and not usage.output:
            return 0.0
        fresh, output = self._price(_INPUT, usage), self._price(_OUTPUT, usage)
        if fresh is None or output is None:
            return None
        cached, written = self._price(_CACHED, usage), self._price(_WRITTEN, usage)
        return round(
            (usage.input - usage.cached - usage.cache_written) * fresh
            + usage.cached * (fresh if cached is None else cached)
            + usage.cache_written * (written or fresh)
            + usage.output * output,
            10,
        )

    def worst_cost(self, input_tokens: int, output_tokens: int) -> float | None:
        """Writing to a provider's cache can cost more than plain input."""
        costs = [self.cost(Usage(input_tokens, 0, written, output_tokens)) for written in (0, input_tokens)]
        return None if None in costs else max(cost or 0.0 for cost in costs)

    def _price(self, key: str, usage: Usage) -> float | None:
        """Some models charge more for all of a request once its prompt passes a size."""
        tiers = [
            (int(match[1]), price)
            for name, price in self.prices.items()
            if (match := re.fullmatch(rf"{key}_above_(\d+)k_tokens", name)) and usage.input > int(match[1]) * 1000
        ]
        return max(tiers)[1] if tiers else self.prices.get(key)


def describe(name: str, settings: Settings) -> Model:
    listed, own = _self_hosted(name) or _listed(name), settings.models.get(name, ModelSettings())
    prices = {key: value for key, value in listed.items() if "cost" in key and isinstance(value, int | float)}
    if own.input is not None:
        prices = {key: value for key, value in prices.items() if key.startswith(_OUTPUT)}
    for key, price in ((_INPUT, own.input), (_CACHED, own.cached_input), (_OUTPUT, own.output)):
        if price is not None:
            prices = {k: v for k, v in prices.items() if not k.startswith(key)} | {key: price / 1e6}
    context = own.context or listed.get("max_input_tokens") or UNKNOWN_CONTEXT
    max_output = own.max_output or min(listed.get("max_output_tokens") or MOST_OUTPUT, MOST_OUTPUT, context // 4)
    provider = name.partition("/")[0] if "/" in name else listed.get("litellm_provider", "")
    chats, reasons = listed.get("mode", "chat") == "chat", bool(listed.get("supports_reasoning"))
    sees = bool(listed.get("supports_vision")) if own.vision is None else own.vision
    return Model(name, provider, context, max_output, prices, own.api_base, chats, reasons, sees)


def _self_hosted(name: str) -> dict[str, Any]:
    """Free, and with a modest context, which takes memory. Ollama's cloud models are neither."""
    provider = name.partition("/")[0]
    if provider not in SELF_HOSTED or (provider in OLLAMA and name.endswith(("-cloud", ":cloud"))):
        return {}
    return {"litellm_provider": provider, "max_input_tokens": SELF_HOSTED_CONTEXT, _INPUT: 0.0, _OUTPUT: 0.0}


def _listed(name: str) -> dict[str, Any]:
    provider, _, bare = name.partition("/")
    if name in _price_list():
        return _price_list()[name]
    entry = _price_list().get(bare, {})
    return entry if entry.get("litellm_provider", "").startswith(provider) else {}


@cache
def _price_list() -> dict[str, dict[str, Any]]:
    spec = importlib.util.find_spec("litellm")
    assert spec and spec.origin
    prices: dict[str, dict[str, Any]] = json.loads(
        Path(spec.origin).with_name("model_prices_and_context_window_backup.json").read_bytes()
    )
    return prices
