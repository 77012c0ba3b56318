"""A patch under review, which is never applied to the user's files."""

from dataclasses import dataclass

from pilotage.records.changes import Change


@dataclass(frozen=True)
class Patched:
    """`change` is what the patch does. `overlay` leads from the working tree to the tree that the patch gives.

    `unread` has the reason for each file that is left out of both. `subjects` are those of a mailed series.
    """

    change: Change
    overlay: Change
    unread: dict[str, str]
    subjects: tuple[str, ...] = ()
