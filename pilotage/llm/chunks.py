"""Reading a stream of chat-completion chunks, which every transport gives."""

from collections.abc import Iterable, Iterator
from typing import Any

from pilotage.llm.failures import explained
from pilotage.llm.incoming import Incoming
from pilotage.llm.transport import Ending, TransportError
from pilotage.records.prompts import Usage

_CUT_OFF = ("length", "model_length")
FAILED = ("error", "network_error", "abort", "insufficient_system_resource", "MALFORMED_RESPONSE")
_THINKING_FIELDS = ("reasoning_content", "reasoning", "reasoning_text", "thinking", "reasoning_details")
_THINKING_PARTS = ("thinking", "reasoning")
_MOST_TOKENS = 10**12
_MOST_USD = 10**6
_TICKS_A_DOLLAR = 10**10


def chunk(text: Any = None, thinking: Any = None, finish: str | None = None) -> dict[str, Any]:
    return {"choices": [{"delta": {"content": text, "reasoning_content": thinking}, "finish_reason": finish}]}


def read(stream: Iterable[Any], incoming: Incoming) -> Ending:
    """Nothing has checked the chunks, so any field may be missing, null or of another type."""
    finish, detail, refusal, usage = "", "", "", None
    for chunk in _chunks(stream):
        usage = _field(chunk, "usage") or usage
        for choice in filter(None, _as_list(_field(chunk, "choices"))[:1]):
            finish = _text(_field(choice, "finish_reason")) or finish
            # litellm turns most reasons into "stop" or "content_filter", and keeps the provider's own here.
            own = _field(choice, "provider_specific_fields")
            detail = _text(_field(own, "native_finish_reason") or _field(own, "block_reason")) or detail
            incoming.add(*_text_and_thinking(_field(choice, "delta")))
        refusal += refusal_in(chunk)
    if not finish:
        raise TransportError("The reply broke off, or was no stream of chat completions.", retryable=True)
    if finish in FAILED or detail in FAILED:
        raise TransportError(f"The provider gave up on the reply ({detail or finish}).", retryable=True)
    if finish == "content_filter":
        refusal = refusal or detail or "a safety filter"
    return Ending(finish in _CUT_OFF, _usage(usage), refusal, reported_cost(usage))


def reported_cost(usage: Any) -> float | None:
    """The dollars that xAI, OpenRouter, Perplexity or a litellm proxy says that it has charged."""
    if (ticks := _amount(usage, "cost_in_usd_ticks", _MOST_USD * _TICKS_A_DOLLAR)) is not None:
        return ticks / _TICKS_A_DOLLAR
    if (cost := _amount(usage, "cost")) is None:
        return _amount(_field(usage, "cost"), "total_cost")
    # With a key of the user's own, OpenRouter's `cost` is only its fee.
    upstream = _amount(_field(usage, "cost_details"), "upstream_inference_cost") if _field(usage, "is_byok") else 0
    return None if upstream is None else round(cost + upstream, 10)


def _amount(holder: Any, name: str, most: int = _MOST_USD) -> float | None:
    value = _field(holder, name)
    return float(value) if type(value) in (int, float) and 0 <= value < most else None


def refusal_in(chunk: Any) -> str:
    choices = _as_list(_field(chunk, "choices"))[:1]
    return "".join(_text(_field(_field(choice, "delta"), "refusal")) for choice in choices)


def _chunks(stream: Iterable[Any]) -> Iterator[Any]:
    try:
        yield from stream
    except TransportError:
        raise
    except Exception as error:
        raise explained(error) from None


def _text_and_thinking(delta: Any) -> tuple[str, str]:
    # Some servers send the same thinking under two names.
    thinking = next(filter(None, (_text(_field(delta, name)) for name in _THINKING_FIELDS)), "")
    text = ""
    for part in _as_list(_field(delta, "content")):
        kind = _field(part, "type")
        if kind in _THINKING_PARTS:
            thinking += _text(_field(part, kind) or part)
        elif isinstance(part, str | dict):
            text += _text(part)
        elif part is not None:
            raise TransportError(f"The reply holds {part!r:.40} where text should be.", retryable=True)
    return text, thinking


def _text(value: Any) -> str:
    """The text in a string, a part or a list of parts."""
    texts = (part if isinstance(part, str) else _field(part, "text") for part in _as_list(value))
    return "".join(text for text in texts if isinstance(text, str))


def _usage(usage: Any) -> Usage | None:
    if not (prompt := _count(usage, "prompt_tokens")):
        return None
    details = _field(usage, "prompt_tokens_details")
    cached = min(_count(details, "cached_tokens"), prompt)
    written = _count(details, "cache_write_tokens") or _count(usage, "cache_creation_input_tokens")
    # Some servers count thinking only in the total.
    output = max(_count(usage, "completion_tokens"), _count(usage, "total_tokens") - prompt)
    return Usage(prompt, cached, min(written, prompt - cached), output)


def _count(holder: Any, name: str) -> int:
    value = _field(holder, name)
    return int(value) if isinstance(value, int | float) and 0 < value < _MOST_TOKENS else 0


def _field(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, dict) else getattr(holder, name, None)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
