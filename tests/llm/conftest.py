from dataclasses import dataclass, field

import pytest

from pilotage.config import Settings
from pilotage.llm import catalog, routing
from pilotage.llm.client import Client
from pilotage.records.prompts import Prompt
from pilotage.store.texts import Texts
from tests.llm.wire import Wire


@pytest.fixture
def wire(monkeypatch):
    """Every provider's address leads to one scripted server."""
    server = Wire()
    gateways = ("HOSTED_VLLM", "OPENROUTER", "AZURE", "LITELLM_PROXY", "XAI")
    for provider in ("ANTHROPIC", "GEMINI", "OPENAI", "OLLAMA", "LM_STUDIO", *gateways):
        monkeypatch.setenv(f"{provider}_API_BASE", server.url)
        monkeypatch.setenv(f"{provider}_API_KEY", f"key-of-{provider.lower()}")
    # With these, Bedrock's library looks for no credentials.
    for name, value in {"ACCESS_KEY_ID": "made-up", "SECRET_ACCESS_KEY": "made-up", "REGION_NAME": "us-east-1"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_BEDROCK_RUNTIME_ENDPOINT", server.url)
    yield server
    server.close()


@dataclass
class Ledger:
    """Asks a model with no run around it, and keeps the calls."""

    texts: Texts
    calls: list = field(default_factory=list)

    def reserve(self, request, _):
        return request.model.max_output, 100.0

    def settle(self, call):
        self.calls.append(call)

    def ask(self, name, prompt=None, effort=None, **own):
        client = Client(routing.send, 60, self.texts, self, lambda _: None, lambda: None)
        model = catalog.describe(name, Settings(models={name: own}), effort)
        return client.ask("planner", model, lambda _: prompt or Prompt.of("The rules.", {"Task": "The task."}))


@pytest.fixture
def ledger(tmp_path):
    return Ledger(Texts(tmp_path))
