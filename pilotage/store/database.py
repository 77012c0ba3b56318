"""The append-only tree of events, and facts that hold for a repository across runs."""

import json
import os
import secrets
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pilotage.records import codec
from pilotage.records.errors import PilotageError, UsageError
from pilotage.records.events import Event, Stored
from pilotage.store import migrations

EVERYWHERE = Path()
SYNCHRONOUS = "FULL"  # an event is on the disk before the write that it announces
_STARTED = "SELECT run FROM events WHERE type = 'run_started' AND json_extract(data, '$.{}') = json_extract(?, '$')"
_IN_GROUP = _STARTED.format("group")


class Database:
    def __init__(self, home: Path) -> None:
        self._path = home / "pilotage.db"
        self.exclusive = threading.RLock()
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600))
        except OSError as error:
            raise UsageError(f"Cannot use {home}: {error.strerror}. Set PILOTAGE_HOME to a writable folder.") from None
        self._connection = sqlite3.connect(self._path, timeout=30, isolation_level=None, check_same_thread=False)
        self._execute(f"PRAGMA synchronous = {SYNCHRONOUS}")
        if migrations.version(self._connection) != len(migrations.MIGRATIONS):
            with self.transaction():
                migrations.migrate(self._connection)

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Shut out other writers, in this process and any other."""
        with self.exclusive:
            try:
                self._execute("BEGIN IMMEDIATE")
                yield
                self._execute("COMMIT")
            finally:
                self._connection.rollback()

    def create_run(self, root: Path, first: Event) -> Stored:
        run = secrets.token_hex(4)
        with self.transaction():
            self._execute("INSERT INTO runs VALUES (?, ?)", run, bytes(root))
            return self.append(run, None, first)

    def append(self, run: str, parent: int | None, event: Event) -> Stored:
        """Add an event below `parent`. The caller holds a transaction."""
        [(seq,)] = self._execute("SELECT coalesce(max(seq), 0) + 1 FROM events WHERE run = ?", run)
        now, name, data = time.time(), codec.type_name(type(event)), json.dumps(codec.dump(event))
        self._execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", run, seq, parent, now, name, data)
        return Stored(run, seq, parent, now, event)

    def events(self, run: str, after: int = 0) -> list[Stored]:
        """The events of every branch, oldest first."""
        rows = self._execute("SELECT * FROM events WHERE run = ? AND seq > ? ORDER BY seq", run, after)
        return [
            Stored(run, seq, parent, at, codec.load_event(name, json.loads(data)))
            for _, seq, parent, at, name, data in rows
        ]

    def runs(self, root: Path | None = None) -> list[str]:
        """Run ids, newest first: of one repository, or of all."""
        where = f"WHERE root = ? OR id IN ({_STARTED.format('origin')})" if root else ""
        values = [bytes(root), json.dumps(str(root))] if root else []
        return [run for (run,) in self._execute(f"SELECT id FROM runs {where} ORDER BY rowid DESC", *values)]

    def runs_in(self, group: str) -> list[str]:
        """Oldest first."""
        found = self._execute(f"SELECT id FROM runs WHERE id IN ({_IN_GROUP}) ORDER BY rowid", json.dumps(group))
        return [run for (run,) in found]

    def conversation(self, first: str) -> list[str]:
        """The run that began a conversation, and those that joined it, oldest first."""
        joined = _STARTED.format("conversation")
        found = self._execute(
            f"SELECT id FROM runs WHERE id = ? OR id IN ({joined}) ORDER BY rowid", first, json.dumps(first)
        )
        return [run for (run,) in found]

    def runs_with_unmatched(self, root: Path, opening: type, *closing: type) -> list[str]:
        """Runs whose latest `opening` event has no `closing` event after it."""
        names = [codec.type_name(kind) for kind in (opening, *closing)]
        rows = self._execute(
            f"""SELECT run, type, max(seq) FROM events JOIN runs ON id = run
                WHERE root = ? AND type IN ({", ".join("?" * len(names))}) GROUP BY run""",
            bytes(root),
            *names,
        )
        return [run for run, name, _ in rows if name == names[0]]

    def runs_with_more(self, root: Path, opening: type, closing: type) -> list[str]:
        """Runs with more `opening` than `closing` events. Amended replies close nothing."""
        rows = self._execute(
            """SELECT run FROM events JOIN runs ON id = run WHERE root = ?1 AND type IN (?2, ?3) GROUP BY run
               HAVING total(type = ?2) > total(type = ?3 AND json_extract(data, '$.amended') IS NOT 1)""",
            bytes(root),
            codec.type_name(opening),
            codec.type_name(closing),
        )
        return [run for (run,) in rows]

    def all_data(self, without: Collection[str]) -> Iterator[str]:
        """Each event's, as text, but for those of some runs."""
        for run in set(self.runs()).difference(without):
            yield from (data for (data,) in self._execute("SELECT data FROM events WHERE run = ?", run))

    def committed_since(self, since: float) -> float:
        """Dollars spent by all runs since a time, and those held for calls that have not ended."""
        return self._committed("time >= ?", since) + float(self.fact(EVERYWHERE, "pruned", str(since)) or 0)

    def committed_in(self, group: str) -> float:
        return self._committed(f"run IN ({_IN_GROUP})", json.dumps(group))

    def budget_of(self, group: str) -> Any:
        return self.fact(EVERYWHERE, "budget", group)

    def set_budget(self, group: str, usd: float | None) -> None:
        self.remember(EVERYWHERE, "budget", group, value=usd)

    def delete_runs(self, runs: list[str], today: float) -> None:
        """What they spent since `today` began still counts towards the daily budget."""
        with self.transaction():
            before = self.committed_since(today)
            for run in runs:
                self._execute("DELETE FROM events WHERE run = ?", run)
                self._execute("DELETE FROM runs WHERE id = ?", run)
            self._execute(
                "DELETE FROM facts WHERE json_extract(key, '$[0]') IN ('baseline', 'diff', 'findings', 'pruned')"
            )
            self.remember(EVERYWHERE, "pruned", str(today), value=before - self.committed_since(today))
        with suppress(PilotageError):  # it needs room for a second copy
            self._execute("VACUUM")

    def roots(self) -> dict[str, Path]:
        return {run: Path(os.fsdecode(root)) for run, root in self._execute("SELECT id, root FROM runs")}

    def forget(self, root: Path, *kinds: str) -> None:
        for kind in kinds:
            self._execute("DELETE FROM facts WHERE root = ? AND json_extract(key, '$[0]') = ?", bytes(root), kind)

    def fact(self, root: Path, *key: str) -> Any:
        rows = self._execute("SELECT value FROM facts WHERE root = ? AND key = ?", bytes(root), json.dumps(key))
        return json.loads(rows[0][0]) if rows else None

    def facts(self, root: Path, kind: str) -> dict[tuple[str, ...], Any]:
        """All of one kind, by the rest of their keys."""
        rows = self._execute(
            "SELECT key, value FROM facts WHERE root = ? AND json_extract(key, '$[0]') = ?", bytes(root), kind
        )
        return {tuple(json.loads(key)[1:]): json.loads(value) for key, value in rows}

    def remember(self, root: Path, *key: str, value: Any) -> None:
        self._execute("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", bytes(root), json.dumps(key), json.dumps(value))

    def copy_facts(self, root: Path, to: Path, *kinds: str) -> None:
        for kind in kinds:
            self._execute(
                """INSERT OR REPLACE INTO facts SELECT ?, key, value FROM facts
                   WHERE root = ? AND json_extract(key, '$[0]') = ?""",
                *(bytes(to), bytes(root), kind),
            )

    def _committed(self, condition: str, value: object) -> float:
        [(spent, held)] = self._execute(
            f"""SELECT total(iif(type = 'model_called', json_extract(data, '$.usd'), 0)),
                       total(json_extract(data, '$.reserved')) - total(json_extract(data, '$.released'))
                FROM events WHERE type IN ('model_asked', 'model_called') AND {condition}""",
            value,
        )
        return float(spent + max(held, 0))

    def _execute(self, statement: str, *values: object) -> list[Any]:
        with self.exclusive:
            try:
                return self._connection.execute(statement, values).fetchall()
            except sqlite3.DatabaseError as error:
                raise PilotageError(
                    f"Cannot use the store {self._path}: {error}. If the disk is full, `pilotage prune --days 0` makes "
                    "room. Otherwise move the file aside to start anew."
                ) from None
