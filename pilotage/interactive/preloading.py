"""Loading what a run needs while the person types, as a model's library takes seconds to import."""

import importlib
import threading
from contextlib import suppress

from pilotage.config import Settings
from pilotage.llm import catalog, routing

_begun: set[str] = set()


def begin(model: str, settings: Settings) -> None:
    """Nothing is sent to the model."""

    def load() -> None:
        with suppress(Exception):  # the first run meets the same fault, and reports it
            routing.preload(catalog.describe(model, settings))
            importlib.import_module("pilotage.engine.loop")

    if model not in _begun:
        _begun.add(model)
        threading.Thread(target=load, daemon=True).start()
