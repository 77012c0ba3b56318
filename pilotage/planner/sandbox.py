"""Running a plan in pydantic-monty, where it can do nothing but compute and call tools.

A plan can catch any exception, so a call that must stop it raises here, on our side, and the plan is never resumed.
The clock and the random seed are fixed, so that a replay takes the same path.
"""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pydantic_monty as monty

from pilotage.planner.plans import PlanError

MAX_CALLS = 1000
MAX_MEMORY = 512_000_000
MAX_PRINTED = 1_000_000
# Digests of plans with their stubs. A plan is checked, run and replayed, and the type check is most of the cost.
_well_typed: set[bytes] = set()


@dataclass(frozen=True)
class Call:
    tool: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    line: int


class _Checked(Exception):
    pass


class Sandbox:
    """`now` is the time that plans see. `printed` holds what the latest one printed."""

    def __init__(self, stubs: str, timeout: float, now: float) -> None:
        self._stubs, self._timeout, self._now = stubs, timeout, now
        self._printed = monty.CollectString(MAX_PRINTED)

    @property
    def printed(self) -> str:
        return self._printed.output

    def check(self, plan: str) -> None:
        """Type-check a plan, and run it as far as its first call, which is not made."""

        def stop(_: Call) -> None:
            raise _Checked

        with suppress(_Checked):
            self.run(plan, stop)

    def run(self, plan: str, perform: Callable[[Call], Any], typed: bool = True) -> None:
        self._printed = monty.CollectString(MAX_PRINTED)
        digest = hashlib.sha256(ascii((self._stubs, plan)).encode()).digest()
        typed = typed and digest not in _well_typed
        try:
            with monty.Monty(request_timeout=self._timeout + 30) as pool, self._session(pool, typed) as session:
                started = session.feed_start(plan, print_callback=self._printed)
                _well_typed.add(digest)
                self._drive(plan, started, perform)
        except monty.MontyTypingError as error:
            found = re.findall(r"^plan\.py:(\d+):\d+: \w+\[[\w-]+\] (.*)", error.display(), re.MULTILINE)
            # As in `re.search(...).group()`. It is mostly right, and else fails there; a new plan costs a whole call.
            if found and all("on `None` in union" in message for _, message in found):
                self.run(plan, perform, typed=False)
                return
            report = "\n".join(at_line(plan, int(line), message) for line, message in found[:5])
            raise PlanError(f"The plan did not pass the type check, so nothing ran.\n{report or error}") from None
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
            message = self._naming_the_limit(error.display("type-msg")[:2000])
            frames = error.traceback()
            raise PlanError(at_line(plan, frames[-1].line, message) if frames else message) from None
        except monty.MontyError as error:
            if isinstance(error, monty.MontyCrashedError) and error.timed_out:
                raise PlanError(
                    f"Checking and running the plan took over {self._timeout:g} s, its time limit."
                ) from None
            raise PlanError(f"The plan was stopped: {error}") from None

    def _naming_the_limit(self, message: str) -> str:
        """The interpreter calls too much printing a lack of memory, which only the figure tells apart."""
        if message.startswith("TimeoutError") and "time limit exceeded" in message:
            return f"The plan computed for over {self._timeout:g} s, its time limit. Does a loop never end?"
        if message.startswith("MemoryError") and message.endswith(f"> {MAX_PRINTED} bytes"):
            return f"The plan printed over {MAX_PRINTED:,} bytes, the limit. Print less."
        if message.startswith("MemoryError") and message.endswith(f"> {MAX_MEMORY} bytes"):
            return f"The plan needed over {MAX_MEMORY:,} bytes of memory, the limit."
        return message

    def _session(self, pool: monty.Monty, typed: bool) -> monty.MontySession:
        return pool.checkout(
            script_name="plan.py",
            type_check=typed,
            type_check_stubs=self._stubs,
            type_check_format="concise",
            limits={
                "max_feed_duration_secs": self._timeout,
                "max_memory": MAX_MEMORY,
                "max_suspensions": 4 * MAX_CALLS,
            },
            os_policy={
                "sleep": "zero",
                "datetime": datetime.fromtimestamp(self._now, UTC),
                "random_start": {"seed": 0},
            },
        )

    def _drive(self, plan: str, paused: monty.SyncSnapshot, perform: Callable[[Call], Any]) -> None:
        source, calls = plan.encode(), 0
        while not isinstance(paused, monty.MontyComplete):
            line = source.count(b"\n", 0, paused.position.start) + 1
            if isinstance(paused, monty.NameLookupSnapshot):
                raise PlanError(
                    at_line(plan, line, f"`{paused.variable_name}` has no value here. A tool can only be called.")
                )
            if isinstance(paused, monty.FutureSnapshot):
                raise PlanError(at_line(plan, line, "Tools are not awaited."))
            if paused.is_os_function and paused.function_name.startswith("import"):
                paused = paused.resume_not_handled()
            elif paused.is_os_function:
                raise PlanError(at_line(plan, line, f"A plan cannot use {paused.function_name}. Use the tools."))
            elif (calls := calls + 1) > MAX_CALLS:
                raise PlanError(at_line(plan, line, f"The plan made over {MAX_CALLS} tool calls, the limit."))
            else:
                paused = paused.resume(
                    {"return_value": perform(Call(paused.function_name, paused.args, paused.kwargs, line))}
                )


def at_line(plan: str, line: int, message: str) -> str:
    source = "".join(plan.split("\n")[line - 1 : line]).strip()
    return f"Line {line} (`{source[:100]}`): {message}" if source else f"Line {line}: {message}"
