"""Refactorings of generated packages with varied imports: none fails inside, and what the program prints stays."""

import importlib
import posixpath
import random
import subprocess
import sys

import pytest

from pilotage.config import Settings
from pilotage.records.errors import ToolError
from pilotage.refactor import operations
from pilotage.tools.changes import writer
from pilotage.tools.servers.pool import Servers
from tests.conftest import need

MODULES = ("pkg/base", "pkg/util", "pkg/sub/leaf", "pkg/sub/twig", "pkg/top", "main")
REFUSALS = ("import cycle", "means something else", "already", "would hide", "is taken", "only on demand")
STEPS = 6


def python_import(rng, importer, module, name):
    """An import in one of its spellings, and how the function is then named."""
    dotted, (folder, stem) = module.replace("/", "."), posixpath.split(module)
    parent = folder.replace("/", ".")
    if importer != "main" and rng.random() < 0.5:
        up = posixpath.relpath(folder, posixpath.dirname(importer))
        parent = {".": ".", "..": "..", "sub": ".sub"}[up]
    source = f"{parent}{stem}" if parent.endswith(".") else f"{parent}.{stem}"
    return rng.choice(
        [
            (f"from {source} import {name}", name),
            (f"from {source} import {name}  # why", name),
            (f"from {source} import (\n    {name},\n)", name),
            (f"from {source} import {name} as my_{name}", f"my_{name}"),
            (f"from {source} import *", name),
            (f"from {parent} import {stem}", f"{stem}.{name}"),
            (f"import {dotted}", f"{dotted}.{name}"),
            (f"import math, {dotted} as {stem}_", f"{stem}_.{name}"),
        ]
    )


def script_import(rng, importer, module, name):
    source = f"./{posixpath.relpath(module, posixpath.dirname(importer) or '.')}.ts".replace("./..", "..")
    return rng.choice(
        [
            (f"import {{ {name} }} from '{source}';", name),
            (f'import {{\n  {name},\n}} from "{source}" // why', name),
            (f"import {{ {name} as my_{name} }} from '{source}';", f"my_{name}"),
            (f"import * as of_{name} from '{source}';", f"of_{name}.{name}"),
        ]
    )


def generate(rng, suffix):
    """Each module has two functions, which call earlier ones. The last module calls them all."""
    files, known = {}, []
    for module in MODULES:
        head, body = {}, []
        for name in [f"{posixpath.basename(module)}_{n}" for n in "ab"] if module != "main" else ["run"]:
            terms, inside = [str(rng.randrange(100))], ""
            for home, other in known if module == "main" else rng.sample(known, min(len(known), 2)):
                line, spelling = (python_import if suffix == "py" else script_import)(rng, module, home, other)
                if home == module:
                    spelling = other
                elif suffix == "py" and "*" not in line and "import pkg" not in line and rng.random() < 0.2:
                    inside += f"    {line}\n"
                else:
                    head.setdefault(spelling if suffix == "ts" else line, line)
                terms.append(f"{rng.randrange(2, 99)} * {spelling}()")
            if suffix == "py":
                if rng.random() < 0.3:
                    head["import math"] = "import math"
                    terms.append("math.floor(1.5)")
                body.append(f"def {name}():\n{inside}    return {' + '.join(terms)}\n")
            else:
                body.append(f"export function {name}(): number {{\n  return {' + '.join(terms)};\n}}\n")
            known.append((module, name))
        imports = "".join(line + rng.choice(["\n", "\n", "\n\n"]) for line in head.values())
        text = rng.choice(["", "\n", "\n\n"]).join([imports, *body]).lstrip("\n")
        text = text.removesuffix("\n") if rng.random() < 0.2 else text
        files[f"{module}.{suffix}"] = text.replace("\n", "\r\n") if rng.random() < 0.2 else text
    return files, [name for _, name in known[:-1]]


def step(rng, workspace, names, suffix):
    servers, name = Servers(workspace, Settings()), rng.choice(names)
    modules = [path for path in workspace.files() if path.startswith("pkg/") and "__init__" not in path]
    fresh = f"{rng.choice(['pkg', 'pkg/sub', 'pkg/new'])}/m{rng.randrange(1000)}.{suffix}"
    match rng.choice(["rename", "file", "symbol", "symbol", "merge"]):
        case "rename":
            names[names.index(name)] = f"{name}x"
            return operations.rename_symbol(workspace, servers, name, f"{name}x")
        case "file":
            return operations.move_file(workspace, servers, rng.choice(modules), fresh)
        case kind:
            what, target = name if kind == "symbol" else rng.choice(modules), rng.choice([fresh, rng.choice(modules)])
            return operations.move_symbols(workspace, servers, [what], target, helpers=rng.random() < 0.5)


def result(repo, suffix):
    if suffix == "ts":
        command = ["tsx", "-e", "import('./main.ts').then((main) => console.log(main.run()))"]
        return subprocess.run(command, cwd=repo.root, capture_output=True, text=True, check=True).stdout
    sys.path.insert(0, str(repo.root))
    try:
        return importlib.import_module("main").run()
    finally:
        sys.path.pop(0)
        sys.path_importer_cache.clear()
        for name in [each for each in sys.modules if each.partition(".")[0] in ("pkg", "main")]:
            del sys.modules[name]


@pytest.mark.parametrize(("suffix", "seed"), [*(("py", n) for n in range(12)), *(("ts", n) for n in range(4))])
def test_a_series_of_moves_and_renames_keeps_the_result(repo, monkeypatch, suffix, seed):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    rng = random.Random(seed)
    files, names = generate(rng, suffix)
    if suffix == "ts":
        need("tsx")
    extra = (
        {"pkg/__init__.py": "", "pkg/sub/__init__.py": ""} if suffix == "py" else {"package.json": '{"type": "module"}'}
    )
    before, applied = result(repo.add(files | extra), suffix), 0
    for _ in range(STEPS):
        workspace = repo.workspace
        try:
            done = step(rng, workspace, names, suffix)
        except ToolError as error:
            assert any(each in str(error) for each in REFUSALS), error
            continue
        writer.write(workspace, done.change)
        applied += 1
        assert suffix == "ts" or result(repo, suffix) == before, done.report
    assert applied and result(repo, suffix) == before
