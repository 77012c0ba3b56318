"""Token estimates for budgets. Bills use the provider's own counts.

No tokenizer is loaded: they are slow to start and differ by model. The estimate leans high,
and counts digits singly, as many tokenizers do.
"""

import re

from pilotage.records.prompts import Prompt

_PIECE = re.compile(r" ?[A-Za-z][a-z]{0,7}| ?[!-/:-@\[-`{-~]{1,2}| {1,8}|.", re.DOTALL)
_MOST_CHARS_A_TOKEN = 9


def estimate(text: str) -> int:
    return _PIECE.subn("", text)[1]


def prompt_size(prompt: Prompt) -> int:
    return estimate(prompt.system) + estimate(prompt.user)


def estimate_up_to(text: str, limit: int) -> int:
    """The estimate, or something above `limit`, without reading all of a huge text."""
    return estimate(text[: (limit + 1) * _MOST_CHARS_A_TOKEN])


def clip(text: str, tokens: int, whole: str = "") -> str:
    """The head and tail of a text that is too long, around a mark. `whole` says where all of it is."""
    if estimate_up_to(text, tokens) <= tokens:
        return text
    where = f"; the whole is in {whole}" if whole else ""
    half = max(0, tokens - estimate(where) - 25) // 2
    head, tail = _head(text, half), _tail(text, half)
    lines = text.count("\n", len(head), len(text) - len(tail))
    amount = f"{lines} lines" if lines > 1 else f"{len(text) - len(head) - len(tail)} characters"
    return f"{head}\n[{amount} cut{where}]\n{tail}"


def _head(text: str, tokens: int) -> str:
    head = text[: tokens * _MOST_CHARS_A_TOKEN]
    while (size := estimate(head)) > tokens:
        head = head[: len(head) * tokens // size]
    return head.rpartition("\n")[0] or head


def _tail(text: str, tokens: int) -> str:
    tail = text[max(0, len(text) - tokens * _MOST_CHARS_A_TOKEN) :]
    while (size := estimate(tail)) > tokens:
        tail = tail[len(tail) - len(tail) * tokens // size :]
    return tail.partition("\n")[2] or tail


def share(wants: list[int], budget: int) -> list[int]:
    """Split a budget fairly: those who want little get it all, and the others get equal parts of the rest."""
    shares = [0] * len(wants)
    for done, index in enumerate(sorted(range(len(wants)), key=wants.__getitem__)):
        shares[index] = min(wants[index], max(0, budget) // (len(wants) - done))
        budget -= shares[index]
    return shares
