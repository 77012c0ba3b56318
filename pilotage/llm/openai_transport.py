"""The transport for OpenAI-compatible endpoints. Its SDK imports in a fifth of litellm's time."""

import os
from functools import cache
from typing import Any

from pilotage.llm import chunks, metering
from pilotage.llm.failures import explained
from pilotage.llm.incoming import Incoming
from pilotage.llm.transport import Ending, Request


def send(request: Request, incoming: Incoming) -> Ending:
    with _open(request, incoming) as stream:
        return chunks.read(stream, incoming)


def _open(request: Request, incoming: Incoming) -> Any:
    model, prompt = request.model, request.prompt
    address = model.api_base or os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE") or None
    key, organization = os.environ.get("OPENAI_API_KEY") or "none", os.environ.get("OPENAI_ORGANIZATION")
    client = (address, model.api_key, None, False) if model.api_key else (address, key, organization, True)
    # OpenAI's reasoning models refuse the older name, and some other servers ignore the newer.
    limit = "max_completion_tokens" if model.supports("reasoning") or not address else "max_tokens"
    try:
        completions = _client(*client).chat.completions
        incoming.start_clock()
        return completions.create(
            model=model.name.removeprefix(f"{model.provider}/"),
            messages=[{"role": "system", "content": prompt.system}, {"role": "user", "content": request.user_content}],
            stream=True,
            stream_options={"include_usage": True},
            timeout=request.timeout,
            **{limit: model.max_output},
        )
    except Exception as error:  # a malformed address fails in the HTTP library
        raise explained(error) from None


@cache
def _client(address: str | None, key: str, organization: str | None, proxied: bool) -> Any:
    import httpx2
    from openai import DefaultHttpxClient, OpenAI

    metering.install(httpx2.Response)
    http = None if proxied else DefaultHttpxClient(trust_env=False)
    return OpenAI(base_url=address, api_key=key, organization=organization, max_retries=0, http_client=http)
