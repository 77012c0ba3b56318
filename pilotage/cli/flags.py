"""Options that several commands share, and the types of their values."""

import argparse
import math
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pilotage.records.options import MODES
from pilotage.records.prompts import EFFORTS

# Adds a command, given its name, its handler and a summary.
Command = Callable[..., argparse.ArgumentParser]


def amount(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(text.removeprefix("$"))) < math.inf:
            return number
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more, such as 0.5")


def numbers(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(each) for each in text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of numbers, such as 1,3") from None


def leftovers(text: str) -> tuple[int, ...]:
    spans = [re.fullmatch(r"\s*(\d{1,6})(?:-(\d{1,6}))?\s*", each) for each in text.split(",")]
    found = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
    if not all(found):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of numbers, such as 1,3-5")
    return tuple(dict.fromkeys(number for span in found for number in span))


def leftovers_or_rest(text: str) -> tuple[int | str, ...]:
    return ("rest",) if text in ("rest", "all") else leftovers(text)


def keys(text: str) -> list[str]:
    if not set(keys := text.split(",")) <= {"run", "role", "model", "day"}:
        raise argparse.ArgumentTypeError(f"{text!r} is not one or more of run, role, model and day")
    return keys


def common(parser: argparse.ArgumentParser) -> None:
    """These may stand before or after the command."""
    parser.add_argument("-C", dest="folder", type=Path, default=argparse.SUPPRESS, metavar="DIR", help="the repository")
    parser.add_argument(
        "--json", action="store_true", default=argparse.SUPPRESS, help="print JSON Lines and nothing else"
    )


def modes(parser: argparse.ArgumentParser) -> None:
    modes = parser.add_mutually_exclusive_group()
    for mode, summary in MODES.items():
        modes.add_argument(f"--{mode}", dest="mode", action="store_const", const=mode, help=summary)


def paying(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--budget", type=amount, metavar="USD", help="the most that the whole run may cost")
    parser.add_argument("--model", metavar="M", help="a litellm model name, for every role")
    parser.add_argument("--effort", choices=EFFORTS, metavar="E", help=f"how hard models think: {', '.join(EFFORTS)}")


def running(parser: argparse.ArgumentParser) -> None:
    modes(parser)
    paying(parser)
    checking(parser)


def of_a_message(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--continue", dest="continues", action="store_true", help="follow the latest conversation here")
    parser.add_argument("--plan-first", action="store_true", help="change nothing, and propose a plan to discuss")
    parser.add_argument(
        "--pin", action="append", default=[], metavar="WHAT", help="show it a path, path:10-20 or symbol"
    )
    parser.add_argument("--image", action="append", default=[], type=Path, metavar="PATH", help="show it an image")


def placing(parser: argparse.ArgumentParser, worktree: bool = True) -> None:
    parser.add_argument("--commit", action="store_const", const=True, help="commit the run's own changes at its end")
    if worktree:
        parser.add_argument("--worktree", action="store_true", help="work in a git worktree and branch of its own")


def finishing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--finish", action="store_const", const=True, help="let a model decide on leftovers in code")


def checking(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--network", action="store_const", const=True, help="let sandboxed commands use the network")
    parser.add_argument(
        "--check", action="append", metavar="CMD", help="judge the work by CMD, not by detected checks; repeatable"
    )
    parser.add_argument(
        "--allow", action="append", metavar="'CMD *'", help="run matching shell commands unasked; repeatable"
    )


def words(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def step(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def options(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {
        name: getattr(arguments, name, None)
        for name in ("mode", "model", "effort", "allow", "budget", "network", "commit", "finish")
    }
    return {
        key: value
        for key, value in (given | {"checks": getattr(arguments, "check", None)}).items()
        if value is not None
    }
