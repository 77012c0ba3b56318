"""A repository's review memory as a file, to carry from one machine to the next."""

import json

from pydantic import TypeAdapter, ValidationError

from pilotage.engine.review import review_memory
from pilotage.engine.session.facts import Facts
from pilotage.records import codec
from pilotage.records.errors import UsageError
from pilotage.records.ledger import Memory

_KEY, _FORMAT = "pilotage_review_memory", 1
_REMEDY = "Nothing was imported. Make the file with `pilotage review-memory export`."


def exported(facts: Facts) -> str:
    return json.dumps({_KEY: _FORMAT, "memory": codec.dump(review_memory.export(facts))}) + "\n"


def take_in(facts: Facts, content: bytes) -> Memory:
    """Add a file's memory to the repository's, and give what it held."""
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The file is not JSON: {error}. {_REMEDY}") from None
    if not isinstance(data, dict) or _KEY not in data:
        raise UsageError(f"The file holds no review memory. {_REMEDY}")
    if data[_KEY] != _FORMAT:
        raise UsageError("The file is in the format of another release. Export and import with the same one.")
    try:
        memory = TypeAdapter(Memory).validate_python(data.get("memory"))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, ("memory", *first["loc"])))
        raise UsageError(f"The file is damaged at {place}: {first['msg']}. {_REMEDY}") from None
    review_memory.restore(facts, memory)
    return memory
