"""The JSON that the page posts, as the engine's commands."""

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from pilotage.engine.engine import Engine
from pilotage.engine.queries import Queries
from pilotage.engine.workflows import flow_files
from pilotage.records import codec
from pilotage.records.commands import (
    Answer,
    Command,
    Commit,
    Curate,
    Judge,
    Pause,
    Resume,
    Retry,
    Reword,
    Settle,
    Skip,
    Start,
    Steer,
    Undo,
    Withdraw,
)
from pilotage.records.errors import UsageError
from pilotage.records.reviews import Scope
from pilotage.web import messages

T = TypeVar("T")


@dataclass(frozen=True)
class Order:
    """With `resume` the run goes on afterwards. With `seen` it is refused unless that is the run's newest event."""

    command: Command
    resume: bool = False
    seen: int | None = None


@dataclass(frozen=True)
class _Envelope:
    type: str
    resume: bool = False
    seen: int | None = None


@dataclass(frozen=True)
class _Start:
    """`flow` is a shipped workflow's name, or else a workflow as TOML."""

    task: str = ""
    plan: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    flow: str = ""
    review: Scope | None = None
    pins: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Fix:
    run: str
    ids: tuple[str, ...] = ()
    anyway: bool = False
    options: dict[str, Any] = field(default_factory=dict)


_KINDS: dict[str, type[Any]] = {"start": _Start, "fix": _Fix} | {
    codec.type_name(kind): kind
    for kind in (Resume, Answer, Settle, Steer, Pause, Skip, Undo, Retry, Curate, Judge, Commit, Reword, Withdraw)
}


def read(body: bytes, engine: Engine, root: Path) -> Order:
    data = _parsed(body)
    envelope = _load(_Envelope, {key: data.pop(key) for key in ("type", "resume", "seen") if key in data})
    if envelope.type not in _KINDS:
        raise UsageError(f"There is no command {envelope.type[:40]!r}. Use one of: {', '.join(_KINDS)}.")
    given = _load(_KINDS[envelope.type], data)
    if isinstance(given, _Start):
        return Order(_start(given, root))
    _require_run(given.run, engine, root)
    if isinstance(given, _Fix):
        return Order(Start(root, engine.fixing_task(given.run, given.ids, given.anyway), options=given.options))
    if isinstance(given, Answer) and not given.gate:
        raise UsageError("An answer must name its `gate`, so that it cannot approve what you have not seen.")
    return Order(given, envelope.resume, envelope.seen)


def read_message(body: bytes, queries: Queries, root: Path) -> Order:
    message = _load(messages.Message, _parsed(body))
    if message.after:
        _require_run(message.after, queries, root)
    return Order(messages.command(message, root))


def _parsed(body: bytes) -> dict[str, Any]:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise UsageError('That is no JSON object. Send a command such as {"type": "pause", "run": "..."}.')
    return data


def _require_run(run: str, engine: Engine, root: Path) -> None:
    if run not in engine.runs(root):
        raise UsageError(f"There is no run {run[:40]} in {root}. Choose one from the list of runs.")


def _start(given: _Start, root: Path) -> Start:
    if sum(map(bool, (given.plan is not None, given.flow, given.review))) > 1:
        raise UsageError("A run is one thing. Give only one of `plan`, `flow` and `review`.")
    flow = flow_files.parse("workflow", flow_files.shipped().get(given.flow, given.flow)) if given.flow else None
    return Start(root, given.task, given.plan, given.options, flow, given.review, given.pins)


def _load(kind: type[T], data: dict[str, Any]) -> T:
    known = [each.name for each in fields(kind)]  # type: ignore[arg-type]
    if unknown := sorted(data.keys() - known):
        raise UsageError(f"That command has no field {unknown[0][:40]!r}. It has: {', '.join(known)}.")
    try:
        return TypeAdapter(kind).validate_json(json.dumps(data), strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the command"
        raise UsageError(f"Cannot read {place}: {first['msg']}. Mend it and send it again.") from None
