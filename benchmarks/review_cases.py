"""The cases of the review benchmark: small changes from this project's history, each in a repository of its own.

The tree after a change is always a real commit: for a fault, the one before its fix. The tree before it differs only
in files of the package. So the fix's tests and docs are in neither tree, and there is no history to look into.
Comments and docstrings that only one side has are taken out of both, in harmless cases too.
"""

import ast
import io
import subprocess
import sysconfig
import tokenize
import tomllib
import venv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from unidiff import PatchSet

ROOT = Path(__file__).resolve().parent.parent
_LIBRARIES = sysconfig.get_path("purelib")
_NEAR_LINES = 10


@dataclass(frozen=True)
class Case:
    """The commit `after`, against itself with `paths` as they are in `before`. `fault` is empty if it is harmless."""

    name: str
    before: str
    after: str
    paths: tuple[str, ...]
    fault: str = ""
    needs_context: bool = False


def load() -> dict[str, Case]:
    table = tomllib.loads((ROOT / "benchmarks/faults/history.toml").read_text("utf-8"))
    cases = [Case(commit, f"{commit}^", commit, ("pilotage",)) for commit in table["harmless"]]
    for name, fault in table["faults"].items():
        paths = tuple(f"pilotage/{path}" for path in fault["paths"])
        cases.append(Case(name, fault["fix"], f"{fault['fix']}^", paths, fault["what"], "needs_context" in fault))
    return {case.name: case for case in cases}


def build(case: Case, folder: Path) -> str:
    """Make a repository whose uncommitted change is the case, and give that change's diff."""
    folder.mkdir(parents=True)
    subprocess.run(["tar", "-x"], cwd=folder, input=_git(ROOT, "archive", case.after), check=True)
    changed = _git(ROOT, "diff", "--name-only", "--no-renames", case.before, case.after, "--", *case.paths)
    sides = {path: _sides(case, path) for path in changed.decode().splitlines()}
    _git(folder, "init", "-q")
    _write(folder, {path: before for path, (before, _) in sides.items()})
    _git(folder, "add", "-A")
    _git(folder, "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit", "-qm", "Start")
    _write(folder, {path: after for path, (_, after) in sides.items()})
    _git(folder, "add", "--intent-to-add", "-A")
    _add_environment(folder)
    return _git(folder, "diff", "--no-color", "--no-ext-diff").decode()


def is_at_change(diff: str, path: str, line: int) -> bool:
    """Whether a place is in a hunk of the diff, or near one."""
    hunks = (hunk for file in PatchSet(diff) if path.removeprefix("b/") == file.path for hunk in file)
    return any(-_NEAR_LINES <= line - hunk.target_start < hunk.target_length + _NEAR_LINES for hunk in hunks)


def _git(folder: Path, *arguments: str) -> bytes:
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
    if done.returncode:
        raise SystemExit(f"{done.stderr.decode().strip()}\nThe cases need a clone with the project's whole history.")
    return done.stdout


def _sides(case: Case, path: str) -> tuple[str, str]:
    before, after = (
        _git(ROOT, "show", f"{commit}:{path}").decode() if _git(ROOT, "ls-tree", commit, path) else ""
        for commit in (case.before, case.after)
    )
    if not path.endswith(".py"):
        return before, after
    return _without_own_remarks(before, after), _without_own_remarks(after, before)


def _write(folder: Path, texts: dict[str, str]) -> None:
    for path, text in texts.items():
        if text:
            (folder / path).write_text(text, "utf-8")
        else:
            (folder / path).unlink(missing_ok=True)


def _without_own_remarks(text: str, other: str) -> str:
    shared = {remark for remark, _, _ in _remarks(other)}
    lines = text.split("\n")
    own = [(rows, rest) for remark, rows, rest in _remarks(text) if remark not in shared]
    for rows, rest in sorted(own, key=lambda each: -each[0].start):
        lines[rows.start - 1 : rows.stop - 1] = [rest] if rest.strip() else []
    return "\n".join(lines).lstrip("\n")


def _remarks(text: str) -> Iterator[tuple[str, range, str]]:
    """Each comment and docstring, its lines, and what is left of those without it."""
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            yield token.string, range(row, row + 1), token.line[:column].rstrip()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and (docstring := ast.get_docstring(node)):
            first = node.body[0]
            rest = f"{' ' * first.col_offset}..." if len(node.body) == 1 else ""
            yield docstring, range(first.lineno, first.end_lineno + 1), rest


def _add_environment(folder: Path) -> None:
    """A virtual environment for probes, in which `pilotage` is the case's own and the libraries are ours."""
    venv.create(folder / ".venv", symlinks=True)
    (folder / ".venv/.gitignore").write_text("*\n")
    for program in ("monty", "ty"):  # they run plans and serve Python's symbols, and are looked for beside Python
        (folder / ".venv/bin" / program).symlink_to(Path(sysconfig.get_path("scripts"), program))
    packages = next(folder.glob(".venv/lib/python*/site-packages"))
    (packages / "case.pth").write_text(f"{folder}\n{_LIBRARIES}\n")
