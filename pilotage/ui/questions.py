"""A question's choices where the answer is typed, so that a label is never confused with an answer."""

import re
from dataclasses import replace
from itertools import count, islice, product
from string import ascii_lowercase

from pilotage.records.commands import Answer
from pilotage.records.events import GateOpened


def labels(gate: GateOpened) -> list[str]:
    """Numbers, or letters if a choice holds a number, as the answer may well be one then."""
    if not any(re.search(r"(?<![\w.])[-+.]?\d", choice) for choice in gate.choices):
        return [str(number) for number in range(1, len(gate.choices) + 1)]
    letters = ("".join(each) for length in count(1) for each in product(ascii_lowercase, repeat=length))
    return list(islice((each for each in letters if each not in gate.choices), len(gate.choices)))


def listed(gate: GateOpened) -> list[str]:
    return [f"{label}. {choice}" for label, choice in zip(labels(gate), gate.choices, strict=True)]


def reply(yes: Answer, gate: GateOpened, typed: str) -> Answer:
    """A label stands for its choice, unless it is in double quotes. All else is taken as typed."""
    named = dict(zip(labels(gate), gate.choices, strict=True))
    if typed in named:
        return replace(yes, text=named[typed], verbatim=True)
    return replace(yes, text=next((label for label in named if typed == f'"{label}"'), typed), verbatim=True)
