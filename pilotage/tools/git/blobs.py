"""Copying contents from the user's repository into our store, which names them by SHA-1 even if git uses SHA-256."""

from collections.abc import Mapping

from pilotage.tools.git.command import git
from pilotage.tools.tree.workspace import Workspace


def copy_in(workspace: Workspace, most_bytes: Mapping[str, int], env: dict[str, str] | None = None) -> dict[str, str]:
    """Given a limit for each of git's blobs, our name for each that exists and is within its limit."""
    root, asked = workspace.root, "".join(f"{blob}\n" for blob in most_bytes).encode()
    rows = [line.split() for line in git(root, "cat-file", "--batch-check", env=env, stdin=asked).decode().splitlines()]
    sizes = {row[0]: int(row[2]) for row in rows if len(row) == 3 and int(row[2]) <= most_bytes[row[0]]}
    data = git(root, "cat-file", "--batch", env=env, stdin="".join(f"{blob}\n" for blob in sizes).encode())
    ours, at = {}, 0
    for blob, size in sizes.items():
        at = data.index(b"\n", at) + 1
        ours[blob] = workspace.objects.put(data[at : at + size])
        at += size + 1
    return ours
