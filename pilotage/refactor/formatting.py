"""Running a project's own formatter on the files of a Draft, where it would have left them alone before."""

import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath

from pilotage.refactor.draft import Draft
from pilotage.tools.servers.positions import BOM
from pilotage.tools.shell.programs import find_program
from pilotage.tools.symbols.suffixes import PYTHON, SCRIPT

TIMEOUT = 30
_PRETTIER = [f".prettierrc{suffix}" for suffix in ("", ".json", ".yaml", ".yml", ".toml", ".json5")]
_PRETTIER_CODE = [f"{stem}.{end}" for stem in (".prettierrc", "prettier.config") for end in ("js", "cjs", "mjs", "ts")]


def format_touched(draft: Draft) -> None:
    paths = [path for path in sorted(draft.touched) if path in draft and draft.file(path).data]
    commands = {path: list(_commands(draft, path)) for path in paths}
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda path: _formatted(draft, path, commands[path]), paths))
    for path, result in zip(paths, results, strict=True):
        if result != draft.content(path):
            draft.replace(path, result.removeprefix(BOM))


def _formatted(draft: Draft, path: str, commands: list[list[str]]) -> bytes:
    origin, data = draft.origins[path], draft.content(path)
    for command in commands:
        before = draft.original.content(origin) if origin else b""
        if not before or _through(draft, command, before) == before:
            data = _through(draft, command, data) or data
    return data


def _through(draft: Draft, command: list[str], data: bytes) -> bytes | None:
    try:
        done = subprocess.run(
            command, input=data, cwd=draft.workspace.root, capture_output=True, timeout=TIMEOUT, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout


def _commands(draft: Draft, path: str) -> Iterator[list[str]]:
    for name, *arguments in _configured(draft, path):
        if program := find_program(draft.workspace, name, path):
            yield [program, *arguments]


def _configured(draft: Draft, path: str) -> Iterator[list[str]]:
    """Commands that read a file on standard input and print it formatted."""

    def settings(*names: str) -> str:
        found = (str(folder / name) for folder in PurePosixPath(path).parents for name in names)
        files = (draft.file(each) for each in found if each in draft)
        return "".join(f"{file.path}\n{file.data.decode('utf-8', 'replace')}\n" for file in files)

    named = f"./{path}"
    if path.endswith(PYTHON):
        text = settings("pyproject.toml", "ruff.toml", ".ruff.toml", ".pre-commit-config.yaml")
        if "ruff" in text and re.search(r"""select\s*=\s*\[[^\]]*["'](I|I001|ALL)["']""", text):
            yield ["ruff", "check", "--no-cache", "--select", "I001", "--fix", "--quiet", "--stdin-filename", named]
        if re.search(r"\[tool\.black\]|id: black", text):
            yield ["black", "--quiet", "--stdin-filename", named, "-"]
        elif "ruff" in text:
            yield ["ruff", "format", "--no-cache", "--stdin-filename", named]
    elif path.endswith(SCRIPT):
        in_manifest = re.findall(r'"prettier"\s*:\s*(?:\{[^}]*\}|"\.[^"]*")', settings("package.json"))
        text = settings(*_PRETTIER) + "".join(in_manifest)
        if settings("biome.json", "biome.jsonc"):
            yield ["biome", "format", f"--stdin-file-path={path}"]
        elif settings(*_PRETTIER_CODE) or re.search(r"""["'\s]\.\.?/|\.[cm]?js\b(?!on)""", text):
            draft.note("prettier was not run, because its configuration would load code from the repository.")
        elif text:
            yield ["prettier", "--stdin-filepath", named]
    elif path.endswith(".go"):
        yield ["gofmt"]
    elif path.endswith(".rs") and (edition := re.search(r'edition\s*=\s*"(\d+)"', settings("Cargo.toml"))):
        yield ["rustfmt", "--edition", edition[1]]
    elif path.endswith((".c", ".h", ".cc", ".cpp", ".hpp")) and settings(".clang-format"):
        yield ["clang-format", f"--assume-filename={named}"]
