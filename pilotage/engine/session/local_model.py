"""Getting a `local` model served: asking before a download or a stranger's file, then starting its server."""

import os
import threading
from dataclasses import replace
from pathlib import Path

from pilotage.engine.approvals import gates
from pilotage.engine.core.fold import ABOUT_A_MODEL
from pilotage.engine.run import Run
from pilotage.llm import llama
from pilotage.llm.catalog import Model
from pilotage.records.errors import ModelError, UsageError
from pilotage.records.events import GateAnswered, GateOpened, RunStopped

_YES, _NO = "yes", "no"
# Runs in several threads share an engine, and so its servers.
_starting = threading.Lock()


def served(run: Run, model: Model) -> Model:
    """The model with its server's address. The server outlives a pause at a gate, as long as the process does."""
    weights = llama.weights(model.name)
    file = str(_cleared_file(run, model.name, weights.file)) if weights.file else ""
    with _starting:
        server = _server(run, model, file, weights.hub)
    return replace(model.within(server.context), api_base=f"{server.address}/v1", api_key=server.key)


def _server(run: Run, model: Model, file: str, hub: str) -> llama.Server:
    servers, name = run.services.model_servers, file or hub
    server = servers.get(name)
    if not (server and server.is_alive and server.context and server.asked_context == model.context):
        download = not file and not llama.is_downloaded(name)
        if download:
            size = f" ({llama.DEFAULT_SIZE})" * (name == llama.DEFAULT)
            _require_consent(run, name, f"Download the model {name}{size} from Hugging Face?")
        if server:
            server.close()
        source = ["--model", file] if file else ["--hf-repo", name, "--no-mmproj", *["--offline"] * (not download)]
        server = servers[name] = llama.Server(source, model.context)
        _wait_for(run, server, model.name, download)
    return server


def _wait_for(run: Run, server: llama.Server, name: str, download: bool) -> None:
    try:
        run.progress(f"{'downloading' if download else 'loading'} {name}")
        server.wait_until_ready(None if download else run.settings.model_timeout, run.heed)
    except ModelError as error:
        causes = "the model's name and the network" if download else "that the model is whole and fits in memory"
        raise ModelError(f"Cannot serve {name}. {error}\nCheck {causes}, and that llama.cpp is up to date.") from None
    finally:
        if not server.context:
            server.close()


def _cleared_file(run: Run, name: str, written: str) -> Path:
    """llama.cpp parses a file outside the sandbox, so it must be the user's choice and not the repository's."""
    path = Path(os.path.expanduser(written))  # noqa: PTH111
    file, sources = run.root / run.state.start.folder / path, run.sources
    if not os.path.isfile(file):  # noqa: PTH113
        raise UsageError(f"There is no file {file} for the model {name}. Name another with `resume --model`.")
    # In standing settings, a relative path means a file of whichever repository this is.
    users = (run.state.options, sources.user, sources.environment) if path.is_absolute() else (run.state.options,)
    if not sources.trusted and not any(name in layer.values() for layer in users):
        question = f"Load the model file {file}? The repository chose it, and llama.cpp reads it outside the sandbox."
        _require_consent(run, str(file), question)
    return file


def _require_consent(run: Run, subject: str, question: str) -> None:
    """A yes holds for the whole run. A no stops it, and resuming asks again."""
    asked, consent, shown = set[str](), None, run.mask(question)
    for stored in run.services.database.events(run.state.run):
        match stored.event:
            case GateOpened(gate, "question", _, content) if content == shown:
                asked.add(gate)
            case GateAnswered(gate, approved, text=text) if gate in asked:
                consent = approved and text == _YES
            case RunStopped() if not consent:
                consent = None
    if consent is None and not run.state.ended and run.state.status != "waiting":
        gates.require(
            run, "question", f"{ABOUT_A_MODEL} {len(asked)} {subject}", question, choices=(_YES, _NO), only_choices=True
        )
    if not consent:
        raise UsageError(
            f"The model {subject} was not approved. Name another with --model, or resume to be asked again."
        )
