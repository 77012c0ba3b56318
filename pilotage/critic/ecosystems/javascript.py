"""JavaScript and TypeScript: the scripts of package.json, and the test runners of Bun and Deno."""

import re
import shutil
from collections.abc import Iterator

from pilotage.critic.ecosystems.package import Ecosystem, Package, absent
from pilotage.records.checks import Check
from pilotage.tools.text.json_layout import json_object

_TYPE_SCRIPTS = ("typecheck", "type-check", "check-types", "check:types", "test:types", "types", "tsc")
_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "bunfig.toml": "bun",
    "package-lock.json": "npm",
}
_DENO_SETTINGS = ("deno.json", "deno.jsonc")
_BUN_REPORT = '--reporter=junit --reporter-outfile="$CHECK_JUNIT"'
_DENO_REPORT = '--junit-path="$CHECK_JUNIT"'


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
    tested = next((each for each in package.outer() if _test_script(each)), None)
    if tested and re.fullmatch(r"bun test\b[^&|;]*", _test_script(tested)):
        yield tested.slow(f"bun run test {_BUN_REPORT}", absent("bun"))
    elif tested:
        yield tested.slow(f"{manager} run test", missing)
    elif _named_manager(package) == "bun" and _has_tests(package):
        yield package.slow(f"bun test {_BUN_REPORT}", absent("bun"))


def _deno(package: Package) -> Iterator[Check]:
    if _test_script(package):  # a Node package, which has these settings in order to be published
        return
    # The settings may hold comments, so they are searched and not parsed.
    settings, missing = package.read(*_DENO_SETTINGS), absent("deno")
    lock = "" if package.nearest("deno.lock") else " --no-lock"
    yield package.fast(f"deno check{lock} .", missing)
    if re.search(r'"lint"\s*:', settings):
        yield package.fast("deno lint --compact", missing)
    if task := re.search(r'"test"\s*:\s*(?:\{[^{}]*"command"\s*:\s*)?"(.*?)(?<!\\)"', settings):
        options = f"{lock} {_DENO_REPORT}" if re.fullmatch(r"deno test\b[^&|;]*", task[1]) else ""
        yield package.slow(f"deno task test{options}", missing)
    elif _has_tests(package):
        yield package.slow(f"deno test --allow-all{lock} {_DENO_REPORT}", missing)


def _has_tests(package: Package) -> bool:
    names = ("*[._]test.*", "*[._]spec.*", "test.ts", "test.js", "test", "tests", "__tests__")
    return package.has(*(folder + name for folder in ("", "*/", "src/*/", "src/*/*/") for name in names))


def _test_script(package: Package) -> str:
    script = _scripts(package).get("test", "")
    return "" if "no test specified" in script else script


def _scripts(package: Package) -> dict[str, str]:
    scripts = json_object(package.read("package.json")).get("scripts")
    return {name: str(script) for name, script in scripts.items()} if isinstance(scripts, dict) else {}


def _manager(package: Package) -> str:
    """The package manager to call. Any of them can run scripts, so npm stands in for a missing one."""
    return manager if shutil.which(manager := _named_manager(package)) else "npm"


def _named_manager(package: Package) -> str:
    for each in package.outer():
        named = [str(json_object(each.read("package.json")).get("packageManager")).partition("@")[0]]
        for manager in named + [manager for lock, manager in _LOCKS.items() if each.has(lock)]:
            if manager in _LOCKS.values():
                return manager
    return "npm"


DENO = Ecosystem("javascript", _DENO_SETTINGS, _deno)
NODE = Ecosystem("javascript", ("package.json", "bunfig.toml"), _node)
