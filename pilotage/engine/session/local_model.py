"""Getting a `local` model served: asking before a download or a stranger's file, then starting its server."""

import os
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pilotage.engine.session.log import Log
from pilotage.llm import llama
from pilotage.llm.catalog import Model
from pilotage.records.errors import ModelError, UsageError
from pilotage.records.remedies import Remedy

# Given a model and a question about it, this returns only if the person agrees.
Consent = Callable[[str, str], None]
# Runs in several threads share an engine, and so its servers.
_starting = threading.Lock()


def served(log: Log, servers: dict[str, llama.Server], consent: Consent, model: Model) -> Model:
    """The model with its server's address. The server outlives a pause at a gate, as long as the process does."""
    weights = llama.weights(model.name)
    file = str(_approved_file(log, consent, model.name, weights.file)) if weights.file else ""
    with _starting:
        server = _server(log, servers, consent, model, file, weights.hub)
    return replace(model.within(server.context), api_base=f"{server.address}/v1", api_key=server.key)


def _server(
    log: Log, servers: dict[str, llama.Server], consent: Consent, model: Model, file: str, hub: str
) -> llama.Server:
    name = file or hub
    server = servers.get(name)
    if not (server and server.is_alive and server.context and server.asked_context == model.context):
        download = not file and not llama.is_downloaded(name)
        if download:
            size = f" ({llama.DEFAULT_SIZE})" if name == llama.DEFAULT else ""
            consent(name, f"Download the model {name}{size} from Hugging Face?")
        if server:
            server.close()
        source = ["--model", file] if file else ["--hf-repo", name, "--no-mmproj", *([] if download else ["--offline"])]
        server = servers[name] = llama.Server(source, model.context)
        _wait_for(log, server, model.name, download)
    return server


def _wait_for(log: Log, server: llama.Server, name: str, download: bool) -> None:
    try:
        log.progress(f"{'downloading' if download else 'loading'} {name}")
        server.wait_until_ready(None if download else log.settings.model_timeout, log.raise_if_paused)
    except ModelError as error:
        causes = "the model's name and the network" if download else "that the model is whole and fits in memory"
        raise ModelError(f"Cannot serve {name}. {error}\nCheck {causes}, and that llama.cpp is up to date.") from None
    finally:
        if not server.context:
            server.close()


def _approved_file(log: Log, consent: Consent, name: str, written: str) -> Path:
    """llama.cpp parses a file outside the sandbox, so it must be the user's choice and not the repository's."""
    path = Path(os.path.expanduser(written))  # noqa: PTH111
    file, sources = Path(log.state.start.root) / log.state.start.folder / path, log.sources
    if not os.path.isfile(file):  # noqa: PTH113
        remedy = Remedy("name_model", "Name another with `resume --model`.")
        raise UsageError(f"There is no file {file} for the model {name}.", remedy)
    # In standing settings, a relative path means a file of whichever repository this is.
    users = (log.state.options, sources.user, sources.environment) if path.is_absolute() else (log.state.options,)
    if not sources.trusted and not any(name in layer.values() for layer in users):
        question = f"Load the model file {file}? The repository chose it, and llama.cpp reads it outside the sandbox."
        consent(str(file), question)
    return file
