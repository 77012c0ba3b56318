"""Records as plain JSON data, and back."""

import dataclasses
import hashlib
import re
from collections.abc import Callable, Iterator
from functools import cache
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin

from pilotage.records.events import Event

T = TypeVar("T")


def type_name(kind: type) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", kind.__name__).lower()


@cache
def _event_types() -> dict[str, type[Event]]:
    return {type_name(kind): kind for kind in get_args(Event)}


@cache
def _loader(kind: Any) -> Callable[[Any], Any]:
    """Turns JSON's lists and objects back into tuples and records. pydantic would double the time of `runs`."""
    origin, inner = get_origin(kind), get_args(kind)
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        fields = {field.name: _loader(cast(Any, field.type)) for field in dataclasses.fields(kind)}
        return lambda data: kind(**{name: fields[name](value) for name, value in data.items() if name in fields})
    if origin is tuple:
        return lambda data: tuple(map(_loader(inner[0]), data))
    if origin is UnionType:
        return lambda data: None if data is None else _loader(inner[0])(data)
    return lambda data: data


def dump(record: Any) -> dict[str, Any]:
    return dataclasses.asdict(record)


def load(kind: type[T], data: Any) -> T:
    record: T = _loader(cast(Any, kind))(data)
    return record


def load_event(name: str, data: Any) -> Event:
    return load(_event_types()[name], data)


# Names and hashes that other records refer to. No free text stands in them.
_REFERENCES = frozenset(
    {
        "path",
        "root",
        "origin",
        "folder",
        "blob",
        "version",
        "tree",
        "left_out",
        "manifest",
        "modes",
        "seen",
        "model",
        "models",
        "digest",
    }
)


def texts(value: object) -> Iterator[str]:
    """All the free text of a record."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts(item)
    elif isinstance(value, dict):
        yield from texts([item for key, item in value.items() if key not in _REFERENCES])
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        yield from texts(vars(value))


def with_texts(value: T, change: Callable[[str], str]) -> T:
    """A copy of a record, with all of its free text changed."""
    data: Any = value
    if isinstance(data, str):
        data = change(data)
    elif isinstance(data, list | tuple):
        data = type(data)(with_texts(item, change) for item in data)
    elif isinstance(data, dict):
        data = {key: item if key in _REFERENCES else with_texts(item, change) for key, item in data.items()}
    elif dataclasses.is_dataclass(data) and not isinstance(data, type):
        data = dataclasses.replace(data, **with_texts(vars(data), change))
    return cast(T, data)


def digest(*values: object) -> str:
    """A short name for some values. Stores hold such names, so it must never change."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]
