"""Bare `pilotage`, and `completion`."""

import os
import sys
from argparse import Namespace

from pilotage.cli import flags, parser
from pilotage.records.errors import UsageError


def prompt(arguments: Namespace) -> int:
    if arguments.json:
        raise UsageError("The prompt prints no JSON. Use `pilotage run TASK --json`.")
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()) or os.environ.get("TERM") in ("dumb", "unknown"):
        raise UsageError(
            "The prompt needs a terminal that can move its cursor. Use `pilotage run TASK`, or see `pilotage --help`."
        )
    from pilotage.interactive.loop import Loop
    from pilotage.llm import images
    from pilotage.records.commands import Start

    first = Start(
        arguments.folder,
        "",
        options=flags.options(arguments),
        pins=tuple(arguments.pin),
        worktree=arguments.worktree,
        explores=arguments.plan_first or None,
        images=tuple(map(images.attachment, arguments.image)),
    )
    Loop(first, arguments.continues).run()
    return 0


def completion(arguments: Namespace) -> int:
    import shtab

    if arguments.json:
        raise UsageError("A completion script is no JSON. Leave out --json.")
    sys.stdout.write(shtab.complete(parser.build(), arguments.shell) + "\n")
    return 0
