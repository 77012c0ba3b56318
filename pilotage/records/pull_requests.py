"""Where a finding stands in a pull request's diff."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Place:
    """`side` is the old file's only if the change deletes it. A line that holds a secret takes no suggestion."""

    side: Literal["LEFT", "RIGHT"]
    takes_suggestion: bool
