"""`trust` and `prune`."""

import json
from argparse import Namespace
from contextlib import closing

from pilotage import config
from pilotage.engine.engine import Engine
from pilotage.records import codec
from pilotage.tools.git.command import find_root
from pilotage.ui import jsonl
from pilotage.ui.terminal import console
from pilotage.ui.text import count, plain


def trust(arguments: Namespace) -> int:
    root, granted = find_root(arguments.folder), {}
    if arguments.revoke:
        with closing(Engine()) as engine:
            engine.distrust(root)
        words = f"{root} is not trusted, and nothing is remembered as approved there."
    else:
        granted = config.trust(root)
        lines = "".join(f"\n  {key} = {json.dumps(value, ensure_ascii=False)}" for key, value in granted.items())
        words = f"{root / 'pilotage.toml'} is trusted until it changes. Take that back with --revoke.{lines}"
    if arguments.json:
        jsonl.write("trust", root=str(root), trusted=not arguments.revoke, settings=granted)
    else:
        console().print(plain(words))
    return 0


def prune(arguments: Namespace) -> int:
    with closing(Engine()) as engine:
        pruned = engine.prune(arguments.days, arguments.size)
    if arguments.json:
        jsonl.write("pruned", **codec.dump(pruned))
        return 0
    console().print(
        f"Deleted {count(pruned.deleted, 'run')} and freed {pruned.freed_bytes / 1e6:.1f} MB. "
        f"{count(pruned.kept, 'run')} kept ({pruned.unfinished} unfinished), in {pruned.store_bytes / 1e6:.1f} MB."
    )
    return 0
