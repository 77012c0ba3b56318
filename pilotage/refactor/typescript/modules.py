"""Which file a specifier means, and how to name a file: relatively, by a tsconfig alias, or by its package."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from pilotage.refactor.draft import Draft
from pilotage.refactor.paths import folders_above
from pilotage.tools.text.json_layout import json_object

_SUFFIXES = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".json")
_COMPILED_FROM = {
    ".js": (".ts", ".tsx", ".d.ts"),
    ".jsx": (".tsx",),
    ".mjs": (".mts", ".d.mts"),
    ".cjs": (".cts", ".d.cts"),
}
_SUFFIX = re.compile(r"(\.d)?\.([cm]?[jt]s|[jt]sx|json)$")
_BUILT = ("dist", "lib", "build", "out")
Alias = tuple[str, str]


def _join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def _leaves(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [leaf for each in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(each)]
    return [value] if isinstance(value, str) else []


def _filled(pattern: str, text: str, into: str) -> str | None:
    """`into`, with what the star of `pattern` stands for in `text`."""
    head, star, tail = pattern.partition("*")
    if not star:
        return into if pattern == text else None
    fits = text.startswith(head) and text.endswith(tail) and len(text) >= len(head + tail)
    return into.replace("*", text[len(head) : len(text) - len(tail)]) if fits else None


def may_be_own(specifier: str, path: str) -> bool:
    """Whether a specifier that leads nowhere may still mean a file, through an alias that only a bundler knows."""
    stem = posixpath.basename(re.sub(r"(/index)?(\.d)?\.\w+$", "", path))
    return "/" in specifier and posixpath.basename(_SUFFIX.sub("", specifier)) in (stem, posixpath.basename(path))


class Modules:
    """The modules of a Draft, which must not change while this is in use."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._json = cache(self._read_json)
        self._by_folder: dict[str, list[Alias]] = {}
        manifests = (path for path in draft.origins if posixpath.basename(path) == "package.json")
        self._packages = [alias for path in manifests for alias in self._exported(path)]

    def resolve(self, importer: str, specifier: str) -> str | None:
        specifier = specifier.partition("?")[0]
        if specifier.startswith("."):
            is_folder = posixpath.basename(specifier) in ("", ".", "..")  # never the file that has the folder's name
            path = posixpath.join(specifier, "index") if is_folder else specifier
            return self._file(_join(posixpath.dirname(importer), path))
        places = (_filled(pattern, specifier, place) for pattern, place in self._aliases(importer))
        return next(filter(None, (self._file(place) for place in places if place)), None)

    def specifier(self, importer: str, target: str, like: str) -> str:
        """How a file names another, in the manner of the specifier `like`: its kind, its suffix, `index` or not."""
        like, mark, query = like.partition("?")
        spellings = list(self._spellings(target, like))
        folder, apart = posixpath.dirname(importer) or ".", self.package(importer) != self.package(target)
        paths = [posixpath.relpath(each or ".", folder) for each in spellings]
        if posixpath.basename(paths[-1]) in (".", ".."):
            paths[-1] = posixpath.normpath(f"{paths[-1]}/..") + f"/{posixpath.basename(spellings[-1])}"
        relative = [each if re.match(r"\.\.?(/|$)", each) else f"./{each}" for each in paths]
        aliases = sorted(self._aliases(importer), key=lambda alias: _filled(alias[0], like, "") is None)
        named: list[str] = []
        for pattern, place in aliases:
            if apart or (pattern, place) not in self._packages:
                names = [_filled(place, each, pattern) for each in (*spellings, target)]
                named += filter(None, names if "*" in pattern else [pattern])
        choices = relative + named if like.startswith(".") and not apart else named + relative
        return next((each for each in choices if self.resolve(importer, each) == target), relative[-1]) + mark + query

    def package(self, path: str) -> str:
        """The folder of the named package that holds a file."""
        return next(
            (folder for folder in folders_above(path) if self._json(_join(folder, "package.json")).get("name")), ""
        )

    def _spellings(self, target: str, like: str) -> Iterator[str]:
        written, own = _SUFFIX.search(like), _SUFFIX.search(target)
        if not own or own[0] == ".json":
            yield target
        elif written:
            compiled = next((js for js, sources in _COMPILED_FROM.items() if own[0] in sources), own[0])
            yield target[: own.start()] + (compiled if "j" in written[0] else own[0])
        else:
            stem = target[: own.start()]
            if posixpath.basename(stem) == "index" and posixpath.basename(like) != "index":
                yield posixpath.dirname(stem)
            yield stem

    def _file(self, path: str) -> str | None:
        stem, suffix = posixpath.splitext(path)
        choices = [stem + each for each in _COMPILED_FROM.get(suffix, ())]
        choices += [path + each for each in ("", *_SUFFIXES)]
        choices += [_join(path, f"index{each}") for each in _SUFFIXES]
        return next((each for each in choices if each in self._draft), None)

    def _aliases(self, importer: str) -> list[Alias]:
        """Patterns and the places they stand for: the nearest tsconfig's, the package's own, then other packages'."""
        folder = posixpath.dirname(importer)
        if folder not in self._by_folder:
            names = ("tsconfig.json", "jsconfig.json", "tsconfig.app.json", "tsconfig.base.json")
            configs = (self._options(_join(each, name)) for each in folders_above(importer) for name in names)
            options = next((each for each in configs if "paths" in each or "baseUrl" in each), {})
            base, (paths, origin) = options.get("baseUrl"), options.get("paths", ({}, ""))
            root = _join(base[1], base[0]) if base else origin
            aliases = [(pattern, _join(root, place)) for pattern, places in paths.items() for place in _leaves(places)]
            aliases.sort(key=lambda alias: ("*" in alias[0], -len(alias[0])))
            package = self.package(importer)
            own = self._json(_join(package, "package.json")).get("imports") or {}
            aliases += self._mapped(package, own)
            if base:
                aliases.append(("*", _join(root, "*")))
            # SvelteKit writes this alias into a generated file, which git ignores.
            for each in (it for it in folders_above(importer) if _join(it, "svelte.config.js") in self._draft):
                aliases += [("$lib", _join(each, "src/lib")), ("$lib/*", _join(each, "src/lib/*"))]
            self._by_folder[folder] = aliases + self._packages
        return self._by_folder[folder]

    def _options(self, path: str, depth: int = 0) -> dict[str, tuple[Any, str]]:
        """Compiler options, each with the folder of the file that set it."""
        config, folder = self._json(path), posixpath.dirname(path)
        options: dict[str, tuple[Any, str]] = {}
        for parent in _leaves(config.get("extends")) if depth < 10 else ():
            options |= self._options(_join(folder, parent.removesuffix(".json") + ".json"), depth + 1)
        return options | {key: (value, folder) for key, value in (config.get("compilerOptions") or {}).items() if value}

    def _exported(self, path: str) -> list[Alias]:
        manifest, folder = self._json(path), posixpath.dirname(path)
        if not isinstance(name := manifest.get("name"), str):
            return []
        exports = manifest.get("exports")
        if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
            named = [manifest.get(key) for key in ("source", "types", "module", "main")]
            entries = [exports, *named, "src/index", "index"]
            exports = {".": entries} | ({} if exports else {"./*": "./*"})
        return [(name + key[1:], place) for key, place in self._mapped(folder, exports)]

    def _mapped(self, package: str, table: dict[str, Any]) -> list[Alias]:
        """Each key of a manifest's `imports` or `exports`, with the sources that it may stand for."""
        leaves = ((key, leaf) for key, value in table.items() for leaf in _leaves(value))
        return [(key, place) for key, leaf in leaves for place in self._sources(package, leaf)]

    def _sources(self, package: str, built: str) -> list[str]:
        """Where the source of a package's file may be: a manifest names the compiler's output."""
        options, path = self._options(_join(package, "tsconfig.json")), _join(package, built)
        outputs = [_join(*options["outDir"][::-1])] if "outDir" in options else [_join(package, it) for it in _BUILT]
        source = _join(*options["rootDir"][::-1]) if "rootDir" in options else _join(package, "src")
        mapped = [_join(source, path[len(each) + 1 :]) for each in outputs if path.startswith(f"{each}/")]
        return [re.sub(r"\.d\.([cm]?)ts$", r".\1js", each) for each in mapped] + [path]

    def _read_json(self, path: str) -> dict[str, Any]:
        """A manifest or a tsconfig file, which may hold comments and trailing commas."""
        text = self._draft.file(path).data.decode("utf-8", "replace") if path in self._draft else "{}"
        for noise in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[}\]])"):
            text = re.sub(rf'("(?:\\.|[^"\\])*")|{noise}', lambda match: match[1] or "", text, flags=re.DOTALL)
        return json_object(text)
