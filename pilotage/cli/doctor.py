"""`doctor`: try each thing that a run depends on. It sends nothing to a model and runs no check."""

import os
import shutil
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from rich.text import Text

from pilotage import config, places
from pilotage.critic.checks import configured
from pilotage.critic.detect import detect
from pilotage.engine.engine import Engine
from pilotage.llm import catalog, choice, llama
from pilotage.planner.sandbox import Sandbox
from pilotage.records.errors import PilotageError
from pilotage.records.prompts import Usage
from pilotage.tools.git.command import find_root, git
from pilotage.tools.servers.pool import Servers
from pilotage.tools.shell import sandbox
from pilotage.tools.symbols import grammars
from pilotage.tools.tree.workspace import open_workspace
from pilotage.ui import jsonl
from pilotage.ui.terminal import console
from pilotage.ui.text import plain

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}
_LEAST_FREE_BYTES = 20_000_000
Finding = tuple[str, str]


def doctor(arguments: Namespace) -> int:
    root, out, healthy = find_root(arguments.folder), console(), True
    examinations: dict[str, Callable[[Path], Finding]] = {
        "git": _git,
        "repository": _repository,
        "store": _store,
        "settings": _settings,
        "model": _model,
        "plans": _plans,
        "languages": _languages,
        "servers": _servers,
        "sandbox": _sandbox,
        "checks": _checks,
    }
    for subject, examine in examinations.items():
        try:
            level, detail = examine(root)
        except (PilotageError, OSError, ImportError) as error:
            level, detail, healthy = "problem", str(error), False
        if arguments.json:
            jsonl.write("diagnosis", subject=subject, level=level, detail=detail)
        else:
            out.print(Text.assemble((f"{level:8}", _COLOURS[level]), (f"{subject:11}", "bold"), plain(detail)))
    return 0 if healthy else 1


def _git(root: Path) -> Finding:
    return "ok", git(root, "version").decode().strip()


def _repository(root: Path) -> Finding:
    files = open_workspace(places.home(), root).files()
    return "ok", f"{root}, {len(files):,} files" + ("" if (root / ".git").exists() else ", not under git")


def _store(root: Path) -> Finding:
    with closing(Engine()) as engine:
        runs, objects = engine.runs(root), open_workspace(places.home(), root).objects
        files = ((run, file) for run in runs for change in engine.state(run).changes for file in change)
        here = {run for run in runs if engine.state(run).start.root == str(root)}
        harmed = {run for run, file in files if run in here and file.before and not objects.has(file.before.blob)}
    if shutil.disk_usage(places.home()).free < _LEAST_FREE_BYTES:
        return "warning", f"The disk of {places.home()} is full, or nearly. `pilotage prune --days N` makes room."
    if harmed or objects.damaged():
        lost = f"Undo has lost files of the runs {', '.join(sorted(harmed)[:10])}. " if harmed else ""
        return "warning", f"{places.home()} is damaged. {lost}New runs mend what they need."
    return "ok", f"{places.home()}, {len(runs)} runs here"


def _settings(root: Path) -> Finding:
    if warnings := config.load(root, {}).warnings:
        return "warning", " ".join(warnings)
    found = [str(file) for file in (places.user_file(), root / "pilotage.toml") if file.is_file()]
    return "ok", ", ".join(found) or f"the defaults; yours would go in {places.user_file()}"


def _model(root: Path) -> Finding:
    settings = config.load(root, {}).settings
    try:
        chosen = choice.choose(settings)
    except PilotageError as error:  # `find`, `exec` and `demo` work without one
        lacks_llama = "--model local" in str(error) and not shutil.which("llama-server")
        return "warning", f"{error} `local` needs llama-server. {llama.INSTALL}" if lacks_llama else str(error)
    names = list(dict.fromkeys(chosen.models.values()))
    for weights in (llama.weights(name) for name in names if catalog.describe(name, settings).provider == "local"):
        if weights.hub and not llama.is_downloaded(weights.hub):
            return "warning", f"{weights.hub} is not downloaded yet. The first run asks before it does that."
        if weights.file and not os.path.isfile(file := root / os.path.expanduser(weights.file)):  # noqa: PTH111, PTH113
            return "warning", f"There is no model file {file}. Mend the setting `model`."
    if unpriced := [name for name in names if catalog.describe(name, settings).cost(Usage(1)) is None]:
        table = f'[models."{unpriced[0]}"]'
        return (
            "warning",
            f"{unpriced[0]} has no known price. Give one, or a `base_model`, under {table} in your settings.",
        )
    return "ok", f"{', '.join(names)} ({chosen.source})"


def _plans(_: Path) -> Finding:
    Sandbox("", timeout=5, now=0).check("1 + 1")
    return "ok", "the plan interpreter starts"


def _languages(_: Path) -> Finding:
    for grammar in grammars.GRAMMARS:
        grammars.query(grammar)
    return "ok", ", ".join(grammar.name for grammar in grammars.GRAMMARS)


def _servers(root: Path) -> Finding:
    workspace = open_workspace(places.home(), root)
    servers = Servers(workspace, config.load(root, {}).settings)
    samples = {Path(path).suffix: path for path in workspace.files()}.values()
    found = {path: servers.installed(path) for path in samples if servers.candidates(path)}
    present = ", ".join(sorted({spec.name for spec in found.values() if spec})) or "none"
    if missing := {servers.advice(path): path.rpartition(".")[2] for path, spec in found.items() if not spec}:
        remedies = "; ".join(f"for .{suffix} files, {advice}" for advice, suffix in missing.items())
        return "warning", f"{present}. Some references are found by name alone: {remedies}."
    return "ok", present


def _sandbox(root: Path) -> Finding:
    settings, asks = config.load(root, {}).settings, "Shell commands ask for approval, even with --auto."
    if why := sandbox.why_unavailable() if settings.sandbox else "The setting `sandbox` turns it off.":
        return "warning", f"{why} {asks}"
    return "ok", f"it starts, {'with' if settings.network else 'without'} the network"


def _checks(root: Path) -> Finding:
    checks = configured(config.load(root, {}))
    if checks is None:
        checks = detect(root, ["file"])
    if missing := dict.fromkeys(check.missing for check in checks if check.missing):
        return "warning", f"{', '.join(missing)} is not installed, so its check will not run. Install it."
    if not checks:
        return "warning", "none at the root, so changes there end unverified. Name one with --check or in the settings."
    return "ok", "; ".join(check.label for check in checks)
