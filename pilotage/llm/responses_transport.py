"""The transport for OpenAI's Responses API, which alone hands back reasoning. Its events are read as chunks."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from pilotage.llm import chunks, layout, openai_transport, streaming
from pilotage.llm.failures import ProviderError
from pilotage.llm.incoming import Incoming
from pilotage.llm.transport import Ending, Request


def send(request: Request, incoming: Incoming) -> Ending:
    model = request.model
    body: dict[str, Any] = {
        "model": model.name.removeprefix("openai/").removeprefix("responses/"),
        "input": [item for turn in layout.turns(request) for item in _items(turn)],
        "max_output_tokens": model.max_output,
        "store": False,
        **openai_transport.caching(request),
    }
    if model.supports("reasoning"):
        body["include"] = ["reasoning.encrypted_content"]
    if model.effort:
        body["reasoning"] = {"effort": model.effort}
    url, items = openai_transport.url(model, "responses"), list[dict[str, Any]]()
    with closing(streaming.events(request, incoming, url, openai_transport.headers(model), body)) as events:
        ending = chunks.read(_as_chunks(events, items), incoming)
    # Older models read back only the reasoning that came after the last user message.
    reads_back = "all_turns" in model.listed.get("reasoning_contexts", ())
    return replace(ending, sealed=items if reads_back and any(item.get("encrypted_content") for item in items) else [])


def _items(turn: layout.Turn) -> list[dict[str, Any]]:
    return turn.sealed.items if turn.sealed else [{"role": turn.role, "content": [_part(each) for each in turn.blocks]}]


def _part(block: layout.Block) -> dict[str, Any]:
    if block.is_image:
        return {"type": "input_image", "image_url": block.text, "detail": "auto"}
    return {"type": "input_text", "text": block.text, **(layout.OPENAI_BREAKPOINT if block.breakpoint else {})}


def _as_chunks(events: Iterable[Any], items: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The reply's items are gathered in `items` on the way."""
    is_commentary = False
    for event in events:
        match event:
            case {"type": "response.output_item.added", "item": dict(item)}:
                # A model may say what it is about to do, in a message ahead of its answer.
                is_commentary = item.get("phase") == "commentary"
                yield chunks.chunk()
            case {"type": "response.output_text.delta", "delta": text}:
                yield chunks.chunk(thinking=text) if is_commentary else chunks.chunk(text)
            case {"type": "response.reasoning_summary_text.delta" | "response.reasoning_text.delta", "delta": text}:
                yield chunks.chunk(thinking=text)
            case {"type": "response.refusal.delta", "delta": text}:
                yield {"choices": [{"delta": {"refusal": text}}]}
            case {"type": "response.output_item.done", "item": dict(item)}:
                items.append(item)
            case {"type": "response.failed", "response": dict(response)}:
                raise ProviderError(json.dumps({"error": response.get("error") or "The response failed"}))
            case {"type": "response.completed" | "response.incomplete", "response": dict(response)}:
                yield _last_chunk(response, is_whole=event["type"] == "response.completed")


def _last_chunk(response: dict[str, Any], is_whole: bool) -> dict[str, Any]:
    usage = response.get("usage") or {}
    is_filtered = (response.get("incomplete_details") or {}).get("reason") == "content_filter"
    counts = {
        "prompt_tokens": usage.get("input_tokens"),
        "prompt_tokens_details": usage.get("input_tokens_details"),
        "completion_tokens": usage.get("output_tokens"),
    }
    finish = "stop" if is_whole else "content_filter" if is_filtered else "length"
    return chunks.chunk(finish=finish) | {"usage": usage | counts}
