"""The releases on which verdicts are measured, and their suites, run and read with nothing of Pilotage's."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ET
from dataclasses import dataclass
from pathlib import Path

from releases import CACHE, commit, run, unpack

STORE = CACHE.resolve() / "verdicts"
IGNORED = ".venv __pycache__/ .pytest_cache/ *.egg-info/ node_modules/ /target/ Cargo.lock"
# pflag is older than some of the rules of `go vet`, by which `go test` would refuse to build it.
os.environ["GOFLAGS"] = "-vet=off"
VITEST_CONFIG = """export default {
  resolve: { alias: { "zod/v3": new URL("src/v3/index.ts", import.meta.url).pathname } },
  test: { include: ["src/v3/**/*.test.ts"], pool: "threads", isolate: false },
};
"""


@dataclass(frozen=True)
class Project:
    """`sources` is a glob of its code. `needs` are the packages to install. Go and Rust come from Debian's archive."""

    name: str
    language: str
    release: str
    sources: str
    needs: str = ""

    @property
    def folder(self):
        return STORE / self.name


PROJECTS = {
    project.name: project
    for project in (
        Project("click", "python", "click==8.0.4", "src/click/*.py", "pytest==8.3.4"),
        # Its async tests need trio, which is left out.
        Project("jinja", "python", "jinja2==3.1.5", "src/jinja2/*.py", "pytest==8.3.4 markupsafe==2.1.5"),
        Project("sqlparse", "python", "sqlparse==0.5.1", "sqlparse/**/*.py", "pytest==8.3.4"),
        Project("zod", "typescript", "zod@3.25.76", "src/v3/*.ts", "vitest@3"),
        Project("uuid", "go", "golang-github-google-uuid-dev=1.3.0-1", "*.go"),
        Project("pflag", "go", "golang-github-spf13-pflag-dev=1.0.6~git20210604-d5e0c0615ace-1", "*.go"),
        Project("strsim", "rust", "librust-strsim-dev=0.10.0-1", "src/*.rs"),
        Project("semver", "rust", "librust-semver-dev=1.0.14-1", "src/*.rs"),
    )
}
SLOW = Project("networkx", "python", "networkx==3.4.2", "networkx/algorithms/**/*.py", "pytest==8.3.4")


def prepare(project):
    folder = project.folder
    if (folder / ".git").exists():
        return
    shutil.rmtree(folder, ignore_errors=True)
    if project.language in ("go", "rust"):
        _from_debian(project)
    else:
        unpack(project.release, folder)
    if project.language == "python":
        run(sys.executable, "-m", "venv", folder / ".venv")
        run(folder / ".venv/bin/pip", "install", "-q", "-e", ".", *project.needs.split(), cwd=folder)
    elif project.language == "typescript":
        _keep_sources_of_zod(project)
    elif project.language == "rust":  # no registry is used, so optional dependencies go
        manifest = (folder / "Cargo.toml").read_text()
        (folder / "Cargo.toml").write_text(re.sub(r"\[dependencies\.serde\]\n(.+\n)+", "", manifest))
    with (folder / ".gitignore").open("a") as ignored:
        ignored.write("\n".join(["", *IGNORED.split(), ""]))
    commit(folder)


def _from_debian(project):
    STORE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=STORE) as scratch:
        run("apt-get", "download", "-qq", project.release, cwd=scratch)
        run("dpkg", "-x", next(Path(scratch).glob("*.deb")), "unpacked", cwd=scratch)
        manifest = next(Path(scratch).rglob("go.mod" if project.language == "go" else "Cargo.toml"))
        manifest.parent.rename(project.folder)


def _keep_sources_of_zod(project):
    """The release holds its sources and their tests, but not their set-up."""
    folder = project.folder
    for each in [*folder.glob("index.*"), *folder.glob("v[34]*"), *folder.glob("src/v4*"), folder / "src/index.ts"]:
        shutil.rmtree(each) if each.is_dir() else each.unlink()
    (folder / "package.json").write_text(json.dumps({"type": "module", "scripts": {"test": "vitest run"}}))
    (folder / "vitest.config.js").write_text(VITEST_CONFIG)
    run("npm", "install", "--silent", "--no-package-lock", "--save-dev", *project.needs.split(), cwd=folder)


def suite(project, timeout=60):
    """For each test, whether it passed, failed or was skipped. A suite that hangs or does not build has none."""
    with tempfile.TemporaryDirectory() as scratch:
        report, out = Path(scratch, "report.xml"), Path(scratch, "out")
        command = {
            "python": f".venv/bin/python -B -m pytest -q -p no:cacheprovider --continue-on-collection-errors "
            f"-o junit_family=xunit1 --junitxml={report}",
            "typescript": f"node_modules/.bin/vitest run --reporter=junit --outputFile={report}",
            "go": "go test -count=1 -json ./...",
            "rust": "cargo test --no-fail-fast",
        }[project.language]
        with out.open("w") as stream:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": stream, "stderr": stream}
            process = subprocess.Popen(command.split(), cwd=project.folder, start_new_session=True, **pipes)
            try:
                process.wait(timeout)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                return {}
        if project.language in ("python", "typescript"):
            return _junit(report) if report.exists() else {}
        return (_go if project.language == "go" else _cargo)(out.read_text(errors="replace"))


def _junit(report):
    def outcome(case):
        kinds = {child.tag for child in case}
        return "failed" if kinds & {"failure", "error"} else "skipped" if "skipped" in kinds else "passed"

    cases = ET.parse(report).iter("testcase")
    return {
        (case.get("file") or case.get("classname"), case.get("classname"), case.get("name")): outcome(case)
        for case in cases
    }


def _go(output):
    words = {"pass": "passed", "fail": "failed", "skip": "skipped"}
    events = (json.loads(line) for line in output.splitlines() if line.startswith('{"'))
    return {("", e["Package"], e["Test"]): words[e["Action"]] for e in events if e["Action"] in words and "Test" in e}


def _cargo(output):
    words, found, target = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}, {}, ""
    for line in output.splitlines():
        if match := re.match(r"\s+(?:Running (?:unittests )?(\S+)|Doc-tests)", line):
            target = match[1] or ""
        elif match := re.fullmatch(r"test (.+?)(?: \(line \d+\).*?)? \.\.\. (ok|FAILED|ignored).*", line):
            key = target, "", match[1]
            found[key] = "failed" if found.get(key) == "failed" else words[match[2]]
    return found
