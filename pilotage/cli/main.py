"""The entry point: parse, hand over to a command, and turn expected failures into messages and exit codes."""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

from pilotage.cli import parser
from pilotage.records.errors import PilotageError, UsageError

INTERRUPTED = 130
# Imports make many objects and free few. At Python's own threshold, collecting them slows every start.
_OBJECTS_PER_COLLECTION = 50_000


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # Python would search all objects for garbage on its way out
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        return _dispatch(argv)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as in `pilotage log | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (PilotageError, OSError) as error:
        code = 2 if isinstance(error, UsageError) else 1
        _complain(str(error), code, as_json="--json" in argv)
        return code


def _dispatch(argv: Sequence[str]) -> int:
    arguments = parser.build().parse_args(argv)
    parser.refuse_misplaced(argv, arguments)
    module, _, function = arguments.handler.partition(":")
    code: int = getattr(importlib.import_module(f"pilotage.cli.{module}"), function)(arguments)
    return code


def _complain(message: str, code: int, as_json: bool) -> None:
    from pilotage.ui import jsonl, text

    if as_json:
        jsonl.write("error", message=message, exit_code=code)
    else:
        sys.stderr.write(f"pilotage: {text.safe(message)}\n")
