"""Where a Python package's programs come from."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from pilotage.critic.ecosystems.package import Package

_MANAGERS = {"poetry.lock": ("poetry", "poetry run"), "Pipfile.lock": ("pipenv", "pipenv run")}


@dataclass(frozen=True)
class Environment:
    """A virtual environment in `folder`, or one that the words `runner` enter, or with neither the PATH."""

    package: Package
    folder: Path | None = None
    runner: str = ""

    @property
    def python(self) -> str:
        return self.program("python") or "python3"

    def program(self, name: str) -> str:
        """The words that run one of its programs; empty if it has no such program."""
        if self.folder:
            return self.package.word(path) if (path := self.folder / "bin" / name).exists() else ""
        if self.runner:
            return f"{self.runner} {name}"
        return name if shutil.which(name) else ""

    def tool(self, name: str) -> str:
        """As `program`, for one that may as well come from the PATH."""
        return self.program(name) or Environment(self.package).program(name)

    def has_xdist(self) -> bool:
        return bool(self.folder and any(self.folder.glob("lib/python*/site-packages/xdist")))

    def has_pytest_apart(self) -> bool:
        """Whether the PATH's pytest belongs to another Python than the PATH's own."""
        if self.folder or self.runner or not shutil.which("pytest"):
            return False
        return len({Path(shutil.which(name) or name).parent for name in ("python", "pytest")}) == 2


def environment_of(package: Package) -> Environment:
    folders = [each.folder / name for each in package.outer() for name in (".venv", "venv", "env")]
    folders += [Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name)]
    if found := next((each for each in folders if (each / "bin/python").exists()), None):
        return Environment(package, found)
    for lock, (program, runner) in _MANAGERS.items():
        if package.nearest(lock) and shutil.which(program):
            return Environment(package, runner=runner)
    return Environment(package)
