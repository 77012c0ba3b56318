"""The errors that language servers see after a Change and did not see before it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pilotage.records.changes import LINK, Change
from pilotage.tools.servers.pool import Servers
from pilotage.tools.tree.workspace import Workspace

if TYPE_CHECKING:
    from pilotage.tools.servers.server import Diagnostic, Server

MOST_FILES = 100


def new_errors(workspace: Workspace, servers: Servers, change: Change, bystanders: list[str]) -> dict[str, list[str]]:
    """The new errors by server, in the changed files and some unchanged ones. The Change is on disk already."""
    versions = {path: (now, now) for path in bystanders for now in [workspace.version(path)]}
    versions |= {file.path: (file.before, file.after) for file in change}
    found: dict[str, list[str]] = {}
    waiting = [path for path, sides in versions.items() if all(side.mode != LINK for side in sides if side)]
    while waiting:
        with servers.session(waiting[0]) as server:
            mine = [path for path in waiting if server and server.serves(path)]
            waiting = [path for path in waiting[1:] if path not in mine]
            if not server:
                continue
            new = {p: workspace.objects.get(v.blob) for p in mine[:MOST_FILES] if (v := versions[p][1])}
            old = {p: workspace.objects.get(v.blob) if (v := versions[p][0]) else b"" for p in mine[:MOST_FILES]}
            errors = added(server, old, new, workspace.files())
            found[server.name] = [f"{each.path}:{each.line}: {each.message}" for each in errors]
    return found


def added(
    server: "Server", old: dict[str, bytes], new: dict[str, bytes], files: Sequence[str] = ()
) -> "list[Diagnostic]":
    """The errors that files have with their `new` contents, and not with the `old`.

    Code moves between files and names change within messages, so an error is new only if its message is,
    and there are more of its kind than before. Nor is it new if it names a module that is among the `files`, in a
    package that the server could not find before either.
    """
    after = server.errors(new)
    before = server.errors(old) if after else []
    grown = Counter(each.code for each in after) - Counter(each.code for each in before)
    known = {each.message for each in before}
    unfound = {(each.code, _module(each)[0]) for each in before}

    def is_unfound_as_before(error: "Diagnostic") -> bool:
        ending = re.compile(rf"(^|/){re.escape('/'.join(parts := _module(error)))}(/__init__|/index)?\.\w+$")
        return len(parts) > 1 and (error.code, parts[0]) in unfound and any(map(ending.search, files))

    return [e for e in after if grown[e.code] and e.message not in known and not is_unfound_as_before(e)]


def _module(error: "Diagnostic") -> list[str]:
    """The parts of the first quoted name in a message."""
    quoted = re.search(r"""[`'"]([\w./-]+)[`'"]""", error.message)
    return re.split(r"[./]", quoted[1]) if quoted else [""]
