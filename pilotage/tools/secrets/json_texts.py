"""Masking that leaves a JSON text as JSON."""

import json
from collections.abc import Callable
from typing import Any


def kept_valid(text: str, masked: str, mask: Callable[[str], str]) -> str:
    """The masked text, unless a mask broke JSON by landing on a number or an escape. Then each value is masked."""
    if not text.lstrip().startswith(("{", "[", '"')) or _is_json(masked) or not _is_json(text):
        return masked
    return json.dumps(_with_masks(json.loads(text), "", mask))


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _with_masks(data: Any, key: str, mask: Callable[[str], str]) -> Any:
    if isinstance(data, dict):
        return {mask(name): _with_masks(item, name, mask) for name, item in data.items()}
    if isinstance(data, list):
        return [_with_masks(item, key, mask) for item in data]
    # Some values are secrets only after their name.
    masked = mask(f"{key}: {data}").removeprefix(f"{mask(key)}: ")
    return data if masked == str(data) else masked
