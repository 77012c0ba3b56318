"""The servers that we know, and the options that keep each from running project code or writing into the tree."""

import json
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pilotage.config import ServerSettings
from pilotage.tools.shell.programs import find_program
from pilotage.tools.tree.workspace import Workspace

SCRIPTS = ("ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs")


@dataclass(frozen=True)
class Spec:
    """A kind of server. One that `reads_project` finds every file by itself; others are shown those that matter."""

    name: str
    command: tuple[str, ...]
    suffixes: tuple[str, ...]
    install: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    reads_project: bool = False


BUILT_IN = (
    Spec("ty", ("ty", "server"), ("py", "pyi"), "run `pip install ty`", reads_project=True),
    Spec("tsc", ("tsc", "--lsp", "--stdio"), SCRIPTS, "run `npm install -g typescript@7`"),
    Spec(
        "typescript-language-server",
        ("typescript-language-server", "--stdio"),
        SCRIPTS,
        "run `npm install -g typescript-language-server typescript@5`",
        # Its syntax server answers from the open file alone, without saying so.
        {"disableAutomaticTypingAcquisition": True, "tsserver": {"useSyntaxServer": "never"}},
    ),
    Spec("gopls", ("gopls",), ("go",), "run `go install golang.org/x/tools/gopls@latest`", {"pullDiagnostics": True}),
    Spec(
        "rust-analyzer",
        ("rust-analyzer",),
        ("rs",),
        "run `rustup component add rust-analyzer`",
        {"checkOnSave": False, "cargo": {"buildScripts": {"enable": False}}, "procMacro": {"enable": False}},
        reads_project=True,
    ),
    Spec(
        "clangd",
        ("clangd", "--background-index=false", "--log=error", "--limit-references=0"),
        ("c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"),
        "install clangd with your package manager",
    ),
)


def specs(settings: Mapping[str, ServerSettings]) -> list[Spec]:
    """All servers, the user's first. One named like a built-in server takes its place and its defaults."""
    known = {spec.name: spec for spec in BUILT_IN}
    own = []
    for name, each in settings.items():
        base = known.pop(name, Spec(name, (), (), f"check `servers.{name}` in your settings"))
        suffixes = tuple(suffix.lstrip(".") for suffix in each.suffixes) or base.suffixes
        own.append(replace(base, command=each.command, suffixes=suffixes, options={**base.options, **each.options}))
    return [spec for spec in (*own, *known.values()) if spec.command]


def located(workspace: Workspace, spec: Spec, near: str) -> Spec | None:
    """The spec with its program's full path, if that is installed and can serve."""
    name = spec.command[0]
    if name == "ty":
        from ty import find_ty_bin

        return replace(spec, command=(find_ty_bin(), *spec.command[1:]))
    if not (program := find_program(workspace, name, near)):
        return None
    if name == "tsc" and _typescript_version(program) < 7:
        return None
    # rustup puts a stand-in on the PATH whether or not the real one is installed.
    if name == "rust-analyzer" and subprocess.run([program, "--version"], capture_output=True, check=False).returncode:
        return None
    return replace(spec, command=(program, *spec.command[1:]))


def _typescript_version(program: str) -> int:
    for package in (Path(program).resolve().parents[1], Path(program).parents[1] / "typescript"):
        with suppress(OSError, ValueError, KeyError):
            return int(json.loads((package / "package.json").read_bytes())["version"].partition(".")[0])
    return 0
