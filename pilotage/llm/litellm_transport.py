"""The transport for any provider. litellm is imported at the first call, because that takes seconds."""

import logging
import os
import threading
from contextlib import closing
from dataclasses import replace
from functools import cache
from typing import Any

from pilotage.llm import chunks, extras, layout, metering
from pilotage.llm.catalog import OLLAMA, Model
from pilotage.llm.choice import key_variable
from pilotage.llm.failures import explained
from pilotage.llm.incoming import Incoming
from pilotage.llm.transport import Ending, Request

# Without these it loads a repository's .env, which can redirect an API key, and fetches files at import.
_FOR_IMPORT = {"LITELLM_MODE": "PRODUCTION", "LITELLM_OFFLINE_MODE": "true", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
_importing = threading.Lock()


@cache
def library() -> Any:
    with _importing:
        before = {name: os.environ.get(name) for name in (*_FOR_IMPORT, "TIKTOKEN_CACHE_DIR")}
        os.environ.update(_FOR_IMPORT)
        try:
            import httpx
            import httpx2
            import litellm
            import litellm.litellm_core_utils.default_encoding  # it sets TIKTOKEN_CACHE_DIR, so better now than later
        finally:
            # The user's checks and commands inherit our variables.
            for name, value in before.items():
                if value is None:
                    os.environ.pop(name, None)
                else:
                    os.environ[name] = value
    # These keep it from fetching files later, when the variables are gone.
    litellm.anthropic_beta_headers_url = ""
    litellm.disable_token_counter = litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").disabled = True
    metering.install(httpx.Response)
    metering.install(httpx2.Response)
    return litellm


@cache
def _keep_ollamas_text() -> None:
    """Pass Ollama's text on as it came. litellm deletes `<think>` tags, and leaves what they held in the reply."""
    from litellm.llms.ollama.chat.transformation import OllamaChatCompletionResponseIterator as Reader

    parse = Reader.chunk_parser

    def parse_verbatim(reader: Any, chunk: dict[str, Any]) -> Any:
        parsed = parse(reader, chunk)
        delta, message = parsed.choices[0].delta, chunk["message"]
        delta.content, delta.reasoning_content = message.get("content") or None, message.get("thinking") or None
        return parsed

    Reader.chunk_parser = parse_verbatim


@cache
def _keep_finish_reasons() -> None:
    """Keep the finish reasons of failures. litellm turns them into "stop", and half a reply would pass for whole."""
    from litellm.types.utils import StreamingChoices

    construct = StreamingChoices.__init__

    def construct_verbatim(choice: Any, finish_reason: Any = None, *args: Any, **kwargs: Any) -> None:
        construct(choice, finish_reason, *args, **kwargs)
        if finish_reason in chunks.FAILED:
            choice.finish_reason = finish_reason

    StreamingChoices.__init__ = construct_verbatim


def _overhear(stream: Any) -> tuple[list[str], list[float]]:
    """Lists that fill with what litellm drops: the pieces of a refusal, and the provider's own word on the cost."""
    pieces, costs, create = list[str](), list[float](), stream.chunk_creator

    def create_overheard(chunk: Any) -> Any:
        pieces.append(chunks.refusal_in(chunk))
        if (cost := chunks.reported_cost(getattr(chunk, "usage", None))) is not None:
            costs.append(cost)
        return create(chunk=chunk)

    stream.chunk_creator = create_overheard
    return pieces, costs


def send(request: Request, incoming: Incoming) -> Ending:
    with closing(_open(request, incoming)) as stream:
        refusal, costs = _overhear(stream)
        ending = chunks.read(stream, incoming)
        ending = replace(ending, refusal=ending.refusal or "".join(refusal))
        # litellm makes up a last chunk with counts of its own if the provider sent none.
        counted = any(getattr(chunk, "usage", None) for chunk in stream.chunks)
    # It also adds a cost of its own, which is zero for a model that it does not know.
    return replace(ending, usage=ending.usage if counted else None, usd=costs[-1] if costs else None)


def _open(request: Request, incoming: Incoming) -> Any:
    litellm, model = library(), request.model
    _keep_finish_reasons()
    if model.provider in OLLAMA:
        _keep_ollamas_text()
    keyless = model.provider == "openai" and model.address and not key_variable("openai")
    options = extras.merged(_naming(model) | _effort(model), _extras(model))
    incoming.start_clock()
    try:
        return litellm.completion(
            **options,
            # An Azure deployment's name need not tell whether its model refuses the older name.
            **request.limit(newer_name=model.provider == "azure"),
            messages=layout.chat_messages(request),
            stream=True,
            stream_options={"include_usage": True},
            drop_params=True,
            timeout=request.timeout,
            max_retries=0,
            api_base=model.api_base,
            api_key="none" if keyless else None,
        )
    except Exception as error:  # litellm lets the errors of several HTTP and provider libraries through
        raise explained(error) from None


def _effort(model: Model) -> dict[str, Any]:
    if not model.effort:
        return {}
    # litellm would drop it for a name that it does not know.
    is_passed_on = model.provider in ("azure", "hosted_vllm", "litellm_proxy", "openrouter")
    return {"reasoning_effort": model.effort, "allowed_openai_params": ["reasoning_effort"] if is_passed_on else None}


def _extras(model: Model) -> dict[str, Any]:
    body = (layout.ONLY_OUR_BREAKPOINTS if model.breakpoints == "openai" else {}) | model.own.body
    given = {"extra_headers": extras.headers(model), "extra_body": body, "base_model": model.own.base_model}
    return {name: value for name, value in given.items() if value}


def _naming(model: Model) -> dict[str, Any]:
    """Unless told otherwise, Ollama takes a small context and cuts a longer prompt without a word."""
    if model.provider not in OLLAMA:
        return {"model": model.name}
    # By the name `ollama/`, litellm merges the messages and reports a cut-off reply as whole.
    name = f"ollama_chat/{model.name.partition('/')[2]}"
    return {"model": name, "num_ctx": model.context, "extra_body": {"truncate": False, "shift": False}}
