"""Where a Python package's programs come from: a virtual environment, a manager of them, or the PATH."""

import base64
import hashlib
import os
import re
import shlex
import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path

from pilotage.critic.ecosystems.package import Package
from pilotage.tools.shell.toolchains import hatch_folder

_MANAGERS = {"poetry.lock": "poetry", "Pipfile.lock": "pipenv"}


@dataclass(frozen=True)
class Environment:
    """The programs on the PATH. Each other kind of environment is a subclass."""

    package: Package

    @property
    def python(self) -> str:
        return self.program("python") or "python3"

    def program(self, name: str) -> str:
        """The words that run one of its programs; empty if it has no such program."""
        return name if shutil.which(name) else ""

    def tool(self, name: str) -> str:
        """As `program`, for one that may as well come from elsewhere."""
        elsewhere = [*map(self.package.word, _built_for(self.package, name)), Environment(self.package).program(name)]
        return self.program(name) or elsewhere[0]

    def has_xdist(self) -> bool:
        pytest = shutil.which("pytest")
        return pytest is not None and _holds_xdist(Path(pytest).resolve().parent.parent)

    def has_pytest_apart(self) -> bool:
        """Whether its pytest belongs to another Python than its own."""
        folders = {Path(shutil.which(name) or name).parent for name in ("python", "pytest")}
        return self.program("pytest") == "pytest" and len(folders) == 2


@dataclass(frozen=True)
class Virtual(Environment):
    """A virtual environment that exists already."""

    folder: Path

    def program(self, name: str) -> str:
        return self.package.word(path) if (path := self.folder / "bin" / name).exists() else ""

    def has_xdist(self) -> bool:
        return _holds_xdist(self.folder)


class Stale(Virtual):
    """An environment that tox, nox or Hatch built. It may hold a copy of the project as it was then."""


@dataclass(frozen=True)
class Managed(Environment):
    """An environment that the words `runner` enter. `lock` is the text of its lock file."""

    runner: str
    lock: str

    def program(self, name: str) -> str:
        return f"{self.runner} {name}" if name == "python" or f'"{name}"' in self.lock else ""

    def has_xdist(self) -> bool:
        return '"pytest-xdist"' in self.lock


def environment_of(package: Package) -> Environment:
    folders = [each.folder / name for each in package.outer() for name in (".venv", "venv", "env")]
    # Many shells start in conda's base environment, which says nothing about the project.
    active = ("VIRTUAL_ENV",) if os.environ.get("CONDA_DEFAULT_ENV") == "base" else ("VIRTUAL_ENV", "CONDA_PREFIX")
    folders += [Path(os.environ[name]) for name in active if os.environ.get(name)]
    if found := next((each for each in folders if os.path.exists(each / "bin/python")), None):  # noqa: PTH110
        return Virtual(package, found)
    if (locked := package.nearest("uv.lock")) and shutil.which("uv"):
        # Neither the lock file nor a new .venv is written.
        return Managed(package, f"uv run --frozen --isolated{_uv_groups(package)}", locked.read("uv.lock"))
    for lock, manager in _MANAGERS.items():
        if (locked := package.nearest(lock)) and shutil.which(manager):
            return Managed(package, f"{manager} run", locked.read(lock))
    if built := _built_for(package, "pytest") or _built_for(package, "python", for_tests=True):
        return Stale(package, built[0].parent.parent)
    return Environment(package)


def _uv_groups(package: Package) -> str:
    """The options that add the groups and extras with our tools in them. uv installs only `dev` unasked."""
    try:
        manifest = tomllib.loads(package.read("pyproject.toml"))
        groups = {f"--group {shlex.quote(name)}": each for name, each in manifest.get("dependency-groups", {}).items()}
        extras = manifest.get("project", {}).get("optional-dependencies", {})
        groups |= {f"--extra {shlex.quote(name)}": each for name, each in extras.items()}
    except (ValueError, AttributeError, RecursionError):
        return ""
    chosen = ["--group dev"]
    for tool in ("pytest", "pytest-xdist", "ruff", "mypy"):
        holders = [option for option, each in groups.items() if re.search(rf"""['"]{tool}(?![\w-])""", str(each))]
        if holders and not set(holders) & set(chosen):
            chosen.append(holders[0])
    return "".join(f" {option}" for option in chosen[1:])


def _built_for(package: Package, program: str, for_tests: bool = False) -> list[Path]:
    """A program's copies in the environments of tox, nox and Hatch. Those named as for tests come first."""
    found: list[Path] = []
    for each in package.outer():
        # Hatch keeps a project's environments in a folder named by a hash of its path.
        key = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(each.folder)).digest()).decode()[:8]
        found += [*each.folder.glob(".[tn]ox/*/bin"), *hatch_folder().glob(f"env/virtual/*/{key}/*/bin")]
    usable = [each for each in found if (each / "python").exists() and (each / program).exists()]
    named = [each for each in usable if re.match(r"py(\d|$)|3\.\d|(hatch-)?test|unit", each.parent.name)]
    return [each / program for each in sorted(named) + ([] if for_tests else sorted(usable))]


def _holds_xdist(prefix: Path) -> bool:
    return any(prefix.glob("lib/python*/*-packages/xdist"))
