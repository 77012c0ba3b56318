"""Asking Ollama for a model's own context size. An old version cuts a longer prompt without a word."""

import os

from pilotage.llm.catalog import Model
from pilotage.llm.fetching import FetchError, fetch_json

ADDRESS = "http://localhost:11434"


def sized(model: Model) -> Model:
    """The model with no more context than it was made for."""
    root = (model.api_base or os.environ.get("OLLAMA_API_BASE") or ADDRESS).rstrip("/").removesuffix("/api/chat")
    key, name = os.environ.get("OLLAMA_API_KEY") or "none", model.name.partition("/")[2]
    try:
        facts = fetch_json(f"{root}/api/show", key, 30, {"model": name})["model_info"]
        context = facts[f"{facts['general.architecture']}.context_length"]
    except (FetchError, KeyError, TypeError):
        return model  # if the server is down or lacks the model, the call itself says so
    return model.within(context) if isinstance(context, int) and context > 0 else model
