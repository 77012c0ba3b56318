"""The transport for Anthropic's Messages API. Its events are read as chat-completion chunks."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from pilotage.llm import chunks, layout, streaming
from pilotage.llm.catalog import Model
from pilotage.llm.incoming import Incoming
from pilotage.llm.transport import Ending, Request

ADDRESS = "https://api.anthropic.com"
_FINISH = {"max_tokens": "length", "model_context_window_exceeded": "length", "refusal": "content_filter"}
# Older models take a number of tokens for an effort.
_THINKING_BUDGETS = {"low": 2048, "medium": 8192, "high": 24_000}
_LEAST_BUDGET = 1024


def has_plain_key() -> bool:
    """litellm knows the other ways to sign in: OAuth and workload identity."""
    key = os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN", "")
    return bool(key) and not key.startswith("sk-ant-oat")


def send(request: Request, incoming: Incoming) -> Ending:
    model = request.model
    system, *messages = ({"role": turn.role, "content": _content(turn)} for turn in layout.turns(request))
    body = {"model": model.name.removeprefix("anthropic/"), "max_tokens": model.max_output, **_effort(model)}
    body |= {"system": system["content"], "messages": messages}
    url = (model.address or ADDRESS).rstrip("/").removesuffix("/messages").removesuffix("/v1") + "/v1/messages"
    blocks: dict[int, dict[str, Any]] = {}
    with closing(streaming.events(request, incoming, url, _headers(), body)) as events:
        ending = chunks.read(_as_chunks(events, blocks), incoming)
    has_thought = any(block.get("signature") or block.get("data") for block in blocks.values())
    return replace(ending, sealed=[each for each in blocks.values() if each.get("text") != ""] if has_thought else [])


def _headers() -> dict[str, str]:
    key, token = (os.environ.get(name, "").strip() for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"))
    return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {"Authorization": f"Bearer {token}"})


def _effort(model: Model) -> dict[str, Any]:
    if model.effort is None:
        return {}
    if model.effort == "none":
        return {"thinking": {"type": "disabled"}}
    if model.supports("adaptive_thinking") or not model.listed:
        return {"thinking": {"type": "adaptive", "display": "summarized"}, "output_config": {"effort": model.effort}}
    budget = min(_THINKING_BUDGETS.get(model.effort, _THINKING_BUDGETS["high"]), model.max_output * 3 // 4)
    return {"thinking": {"type": "enabled", "budget_tokens": budget}} if budget >= _LEAST_BUDGET else {}


def _content(turn: layout.Turn) -> list[dict[str, Any]]:
    return turn.sealed.items if turn.sealed else [_block(each) for each in turn.blocks]


def _block(block: layout.Block) -> dict[str, Any]:
    if block.is_image:
        kind, _, data = block.text.removeprefix("data:").partition(";base64,")
        return {"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}}
    return {"type": "text", "text": block.text, **(layout.CACHE_CONTROL if block.breakpoint else {})}


def _as_chunks(events: Iterable[Any], blocks: dict[int, dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The reply's content is gathered in `blocks` on the way."""
    counts: dict[str, Any] = {}
    for event in events:
        match event:
            case {"type": "message_start", "message": {"usage": dict(usage)}}:
                counts = usage
                yield chunks.chunk()
            case {"type": "content_block_start", "index": int(index), "content_block": dict(block)}:
                blocks[index] = block
                yield chunks.chunk(block.get("text"), block.get("thinking"))
            case {"type": "content_block_delta", "index": int(index), "delta": dict(delta)} if index in blocks:
                for name in delta.keys() & {"text", "thinking", "signature"}:
                    blocks[index][name] = (blocks[index].get(name) or "") + delta[name]
                yield chunks.chunk(delta.get("text"), delta.get("thinking"))
            case {"type": "message_delta", "delta": {"stop_reason": str(reason)}}:
                counts |= {name: count for name, count in (event.get("usage") or {}).items() if count}
                yield chunks.chunk(finish=_FINISH.get(reason, "stop")) | {"usage": _usage(counts)}


def _usage(counts: dict[str, Any]) -> dict[str, Any]:
    """Anthropic's `input_tokens` leaves out what was read from or written to the cache."""
    fresh, read, written = (counts.get(f"{kind}input_tokens") or 0 for kind in ("", "cache_read_", "cache_creation_"))
    return counts | {
        "prompt_tokens": fresh + read + written,
        "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
        "completion_tokens": counts.get("output_tokens"),
    }
