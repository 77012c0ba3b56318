"""The releases that the sweep refactors, each with the command that judges it."""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from releases import CACHE, commit, python_release, run, unpack

TOOLS = CACHE / "tools"
TEST_NEEDS = "pytest==7.4.4 trio==0.27.0 markupsafe==2.1.5 simplejson==3.19.3 packaging==24.2 tzdata pytz pyyaml"
OPTIONS = {
    **{
        "strict": True,
        "skipLibCheck": True,
        "target": "es2022",
        "lib": ["es2022", "esnext.disposable", "dom", "dom.iterable"],
        "types": ["node"],
    },
    **{"module": "esnext", "moduleResolution": "bundler", "typeRoots": [str(TOOLS / "node_modules/@types")]},
}


@dataclass(frozen=True)
class Project:
    """`sources` is a glob for the files in which targets are drawn."""

    name: str
    folder: Path
    sources: str
    judge: str


def prepare_tools():
    if not (TOOLS / "node_modules").exists():
        run(sys.executable, "-m", "venv", TOOLS / "venv")
        run(TOOLS / "venv/bin/pip", "install", "-q", *TEST_NEEDS.split())
        run("npm", "install", "--silent", "--prefix", TOOLS, "typescript@7", "@types/node@20", "orderedmap@2.1.1")


def python(requirement, package, options="", tests="tests"):
    folder = python_release(requirement)
    environment = f"PYTHONPYCACHEPREFIX={CACHE}/bytecode PYTHONPATH=src:."
    judge = f"{environment} {TOOLS}/venv/bin/python -m pytest -qx -p no:cacheprovider {tests} {options}"
    return Project(requirement, folder, f"{package}/**/*.py", judge)


def _sources_only(requirement, folder, options):
    """npm releases hold their sources but not their build set-up, so that is written here."""
    unpack(requirement, folder)
    for each in folder.iterdir():
        if each.name not in ("src", "package.json", "README.md"):
            shutil.rmtree(each) if each.is_dir() else each.unlink()
    for each in [*folder.rglob("__tests__"), *folder.glob("src/tsconfig*")]:
        shutil.rmtree(each) if each.is_dir() else each.unlink()
    (folder / "tsconfig.json").write_text(json.dumps({"include": ["src"]} | options, indent=2))


def typescript(requirement, **options):
    folder = CACHE / requirement.replace("/", "-")
    if not folder.exists():
        _sources_only(requirement, folder, {"compilerOptions": OPTIONS | {"noEmit": True} | options})
        commit(folder)
    return Project(requirement, folder, "src/**/*.ts", "tsc --pretty false")


def workspace(version="5.62.0"):
    """Three packages of one monorepo, linked as npm would link them and built with project references."""
    folder, names = CACHE / "workspace", ["query-core", "query-persist-client-core", "query-sync-storage-persister"]
    if not folder.exists():
        options = OPTIONS | {"composite": True, "rootDir": "src", "outDir": "build/modern", "emitDeclarationOnly": True}
        for index, name in enumerate(names):
            config = {"compilerOptions": options, "references": [{"path": f"../{each}"} for each in names[:index]]}
            _sources_only(f"@tanstack/{name}@{version}", folder / "packages" / name, config)
        references = [{"path": f"packages/{name}"} for name in names]
        (folder / "tsconfig.json").write_text(json.dumps({"files": [], "references": references}))
        (folder / "package.json").write_text(json.dumps({"private": True, "workspaces": ["packages/*"]}))
        (folder / ".gitignore").write_text("node_modules\nbuild\n*.tsbuildinfo\n")
        commit(folder)
    # Git ignores the links, so a copy of the cache may lack them.
    (links := folder / "node_modules/@tanstack").mkdir(parents=True, exist_ok=True)
    for name in names:
        if not (links / name).is_symlink():
            (links / name).symlink_to(f"../../packages/{name}")
    judge = "rm -rf packages/*/build && tsc --build --force --pretty false"
    return Project(f"@tanstack/query {version} workspace", folder, "packages/*/src/**/*.ts", judge)


PROJECTS = {
    "click": lambda: python("click==8.1.7", "src/click"),
    "jinja": lambda: python("jinja2==3.1.4", "src/jinja2"),
    "marshmallow": lambda: python(
        "marshmallow==3.23.1", "src/marshmallow", "--ignore tests/test_version_attributes.py"
    ),
    "sqlparse": lambda: python("sqlparse==0.5.1", "sqlparse"),
    "tomlkit": lambda: python("tomlkit==0.13.2", "tomlkit"),
    "mistune": lambda: python("mistune==3.0.2", "src/mistune"),
    "pathspec": lambda: python("pathspec==0.12.1", "pathspec"),
    "isodate": lambda: python("isodate==0.7.2", "src/isodate"),
    "pyasn1": lambda: python("pyasn1==0.6.1", "pyasn1"),
    "tinydb": lambda: python("tinydb==4.8.2", "tinydb", "-o addopts="),
    "jmespath": lambda: python("jmespath==1.0.1", "jmespath"),
    "markdown": lambda: python("markdown==3.7", "markdown", "--ignore tests/test_syntax/extensions/test_md_in_html.py"),
    "semver": lambda: python("semver==3.0.2", "src/semver", "-o addopts="),
    "tenacity": lambda: python(
        "tenacity==9.0.0", "tenacity", "--ignore tests/test_tornado.py -k 'not type_annotations'"
    ),
    "rfc3986": lambda: python("rfc3986==2.0.0", "src/rfc3986"),
    "uritemplate": lambda: python("uritemplate==4.1.1", "uritemplate"),
    "w3lib": lambda: python("w3lib==2.2.1", "w3lib"),
    "html2text": lambda: python("html2text==2024.2.26", "html2text", tests="test"),
    "h11": lambda: python("h11==0.14.0", "h11", "--ignore h11/tests/test_against_stdlib_http.py", tests="h11/tests"),
    "pyjwt": lambda: python("pyjwt==2.10.1", "jwt"),
    "rxjs": lambda: typescript("rxjs@7.8.2"),
    "immer": lambda: typescript("immer@10.1.1", strict=False, strictNullChecks=True),
    "redux": lambda: typescript("redux@5.0.1"),
    "mobx": lambda: typescript("mobx@6.13.5", strict=False, strictNullChecks=True),
    "parchment": lambda: typescript("parchment@3.0.0", useDefineForClassFields=False),
    "reselect": lambda: typescript("reselect@5.1.1"),
    "table": lambda: typescript("@tanstack/table-core@8.20.5"),
    "prosemirror": lambda: typescript(
        "prosemirror-model@1.23.0", noImplicitAny=False, paths={"orderedmap": [str(TOOLS / "node_modules/orderedmap")]}
    ),
    "virtual": lambda: typescript("@tanstack/virtual-core@3.10.9"),
    "equals": lambda: typescript("fast-equals@5.0.1"),
    "lumino": lambda: typescript("@lumino/algorithm@2.0.2"),
    "workspace": workspace,
}
