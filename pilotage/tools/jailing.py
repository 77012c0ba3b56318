"""What a sandboxed command may see and write: the workspace, toolchains and their caches."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from pilotage.config import Settings
from pilotage.places import home, user_file
from pilotage.tools.git import GitError, git
from pilotage.tools.jail import Jail, shared_folders
from pilotage.tools.secrets import is_secret_name
from pilotage.tools.workspace import Workspace

_TOOLCHAINS = """
    .pyenv .rustup .nvm .volta .fnm .asdf .sdkman .rbenv .rvm .gem .bun .deno .dotnet .conda go sdk
    .cargo/bin .cargo/config.toml .local/bin .local/lib .local/share/uv/python .local/share/uv/tools .local/share/pipx
    .local/pipx .local/share/mise .local/share/fnm .local/share/virtualenvs .virtualenvs
    .gitconfig .config/git/config .config/git/ignore .config/go/env
""".split()  # noqa: SIM905
_CACHES = """
    .cargo/registry .cargo/git .cargo/.package-cache .cargo/.package-cache-mutate .cargo/.global-cache go/pkg
    .npm .m2/repository .gradle/caches .gradle/wrapper .nuget/packages .yarn/berry .local/share/pnpm/store
""".split()  # noqa: SIM905
_NAMED_CACHES = ("pip", "uv", "pypoetry", "go-build", "yarn", "pnpm", "node", "ccache", "sccache", "typescript")
_CACHE_FOLDER = "Library/Caches" if sys.platform == "darwin" else ".cache"
# These programs fail if they cannot create their cache, which they could not from inside.
_NEEDED_CACHES = {"go": f"{_CACHE_FOLDER}/go-build", "uv": f"{_CACHE_FOLDER}/uv", "npm": ".npm"}
_HOMES = ("VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME", "GOROOT", "RUSTUP_HOME", "PYENV_ROOT", "NVM_DIR")


def jail_for(
    workspace: Workspace, settings: Settings, temporary: Path, git_writes: bool = False, reading: Iterable[Path] = ()
) -> Jail:
    """The sandbox for one command. The folder `temporary` stands in for /tmp.

    With `git_writes`, git may change the index and refs, but not the hooks and settings that run code later.
    """
    user, root = Path.home().resolve(), workspace.root
    temporary.mkdir(parents=True, exist_ok=True)
    gits = _existing(_git_folders(workspace))
    sealed = [each / name for each in gits for name in ("hooks", "config", "config.worktree", "info", "modules")]
    caches = [user / name for name in _CACHES]
    caches += [user / _CACHE_FOLDER / name for name in _NAMED_CACHES]
    for program, cache in _NEEDED_CACHES.items():
        with contextlib.suppress(OSError):
            if shutil.which(program):
                (user / cache).mkdir(parents=True, exist_ok=True)
    granted, readable = (
        [root / Path(each).expanduser() for each in paths] for paths in (settings.sandbox_write, settings.sandbox_read)
    )
    toolchains = [
        path for path in _existing(_toolchains(user, root)) if not user.is_relative_to(path) and path != Path("/tmp")
    ]
    hidden = _existing([*shared_folders(), user, home(), user_file().parent])
    writable = _existing([root, *caches, *granted, *(gits if git_writes else ())])
    shown = [each for each in toolchains if any(map(each.is_relative_to, (*hidden, Path("/tmp"))))]
    shown += _existing([*readable, *reading, *gits, *[Path("/etc/resolv.conf")] * settings.network])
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
    )


def _toolchains(user: Path, root: Path) -> Iterator[Path]:
    yield from (user / name for name in _TOOLCHAINS)
    yield from (Path(os.environ[name]) for name in _HOMES if os.environ.get(name))
    folders = [Path(each) for each in os.get_exec_path() if os.path.isabs(each)]  # noqa: PTH117
    pythons = [folder / "python" for folder in (*folders, root / ".venv/bin", root / "venv/bin")]
    for folder in folders + [python.resolve().parent for python in pythons if python.is_symlink()]:
        # An environment's libraries lie beside its programs, but these folders hold credentials beside theirs.
        whole = folder.name in ("bin", ".bin") and folder.parent not in (user, user / ".local", user / ".cargo")
        yield folder.parent if whole else folder


def _git_folders(workspace: Workspace) -> Iterator[Path]:
    for top in workspace.repositories():
        if (top / ".git").is_dir():
            yield top / ".git"
        elif (top / ".git").exists():
            try:
                yield top / os.fsdecode(git(top, "rev-parse", "--git-common-dir")).removesuffix("\n")
            except GitError:
                continue


def _excluded(workspace: Workspace) -> Iterator[Path]:
    for folder, folders, files in os.walk(workspace.root) if workspace.exclude else ():
        prefix = f"{folder}/".removeprefix(f"{workspace.root}/")
        matches = {name for name in folders + files if workspace.excludes(prefix + name)}
        yield from (path for name in matches if not (path := Path(folder, name)).is_symlink())
        folders[:] = [name for name in folders if name not in matches and name != ".git"]


def _existing(paths: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(path.resolve() for path in paths if os.path.exists(path)))  # noqa: PTH110
