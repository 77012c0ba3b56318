"""The releases that tasks are set on, and fresh copies of them whose tests or compiler work the usual way."""

import fcntl
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from releases import CACHE, commit, run, unpack

ROOT = Path(__file__).resolve().parent.parent
STORE = CACHE.resolve() / "cost"
PYTHON_NEEDS = (
    "pytest==7.4.4 trio==0.27.0 markupsafe==2.1.5 simplejson==3.19.3 packaging==24.2 tzdata==2024.2 pytz==2024.2 "
    "pyyaml==6.0.2 ruff==0.8.4 mypy==1.13.0"
)
NODE_NEEDS = "typescript@7.1.2 @types/node@20"
IGNORED = "__pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/ *.egg-info/ node_modules/ /target/ Cargo.lock"
SOCKET_MESSAGE = ("src/internal/observable/dom/WebSocketSubject.ts", "ArrayBufferView;", "BufferSource;")
COMPILER_OPTIONS = {
    "strict": True,
    "noEmit": True,
    "skipLibCheck": True,
    "target": "es2022",
    "lib": ["es2022", "dom", "dom.iterable"],
    "types": ["node"],
    "module": "esnext",
    "moduleResolution": "bundler",
}


@dataclass(frozen=True)
class Project:
    """`release` is in the words of the language's package manager. `loose` code does not compile with `strict`.

    `mend` is a file, a text and its replacement, for a type that a compiler newer than the release refuses.
    One with `kept_tests` is a commit of this repository.
    """

    name: str
    language: str
    release: str
    loose: bool = False
    mend: tuple[str, str, str] | None = None
    kept_tests: tuple[str, ...] = ()


PROJECTS = {
    project.name: project
    for project in (
        Project("click", "python", "click==8.1.7"),
        Project("jinja", "python", "jinja2==3.1.4"),
        Project("marshmallow", "python", "marshmallow==3.23.1"),
        Project("sqlparse", "python", "sqlparse==0.5.1"),
        Project("tomlkit", "python", "tomlkit==0.13.2"),
        Project("immer", "typescript", "immer@10.1.1", loose=True),
        Project("redux", "typescript", "redux@5.0.1"),
        Project("rxjs", "typescript", "rxjs@7.8.1", mend=SOCKET_MESSAGE),
        Project("uuid", "go", "github.com/google/uuid@v1.3.0"),
        Project("strsim", "rust", "strsim@0.10.0"),
    )
}


@dataclass(frozen=True)
class Copy:
    """`base` is the release's commit, since a tool may make commits of its own."""

    project: Project
    folder: Path
    environment: dict[str, str]
    base: str

    def diff(self) -> str:
        run("git", "add", "-A", cwd=self.folder)
        return run("git", "diff", "--cached", "--no-color", "--no-ext-diff", "-M", self.base, cwd=self.folder)


def cached(name: str, build: Callable[[Path], object]) -> Path:
    """A folder that is built once, even if several processes ask at once or a build is cut short."""
    STORE.mkdir(parents=True, exist_ok=True)
    folder, ready = STORE / name, STORE / f"{name}.ready"
    with (STORE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (ready.exists() and folder.exists()):
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            ready.touch()
    return folder


def virtualenv(name: str, needs: str) -> Path:
    def build(folder):
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin/pip", "install", "-q", *needs.split())

    return cached(name, build)


def node_modules(name: str, needs: str) -> Path:
    def build(folder):
        run("npm", "install", "--silent", "--prefix", folder, *needs.split())

    return cached(name, build) / "node_modules"


def _fetch_python(project: Project, folder: Path) -> None:
    if project.kept_tests:
        _from_history(project, folder)
    else:
        unpack(project.release, folder)


def _from_history(project: Project, folder: Path) -> None:
    """Without its history, its benchmarks and its slow checks."""
    folder.mkdir()
    run("git", "archive", "-o", folder / "all.tar", project.release.partition("@")[2], cwd=ROOT)
    run("tar", "xf", "all.tar", cwd=folder)
    (folder / "all.tar").unlink()
    for name in ("benchmarks", "scripts", ".ci"):
        shutil.rmtree(folder / name, ignore_errors=True)
    for test in folder.glob("tests/**/test_*.py"):
        if str(test.relative_to(folder)) not in project.kept_tests:
            test.unlink()
    settings = folder / "pyproject.toml"
    slow = r"^\[+tool\.(mypy|importlinter).*?(?=^\[|\Z)"
    settings.write_text(re.sub(slow, "", settings.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL), "utf-8")


def _fetch_typescript(project: Project, folder: Path) -> None:
    """npm releases hold their sources but neither their tests nor their build set-up, so the compiler judges."""
    unpack(project.release, folder)
    manifest = json.loads((folder / "package.json").read_text())
    built = [each for each in folder.iterdir() if each.name != "src" and not each.name.startswith(("README", "LICEN"))]
    for each in [*built, *folder.glob("src/tsconfig*")]:
        shutil.rmtree(each) if each.is_dir() else each.unlink()
    manifest = {key: manifest[key] for key in ("name", "version", "description", "license")}
    manifest["scripts"] = {"typecheck": "tsc --noEmit"}
    manifest["devDependencies"] = dict(need.rsplit("@", 1) for need in NODE_NEEDS.split())
    options = COMPILER_OPTIONS | ({"strict": False, "strictNullChecks": True} if project.loose else {})
    for name, content in (("package", manifest), ("tsconfig", {"include": ["src"], "compilerOptions": options})):
        (folder / f"{name}.json").write_text(json.dumps(content, indent=2) + "\n")


def _fetch_go(project: Project, folder: Path) -> None:
    module = json.loads(run("go", "mod", "download", "-json", project.release, cwd=STORE))
    shutil.copytree(module["Dir"], folder)
    run("chmod", "-R", "u+w", folder)


def _fetch_rust(project: Project, folder: Path) -> None:
    name, version = project.release.split("@")
    with tempfile.TemporaryDirectory(dir=STORE) as scratch:
        Path(scratch, "lib.rs").touch()
        manifest = '[workspace]\n[package]\nname = "fetch"\nversion = "0.0.0"\n[lib]\npath = "lib.rs"\n[dependencies]\n'
        Path(scratch, "Cargo.toml").write_text(f'{manifest}{name} = "={version}"\n')
        run("cargo", "vendor", "-q", "--respect-source-config", cwd=scratch)
        Path(scratch, "vendor", name).rename(folder)
    (folder / ".cargo-checksum.json").unlink()


def release(project: Project) -> Path:
    def build(folder):
        fetch = {"python": _fetch_python, "typescript": _fetch_typescript, "go": _fetch_go, "rust": _fetch_rust}
        fetch[project.language](project, folder)
        if project.mend:
            path, old, new = project.mend
            (folder / path).write_text((folder / path).read_text("utf-8").replace(old, new), "utf-8")
        with (folder / ".gitignore").open("a") as ignored:
            ignored.write("\n".join(["", *IGNORED.split(), ""]))
        commit(folder)

    return cached(label(project), build)


def label(project: Project) -> str:
    kept = "".join(f"-{Path(each).stem.removeprefix('test_')}" for each in project.kept_tests)
    return project.release.replace("==", "@").rpartition("/")[2] + kept


def _activate(project: Project, folder: Path) -> dict[str, str]:
    """A virtualenv for this copy alone, with the copy installed in place and the test tools borrowed."""
    shared = Path(sys.prefix) if project.kept_tests else virtualenv("python", PYTHON_NEEDS)
    own = folder.with_name("venv")
    run(shared / "bin/python", "-m", "venv", "--without-pip", own)
    packages, borrowed = (next(each.glob("lib/*/site-packages")) for each in (own, shared))
    sources = folder / "src" if (folder / "src").is_dir() else folder
    (packages / "project.pth").write_text(f"{sources}\n{borrowed}\n")
    if not project.kept_tests:
        (metadata := packages / f"{project.release.replace('==', '-')}.dist-info").mkdir()
        shutil.copy(folder / "PKG-INFO", metadata / "METADATA")
    # Otherwise `pilotage` would be today's, which has the fix.
    for program in ("pytest", "mypy", "pip", *(["pilotage"] if project.kept_tests else [])):
        (own / "bin" / program).write_text(f'#!/bin/sh\nexec "{own}/bin/python" -P -m {program} "$@"\n')
        (own / "bin" / program).chmod(0o755)
    (own / "bin/ruff").symlink_to(shared / "bin/ruff")
    # A sandbox shows what is on the PATH, which keeps the borrowed packages readable.
    path = os.pathsep.join([str(own / "bin"), str(shared / "bin"), os.environ["PATH"]])
    return {"VIRTUAL_ENV": str(own), "PATH": path}


@contextmanager
def fresh_copy(project: Project) -> Iterator[Copy]:
    with tempfile.TemporaryDirectory(prefix="work-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, project.name).resolve()
        run("git", "clone", "-q", "--no-hardlinks", release(project), folder)
        run("git", "remote", "remove", "origin", cwd=folder)
        dropped = ("PILOTAGE_BENCHMARKS", "PYTHONPATH", "VIRTUAL_ENV", "CARGO_TARGET_DIR", "PWD", "OLDPWD")
        environment = {name: value for name, value in os.environ.items() if name not in dropped}
        environment |= {"GOPROXY": "off", "GOTOOLCHAIN": "local", "CARGO_NET_OFFLINE": "true"}
        if project.language == "python":
            environment |= _activate(project, folder)
        elif project.language == "typescript":
            shutil.copytree(node_modules("node", NODE_NEEDS), folder / "node_modules", symlinks=True)
        yield Copy(project, folder, environment, run("git", "rev-parse", "HEAD", cwd=folder).strip())
