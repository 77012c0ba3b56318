"""Real repositories, real git and the real command line. Only the model is scripted, behind real HTTP."""

import compileall
import contextlib
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from pilotage.cli import parser
from pilotage.cli.main import main
from pilotage.llm import client
from pilotage.store import database
from pilotage.tools.servers import catalog
from pilotage.tools.shell import running, sandbox as jail
from pilotage.tools.tree.workspace import open_workspace
from tests.endpoint import Endpoint
from tests.loopback import loopback_only as loopback_only, other_hosts_closed as other_hosts_closed

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Thousands of commands run in this process. They share one parser, and do not wait for the disk, which only a power
# cut would show.
parser.build = cache(parser.build)
database.SYNCHRONOUS = "OFF"
_spawned = []


def pytest_configure(config):
    """Compile the package once. Where Python writes no bytecode, each `pilotage` that a test starts would do so."""
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(Path(__file__).parents[1] / "pilotage", rx=re.compile("/runners/hooks/"), quiet=2)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def status(self):
        return self.lines[-1]

    def of(self, kind):
        return [line for line in self.lines if line["type"] == kind]


class Repo:
    def __init__(self, root, git=True):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        if git:
            self.git("init", "-q")

    def __getitem__(self, path):
        return (self.root / path).read_bytes().decode("utf-8", "surrogateescape")

    def __setitem__(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content if isinstance(content, bytes) else content.encode())

    def __contains__(self, path):
        return os.path.lexists(self.root / path)

    def add(self, files):
        for path, content in files.items():
            self[path] = content
        return self

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *arguments]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "state")

    def tree(self, git=False):
        files = (path for path in self.root.rglob("*") if path.is_file() and (".git" in path.parts) == git)
        return {str(path.relative_to(self.root)): path.read_bytes() for path in files}

    @property
    def workspace(self):
        return open_workspace(Path(os.environ["PILOTAGE_HOME"]), self.root)

    def cli(self, *arguments):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            code = main(["-C", str(self.root), *arguments])
        return Outcome(code, out.getvalue(), err.getvalue())

    def json(self, *arguments):
        return self.cli("--json", *arguments)

    def plan(self, text):
        file = Path(os.environ["PILOTAGE_HOME"]).with_name("plan.py")
        file.write_text(textwrap.dedent(text), "utf-8")
        return str(file)

    def exec(self, plan, *options):
        """Run a plan of the user's own; with no options, unattended."""
        return self.json("exec", self.plan(plan), *(options or ["--auto"]))

    def printed(self, plan, *options):
        outcome = self.exec(plan, *options)
        assert outcome.code in (0, 5), outcome.status
        return "".join(line["text"] for line in outcome.of("plan_printed")).strip()

    def approve(self, *options):
        assert self.cli("answer", *(options or ["--approve"])).code == 0
        return self.json("resume")

    def spawn(self, *arguments, **options):
        command = [sys.executable, "-m", "pilotage", "-C", str(self.root), *arguments]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        _spawned.append(process := subprocess.Popen(command, **(pipes | options)))
        return process


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True, check=False).stdout
    return bool(state.strip()) and "Z" not in state


def need(*programs):
    """Skip a test whose program is missing; in CI that is a failure."""
    if missing := [program for program in programs if not shutil.which(program)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{', '.join(missing)} is not installed")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's keys, settings or store."""
    for name in list(os.environ):
        if re.search(
            r"_API_(KEY|BASE)$|_BASE_URL$|_AUTH_TOKEN$|^PILOTAGE_|^(VIRTUAL_ENV|CONDA_PREFIX|VISUAL|FORCE_COLOR)$", name
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PILOTAGE_HOME", str(tmp_path / "home"))
    # Hundreds of checks start our pytest, and loading its plugins would double the time of each.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:unraisableexception")  # its garbage collections take a third of a run
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setattr(client, "BACKOFF_SECONDS", (0.01, 0.01, 0.01))


@pytest.fixture(autouse=True)
def no_process_left():
    """A test that fails halfway leaves no `pilotage` running."""
    yield
    while _spawned:
        process = _spawned.pop()
        process.kill()
        process.wait()


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "dépôt one")


@pytest.fixture
def user_settings(tmp_path):
    def write(text):
        (tmp_path / "home").mkdir(exist_ok=True)
        (tmp_path / "home/pilotage.toml").write_text(textwrap.dedent(text))

    return write


@pytest.fixture
def committer(monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")


@pytest.fixture
def sandbox():
    if why := jail.why_unavailable():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


@pytest.fixture
def no_sandbox(monkeypatch):
    monkeypatch.setenv("PILOTAGE_SANDBOX", "false")


@pytest.fixture
def timeout_on_cue(monkeypatch):
    """A command's time is up once it has printed `time is up`, however slow the machine is."""
    wait = running._wait

    def until_cue(process, output, timeout, pulse):
        def watching():
            return pulse() or ("cue" if b"time is up" in os.pread(output, 100_000, 0) else None)

        stopped = wait(process, output, timeout, watching)
        return wait(process, output, 0, pulse) if stopped == "cue" else stopped

    monkeypatch.setattr(running, "_wait", until_cue)


@pytest.fixture
def model(monkeypatch):
    endpoint = Endpoint()
    monkeypatch.setenv("OPENAI_API_BASE", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    monkeypatch.setenv("PILOTAGE_MODEL", "openai/gpt-4.1")
    yield endpoint
    endpoint.close()


@pytest.fixture
def buggy(repo, model):
    """A repository with a bug, a check that shows it, and a model scripted to mend it."""
    repo.add(
        {
            "calc.py": "def double(n):\n    return n + 2\n",
            "check.py": "from calc import double\nassert double(5) == 10\n",
        }
    )
    repo["../home/pilotage.toml"] = f'checks = ["{sys.executable} check.py"]\n'
    model.script(
        planner='```python\nmemento(find_definition("double"), "bug")\nset_coding_goal("Multiply.")\n```',
        coder=":e calc.py\n:2s/+/*/",
    )
    return repo


SERVERS = [spec.name for spec in catalog.BUILT_IN]


@pytest.fixture
def only_server(user_settings):
    """Turn off checks, and every language server but the one named."""

    def choose(name=None, extra=""):
        if name and name != "ty":
            need(name)
        off = "".join(f'servers."{each}".command = []\n' for each in SERVERS if each != name)
        user_settings(f"checks = []\n{extra}\n{off}")

    return choose


@pytest.fixture
def refactor(repo, only_server):
    """Apply a plan to some files, with no server but ty. Gives the files that differ, and the report."""

    def apply(files, plan, server="ty"):
        only_server(server)
        before = repo.add({path: textwrap.dedent(text).removeprefix("\n") for path, text in files.items()}).tree()
        outcome = repo.exec(plan)
        after = repo.tree()
        changed = {
            path: repo[path] if path in after else None
            for path in {*before, *after}
            if before.get(path) != after.get(path)
        }
        reports = [each["report"] for each in outcome.of("refactored")]
        if outcome.code != 5:
            assert (outcome.code, changed) == (1, {})
            return Refactored({}, outcome.status["summary"])
        report = reports[-1]
        code, text = ([each for each in report["leftovers"] if each["kind"] == kind] for kind in ("code", "text"))
        places = [[f"{each['path']}:{each['start']}" for each in side] for side in (code, text)]
        reasons, suggestions = "\n".join(each["reason"] for each in code), [each["suggestion"].strip() for each in code]
        return Refactored(changed, report["summary"], report["broken"], *places, reasons, suggestions, report["unread"])

    return apply


@dataclass
class Refactored:
    """After a refusal, `files` is empty and `summary` is the error.

    `leftovers` are the places of those of the kind `code`, with their `reasons` and `suggestions`.
    """

    files: dict
    summary: str
    broken: list = ()
    leftovers: list = ()
    mentions: list = ()
    reasons: str = ""
    suggestions: list = ()
    unread: list = ()
