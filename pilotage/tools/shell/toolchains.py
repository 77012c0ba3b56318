"""Where toolchains and their caches lie. The sandbox shows the first, and lets commands write to the second."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs

_TOOLCHAINS = """
    .pyenv .rustup .nvm .volta .fnm .asdf .sdkman .rbenv .rvm .rubies .gem .phpenv .bun .deno .dotnet .conda go sdk
    .cargo/bin .cargo/config.toml .local/bin .local/lib .local/share/uv/python .local/share/uv/tools .local/share/pipx
    .local/pipx .local/share/mise .local/share/fnm .local/share/virtualenvs .virtualenvs .local/share/gem .jdks
    .config/composer/vendor .composer/vendor
    .gitconfig .config/git/config .config/git/ignore .config/go/env
""".split()  # noqa: SIM905
_CACHES = """
    .cargo/registry .cargo/git .cargo/.package-cache .cargo/.package-cache-mutate .cargo/.global-cache go/pkg
    .npm .m2/repository .yarn/berry .local/share/pnpm/store .bun/install/cache
""".split()  # noqa: SIM905
_NAMED_CACHES = "pip uv pypoetry hatch go-build yarn pnpm node ccache sccache typescript composer".split()  # noqa: SIM905
_CACHE_FOLDER = "Library/Caches" if sys.platform == "darwin" else ".cache"
# Not all of ~/.gradle, which also holds credentials, and scripts that run in every later build.
_GRADLE_CACHES = ("caches", "wrapper", "native", ".tmp", "notifications", "workers")
# These programs fail if they cannot create their caches, which they could not from inside.
_NEEDED_CACHES = {
    "go": f"{_CACHE_FOLDER}/go-build",
    "uv": f"{_CACHE_FOLDER}/uv",
    "npm": ".npm",
    "deno": f"{_CACHE_FOLDER}/deno",
    "dotnet": ".nuget/packages",
}
_HOMES = "VIRTUAL_ENV CONDA_PREFIX JAVA_HOME GOROOT RUSTUP_HOME PYENV_ROOT NVM_DIR DOTNET_ROOT GEM_HOME".split()  # noqa: SIM905


def toolchains(user: Path, root: Path) -> Iterator[Path]:
    yield from (user / name for name in _TOOLCHAINS)
    yield _gradle_folder(user) / "jdks"
    yield from (hatch_folder() / name for name in ("env", "pythons"))
    yield from (Path(os.environ[name]) for name in _HOMES if os.environ.get(name))
    folders = [Path(each) for each in os.get_exec_path() if os.path.isabs(each)]  # noqa: PTH117
    environments = [root / ".venv/bin", root / "venv/bin", *root.glob(".[tn]ox/*/bin")]
    pythons = [folder / "python" for folder in (*folders, *environments)]
    for folder in folders + [python.resolve().parent for python in pythons if os.path.islink(python)]:  # noqa: PTH114
        # An environment's libraries lie beside its programs, but these folders hold credentials beside theirs.
        whole = folder.name in ("bin", ".bin") and folder.parent not in (user, user / ".local", user / ".cargo")
        yield folder.parent if whole else folder


def caches(user: Path, root: Path) -> list[Path]:
    """Those that an installed program cannot do without are created on the way."""
    gradle = [_gradle_folder(user) / name for name in _GRADLE_CACHES]
    needed = [user / name for program, name in _NEEDED_CACHES.items() if shutil.which(program)]
    if shutil.which("gradle") or (root / "gradlew").exists() or any(root.glob("*/gradlew")):
        needed += gradle
    for folder in needed:
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
    named = [user / _CACHE_FOLDER / name for name in _NAMED_CACHES]
    return [*(user / name for name in (*_CACHES, *_NEEDED_CACHES.values())), *named, *gradle]


def variables(temporary: str) -> dict[str, str]:
    """Settings that have a toolchain keep its state in the temporary folder, and not in the home folder."""
    daemons = f'"-Dorg.gradle.daemon.registry.base={temporary}/gradle-daemons"'
    return {
        "TMPDIR": temporary,
        "GRADLE_OPTS": f"{os.environ.get('GRADLE_OPTS', '')} {daemons}".strip(),
        "DOTNET_CLI_HOME": temporary,
        "DOTNET_NOLOGO": "1",
        "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
        "NUGET_PACKAGES": os.environ.get("NUGET_PACKAGES") or str(Path.home() / ".nuget/packages"),
    }


def hatch_folder() -> Path:
    return Path(os.environ.get("HATCH_DATA_DIR") or platformdirs.user_data_dir("hatch", appauthor=False))


def _gradle_folder(user: Path) -> Path:
    return Path(os.environ.get("GRADLE_USER_HOME") or user / ".gradle")
