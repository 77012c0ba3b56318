"""`split`, and `review-memory`."""

import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from pilotage.cli.flags import options
from pilotage.cli.following import follow
from pilotage.cli.inputs import read_bytes
from pilotage.engine.engine import Engine
from pilotage.records.commands import Start
from pilotage.records.errors import UsageError
from pilotage.records.series import Splitting
from pilotage.ui import jsonl, text
from pilotage.ui.terminal import console


def split(arguments: Namespace) -> int:
    wanted = Splitting(not arguments.no_model, arguments.fast)
    return follow(arguments, Start(arguments.folder, arguments.task, options=options(arguments), split=wanted))


def memory(arguments: Namespace) -> int:
    with closing(Engine()) as engine:
        if arguments.action == "export":
            _write(arguments.file, engine.export_reviews(arguments.folder))
            return 0
        held = engine.import_reviews(arguments.folder, read_bytes(arguments.file))
    if arguments.json:
        jsonl.write("review_memory", findings=len(held.findings), reviewed=len(held.asked))
    else:
        console().print(f"Imported {text.count(len(held.findings), 'finding')}, and what was reviewed and accepted.")
    return 0


def _write(name: str, content: str) -> None:
    if name == "-":
        sys.stdout.write(content)
        return
    try:
        Path(name).write_text(content, "utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {name}: {error.strerror}.") from None
