"""`find`: the symbol tools, with no run and no model."""

from argparse import Namespace
from contextlib import closing

from pilotage import config, places
from pilotage.cli.paths import from_root
from pilotage.records.errors import PilotageError
from pilotage.tools.git.command import find_root
from pilotage.tools.secrets import Secrets
from pilotage.tools.servers.pool import Servers
from pilotage.tools.symbols import by_name, lookup
from pilotage.tools.tree import unread
from pilotage.tools.tree.workspace import open_workspace
from pilotage.ui import jsonl
from pilotage.ui.terminal import console
from pilotage.ui.text import plain


def find(arguments: Namespace) -> int:
    settings = config.load(root := find_root(arguments.folder), {}).settings
    workspace = open_workspace(places.home(), root, settings.exclude)
    kind, look = ("reference", lookup.references) if arguments.references else ("definition", lookup.definitions)
    name = from_root(arguments.folder, arguments.name) if ":" in arguments.name else arguments.name
    with closing(Servers(workspace, settings)) as servers:
        found = look(workspace, servers, name)
    missed = lookup.not_looked_at(workspace, name)
    if not found.fragments:
        raise PilotageError(f"No {kind} of {arguments.name} in {workspace.root}. {unread.in_words(missed)}".strip())
    out, secrets = console(), Secrets(workspace)
    for fragment in found.fragments:
        line = by_name.naming_line(workspace, fragment)
        text = secrets.mask_lines(workspace.source_of(fragment.version).line(line).strip())[:300]
        if arguments.json:
            jsonl.write(
                kind,
                path=fragment.path,
                line=line,
                start=fragment.start,
                end=fragment.end,
                name=fragment.name,
                text=text,
                by=found.by,
                proven=found.by != lookup.BY_NAME and fragment not in found.unproven,
            )
        else:
            out.print(
                plain(f"{fragment.path}:{line}: ", "cyan")
                + plain(text, "default")
                + plain("  (only by name)" if fragment in found.unproven else "", "yellow")
            )
    if arguments.references and not arguments.json:
        console(stderr=True).print(plain(f"Found {found.remark}.", "dim"))
    if missed and arguments.json:
        jsonl.write("unread", files=missed)
    elif missed:
        console(stderr=True).print(plain(unread.in_words(missed), "yellow"))
    return 0
