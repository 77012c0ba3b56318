"""JSON Lines for scripts: one object a line, each with a `type`."""

import json
import sys
from typing import Any

from pilotage.engine.core.state import State
from pilotage.records import codec
from pilotage.records.events import Progress, Stored
from pilotage.records.spend import Spend
from pilotage.ui import leftovers, standings


def write(kind: str, /, **fields: Any) -> None:
    sys.stdout.write(json.dumps({"type": kind, **fields}) + "\n")
    sys.stdout.flush()


def event(news: Stored | Progress, **extra: Any) -> None:
    if isinstance(news, Stored):
        fields = as_dict(news) | extra
        write(fields.pop("type"), **fields)


def as_dict(stored: Stored) -> dict[str, Any]:
    place = {"run": stored.run, "seq": stored.seq, "parent": stored.parent, "time": stored.time}
    return {"type": codec.type_name(type(stored.event)), **place, **codec.dump(stored.event)}


def spend(total: Spend) -> dict[str, Any]:
    return codec.dump(total) | {"usd": total.usd, "seconds": round(total.seconds, 3)}


def status(state: State, **extra: Any) -> None:
    write(
        "status",
        run=state.run,
        status=state.status,
        standing=standings.of(state),
        kind=state.kind,
        task=state.title,
        root=state.start.root,
        started=state.started_at,
        steps=state.step.number,
        iterations=state.iterations,
        summary=state.summary,
        gate=codec.dump(state.gate) if state.gate else None,
        files=state.files,
        evidence=codec.dump(state.evidence) if state.evidence else None,
        **leftovers.as_data(state),
        **spend(state.spend),
        **extra,
    )
