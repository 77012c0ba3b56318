"""What is remembered about a repository from one run to the next."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal

from pilotage.store.database import Database

ReviewTopic = Literal["accepted", "shown", "purpose", "findings", "discarded", "ledger", "fixing"]
Topic = Literal["approved", "always", "unsandboxed", "baseline", "missing", "diff"] | ReviewTopic
_APPROVALS: tuple[Topic, ...] = ("approved", "always", "unsandboxed")


class Facts:
    def __init__(self, database: Database, root: Path) -> None:
        self._database, self._root = database, root

    def get(self, topic: Topic, *key: str) -> Any:
        return self._database.fact(self._root, topic, *key)

    def all(self, topic: Topic) -> dict[tuple[str, ...], Any]:
        return self._database.facts(self._root, topic)

    def remember(self, topic: Topic, *key: str, value: Any = True) -> None:
        self._database.remember(self._root, topic, *key, value=value)

    def transaction(self) -> AbstractContextManager[None]:
        return self._database.transaction()

    def share_approvals(self, worktree: Path) -> None:
        self._database.copy_facts(self._root, worktree, *_APPROVALS)

    def forget_approvals(self) -> None:
        self._database.forget(self._root, *_APPROVALS)
