"""What a sandboxed command may see and write: the workspace, toolchains and their caches."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pilotage.config import Settings
from pilotage.places import home, user_file
from pilotage.tools.git.command import GitError, git
from pilotage.tools.guidance.folders import user_skills
from pilotage.tools.secrets import is_secret_name
from pilotage.tools.shell import background
from pilotage.tools.shell.port_bridge import SOURCE
from pilotage.tools.shell.sandbox import FORWARDER, Jail, shared_folders
from pilotage.tools.shell.toolchains import caches, toolchains
from pilotage.tools.tree.workspace import Workspace


def jail_for(
    workspace: Workspace,
    settings: Settings,
    temporary: Path,
    git_writes: bool = False,
    reading: Iterable[Path] = (),
    joins_processes: bool = False,
) -> Jail:
    """The sandbox for one command. The folder `temporary` stands in for /tmp.

    With `git_writes`, git may change the index and refs, but not the hooks and settings that run code later.
    One that `joins_processes` can reach the tree's background processes, or be one. A check does not: its result
    must rest on the files alone.
    """
    user, root = Path.home().resolve(), workspace.root
    temporary.mkdir(parents=True, exist_ok=True)
    gits = _existing(_git_folders(workspace))
    sealed = [each / name for each in gits for name in ("hooks", "config", "config.worktree", "info", "modules")]
    granted, readable, sockets = (
        [root / Path(each).expanduser() for each in paths]
        for paths in (settings.sandbox_write, settings.sandbox_read, settings.sandbox_sockets)
    )
    routes = background.routes(root) if joins_processes else {}
    needed = [*toolchains(user, root), *(_forwarder() if settings.sandbox_ports or joins_processes else ())]
    needed += [path for folder in user_skills() for path in (folder, *folder.glob("*/"))]  # for their scripts
    programs = [path for path in _existing(needed) if not user.is_relative_to(path) and path != Path("/tmp")]
    hidden = _existing([*shared_folders(), user, home(), user_file().parent])
    writable = _existing([root, *caches(user, root), *granted, *(gits if git_writes else ())])
    shown = [each for each in programs if any(map(each.is_relative_to, (*hidden, Path("/tmp"))))]
    shown += _existing([*readable, *reading, *gits, *([Path("/etc/resolv.conf")] if settings.network else [])])
    return Jail(
        readable=tuple(path for path in shown if not any(map(path.is_relative_to, writable)) or path in reading),
        writable=writable,
        frozen=_existing(
            [
                root / "pilotage.toml",
                *(sealed if git_writes else gits),
                *(each / ".git" for each in workspace.repositories() if (each / ".git").is_file()),
            ]
        ),
        hidden=tuple(path for path in hidden if path != path.parent),
        excluded=tuple(_excluded(workspace)),
        temporary=temporary,
        network=settings.network,
        withheld=frozenset(filter(is_secret_name, os.environ)),
        ports=settings.sandbox_ports,
        routes=routes,
        # A client may know a socket by the name of a link to it.
        sockets=(*_existing(sockets), *(each.parent.resolve() / each.name for each in sockets if _is_link(each))),
    )


def _is_link(path: Path) -> bool:
    return os.path.islink(path) and os.path.exists(path)  # noqa: PTH110, PTH114


def _forwarder() -> list[Path]:
    """What the scripts that forward ports need in order to start inside the sandbox."""
    libraries = [Path(sys.base_prefix, name) for name in ("lib", sys.platlibdir)]
    return [FORWARDER, SOURCE, Path(sys.executable), Path(sys.prefix, "pyvenv.cfg"), *libraries]


def _git_folders(workspace: Workspace) -> Iterator[Path]:
    for top in workspace.repositories():
        if (top / ".git").is_dir():
            yield top / ".git"
        elif (top / ".git").exists():
            with suppress(GitError):
                yield top / os.fsdecode(git(top, "rev-parse", "--git-common-dir")).removesuffix("\n")


def _excluded(workspace: Workspace) -> Iterator[Path]:
    yield from _existing(workspace.root / path for path in workspace.private)
    for folder, folders, files in os.walk(workspace.root) if workspace.exclude else ():
        prefix = f"{folder}/".removeprefix(f"{workspace.root}/")
        matches = {name for name in folders + files if workspace.excludes(prefix + name)}
        yield from (path for name in matches if not (path := Path(folder, name)).is_symlink())
        folders[:] = [name for name in folders if name not in matches and name != ".git"]


def _existing(paths: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(path.resolve() for path in paths if os.path.exists(path)))  # noqa: PTH110
