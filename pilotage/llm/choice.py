"""Which model plays each role: the settings' choice, else a default for the API key that is set."""

import importlib.util
import os
from dataclasses import dataclass

from pilotage.config import Settings
from pilotage.llm import extras
from pilotage.llm.catalog import Model, describe
from pilotage.records.errors import ModelError, UsageError
from pilotage.records.events import ModelsChosen
from pilotage.records.prompts import ROLES
from pilotage.records.remedies import Remedy


@dataclass(frozen=True)
class Provider:
    keys: tuple[str, ...]
    capable: str
    cheap: str


PROVIDERS = {
    "anthropic": Provider(("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), "claude-sonnet-5-5", "claude-haiku-5-5"),
    "openai": Provider(("OPENAI_API_KEY",), "gpt-6.2-sol", "gpt-5.6-luna"),
    "gemini": Provider(("GEMINI_API_KEY", "GOOGLE_API_KEY"), "gemini-pro-latest", "gemini-flash-lite-latest"),
    "deepseek": Provider(("DEEPSEEK_API_KEY",), "deepseek-flash", "deepseek-flash"),
    "mistral": Provider(("MISTRAL_API_KEY",), "mistral-large-latest", "mistral-small-latest"),
    "xai": Provider(("XAI_API_KEY",), "grok-4.7", "grok-4.3"),
}

# Gemini's Pro models have no free tier.
_FREE_GEMINI = ("gemini/gemini-flash-latest", "gemini/gemini-flash-lite-latest")


def choose(settings: Settings, earlier: ModelsChosen | None = None) -> ModelsChosen:
    """A role that the settings leave open keeps its `earlier` model, so that resuming never switches provider."""
    named = {role: getattr(settings, f"{role}_model") or settings.model for role in ROLES}
    if all(named.values()):
        chosen = ModelsChosen({role: str(named[role]) for role in ROLES}, "as configured")
    else:
        fallback = earlier or _default(named["planner"])
        chosen = ModelsChosen({role: named[role] or fallback.models[role] for role in ROLES}, fallback.source)
    for name in filter(None, {*chosen.models.values(), settings.escalate_model}):
        model = describe(name, settings)
        (_require_llama if model.provider == "local" else _require_key)(model)
        _require_library(model)
        extras.headers(model)
    return chosen


def without_quota(model: Model, problem: str) -> ModelError:
    """The error for a key that may not use the model at all."""
    provider = PROVIDERS.get(model.provider)
    others = _FREE_GEMINI if model.provider == "gemini" else (f"{model.provider}/{provider.cheap}",) if provider else ()
    if not (other := next((each for each in others if each != model.name), None)):
        return ModelError(f"{problem} Turn on billing with the provider, or name another model.")
    remedy = Remedy("name_model", f"Go on with `pilotage resume --model {other}`.")
    return ModelError(f"{problem} Turn on billing with the provider, or use {other}.", remedy)


def key_variable(provider: str) -> str | None:
    """The name of the provider's key, if one is set."""
    return next((key for key in PROVIDERS[provider].keys if os.environ.get(key)), None)


def _default(planner: str | None) -> ModelsChosen:
    if planner:
        return ModelsChosen(dict.fromkeys(ROLES, planner), "as configured")
    for name, provider in PROVIDERS.items():
        if key := key_variable(name):
            models = {role: f"{name}/{provider.cheap if role == 'locate' else provider.capable}" for role in ROLES}
            return ModelsChosen(models, f"the default for {key}")
    keys = ", ".join(provider.keys[0] for provider in PROVIDERS.values())
    otherwise = (
        "Or name any litellm model with --model (for a server of your own: OPENAI_API_BASE=URL and --model "
        "openai/NAME). With no key, `--model local` runs a model on this machine, and `pilotage demo` plays recorded "
        "replies."
    )
    raise UsageError(f"No model to use. Set one of {keys}.", Remedy("name_model", otherwise))


def _require_llama(model: Model) -> None:
    from pilotage.llm import llama

    if model.api_base:
        raise UsageError(f"Pilotage serves {model.name} itself. For a server at `api_base`, name it openai/NAME.")
    llama.weights(model.name)
    llama.program()


def _require_library(model: Model) -> None:
    if model.provider.startswith("vertex_ai") and not (
        importlib.util.find_spec("google") and importlib.util.find_spec("google.auth")
    ):
        raise UsageError(
            f"The model {model.name} needs Google's libraries. "
            "Run `pip install 'litellm[google]'` in Pilotage's environment."
        )


def _require_key(model: Model) -> None:
    if model.provider in PROVIDERS and not key_variable(model.provider) and not model.address:
        key = PROVIDERS[model.provider].keys[0]
        remedy = Remedy("name_model", "Or name another model with --model.")
        raise UsageError(f"The model {model.name} needs {key}. Set it.", remedy)
