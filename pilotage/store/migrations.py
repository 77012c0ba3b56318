"""The schema, as a list of steps. SQLite's `user_version` counts the steps applied. Only ever append to the list."""

import sqlite3
from collections.abc import Sequence

from pilotage.records.errors import UsageError

MIGRATIONS: Sequence[Sequence[str]] = [
    [
        "CREATE TABLE runs (id TEXT PRIMARY KEY, root BLOB NOT NULL)",
        "CREATE INDEX runs_by_root ON runs (root)",
        """CREATE TABLE events (
            run TEXT NOT NULL REFERENCES runs, seq INTEGER NOT NULL, parent INTEGER,
            time REAL NOT NULL, type TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (run, seq))""",
        "CREATE INDEX events_by_type ON events (type, run, seq)",
        "CREATE TABLE facts (root BLOB NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (root, key))",
    ],
    [
        """UPDATE events SET data = json_set(
            data,
            '$.result_type', CASE
                WHEN json_type(data, '$.result.summary') IS NOT NULL THEN 'report'
                WHEN json_type(data, '$.result.version') IS NOT NULL THEN 'fragment'
                WHEN json_type(data, '$.result[0].version') IS NOT NULL THEN 'fragments'
                WHEN json_type(data, '$.result.exit_code') IS NOT NULL THEN 'command'
                WHEN json_type(data, '$.result.output') IS NOT NULL THEN 'data'
                ELSE 'plain' END,
            '$.told', CASE
                WHEN json_extract(data, '$.tool') IN ('memento', 'forget', 'todo', 'close_todo', 'keep_going', 'answer')
                    THEN 'nobody'
                WHEN json_extract(data, '$.tool') IN (
                    'rename_symbol', 'move_file', 'move_symbols', 'change_signature', 'rewrite', 'set_coding_goal',
                    'edit', 'write', 'replace', 'delete', 'shell', 'contest') THEN 'planner'
                ELSE 'everyone' END)
            WHERE type = 'tool_called'""",
    ],
]


def version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection) -> None:
    """Bring the schema up to date. The caller holds a write transaction, so it is all or nothing."""
    found = version(connection)
    if found > len(MIGRATIONS):
        raise UsageError(
            f"The store has format {found}, and this Pilotage reads up to {len(MIGRATIONS)}. "
            "Upgrade Pilotage, or set PILOTAGE_HOME to another folder."
        )
    for statements in MIGRATIONS[found:]:
        for statement in statements:
            connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
