"""The transport for chat completions, at OpenAI and at any server that speaks its protocol."""

import os
from contextlib import closing
from typing import Any

from pilotage.llm import chunks, layout, streaming
from pilotage.llm.catalog import Model
from pilotage.llm.incoming import Incoming
from pilotage.llm.transport import Ending, Request
from pilotage.records import codec

ADDRESS = "https://api.openai.com/v1"


def send(request: Request, incoming: Incoming) -> Ending:
    model = request.model
    body = {
        "model": model.name.removeprefix(f"{model.provider}/"),
        "messages": layout.chat_messages(request),
        "stream_options": {"include_usage": True},
        # OpenAI's reasoning models refuse the older name, and some other servers ignore the newer.
        **request.limit(newer_name=model.is_at_openai or _is_openais_reasoner(model)),
        **caching(request),
        **({"reasoning_effort": model.effort} if model.effort else {}),
    }
    with closing(streaming.events(request, incoming, url(model, "chat/completions"), headers(model), body)) as events:
        return chunks.read(events, incoming)


def url(model: Model, path: str) -> str:
    base, mark, query = (model.address or ADDRESS).partition("?")
    return f"{base.rstrip('/')}/{path}{mark}{query}"


def headers(model: Model) -> dict[str, str]:
    if model.api_key:
        return {"Authorization": f"Bearer {model.api_key}"}
    given = {
        "Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY', '').strip() or 'none'}",
        "OpenAI-Organization": os.environ.get("OPENAI_ORGANIZATION") or os.environ.get("OPENAI_ORG_ID"),
        "OpenAI-Project": os.environ.get("OPENAI_PROJECT_ID"),
    }
    return {name: value for name, value in given.items() if value}


def caching(request: Request) -> dict[str, Any]:
    """The key sends prompts that begin alike to the machine that holds their prefix."""
    if request.model.breakpoints != "openai":
        return {}
    beginning = [turn.blocks[0].text for turn in layout.turns(request)[:2]]
    return {**layout.ONLY_OUR_BREAKPOINTS, "prompt_cache_key": codec.digest(*beginning)}


def _is_openais_reasoner(model: Model) -> bool:
    return model.supports("reasoning") and model.listed.get("litellm_provider") == "openai"
