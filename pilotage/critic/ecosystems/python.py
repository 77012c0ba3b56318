"""Python: ruff and mypy if they are configured, and the tests."""

import re
from collections.abc import Iterator

from pilotage.critic.ecosystems.package import Ecosystem, Package
from pilotage.critic.ecosystems.python_environments import Environment, Stale, environment_of
from pilotage.records.checks import Check

_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_TESTS = ("tests", "test", "testing", "test_*.py", "*_test.py", "*/test_*.py", "*/tests", "src/*/tests")
_SCRIPTS = ("tox.toml", "noxfile.py", "hatch.toml", "GNUmakefile", "Makefile", "makefile")
_WORKFLOWS = (".github/workflows/*.y*ml", ".gitlab-ci.yml", ".circleci/config.yml")
# Where setuptools, Poetry, Hatch, uv and maturin are told that the code lies.
_SOURCE_SETTING = r"""\b(?:where|package[-_]dir|from|sources|module-root|python-source)\]?\s*=[\s\[{"':=]*(\w[\w/-]*)"""
_WORKERS = r"""(?<![\w-])(?:-n|--numprocesses)["', =]*(?:auto|logical|[2-9]|[1-9]\d)"""


def _checks(package: Package) -> Iterator[Check]:
    environment = environment_of(package)
    own, around = package.read(*_SETTINGS), "\n".join(each.read(*_SETTINGS) for each in package.outer())
    if "[tool.ruff" in around or package.nearest("ruff.toml", ".ruff.toml"):
        ruff = environment.tool("ruff")
        command = f"{ruff or 'ruff'} check --no-cache --no-fix --output-format concise ."
        yield package.fast(command, missing="" if ruff else "ruff")
    if "[tool.mypy" in own or "[mypy" in own or package.has("mypy.ini", ".mypy.ini"):
        mypy = environment.tool("mypy")
        targeted = re.search(r"^(files|packages|modules)\s*=", package.read(*_SETTINGS, "mypy.ini", ".mypy.ini"), re.M)
        command = f"{mypy or 'mypy'} --cache-dir /dev/null{'' if targeted else ' .'}"
        yield package.fast(command, missing="" if mypy else "mypy")
    wants_pytest = "pytest" in around or package.has("pytest.ini", "conftest.py", "test*/conftest.py")
    if command := _test_command(package, environment, wants_pytest):
        yield package.slow(command)


def _test_command(package: Package, environment: Environment, wants_pytest: bool) -> str:
    path = _source_folders(package, environment)
    if package.has("tests/runtests.py") and not wants_pytest:
        return _with_path([*path, "."], f"{environment.python} tests/runtests.py")
    if package.has("manage.py") and not wants_pytest:
        return _with_path(path, f"{environment.python} manage.py test --noinput")
    if not package.has(*_TESTS):
        return ""
    if wants_pytest or environment.program("pytest"):
        options = "-q --tb=short -p no:cacheprovider"
        if environment.has_xdist() and _runs_in_parallel(package):
            options += " -n auto"
        if environment.has_pytest_apart():
            return _with_path([*path, "."], f"pytest {options}")
        # `python -m` also puts the package's folder on the path.
        return _with_path(path, f"{environment.python} -m pytest {options}")
    loose = [name for name in ("tests", "test") if package.has(name) and not package.has(f"{name}/__init__.py")]
    return _with_path(path, f"{environment.python} -m unittest" + (f" discover -s {loose[0]}" if loose else ""))


def _source_folders(package: Package, environment: Environment) -> list[str]:
    """Folders for the head of the import path, so that the working tree's code runs and no installed copy."""
    if not isinstance(environment, Stale):
        return ["src"] if package.has("src/*/__init__.py", "src/*.py") and not package.has("src/__init__.py") else []
    names = dict.fromkeys(["src", *re.findall(_SOURCE_SETTING, package.read(*_SETTINGS, "setup.py"))])
    folders = [name for name in names if package.has(name) and not package.has(f"{name}/__init__.py")]
    # In full, for a test that starts a process in another folder.
    return [*(f'"$PWD/{name}"' for name in folders), '"$PWD"']


def _with_path(folders: list[str], command: str) -> str:
    return f"PYTHONPATH={':'.join(folders)} {command}" if folders else command


def _runs_in_parallel(package: Package) -> bool:
    """Whether the project itself gives pytest several workers. Tests that were never run so may not bear it."""
    text = "\n".join(each.read(*_SETTINGS, "pytest.ini", *_SCRIPTS, *_WORKFLOWS) for each in package.outer())
    text = re.sub(r"(?m)^\s*#.*", "", text)
    # A line goes on after a backslash, and in a list.
    lines = re.sub(r"""(\\|["'],|[\[(=])[ \t]*\r?\n""", r"\1 ", text).splitlines()
    return any(re.search(r"(?i)py\.?test|addopts", line) and re.search(_WORKERS, line) for line in lines)


PYTHON = Ecosystem("python", (*_SETTINGS, "setup.py", "pytest.ini", "manage.py", "tox.toml", "noxfile.py"), _checks)
