"""A model's prices, sizes and abilities: the price list's word, corrected by the settings."""

import os
import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pilotage.config import ModelSettings, Settings
from pilotage.llm import price_list
from pilotage.records.errors import UsageError
from pilotage.records.prompts import EFFORTS, Effort, Usage

UNKNOWN_CONTEXT = 32_000
SELF_HOSTED_CONTEXT = 32_768
MOST_OUTPUT = 16_000
# What a reply's limit adds for thinking, by effort. None is the provider's default.
THINKING_ROOM: dict[Effort | None, int] = {"none": 0, "high": 32_000, "xhigh": 48_000, "max": 48_000}
USUAL_THINKING_ROOM = 16_000
# When money is short a call is allowed a shorter reply, but none shorter than this, and a part of the thinking's room.
LEAST_OUTPUT = 1000
OLLAMA = ("ollama", "ollama_chat")
SELF_HOSTED = ("local", "lm_studio", *OLLAMA)
_INPUT, _CACHED, _OUTPUT = "input_cost_per_token", "cache_read_input_token_cost", "output_cost_per_token"
_WRITTEN = "cache_creation_input_token_cost"
_OPENAI = re.compile(r"https://(\w+\.)?api\.openai\.com(/|$)")
_PASS_ON_CACHE_CONTROL = ("openrouter", "bedrock", "vertex_ai", "azure_ai", "litellm_proxy")

Breakpoints = Literal["anthropic", "openai", "none"]


@dataclass(frozen=True)
class Model:
    """`max_output` is a reply's limit, thinking included, and `output_ceiling` the most that it may be raised to.

    `listed` is the price list's entry, and `own` what the settings say. `breakpoints` is the way in which the
    endpoint is told what to cache.
    """

    name: str
    provider: str
    context: int
    max_output: int
    output_ceiling: int
    prices: dict[str, float]
    listed: price_list.Entry = field(repr=False)
    own: ModelSettings = field(repr=False)
    effort: Effort | None = None
    breakpoints: Breakpoints = "none"
    api_base: str | None = None
    api_key: str | None = field(default=None, repr=False)

    @property
    def prompt_room(self) -> int:
        return self.context - self.max_output

    @property
    def least_output(self) -> int:
        """The lowest limit that leaves room for a short reply after some thinking."""
        return min(LEAST_OUTPUT + _thinking_room(self.listed, self.effort) // 4, self.max_output)

    @property
    def sees(self) -> bool:
        return self.supports("vision") if self.own.vision is None else self.own.vision

    @property
    def least_cached(self) -> int:
        """The tokens of the smallest prefix that the provider caches."""
        return int(self.listed.get("prompt_cache_min_tokens") or 1024)

    @property
    def cached_share(self) -> float:
        """The price of a token read from the cache, as a share of that of a token written to it. 1 if unknown."""
        written, read = self.prices.get(_WRITTEN) or self.prices.get(_INPUT), self.prices.get(_CACHED)
        # Claude caches nothing unless it is told where.
        is_untold = _is_claude(self.own.base_model or self.name) and self.breakpoints == "none"
        return 1.0 if is_untold or read is None or not written else min(read / written, 1.0)

    @property
    def address(self) -> str:
        """The endpoint that the user has named, if any."""
        # Where both variables are set, this is litellm's order.
        endings = ("BASE_URL", "API_BASE") if self.provider == "openai" else ("API_BASE", "BASE_URL")
        named = (os.environ.get(f"{self.provider.upper()}_{ending}") for ending in endings)
        return self.api_base or next(filter(None, named), "")

    @property
    def is_at_openai(self) -> bool:
        """Other servers of the same protocol may refuse OpenAI's newer fields."""
        return self.provider == "openai" and (not self.address or bool(_OPENAI.match(self.address)))

    def supports(self, ability: str) -> bool:
        return bool(self.listed.get(f"supports_{ability}"))

    def within(self, context: int) -> "Model":
        """The model on a server that takes no more than `context`."""
        if context >= self.context:
            return self
        return replace(self, context=context, max_output=min(self.max_output, context // 4))

    def with_more_room(self, prompt_tokens: int) -> "Model | None":
        """The model with twice the limit for its reply, as far as that fits. None if little would be gained."""
        limit = min(self.max_output * 2, self.output_ceiling, self.context - prompt_tokens)
        return replace(self, max_output=limit) if limit >= self.max_output * 1.2 else None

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


def describe(name: str, settings: Settings, effort: Effort | None = None) -> Model:
    own = settings.models.get(name, ModelSettings())
    listed = _self_hosted(name) or _listed(name, own.base_model)
    effort = effort and _nearest_effort(listed, effort)
    context = own.context or listed.get("max_input_tokens") or UNKNOWN_CONTEXT
    ceiling = own.max_output or listed.get("max_output_tokens") or context
    max_output = own.max_output or min(ceiling, MOST_OUTPUT + _thinking_room(listed, effort), context // 4)
    provider = name.partition("/")[0] if "/" in name else listed.get("litellm_provider", "")
    model = Model(name, provider, context, max_output, ceiling, _prices(listed, own), listed, own, effort)
    model = replace(model, api_base=own.api_base)
    return replace(model, breakpoints=own.breakpoints or _breakpoints(model))


def _listed(name: str, base_model: str | None) -> price_list.Entry:
    """A base model is looked up first as the same provider sells it."""
    if not base_model:
        return price_list.entry(name)
    if found := price_list.entry(f"{name.partition('/')[0]}/{base_model}") or price_list.entry(base_model):
        return found
    raise UsageError(
        f"The `base_model` of {name}, {base_model}, is not in the price list. "
        "Mend the name, or give `context`, `input` and `output` instead."
    )


def _prices(listed: price_list.Entry, own: ModelSettings) -> dict[str, float]:
    prices = {key: value for key, value in listed.items() if "cost" in key and isinstance(value, int | float)}
    if own.input is not None:
        prices = {key: value for key, value in prices.items() if key.startswith(_OUTPUT)}
    given = {_INPUT: own.input, _CACHED: own.cached_input, _WRITTEN: own.cache_write, _OUTPUT: own.output}
    for key, price in given.items():
        if price is not None:
            prices = {k: v for k, v in prices.items() if not k.startswith(key)} | {key: price / 1e6}
    return prices


def _thinking_room(listed: price_list.Entry, effort: Effort | None) -> int:
    return THINKING_ROOM.get(effort, USUAL_THINKING_ROOM) if effort or listed.get("supports_reasoning") else 0


def _nearest_effort(listed: price_list.Entry, wanted: Effort) -> Effort | None:
    """None for a model that does not think. Of a model that is not listed, the user knows more than we do."""
    if "mode" not in listed:
        return wanted
    if not listed.get("supports_reasoning"):
        return None
    if wanted == "none" and listed.get("litellm_provider") == "anthropic" and not listed.get("thinking_always_on"):
        return wanted
    usual = ("low", "medium", "high")
    levels = listed.get("reasoning_effort_levels") or [
        each for each in EFFORTS if listed.get(f"supports_{each}_reasoning_effort", each in usual)
    ]
    offered = [each for each in EFFORTS if each in levels]
    if wanted != "none":  # who asks for a little thinking does not want it off
        offered = [each for each in offered if each != "none"]
    return min(offered, key=lambda each: abs(EFFORTS.index(each) - EFFORTS.index(wanted)), default=None)


def _breakpoints(model: Model) -> Breakpoints:
    if model.provider == "anthropic":
        return "anthropic"
    if model.is_at_openai and model.supports("prompt_cache_breakpoint"):
        return "openai"
    is_passed_on = model.provider.startswith(_PASS_ON_CACHE_CONTROL) and model.supports("prompt_caching")
    return "anthropic" if is_passed_on and _is_claude(model.own.base_model or model.name) else "none"


def _is_claude(name: str) -> bool:
    return "claude" in name.lower()


def _self_hosted(name: str) -> dict[str, Any]:
    """Free, and with a modest context, which takes memory. Ollama's cloud models are neither."""
    provider = name.partition("/")[0]
    if provider not in SELF_HOSTED or (provider in OLLAMA and name.endswith(("-cloud", ":cloud"))):
        return {}
    return {"litellm_provider": provider, "max_input_tokens": SELF_HOSTED_CONTEXT, _INPUT: 0.0, _OUTPUT: 0.0}
