"""What litellm's list says about a model. It is read as a file, because importing litellm takes seconds."""

import importlib.util
import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

Entry = dict[str, Any]
# These serve other makers' models, at about the makers' prices.
GATEWAYS = (
    *("openrouter", "bedrock", "azure", "azure_ai", "vertex_ai"),
    *("litellm_proxy", "vercel_ai_gateway", "openai", "anthropic"),
)
_MOST_ENTRY_BYTES = 200_000
_MAKERS = ("anthropic", "openai", "gemini", "deepseek", "mistral", "xai")
_ROUTE = re.compile(r"^(responses|converse|converse_like|invoke)/")
# Bedrock's region and maker before a name; its version, Vertex's date or OpenRouter's variant after it.
_WRAPPING = re.compile(r"^([a-z-]+\.)+(?=[a-z])|(-v\d+:\d+|[@:].*)$")


def entry(name: str) -> Entry:
    """The entry of that name; for a gateway's model that has none, its maker's. Empty if nothing is known."""
    provider, _, rest = name.partition("/")
    rest = _ROUTE.sub("", rest)
    if found := _named(name) or _named(f"{provider}/{rest}"):
        return found
    # The last part of a Bedrock ARN is the model's id.
    last = rest.rpartition("/")[2]
    for bare in (rest, last) if provider == "bedrock" else (rest,):
        if _named(bare).get("litellm_provider", "").startswith(provider):
            return _named(bare)
    if provider not in GATEWAYS:
        return {}
    found = _named(name.rpartition(":")[0]) or next(_of_makers(last), {})
    if name.endswith(":free"):
        sizes = {key: value for key, value in found.items() if "cost" not in key}
        return sizes | {"input_cost_per_token": 0.0, "output_cost_per_token": 0.0}
    return found


def _of_makers(name: str) -> Iterator[Entry]:
    bare = _WRAPPING.sub("", name.lower())
    # OpenRouter writes Claude's versions with a dot.
    for spelling in (bare, bare.replace(".", "-")):
        for maker in _MAKERS:
            found = _named(f"{maker}/{spelling}") or _named(spelling)
            if found.get("litellm_provider") == maker:
                yield found


@cache
def _named(name: str) -> Entry:
    """Only this entry is parsed. The whole list would slow every start."""
    text, key = _text(), f"{json.dumps(name)}: {{".encode()
    end = len(text)
    while (end := text.rfind(key, 0, end)) >= 0:
        start = end + len(key) - 1
        found: Entry = json.JSONDecoder().raw_decode(text[start : start + _MOST_ENTRY_BYTES].decode(errors="replace"))[
            0
        ]
        if "litellm_provider" in found:  # else it is a field of that name
            return found
    return {}


@cache
def _text() -> bytes:
    spec = importlib.util.find_spec("litellm")
    assert spec and spec.origin
    return Path(spec.origin).with_name("model_prices_and_context_window_backup.json").read_bytes()
