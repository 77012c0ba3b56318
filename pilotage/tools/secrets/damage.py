"""Recognising a mask that a model or a person altered, and that can therefore not be turned back."""

import re
from collections.abc import Collection, Iterator

from pilotage.tools.secrets.vault import MASK

_DIGEST = re.compile(r"(?<![0-9a-f])[0-9a-f]{8}(?![0-9a-f])", re.IGNORECASE)
_AFTER_THE_WORD = re.compile(r"\[secret\W{0,2}(\w{4,12})", re.IGNORECASE)
_HALF = 4


def remains(text: str, masks: Collection[str]) -> Iterator[tuple[str, str]]:
    """What a text holds of one of the masks, with that mask: its digits, or its word and half of its digits."""
    digests = {mask[-9:-1]: mask for mask in list(masks) if MASK.fullmatch(mask)}
    if not digests:
        return
    for digest in _DIGEST.findall(text):
        if mask := digests.get(digest.lower()):
            yield digest, mask
    for match in _AFTER_THE_WORD.finditer(text):
        digits = match[1].lower()
        for digest, mask in digests.items():
            if digits.startswith(digest[:_HALF]) or digits.endswith(digest[_HALF:]):
                yield match[0], mask
