"""JavaScript and TypeScript: the scripts of package.json, and the test runners of Bun and Deno."""

import json
import re
import shutil
from collections.abc import Iterator
from typing import Any

from pilotage.critic.ecosystems.package import Ecosystem, Package, absent
from pilotage.records.checks import Check

_TYPE_SCRIPTS = ("typecheck", "type-check", "check-types", "check:types", "test:types", "types", "tsc")
_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
}


def _node(package: Package) -> Iterator[Check]:
    scripts, manager = _scripts(package), _manager(package)
    missing, compiler = absent(manager), package.nearest("node_modules/.bin/tsc")
    if script := next((name for name in _TYPE_SCRIPTS if name in scripts), None):
        yield package.fast(f"{manager} run {script}", missing)
    elif compiler and package.has("tsconfig.json") and '"references"' not in package.read("tsconfig.json"):
        yield package.fast(f"{package.word(compiler.folder / 'node_modules/.bin/tsc')} --noEmit --pretty false")
    elif "build" in scripts and package.has("tsconfig.json"):
        yield package.fast(f"{manager} run build", missing)
    if "lint" in scripts and not re.search(r"--(fix|write)\b", scripts["lint"]):
        yield package.fast(f"{manager} run lint", missing)
    # A member of a workspace that has no tests of its own is tested from above.
    for each in package.outer():
        if "no test specified" not in _scripts(each).get("test", "no test specified"):
            yield each.slow(f"{manager} run test", missing)
            break


def _manifest(package: Package) -> dict[str, Any]:
    try:
        manifest = json.loads(package.read("package.json"))
    except (ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _scripts(package: Package) -> dict[str, str]:
    scripts = _manifest(package).get("scripts")
    return {name: str(script) for name, script in scripts.items()} if isinstance(scripts, dict) else {}


def _manager(package: Package) -> str:
    """The package manager that the project uses. Any of them can run scripts, so npm stands in for a missing one."""
    for each in package.outer():
        named = [str(_manifest(each).get("packageManager")).partition("@")[0]]
        for manager in named + [manager for lock, manager in _LOCKS.items() if each.has(lock)]:
            if manager in _LOCKS.values():
                return manager if shutil.which(manager) else "npm"
    return "npm"


NODE = Ecosystem("javascript", ("package.json",), _node)
