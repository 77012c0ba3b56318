"""A run's events as server-sent events. The store is polled, as any process may add to it."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from functools import lru_cache
from typing import Any

from starlette.concurrency import run_in_threadpool

from pilotage.engine.reader import Reader
from pilotage.ui import jsonl, plan_text
from pilotage.web import marking
from pilotage.web.workers import Workers

_POLL_SECONDS = 0.1
_HEARTBEAT_SECONDS = 15


async def events(
    reader: Reader, workers: Workers, run: str, after: int, goes_on: Callable[[], bool]
) -> AsyncIterator[str]:
    """Each stored event has its `seq` as id. A `pulse` has none: it says what is going on right now."""

    def look(after: int) -> tuple[int, str, str]:
        news = reader.events(run, after)
        pulse = {
            "at_work": workers.is_busy(run),
            "activity": workers.activity.get(run, ""),
            "trouble": str(workers.trouble(run) or ""),
            "answer": _arriving_answer(workers.planner_reply.get(run, "")),
        }
        text = "".join(f"id: {stored.seq}\ndata: {json.dumps(jsonl.as_dict(stored))}\n\n" for stored in news)
        return news[-1].seq if news else after, text, json.dumps(pulse)

    told, told_at = "", 0.0
    while goes_on():
        try:
            after, text, pulse = await run_in_threadpool(look, after)
        except KeyError:  # the run was pruned
            return
        if text or pulse != told or time.monotonic() - told_at > _HEARTBEAT_SECONDS:
            told, told_at = pulse, time.monotonic()
            yield f"{text}event: pulse\ndata: {pulse}\n\n"
        await asyncio.sleep(_POLL_SECONDS)


@lru_cache(maxsize=4)
def _arriving_answer(reply: str) -> list[Any] | None:
    answer = plan_text.answer_so_far(reply)
    return marking.markdown(answer) if answer else None
